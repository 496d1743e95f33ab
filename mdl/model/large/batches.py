"""How every batch of a large table is read, and the seeded draws that sample and split its rows."""

import zlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from mdl.data.amounts import Amounts
from mdl.data.columns import header_of, load_columns
from mdl.data.pieces import Piece, Pieces, first_sheet, sheets_of
from mdl.data.raw import Sheet
from mdl.data.schema import Schema
from mdl.data.table import Floats, Table
from mdl.errors import DataError, MdlError
from mdl.reading.sources import Source

_HEAD_ROWS = 20_000
_INDEPENDENT = Amounts(independent=True)


class Batch(NamedTuple):
    sheet: Sheet
    table: Table
    draws: Floats
    """For each row of the table, a number from 0 to 1 that its whole group shares."""
    is_test: np.typing.NDArray[np.bool_]


class Reader(NamedTuple):
    """It travels to the workers of a cluster."""

    source: Source
    """Without its rows."""
    schema: Schema
    names: tuple[str, ...]
    """Those of the first batch's header."""
    group: str | None
    test_share: float

    @classmethod
    def of(
        cls,
        source: Source,
        table: Pieces,
        test_share: float = 0,
        only: Collection[str] | None = None,
    ) -> Self:
        """The first rows tell the target, and whether the rows lie in groups."""
        first = first_sheet(table)
        rows = np.arange(min(len(first.load([0])[0]), _HEAD_ROWS))
        head = replace(first, load=lambda at: [raw.take(rows) for raw in first.load(at)])
        source = source._replace(X=None, file=type(source.file)())
        found = source._replace(X=head).opened().table(only)
        if (groups := found.groups) and groups.column is None:
            raise MdlError(
                "the first rows hold copies of each other, which a table this large cannot group; "
                "name a column with --group, or say --independent (group=, independent= in Python)"
            )
        group = groups.column if groups else None
        source = source._replace(target=found.schema.target)
        return cls(source, found.schema, tuple(header_of(first)), group, test_share)

    def batches(
        self, number: int, piece: Piece, only: Collection[str], whole: bool = False
    ) -> Iterator[Batch]:
        """Each batch's table has the inputs `only`. Its sheet has all if it must be `whole`."""
        needed = [*only, self.schema.target, *filter(None, [self.group])]
        is_condition = self.schema.target not in self.names
        source = self.source._replace(schema=self.schema, ignore=(), amounts=_INDEPENDENT)
        generator = np.random.default_rng(number)
        for sheet in sheets_of(piece, None if whole or is_condition else needed):
            # A whole batch may lack labels, though the table has some.
            try:
                table = source._replace(X=sheet).opened().table(only)
            except DataError as error:
                if str(error).startswith("no row has a label"):
                    continue
                raise
            draws = generator.random((table.rows.count, 2))
            if self.group:
                names = load_columns(sheet, header_of(sheet), [self.group])[self.group].words
                hashes = names.map(lambda name: zlib.crc32(name.encode()), 0, np.uint64)
                draws = _uniform(hashes[table.row_numbers - 1])
            yield Batch(sheet, table, draws[:, 0], draws[:, 1] < self.test_share)


def _uniform(hashes: np.typing.NDArray[np.uint64]) -> Floats:
    """Two numbers from 0 to 1 for each hash, by the finaliser of SplitMix64."""
    mixed: Any = (hashes[:, None] * 2 + np.arange(2, dtype=np.uint64) + 1) * np.uint64(
        0x9E3779B97F4A7C15
    )
    mixed = (mixed ^ mixed >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> 27) * np.uint64(0x94D049BB133111EB)
    return np.asarray(((mixed ^ mixed >> 31) >> 11) / 2.0**53)
