"""Rows as hashes: to order them by content, and to tell whether a table has changed."""

import zlib
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from mdl.data.schema import FIELD
from mdl.data.table import Cells, Rows, Table, Words, bit_patterns


def row_hashes(cells: Mapping[str, Cells], count: int) -> NDArray[np.uint64]:
    """Equal for equal rows, whatever the order of the columns."""
    hashes = np.zeros(count, dtype=np.uint64)
    for name in sorted(cells):
        hashes += bit_patterns(cells[name])
        hashes ^= hashes >> 32
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> 29
    return hashes


def distinct_rows(rows: Rows) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first of each set of equal rows, and for each row the place of its set."""
    patterns = [np.zeros(rows.count, dtype=np.uint64), *map(bit_patterns, rows.cells.values())]
    _, firsts, places = np.unique(np.column_stack(patterns), True, True, axis=0)
    return firsts, places.ravel()


def fingerprint(table: Table) -> str:
    """The same for any order of the rows and of the columns, any grouping and any weights."""
    own = table.rows.cells.items()
    cells = {"label": table.labels} | {f"input {k}": v for k, v in own if FIELD not in k}
    # A model stores this, so it must not depend on which other texts a column lists.
    for name, column in cells.items():
        if isinstance(column, Words):
            cells[name] = column.map(lambda text: zlib.crc32(ascii(text).encode()), -1, float)
    hashes = row_hashes(cells, table.rows.count)
    if table.counts is not None:
        hashes *= table.counts.astype(np.uint64)
    return f"{hashes.sum(dtype=np.uint64):016x}"


def disagreement(table: Table) -> tuple[int, int] | None:
    """The positions of two rows with the same inputs and different labels, if there are any."""
    hashes = row_hashes(table.rows.cells, table.rows.count)
    _, firsts, group = np.unique(hashes, return_index=True, return_inverse=True)
    labels, columns = table.labels.codes, table.rows.cells.values()
    for second in np.flatnonzero(labels != labels[firsts[group]]):
        pair = np.array([firsts[group[second]], second])
        # Hashes may collide, and a proof must not rest on their not doing so.
        if all(len(set(bit_patterns(cells[pair]))) == 1 for cells in columns):
            return int(pair[0]), int(pair[1])
    return None
