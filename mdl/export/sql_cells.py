"""A column's cell in SQL, as we read it from the type that it had in the training rows."""

import re
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from mdl.data.features import NO_CODE, SUM_DECIMALS, WEEKDAYS, code_text
from mdl.data.readings import MONTHS
from mdl.data.schema import FIELD, PLAIN_FIELD, Column, Origin, Schema, short_name
from mdl.errors import ProgramError
from mdl.export.dialects import Dialect

_SPACES = " \t\r\n"
_OFFSET = re.compile(r"([-+])(\d\d):?(\d\d)?")
_NAMED_DAYS = ("%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y")
_YEAR_LAST = {"day-first": "%d{0}%m{0}%Y", "month-first": "%m{0}%d{0}%Y"}
_TYPED = re.compile(r"(?i)[-+.,:/\de ]+|yes|no|true|false|[tf]")
"""Text that a database, reading a file, takes for a number, a date or a truth value."""


def cell_sql(column: Column, dialect: Dialect, schema: Schema) -> str:
    if column.origin:
        return _feature(column, dialect, schema)
    name = _reference(column, dialect)
    if column.kind == "list":
        return name
    if column.kind == "number":
        return _number(name, column, dialect)
    return (_day if column.kind == "date" else _word)(name, column, dialect)


def item_name(owner: str) -> str:
    """Of the variable that runs over the items of a list."""
    return f"item_{owner.count(FIELD) + 1}"


def _reference(column: Column, dialect: Dialect) -> str:
    if owner := column.name.rpartition(FIELD)[0]:
        start, keys = item_name(owner), column.keys
        keys = keys or (() if (name := short_name(column.name)) == PLAIN_FIELD else (name,))
    elif column.keys and dialect.name == "duckdb":
        start, keys = dialect.identifier(column.keys[0]), column.keys[1:]
    else:
        return dialect.identifier(column.name)
    return start + "".join(f"[{dialect.text(key)}]" for key in keys)


def _feature(column: Column, dialect: Dialect, schema: Schema) -> str:
    assert column.origin
    part, source = column.origin.part, replace(schema.column(column.source), origin=None)
    cell = cell_sql(source, dialect, schema)
    if source.kind == "list":
        return _aggregate(column.origin, cell, dialect, schema)
    if source.stand_ins:
        cell = dialect.float32.format(cell) if source.float32 and dialect.float32 else cell
        codes = {dialect.number(Decimal(code)): code_text(code) for code in source.stand_ins}
        if part == "code":
            return _named(cell, codes, dialect, f" ELSE {dialect.text(NO_CODE)}")
        return f"CASE WHEN {cell} NOT IN ({', '.join(codes)}) THEN {cell} END"
    if part == "hour":
        return _hour(_reference(source, dialect), cell, source, dialect)
    day = dialect.day.format(cell)
    if part == "month":
        return _named(dialect.month.format(day), dict(enumerate(MONTHS, 1)), dialect)
    days = {at % 7: name for at, name in enumerate(WEEKDAYS, 1)}
    return _named(dialect.weekday.format(day), days, dialect)


def _named(value: str, names: Mapping[Any, str], dialect: Dialect, otherwise: str = "") -> str:
    cases = " ".join(f"WHEN {key} THEN {dialect.text(name)}" for key, name in names.items())
    return f"(CASE {value} {cases}{otherwise} END)"


def _hour(name: str, moment: str, column: Column, dialect: Dialect) -> str:
    if moment.startswith("substr("):
        # Only the text of such a cell still has its own clock.
        text = f"CAST({name} AS TEXT)"
        return f"CAST(substr({text} || ' 00', 12, 2) AS INTEGER)"
    if column.stored != "spelled" or dialect.name != "duckdb":
        return dialect.hour.format(moment)
    text = f"upper(CAST({name} AS TEXT))"
    hour = f"COALESCE(TRY_CAST(regexp_extract({text}, '[T ](\\d\\d?):', 1) AS INTEGER), 0)"
    halves = " ".join(
        f"WHEN regexp_matches({text}, '\\d ?{half}') THEN {hour} % 12 + {12 * at}"
        for at, half in enumerate(("AM", "PM"))
    )
    return f"CASE WHEN {moment} IS NULL THEN NULL {halves} ELSE {hour} END"


def _aggregate(origin: Origin, owner: str, dialect: Dialect, schema: Schema) -> str:
    if origin.part == "number":
        return f"len({owner})"
    field = schema.column(origin.field)
    number = (dialect.float32 if field.float32 else None) or dialect.double
    item = number.format(cell_sql(field, dialect, schema))
    numbers = f"[{item} FOR {item_name(origin.source)} IN {owner}]"
    if origin.part != "sum":
        return f"list_{'min' if origin.part == 'least' else 'max'}({numbers})"
    total = f"round(COALESCE(list_sum({numbers}), 0), {SUM_DECIMALS})"
    return f"CASE WHEN {owner} IS NOT NULL THEN {total} END"


