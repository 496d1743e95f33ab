"""Rows in memory, one array per column."""

import operator
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from math import fsum
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdl.data.schema import Schema
from mdl.errors import DataError


@dataclass(frozen=True, eq=False)
class Words:
    """A column of text: row i holds `values[codes[i]]`, or is missing where the code is -1."""

    codes: NDArray[np.int32]
    values: tuple[str, ...]
    """Distinct and sorted, so that nothing depends on the order of the rows."""

    @classmethod
    def of(cls, cells: Iterable[str | None]) -> Self:
        listed = list(cells)
        values = tuple(sorted({cell for cell in listed if cell is not None}))
        code_of: dict[str | None, int] = {value: code for code, value in enumerate(values)}
        code_of[None] = -1
        return cls(np.array([code_of[cell] for cell in listed], dtype=np.int32), values)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: NDArray[Any] | slice) -> "Words":
        return Words(self.codes[rows], self.values)

    def compact(self) -> "Words":
        """Without the values that no row holds."""
        held = np.isin(np.arange(len(self.values)), self.codes)
        codes = np.append(np.cumsum(held) - 1, -1).astype(np.int32)
        return Words(codes[self.codes], tuple(compress(self.values, held)))

    def map(self, function: Callable[[str], Any], missing: Any, dtype: Any) -> NDArray[Any]:
        """`function` of each row's text, called once per distinct value."""
        return np.array([*map(function, self.values), missing], dtype=dtype).take(self.codes)

    def indices_in(self, known: Sequence[str]) -> NDArray[np.int64]:
        """Each row's place in `known`, or -1."""
        place = {text: index for index, text in enumerate(known)}
        return self.map(lambda text: place.get(text, -1), -1, np.int64)

    def tolist(self) -> list[str | None]:
        return list(self.map(str, None, object))


@dataclass(frozen=True, eq=False)
class Objects(Words):
    """A column of Python values. For one that a user's primitive gave, `values` holds them too."""

    objects: tuple[Hashable, ...] | None
    """The value that each of `values` stands for, unless two different ones have the same text."""

    def __getitem__(self, rows: NDArray[Any] | slice) -> "Objects":
        return replace(self, codes=self.codes[rows])

    def python_values(self) -> Sequence[Hashable]:
        if self.objects is None:
            raise DataError("two different cells have the same text; give their class a __repr__")
        return self.objects


def recoded(texts: Sequence[Any], codes: NDArray[Any]) -> Words:
    """Rows that hold `texts[codes[i]]`. The texts may repeat, and None is missing."""
    if None not in texts and all(map(operator.lt, texts, texts[1:])):
        return Words(codes.astype(np.int32, copy=False), tuple(texts))
    return Words.of(texts)[codes]


Floats: TypeAlias = NDArray[np.float64]
Counts: TypeAlias = NDArray[np.int64]
Cells: TypeAlias = Floats | Words
"""Numbers and dates are finite floats, with NaN where missing; categories and text are `Words`."""


def blanks(cells: Cells) -> NDArray[np.bool_]:
    """Where a cell is missing, or is the empty text."""
    return cells.map("".__eq__, True, bool) if isinstance(cells, Words) else np.isnan(cells)


def through_float32(numbers: Floats) -> Floats:
    """Each as the shortest decimal of its nearest 32-bit float, so 0.10000000149 is 0.1."""
    with np.errstate(over="ignore"):
        distinct, codes = np.unique(numbers.astype(np.float32), return_inverse=True)
    shortest = distinct.astype(str).astype(np.float64)[codes]
    return np.where(np.isinf(shortest), numbers, shortest)


def bit_patterns(cells: Cells) -> NDArray[np.uint64]:
    """Equal exactly where the cells of one column are: all NaNs are alike, as are both zeros."""
    if isinstance(cells, Words):
        return cells.codes.astype(np.uint64)
    plain = cells + 0.0
    return np.fmin(plain, np.inf, out=plain).view(np.uint64)


def sums(codes: NDArray[Any], amounts: Counts | None, length: int = 0) -> Counts:
    """For each code, the sum of its rows' amounts. Without amounts, each row has 1."""
    return np.bincount(codes, amounts, length).astype(np.int64, copy=False)


def exact_sums(codes: NDArray[Any], amounts: Floats, length: int) -> Floats:
    """Likewise of floats, in a way that the order of the rows cannot change."""
    order = np.argsort(codes, kind="stable")
    ends = codes[order].searchsorted(np.arange(1, length))
    return np.array([fsum(some.tolist()) for some in np.split(amounts[order], ends)])


