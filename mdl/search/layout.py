"""Rows as packed bits. Every word holds rows of one label and one weight.

So a count by label is one pass of popcounts, and neither merged rows nor class weights need
kernels of their own: a row that stands for five lies in a word of weight 1 and one of weight 4.
A row's own weight may be split likewise.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mdl.data.hashes import row_hashes
from mdl.data.table import Rows, Table, Words, bit_patterns, sums
from mdl.kernels.jit import Bits, Ints
from mdl.language.evaluate import differ
from mdl.search.objectives import effective_rows
from mdl.search.weights import MAX_WEIGHT


class Layout:
    """The rows in an order that depends only on their content, and padded to whole words.

    A padding slot repeats a real row, so equal behaviour is equal bits; `real` masks it out.
    """

    def __init__(
        self,
        rows: Rows,
        labels: Ints,
        names: Sequence[str],
        class_weights: Sequence[int],
        copies: Ints | None = None,
        weights: Ints | None = None,
    ) -> None:
        """A row stands for `copies` rows, each of which weighs `weights` times its class weight."""
        source, copies, weights, unavoidable, self.distinct = _merge(
            rows, labels, np.array(class_weights), copies, weights
        )
        planes, word_labels = [], []
        self.sizes: list[float] = []
        self.label_weights: list[float] = []
        """With `sizes`, each label's `effective_rows`."""
        self.totals: list[int] = []
        """The weight of all the rows of each label."""
        for label, class_weight in enumerate(class_weights):
            members = np.flatnonzero(labels[source] == label)
            each, own = copies[members], weights[members]
            found = _weighted_planes(members, each, own, class_weight)
            planes += found
            word_labels += [label] * _words(found)
            total = int(each @ own)
            size, weight = effective_rows(
                total, float(each @ np.square(own, dtype=float)), class_weight
            )
            self.sizes.append(size)
            self.label_weights.append(weight)
            self.totals.append(total * class_weight)
        self.total = sum(self.totals)
        words = [_words([plane]) for plane in planes]
        slots, real = [], []
        for (members, *_), size in zip(planes, words, strict=True):
            slots.append(np.pad(members, (0, 64 * size - len(members)), mode="edge"))
            real.append(np.arange(64 * size) < len(members))
        entry = np.concatenate(slots)
        self._class_weights = class_weights
        self.word_label: Ints = np.array(word_labels, dtype=np.int64)
        self.words = len(word_labels)
        self.copies: Ints = np.repeat([plane.copies for plane in planes], words)
        """For each word, how many rows each of its slots stands for. Of the slots that share a
        row's own weight, only one counts the row."""
        self.weight: Ints = np.repeat([plane.weight for plane in planes], words)
        self.label_start: Ints = np.searchsorted(self.word_label, np.arange(len(names) + 1))
        self.rows = rows.take(source[entry])
        self.labels = Words(np.repeat(self.word_label, 64).astype(np.int32), tuple(names))
        self.real = pack(np.concatenate(real))
        self.unavoidable = pack(unavoidable[entry]) & self.real
        """Rows that lose to a heavier equal row of another label: no program errs on less."""

    @classmethod
    def of(cls, table: Table, weights: Mapping[str, int] | None = None) -> "Layout":
        names = table.schema.labels
        listed = [weights[name] if weights else 1 for name in names]
        relative = None if table.has_copies else table.weights
        layout = cls(table.rows, table.label_indices(), names, listed, table.copies, relative)
        if table.groups:
            # A group's repeats are no evidence, so it counts as one row of their joint weight.
            squares = dict(zip(table.labels.values, table.squared_weights().tolist(), strict=True))
            for at, (name, weight) in enumerate(zip(names, listed, strict=True)):
                own = effective_rows(layout.totals[at] // weight, squares.get(name, 0), weight)
                layout.sizes[at], layout.label_weights[at] = own
        return layout

    def weigh(self, rows: Bits) -> int:
        return int(np.bitwise_count(rows & self.real) @ self.weight)

    def correct(self, answers: Words) -> Bits:
        return pack(~differ(answers, self.labels))

    def for_draws(self) -> Self:
        """With every slot as a row in `copies`, so that no random draw of slots holds none."""
        layout = copy(self)
        layout.copies = np.maximum(self.copies, 1)
        return layout

    def sample(self, size: int) -> "Layout":
        """Some of the rows, the same whatever the order of the table.

        They are drawn by their own weights, and so have none. They are worth no more than all.
        """
        ends = np.cumsum(self._own_weights)
        size = min(size, round(sum(self.sizes)))
        drawn = np.random.default_rng(0).choice(ends[-1], size, replace=False)
        return self._of_slots(ends.searchsorted(drawn, side="right"), self._class_weights)

    def draw_by_label(self, size: int) -> Ints:
        """The slots of about `size` rows drawn likewise, with as many of each label as it has."""
        random, ends = np.random.default_rng(0), np.append(0, np.cumsum(self._own_weights))
        sizes, drawn = np.ceil(self.sizes).astype(np.int64), []
        rising = np.sort(sizes)
        most = ((size - np.cumsum(rising) + rising) // np.arange(len(sizes), 0, -1)).max()
        for own, (first, last) in zip(sizes, pairwise(ends[64 * self.label_start]), strict=True):
            count = min(own, max(most, 1), last - first)
            drawn.append(first + random.choice(last - first, count, replace=False))
        return ends.searchsorted(np.concatenate(drawn), side="right") - 1

    def sample_by_label(self, size: int) -> "Layout":
        """Those rows, under class weights that give each label its share of the weight again."""
        slots = self.draw_by_label(size)
        sizes = np.bincount(self.labels.codes[slots], minlength=len(self.totals))
        each = np.array(self.totals) / np.maximum(sizes, 1)
        scale = min(1000 / each[each > 0].min(), MAX_WEIGHT / each.max())
        return self._of_slots(slots, (each * scale).clip(1).astype(np.int64).tolist())

    @property
    def _own_weights(self) -> Ints:
        """Of each slot, without its label's."""
        shares = self.weight // np.array(self._class_weights)[self.word_label]
        return np.where(unpack(self.real), np.repeat(shares, 64), 0)

    def _of_slots(self, slots: Ints, class_weights: Sequence[int]) -> "Layout":
        labels = self.labels.codes[slots].astype(np.int64)
        return Layout(self.rows.take(slots), labels, self.labels.values, class_weights)


def pack(truths: NDArray[np.bool_]) -> Bits:
    return np.packbits(truths, axis=-1, bitorder="little").view("<u8")


def unpack(rows: Bits) -> NDArray[np.bool_]:
    return np.unpackbits(rows.view(np.uint8), bitorder="little").view(bool)


class _Plane(NamedTuple):
    """Slots that each stand for so many rows and so much weight."""

    members: Ints
    copies: int
    weight: int


def _words(planes: Sequence[_Plane]) -> int:
    return sum(-(-len(plane.members) // 64) for plane in planes)


def _planes(members: Ints, copies: Ints, weight: int) -> list[_Plane]:
    """Rows of one weight, grouped by the binary digits of their copies, or repeated if shorter."""
    # Higher digits would make a word too heavy for the solver, so they repeat this one.
    top = max(min(int(copies.max(initial=0)), MAX_WEIGHT // weight).bit_length() - 1, 0)
    digits = [*(copies >> digit & 1 for digit in range(top)), copies >> top]
    if sum(-(-digit.sum() // 64) for digit in digits) >= -(-copies.sum() // 64):
        digits = [copies]
    return [
        _Plane(np.repeat(members, digit), 1 << at, weight << at)
        for at, digit in enumerate(digits)
        if digit.any()
    ]


def _weighted_planes(members: Ints, copies: Ints, weights: Ints, class_weight: int) -> list[_Plane]:
    """A label's rows grouped by their weights, or by the binary digits of those if shorter."""

    def planes(chosen: NDArray[np.bool_], weight: int) -> list[_Plane]:
        return _planes(members[chosen], copies[chosen], weight * class_weight)

    def by_digit(digit: int) -> Iterator[_Plane]:
        higher = weights >> digit
        yield from planes(higher == 1, 1 << digit)
        for plane in planes((higher > 1) & (higher & 1 > 0), 1 << digit):
            yield plane._replace(copies=0)

    if (heaviest := int(weights.max(initial=1))) == 1:
        return _planes(members, copies, class_weight)
    whole = [p for weight in np.unique(weights).tolist() for p in planes(weights == weight, weight)]
    split = [plane for digit in range(heaviest.bit_length()) for plane in by_digit(digit)]
    return min(whole, split, key=_words)


def _merge(
    rows: Rows, labels: Ints, class_weights: Ints, copies: Ints | None, weights: Ints | None
) -> tuple[Ints, Ints, Ints, NDArray[np.bool_], int]:
    """For each set of rows that are equal also in weight: one of them, their copies, that weight,
    and whether they are unavoidable. Then the number of rows that differ in inputs or label.
    """
    hashes = row_hashes(rows.cells, rows.count)
    order = np.lexsort((labels, hashes) if weights is None else (weights, labels, hashes))
    repeats = np.flatnonzero(np.diff(hashes[order]) == 0) + 1
    for cells in rows.cells.values():
        repeats = repeats[
            bit_patterns(cells[order[repeats]]) == bit_patterns(cells[order[repeats - 1]])
        ]
    new_cells = np.ones(rows.count, dtype=bool)
    new_cells[repeats] = False
    new_row = new_cells | (np.diff(labels[order], prepend=-1) != 0)
    weights = np.ones(rows.count, dtype=np.int64) if weights is None else weights[order]
    firsts = np.flatnonzero(new_row | (np.diff(weights, prepend=0) != 0))
    sizes = np.diff(firsts, append=rows.count)
    copies = sizes if copies is None else np.add.reduceat(copies[order], firsts)
    weights, row = weights[firsts], np.cumsum(new_row[firsts]) - 1
    totals = sums(row, copies * weights) * class_weights[labels[order[new_row]]]
    heaviest_first = np.lexsort((-totals, np.cumsum(new_cells[new_row])))
    unavoidable = np.ones(len(totals), dtype=bool)
    unavoidable[heaviest_first[new_cells[new_row]]] = False
    return order[firsts], copies, weights, unavoidable[row], len(totals)
