"""A whole model as an ONNX graph, with what its clients need to make the graph's inputs."""

import json
import re
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

from docsort.exporting.patterns import to_javascript
from docsort.features import markup, replies
from docsort.features.onnx.graph import Graph
from docsort.features.onnx.tokens import OnnxText
from docsort.features.tokens import Tokenizer
from docsort.models.classifier import Classifier
from docsort.models.onnx import classifier_outputs

CLIENTS = ("docsort_client.py", "docsort_client.mjs")
_VERSION = 1  # Of what the clients expect.
_REPLIES = ("quoted", "earlier", "forward", "forwarded", "device", "signature", "closing")
_LEADING_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "x": re.VERBOSE}


def write_whole(classifier: Classifier, graph: Path, description: Path, *clients: Path) -> None:
    text = OnnxText(Graph())
    model = text.op.model(classifier_outputs(classifier, text))
    model.doc_string = text.notice or ""
    graph.write_bytes(model.SerializeToString())
    values = {
        "version": _VERSION,
        "labels": classifier.labels,
        "multilabel": classifier.multilabel,
        "python": {name: blanking_rules(t, _to_python) for name, t in text.texts.items()},
        "javascript": {name: blanking_rules(t, to_javascript) for name, t in text.texts.items()},
        "subwords": text.subwords,
        "notice": text.notice,
    }
    description.write_text(json.dumps(values, indent=1, ensure_ascii=False), encoding="utf-8")
    for name, path in zip(CLIENTS, clients, strict=True):
        path.write_bytes(files("docsort.exporting").joinpath("clients", name).read_bytes())


def blanking_rules(tokenizer: Tokenizer, write: Callable[[re.Pattern[str]], str]) -> dict[str, Any]:
    """The patterns of `Tokenizer.blanked`, in its order."""
    # An opening that is never closed is matched too, so that no later one searches the rest again.
    hidden = [f"{a}(?s:.*?)(?:{b}|(?P<unclosed>\\Z))" for a, b in markup.HIDDEN_ENDS]
    blank = [markup.TAG] if tokenizer.keep_addresses else [markup.TAG, markup.ADDRESS]
    return {
        "hidden": [] if tokenizer.keep_scripts else [write(re.compile(x)) for x in hidden],
        "breaks": [write(markup.BREAK)] if tokenizer.strip_replies else [],
        "blank": list(map(write, blank)),
        "entity": write(markup.ENTITY),
        "replies": {name: write(getattr(replies, name.upper())) for name in _REPLIES}
        if tokenizer.strip_replies
        else None,
    }


def _to_python(pattern: re.Pattern[str]) -> str:
    letters = "".join(letter for letter, flag in _LEADING_FLAGS.items() if pattern.flags & flag)
    return f"(?{letters}){pattern.pattern}" if letters else pattern.pattern
