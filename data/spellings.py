"""Which spellings of a label are one class. Files and Python's `fit` share this rule."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

from docsort.common.errors import InputError
from docsort.common.messages import listing, log
from docsort.data.labels import label_key, tidy

# A spelling with fewer rows than this, or than this share of the other's, is a slip.
_FEWEST_ROWS = 3
_LEAST_SHARE = 0.1
# The texts tell two spellings apart if this share of each is nearer to its own, and chance would
# do as well less often than this.
_SEPARATION = 0.8
_CHANCE = 0.005
_TEXTS_COMPARED = 100
_SYMBOL_CHARS = 3  # Such as mWh.


def merge_spellings(
    labels: Sequence[str],
    texts: Sequence[str],
    exact: bool | None,
    source: str,
    switches: tuple[str, str] = ("--exact-labels", "--merge-labels"),
) -> tuple[dict[str, str], bool | None]:
    """Map each spelling to the commonest of its class, and say whether labels were kept exact.

    `texts[i]` has the label `labels[i]`. With `exact` None the rows decide, and the answer is None
    if no label has two spellings. `switches` are how the caller's user sets `exact`.
    """
    counts = Counter(labels)
    classes = defaultdict[str, list[str]](list)
    for label in counts:
        classes[label_key(label)].append(label)
    clashes = [spellings for spellings in classes.values() if len(spellings) > 1]
    chosen = {label: label for label in counts}
    if exact or not clashes:
        return chosen, exact
    # Where most classes have several spellings, the rows were typed by people of different habits.
    habit = len(clashes) > max(1, len(classes) / 2)
    pairs = [pair for clash in clashes for pair in combinations(clash, 2)] if exact is None else []
    for pair in pairs:
        if _may_be_two_classes(pair, counts, labels, texts, habit):
            raise InputError(
                f"{source}: the labels {listing(pair)} may be two classes or one. Pass "
                f"{switches[0]} to keep every spelling, or {switches[1]} to merge them."
            )
    merges = []
    for spellings in clashes:
        best = _commonest(spellings, counts)
        chosen.update(dict.fromkeys(spellings, best))
        merges.append(f"{listing(spellings)} are the one class {best!r}")
    more = f"; likewise {len(merges) - 5:,} more" if len(merges) > 5 else ""
    log.warning(
        f"{source}: merged labels: {'; '.join(merges[:5])}{more}. {switches[0]} keeps them apart."
    )
    return chosen, False


def _commonest(spellings: list[str], counts: Counter[str]) -> str:
    """A tie goes to the plainest spelling, whatever the order of the rows."""
    votes = Counter[str]()
    for spelling in spellings:
        votes[tidy(spelling)] += counts[spelling]

    def claim(spelling: str) -> tuple[object, ...]:
        plain = tidy(spelling)
        return votes[plain], plain.isascii(), -len(plain), plain, -len(spelling), spelling

    return max(spellings, key=claim)


def _may_be_two_classes(
    pair: tuple[str, str],
    counts: Counter[str],
    labels: Sequence[str],
    texts: Sequence[str],
    habit: bool,
) -> bool:
    """Only letter case can carry meaning: in a symbol, or where the texts show it."""
    first, second = map(tidy, pair)
    few, many = sorted(counts[spelling] for spelling in pair)
    if first == second or first.lower() != second.lower():
        return False
    if few < max(_FEWEST_ROWS, many * _LEAST_SHARE):
        return False
    typed = first.lower(), first.upper(), first.title()
    if len(first) <= _SYMBOL_CHARS and not (first in typed and second in typed):
        return True  # Nobody types mW out of habit.
    if habit:
        return False
    if len(first) == 1:
        return True
    sides = [
        [text for text, label in zip(texts, labels, strict=True) if label == spelling]
        for spelling in pair
    ]
    return _are_separable([list(dict.fromkeys(side))[:_TEXTS_COMPARED] for side in sides])


def _are_separable(sides: list[list[str]]) -> bool:
    """A leave-one-out test of a nearest-centroid classifier on two sets of texts."""
    bags = [[set(re.findall(r"\w+", text[:2000].lower())) for text in side] for side in sides]
    holders = [Counter(word for bag in side for word in bag) for side in bags]
    right = [0, 0]
    for own, other in (0, 1), (1, 0):
        for bag in bags[own]:
            lean = 0.0
            for word in sorted(bag):
                here = (holders[own][word] - 1) / max(len(bags[own]) - 1, 1)
                there = holders[other][word] / len(bags[other])
                lean += (here - there) / math.sqrt(here + there or 1)
            right[own] += lean > 0
    total = sum(map(len, bags))
    by_chance = sum(math.comb(total, hits) for hits in range(sum(right), total + 1)) / 2**total
    return by_chance < _CHANCE and all(right[i] >= _SEPARATION * len(bags[i]) for i in (0, 1))
