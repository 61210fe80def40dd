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
USUAL_NAMES = frozenset({"text"}) | OTHER_TEXT_NAMES | LABEL_NAMES | OTHER_LABEL_NAMES


def name_key(name: str) -> str:
    """A column's name without case, spaces, underscores, hyphens or a repeat's "(2)"."""
    return re.sub(r" \(\d+\)$|[ _-]", "", label_key(name))
