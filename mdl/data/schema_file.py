"""A schema as plain data, for model files, and as TOML, for people."""

import json
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from mdl.data.limits import MAX_COLUMNS, MAX_LABELS, MAX_LIST_DEPTH
from mdl.data.schema import (
    FIELD,
    READINGS_BY_KIND,
    Column,
    Hidden,
    PartialSchema,
    Schema,
    short_name,
)
from mdl.errors import DataError, suggestion

_DETAILS = {
    "number": ("missing", "low", "high", "decimals", "scale"),
    "date": ("missing", "low", "high"),
    "category": ("missing", "categories"),
    "text": ("missing", "alphabet", "categories"),
    "list": ("missing", "low", "high", "fields"),
}
_OPTIONAL = {"number": ("float32", "stand_ins", "quantity"), "date": ("times", "first_year")}
"""Details that are written only where they differ from their defaults."""
_READINGS = {**READINGS_BY_KIND, "list": ("plain",)}
_DEFAULTS = Column("", "number")
_MOST_STAND_INS = 100
_ALL_READINGS = sorted({reading for readings in READINGS_BY_KIND.values() for reading in readings})
_MAX_DECIMALS = 340

_PREAMBLE = """\
# Change a column's kind or reading, and pass this file back with --schema.
#   number    reading: plain (1,234.5) or decimal-comma (1.234,5)
#   date      reading: plain (2024-01-31), day-first or month-first
#   category  reading: plain or true-false
#   text
#   list      with the fields of its items under [columns.NAME.fields.FIELD]
# What you leave out is inferred. To drop a column, add its name to `ignored`.
# Set `declared` to true only if all of this was fixed without seeing the rows.
"""


def _is_texts(value: Any) -> bool:
    is_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return is_list and len(set(value)) == len(value)


def _is_bound(value: Any) -> bool:
    return type(value) is date or (type(value) in (int, float) and abs(value) <= sys.float_info.max)


def _is_codes(value: Any) -> bool:
    is_list = isinstance(value, list) and all(_is_bound(v) and type(v) is not date for v in value)
    return is_list and len(set(value)) == len(value) <= _MOST_STAND_INS


def _is_quantity(value: Any) -> bool:
    if not isinstance(value, list) or len(value) != 3 or not _is_codes(value[:1]):
        return False
    low, high, scale = value
    return _is_codes([high]) and low <= high and scale in ("linear", *["log"] * (low >= 0))


_Rule = tuple[str, Callable[[Any], bool]]
_TEXT: _Rule = ("a string", lambda value: isinstance(value, str))
_TEXTS: _Rule = ("a list of different strings", _is_texts)
_TRUTH: _Rule = ("true or false", lambda value: isinstance(value, bool))
_BOUND: _Rule = ("a finite number or a date", _is_bound)


def _one_of(choices: Sequence[str]) -> _Rule:
    return f"one of {', '.join(choices)}", lambda value: value in choices


_SCHEMA_RULES: Mapping[str, _Rule] = {
    "target": _TEXT,
    "labels": _TEXTS,
    "ignored": _TEXTS,
    "declared": _TRUTH,
    "columns": ("a collection of columns", lambda value: isinstance(value, list | dict)),
}
_COLUMN_RULES: Mapping[str, _Rule] = {
    "name": _TEXT,
    "kind": _one_of(list(_DETAILS)),
    "reading": _one_of(_ALL_READINGS),
    "missing": _TRUTH,
    "float32": _TRUTH,
    "categories": _TEXTS,
    "alphabet": _TEXT,
    "low": _BOUND,
    "high": _BOUND,
    "decimals": (
        f"a whole number from 0 to {_MAX_DECIMALS}",
        lambda value: type(value) is int and 0 <= value <= _MAX_DECIMALS,
    ),
    "scale": _one_of(["linear", "log"]),
    "times": _TRUTH,
    "first_year": ("a year", lambda value: type(value) is int and 1 <= value <= 9900),
    "stand_ins": (f"a list of up to {_MOST_STAND_INS} different numbers", _is_codes),
    "quantity": ('a list such as [0, 60, "linear"]', _is_quantity),
    "fields": _SCHEMA_RULES["columns"],
}


def schema_to_dict(schema: Schema) -> dict[str, Any]:
    return {
        "target": schema.target,
        "labels": list(schema.labels),
        "ignored": list(schema.ignored),
        "declared": schema.declared,
        "columns": [_column_to_dict(column) for column in schema.columns],
    } | ({"withheld": [*map(_column_to_dict, schema.withheld)]} if schema.withheld else {})


