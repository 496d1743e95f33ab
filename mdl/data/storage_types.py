"""How a source holds a column's cells, where a database would read them otherwise than we do."""

import re
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from mdl.data.raw import RawColumn
from mdl.data.readings import zone_of
from mdl.data.schema import Column

_PLAIN_NUMBER = r"^(-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)?$"
_PLAIN_DATE = r"^(\d{4}-\d\d-\d\d([T ][0-9:.]+)?)?$"
_PADDED = r"^[\s\p{Z}]|[\s\p{Z}]$|[\x{A0}\p{Mn}]|\r\n"


def with_storage(column: Column, raw: RawColumn, keys: tuple[str, ...]) -> Column:
    stored = "" if column.kind == "list" else _storage(column, raw)
    is_same = (stored, keys) == (column.stored, column.keys)
    return column if is_same else replace(column, stored=stored, keys=keys)


def _storage(column: Column, raw: RawColumn) -> str:
    held = [part.array.type for part in raw.parts if not pa.types.is_null(part.array.type)]
    texts = [part.array for part in raw.parts if pa.types.is_string(part.array.type)]
    if column.kind in ("category", "text"):
        if any(_any(array, _PADDED) for array in texts):
            return "padded"
        is_typed = column.reading == "plain" and held and not texts
        return "typed" if is_typed and not any(map(pa.types.is_boolean, held)) else ""
    if column.kind == "date":
        return _date_storage(raw, held, texts)
    if any(pa.types.is_duration(one) or pa.types.is_interval(one) for one in held):
        return "duration"
    is_spelled = any(_any(array, _PLAIN_NUMBER, False) for array in texts)
    if is_spelled or any(map(pa.types.is_boolean, held)) or (texts and column.reading != "plain"):
        return "spelled"
    return "floats" if any(map(pa.types.is_floating, held)) else ""


def _date_storage(raw: RawColumn, held: list[Any], texts: list[Any]) -> str:
    zones = {one.tz for one in held if pa.types.is_timestamp(one) and one.tz}
    if any(_any(array, _PLAIN_DATE, False) for array in texts):
        zones |= {*filter(None, map(zone_of, raw.words.values))}
        if not zones:
            return "spelled"
    if len(zones) > 1:
        return "zones"
    return "".join(f"zone {re.sub('(?i)^z$', 'UTC', zone)}" for zone in zones)


def _any(strings: Any, pattern: str, matches: bool = True) -> bool:
    found = pc.match_substring_regex(pc.unique(strings), pattern)
    return bool(pc.any(found if matches else pc.invert(found)).as_py())
