"""`docsort reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from docsort.commands.options import option
from docsort.commands.reading import CorporaDir
from docsort.common.errors import InputError
from docsort.common.extras import needs_extra
from docsort.common.messages import listing, log


def reproduce(
    out: Annotated[Path, option("DIR", "The folder for results. Runs already in it are kept.")],
    only: Annotated[list[str] | None, option("CORPUS...", "Only these corpora.")] = None,
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    seeds: Annotated[int, option("N", "Seeds for each paper's headline model.", min=1)] = 1,
    vectors: Annotated[
        str | None, option("NAME|FILE", "Pretrained vectors: word2vec, fasttext or a file.")
    ] = None,
    corpora_dir: CorporaDir = None,
) -> None:
    """Run both papers' experiments, and write the results beside the published ones."""
    from docsort.data.corpora.downloads import DOWNLOADS
    from docsort.papers.plan import plan
    from docsort.papers.runner import carry_out

    with needs_extra("reproduce"):
        from docsort.papers.write_up import write_up

    corpora = [name for names in (only or []) + (more or []) for name in names.split(",")]
    if unknown := [name for name in corpora if name not in DOWNLOADS]:
        raise InputError(f"The corpora are {', '.join(DOWNLOADS)}, not {listing(unknown)}.")
    runs = plan(corpora or DOWNLOADS, seeds, vectors)
    if not vectors:
        log.info("No --vectors: paper A's pretrained rows are left out, and paper B's use LSA.")
    try:
        (out / "runs").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write in {out}: {error.strerror}.") from error
    print(write_up(carry_out(runs, corpora_dir, out / "runs"), vectors, out), end="")
    log.info(f"Wrote results.md, results.json and the figures in {out}.")
