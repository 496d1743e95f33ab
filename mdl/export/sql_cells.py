"""A column's cell in SQL, as we read it from the type that it had in the training rows."""

import re

from mdl.data.schema import Column
from mdl.errors import ProgramError
from mdl.export.dialects import Dialect

_SPACES = " \t\r\n"
_OFFSET = re.compile(r"([-+])(\d\d):?(\d\d)?")
_NAMED_DAYS = ("%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y")
_YEAR_LAST = {"day-first": "%d{0}%m{0}%Y", "month-first": "%m{0}%d{0}%Y"}
_TYPED = re.compile(r"(?i)[-+.,:/\de ]+|yes|no|true|false|[tf]")
"""Text that a database, reading a file, takes for a number, a date or a truth value."""


def cell_sql(column: Column, dialect: Dialect) -> str:
    name = dialect.identifier(column.name)
    if column.kind == "number":
        return _number(name, column, dialect)
    return (_day if column.kind == "date" else _word)(name, column, dialect)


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
        moment = f"CAST({name} AS TIMESTAMPTZ) AT TIME ZONE"
        if not (offset := _OFFSET.fullmatch(zone)):
            return f"({moment} {dialect.text(zone)})"
        minutes = 60 * int(offset[2]) + int(offset[3] or 0)
        return f"(({moment} 'UTC') {offset[1]} INTERVAL '{minutes} minutes')"
    if column.stored != "spelled" or dialect.name != "duckdb":
        return name
    own = [_YEAR_LAST[column.reading].format(c) for c in "/.-" if column.reading in _YEAR_LAST]
    formats = ", ".join(map(dialect.text, [*own, *_NAMED_DAYS]))
    day = f"regexp_replace(trim(CAST({name} AS TEXT)), '[T ,]+\\d+:.*', '')"
    return f"COALESCE(CAST(try_strptime({day}, [{formats}]) AS DATE), TRY_CAST({name} AS DATE))"


def _word(name: str, column: Column, dialect: Dialect) -> str:
    text = f"CAST({name} AS TEXT)" if dialect.exact == "{}" else dialect.exact.format(name)
    if column.stored == "padded":
        text = f"replace({dialect.normalised.format(text)}, {dialect.text(chr(0xA0))}, ' ')"
        text = f"replace({text}, {dialect.text(chr(13) + chr(10))}, {dialect.text(chr(10))})"
        return dialect.trimmed.format(text, dialect.text(_SPACES))
    is_cast = column.kind == "text" and may_be_typed(column)
    return text if is_cast or dialect.exact != "{}" else name