def total(is_chosen: NDArray[np.bool_], amounts: Counts | None) -> int:
    """The sum of the chosen rows' amounts, likewise."""
    return int(np.count_nonzero(is_chosen) if amounts is None else amounts[is_chosen].sum())


@dataclass(frozen=True, eq=False)
class Rows:
    """Input cells by column name."""

    cells: Mapping[str, Cells]
    count: int
    is_seen: bool = False
    """Whether these are the cells that a grammar sees, and not those that were read."""

    def take(self, rows: NDArray[np.intp]) -> "Rows":
        cells = {name: cells[rows] for name, cells in self.cells.items()}
        return Rows(cells, len(rows), self.is_seen)


@dataclass(frozen=True, eq=False)
class Groups:
    """Sets of rows that are independent of each other, though the rows within one need not be."""

    codes: Counts
    """For each row, its group's number. These run from 0, whatever the order of the rows."""
    column: str | None
    is_inferred: bool
    identifiers: Cells | None
    """For each row, what its group is called. Copies of a whole row have no name."""

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    def take(self, rows: NDArray[np.intp]) -> "Groups":
        codes = np.unique(self.codes[rows], return_inverse=True)[1]
        identifiers = None if self.identifiers is None else self.identifiers[rows]
        return replace(self, codes=codes, identifiers=identifiers)


@dataclass(frozen=True, eq=False)
class Table:
    """Labelled rows with their schema."""

    schema: Schema
    rows: Rows
    labels: Words
    """Never missing. Under a schema that was given, a label may be one that it does not list."""
    row_numbers: NDArray[np.int64]
    """What to call each row in a message: its position among the source's data rows, from 1."""
    notices: tuple[str, ...] = ()
    """What the user should know of how the table was read, a sentence each."""
    label_values: Mapping[str, Any] = field(default_factory=dict)
    """The user's own value for the text of each label, if the rows came from memory."""
    unambiguous: frozenset[str] = frozenset()
    """The columns whose cells every reading of their kind would give alike."""
    counts: Counts | None = None
    """How many independent rows each row stands for: at least one."""
    weights: Counts | None = None
    """The importance of each of those rows, as a whole number that is true to nine digits."""
    has_copies: bool = False
    """Whether a weight is a number of copies, which fit like rows. If not, it is relative."""
    count_column: str | None = None
    weight_column: str | None = None
    groups: Groups | None = None
    is_condensed: bool = False
    """Whether a row stands for others that only one program treats alike, whatever their cells."""

    @property
    def size(self) -> int:
        """The number of independent rows, which is what a bound counts."""
        return self.rows.count if self.counts is None else int(self.counts.sum())

    @property
    def total_weights(self) -> Counts | None:
        """For each row, the weight of all that it stands for."""
        if self.weights is None or self.counts is None:
            return self.counts if self.weights is None else self.weights
        return self.counts * self.weights

    @property
    def copies(self) -> Counts | None:
        """For each row, as how many it is fitted."""
        return self.total_weights if self.has_copies else self.counts

    def take(self, rows: NDArray[np.intp], counts: Counts | None = None) -> "Table":
        """Some of the rows, under the same schema. `counts` takes only so many of each."""
        return replace(
            self,
            rows=self.rows.take(rows),
            labels=self.labels[rows].compact(),
            row_numbers=self.row_numbers[rows],
            counts=None if self.counts is None else self.counts[rows] if counts is None else counts,
            weights=None if self.weights is None else self.weights[rows],
            groups=self.groups and self.groups.take(rows),
        )

    def with_rows(self, rows: Rows) -> "Table":
        """With other columns of the same rows."""
        return replace(self, rows=rows)

    def squared_weights(self) -> Floats:
        """By label, the sum of the squared weights of what is independent: rows, or groups."""
        codes, size = self.labels.codes, len(self.labels.values)
        totals = np.ones(len(codes)) if self.total_weights is None else self.total_weights * 1.0
        if self.groups is None:
            each: Any = 1 if self.weights is None or self.has_copies else self.weights
            return exact_sums(codes, totals * each, size)
        cells, cell = np.unique(self.groups.codes * size + codes, return_inverse=True)
        return exact_sums(cells % size, np.square(np.bincount(cell, totals)), size)

    def label_indices(self) -> NDArray[np.int64]:
        """Each row's label as its place in the schema's list."""
        indices = self.labels.indices_in(self.schema.labels)
        if (unlisted := np.flatnonzero(indices < 0)).size:
            label = self.labels.values[self.labels.codes[unlisted[0]]]
            raise DataError(
                f"row {self.row_numbers[unlisted[0]]} has the label {label!r}, "
                "which the schema does not list"
            )
        return indices
