"""Rows from wherever the user has them: in a file, in memory, or read already."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mdl.data.amounts import PLAIN, Amounts, Stated
from mdl.data.assemble import Portion, assemble_columns, assemble_rows, assemble_table
from mdl.data.columns import each_column, header_of, load_columns
from mdl.data.describe import at_precision
from mdl.data.features import rows_seen_as, sources_of
from mdl.data.files import FileOptions, file_sheet
from mdl.data.labels import under_listed
from mdl.data.memory import memory_sheet, with_labels
from mdl.data.notices import notify
from mdl.data.pieces import pieces_of, whole_sheet
from mdl.data.raw import RawColumn, Sheet
from mdl.data.readings import tidy
from mdl.data.schema import FIELD, Column, PartialSchema, Schema, with_fields
from mdl.data.schema_file import read_schema, reading_entry
from mdl.data.table import Counts, Rows, Table
from mdl.errors import DataError, check_type
from mdl.reading.conditions import Condition, is_condition


def read_table(
    X: Any,
    y: Any = None,
    *,
    target: str | None = None,
    ignore: Sequence[str] = (),
    schema: Schema | PartialSchema | str | Path | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    group: Any = None,
    independent: bool = False,
) -> Table:
    """Labelled rows with their schema, which is inferred unless one is given.

    X is a file's path, "-" for standard input, an array, a list, a mapping of columns or a data
    frame. The labels are `y`, or else the column `target`, which in a file defaults to the last.
    `group` and `independent` are as for `learn`.
    """
    amounts = Amounts(group=group, independent=independent)
    return Source(
        X, y, target, ignore, schema, amounts, FileOptions(encoding, sheet, header_row)
    ).table()


class Source(NamedTuple):
    """Where some labelled rows are, and how to read them. See `read_table`."""

    X: Any
    y: Any = None
    target: str | None = None
    ignore: Sequence[str] | None = ()
    schema: Schema | PartialSchema | str | Path | None = None
    amounts: Amounts = PLAIN
    file: FileOptions = FileOptions()

    def table(self, only: Collection[str] | None = None) -> Table:
        """`only` may name the input columns that are needed."""
        X, y, target, ignore, schema, amounts, file = self
        if not isinstance(X, Table):
            table = (opened := self.opened()).table(only)
            opened.sheet.tell(table.notices)
            return table
        _check_is_file(X, file)
        if y is not None or ignore or schema is not None or target not in (None, X.schema.target):
            raise DataError("a Table is read already: leave out y, target, ignore and schema")
        if amounts.is_stated:
            raise DataError(
                "a Table is read already: for a group, count or weight, pass its source instead"
            )
        return replace(X, groups=None) if amounts.independent else X

    def table_like(self, schema: Schema, only: Collection[str] | None = None) -> Table:
        """Read as the rows of a model with this schema were."""
        only, schema = None if only is None else sources_of(schema, only), schema.as_read
        if not isinstance(self.X, Table):
            return self._replace(schema=schema).table(only)
        names = [column.name for column in schema.columns] if only is None else only
        table = conformed(self.table(), schema, names)
        labels, notices = under_listed(table.labels, schema.labels, table.row_numbers)
        notify(*(notice for notice in notices if notice not in table.notices))
        return replace(table, labels=labels)

    def kept_open(self, schema: Schema | PartialSchema | None = None) -> "Source":
        """The same source, to read more than once. A schema names the columns that have no name."""
        X, given = self.X, schema.as_read if isinstance(schema, Schema) else schema or self._given
        _check_is_file(X, self.file)
        if isinstance(X, Table | Rows | Sheet):
            return self
        is_path = isinstance(X, str | Path)
        if is_path and self.y is not None:
            raise DataError("a file brings its own labels: leave out y, and name them with target=")
        is_file = is_path and (X == "-" or Path(X).is_file())
        if not is_file and (pieces := pieces_of(X, self.file)):
            return self._replace(X=whole_sheet(pieces), file=FileOptions())
        if not is_path:
            return self._replace(X=memory_sheet(X, given))
        expected = [
            given.target,
            self.target,
            *(column.name for column in getattr(given, "columns", ())),
        ]
        found = file_sheet(X, [*filter(None, expected)], self.file)
        return self._replace(X=found, file=FileOptions())

    @property
    def _given(self) -> Schema | PartialSchema:
        schema, kinds = self.schema, Schema | PartialSchema | str | Path | None
        check_type("schema", schema, kinds, "a Schema or a file's path")
        return read_schema(schema) if isinstance(schema, str | Path) else schema or PartialSchema()

    def opened(self) -> "Opened":
        _, y, target, ignore, _, amounts, *_ = self
        ignore = [ignore] if isinstance(ignore, str) else [] if ignore is None else list(ignore)
        for name in (*ignore, *([] if target is None else [target])):
            if not isinstance(name, str):
                raise DataError(
                    f"a column's name is text, not {name!r}; unnamed ones are x0, x1, ..."
                )
        given = self._given
        source = self.kept_open(given)
        found, named = source.X, tidy(target or "") or given.target
        if y is not None:
            found, target = with_labels(found, y, target or given.target, ignore)
        elif is_condition(named, source.header):
            condition = Condition.read(named, source.header, source.columns)
            labels = pa.array(condition.labels().tolist(), pa.string())
            found, target = found.with_column(named, RawColumn(labels)), named
            ignore += condition.columns
        elif found.in_memory and not named:
            raise DataError("there are no labels: pass y, or name a column as the target")
        return Opened(found, target, ignore, given, amounts)

    # The rest needs a source that is kept open.

    @property
    def header(self) -> list[str]:
        if isinstance(self.X, Sheet):
            return header_of(self.X)
        rows = self.X.rows if isinstance(self.X, Table) else self.X
        return [name for name in rows.cells if FIELD not in name]

    def positions(self, table: Table) -> NDArray[np.intp]:
        """Where the rows of a table that was read from here lie among all of the source's."""
        return np.arange(table.rows.count) if isinstance(self.X, Table) else table.row_numbers - 1

    def rows(self, schema: Schema, names: Collection[str]) -> Rows:
        """The named input columns of every row, as the schema of a code describes them."""
        rows, names = self.X, sources_of(schema, names)
        if isinstance(rows, Table):
            rows = conformed(rows, schema.as_read, names).rows
        elif isinstance(rows, Sheet):
            rows, notices = assemble_rows(rows, schema.as_read, names)
            self.X.tell(notices)
        return rows_seen_as(rows, schema)

    def columns(self, names: Sequence[str]) -> tuple[list[Column], Rows]:
        """Any columns of every row, whether they are inputs or not."""
        names = [*map(tidy, names)]
        if isinstance(table := self.X, Table):
            columns = [*map(table.schema.column, names)]
            cells = {k: v for k, v in table.rows.cells.items() if k.partition(FIELD)[0] in names}
            return columns, Rows(cells, table.rows.count)
        given = self._given
        entries = dict(given.entries) if isinstance(given, PartialSchema) else {}
        for column in given.as_declared.columns if isinstance(given, Schema) else ():
            entries[column.name] = reading_entry(column)
        columns, rows, remarks = assemble_columns(self.X, names, entries)
        self.X.tell(remarks)
        return columns, rows

    def copied(self, names: Sequence[str]) -> dict[str, Any]:
        """Some columns as Arrow arrays, with each cell as the source has it."""
        if not isinstance(self.X, Sheet):
            raise DataError("a Table is read already: to copy its columns, pass its source instead")
        raws = load_columns(self.X, self.header, [*map(tidy, names)])
        return each_column(raws, lambda name: raws[name].as_copy())

    def counts(self, name: str | None, usual: str | None) -> Counts | None:
        """For rows without labels: their counts, from the column named or else the usual one."""
        if (name := name or (usual if usual in self.header else None)) is None:
            return self.X.counts if isinstance(self.X, Table) else None
        stated = PartialSchema(entries={tidy(name): {"kind": "number"}})
        _, rows = self._replace(schema=stated).columns([name])
        columns = {"count": np.asarray(rows.cells[tidy(name)])}
        return Stated.of(PLAIN, columns, np.arange(rows.count) + 1, rows.count).counts


