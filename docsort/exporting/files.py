"""Which kind of export a model gets, and the files that it is."""

from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from docsort.common.errors import InputError
from docsort.common.messages import log
from docsort.data.write.atomic import check_writable, replace_atomically
from docsort.exporting.networks import lone_network, write_network
from docsort.exporting.whole import CLIENTS, write_whole
from docsort.modelfile.names import check_model_path
from docsort.models.classifier import Classifier

Form = Literal["onnx-text", "onnx", "keras", "savedmodel"]


def export(classifier: Classifier, form: Form, out: Path) -> list[Path]:
    """The paths that were written. None is replaced until all are complete."""
    network = None if form == "onnx-text" else lone_network(classifier)
    if not network and form in ("keras", "savedmodel"):
        raise InputError(
            f"--format {form} is only for lsa-cnn, kim-cnn, scnn and tscnn without "
            "--strip-replies: stock layers have no input for n-grams, symbols or pieces. Use "
            "--format onnx."
        )
    if form == "keras":
        check_model_path(out)
    paths = [out, out.with_name(out.name + ".json")]
    paths += [] if network else map(out.with_name, CLIENTS)
    if out in paths[1:]:
        raise InputError(f"{out.name} is the name of a client. Choose another, such as model.onnx.")
    for path in paths:
        check_writable(path)
    with ExitStack() as stack:
        temporaries = [stack.enter_context(replace_atomically(path)) for path in paths[::-1]][::-1]
        if network:
            write_network(classifier, network, form, *temporaries)
        else:
            write_whole(classifier, *temporaries)
    if network and form == "onnx":
        log.info(
            "This is the network alone, on word ids. --format onnx-text gives the whole model, "
            "with its thresholds, novelty and clients."
        )
    if not network:
        classifier.policy.warn_if_unproven()
    return paths
