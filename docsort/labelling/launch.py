"""Put the page's parts together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from starlette.types import ASGIApp
from threadpoolctl import threadpool_limits

from docsort.common.errors import InputError
from docsort.data.dataset import Dataset
from docsort.data.options import ReadOptions
from docsort.data.read.table import read_table
from docsort.data.write.atomic import check_writable
from docsort.labelling.app import create_app
from docsort.labelling.inputs import with_inputs
from docsort.labelling.labels_file import LabelsFile
from docsort.labelling.learner import Learner
from docsort.labelling.pile import Pile
from docsort.labelling.session import Session
from docsort.labelling.training import Outputs, Trainer
from docsort.labelling.views import Views
from docsort.models.settings import Settings


@contextmanager
def open_app(
    data: Sequence[str], reading: ReadOptions, settings: Settings, multilabel: bool, out: Path
) -> Iterator[ASGIApp]:
    """For the block, no other process can label into `out`."""
    if out.suffix.lower() != ".csv":
        raise InputError(f"The labels are kept as CSV, so --out must end in .csv, unlike {out}.")
    inputs = Dataset(data).paths
    if any(path.resolve() in out.resolve().parents for path in inputs):
        raise InputError(f"{out} would be read as one of the texts. Put --out outside that folder.")
    outputs = Outputs.beside(out, data[0])
    for path in out, *outputs:
        check_writable(path, inputs)
    try:
        lock = FileLock(out.resolve().with_name(f".{out.resolve().name}.lock")).acquire(timeout=0)
    except Timeout as error:
        raise InputError(
            f"Another docsort label is writing {out}. Use its page, or choose another --out."
        ) from error
    with lock, threadpool_limits(1, "blas"):  # Its spinning threads would keep the page waiting.
        file, table = LabelsFile(out), read_table(data, reading)
        pile = Pile([*table.texts, *file.texts], settings.seed)
        work = with_inputs(file.read(pile, multilabel), table, pile, settings)
        session = Session(pile, work, file)
        learner = Learner(session, settings)
        stop = learner.start()
        yield create_app(
            session, Views(session, learner), Trainer(session, table, settings, outputs)
        )
        stop()
