"""Fill in a template, and write it as one file."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from docsort.common.messages import log
from docsort.data.write.atomic import replace_atomically
from docsort.evaluation.wording import label_text

_SCORES = {"accuracy": "Accuracy", "macro_f1": "Macro F1", "micro_f1": "Micro F1"}


def write_page(template: str, path: Path, **values: Any) -> None:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"percent": "{:.1%}".format, "count": "{:,}".format, "labels": label_text}
    page = templates.get_template(template).render(values, scores=_SCORES)
    with replace_atomically(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")
    log.info(f"Wrote {path}.")
