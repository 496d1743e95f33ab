"""How far some rows, with or without labels, lie from those that a model learned from."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc

from mdl.data.describe import outside
from mdl.data.files import FileOptions
from mdl.data.notices import notify
from mdl.data.readings import tidy
from mdl.data.table import Counts, Rows, Words, blanks, sums, total
from mdl.errors import DataError, check_type
from mdl.evaluation.calibration import Band
from mdl.evaluation.profile import DECILES, binned_cells
from mdl.evaluation.text.summary import paragraphs
from mdl.evaluation.text.wording import aligned, counted, percent
from mdl.language.primitives_file import Primitives
from mdl.language.program import ColumnRef
from mdl.language.tokens import spell
from mdl.model.large.streams import batches_for
from mdl.model.model import NO_PROFILES, Model, load
from mdl.reading.sources import Source

_MODERATE, _LARGE = 0.1, 0.25
"""The limits that lenders commonly set on the index."""
_ROWS, _BINS, _CHANCE = range(3)


class ColumnDrift(NamedTuple):
    psi: float | None
    """None for a model that keeps no profile of its training rows."""
    shift: str | None
    blank: float
    training_blank: float | None
    unseen: float
    """The share of rows with a new category, or a number outside the training range."""


@dataclass(frozen=True)
class Drift:
    """It prints as `mdl drift` does."""

    rows: int
    psi: float
    """The population stability index of the chances, or with more than two labels the answers."""
    shift: str
    """`small`, `moderate` or `large`; or `within chance` if so few rows could differ as much."""
    positive: str | None
    mean_chance: float | None
    training_mean_chance: float | None
    columns: dict[str, ColumnDrift]

    def __str__(self) -> str:
        lines = [f"Stability index of the answers on {counted(self.rows, 'row')}: {self.psi:.3f}"]
        lines[0] += f" ({self.shift})"
        if self.positive is not None:
            now, before = percent(self.mean_chance), percent(self.training_mean_chance)
            lines.append(f"Mean chance of {spell(self.positive)}: {now}, and {before} in training")
        table = [["column", "index", "blank", "in training", "unseen", "shift"]]
        for name, (psi, shift, *shares) in self.columns.items():
            index = "-" if psi is None else f"{psi:.3f}"
            table.append([spell(ColumnRef(name)), index, *map(percent, shares), shift or "-"])
        return paragraphs([lines, aligned(table, "<>>>>") if self.columns else []])


def drift(
    model: Model | str | Path,
    X: Any,
    *,
    count: str | None = None,
    primitives: Primitives = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
) -> Drift:
    """Compares the model's answers on some rows, and the columns that it uses, with its training.

    `count` names a column as for `learn`, and defaults to the model's own.
    """
    check_type("model", model, Model | str | Path, "a Model or its file")
    model = model if isinstance(model, Model) else load(model, primitives)
    source = Source(X, file=FileOptions(encoding, sheet, header_row))
    names, sums_of = [*dict.fromkeys(model.tree.columns)], defaultdict[object, Any](int)
    more = [tidy(name) for name in (count, model.count_column) if name]
    with closing(batches_for(model, source, more)) as batches:
        for batch in batches:
            rows = batch.rows(model.training.schema, names)
            for key, own in _sums(model, rows, batch.counts(count, model.count_column)):
                sums_of[key] += own
    if not (size := int(sums_of[_ROWS])):
        raise DataError("the table is empty: it has a header but no rows")
    if names and not model.profiles:
        notify(f"The columns have no index, as {NO_PROFILES}.")
    columns = {name: _of_column(model, name, sums_of[name], size) for name in names}
    columns = dict(sorted(columns.items(), key=lambda named: -(named[1].psi or 0)))
    if (positive := model.positive) is None:
        before = sum(model.confusion.values(), Counter[str]())
        index = _index([[before[k] for k in (*model.schema.labels, "")], sums_of[_BINS]], model)
        return Drift(size, *index, None, None, None, columns)
    levels = model.training.fit.levels
    learned = _by_decile(model, np.array([e.chance for e in levels]), [e.rows for e in levels])
    index, mean = _index([learned, sums_of[_BINS]], model), float(sums_of[_CHANCE] / size)
    return Drift(size, *index, positive, mean, Band.of(levels).chance, columns)


def _sums(model: Model, rows: Rows, counts: Counts | None) -> Iterator[tuple[object, Any]]:
    """What adds up over batches. A column has its blank rows, its unseen ones, and its bins."""
    labels = model.schema.labels
    yield _ROWS, total(np.ones(rows.count, dtype=bool), counts)
    if not rows.count:
        return
    for name in dict.fromkeys(model.tree.columns):
        column, cells = model.training.schema.column(name), rows.cells[name]
        is_blank, is_new = blanks(cells), outside(column, cells)
        if isinstance(cells, Words) and column.categories and not column.is_hidden:
            is_new = cells.indices_in(column.categories) < 0
        binned = binned_cells(
            name, rows, [pick.tree for pick in model.picks.values()], model.grammar
        )
        bins = profile.counts_of(binned, counts) if (profile := model.profiles.get(name)) else []
        yield name, np.array([total(is_blank, counts), total(is_new & ~is_blank, counts), *bins])
    if (positive := model.positive) is None:
        places = model.training.answers(rows)[1].indices_in(labels) % (len(labels) + 1)
        yield _BINS, sums(places, counts, len(labels) + 1)
        return
    by_level, level = model.training.levels_of(rows)
    chances, sizes = (
        np.exp2(by_level[:, labels.index(positive)]),
        sums(level, counts, len(by_level)),
    )
    yield _BINS, _by_decile(model, chances, sizes)
    yield _CHANCE, chances @ sizes


def _by_decile(model: Model, chances: Any, counts: Any) -> Counts:
    learned, sizes = np.array([level[:2] for level in model.training.fit.levels]).T
    deciles = np.unique(np.quantile(learned, DECILES, weights=sizes, method="inverted_cdf"))
    # The margin keeps the last digit of a chance from deciding its bin.
    edges = deciles + 1e-9 * np.minimum(deciles, 1 - deciles) + 1e-15
    return sums(edges.searchsorted(chances), counts, len(edges) + 1)


def _of_column(model: Model, name: str, summed: Counts, size: int) -> ColumnDrift:
    blank, unseen = (summed[:2] / size).tolist()
    if not (profile := model.profiles.get(name)):
        return ColumnDrift(None, None, blank, None, unseen)
    index = _index([profile.counts, summed[2:]], model)
    return ColumnDrift(*index, blank, profile.blank_share, unseen)


def _index(sides: Sequence[Any], model: Model) -> tuple[float, str]:
    """The population stability index of two lists of counts, and a word for its size."""
    counts = np.array(sides, dtype=float)
    counts = counts[:, counts.any(axis=0)]
    sizes = counts.sum(axis=1, keepdims=True)
    shares = counts / sizes
    # An empty bin counts as half a row, but as no more than the other side has.
    old, new = np.where(counts > 0, shares, np.minimum(0.5 / sizes, shares[::-1]))
    psi = float((new - old) @ np.log(new / old))
    if psi < _MODERATE:
        return psi, "small"
    # The rows of a group move together. New rows are taken to lie in groups of the same size.
    grouping = model.training.sample.grouping
    worth = grouping.groups / model.rows if grouping and not grouping.is_sample else 1
    if chdtrc(len(old) - 1, worth * psi / (1 / sizes).sum()) > model.delta:
        return psi, "within chance"
    return psi, "moderate" if psi < _LARGE else "large"
