"""`docsort export`."""

from pathlib import Path
from typing import Annotated, Literal

from docsort.commands import options
from docsort.commands.options import option
from docsort.common.messages import log
from docsort.data.write.atomic import check_writable


def export(
    model: options.Model,
    out: Annotated[Path, option("PATH", "The file, or for savedmodel the new folder.")],
    form: Annotated[
        Literal["onnx-text", "onnx", "keras", "savedmodel"],
        option(
            "onnx-text|onnx|keras|savedmodel",
            "onnx-text is the whole model. The others give one of the papers' networks alone, on "
            "word ids; for any other model, onnx is onnx-text.",
            "--format",
        ),
    ] = "onnx-text",
) -> None:
    """Write a model that runs without docsort, with its rules in PATH.json and two clients."""
    from docsort.exporting import files
    from docsort.modelfile.loading import read_classifier

    check_writable(out, [model])
    *others, last = files.export(read_classifier(model), form, out)
    log.info(f"Wrote {', '.join(map(str, others))} and {last}.")
