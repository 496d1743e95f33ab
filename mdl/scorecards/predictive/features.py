"""A column as plain features, for the mixture and the guard. They depend on no label."""

from collections import Counter
from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mdl.data.lists import Lists, held_values
from mdl.data.table import Cells, Words
from mdl.kernels.jit import Floats
from mdl.language.words import words_in

_MOST_CATEGORIES = 100
_SKEWED, _LOG_SHARE = 1.0, 0.8
_MOST_WORDS, _MOST_TOKENS = 3000, 2_000_000


class Kind(IntEnum):
    """Features of one kind share a prior variance."""

    LINE = 0
    """A linear term, or the indicator of a category or of a blank."""
    STEP = 1
    FOUND = 2
    """A word or a pair of tests that was picked from many."""
    SELECTED = 3


class Block(NamedTuple):
    """Some features of one kind."""

    source: object
    """Blocks of one source, such as a column, share a factor on their prior variance."""
    kind: Kind
    values: Floats
    """By row and feature."""


def column_blocks(name: str, cells: Cells, weights: Floats, parts: int) -> Iterator[Block]:
    """A number's steps cut its rows into so many equal `parts`."""
    if isinstance(cells, Words):
        sizes = np.bincount(cells.codes + 1, weights).round(9)
        commonest = np.argsort(-sizes, kind="stable")[: min(_MOST_CATEGORIES, (sizes > 0).sum())]
        # A value that no other row has tells nothing of new rows.
        commonest = commonest[sizes[commonest] > 1.5 * weights.min()]
        if len(commonest) and sizes[commonest[0]] < sizes.sum():
            yield Block(name, Kind.LINE, _indicators(cells.codes[:, None] + 1 == commonest))
        return
    present = ~np.isnan(cells)
    if present.any() and not present.all():
        yield Block(name, Kind.LINE, _indicators(np.column_stack([present, ~present])))
    known, shares = cells[present], weights[present]
    if not len(known) or known.min() == known.max():
        return
    levels = [0.01, *np.arange(1, parts) / parts, 0.99]
    low, *cuts, high = np.quantile(known, levels, weights=shares, method="inverted_cdf")
    if ((known == known.min()) | (known == known.max())).all():
        ends = np.array([known.min(), known.max()])
        yield Block(name, Kind.LINE, _indicators(cells[:, None] == ends))
        return
    line = np.zeros(len(cells))
    line[present] = _line(known.clip(low, high) if low < high else known, shares)
    yield Block(name, Kind.LINE, line[:, None])
    below_top = known[known < known.max()].max()
    above = known[:, None] > np.unique(np.minimum(cuts, below_top))
    steps = np.zeros((len(cells), above.shape[1]))
    steps[present] = above - np.average(above, axis=0, weights=shares)
    yield Block(name, Kind.STEP, steps)


def _indicators(holds: Any) -> Floats:
    """Of two that add up to one, a single feature has the same prior on their difference."""
    if holds.shape[1] == 2 and (holds[:, 0] != holds[:, 1]).all():
        return np.asarray(holds[:, :1] * 2**0.5)
    return np.asarray(holds, dtype=np.float64)


def _line(cells: Floats, weights: Floats) -> Floats:
    """Standardised, and mostly by their logarithm if that makes them far less skewed."""
    cells = cells / abs(cells).max()
    line = _standardised(cells, weights)
    if cells.min() < 0 or (skew := np.average(line**3, weights=weights)) < _SKEWED:
        return line
    positive = cells > 0
    offset = np.quantile(cells[positive], 0.1, weights=weights[positive], method="inverted_cdf")
    logs = _standardised(np.log(cells + offset * (not positive.all())), weights)
    if abs(np.average(logs**3, weights=weights)) > skew:
        return line
    return _standardised(_LOG_SHARE * logs + (1 - _LOG_SHARE) * line, weights)


def _standardised(values: Floats, weights: Floats) -> Floats:
    values = values - np.average(values, weights=weights)
    return np.asarray(values / (np.average(np.square(values), weights=weights) ** 0.5 or 1))


def item_features(lists: Lists) -> Iterator[tuple[str, list[Any], Any]]:
    """For each field, its commonest values, and a sparse matrix of the rows that have each."""
    for field in lists.column.fields:
        if field.kind in ("category", "text") or (field.whole and lists.column.plain_field):
            values, matrix = held_values(lists, field.name)
            commonest = np.argsort(-matrix.sum(axis=0), kind="stable")[:_MOST_WORDS]
            if values:
                yield field.name, [values[at] for at in commonest], matrix[:, commonest]


def word_features(cells: Words) -> tuple[list[str], Any]:
    """The commonest words, each as it is most often spelled, and a sparse matrix by row and word.

    Text that is one word throughout has none, as its values are categories.
    """
    held = np.flatnonzero(np.bincount(cells.codes + 1, minlength=len(cells.values) + 1)[1:])
    texts = [cells.values[code] for code in held.tolist()]
    # Long texts are cut alike, so that the work stays bounded.
    tokens = [words_in(text[: 6 * _MOST_TOKENS // len(texts)]) for text in texts]
    if all(len(some) < 2 for some in tokens):
        return [], None
    folded = [dict.fromkeys(map(str.lower, some)) for some in tokens]
    spellings = Counter(word for some in tokens for word in some)
    usual = {word.lower(): word for word, _ in spellings.most_common()[::-1]}
    counts = Counter(word for some in folded for word in some)
    place = {word: at for at, (word, _) in enumerate(counts.most_common(_MOST_WORDS))}
    by_code = zip(held.tolist(), folded, strict=True)
    pairs = [(code + 1, place[word]) for code, some in by_code for word in some if word in place]
    shape = len(cells.values) + 1, len(place)
    by_text = sparse.csr_array((np.ones(len(pairs)), tuple(np.array(pairs).T)), shape=shape)
    return [usual[word] for word in place], by_text[cells.codes + 1].tocsc()
