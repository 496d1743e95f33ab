"""Histogram classifiers: a majority vote in each cell of ever finer grids."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdl.data.table import Floats, Table
from mdl.errors import DataError
from mdl.options import DELTA
from mdl.srm.classes import Fit, ModelClass
from mdl.srm.sample import Codes, Encoding, Sample, read_sample
from mdl.srm.selection import Selection, Variant
from mdl.srm.selector import select, with_known_range


@dataclass(frozen=True, eq=False)
class Histogram:
    encoding: Encoding
    side: int
    """The number of cells along each axis."""
    votes: Codes
    """Each cell's label code, the last axis running fastest."""

    @property
    def cells(self) -> int:
        return len(self.votes)

    def predict(self, X: Any) -> NDArray[Any]:
        return self.encoding.labels[self.votes[_cell_of(self.encoding.points(X), self.side)]]


def histogram(
    X: ArrayLike | Table,
    y: ArrayLike | None = None,
    *,
    delta: float = DELTA,
    labels: ArrayLike | None = None,
    variant: Variant = "delta",
    min_classes: int = 1,
) -> Selection[Histogram]:
    """Choose the grid of a histogram classifier on [0, 1]^d. Every oracle is exact.

    The grids have 1, 2, 3, 4, 6, 8, 12, ... cells a side, and no more cells than there are rows.
    The first `min_classes` are fitted even if they cannot win.
    """
    sample = read_sample(X, y, labels, unit_cube=True)
    m, dimensions = sample.points.shape
    if not isinstance(X, Table):
        if sample.points.min() < 0 or sample.points.max() > 1:
            raise DataError("X must lie in [0, 1]; scale it by ranges that were fixed in advance")
        scaled = "X was scaled to [0, 1] by a rule fixed before the rows were seen."
        sample = replace(sample, assumed=(*sample.assumed, scaled))
    if 2**dimensions > m:
        coarse = f"Halving {dimensions} axes gives more cells than rows; use fewer columns."
        sample = replace(sample, notices=(*sample.notices, coarse))
    classes = []
    for side in _sides(m, dimensions):
        cells = side**dimensions
        classes.append(
            ModelClass(
                f"{cells} cell{'s' * (cells > 1)}",
                partial(_vote, sample, side),
                bits=cells * math.log2(len(sample.encoding.labels)),
                # With the cell count in unary, a member costs `histogram_bits` in all.
                weight_bits=None if variant == "free" else cells,
            )
        )
    selection = with_known_range(
        select(classes, m, delta, variant=variant, min_classes=min_classes)
    )
    return sample.annotate(selection, "error rate")


def _sides(m: int, dimensions: int) -> Iterator[int]:
    """Two per doubling: near enough to any side for the rate, and few enough to try them all."""
    side, following = 1, 2
    while side**dimensions <= m:
        yield side
        side, following = following, max(3, 2 * side)


def _cell_of(points: Floats, side: int) -> Codes:
    cells = np.zeros(len(points), dtype=np.intp)
    for axis in points.T:
        cells *= side
        cells += np.clip(axis * side, 0, side - 1).astype(np.intp)
    return cells


def _vote(sample: Sample, side: int) -> Fit[Histogram]:
    m, dimensions = sample.points.shape
    labels = len(sample.encoding.labels)
    # Only the pairs of cell and label that occur are counted: a full table may not fit in memory.
    pairs, counts = np.unique(
        _cell_of(sample.points, side) * labels + sample.codes, return_counts=True
    )
    # A cell holds count * labels + label. Empty ones keep the commonest label, at count 0.
    winners = np.full(side**dimensions, np.bincount(sample.codes).argmax())
    np.maximum.at(winners, pairs // labels, counts * labels + pairs % labels)
    right, votes = np.divmod(winners, labels)
    return Fit(Histogram(sample.encoding, side, votes), float(m - right.sum()) / m, exact=True)
