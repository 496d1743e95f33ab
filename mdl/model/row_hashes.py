"""Rows as hashes: to tell whether a table has changed, and to find equal rows that disagree."""

import zlib

import numpy as np
from numpy.typing import NDArray

from mdl.data.table import Cells, Table, Words, bit_patterns

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class RowHashes:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._inputs = np.zeros(table.rows.count, dtype=np.uint64)
        for name in sorted(table.rows.cells):
            self._inputs = _mixed(self._inputs, table.rows.cells[name])

    def fingerprint(self) -> str:
        """The same for any order of the rows and of the columns."""
        total = _mixed(self._inputs, self._table.labels).sum(dtype=np.uint64)
        return f"{self._table.rows.count}:{total:016x}"

    def disagreement(self) -> tuple[int, int] | None:
        """The positions of two rows with the same inputs and different labels, if there are any."""
        _, firsts, group = np.unique(self._inputs, return_index=True, return_inverse=True)
        labels, columns = self._table.labels.codes, self._table.rows.cells.values()
        for second in np.flatnonzero(labels != labels[firsts[group]]):
            pair = np.array([firsts[group[second]], second])
            # Hashes may collide, and a proof must not rest on their not doing so.
            if all(len(set(bit_patterns(cells[pair]))) == 1 for cells in columns):
                return int(pair[0]), int(pair[1])
        return None


def _mixed(hashes: NDArray[np.uint64], cells: Cells) -> NDArray[np.uint64]:
    if isinstance(cells, Words):
        # A model stores the fingerprint, so it must not depend on which other texts occur.
        raw = cells.map(lambda text: zlib.crc32(ascii(text).encode()), 1 << 32, np.uint64)
    else:
        raw = bit_patterns(cells)
    mixed: NDArray[np.uint64] = hashes ^ raw
    for _ in range(2):
        mixed ^= mixed >> np.uint64(32)
        mixed *= _MULTIPLIER
    return mixed
