"""The columns that a grammar with `FEATURE` adds to a table, and their cells.

Each is a fixed function of one cell of the table, given the column's stand-in codes.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdl.data.lists import Lists
from mdl.data.readings import MONTHS
from mdl.data.schema import FIELD, Column, Origin, Schema, short_name
from mdl.data.table import Cells, Floats, Rows, Table, Words, recoded

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
DATE_PARTS = ("weekday", "month", "hour")
NO_CODE = "none"
SUM_DECIMALS = 9
"""A sum is rounded, so that 0.1 + 0.2 is not above 0.3 and the order of adding does not matter."""
AGGREGATES = ("sum", "least", "greatest")
_ORDINAL_OF_1970 = 719163


def hours_key(name: str) -> str:
    """Under this key the rows of a table keep the hours of a column of timestamps."""
    return f"{name}{FIELD}hour"


def code_text(code: float) -> str:
    return repr(code).removesuffix(".0")


def has_features(schema: Schema) -> bool:
    return any(column.kind in ("date", "list") or column.stand_ins for column in schema.columns)


def extended(schema: Schema) -> Schema:
    if schema.plain or not has_features(schema):
        return schema
    columns = _with_features(schema.columns, {schema.target, *schema.ignored})
    return replace(schema, columns=columns, plain=schema)


def _with_features(columns: Sequence[Column], others: Collection[str] = ()) -> tuple[Column, ...]:
    """A column of the table keeps its name, and a feature of the same name is left out."""
    own, taken = [*map(_as_seen, columns)], {*others, *(column.name for column in columns)}
    features = {f.name: f for column in own for f in _features(column) if f.name not in taken}
    return (*own, *features.values())


def _as_seen(column: Column) -> Column:
    if column.kind == "list":
        return replace(column, fields=_with_features(column.fields))
    if not column.stand_ins:
        return column
    low, high, scale = column.quantity or (column.low, column.high, column.scale)
    return replace(column, low=low, high=high, scale=scale, origin=Origin("quantity", column.name))


def _features(column: Column) -> Iterator[Column]:
    name = short_name(column.name)
    scope = column.name.removesuffix(name)

    def feature(part: str, kind: Any, field: str = "", **details: Any) -> Column:
        subject = f"{short_name(field)} in {name}" if field else name
        origin, details = Origin(part, column.name, field), {"missing": column.missing} | details
        return Column(f"{scope}{part} of {subject}", kind, origin=origin, **details)

    if column.kind == "date":
        yield feature("weekday", "category", categories=tuple(sorted(WEEKDAYS)))
        yield feature("month", "category", categories=tuple(sorted(MONTHS)))
        yield from [feature("hour", "number", high=23.0)] * column.times
    elif column.stand_ins:
        codes = tuple(sorted([NO_CODE, *map(code_text, column.stand_ins)]))
        yield feature("code", "category", missing=False, categories=codes)
    elif column.kind == "list":
        yield feature("number", "number", low=column.low, high=column.high)
        for field in column.fields:
            if field.kind != "number" or (field.origin and field.origin.part != "quantity"):
                continue
            low, high = (float(np.nan_to_num(end * column.high)) for end in (field.low, field.high))
            like = {"decimals": field.decimals, "scale": field.scale}
            yield feature("sum", "number", field.name, low=min(low, 0), high=max(high, 0), **like)
            like |= {"missing": column.missing or not column.low or field.has_gaps}
            for part in AGGREGATES[1:]:
                yield feature(part, "number", field.name, low=field.low, high=field.high, **like)


def sources_of(schema: Schema, names: Collection[str]) -> list[str]:
    """The table's own columns that some columns are computed from."""
    return [*dict.fromkeys(schema.column(name).source for name in names)]


def seen_as(table: Table, schema: Schema) -> Table:
    """The table with the cells that a code's schema describes. Its own schema stays."""
    return table if table.rows.is_seen else table.with_rows(rows_seen_as(table.rows, schema))


def rows_seen_as(rows: Rows, schema: Schema) -> Rows:
    return rows if rows.is_seen else _seen(rows, schema.columns)


def _seen(rows: Rows, columns: Sequence[Column]) -> Rows:
    cells: dict[str, Cells] = {}
    for column in (column for column in columns if column.source in rows.cells):
        own = rows.cells[column.source]
        if isinstance(own, Lists) and column.origin:
            cells[column.name] = _aggregate(column.origin, cells[column.source])
        elif isinstance(own, Lists):
            cells[column.name] = replace(own, items=_seen(own.items, column.fields))
        else:
            cells[column.name] = _part(column, rows) if column.origin else own
    return Rows(cells, rows.count, is_seen=True)


def _part(column: Column, rows: Rows) -> Any:
    assert column.origin
    numbers: Any = rows.cells[column.source]
    is_known = ~np.isnan(numbers)
    match column.origin.part:
        case "quantity":
            return np.where(np.isin(numbers, column.stand_ins), np.nan, numbers)
        case "code":
            codes = np.full(rows.count, column.categories.index(NO_CODE), dtype=np.int32)
            for at, text in enumerate(column.categories):
                codes[text != NO_CODE and numbers == float(text)] = at
            return Words(codes, column.categories)
        case "hour":
            return rows.cells.get(hours_key(column.source), numbers * 0)
    days = np.nan_to_num(numbers).astype(np.int64)
    if column.origin.part == "weekday":
        return recoded([*WEEKDAYS, None], np.where(is_known, (days - 1) % 7, -1))
    months = (days - _ORDINAL_OF_1970).astype("M8[D]").astype("M8[M]").astype(np.int64)
    return recoded([*MONTHS, None], np.where(is_known, months % 12, -1))


def _aggregate(origin: Origin, lists: Cells) -> Floats:
    """Missing items are passed over."""
    assert isinstance(lists, Lists)
    if origin.part == "number":
        return lists.by_row(lists.sizes, np.nan)
    numbers: Any = lists.items.cells[origin.field]
    with np.errstate(all="ignore"):
        if origin.part == "sum":
            found = np.bincount(lists.owners, np.nan_to_num(numbers), len(lists.values)) + 0.0
            found = np.where(abs(found) < 1e15, found.round(SUM_DECIMALS), found)
        else:
            found = np.full(len(lists.values), np.nan)
            (np.fmin if origin.part == "least" else np.fmax).at(found, lists.owners, numbers)
    return lists.by_row(np.where(np.isfinite(found), found, np.nan), np.nan)
