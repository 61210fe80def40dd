"""What the page shows, as JSON values. It knows a text by its key."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from docsort.labelling.checking import by_doubt
from docsort.labelling.learner import Learner
from docsort.labelling.session import Session

_LONGEST_SHOWN, _EXCERPT = 100_000, 240  # Characters.
_LISTED, _SIMILAR = 100, 20
_HIGHLIGHTED = 3


class Views:
    def __init__(self, session: Session, learner: Learner) -> None:
        self._session, self._pile, self._learner = session, session.pile, learner
        self._usual_length = int(np.percentile(list(map(len, self._pile.texts[:1000])), 90))

    def state(self) -> dict[str, Any]:
        session, learner = self._session, self._learner
        with session.lock:
            work, row = session.work, session.current()
        return {
            "file": session.file.path.name,
            "texts": len(self._pile),
            "usual_length": self._usual_length,
            "labelled": len(work.labelled),
            "skipped": len(work.answers) - len(work.labelled),
            "multilabel": work.multilabel,
            "classes": [
                {"name": name, "description": description, "count": work.sizes[name]}
                for name, description in work.classes.items()
            ],
            "next": None if row is None else self._pile.keys[row],
            "starting": not (learner.engine or learner.failure),
            "guessing": learner.guesser is not None,
            "unread": learner.unread,
            "failure": learner.failure,
            "curve": learner.curve,
        }

    def card(self, row: int) -> dict[str, Any]:
        """`ranked` has the classes from the likeliest on, and `guess` those that it would give."""
        text, guesser, engine = self._pile.texts[row], self._learner.guesser, self._learner.engine
        card = self._entry(row) | {"text": text[:_LONGEST_SHOWN], "ranked": [], "guess": []}
        if guesser and engine:
            vector = engine.vectors[[row]]
            order = np.argsort(-guesser.logits(vector)[0], kind="stable")
            card["ranked"] = [guesser.classes[column] for column in order]
            card["guess"] = guesser.labels(vector)[0]
        return card | {"cut": max(len(text) - _LONGEST_SHOWN, 0)}

    def phrases(self, row: int, names: list[str]) -> list[tuple[str, str | None]]:
        guesser, highlighter = self._learner.guesser, self._learner.highlighter
        if not (guesser and highlighter):
            return []
        return highlighter.pieces(self._pile.texts[row], guesser, names[:_HIGHLIGHTED])

    def search(self, query: str) -> dict[str, Any]:
        """The texts with all its words, unanswered ones first; and some of like meaning."""
        words, answers = query.split(), self._session.work.answers
        if not words:
            return {"count": 0, "entries": [], "similar": []}
        tests = [pl.col("text").str.contains(f"(?i){pl.escape_regex(word)}") for word in words]
        found = self._texts.select(pl.all_horizontal(tests).arg_true()).to_series().to_numpy()
        listed = found[np.argsort(np.isin(found, list(answers)), kind="stable")][:_LISTED]
        similar = []
        if engine := self._learner.engine:
            rows = np.setdiff1d(np.flatnonzero(engine.vectors.known), [*found, *answers])
            likeness = engine.vectors[rows] @ engine.vectors.embed([query])[0]
            best = np.argsort(-likeness)[:_SIMILAR]
            similar = rows[best[likeness[best] > 0]].tolist()
        return {
            "count": len(found),
            "entries": [self._entry(row, words[0]) for row in listed.tolist()],
            "similar": list(map(self._entry, similar)),
        }

    def review(self, order: str, name: str | None) -> dict[str, Any]:
        """Earlier answers: the "doubtful" or the "latest" first, or else the "skipped"."""
        work, engine = self._session.work, self._learner.engine
        if order == "skipped":
            rows = [row for row, answer in reversed(work.answers.items()) if answer.labels is None]
        else:
            rows = by_doubt(engine, work) if engine and order == "doubtful" else work.labelled[::-1]
            rows = [row for row in rows if not name or name in (work.answers[row].labels or ())]
        return {"count": len(rows), "entries": list(map(self._entry, rows[:_LISTED]))}

    def _entry(self, row: int, near: str = "") -> dict[str, Any]:
        text, answer = self._pile.texts[row], self._session.work.answers.get(row)
        found = text.lower().find(near.lower()) if near else 0
        start = max(found - _EXCERPT // 2, 0) if found + len(near) > _EXCERPT else 0
        excerpt = "…" * (start > 0) + text[start : start + _EXCERPT]
        excerpt += "…" * (start + _EXCERPT < len(text))
        return {"key": self._pile.keys[row], "excerpt": excerpt, "labels": answer and answer.labels}

    @cached_property
    def _texts(self) -> pl.DataFrame:
        return pl.DataFrame({"text": self._pile.texts})