class Opened(NamedTuple):
    """A file or the like that has been opened, and what was asked of it."""

    sheet: Sheet
    target: str | None
    ignore: list[str]
    given: Schema | PartialSchema
    amounts: Amounts

    def table(self, only: Collection[str] | None = None, portion: Portion | None = None) -> Table:
        try:
            table = assemble_table(*self, only, portion)
        except DataError as error:
            raise (
                DataError(f"{error} ({self.sheet.hint})") if self.sheet.hint else error
            ) from None
        # Each reading of a sheet adds its notices anew.
        return replace(table, notices=tuple(dict.fromkeys(table.notices)))


def read_rows(
    X: Any,
    schema: Schema,
    names: Collection[str],
    file: FileOptions = FileOptions(),
) -> Rows:
    """The named input columns of every row, read as `schema` says."""
    return Source(X, file=file).kept_open(schema).rows(schema, names)


def conformed(table: Table, schema: Schema, names: Collection[str]) -> Table:
    """The table with the named columns as a model's schema would have read them, or a refusal."""
    cells = {k: v for k, v in table.rows.cells.items() if k.partition(FIELD)[0] in names}
    for name in names:
        given, learned = table.schema.column(name), schema.column(name)
        is_alike = given.reading == learned.reading or name in table.unambiguous
        if given.kind == learned.kind and _details(given) != _details(learned):
            raise DataError(
                f"column {name!r} was read with other fields or another first year than the "
                "model's; read the table with schema=model.schema"
            )
        if given.kind != learned.kind or not is_alike:
            raise DataError(
                f"column {name!r} was read as a {given.kind} ({given.reading}), unlike the model's "
                f"{learned.kind} ({learned.reading}); read the table with schema=model.schema"
            )
        cells[name] = at_precision(learned, cells[name])
    return replace(table, rows=Rows(cells, table.rows.count, table.rows.is_seen))


def _details(column: Column) -> list[object]:
    fields = with_fields(column.fields)
    return [column.first_year, *((f.name, f.kind, f.reading, f.first_year) for f in fields)]


def _check_is_file(X: Any, file: FileOptions) -> None:
    if not isinstance(X, str | Path) and file != FileOptions():
        raise DataError(
            "encoding, sheet and header_row are for files, and these rows are in memory"
        )
