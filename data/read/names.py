"""The names that columns of texts and labels usually have."""

import re

from docsort.data.labels import label_key

OTHER_TEXT_NAMES = frozenset(
    {"texts", "body", "content", "document", "message", "review", "comment", "description"}
    | {"sentence", "tweet", "utterance", "feedback", "abstract", "article"}
)
LABEL_NAMES = frozenset({"label", "labels"})
OTHER_LABEL_NAMES = frozenset(
    {"class", "classes", "category", "categories", "target", "topic", "topics", "tag", "tags"}
    | {"intent", "sentiment"}
)
ALL_LABEL_NAMES = LABEL_NAMES | OTHER_LABEL_NAMES
USUAL_NAMES = frozenset({"text"}) | OTHER_TEXT_NAMES | ALL_LABEL_NAMES
_BOOKKEEPING = frozenset(
    {"id", "idx", "index", "uuid", "unnamed:0", "confidence", "suggestion"}
    | {"annotator", "annotationid", "leadtime", "createdat", "updatedat", "agreement"}
)


def name_key(name: str) -> str:
    """A column's name without case, spaces, underscores, hyphens or a repeat's "(2)"."""
    return re.sub(r" \(\d+\)$|[ _-]", "", label_key(name))


def is_bookkeeping(name: str) -> bool:
    """Whether a column is named as ids, or as what a tool notes about a label."""
    return name_key(name) in _BOOKKEEPING


def leaf_key(path: str) -> str:
    """The key of a nested field's own name, or of the question that Argilla's answers are to."""
    return name_key(path.removesuffix(".responses").rpartition(".")[2])
