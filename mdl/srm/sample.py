"""Arrays or a table, as the points and label codes that the families fit."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdl.data.identifiers import one_row_of_each_group
from mdl.data.schema import Column, Schema
from mdl.data.table import Cells, Floats, Table, Words
from mdl.errors import DataError
from mdl.reading.sources import read_rows
from mdl.srm.classes import Member
from mdl.srm.selection import Selection

Codes: TypeAlias = NDArray[np.intp]

_LEFT_OUT = ("text", "list")


@dataclass(frozen=True, eq=False)
class Encoding:
    """Turns rows into points, by a rule that looks at nothing but the schema and the one row."""

    labels: NDArray[Any]
    width: int
    """The number of input columns."""
    schema: Schema | None = None
    """None for arrays, which are points already."""
    unit_cube: bool = False
    """One axis in [0, 1] a column. Otherwise numbers span [-1, 1] and categories are one-hot."""
    names: tuple[Any, ...] = ()
    """The columns of the data frame that served as an array, if one did."""

    def points(self, X: Any) -> Floats:
        if self.schema is None:
            if self.names and tuple(getattr(X, "columns", self.names)) != self.names:
                raise DataError(f"X must have the columns {list(self.names)}, in that order")
            points = _matrix(X)
            if points.shape[1] != self.width:
                raise DataError(f"X has {points.shape[1]} columns, but the model has {self.width}")
            return points
        columns = _encoded_columns(self.schema)
        rows = read_rows(X, self.schema, [column.name for column in columns])
        return np.column_stack([self._axes(each, rows.cells[each.name]) for each in columns])

    def _axes(self, column: Column, cells: Cells) -> Floats:
        if not isinstance(cells, Words):
            position = _position(column, cells)
            return position if self.unit_cube else 2 * position - 1
        count = len(column.categories)
        codes = cells.indices_in(column.categories)
        if self.unit_cube:
            return (np.where(codes < 0, count, codes) + 0.5) / max(1, count + column.missing)
        return np.asarray(codes[:, None] == np.arange(count), dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Sample:
    encoding: Encoding
    points: Floats
    codes: Codes
    """Indices into `encoding.labels`."""
    assumed: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()

    def need_two_labels(self, family: str) -> None:
        if (count := len(self.encoding.labels)) != 2:
            raise DataError(f"the {family} family needs exactly two labels, not {count}")

    def annotate(self, selection: Selection[Member], loss_name: str) -> Selection[Member]:
        assumed = selection.assumed + self.assumed
        return replace(selection, loss_name=loss_name, assumed=assumed, notices=self.notices)


def read_sample(
    X: ArrayLike | Table, y: ArrayLike | None, labels: ArrayLike | None, unit_cube: bool = False
) -> Sample:
    if isinstance(X, Table):
        if y is not None or labels is not None:
            raise DataError("a table brings its own labels; leave out y and labels")
        sample = _from_table(X, unit_cube)
    elif y is None:
        raise DataError("y is needed unless X is a table")
    else:
        sample = _from_arrays(X, np.asarray(y), labels)
    if len(sample.codes) == 0:
        raise DataError("there are no rows")
    return sample


def _from_arrays(X: Any, y: NDArray[Any], labels: ArrayLike | None) -> Sample:
    points = _matrix(X)
    if y.shape != (len(points),):
        raise DataError(f"X has {len(points)} rows, but y has shape {y.shape}")
    try:
        if np.any(y != y):
            raise DataError("y has a missing label")
        known = np.unique(y if labels is None else np.asarray(labels))
    except TypeError:
        raise DataError("the labels must be of one type, with none missing") from None
    if not (listed := np.isin(y, known)).all():
        raise DataError(f"y has the label {y[~listed].tolist()[0]!r}, which labels does not list")
    assumed = ("No label exists but those seen in the rows.",) if labels is None else ()
    encoding = Encoding(known, points.shape[1], names=tuple(getattr(X, "columns", ())))
    return Sample(encoding, points, np.searchsorted(known, y), assumed)


def _encoded_columns(schema: Schema) -> list[Column]:
    return [column for column in schema.columns if column.kind not in _LEFT_OUT]


def _from_table(table: Table, unit_cube: bool) -> Sample:
    table = one_row_of_each_group(table)
    schema = table.schema
    columns = _encoded_columns(schema)
    if not columns:
        raise DataError("the table has no input column of numbers, dates or categories")
    codes = table.label_indices()
    labels = np.array([table.label_values.get(text, text) for text in schema.labels])
    encoding = Encoding(labels, len(columns), schema, unit_cube)
    inferred = (
        "The schema (kinds, ranges, categories, labels) was fixed before the rows were seen. "
        "It is not declared so, and the bounds do not pay for inferring it."
    )
    ignoring = "The ignored columns were chosen before the rows were seen."
    texts = ", ".join(repr(column.name) for column in schema.columns if column.kind in _LEFT_OUT)
    return Sample(
        encoding,
        encoding.points(table),
        codes,
        (inferred,) * (not schema.declared) + (ignoring,) * bool(schema.ignored),
        (f"Columns of text or lists are left out: {texts}.",) if texts else (),
    )


def _matrix(X: object) -> Floats:
    try:
        points = np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError):
        raise DataError(
            "X must be an array of numbers; for other columns, pass mdl.read_table(X, y)"
        ) from None
    if points.ndim == 1:
        points = points[:, None]
    if points.ndim != 2 or points.shape[1] == 0:
        raise DataError(f"X must have rows and at least one column, but has shape {points.shape}")
    if not np.isfinite(points).all():
        raise DataError("X has a missing or infinite value")
    return points


def _position(column: Column, values: Floats) -> Floats:
    """Where each value lies in the column's range: clipped to [0, 1], the middle if missing."""
    # Halving keeps the differences finite.
    offsets = np.clip(values, column.low, column.high) / 2 - column.low / 2
    extent = column.high / 2 - column.low / 2
    if column.scale == "log":
        offsets, extent = np.log1p(offsets), np.log1p(extent)
    return np.nan_to_num(offsets / (extent or 1), nan=0.5)
