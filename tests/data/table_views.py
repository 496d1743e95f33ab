"""Tables as plain values that compare with ==."""

import math
from typing import Any

from mdl.data.table import Rows, Table


def cells(rows: Rows, name: str) -> list[Any]:
    listed = rows.cells[name].tolist()
    return [None if isinstance(cell, float) and math.isnan(cell) else cell for cell in listed]


def content(table: Table) -> tuple[object, ...]:
    columns = {name: cells(table.rows, name) for name in table.rows.cells}
    return table.schema, columns, table.labels.tolist()


def told(table: Table) -> str:
    return "\n".join(table.notices)
