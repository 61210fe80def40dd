"""Train the real model as `docsort train` would, then write its report and every row's label."""

import threading
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from docsort import workflow
from docsort.common.errors import InputError
from docsort.common.messages import log, silence
from docsort.data.dataset import Dataset
from docsort.data.formats import format_of
from docsort.data.options import ReadOptions
from docsort.data.read.table import Table
from docsort.data.write.output import FIELDS, open_output
from docsort.labelling.session import Session
from docsort.labelling.work import Work
from docsort.models.classifier import Classifier
from docsort.models.metrics import wilson_interval
from docsort.models.settings import Settings
from docsort.predictions import predict_columns
from docsort.report.page import write_report
from docsort.splitting import Split, split_dataset

_COLUMNS = ReadOptions(("text",), ("label",), exact_labels=True)
_FIELDS = (*FIELDS, "labelled_by")
_MOST_SPARE_TEXTS = 20_000
_ROWS_A_STEP = 1000


class Outputs(NamedTuple):
    model: Path
    report: Path
    rows: Path

    @classmethod
    def beside(cls, labels: Path, source: str) -> Outputs:
        kind = "xlsx" if format_of(source) == "xlsx" else "csv"
        endings = ".keras", "-report.html", f"-all.{kind}"
        return cls(*(labels.with_name(labels.stem + ending) for ending in endings))


class Trainer:
    """`status` is replaced as the work goes on. It names each output once that is written."""

    def __init__(
        self, session: Session, table: Table, settings: Settings, outputs: Outputs
    ) -> None:
        self._session, self._table, self._settings, self.outputs = session, table, settings, outputs
        self.status: dict[str, Any] = {"step": "idle"}

    def start(self) -> None:
        session = self._session
        with session.lock:
            if self.status["step"] not in ("idle", "done", "failed"):
                return
            work = session.work
            if len(work.sizes) < (1 if work.multilabel else 2):
                raise InputError("A model needs examples of at least two classes. Label some more.")
            session.save(work)
            dataset = Dataset(str(session.file.path), options=_COLUMNS)
            with silence():  # It would warn of the skipped rows.
                split = split_dataset(dataset, self._settings.seed)
            self.status = {"step": "training", "labels": len(work.labelled)}
        threading.Thread(target=self._run, args=[work, split], daemon=True).start()

    def _run(self, work: Work, split: Split) -> None:
        try:
            self._label_all(work, self._train(work, split))
            self.status = self.status | {"step": "done", "rows": self.outputs.rows.name}
        except Exception as error:  # Whatever it is, the page must say so.
            failure = str(error) or type(error).__name__
            self.status = self.status | {"step": "failed", "failure": failure}
            log.warning(f"Training failed: {failure}")

    def _train(self, work: Work, split: Split) -> Classifier:
        described: Any = {a: text for a, text in work.classes.items() if text and work.sizes[a]}
        spare = self._session.pile.texts[-_MOST_SPARE_TEXTS:]  # Training drops the labelled ones.
        split = replace(split, fitted=replace(split.fitted, unlabelled=spare))
        training = workflow.train(split, replace(self._settings, classes=described or None))
        self.status = self.status | {"step": "saving"}
        from docsort.modelfile.saving import write_classifier  # Imports TensorFlow.

        write_classifier(training.classifier, self.outputs.model)
        log.info(f"Saved {self.outputs.model}.")
        saved: dict[str, Any] = {"step": "labelling", "model": str(self.outputs.model.absolute())}
        if training.trial and (trial := training.trial.on_new_rows):
            write_report(trial, self.outputs.model.name, self.outputs.report)
            accuracy, rows = float(trial.evaluation.right.mean()), len(trial.rows)
            low, high = wilson_interval(accuracy, rows)
            saved["score"] = {"accuracy": accuracy, "rows": rows, "low": low, "high": high}
        self.status = self.status | saved
        return training.classifier

    def _label_all(self, work: Work, classifier: Classifier) -> None:
        """A row that has an answer keeps it."""
        table, pile = self._table, self._session.pile
        typed = {str(label): label for label in classifier.labels}  # Such as 3 for "3".
        answers: dict[int | None, Any] = {}
        for own in work.labelled:
            labels = [typed.get(name, name) for name in work.answers[own].labels or ()]
            answers[own] = labels if work.multilabel else labels[0]
        with open_output(self.outputs.rows, _FIELDS) as writer:
            for start in range(0, len(table.texts), _ROWS_A_STEP):
                self.status = self.status | {"progress": start / len(table.texts)}
                part = slice(start, start + _ROWS_A_STEP)
                columns = predict_columns(classifier, table.texts[part])
                columns["labelled_by"] = [None if x is None else "model" for x in columns["label"]]
                for place, row in enumerate(map(pile.row_of, table.texts[part])):
                    if row in answers:
                        given = {"label": answers[row], "status": "ok", "labelled_by": "person"}
                        for name, cells in columns.items():
                            cells[place] = given.get(name)
                formats = {name: codes[part] for name, codes in table.number_formats.items()}
                writer.write(table.frame[part], columns, formats)
        log.info(f"Wrote {self.outputs.rows}.")
