"""Columns, each with its rows in order, so that one pass finds the best split of each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mdl.data.table import Words
from mdl.kernels.jit import ONE, Bits, Floats, Ints, common, kernel, step
from mdl.search import estimates
from mdl.search.atoms.target import n_log_n
from mdl.search.budget import Resumable
from mdl.search.layout import unpack
from mdl.search.task import Task

_CHUNK_CELLS = 1 << 19
_MOST_WEIGHT = 1 << 18
_UNIT = 1024
"""Information is summed in whole parts of a bit, so the order of equal cells changes nothing."""
_SLOT = 0xFFFFFFFF
_CUT, _MATCH = 1, 2


class _Rows(NamedTuple):
    labels: Ints
    weights: Ints
    """By slot. Scaled down if their sum would make the table too long."""
    table: Ints
    """n log2 n, or for Gini's index the square of n."""
    counts: Ints
    """Three rows of counts by label, for the kernel's own use."""
    gini: bool


class Splits(NamedTuple):
    """What splits gain: bits of information, or rows by Gini's index."""

    best: Floats
    """By column, of its best cut or match."""
    matched: Ints
    """By column, a slot whose cell is the best to match, or -1."""
    along: Floats
    """Of the last column's cut after each number of rows. It counts only where cells differ."""


class Sweep:
    """A span is a range of places that holds the same rows for every column.

    With `gini`, splits are scored and numbers only cut, as in CART.
    """

    def __init__(self, task: Task, names: Sequence[str], gini: bool = False) -> None:
        self._task = task
        self.names = names
        layout = task.layout
        self._slots = np.flatnonzero(unpack(layout.real))
        self.everything = range(len(self._slots))
        weights = np.repeat(layout.weight, 64)
        if layout.total > _MOST_WEIGHT:
            weights = np.maximum(weights * _MOST_WEIGHT // layout.total, 1)
        total = int(weights[self._slots].sum())
        n = np.arange(total + 1)
        table = (n * n if gini else np.round(n_log_n(n) * _UNIT)).astype(np.int64)
        counts = np.zeros((3, len(layout.sizes)), dtype=np.int64)
        self._rows = _Rows(layout.labels.codes.astype(np.int64), weights, table, counts, gini)
        self._scale = sum(layout.sizes) / total / _UNIT
        self._keys = np.empty((len(names), len(self._slots)), dtype=np.int64)
        """The rank of a cell in the high half, and its slot in the low one."""
        self._ways = np.zeros(len(names), dtype=np.int64)

    def sort(self) -> Resumable[None]:
        """Missing cells go last."""
        size = max(1, _CHUNK_CELLS // len(self._slots))
        for start in range(0, len(self.names), size):
            chunk = range(start, min(start + size, len(self.names)))
            cells = np.array([self._cells(at) for at in chunk], dtype=np.float64)
            cells[np.isnan(cells)] = np.inf
            order = np.argsort(cells, axis=1)
            cells = np.take_along_axis(cells, order, axis=1)
            keys = self._keys[start : chunk.stop]
            keys[:] = self._slots[order]
            keys[:, 1:] |= np.cumsum(cells[:, 1:] != cells[:, :-1], axis=1) << 32
            yield estimates.SORT_COLUMNS(len(chunk), len(self._slots))

    def _cells(self, at: int) -> Floats:
        task, name = self._task, self.names[at]
        cells = task.layout.rows.cells[name]
        if isinstance(cells, Words):
            self._ways[at] = _MATCH
            return np.asarray(cells.codes[self._slots])
        is_matched = task.code.schema.column(name).whole and not self._rows.gini
        self._ways[at] = _CUT | _MATCH * is_matched
        return np.asarray(cells[self._slots])

    def slots(self, at: int, span: range) -> Ints:
        """The span's rows in the order of one column."""
        return self._keys[at, span.start : span.stop] & _SLOT

    def splits(self, span: range, some: slice = slice(None)) -> Splits:
        keys, along = self._keys[some], np.zeros(len(span) + 1, dtype=np.int64)
        best, matched = np.zeros((2, len(keys)), dtype=np.int64)
        _sweep(keys, self._ways[some], self._rows, span.start, span.stop, best, matched, along)
        return Splits(best.astype(float) * self._scale, matched, along.astype(float) * self._scale)

    def divide(self, span: range, passing: Bits) -> tuple[range, range]:
        """The spans of the rows that pass and of the others, in place of this one."""
        spare = np.empty(len(span), dtype=np.int64)
        middle = _divide(self._keys, span.start, span.stop, passing, spare)
        return range(span.start, middle), range(middle, span.stop)


def rank_columns(task: Task) -> Resumable[None]:
    """Fill in `task.ranked_columns`, by what each column's best split of all rows tells."""
    names = task.code.schema.scalar_names
    gains, size = [], max(16, 8 * _CHUNK_CELLS // task.layout.rows.count)
    for start in range(0, len(names), size):
        sweep = Sweep(task, names[start : start + size])
        yield from sweep.sort()
        gains += sweep.splits(sweep.everything).best.tolist()
        yield estimates.SWEEP_COLUMNS(len(sweep.names), len(sweep.everything))
    task.ranked_columns = [names[at] for at in np.argsort(-np.array(gains), kind="stable")]


@kernel
def _sweep(
    keys: Ints,
    ways: Ints,
    rows: _Rows,
    start: int,
    stop: int,
    best: Ints,
    matched: Ints,
    along: Ints,
) -> None:
    labels, weights, table, counts, _ = rows
    totals, below, total, whole = counts[0], counts[1], 0, 0
    for key in keys[0, start:stop]:
        totals[labels[key & _SLOT]] += weights[key & _SLOT]
    for count in totals:
        total, whole = total + count, whole + table[count]
    for column in range(len(keys)):
        ordered, passed, inside, outside = keys[column, start:stop], 0, 0, whole
        matched[column], first, best_match = -1, 0, 0
        for place in range(len(ordered)):
            slot = ordered[place] & _SLOT
            label, weight = labels[slot], weights[slot]
            before, rest = below[label], totals[label] - below[label]
            inside += table[before + weight] - table[before]
            outside += table[rest - weight] - table[rest]
            below[label] += weight
            passed += weight
            if place + 1 < len(ordered) and ordered[place + 1] >> 32 == ordered[place] >> 32:
                continue
            gain = _purity(rows, inside, passed) + _purity(rows, outside, total - passed)
            along[place + 1] = gain = gain - _purity(rows, whole, total)
            best[column] = max(best[column], gain if ways[column] & _CUT else 0)
            if ways[column] & _MATCH:
                gain = _match(rows, ordered[first : place + 1], whole, total)
                if gain > best_match:
                    best_match, matched[column] = gain, slot
            first = place + 1
        best[column] = max(best[column], best_match)
        for label in range(len(below)):
            below[label] = 0
    for label in range(len(totals)):
        totals[label] = 0


@step
def _purity(rows: _Rows, summed: int, total: int) -> int:
    """Of rows of this total weight, from the sum over their labels of the table's entries."""
    return int(summed * _UNIT / max(total, 1)) if rows.gini else int(summed - rows.table[total])


@step
def _match(rows: _Rows, keys: Ints, whole: int, total: int) -> int:
    """The gain of parting these rows from the others."""
    labels, weights, table, counts, _ = rows
    totals, own, inside, outside, passed = counts[0], counts[2], 0, whole, 0
    for key in keys:
        own[labels[key & _SLOT]] += weights[key & _SLOT]
    for key in keys:
        label = labels[key & _SLOT]
        inside += table[own[label]]
        outside += table[totals[label] - own[label]] - table[totals[label]]
        passed += own[label]
        own[label] = 0
    gain = _purity(rows, inside, passed) + _purity(rows, outside, total - passed)
    return gain - _purity(rows, whole, total)


@kernel
def _divide(keys: Ints, start: int, stop: int, passing: Bits, spare: Ints) -> int:
    middle = start
    for column in range(len(keys)):
        ordered, middle, others = keys[column], start, 0
        for place in range(start, stop):
            key = ordered[place]
            passes = common(passing[(key & _SLOT) >> 6] >> np.uint64(key & 63), ONE)
            ordered[middle] = spare[others] = key
            middle += passes
            others += 1 - passes
        for place in range(others):
            ordered[middle + place] = spare[place]
    return middle
