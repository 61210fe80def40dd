"""Run an export's own clients in new processes."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PACKAGES = HERE / "node_modules"
CLIENTS = ["python", "onnxruntime-node", "onnxruntime-web"]
NEEDS_NODE = f"It needs Node, and `npm install --ignore-scripts` in {HERE}."


def available(client):
    return client == "python" or bool(shutil.which("node") and (PACKAGES / client).exists())


def prepare(client, model):
    """The command that reads a JSON list of texts, and prints the answers."""
    if client == "python":
        return [sys.executable, shutil.copy(HERE / "run_client.py", model.parent), model]
    if not model.with_name("node_modules").exists():
        model.with_name("node_modules").symlink_to(PACKAGES)
    # Optimising all the WebAssembly takes longer than a short run gains.
    return [
        "node",
        "--liftoff-only",
        shutil.copy(HERE / "run_client.mjs", model.parent),
        client,
        model,
    ]


def answers(command, texts):
    return json.loads(output(command, json.dumps(texts)))


def output(command, stdin=""):
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, ""), done.stderr[-2000:]
    return done.stdout
