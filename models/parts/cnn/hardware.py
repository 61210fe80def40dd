"""Where a network trains."""

import os
import signal
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import keras

from docsort.common.errors import InputError
from docsort.features.kernels.native import core_count
from docsort.models.devices import on_cpu, on_tensorflow, visible_gpus


@dataclass(frozen=True)
class Hardware:
    stock: bool = False  # Stock layers on length buckets, in place of the fast CPU path.
    device: str = "CPU"
    precision: str = "float32"  # A Keras dtype policy, for the stock convolutions.
    strategy: Any = None  # A tf.distribute.Strategy, for several devices.

    def __str__(self) -> str:
        if not self.stock:
            return f"CPU, {core_count()} cores, fast path"
        replicas = self.strategy.num_replicas_in_sync if self.strategy else 1
        return f"{self.device} x {replicas}, stock layers on length buckets, {self.precision}"

    def placement(self) -> AbstractContextManager[Any]:
        return on_cpu() if self.device == "CPU" and not self.strategy else nullcontext()


@cache  # A process can join a cluster only once.
def choose_hardware(device: str = "auto", mixed_precision: bool = False) -> Hardware:
    """Use every GPU there is, and the cluster in `TF_CONFIG` if that is set."""
    precision = "mixed_bfloat16" if mixed_precision else "float32"
    if not on_tensorflow():
        if device != "auto":
            raise InputError(f"On {keras.backend.backend()}, the backend chooses the device.")
        return Hardware(True, f"{keras.backend.backend()}'s default device", precision)
    import tensorflow as tf

    gpus = [] if device == "cpu" else visible_gpus()
    if device == "gpu" and not gpus:
        raise InputError(
            'TensorFlow sees no GPU. On Linux, run pip install ".[gpu]" in the checkout. '
            "Or pass --device cpu."
        )
    if gpus:
        tf.config.experimental.enable_op_determinism()  # Or a seed would not fix the model.
    kind, precision = ("GPU", precision) if gpus else ("CPU", "float32")
    if os.environ.get("TF_CONFIG"):
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
        # TensorFlow has just replaced the handler of SIGTERM with one that only takes note of it.
        with suppress(ValueError):  # Only the main thread may put it back.
            signal.signal(signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        return Hardware(True, kind, precision, strategy)
    if len(gpus) > 1:
        return Hardware(True, kind, precision, tf.distribute.MirroredStrategy())
    return Hardware(bool(gpus), kind, precision)
