"""What an encoder is told of each class."""

import re
from collections.abc import Mapping, Sequence

from docsort.common.errors import InputError
from docsort.common.messages import listing, log
from docsort.data.labels import Label
from docsort.models.targets import match_labels

_NAME_BREAK = re.compile(r"[\s_./:|-]+|(?<=[a-z])(?=[A-Z])")


def class_texts(
    classes: Sequence[Label], descriptions: Mapping[Label, str], needed: bool
) -> list[str]:
    """Each class's name and description. If they are `needed`, a few codes are read too."""
    every, columns = match_labels(list(classes), list(descriptions))
    if unknown := every[len(classes) :]:
        log.warning(
            f"--classes names {listing(unknown)}, which no row has and the model leaves out."
        )
    described = dict(zip(columns, descriptions.values(), strict=True))
    texts = [
        ": ".join(filter(None, [name_text(label), described.get(column, "").strip()]))
        for column, label in enumerate(classes)
    ]
    if not needed or all(texts):
        return texts
    codes = [label for label, text in zip(classes, texts, strict=True) if not text]
    message = f"The names {listing(codes)} are not words. Describe them in --classes."
    if len(codes) > len(classes) / 2:
        raise InputError(message)
    log.warning(message)
    return [text or str(label) for label, text in zip(classes, texts, strict=True)]


def name_text(label: Label) -> str:
    """A class's name as words, or nothing for a number or a code such as "B7"."""
    words = _NAME_BREAK.sub(" ", str(label)).strip()
    return words if len("".join(filter(str.isalpha, words)).encode()) > 1 else ""
