"""Columns from arrays, lists, dictionaries and data frames."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdl.data.raw import Sheet, ValueColumn, Values, sheet_of
from mdl.data.readings import tidy
from mdl.data.schema import Schema
from mdl.errors import DataError


def with_labels(
    sheet: Sheet, y: Any, target: str | None, ignore: Sequence[str]
) -> tuple[Sheet, str]:
    """The sheet with y as its last column, and that column's name: `target`, or else y's own."""
    if isinstance(y, str):
        raise DataError(f"y holds the labels themselves; to name their column, pass target={y!r}")
    notices = []
    if not target:
        name = getattr(y, "name", None)
        target = tidy(name) if isinstance(name, str) and tidy(name) else "label"
        if (
            isinstance(name, str)
            and target == name
            and target in sheet.names
            and target not in ignore
        ):
            notices.append(f"X has a column named like y, {name!r}; drop it if it is the labels.")
        while target in sheet.names:
            target += "_"
    labels = ValueColumn(_labels(y))
    if len(labels) != (count := len(sheet.load([0])[0])):
        raise DataError(f"X has {count:,} rows, but y has {len(labels):,} labels")
    inputs = [at for at, name in enumerate(sheet.names) if name != target]
    columns = [*sheet.load(inputs), labels]
    names = [*(sheet.names[at] for at in inputs), target]
    return Sheet(names, lambda positions: [columns[at] for at in positions], tuple(notices)), target


def label_values(y: Any) -> dict[str, object]:
    """The user's own value for the text of each label."""
    values = _labels(y)
    words = ValueColumn(values).spell(as_label=True)
    first_rows = np.unique(words.codes, return_index=True)[1]
    return {text: values[row] for text, row in zip(words.values, first_rows, strict=True) if text}


def records_sheet(records: Sequence[Any]) -> Sheet:
    """Rows that map names to values. A name that a row leaves out is missing there."""
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise DataError(f"row {number} does not map column names to values")
    # The fullest row gives the order, so that a gap in the first does not change the last column.
    layouts = {tuple(record) for record in records}
    fullest = max(layouts, key=lambda keys: (len(keys), str(keys)), default=())
    others = sorted(set().union(*layouts) - set(fullest), key=str)
    keys = [*fullest[:-1], *others, *fullest[-1:]]
    return sheet_of([*map(str, keys)], [[record.get(key) for record in records] for key in keys])


def memory_sheet(X: Any, schema: Schema | None) -> Sheet:
    """The columns of X. Those without names take a schema's, by position."""
    sheet, named = _columns(X)
    if schema is None or schema.draft is not None:
        return sheet
    inputs = [column.name for column in schema.columns]
    known = [*inputs, *schema.ignored]
    numbered = _numbered(len(known) + 1)
    learned_unnamed = set(known) <= set(numbered)
    if named and (not learned_unnamed or set(known) & set(sheet.names)):
        return sheet
    if learned_unnamed and set(sheet.names) - {schema.target} == set(known):
        return sheet
    if learned_unnamed and set(_numbered(len(sheet.names))) == set(known):
        return replace(sheet, names=_numbered(len(known)))
    if len(sheet.names) != len(inputs):
        expected = len(known if learned_unnamed else inputs)
        raise DataError(
            f"X has {len(sheet.names)} columns, but {expected} are needed to match them by position"
        )
    return replace(sheet, names=inputs)


def _numbered(count: int) -> list[str]:
    return [f"x{at}" for at in range(count)]


def _columns(X: Any) -> tuple[Sheet, bool]:
    """The columns of X, and whether X named them."""
    if hasattr(X, "collect"):
        X = X.collect()
    if hasattr(X, "toarray"):
        X = X.toarray()
    if hasattr(X, "to_pydict"):
        X = X.to_pydict()
    if isinstance(X, Mapping):
        if X and all(np.isscalar(cell) or not np.iterable(cell) for cell in X.values()):
            raise DataError("X maps names to single cells; for one row, pass [row]")
        keys, columns = list(X), [_values(column) for column in X.values()]
    elif hasattr(X, "columns"):
        keys = list(X.columns)
        series = [column for _, column in X.items()] if hasattr(X, "items") else X.get_columns()
        columns = [*map(_values, series)]
    elif getattr(getattr(X, "dtype", None), "names", None):
        keys, columns = list(X.dtype.names), [_values(X[name]) for name in X.dtype.names]
    else:
        rows = _values(X)
        if len(rows) and isinstance(rows[0], Mapping):
            return records_sheet(list(rows)), True
        columns = _transposed(rows)
        keys = list(range(len(columns)))
    for key, column in zip(keys, columns, strict=True):
        if len(column) != len(columns[0]):
            raise DataError(
                f"column {key!r} has {len(column)} cells, but {keys[0]!r} has {len(columns[0])}"
            )
    named = keys != list(range(len(keys)))
    return sheet_of([*map(str, keys)] if named else _numbered(len(keys)), columns), named


def _transposed(rows: Values) -> list[Values]:
    if isinstance(rows, np.ndarray) and rows.ndim == 2:
        return list(rows.T)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list | tuple | np.ndarray):
            raise DataError("X must have two dimensions: a list of rows, also for one row")
        if len(row) != len(rows[0]):
            raise DataError(f"row {number} has {len(row)} cells, but row 1 has {len(rows[0])}")
    return list(zip(*rows, strict=True))


def _values(source: Any) -> Values:
    if np.ma.isMaskedArray(source):
        return np.where(np.ma.getmaskarray(source), None, source.data.astype(object))  # type: ignore[call-overload,no-any-return]
    if hasattr(source, "to_list"):
        # A series of whole numbers with gaps would turn into floats as an array.
        if str(source.dtype).lower().startswith("float") or (
            isinstance(source.dtype, np.dtype) and source.dtype.kind in "iubM"
        ):
            return np.asarray(source)
        return list(source.to_list())
    if hasattr(source, "__array__") and np.ndim(array := np.asarray(source)):
        return array
    if isinstance(source, str | bytes | np.ndarray) or not isinstance(source, Iterable):
        raise DataError(f"expected a sequence of values, not a {type(source).__name__}")
    return list(source)


def _labels(y: Any) -> Values:
    values = _values(y)
    if isinstance(values, np.ndarray) and values.ndim > 1:
        if values.shape[1:] != (1,):
            raise DataError(f"y must hold one label for each row, but its shape is {values.shape}")
        return values[:, 0]
    return values
