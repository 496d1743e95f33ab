"""A column of lists: each distinct list once, with all their items as a table of its own."""

import json
from collections import namedtuple
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdl.data.schema import Column, short_name
from mdl.data.table import Cells, Counts, Objects, Rows, Words

_FEW_LISTS = 1000


@dataclass(frozen=True, eq=False)
class Lists(Objects):
    """`values` holds the text of each distinct list, so lists are compared and hashed as text."""

    column: Column
    offsets: Counts
    """The items of list i are those from `offsets[i]` up to `offsets[i + 1]`."""
    items: Rows

    @classmethod
    def from_items(cls, column: Column, lengths: Counts, items: Rows) -> "Lists":
        """Row i has the next `lengths[i]` of the items, or no list if that is -1."""
        sizes = lengths.clip(0)
        starts, texts = np.cumsum(sizes) - sizes, _item_texts(column, items)
        spans = zip(starts.tolist(), lengths.tolist(), strict=True)
        words = Words.of(
            f"[{', '.join(texts[at : at + n])}]" if n >= 0 else None for at, n in spans
        )
        codes, firsts = np.unique(words.codes, return_index=True)
        firsts = firsts[codes >= 0]
        offsets = np.append(0, np.cumsum(sizes[firsts]))
        kept = items.take(ranges(starts[firsts], sizes[firsts]))
        return cls(words.codes, words.values, None, column, offsets, kept)

    @classmethod
    def empty(cls, column: Column, rows: int) -> "Lists":
        """Rows that each hold a list without items."""

        def no_cells(field: Column) -> Cells:
            if field.kind == "list":
                return cls.empty(field, 0)
            return np.zeros(0) if field.kind in ("number", "date") else Words.of([])

        cells = {field.name: no_cells(field) for field in column.fields}
        return cls.from_items(column, np.zeros(rows, dtype=np.int64), Rows(cells, 0))

    @property
    def sizes(self) -> Counts:
        """Of each distinct list."""
        return np.diff(self.offsets)

    @property
    def owners(self) -> Counts:
        """For each item, the distinct list that holds it."""
        return np.repeat(np.arange(len(self.values)), self.sizes)

    def counts(self, holds: NDArray[np.bool_]) -> Counts:
        """For each distinct list, how many of its items meet a condition."""
        return np.diff(np.flatnonzero(holds).searchsorted(self.offsets))

    def by_row(self, by_list: NDArray[Any], missing: Any) -> NDArray[Any]:
        return np.append(by_list, missing)[self.codes]

    def items_of(self, rows: Counts | slice) -> tuple[Counts, Counts]:
        """The places in `items` of some rows' items, row by row; and how many each row has."""
        sizes = self.by_row(self.sizes, 0)[rows]
        return ranges(self.offsets[self.codes[rows]], sizes), sizes

    def python_values(self) -> Sequence[Hashable]:
        return self._tuples if self.objects is None else self.objects

    @cached_property
    def _tuples(self) -> list[Hashable]:
        """Tuples of plain values, or of named tuples."""
        fields = [_python_cells(f, self.items.cells[f.name]) for f in self.column.fields]
        if self.column.plain_field:
            items = fields[0]
        else:
            names = [short_name(field.name) for field in self.column.fields]
            item = namedtuple("Item", names, rename=True)  # type: ignore[misc]
            items = [*map(item._make, zip(*fields, strict=True))]
        return [tuple(items[start:end]) for start, end in pairwise(self.offsets.tolist())]

    def __getitem__(self, rows: NDArray[Any] | slice) -> "Lists":
        taken = replace(self, codes=self.codes[rows])
        if len(self.values) > _FEW_LISTS + 2 * len(taken):
            return taken._without_unheld()
        if "_tuples" in vars(self):
            vars(taken)["_tuples"] = self._tuples
        return taken

    def _without_unheld(self) -> "Lists":
        """A test takes time for every item, also for those of lists that no row holds."""
        held = np.unique(self.codes[self.codes >= 0])
        codes = np.where(self.codes < 0, -1, held.searchsorted(self.codes)).astype(np.int32)
        sizes, places = self.sizes[held], held.tolist()
        values = tuple(self.values[at] for at in places)
        objects = self.objects and tuple(self.objects[at] for at in places)
        items = self.items.take(ranges(self.offsets[held], sizes))
        return Lists(codes, values, objects, self.column, np.append(0, sizes.cumsum()), items)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tuples"}


def held_values(lists: Lists, field: str) -> tuple[list[str | Decimal], Any]:
    """The values of a field that `==` can test, and a sparse matrix of which rows have each."""
    from scipy import sparse

    cells, (items, sizes) = lists.items.cells[field], lists.items_of(slice(None))
    rows = np.repeat(np.arange(len(lists)), sizes)
    raw = cells.codes[items] if isinstance(cells, Words) else cells[items]
    is_named = raw >= 0 if isinstance(cells, Words) else raw % 1 == 0
    held, places = np.unique(raw[is_named], return_inverse=True)
    holds = sparse.csc_array(
        (np.ones(len(places)), (rows[is_named], places)), (len(lists), len(held))
    )
    values = [
        cells.values[v] if isinstance(cells, Words) else Decimal(int(v)) for v in held.tolist()
    ]
    return values, holds.minimum(1)


def scopes(rows: Rows, name: str = "") -> Iterator[tuple[str, Rows]]:
    """The rows under the empty name, and the items of each list under its name."""
    yield name, rows
    for owner, cells in rows.cells.items():
        if isinstance(cells, Lists):
            yield from scopes(cells.items, owner)


def ranges(starts: Counts, sizes: Counts) -> Counts:
    """So many whole numbers from each start, one range after the other."""
    return np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)


def _python_cells(column: Column, cells: Cells) -> list[Any]:
    distinct, codes = _distinct(column, cells)
    if isinstance(cells, Objects):
        distinct = [*cells.python_values(), None]
    return [distinct[code] for code in codes.tolist()]


def _distinct(column: Column | None, cells: Cells) -> tuple[list[Any], NDArray[Any]]:
    """The distinct cells as Python holds such values, and each row's place among them."""
    if isinstance(cells, Words):
        truths = {"true": True, "false": False} if column and column.reading == "true-false" else {}
        return [*(truths.get(text, text) for text in cells.values), None], cells.codes
    numbers, codes = np.unique(cells, return_inverse=True)
    whole = date.fromordinal if column and column.kind == "date" else int
    return [None if n != n else n if n % 1 else whole(int(n)) for n in numbers.tolist()], codes


def _item_texts(column: Column, items: Rows) -> list[str]:
    """Items whose texts are equal have the same cells."""
    fields, columns = {field.name: field for field in column.fields}, []
    for name, cells in items.cells.items():
        distinct, codes = _distinct(fields.get(name), cells)
        if isinstance(cells, Lists):
            texts = [*cells.values, "null"]
        else:
            texts = [json.dumps(value, ensure_ascii=False, default=str) for value in distinct]
        key = "" if column.plain_field and name in fields else f"{short_name(name)}: "
        columns.append(np.array([key + text for text in texts], dtype=object)[codes].tolist())
    if len(columns) == 1 and column.plain_field:
        return columns[0]  # type: ignore[no-any-return]
    return [f"({', '.join(item)})" for item in zip(*columns, strict=True)] or ["()"] * items.count
