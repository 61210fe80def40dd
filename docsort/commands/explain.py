"""`docsort explain`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from docsort.commands import options
from docsort.commands.options import option
from docsort.common.console import printable
from docsort.common.defaults import TOP_PHRASES
from docsort.common.errors import InputError
from docsort.data.formats import format_of


def explain(
    model: options.Model,
    text: Annotated[
        str | None, typer.Argument(metavar="[TEXT]", help="The text, or - to read it from stdin.")
    ] = None,
    data: Annotated[Path | None, option("FILE", "A document, in place of a text.")] = None,
    label: Annotated[str | None, option("LABEL", "Explain this label, not the likeliest.")] = None,
    top: Annotated[int, option("N", "How many phrases to give on each side.", min=1)] = TOP_PHRASES,
    as_json: options.Json = False,
) -> None:
    """Show the phrases for and against a label. With no text, each class's strongest phrases."""
    from docsort import explanations
    from docsort.commands import printing
    from docsort.modelfile.loading import read_classifier

    if data and text is not None:
        raise InputError("Give either a text to explain or --data with a document.")
    if data and format_of(data) not in ("text", None):
        raise InputError(f"{data} holds rows. Give one document, or the text of one row.")
    classifier = read_classifier(model)
    if text is None and not data:
        if label is not None:
            raise InputError("--label needs a text to explain.")
        found = explanations.top_phrases(classifier, top).items()
        if as_json:
            printing.print_json({"classes": [{"label": c, "phrases": p} for c, p in found]})
        else:
            rows = [(c, ", ".join(phrase["text"] for phrase in phrases)) for c, phrases in found]
            printing.print_table(["Class", "Strongest phrases"], rows, left=2)
        return
    if text is None or text == "-":
        from docsort.data.read.folders import read_text

        text = read_text(data or Path("-"))
    else:
        options.refuse_file_names([text])
    (explanation,) = explanations.explain(classifier, [text], label, top)
    if as_json:
        printing.print_json(explanation)
    elif explanation["status"] == "no_known_text":
        print("The model knows nothing in this text.")
    else:
        _show(text, explanation)
        if explanation["status"] == "out_of_scope":
            print("\nThe text is out of scope: it is unlike those that the model was trained on.")
        for part in classifier.parts:
            if not part.exact:
                print(f"\nApproximate: {part.approximation}.")


def _show(text: str, explanation: dict[str, Any]) -> None:
    from rich.text import Text

    from docsort.commands.printing import print_table, terminal
    from docsort.explanations import highlights

    def line(piece: str) -> str:
        return printable(re.sub(r"\s+", " ", piece))

    phrases, marked = explanation["phrases"], Text()
    for piece, share in highlights(text, phrases, context=100):
        marked.append(
            line(piece), "black on green" if share > 0 else "white on red" if share else ""
        )
    print(f"{printable(explanation['label'])} ({explanation['probability']:.1%})\n", flush=True)
    terminal().print(marked)
    rows = [(line(p["text"]), f"{p['start']}-{p['end']}", p["contribution"]) for p in phrases]
    rows += [(f"({name})", "", explanation[name]) for name in ("rest", "bias", "logit")]
    print_table(["Phrase", "Characters", "Adds"], [(*row[:2], f"{row[2]:+.2f}") for row in rows])
