"""Keep TensorFlow off the GPUs that it is not wanted on, and modest on the others."""

import os
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

# Without a pool, each step of tuning an encoder spends a third of its time asking for memory.
os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")


def hide_gpus() -> None:
    """For the rest of this process. Call it before TensorFlow starts."""
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"


def on_tensorflow() -> bool:
    import keras

    return bool(keras.backend.backend() == "tensorflow")


def visible_gpus() -> list[Any]:
    """Each will give memory as it is needed. Left alone, TensorFlow takes it all at first use."""
    import tensorflow as tf

    gpus: list[Any] = tf.config.get_visible_devices("GPU")
    with suppress(RuntimeError, ValueError):  # The caller's program has already set them up.
        for gpu in gpus:
            tf.config.experimental.set_memory_growth(gpu, True)
    return gpus


def uses_a_gpu(device: str) -> bool:
    """Another backend than TensorFlow is taken to have been chosen for its accelerator."""
    return device != "cpu" and (not on_tensorflow() or bool(visible_gpus()))


def on_cpu() -> AbstractContextManager[Any]:
    """Variables that are made in this block, and operations that run in it, use no GPU."""
    if not on_tensorflow():
        return nullcontext()
    import tensorflow as tf

    visible_gpus()
    return tf.device("CPU")


def is_chief() -> bool:
    """Whether this process writes the model. In a cluster, only one does."""
    import tensorflow as tf

    cluster = tf.distribute.cluster_resolver.TFConfigClusterResolver()
    first = "chief" if "chief" in cluster.cluster_spec().jobs else "worker"
    return cluster.task_type is None or (cluster.task_type, cluster.task_id) == (first, 0)
