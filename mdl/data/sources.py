"""Rows from wherever the user has them: in a file, in memory, or read already."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from mdl.data.amounts import PLAIN, Amounts
from mdl.data.assemble import Portion, assemble_rows, assemble_table
from mdl.data.describe import at_precision
from mdl.data.files import file_sheet
from mdl.data.labels import under_listed
from mdl.data.memory import memory_sheet, with_labels
from mdl.data.notices import notify
from mdl.data.raw import Sheet
from mdl.data.schema import PartialSchema, Schema
from mdl.data.schema_file import read_schema
from mdl.data.table import Rows, Table
from mdl.errors import DataError, check_type


def read_table(
    X: Any,
    y: Any = None,
    *,
    target: str | None = None,
    ignore: Sequence[str] = (),
    schema: Schema | PartialSchema | str | Path | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    group: Any = None,
    independent: bool = False,
) -> Table:
    """Labelled rows with their schema, which is inferred unless one is given.

    X is a file's path, "-" for standard input, an array, a list, a mapping of columns or a data
    frame. The labels are `y`, or else the column `target`, which in a file defaults to the last.
    `group` and `independent` are as for `learn`.
    """
    amounts = Amounts(group=group, independent=independent)
    return Source(X, y, target, ignore, schema, amounts, encoding, sheet).table()


class Source(NamedTuple):
    """Where some labelled rows are, and how to read them. See `read_table`."""

    X: Any
    y: Any = None
    target: str | None = None
    ignore: Sequence[str] | None = ()
    schema: Schema | PartialSchema | str | Path | None = None
    amounts: Amounts = PLAIN
    encoding: str | None = None
    sheet: str | None = None

    def table(self, only: Collection[str] | None = None) -> Table:
        """`only` may name the input columns that are needed."""
        X, y, target, ignore, schema, amounts, encoding, sheet = self
        if not isinstance(X, Table):
            table = self.opened().table(only)
            notify(*table.notices)
            return table
        _check_is_file(X, encoding, sheet)
        if y is not None or ignore or schema is not None or target not in (None, X.schema.target):
            raise DataError("a Table is read already: leave out y, target, ignore and schema")
        if amounts.is_stated:
            raise DataError(
                "a Table is read already: for a group, count or weight, pass its source instead"
            )
        return replace(X, groups=None) if amounts.independent else X

    def table_like(self, schema: Schema, only: Collection[str] | None = None) -> Table:
        """Read as the rows of a model with this schema were."""
        if not isinstance(self.X, Table):
            return self._replace(schema=schema).table(only)
        names = [column.name for column in schema.columns] if only is None else only
        table = conformed(self.table(), schema, names)
        labels, notices = under_listed(table.labels, schema.labels, table.row_numbers)
        notify(*(notice for notice in notices if notice not in table.notices))
        return replace(table, labels=labels)

    def opened(self) -> "Opened":
        X, y, target, ignore, schema, amounts, encoding, sheet = self
        ignore = [ignore] if isinstance(ignore, str) else [] if ignore is None else list(ignore)
        _check_is_file(X, encoding, sheet)
        for name in (*ignore, *([] if target is None else [target])):
            if not isinstance(name, str):
                raise DataError(
                    f"a column's name is text, not {name!r}; unnamed ones are x0, x1, ..."
                )
        kinds = Schema | PartialSchema | str | Path | None
        check_type("schema", schema, kinds, "a Schema or a file's path")
        given = read_schema(schema) if isinstance(schema, str | Path) else schema or PartialSchema()
        if not isinstance(X, str | Path):
            found, target = memory_sheet(X, given), target or given.target
            if y is not None:
                found, target = with_labels(found, y, target, ignore)
            elif not target:
                raise DataError("there are no labels: pass y, or name a column as the target")
        elif y is None:
            found = file_sheet(X, [given.target] if given.target else [], encoding, sheet)
        else:
            raise DataError("a file brings its own labels: leave out y, and name them with target=")
        return Opened(found, target, ignore, given, amounts)


class Opened(NamedTuple):
    """A file or the like that has been opened, and what was asked of it."""

    sheet: Sheet
    target: str | None
    ignore: list[str]
    given: Schema | PartialSchema
    amounts: Amounts

    def table(self, only: Collection[str] | None = None, portion: Portion | None = None) -> Table:
        table = assemble_table(*self, only, portion)
        # Each reading of a sheet adds its notices anew.
        return replace(table, notices=tuple(dict.fromkeys(table.notices)))


def read_rows(
    X: Any,
    schema: Schema,
    names: Collection[str],
    *,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Rows:
    """The named input columns of every row, read as `schema` says."""
    _check_is_file(X, encoding, sheet)
    if isinstance(X, Rows):
        return X
    if isinstance(X, Table):
        return conformed(X, schema, names).rows
    if isinstance(X, str | Path):
        found = file_sheet(X, [column.name for column in schema.columns], encoding, sheet)
    else:
        found = memory_sheet(X, schema)
    rows, notices = assemble_rows(found, schema, names)
    notify(*notices)
    return rows


def conformed(table: Table, schema: Schema, names: Collection[str]) -> Table:
    """The table with the named columns as a model's schema would have read them, or a refusal."""
    cells = dict(table.rows.cells)
    for name in names:
        given, learned = table.schema.column(name), schema.column(name)
        is_alike = given.reading == learned.reading or name in table.unambiguous
        if given.kind != learned.kind or not is_alike:
            raise DataError(
                f"column {name!r} was read as a {given.kind} ({given.reading}), unlike the model's "
                f"{learned.kind} ({learned.reading}); read the table with schema=model.schema"
            )
        cells[name] = at_precision(learned, cells[name])
    return replace(table, rows=Rows(cells, table.rows.count))


def _check_is_file(X: Any, encoding: str | None, sheet: str | None) -> None:
    if not isinstance(X, str | Path) and (encoding, sheet) != (None, None):
        raise DataError("encoding and sheet are for files, and these rows are in memory")
