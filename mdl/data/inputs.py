"""The input columns of a table, or the fields of a list's items: described, and read."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mdl.data.columns import RawColumns, each_column
from mdl.data.describe import at_precision, describe, outside, with_stand_ins
from mdl.data.features import code_text, hours_key
from mdl.data.infer import Parsed, candidates, parse, settle
from mdl.data.limits import EXACT_FLOAT32_LIMIT, MAX_LIST_DEPTH
from mdl.data.lists import Lists
from mdl.data.nested import Split, shape_of, split
from mdl.data.notices import by_remark, column_remarks, quoted
from mdl.data.raw import RawColumn
from mdl.data.readings import FIRST_YEAR, has_doubtful_century
from mdl.data.schema import FIELD, Column, short_name
from mdl.data.schema_file import toml_key, with_details
from mdl.data.storage_types import with_storage
from mdl.data.table import Counts, Objects, Rows, Words
from mdl.errors import DataError

Entries = Mapping[str, Mapping[str, Any]]
NOT_IDENTIFIERS = np.array([2])
"""Counts under which no column looks like an identifier."""


class Read(NamedTuple):
    column: Column
    parsed: Parsed


def rows_of(parsed: Mapping[str, Parsed], count: int) -> tuple[Rows, list[str]]:
    """The rows, and the notices of how they were read."""
    remarks = by_remark((name, text) for name in parsed for text in parsed[name].remarks)
    hours = {hours_key(name): each.hours for name, each in parsed.items() if each.hours is not None}
    return Rows({name: parsed[name].cells for name in parsed} | hours, count), remarks


def infer_columns(
    raws: RawColumns, entries: Entries, semicolons: bool = False, counts: Counts | None = None
) -> dict[str, Read]:
    """Each column as its cells and its entry of a partial schema say."""

    def as_list(name: str) -> Read | None:
        raw, entry = raws[name], entries.get(name, {})
        if entry.get("kind", shape_of(raw.cells)) != "list":
            return None
        # Tuples of a shape that no list has are still values for a user's own primitives.
        with suppress(*[DataError] * ("kind" not in entry and raw.holds_objects)):
            return _infer_list(name, raw, entry)
        return None

    lists = {name: read for name, read in each_column(raws, as_list).items() if read}
    plain = {name: raw for name, raw in raws.items() if name not in lists}
    found = each_column(plain, lambda name: candidates(raws[name], entries.get(name, {})))
    parsed = dict(zip(plain, settle(plain, found, entries, semicolons), strict=True))
    identifiers = counts, len(raws) > 1
    read = lists | each_column(
        plain,
        lambda name: _completed(name, raws[name], parsed[name], entries.get(name), *identifiers),
    )
    return {name: read[name] for name in raws}


def _completed(
    name: str, raw: RawColumn, parsed: Parsed, entry: Any, counts: Counts | None, can_ignore: bool
) -> Read:
    first_year = _first_year(name, raw, parsed, entry or {})
    if first_year != FIRST_YEAR:
        again = parse(raw, parsed.kind, parsed.reading, first_year=first_year)
        parsed = replace(parsed, cells=again.cells)
    column = describe(name, parsed.kind, parsed.reading, parsed.cells, raw.copies)
    column = replace(column, first_year=first_year, times=parsed.hours is not None)
    remarks = [*column_remarks(column, parsed.cells, counts, can_ignore)]
    if raw.is_ordered:
        remarks.append("the order of the categories is not used; give numbers to compare them")
    is_rounded = column.decimals or max(-column.low, column.high) > EXACT_FLOAT32_LIMIT
    if entry:
        if outside(edited := with_details(column, entry), parsed.cells).any():
            remarks.append("rows lie outside the schema's values, so those are inferred")
        else:
            column = edited
    if column.kind == "number":
        column = with_stand_ins(column, parsed.cells, raw.copies, entry or {})
    if column.stand_ins and "stand_ins" not in (entry or {}):
        remarks.append(
            f"{', '.join(map(code_text, column.stand_ins))} lies far from the other values, so the "
            "default grammars take it for a stand-in code and not for a quantity; in a schema "
            "file, stand_ins = [] switches that off"
        )
    column = replace(column, float32=bool(is_rounded and raw.is_float32))
    return Read(column, _with_objects(raw, parsed).remark(*remarks))


def _first_year(name: str, raw: RawColumn, parsed: Parsed, entry: Mapping[str, Any]) -> int:
    """A schema that gives the column's range has settled the century already."""
    if parsed.kind != "date" or entry.keys() & {"first_year", "low", "high"}:
        return int(entry.get("first_year", FIRST_YEAR))
    if example := next(filter(has_doubtful_century, raw.spelled(parsed.reading).values), None):
        raise DataError(
            f"the century of {quoted(example)} is ambiguous; under [columns.{toml_key(name)}] in a "
            "schema file, give the earliest year that two digits can mean, as in first_year = 1925"
        )
    return FIRST_YEAR


