"""Find an encoder: in a folder, in the Hugging Face cache, or else on the hub."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import log
from docsort.models.parts.encoder.checkpoint import (
    DESCRIPTIONS,
    TOKENIZER,
    WEIGHTS,
    Checkpoint,
    describe,
    read_checkpoint,
)
from docsort.models.parts.encoder.subwords import Subwords

_SECONDS_TO_ANSWER = 4
_SMALL_FILES = [*DESCRIPTIONS, "*Pooling/config.json"]
_TEXTS_TO_JUDGE, _CHARACTERS_TO_JUDGE = 500, 500
_WHOLE_IN_ENGLISH = (
    0.55  # Nineteen English texts in twenty have more of their letters in whole words.
)
_MOST_FOREIGN_TEXTS = 0.2


class UnavailableError(InputError):
    """There is no copy of an encoder, and none can be downloaded."""


@dataclass(frozen=True)
class Source:
    repository: str
    revision: str = "main"
    prefix: str | None = None  # For one that only its model card gives.


ENGLISH = Source("intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52", "query: ")
MULTILINGUAL = Source(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)


def load_encoder(encoder: str | Path, texts: Sequence[str] = ()) -> Checkpoint:
    """`encoder` is a folder, OWNER/NAME[@REVISION], or "auto" for the one that suits `texts`."""
    try:
        if isinstance(encoder, Path):
            return read_checkpoint(encoder, encoder.resolve().name)
        source = _for_language(texts) if encoder == "auto" else _named(encoder)
        folder = _fetch(source, WEIGHTS)
        credit = f"https://huggingface.co/{source.repository} at revision {folder.name}"
        return read_checkpoint(folder, credit, source.prefix)
    except InputError:
        raise
    except (ValueError, OSError) as error:
        raise InputError(f"Cannot use the encoder {encoder}: {error}.") from error


def _named(name: str) -> Source:
    repository, _, revision = name.partition("@")
    known = next((s for s in (ENGLISH, MULTILINGUAL) if s.repository == repository), None)
    known = known or Source(repository)
    return Source(repository, revision or known.revision, known.prefix)


def _for_language(texts: Sequence[str]) -> Source:
    """The English encoder's vocabulary tells whether it can read them."""
    definition = (_fetch(ENGLISH, TOKENIZER) / TOKENIZER).read_text(encoding="utf-8")
    spread = np.linspace(0, len(texts) - 1, min(len(texts), _TEXTS_TO_JUDGE), dtype=int)
    shares = Subwords(definition).whole_word_shares(
        [texts[i][:_CHARACTERS_TO_JUDGE] for i in spread]
    )
    foreign = np.count_nonzero(shares < _WHOLE_IN_ENGLISH)
    return MULTILINGUAL if foreign > _MOST_FOREIGN_TEXTS * len(shares) else ENGLISH


def _fetch(source: Source, wanted: str) -> Path:
    """The folder of a copy with the file `wanted`. If there is one, the hub is not asked."""
    from huggingface_hub import try_to_load_from_cache

    def cached(name: str) -> Path | None:
        found = try_to_load_from_cache(source.repository, name, revision=source.revision)
        return Path(found) if isinstance(found, str) else None

    if (path := cached(wanted)) and cached(TOKENIZER) and cached("modules.json"):
        return path.parent
    try:
        return _download(source, wanted)
    except InputError:
        raise
    except Exception as error:  # The hub's, and those of whichever HTTP library it uses.
        reason = " ".join(str(error).split())[:160].rstrip(".") or type(error).__name__
        raise UnavailableError(
            f"There is no copy of the encoder {source.repository} here, and it cannot be "
            f"downloaded ({reason})."
        ) from error


def _download(source: Source, wanted: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, snapshot_download
    from huggingface_hub.errors import RemoteEntryNotFoundError
    from huggingface_hub.utils import tqdm

    class NoBar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})

    name = source.repository
    try:  # Unlike a download, this is not tried again and again.
        url = hf_hub_url(name, wanted, revision=source.revision)
        size = get_hf_file_metadata(url, timeout=_SECONDS_TO_ANSWER).size or 0
    except RemoteEntryNotFoundError as error:
        raise InputError(f"Cannot use the encoder {name}: it has no {wanted}.") from error
    folder = Path(
        snapshot_download(
            name, revision=source.revision, allow_patterns=_SMALL_FILES, tqdm_class=NoBar
        )
    )
    try:
        describe(folder)
    except ValueError as error:
        raise InputError(f"Cannot use the encoder {name}: {error}.") from error
    log.log(
        logging.INFO if log.isEnabledFor(logging.INFO) else logging.WARNING,
        f"Downloading the {'encoder' if wanted == WEIGHTS else 'vocabulary of'} {name} "
        f"({size / 1e6:,.1f} MB) from Hugging Face, once. None of your text is sent.",
    )
    for file in dict.fromkeys([TOKENIZER, wanted]):  # In a terminal, each shows its progress.
        hf_hub_download(name, file, revision=folder.name)
    return folder
