"""Seeded, stratified splits that keep related rows on one side."""

import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from itertools import count

import numpy as np


def text_key(text: str) -> str:
    """What the papers' splits take for one text: any case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def group_ids(keys: Iterable[Hashable], groups: Sequence[Hashable] | None = None) -> np.ndarray:
    """A number for each row, shared by rows linked through an equal key or a common group.

    A row whose group is None is in none.
    """
    firsts = _first_rows(keys)
    if groups is None:
        return firsts
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    named = (object() if group is None else group for group in groups)
    rows = np.tile(np.arange(len(firsts)), 2)
    links = np.ones(len(rows), bool), (rows, np.concatenate([firsts, _first_rows(named)]))
    return connected_components(coo_matrix(links, shape=(len(firsts),) * 2), directed=False)[1]


def hold_out(indicators: np.ndarray, ids: np.ndarray, share: float, seed: int) -> np.ndarray:
    """A mask of about `share` of each class's rows. Every class keeps a row outside it.

    `indicators` is a boolean (rows, classes) matrix, and `ids` comes from `group_ids`.
    """
    group_of, sizes, strata = _groups(indicators, ids)
    exact = np.bincount(strata, sizes) * share
    quotas = np.floor(exact + 1e-9)
    # Rounding favours the classes that would otherwise get nothing.
    by_claim = np.argsort(quotas - exact - (quotas == 0) * (exact >= 0.5), kind="stable")
    quotas[by_claim[: round(exact.sum() - quotas.sum())]] += 1
    held, wanted = np.zeros(len(sizes), bool), quotas.tolist()
    order = np.random.default_rng(seed).permutation(len(sizes))
    for group, size, stratum in np.column_stack([order, sizes[order], strata[order]]).tolist():
        if size < 2 * wanted[stratum]:
            held[group] = True
            wanted[stratum] -= size
    if share > 0 and not held.any():
        held[order[np.argmin(sizes[order])]] = True
    return _keeping_classes(held, group_of, indicators)


def hold_out_among(
    indicators: np.ndarray, ids: np.ndarray, share: float, allowed: np.ndarray, seed: int
) -> np.ndarray:
    """As `hold_out`, but only `allowed` rows, with no regard to their classes."""
    group_of, sizes, _ = _groups(indicators, ids)
    order = np.random.default_rng(seed).permutation(np.setdiff1d(group_of, group_of[~allowed]))
    held = np.zeros(len(sizes), bool)
    held[order[sizes[order].cumsum() - sizes[order] / 2 < share * len(ids)]] = True
    return _keeping_classes(held, group_of, indicators)


def hold_out_latest(
    indicators: np.ndarray, ids: np.ndarray, share: float, dates: np.ndarray
) -> np.ndarray:
    """As `hold_out`, but the latest rows. Those of one date stay together.

    A group is as old as its first row, and a class that is new keeps its first group.
    """
    by_date = np.argsort(dates, kind="stable")
    _, firsts, group_of = np.unique(ids[by_date], return_index=True, return_inverse=True)
    _, era_of = np.unique(dates[by_date][firsts], return_inverse=True)
    later = len(ids) - np.bincount(era_of[group_of]).cumsum()[:-1]  # Than each era but the last.
    held = np.zeros(len(ids), bool)
    if len(later):
        last_kept = np.abs(later - share * len(ids)).argmin()
        held[by_date] = _keeping_classes(era_of > last_kept, group_of, indicators[by_date])
    return held


def folds(indicators: np.ndarray, ids: np.ndarray, number: int, seed: int) -> list[np.ndarray]:
    """Up to `number` disjoint masks for cross-validation. Every class keeps a row outside each."""
    group_of, sizes, strata = _groups(indicators, ids)
    order = np.random.default_rng(seed).permutation(len(sizes))
    fold_of = np.empty(len(sizes), int)
    fold_of[order[np.argsort(strata[order], kind="stable")]] = np.arange(len(sizes)) % number
    for column in indicators.T:
        holders = group_of[column]
        if len(set(fold_of[holders].tolist())) == 1:
            fold_of[holders[0]] = -1
    masks = [fold_of[group_of] == fold for fold in range(number)]
    return [mask for mask in masks if mask.any()]


def _keeping_classes(held: np.ndarray, group_of: np.ndarray, indicators: np.ndarray) -> np.ndarray:
    """The rows of the `held` groups, less the first of any class that would have no other."""
    for lost in np.flatnonzero(~indicators[~held[group_of]].any(axis=0)):
        holders = group_of[indicators[:, lost]]
        if len(holders) and held[holders].all():
            held[holders[0]] = False
    return held[group_of]


def _first_rows(keys: Iterable[Hashable]) -> np.ndarray:
    seen: dict[Hashable, int] = {}
    return np.fromiter(map(seen.setdefault, keys, count()), np.int64)


def _groups(indicators: np.ndarray, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's group; each group's size; and its stratum, the rank of its rarest class."""
    _, group_of, sizes = np.unique(ids, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(indicators.sum(axis=0), kind="stable"))
    rows, classes = np.nonzero(indicators)
    strata = np.full(len(sizes), indicators.shape[1])
    np.minimum.at(strata, group_of[rows], rarity[classes])
    return group_of, sizes, strata