def _column_to_dict(column: Column) -> dict[str, Any]:
    keys = ("name", "kind", "reading", *_DETAILS[column.kind])
    optional = (
        k for k in _OPTIONAL.get(column.kind, ()) if getattr(column, k) != getattr(_DEFAULTS, k)
    )
    entry = {key: getattr(column, key) for key in (*keys, *optional)}
    entry["name"] = short_name(column.name)
    if column.kind == "list":
        entry["fields"] = [*map(_column_to_dict, column.fields)]
    if column.stored:
        entry["stored"] = column.stored
    if column.keys:
        entry["keys"] = column.keys
    if column.is_hidden:
        shown = [at for at, text in enumerate(column.categories) if not isinstance(text, Hidden)]
        entry["hidden"] = {"count": len(column.categories), "shown": shown}
        entry["hidden"]["alphabet"] = column.alphabet
        if "categories" in entry:
            entry["categories"] = [column.categories[at] for at in shown]
    return {key: list(value) if isinstance(value, tuple) else value for key, value in entry.items()}


def reading_entry(column: Column) -> dict[str, Any]:
    """The part of a column's entry that a user may have chosen, and that holds for other rows."""
    entry: dict[str, Any] = {"kind": column.kind, "reading": column.reading}
    if column.kind == "date":
        entry["first_year"] = column.first_year
    if column.kind == "number":
        entry["stand_ins"] = column.stand_ins
    return entry | {"fields": {short_name(f.name): reading_entry(f) for f in column.fields}}


def _stored_column(entry: Any, scope: str = "") -> Column:
    """A model's file says a little more of a column than a person's schema can."""
    if not isinstance(entry, dict):
        return _complete_column(entry)
    column = _complete_column(
        {k: v for k, v in entry.items() if k not in ("stored", "keys", "hidden")}, scope
    )
    column = replace(column, stored=str(entry.get("stored", "")), keys=tuple(entry.get("keys", ())))
    if not (hidden := entry.get("hidden")):
        return column
    shown = dict(zip(hidden["shown"], column.categories, strict=True))
    categories = tuple(shown.get(at, Hidden.at(at)) for at in range(hidden["count"]))
    return replace(column, categories=categories, alphabet=hidden["alphabet"], is_hidden=True)


def schema_from_dict(content: Any) -> Schema:
    """The inverse of `schema_to_dict`. Anything incomplete or inconsistent is refused."""
    rules = {**_SCHEMA_RULES, "withheld": _SCHEMA_RULES["columns"]}
    _check(content, rules, "the schema", required=list(_SCHEMA_RULES))
    withheld = tuple(map(_stored_column, content.get("withheld", ())))
    columns = tuple(map(_stored_column, content["columns"]))
    labels, ignored = tuple(sorted(content["labels"])), tuple(content["ignored"])
    if not 1 <= len(labels) <= MAX_LABELS:
        raise DataError(f"the schema must list from 1 to {MAX_LABELS:,} labels")
    if len(columns) > MAX_COLUMNS:
        raise DataError(f"the schema has {len(columns):,} columns; the limit is {MAX_COLUMNS:,}")
    names = Counter((content["target"], *ignored, *(column.name for column in columns)))
    if repeated := [name for name, count in names.items() if count > 1]:
        raise DataError(f"the schema names the column {repeated[0]!r} twice")
    return Schema(columns, content["target"], labels, ignored, content["declared"], withheld)


def _check(entry: Any, rules: Mapping[str, _Rule], where: str, required: Sequence[str]) -> None:
    if not isinstance(entry, dict):
        raise DataError(f"{where} must be a table of keys and values")
    for key, value in entry.items():
        if key not in rules:
            raise DataError(f"{where} has the unknown key {key!r}{suggestion(str(key), rules)}")
        expected, holds = rules[key]
        if not holds(value):
            raise DataError(f"in {where}, {key!r} must be {expected}")
    for key in required:
        if key not in entry:
            raise DataError(f"{where} must give {key!r}")


def _place(name: object) -> str:
    return f"the schema's column {name!r}"


def _complete_column(entry: Any, scope: str = "") -> Column:
    where = _place(entry["name"]) if isinstance(entry, dict) and "name" in entry else "a column"
    _check(entry, _COLUMN_RULES, where, required=["name", "kind"])
    kind, reading = entry["kind"], entry.get("reading", "plain")
    if reading not in _READINGS[kind]:
        raise DataError(f"{where} is a {kind}, which has no reading {reading!r}")
    keys = ("name", "kind", "reading", *_DETAILS[kind], *_OPTIONAL.get(kind, ()))
    if foreign := [key for key in entry if key not in keys]:
        raise DataError(f"{where} is a {kind}, which has no {foreign[0]!r}")
    _check(entry, _COLUMN_RULES, where, required=_DETAILS[kind])
    column = Column(
        scope + entry["name"], kind, reading=reading, float32=entry.get("float32", False)
    )
    column = with_details(column, entry)
    if kind == "list":
        if scope.count(FIELD) == MAX_LIST_DEPTH:
            raise DataError(f"{where} is a list nested more than {MAX_LIST_DEPTH} deep")
        fields = _checked(given).values() if isinstance(given := entry["fields"], dict) else given
        column = replace(
            column, fields=tuple(_stored_column(f, column.name + FIELD) for f in fields)
        )
    if column.low > column.high:
        raise DataError(f"in {where}, 'low' is above 'high'")
    if kind == "date" and not all(map(_is_day, (column.low, column.high))):
        raise DataError(f"in {where}, 'low' and 'high' must be dates")
    return column