def may_be_typed(column: Column) -> bool:
    """Whether the database may hold these categories as something other than text."""
    texts = column.categories if column.kind == "category" else [column.alphabet]
    return column.stored == "typed" or (bool(texts) and all(map(_TYPED.fullmatch, texts)))


def _number(name: str, column: Column, dialect: Dialect) -> str:
    if column.stored == "duration" and dialect.is_transpiled:
        raise ProgramError(
            f"cannot export to {dialect.name}: {column.name!r} held durations; learn from numbers"
        )
    if column.stored == "duration" and dialect.name != "sqlite":
        return f"({dialect.double.format(f'extract(epoch FROM {name})')} / 86400)"
    if column.stored == "spelled" and dialect.name == "duckdb":
        text, is_comma = f"CAST({name} AS TEXT)", column.reading == "decimal-comma"
        # A column that DuckDB has read as numbers already has a point, whatever the reading.
        is_text = f"typeof({name}) = 'VARCHAR'"
        marks = f"CASE WHEN {is_text} THEN translate({text}, ',.', '.') ELSE {text} END"
        text = marks if is_comma else f"replace({text}, ',', '')"
        bare = f"regexp_replace(lower({text}), '[\\s\\p{{Z}}$€£¥₹%''\u2019]', '', 'g')"
        signed = (
            f"regexp_replace(replace({bare}, '\u2212', '-'), '^\\((.*)\\)$|^(.*\\d)-$', '-\\1\\2')"
        )
        name = f"TRY_CAST(replace(replace({signed}, 'true', '1'), 'false', '0') AS DOUBLE)"
    elif column.stored != "floats":
        return name
    return dialect.finite_or_null.format(name)


def _day(name: str, column: Column, dialect: Dialect) -> str:
    zone = column.stored.removeprefix("zone ")
    if dialect.is_transpiled and column.stored.startswith("zone"):
        return f"substr(CAST({name} AS TEXT), 1, 10)"
    if column.stored == "zones" or (zone != column.stored and dialect.name == "sqlite"):
        return f"substr({name}, 1, 10)"
    if zone != column.stored:
        return _on_own_clock(name, zone, dialect)
    if column.stored != "spelled" or dialect.name != "duckdb":
        return name
    own = [_YEAR_LAST[column.reading].format(c) for c in "/.-" if column.reading in _YEAR_LAST]
    formats = ", ".join(map(dialect.text, [*own, *_NAMED_DAYS]))
    day = f"regexp_replace(trim(CAST({name} AS TEXT)), '[T ,]+\\d+:.*', '')"
    read = f"COALESCE(CAST(try_strptime({day}, [{formats}]) AS DATE), TRY_CAST({name} AS DATE))"
    # These formats take a year of two digits for one of the first century.
    centuries = f"CAST(({column.first_year + 99} - year(d)) // 100 AS INTEGER)"
    moved = f"CAST(d + to_years(100 * {centuries}) AS DATE)"
    return f"[CASE WHEN year(d) < 100 THEN {moved} ELSE d END FOR d IN [{read}]][1]"


def _on_own_clock(name: str, zone: str, dialect: Dialect) -> str:
    """Text still has the clock of each cell. A timestamp has lost it, and gets that of `zone`."""
    moment = f"CAST({name} AS TIMESTAMPTZ) AT TIME ZONE"
    if offset := _OFFSET.fullmatch(zone):
        minutes = 60 * int(offset[2]) + int(offset[3] or 0)
        moment = f"({moment} 'UTC') {offset[1]} INTERVAL '{minutes} minutes'"
    else:
        moment += f" {dialect.text(zone)}"
    is_text = f"lower(CAST(pg_typeof({name}) AS TEXT)) IN ('text', 'varchar', 'character varying')"
    clock = f"regexp_replace(CAST({name} AS TEXT), '(:[0-9.]+) ?(Z|UTC|[-+][0-9:]+)$', '\\1')"
    return f"(CASE WHEN {is_text} THEN CAST({clock} AS TIMESTAMP) ELSE {moment} END)"


def _word(name: str, column: Column, dialect: Dialect) -> str:
    text = f"CAST({name} AS TEXT)" if dialect.exact == "{}" else dialect.exact.format(name)
    if column.stored == "padded":
        text = f"replace({dialect.normalised.format(text)}, {dialect.text(chr(0xA0))}, ' ')"
        text = f"replace({text}, {dialect.text(chr(13) + chr(10))}, {dialect.text(chr(10))})"
        return dialect.trimmed.format(text, dialect.text(_SPACES))
    is_cast = column.kind == "text" and may_be_typed(column)
    return text if is_cast or dialect.exact != "{}" else name
