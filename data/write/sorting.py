"""Copy documents into a folder for each label. No file is ever replaced, moved or deleted."""

import filecmp
import os
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path, PurePath, PureWindowsPath

from docsort.common.errors import InputError
from docsort.common.messages import counted, listing, log
from docsort.data.extract.document import Document
from docsort.data.labels import Label, label_key

UNLABELLED = "unlabelled"
# What some system would refuse in a folder's name, hide, or take for a path or a device.
_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f\ud800-\udfff/\\:*?"<>|]|^[. ~]|[. ]$|^$'
    r"|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))",
    re.IGNORECASE,
)
_LONGEST_NAME = 60  # Characters, each of up to four bytes.


def folder_names(labels: Iterable[Label]) -> dict[Label, str]:
    """Names that stay apart even where letter case is ignored."""
    names, taken = {}, {UNLABELLED}
    for label in sorted(labels, key=lambda x: bool(_UNSAFE.search(str(x)))):  # Whole names first.
        safe = _UNSAFE.sub("_", str(label)[:_LONGEST_NAME])
        choices = chain([safe], (f"{safe}-{number}" for number in count(2)))
        names[label] = next(name for name in choices if label_key(name) not in taken)
        taken.add(label_key(names[label]))
    return names


class Sorter:
    def __init__(self, folder: Path, labels: Iterable[Label], inputs: Iterable[str | Path]) -> None:
        self._name, self._root = folder, Path(os.path.realpath(folder))
        for source in inputs:
            if self._root.is_relative_to(os.path.realpath(source)):
                raise InputError(
                    f"{folder} is inside {source}, so the next run would sort the copies. "
                    "Give --copy-to a folder outside it."
                )
        self._folders = folder_names(labels)
        self._earlier: dict[PurePath, set[str]] = {}  # The labels' folders that hold each place.
        for name in self._folders.values():
            for path in (self._root / name).rglob("*"):
                self._earlier.setdefault(path.relative_to(self._root / name), set()).add(name)
        self._counts: Counter[str] = Counter()
        self._elsewhere: list[str] = []

    def copy(
        self, documents: Sequence[Document], labels: Sequence[Label | list[Label] | None]
    ) -> None:
        """Put each document under each of its labels."""
        if len(documents) != len(labels):
            raise InputError(
                "--copy-to sorts files, and these are texts or rows. Pass --data with a folder or "
                "a document, or with a table of paths and --file-column."
            )
        for document, label in zip(documents, labels, strict=True):
            own = label if isinstance(label, list) else [] if label is None else [label]
            folders = [self._folders[one] for one in own] or [UNLABELLED]
            if not document.file or document.failure == "unreadable":
                self._counts["could not be read"] += 1
                continue
            place = _place(document)
            try:
                for folder in folders:
                    is_new = self._put(document, self._root / folder / place)
                    self._counts["copied" if is_new else "there already"] += 1
                others = self._earlier.get(place, set()) - {*folders}
                if any(_is_copy(document, self._root / other / place) for other in others):
                    self._elsewhere.append(document.name)
            except OSError as error:
                raise InputError(
                    f"Cannot copy {document.name} into {self._name}: {error.strerror}. Put that "
                    "right and run this again, which skips the files that were copied."
                ) from error

    def report(self) -> None:
        counts = ", ".join(f"{number:,} {outcome}" for outcome, number in self._counts.items())
        log.info(f"Sorted into {self._name}: {counts or 'no files'}.")
        if self._elsewhere:
            log.warning(
                f"{self._name} already had {counted(len(self._elsewhere), 'file')} under another "
                f"label, and keeps both copies: {listing(self._elsewhere)}."
            )

    def _put(self, document: Document, wanted: Path) -> bool:
        """False if it is there already. Another file of its name makes it "name-2"."""
        if not Path(os.path.realpath(wanted.parent)).is_relative_to(self._root):
            raise InputError(f"A link leads {wanted.parent} out of {self._name}. Remove the link.")
        wanted.parent.mkdir(parents=True, exist_ok=True)
        path, numbers = wanted, count(2)
        while os.path.lexists(path):
            if _is_copy(document, path):
                return False
            path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
        path.touch(exist_ok=False)  # The name is ours, even if another run wants it.
        try:
            if source := _whole_file(document):
                shutil.copy2(source, path)
            else:
                path.write_bytes(document.content(of_any_size=True))
        except BaseException:
            path.unlink()
            raise
        return True


def _place(document: Document) -> PurePath:
    """A message becomes a file of its own."""
    name = PureWindowsPath(document.name.strip()).name  # It takes either kind of slash.
    return PurePath(
        document.folder, "{}-{}.eml".format(*name.rsplit("#", 1)) if document.span else name
    )


def _whole_file(document: Document) -> Path | None:
    return document.file if isinstance(document.file, Path) and not document.span else None


def _is_copy(document: Document, path: Path) -> bool:
    if not path.is_file():
        return False
    if source := _whole_file(document):
        return filecmp.cmp(source, path, shallow=False)
    return path.read_bytes() == document.content(of_any_size=True)
