"""What the benchmarks share: corpora, timing and tables."""

import argparse
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from docsort.data.corpus import Corpus
from docsort.data.dataset import Dataset
from docsort.data.splits import group_ids, hold_out, text_key
from docsort.models.targets import encode_labels

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
DOCSORT = (sys.executable, "-m", "docsort")


def parser(description: str | None) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(description=description)
    found.add_argument("corpora", type=Path, help="a folder of corpora, as for --corpora-dir")
    return found


@contextmanager
def docsort_at(checkout: Path | None) -> Iterator[list[str]]:
    """The command line of another checkout, on the libraries that are installed; or of this one."""
    if not checkout:
        yield list(DOCSORT)
        return
    with tempfile.TemporaryDirectory() as site:
        shutil.copytree(checkout / "docsort", Path(site, "docsort"))
        for folder in "data", "features", "models":
            shutil.copytree(checkout / folder, Path(site, "docsort", folder))
        yield ["env", f"PYTHONPATH={site}", sys.executable, "-P", "-m", "docsort"]


def read_split(folder: Path) -> tuple[Corpus, Corpus]:
    """A corpus with all its labels, and its own split or else a fixed fifth for testing."""
    dataset = Dataset(str(folder))
    rows = dataset.training_rows()
    if test := dataset.test_rows():
        return rows, test
    held = hold_out(
        encode_labels(rows.labels)[1].indicators, group_ids(map(text_key, rows.texts)), 0.2, seed=0
    )
    return rows.take(np.flatnonzero(~held)), rows.take(np.flatnonzero(held))


def median_seconds(work: Callable[[], Any], repeats: int = 3) -> float:
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def peak_megabytes(process: int | str = "self") -> float:
    """Linux's high-water mark. Unlike `ru_maxrss`, it does not start from the parent's."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def _with_peak(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    return function(*arguments), peak_megabytes()


def in_new_process(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The result, and the process's peak memory in MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def run_command(*command: Any) -> tuple[float, float]:
    """Seconds and peak MB. A child's peak starts from its parent's, so keep the caller small."""
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet) as process:  # type: ignore[call-overload]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Markdown, a row at a time as each is measured."""
    print(f"\n| {' | '.join(headings)} |\n" + "|---" * len(headings) + "|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
