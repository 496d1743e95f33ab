"""Cells that hold lists or records, taken apart into plain columns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mdl.data.limits import MAX_FIELDS, MAX_ITEMS, MAX_RECORD_DEPTH
from mdl.data.notices import quoted
from mdl.data.parts import ARROW, is_absent, whole
from mdl.data.readings import tidy
from mdl.data.schema import PLAIN_FIELD
from mdl.errors import DataError

_LISTS = (list, tuple, set, frozenset, np.ndarray)


class Split(NamedTuple):
    """A column of lists."""

    lengths: NDArray[np.int64]
    """Of each row's list, or -1 where it is missing."""
    fields: dict[str, Any]
    """The items of all rows, one after the other, as a column for each field."""
    keys: dict[str, tuple[str, ...]]
    """For each field, the keys that lead to it from its item."""


def shape_of(cells: Any) -> Literal["list", "record"] | None:
    """What all the cells hold that are not missing."""
    if isinstance(cells, ARROW):
        is_list = pa.types.is_nested(cells.type) and hasattr(cells.type, "value_type")
        return "list" if is_list else "record" if pa.types.is_struct(cells.type) else None
    if isinstance(cells, np.ndarray) and cells.dtype != object:
        return None
    filled = (cell for cell in cells if not _is_blank(cell))
    first = next(filled, None)
    if isinstance(first, _LISTS):
        return "list" if all(isinstance(cell, _LISTS) for cell in filled) else None
    is_record = isinstance(first, Mapping) and all(isinstance(cell, Mapping) for cell in filled)
    return "record" if is_record else None


def flattened(keys: tuple[str, ...], cells: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The column itself, or one for each key of its records; each with the keys that lead to it."""
    if shape_of(cells) != "record":
        yield keys, cells
        return
    if len(keys) > MAX_RECORD_DEPTH:
        raise DataError(f"the records of {keys[0]!r} are nested more than {MAX_RECORD_DEPTH} deep")
    for key, column in _by_key(".".join(keys), cells):
        yield from flattened((*keys, key), column)


def _by_key(name: str, cells: Any) -> list[tuple[str, Any]]:
    if isinstance(cells, ARROW):
        return sorted(zip(cells.type.names, cells.flatten(), strict=True), key=lambda f: f[0])
    records = [cell if isinstance(cell, Mapping) else {} for cell in cells]
    if len(keys := set().union(*records)) > MAX_FIELDS:
        whose = f"the records of {name!r}" if name else "the items"
        raise DataError(f"{whose} have {len(keys):,} different keys; the limit is {MAX_FIELDS:,}")
    return [(str(key), [each.get(key) for each in records]) for key in sorted(keys, key=str)]


def split(cells: Any) -> Split:
    """A plain item is a record with one field. A set's items go in the order of their text."""
    if isinstance(cells, ARROW) and shape_of(cells) == "list":
        cells = whole(cells)
        if pa.types.is_map(cells.type):
            cells = cells.cast(pa.list_(cells.type.field(0).type))
        lengths = np.asarray(pc.list_value_length(cells).fill_null(-1), dtype=np.int64)
        _check_lengths(lengths)
        items = cells.flatten()
    else:
        cells = cells.to_pylist() if isinstance(cells, ARROW) else cells
        lengths = np.array([*map(_length, cells)], dtype=np.int64)
        _check_lengths(lengths)
        items = [item for cell in cells if isinstance(cell, _LISTS) for item in _in_order(cell)]
    flat = [*flattened((), items)]
    found = {tidy(".".join(keys)) or PLAIN_FIELD: (keys, column) for keys, column in flat}
    if len(found) < len(flat):
        raise DataError("two fields of its items have the same name")
    return Split(lengths, {n: f[1] for n, f in found.items()}, {n: f[0] for n, f in found.items()})


def _length(cell: Any) -> int:
    if isinstance(cell, _LISTS):
        return len(cell)
    if _is_blank(cell):
        return -1
    raise DataError(f"it must hold lists, but a cell holds {quoted(str(cell))}")


def _is_blank(cell: Any) -> bool:
    return is_absent(cell) or (isinstance(cell, str) and not cell)


def _in_order(cell: Any) -> Sequence[Any]:
    return sorted(cell, key=str) if isinstance(cell, set | frozenset) else cell


def _check_lengths(lengths: NDArray[np.int64]) -> None:
    if (longest := lengths.max(initial=0)) > MAX_ITEMS:
        raise DataError(f"a list has {longest:,} items; the limit is {MAX_ITEMS:,}")
