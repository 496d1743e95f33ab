"""Identifiers, which say who a row is and so nothing of new rows, and the groups that they form."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from mdl.data.groups import names_a_row
from mdl.data.notices import is_identifier, notify, some
from mdl.data.schema import FIELD
from mdl.data.splits import independent_rows
from mdl.data.table import Rows, Table

_OVERRULE = "--independent (independent= in Python)"


def without_identifiers(table: Table, wanted: Collection[str]) -> Table:
    """The table without those inputs, unless the user has `wanted` one by name."""
    cells = table.rows.cells
    own = [
        column.name
        for column in table.schema.columns
        if names_a_row(column.name) and column.name not in wanted
        if is_identifier(column, cells[column.name], table.counts)
    ]
    shared = table.groups and table.groups.column
    dropped = {*own, *([shared] if shared in cells and shared not in wanted else [])}
    if not dropped or dropped >= cells.keys():
        return table
    if own:
        notify(
            f"The search leaves out {some(own)}, as that only names each row; {_OVERRULE} keeps it."
        )
    return without_columns(table, {str(name) for name in dropped})


def without_columns(table: Table, names: Collection[str]) -> Table:
    kept = {k: cells for k, cells in table.rows.cells.items() if k.partition(FIELD)[0] not in names}
    return replace(table, schema=table.schema.without(names), rows=Rows(kept, table.rows.count))


def group_notices(table: Table) -> Iterator[str]:
    groups, rows = table.groups, table.rows.count
    if not groups or not groups.is_inferred or groups.count == rows:
        return
    found = f"{rows - groups.count:,} of {rows:,} rows are copies of others, so each set of copies"
    if groups.column:
        found = f"Rows with the same {groups.column!r} are far more alike than others, so each set"
    yield (
        f"{found} is taken as one group, and the {groups.count:,} groups are the evidence. If the "
        f"rows are independent all the same, say {_OVERRULE}."
    )


def one_row_of_each_group(table: Table) -> Table:
    """For a method that needs independent rows. Its bounds are then about a new group."""
    if not table.groups:
        return table
    notify(
        *group_notices(table), "One row of each group is used, so the bounds are about a new group."
    )
    return independent_rows(without_identifiers(table, ()))
