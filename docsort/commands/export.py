"""`docsort export`."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

from docsort.commands import options
from docsort.commands.options import option
from docsort.common.extras import needs_extra
from docsort.common.messages import log
from docsort.data.write.atomic import check_writable


def export(
    model: options.Model,
    form: Annotated[
        Literal["keras", "savedmodel", "onnx"],
        option("keras|savedmodel|onnx", "The format to write.", "--format"),
    ],
    out: Annotated[Path, option("PATH", "The file, or for savedmodel the new folder.")],
) -> None:
    """Write a network in stock layers, with its vocabulary, rules and labels in PATH.json."""
    from docsort import exporting
    from docsort.modelfile.loading import read_classifier

    check_writable(out, [model])
    classifier = read_classifier(model)
    if form == "onnx":
        with needs_extra("onnx"):
            import_module("tf2onnx")
    exporting.export(classifier, form, out)
    log.info(f"Wrote {out} and {exporting.description_path(out)}.")
