"""A seeded sample of a large table, under a schema that holds for all of its rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdl.data.columns import header_of
from mdl.data.nested import shape_of
from mdl.data.parts import from_numpy, whole
from mdl.data.pieces import Piece, stacked
from mdl.data.raw import Sheet, sheet_of
from mdl.data.table import Floats, Table
from mdl.errors import DataError
from mdl.model.large.batches import Batch, Reader
from mdl.model.large.passes import Passes

SAMPLED_CELLS_PER_GIGABYTE = 4e6
_RARE_SHARE = 0.1
"""Of the sample's size, the part that all labels together get at least."""
_MOST_WITNESSED_VALUES = 1000


class Picked(NamedTuple):
    """Some rows as their source holds them."""

    columns: list[Any]
    draws: Floats
    """Infinite for a row that is only there to show a column's range or one of its values."""
    labels: Any
    is_test: Any

    @classmethod
    def of(cls, batch: Batch, names: Sequence[str], rows: Any, draws: Floats) -> "Picked":
        header, places = header_of(batch.sheet), batch.table.row_numbers[rows] - 1
        if odd := sorted({*header} ^ {*names}):
            raise DataError(
                f"some rows differ in having the column {odd[0]!r} ({batch.sheet.hint})"
            )
        order = range(len(names)) if [*names] == header else [*map(header.index, names)]
        taken = from_numpy(places)
        columns = [raw.as_arrow().take(taken) for raw in batch.sheet.load([*order])]
        labels = batch.table.labels[rows].map(str, "", object)
        return cls(columns, draws, labels, batch.is_test[rows])

    @classmethod
    def joined(cls, parts: Sequence["Picked"]) -> "Picked":
        columns = [stacked(column) for column in zip(*(p.columns for p in parts), strict=True)]
        return cls(columns, *map(np.concatenate, [*zip(*parts, strict=True)][1:]))

    def where(self, is_kept: Any) -> "Picked":
        rows = from_numpy(np.flatnonzero(is_kept))
        return Picked([c.take(rows) for c in self.columns], *(own[is_kept] for own in self[1:]))

    def sheet(self, names: Sequence[str]) -> Sheet:
        return sheet_of(names, [*map(whole, self.columns)])


class Sampled(NamedTuple):
    search: Table
    """With weights that restore each label's share, if rare ones were drawn more often."""
    uniform: Table
    test: Table | None
    """These two are uniform samples of the rows or groups for training, and of those held out."""
    picked: Picked
    """The rows of `search`. Those of `uniform` have a draw below `share`."""
    share: float
    rows: int


def draw_sample(reader: Reader, passes: Passes, memory: float) -> Sampled:
    share = min(1.0, memory * SAMPLED_CELLS_PER_GIGABYTE / passes.table.cells)
    size = share * passes.table.cells / len(reader.names)
    parts, totals = list[Picked](), Counter[str]()
    for some, counts in passes.map(partial(_of_piece, reader, share, size)):
        parts, totals = [*parts, *some], totals + counts
        if len(parts) > 16:
            parts = [_thinned(Picked.joined(parts), share, _RARE_SHARE * size / len(totals))]
    if not totals:
        raise DataError(f"no row has a label in the target column {reader.schema.target!r}")
    picked = _thinned(Picked.joined(parts), share, _RARE_SHARE * size / len(totals))
    amounts = replace(reader.source.amounts, group=reader.group, independent=not reader.group)
    source = reader.source._replace(amounts=amounts)
    training = picked.where(~picked.is_test)
    if not (training.draws < share).any():
        raise DataError(
            "the groups are too few and too large for a sample to hold whole ones; raise --memory "
            "(memory= in Python), so that the table is loaded whole"
        )
    table = source._replace(X=training.sheet(reader.names)).table()
    uniform, search = (table.take(np.flatnonzero(training.draws < most)) for most in (share, 1))
    if search.rows.count > uniform.rows.count:
        each = np.array([totals[k] for k in search.labels.values]) / np.bincount(
            search.labels.codes
        )
        weights = (1000 * each / each.min()).round().astype(np.int64)
        search = replace(search, weights=weights[search.labels.codes])
    test = None
    if reader.group and picked.is_test.any():
        held_out = picked.where(picked.is_test).sheet(reader.names)
        test = source._replace(X=held_out, schema=table.schema).opened().table()
    return Sampled(search, uniform, test, training.where(training.draws < 1), share, totals.total())


