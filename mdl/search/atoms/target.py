"""The target of an inventor of atoms: some rows, and the classes that it should tell apart."""

from functools import cached_property
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdl.kernels.jit import Bits, Floats, Ints
from mdl.language.program import Program
from mdl.search.layout import Layout, pack, unpack

SAMPLE_ROWS = 768


def n_log_n(counts: NDArray[Any]) -> Floats:
    """n log2 n, rounded so that the last digit of one machine's logarithm changes no result."""
    return np.asarray(np.round(counts * np.log2(np.maximum(counts, 1)), 4))


def information(counts: NDArray[Any]) -> Floats:
    """The bits that it takes to name the class of each row, from counts along the last axis."""
    return np.asarray(n_log_n(counts.sum(axis=-1)) - n_log_n(counts).sum(axis=-1))


class SplitTarget:
    """`classes` holds a whole number for each slot of the layout, and counts only on `rows`.

    `per_error` is the bits that a wrong row of weight 1 is worth. `hint` is a condition that the
    new atom would replace; then class 1 is where it should be true, and class 0 where false.
    """

    def __init__(
        self,
        layout: Layout,
        rows: Bits,
        classes: NDArray[Any],
        per_error: float,
        random: np.random.Generator,
        hint: Program | None = None,
    ) -> None:
        self.layout = layout
        self.rows = rows
        self.per_error = per_error
        self.random = random
        self.hint = hint
        self.slots: Ints = np.flatnonzero(unpack(rows))
        names, self.classes = np.unique(classes[self.slots], return_inverse=True)
        self.class_count = len(names)
        self.weights: Ints = layout.weight[self.slots >> 6]
        self.totals = np.bincount(self.classes, self.weights)
        self.evidence = float(layout.copies[self.slots >> 6].sum())
        """How many rows of the table these are."""

    @cached_property
    def sample(self) -> Ints:
        """Some places in `slots`, drawn by weight so that each may count the same."""
        if len(self.slots) <= SAMPLE_ROWS and self.weights.min() == self.weights.max():
            return np.arange(len(self.slots))
        size, ends = int(min(SAMPLE_ROWS, 2 * self.evidence)), np.cumsum(self.weights)
        marks = (np.arange(size) + self.random.random()) * (ends[-1] / size)
        return np.asarray(np.searchsorted(ends, marks, side="right").clip(max=len(ends) - 1))

    def one_class(self) -> Bits:
        return self.class_rows(int(self.random.integers(self.class_count)))

    def class_rows(self, which: int) -> Bits:
        members = np.zeros(self.layout.rows.count, dtype=bool)
        members[self.slots[self.classes == which]] = True
        return pack(members)

    def counts_by(self, groups: Ints, size: int) -> Floats:
        """The weight of each class in each group, given the group of each slot."""
        cells = np.bincount(
            groups * self.class_count + self.classes, self.weights, size * self.class_count
        )
        return cells.reshape(size, self.class_count).astype(np.float64)

    def best_of(self, inside: Floats, bits: NDArray[Any] | float, few: int = 2) -> list[int]:
        """The indices of the splits with the fewest errors, and of the most informative ones."""
        outside, scale = self.totals - inside, self.evidence / self.totals.sum()
        right = inside.max(axis=1, initial=-inf) + outside.max(axis=1, initial=-inf)
        errors = -self.per_error * right
        disorder = information(inside * scale) + information(outside * scale)
        ranked = (np.argsort(cost + bits, kind="stable")[:few] for cost in (errors, disorder))
        return list(dict.fromkeys(int(index) for best in ranked for index in best))
