"""Where a network trains."""

import os
from dataclasses import dataclass, field
from functools import cache

import tensorflow as tf

from docsort.common.errors import InputError
from docsort.features.kernels.native import core_count


@dataclass(frozen=True)
class Hardware:
    stock: bool = False  # Stock ops on length buckets, in place of the fast CPU path.
    device: str = "CPU"
    precision: str = "float32"  # A Keras dtype policy, for the stock convolutions.
    strategy: tf.distribute.Strategy = field(default_factory=tf.distribute.get_strategy)

    def __str__(self) -> str:
        if not self.stock:
            return f"CPU, {core_count()} cores, fast path"
        replicas = self.strategy.num_replicas_in_sync
        return f"{self.device} x {replicas}, stock ops on length buckets, {self.precision}"


@cache  # A process can join a cluster only once.
def choose_hardware(device: str = "auto", mixed_precision: bool = False) -> Hardware:
    """Use every GPU there is, and the cluster in `TF_CONFIG` if that is set."""
    gpus = [] if device == "cpu" else tf.config.list_physical_devices("GPU")
    if device == "gpu" and not gpus:
        raise InputError(
            'TensorFlow sees no GPU. On Linux, run pip install ".[gpu]" in the checkout. '
            "Or pass --device cpu."
        )
    kind = "GPU" if gpus else "CPU"
    precision = "mixed_bfloat16" if mixed_precision and gpus else "float32"
    if os.environ.get("TF_CONFIG"):
        return Hardware(True, kind, precision, tf.distribute.MultiWorkerMirroredStrategy())
    if len(gpus) > 1:
        return Hardware(True, kind, precision, tf.distribute.MirroredStrategy())
    return Hardware(bool(gpus), kind, precision)


def is_chief() -> bool:
    """Whether this process writes the model. In a cluster, only one does."""
    cluster = tf.distribute.cluster_resolver.TFConfigClusterResolver()
    first = "chief" if "chief" in cluster.cluster_spec().jobs else "worker"
    return cluster.task_type is None or (cluster.task_type, cluster.task_id) == (first, 0)
