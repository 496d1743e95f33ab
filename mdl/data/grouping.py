"""A table's groups: those that the user names, or else those that its cells show."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from pyarrow import ArrowException

from mdl.data.amounts import Amounts
from mdl.data.columns import each_column, load_columns
from mdl.data.groups import copy_groups, groups_by, identifier_groups
from mdl.data.infer import candidates
from mdl.data.raw import RawColumn, Sheet
from mdl.data.table import Cells, Groups, Table, blanks
from mdl.errors import DataError

_UNREADABLE = (DataError, ArrowException, OverflowError, UnicodeError)


def groups_of(
    table: Table, sheet: Sheet, header: Sequence[str], amounts: Amounts, length: int
) -> Groups | None:
    """The sheet has `length` rows, of which the table has some."""
    if amounts.independent:
        return None
    if amounts.group is not None:
        return _named_groups(table, sheet, header, amounts, length)
    inputs, others = dict(table.rows.cells), dict[str, Cells]()
    taken = {*inputs, table.schema.target, *amounts.columns.values()}
    # Loading a column may add notices, which are of no interest if it is not used.
    notices = [*sheet.notices]
    rest = {at: name for at, name in enumerate(header) if name not in taken}
    raws: Sequence[RawColumn] = []
    with suppress(*_UNREADABLE):
        raws = sheet.load([*rest]) if rest else []  # A file is parsed once for each load.
    for place, (at, name) in enumerate(rest.items()):
        with suppress(*_UNREADABLE):
            raw = raws[place] if raws else sheet.load([at])[0]
            cells = candidates(raw.take(table.row_numbers - 1), {})[0].cells
            (others if name in table.schema.ignored else inputs)[name] = cells
    sheet.notices[:] = notices
    subjects = identifier_groups(inputs, others, table.labels)
    # A count is the user's word that equal rows are independent.
    copies = None if table.counts is not None else copy_groups(inputs, table.labels, table.copies)
    # Among copies, any column of many values passes for an identifier.
    are_copies = copies and (not subjects or subjects.count > copies.count / 2)
    return copies if are_copies else subjects


def _named_groups(
    table: Table, sheet: Sheet, header: Sequence[str], amounts: Amounts, length: int
) -> Groups:
    if name := amounts.columns.get("group"):
        raw = load_columns(sheet, header, [name])[name]
    else:
        given = amounts.group
        raw = RawColumn(np.asarray(given) if hasattr(given, "__array__") else given)
        if np.ndim(given) != 1 or len(raw) != length:
            raise DataError(
                f"X has {length:,} rows, but the groups have the shape {np.shape(given)}"
            )
    (words,) = each_column({name or "groups": raw}, lambda _: raw.words).values()
    words = words[table.row_numbers - 1]
    if (is_blank := blanks(words)).any():
        raise DataError(f"row {table.row_numbers[is_blank.argmax()]} has no group; give each one")
    return groups_by(name, words, is_inferred=False)
