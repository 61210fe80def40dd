"""Read texts, relearn and choose in the background, so that the page never waits for it."""

import threading
from collections.abc import Callable

import numpy as np

from docsort.common.messages import log
from docsort.labelling.checking import learning_curve
from docsort.labelling.embedding import load_embedder
from docsort.labelling.engine import Engine, Guesser
from docsort.labelling.phrases import Highlighter
from docsort.labelling.session import Session
from docsort.labelling.vectors import VectorStore
from docsort.labelling.work import Work
from docsort.models.settings import Settings

TOKENS = 1_500_000
_TOKENS_A_TURN = 2500  # For each kind of row. An answer may wait this long to be learned from.
_BATCH = 8
_DRAWS_AHEAD = 10
_FEWEST_TO_CHOOSE_FROM = 50
_CHANGES_A_CURVE, _SHARE_A_CURVE = 5, 0.05


class Learner:
    """Until it has an engine, or if it fails, the session goes on with random rows."""

    def __init__(self, session: Session, settings: Settings) -> None:
        self._session, self._settings = session, settings
        self.engine: Engine | None = None
        self.guesser: Guesser | None = None
        self.highlighter: Highlighter | None = None
        self.curve: list[dict[str, float]] = []
        self.unread, self.failure = 0, ""
        self._fitted: tuple[Work, int] | None = None  # With the number of rows that it could use.
        self._curved = 0
        self._stopped = False

    def start(self) -> Callable[[], None]:
        """Gives the function that stops it."""
        thread = threading.Thread(target=self._run, name="docsort-learner", daemon=True)
        thread.start()

        def stop() -> None:
            self._stopped = True
            self._session.changed.set()
            thread.join()

        return stop

    def _turn(self) -> bool:
        """Do a little of each job. Says whether there is more to do, even with no new answer."""
        session = self._session
        if not self.engine:
            embed = load_embedder(self._settings, session.pile.texts)
            self.highlighter = Highlighter(embed)
            self.engine = Engine(VectorStore(session.pile, embed, session.file.path.parent), TOKENS)
        self._read(self.engine, session.work)
        self._learn(self.engine, session.work)
        return self.unread > 0

    def _run(self) -> None:
        try:
            while not self._stopped:
                self._session.changed.clear()
                if not (self._turn() or self._stopped):
                    self._session.changed.wait()
        except Exception as error:  # Whatever it is, the page must say so.
            self.failure = str(error) or type(error).__name__
            log.warning(f"{self.failure} Labelling goes on without suggestions.")

    def _read(self, engine: Engine, work: Work) -> None:
        ahead = np.arange(work.next_draw, min(work.next_draw + _DRAWS_AHEAD, len(engine.tokens)))
        unread = 0
        for rows in ahead, engine.to_learn(work), engine.candidates(work):
            rows = rows[~engine.vectors.known[rows]]
            count = engine.tokens[rows].cumsum().searchsorted(_TOKENS_A_TURN)
            engine.vectors.read(rows[:count])
            unread += len(rows[count:])
        self.unread = unread

    def _learn(self, engine: Engine, work: Work) -> None:
        session, usable = self._session, len(engine.known(engine.to_learn(work)))
        before, used = self._fitted or (Work(), 0)
        if work is not before or usable > used * (1.2 if self.unread else 1):
            self.guesser, self._fitted = engine.fit(work), (work, usable)
        waiting = session.waiting()
        enough = engine.known(engine.candidates(work)).size >= _FEWEST_TO_CHOOSE_FROM
        if len(waiting) < _BATCH and (enough or not self.unread):
            session.chosen = waiting + engine.choose(work, _BATCH, waiting)
        # An answer counts twice, as a change and as a row.
        progress = (session.changes + usable) // 2
        is_due = abs(progress - self._curved) >= max(_CHANGES_A_CURVE, _SHARE_A_CURVE * usable)
        if is_due or work.classes != before.classes:
            self.curve, self._curved = learning_curve(engine, work), progress
