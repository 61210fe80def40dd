import json
import os
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec

import keras
import numpy as np
import pytest
import tensorflow as tf

import docsort
from docsort.models.parts.cnn import trainer
from docsort.models.parts.cnn.graphs import stock_model
from docsort.models.parts.cnn.hardware import Hardware, choose_hardware

SMALL = {"dimensions": 64, "filters": 32}
# LSA gives the words of one document equal vectors, and rounding would then pick among them.
OPTIONS = {"model": "lsa-cnn", "vectors": "random", "epochs": 1, "windows": "1,2"} | SMALL


@pytest.fixture(scope="module")
def alone(tickets):
    """Trained as on a GPU, on stock ops and length buckets, but on the CPU."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trainer, "choose_hardware", lambda *_: Hardware(stock=True))
        return docsort.TextClassifier(**OPTIONS).fit(*tickets)


def assert_same_model(path, expected):
    found = docsort.load(path).classifier_.parts[0].network.weights
    for name, arrays in expected.classifier_.parts[0].network.weights.items():
        for ours, theirs in zip(found[name], arrays, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=2e-5, err_msg=name)


@pytest.mark.parametrize("precision", ["float32", "mixed_bfloat16"])
def test_the_gpu_path_learns_and_saves_the_same_kind_of_file(
    tickets, tmp_path, monkeypatch, precision
):
    hardware = Hardware(stock=True, precision=precision)
    monkeypatch.setattr(trainer, "choose_hardware", lambda *_: hardware)
    fitted = docsort.TextClassifier("lsa-cnn", epochs=6, windows=[1, 2], **SMALL).fit(
        *tickets, callbacks=[keras.callbacks.History()]
    )
    fitted.save(tmp_path / "m.keras")
    assert docsort.load(tmp_path / "m.keras").score(*tickets) > 0.85


def test_two_mirrored_devices_reach_the_weights_of_one(alone, python, tmp_path):
    script = f"""
import tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
import docsort
from docsort.data.dataset import Dataset
from docsort.models.parts.cnn import hardware
from docsort.models.parts.cnn import trainer
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
trainer.choose_hardware = lambda *_: hardware.Hardware(True, strategy=strategy)
rows = Dataset().training_rows()
docsort.TextClassifier(**{OPTIONS}).fit(rows.texts, rows.labels).save("m.keras")
"""
    result = python("-c", script)
    assert result.status == 0, result.err
    assert_same_model(tmp_path / "m.keras", alone)


def test_two_workers_reach_the_weights_of_one_and_only_the_chief_writes(alone, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        cluster = {"worker": [f"127.0.0.1:{s.getsockname()[1]}" for s in (a, b)]}
    flags = [f"--{name}={value}" for name, value in OPTIONS.items()]
    workers = []
    for index in range(2):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        workers.append(
            subprocess.Popen(
                [
                    sys.executable,
                    "-m",
                    "docsort",
                    "train",
                    *flags,
                    "--test-size=0",
                    f"--out={index}.keras",
                ],
                cwd=tmp_path,
                env=os.environ | {"TF_CONFIG": config, "no_grpc_proxy": "127.0.0.1"},
                stderr=subprocess.PIPE,
                text=True,
            )
        )
    try:
        for worker in workers:
            messages = worker.communicate(timeout=300)[1]
            assert worker.returncode == 0, messages
            assert "CPU x 2" in messages
    finally:
        for worker in workers:
            worker.kill()
    assert [path.name for path in tmp_path.iterdir()] == ["0.keras"]
    assert_same_model(tmp_path / "0.keras", alone)


@pytest.fixture
def one_gpu(monkeypatch):
    """TensorFlow sees a made-up GPU. Gives what is asked of it."""
    asked = []
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: ["gpu"])
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", lambda *a: asked.append(a))
    monkeypatch.setattr(
        tf.config.experimental, "enable_op_determinism", lambda: asked.append("same")
    )
    return asked


def test_a_gpu_is_used_deterministically_and_its_memory_grows(one_gpu):
    assert choose_hardware.__wrapped__("auto", True) == Hardware(True, "GPU", "mixed_bfloat16")
    assert one_gpu == [("gpu", True), "same"]
    assert choose_hardware.__wrapped__("cpu") == Hardware()


def test_saving_takes_no_gpu_memory(one_gpu, trained, tmp_path, monkeypatch):
    fitted, placed, device = trained("nbsvm"), [], tf.device
    monkeypatch.setattr(tf, "device", lambda name: placed.append(name) or device(name))
    fitted.save(tmp_path / "m.keras")
    assert (one_gpu[0], placed[0]) == (("gpu", True), "CPU")


def test_device_cpu_hides_the_gpus(run):
    os.environ["CUDA_VISIBLE_DEVICES"] = "0"
    run("train", "--model", "nbsvm", "--device", "cpu")
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "-1"


@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs a GPU")
def test_on_a_real_gpu_the_seed_decides_the_model(python):
    command = "-m", "docsort", "train", "--model=kim-cnn", "--device=gpu", "--json"
    runs = [python(*command, CUDA_VISIBLE_DEVICES="0") for _ in range(2)]
    if "sees no GPU" in runs[0].err:
        pytest.skip("needs the gpu extra")
    assert runs[0].json["accuracy"] > 0.7
    assert runs[0].json["calibration_error"] == runs[1].json["calibration_error"]


def test_the_masks_do_no_integer_arithmetic(trained):
    model = stock_model(trained("scnn").classifier_.parts[0].network)
    masks = [layer for layer in model.layers if isinstance(layer, keras.Model)]
    computed = [op for mask in masks for op in mask.operations if op not in mask.layers]
    assert len(masks) == 9
    assert {op.output.dtype for op in computed} == {"float32", "bool"}


@pytest.mark.skipif(not find_spec("jax"), reason="needs JAX")
def test_the_stock_loop_reaches_the_same_weights_on_jax_without_tensorflow(alone, python, tmp_path):
    script = f"""
import sys; sys.modules["tensorflow"] = None
import docsort
from docsort.data.dataset import Dataset
rows = Dataset().training_rows()
docsort.TextClassifier(**{OPTIONS}).fit(rows.texts, rows.labels).save("m.keras")
"""
    result = python("-c", script, KERAS_BACKEND="jax", JAX_PLATFORMS="cpu")
    assert result.status == 0, result.err
    assert_same_model(tmp_path / "m.keras", alone)