def _of_piece(
    reader: Reader, share: float, size: float, number: int, piece: Piece
) -> tuple[list[Picked], Counter[str]]:
    parts, totals = [], Counter[str]()
    for batch in reader.batches(number, piece, (), whole=True):
        labels, is_training = batch.table.labels, ~batch.is_test
        counts = np.bincount(labels.codes[is_training], minlength=len(labels.values)).tolist()
        totals += Counter(dict(zip(labels.values, counts, strict=True)))
        least = _RARE_SHARE * size / len(labels.values)
        is_drawn = _among_first(batch.draws, np.where(is_training, labels.codes, -1), share, least)
        is_drawn &= is_training | bool(reader.group)
        is_kept, training = is_drawn.copy(), np.flatnonzero(is_training)
        places = from_numpy(batch.table.row_numbers[training] - 1)
        for raw in batch.sheet.load(range(len(batch.sheet.names))) if len(training) else ():
            cells = raw.as_arrow()
            cells = cells if len(cells) == len(training) else cells.take(places)
            is_kept[training[[*_witnesses(whole(cells))]]] = True
        draws = np.where(is_drawn, batch.draws, np.inf)[is_kept]
        parts.append(Picked.of(batch, reader.names, np.flatnonzero(is_kept), draws))
    return parts, totals


def _among_first(draws: Floats, codes: Any, share: float, least: float) -> Any:
    """The rows whose draw is below the share, and for a rare label those with the lowest draws."""
    is_drawn = draws < share
    sizes = np.bincount(codes[is_drawn] + 1, minlength=codes.max(initial=0) + 2)[1:]
    for code in np.flatnonzero(sizes < least).tolist():
        if len(own := np.sort(draws[(codes == code) & (draws < 1)])):
            is_drawn |= (codes == code) & (draws <= own[min(int(least), len(own) - 1)])
    return is_drawn


def _thinned(picked: Picked, share: float, least: float) -> Picked:
    codes = np.where(picked.is_test, -1, np.unique(picked.labels, return_inverse=True)[1])
    is_drawn = _among_first(picked.draws, codes, share, least)
    is_kept, training = is_drawn.copy(), np.flatnonzero(~picked.is_test)
    for cells in picked.columns:
        is_kept[training[[*_witnesses(whole(cells.take(from_numpy(training))))]]] = True
    return picked._replace(draws=np.where(is_drawn, picked.draws, np.inf)).where(is_kept)


def _witnesses(cells: Any) -> Iterator[int]:
    """Rows that show a column's range, its blanks, its fractions and each of its few values."""
    if cells.null_count:
        yield pc.index(cells.is_null(), True).as_py()
    if shape_of(cells) == "list":
        cells = pc.list_value_length(cells)
    elif pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if cells.null_count == len(cells):
        return
    if not pa.types.is_primitive(cells.type) or pa.types.is_boolean(cells.type):
        encoded = cells.dictionary_encode()
        codes = np.asarray(encoded.indices.fill_null(0))
        if len(encoded.dictionary) <= _MOST_WITNESSED_VALUES:
            yield from np.unique(codes, return_index=True)[1].tolist()
            return
        # Many different texts are mostly numbers or dates, and a blank is the first in their order.
        for end in pc.min_max(cells).values():
            yield pc.index(cells, end).as_py()
        try:
            cells = pc.if_else(pc.match_substring_regex(cells, r"\d"), cells, None).cast(
                pa.float64()
            )
        except pa.ArrowException:
            return
    with suppress(pa.ArrowException):
        for end in pc.min_max(cells).values():
            yield from [pc.index(cells, end).as_py()] if end.is_valid else ()
        if pa.types.is_floating(cells.type):
            numbers = np.asarray(cells)
            yield from (
                int(np.argmax(odd)) for odd in (numbers != numbers, numbers > np.floor(numbers))
            )
