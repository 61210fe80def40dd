"""The options that say which rows a command reads, and how."""

from typing import Annotated

from docsort.commands.flags import AllBut, Only
from docsort.commands.options import option
from docsort.data.options import ReadOptions

Data = Annotated[
    list[str] | None,
    option("PATH|CORPUS", "A labelled file or folder, a corpus, or - for stdin. Repeat to join."),
]
Test = Annotated[str | None, option("PATH", "Labelled test rows.")]
CorporaDir = Annotated[
    str | None, option("DIR", "Read named corpora from DIR/NAME in place of downloading them.")
]
TextsOnly = Annotated[ReadOptions, Only("text_columns", "file_column", "encoding", "sheet")]
Unweighted = Annotated[ReadOptions, AllBut("weight_column", "date_column", "day_first")]