def _with_objects(raw: RawColumn, parsed: Parsed) -> Parsed:
    """Cells of a user's own classes are read as their text, and kept for the user's primitives."""
    if not isinstance(cells := parsed.cells, Words) or not raw.holds_objects:
        return parsed
    codes, firsts = np.unique(cells.codes, return_index=True)
    objects = [None] * len(cells.values)
    for code, row in zip(codes.tolist(), firsts.tolist(), strict=True):
        if code >= 0:
            objects[code] = raw.cells[row]
    pairs = zip(cells.codes.tolist(), raw.cells, strict=True)
    is_faithful = all(
        code < 0 or objects[code] is cell or objects[code] == cell for code, cell in pairs
    )
    kept = tuple(objects) if is_faithful else None
    if isinstance(cells, Lists):
        return replace(parsed, cells=replace(cells, objects=kept))
    return replace(parsed, cells=Objects(cells.codes, cells.values, kept))


def _field_columns(name: str, raw: RawColumn) -> tuple[Split, dict[str, RawColumn]]:
    if name.count(FIELD) == MAX_LIST_DEPTH:
        raise DataError(f"lists may be nested {MAX_LIST_DEPTH} deep at most")
    found = split(raw.cells)
    return found, {name + FIELD + key: RawColumn(cells) for key, cells in found.fields.items()}


def _infer_list(name: str, raw: RawColumn, entry: Mapping[str, Any]) -> Read:
    (lengths, _, keys), raws = _field_columns(name, raw)
    entries = {name + FIELD + key: each for key, each in entry.get("fields", {}).items()}
    read = infer_columns(raws, entries, counts=NOT_IDENTIFIERS)
    known = lengths[lengths >= 0] if (lengths >= 0).any() else np.zeros(1)
    fields = tuple(
        with_storage(each.column, raws[key], keys[short_name(key)]) for key, each in read.items()
    )
    low, high = min(known.min(), entry.get("low", np.inf)), max(known.max(), entry.get("high", 0))
    is_missing = bool((lengths < 0).any() or entry.get("missing"))
    column = Column(name, "list", is_missing, low=float(low), high=float(high), fields=fields)
    parsed = {key: each.parsed for key, each in read.items()}
    return Read(column, _with_objects(raw, _as_lists(column, lengths, parsed)))


def _as_lists(column: Column, lengths: Counts, fields: Mapping[str, Parsed]) -> Parsed:
    lists = Lists.from_items(column, lengths, rows_of(fields, int(lengths.clip(0).sum()))[0])
    remarks = (f"in {short_name(n)!r}, {text}" for n in fields for text in fields[n].remarks)
    return Parsed("list", "plain", lists, tuple(remarks))


def parse_columns(columns: Sequence[Column], raws: RawColumns) -> dict[str, Parsed]:
    """Each of `raws` as the column of its name says."""
    by_name = {column.name: column for column in columns}
    return each_column(raws, lambda name: _with_objects(raws[name], _by(by_name[name], raws[name])))


def _by(column: Column, raw: RawColumn) -> Parsed:
    if column.kind != "list":
        parsed = parse(raw, column.kind, column.reading, column.categories, column.first_year)
        hours = parsed.hours if column.times else None
        return replace(parsed, cells=at_precision(column, parsed.cells), hours=hours)
    (lengths, *_), given = _field_columns(column.name, raw)
    absent = RawColumn([None] * int(lengths.clip(0).sum()))
    raws = {field.name: given.get(field.name, absent) for field in column.fields}
    remarks = [
        f"no item has the field {short_name(name)!r}, so it is missing"
        for name in raws
        if name not in given and len(absent)
    ]
    return _as_lists(column, lengths, parse_columns(column.fields, raws)).remark(*remarks)