def _is_day(ordinal: float) -> bool:
    return ordinal.is_integer() and 1 <= ordinal <= date.max.toordinal()


def with_details(column: Column, entry: Mapping[str, Any]) -> Column:
    """The column with those values of a checked entry that belong to its kind."""
    keys = {*_DETAILS[column.kind], *_OPTIONAL.get(column.kind, ())} - {"fields", "float32"}
    details = {key: entry[key] for key in keys if key in entry}
    for key, value in details.items():
        if key in ("low", "high"):
            details[key] = float(value.toordinal() if isinstance(value, date) else value)
        elif key == "categories":
            details[key] = tuple(sorted(value))
        elif key == "stand_ins":
            details[key] = tuple(sorted(map(float, value)))
        elif key == "quantity":
            details[key] = float(value[0]), float(value[1]), value[2]
        elif key == "alphabet":
            details[key] = "".join(sorted(set(value)))
    column = replace(column, **details)
    if column.scale == "log" and column.low < 0:
        raise DataError(f"{_place(column.name)} has a log scale, so 'low' must not be negative")
    return column


def read_schema(path: str | Path) -> Schema | PartialSchema:
    """A TOML schema. Unless it is declared it is partial, and reading a table completes it."""
    try:
        content = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise DataError(f"cannot read the schema {str(path)!r}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise DataError(f"the schema {str(path)!r} is not valid TOML: {error}") from None
    _check(content, _SCHEMA_RULES, "the schema", required=[])
    entries, ignored = content.get("columns", {}), content.get("ignored", [])
    entries = _checked(entries)
    dropped = [entries.pop(name) for name in ignored if name in entries]
    if content.get("declared"):
        columns = {"columns": [*entries.values()], "withheld": [*filter(_is_complete, dropped)]}
        return schema_from_dict(content | {"ignored": ignored} | columns)
    partial = {name: _without_leftovers(entry) for name, entry in entries.items()}
    for entry in partial.values():
        if entry.get("kind", "list") != "list" and all(
            key in entry for key in _DETAILS[entry["kind"]]
        ):
            _complete_column(entry)
    labels = tuple(sorted(content.get("labels", ())))
    return PartialSchema(content.get("target", ""), labels, tuple(ignored), partial)


def _checked(entries: Any) -> dict[str, Any]:
    """The entries of columns or of fields, each with its name."""
    if not isinstance(entries, dict):
        raise DataError("the schema must give each column as [columns.NAME]")
    for name, entry in entries.items():
        _check(entry, _COLUMN_RULES, _place(name), required=[])
        _checked(entry.get("fields", {}))
    return {name: entry | {"name": name} for name, entry in entries.items()}


def _is_complete(entry: Any) -> bool:
    try:
        return bool(_complete_column(entry))
    except DataError:
        return False


def _without_leftovers(entry: dict[str, Any]) -> dict[str, Any]:
    """Drops what a change of kind has left behind."""
    if "kind" not in entry:
        return entry
    kind = entry["kind"]
    keys = {"name", "kind", *_DETAILS[kind], *_OPTIONAL.get(kind, ())}
    if entry.get("reading") in _READINGS[kind]:
        keys.add("reading")
    keys -= {key for key in ("low", "high") if isinstance(entry.get(key), date) != (kind == "date")}
    return {key: value for key, value in entry.items() if key in keys}


def schema_to_toml(schema: Schema) -> str:
    """Always undeclared, since only the user can vouch that the rows were not seen."""
    content = schema_to_dict(replace(schema, declared=False, withheld=()))
    entries = content.pop("columns")
    lines = [_PREAMBLE, *(f"{key} = {_toml_value(value)}" for key, value in content.items())]
    return "\n".join([*lines, *_toml_tables("columns", entries)]) + "\n"


def _toml_tables(path: str, entries: Sequence[dict[str, Any]]) -> Iterator[str]:
    for entry in entries:
        table, fields = f"{path}.{toml_key(entry.pop('name'))}", entry.pop("fields", ())
        yield from ("", f"[{table}]")
        entry = {key: value for key, value in entry.items() if key not in ("stored", "keys")}
        if entry["reading"] == "plain":
            del entry["reading"]
        if entry["kind"] == "date":
            entry |= {key: date.fromordinal(int(entry[key])) for key in ("low", "high")}
        yield from (f"{key} = {_toml_value(value)}" for key, value in entry.items())
        yield from _toml_tables(f"{table}.fields", fields)


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml_value(name)


def _toml_value(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, list):
        return f"[{', '.join(map(_toml_value, value))}]"
    # JSON's strings, lists and truth values are TOML too, once DEL is escaped.
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(r"[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", text)
