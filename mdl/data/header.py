"""Finding the header among the titles and notes at the top of a file, or that there is none."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from mdl.data.notices import quoted
from mdl.data.readings import any_number_text, is_missing, number_text, read_date
from mdl.errors import DataError

Record = Sequence[str]

TOP_RECORDS = 100
"""How many records are looked at."""

_OPTION = "--header-row {} (header_row= in Python)"
_ORANGE_TYPES = {"d", "c", "s", "t", "discrete", "continuous", "string", "time"}
_ORANGE_ROLES = {"", "class", "c", "meta", "m", "ignore", "i", "weight", "w"}
_ENOUGH_ROWS = 10


class Hints(NamedTuple):
    """What is known of a file's header before it is read."""

    row: int | None = None
    """Its number from 1, or 0 if there is none."""
    names: Collection[str] = ()
    """Some that it is expected to have."""


class Header(NamedTuple):
    names: list[str]
    size: int
    """The number of records above the first row of data."""
    notices: list[str]
    roles: Sequence[tuple[str, str]] = ()
    """The type and the role that a file of Orange declares for each column."""


def usual_width(records: Sequence[Record]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many records have it."""
    widths = Counter(len(record) for record in records if len(record) > 1 and any(record))
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(1, 0))


def find_header(records: Sequence[Record], hints: Hints) -> Header:
    """The records are tidy."""
    filled = [at for at, record in enumerate(records) if any(record)]
    if not filled:
        raise DataError("the table is empty")
    if hints.row is not None and hints.row > len(records):
        raise DataError(f"the header cannot be row {hints.row}, as the table ends before it")
    top = [records[at] for at in filled]
    if hints.row == 0:
        return Header(_made_up(top), filled[0], [])
    if hints.row:
        return Header(_names(records[hints.row - 1], records[hints.row :]), hints.row, [])
    skipped, notices = _titles(top), []
    if skipped:
        title = next(filter(None, top[0]))
        lines = "1 line" if skipped == 1 else f"{skipped} lines"
        notices.append(f"Skipped {lines} above the header, starting with {quoted(title)}.")
    at, (first, *below) = filled[skipped], top[skipped:]
    if roles := _orange_roles(records[at + 1 : at + 3], len(first)):
        return Header([*first], at + 3, notices, roles)
    if _is_data(first, below, hints.names):
        names = _made_up(top[skipped:])
        notice = (
            f"The first row looks like data, so the columns are named {names[0]} to {names[-1]}; "
            f"if it is the header, say {_OPTION.format(at + 1)}."
        )
        return Header(names, at, [*notices, notice])
    if len(below) > 2 and _is_second_header(below[0], below[1:]):
        number = filled[skipped + 1] + 1
        raise DataError(
            f"row {number}, which starts with {quoted(next(filter(None, below[0])))}, looks like a "
            f"second header; remove it, or take the names from it with {_OPTION.format(number)}, "
            f"or keep it as data with --header-row {at + 1}"
        )
    if _holds_numbers(first):
        notices.append(
            "The first row was taken for the column names, but it holds numbers; "
            f"if it is data, say {_OPTION.format(0)}."
        )
    if _lacks_row_names(first, below):
        notices.append("The header is one cell short, so the first column is taken as 'rownames'.")
    return Header(_names(first, below), at + 1, notices)


def _made_up(rows: Sequence[Record]) -> list[str]:
    width = usual_width(rows)[0]
    last = max((at for row in rows for at, cell in enumerate(row[:width], 1) if cell), default=1)
    return [f"column_{at}" for at in range(1, last + 1)]


def _names(header: Record, below: Sequence[Record]) -> list[str]:
    return ["rownames", *header] if _lacks_row_names(header, below) else [*header]


def _lacks_row_names(header: Record, below: Sequence[Record]) -> bool:
    """Whether each row starts with a name of its own that the header has no cell for, as in R."""
    rows = [row for row in below if any(row)]
    if len(rows) < 3 or len(header) < 2 or not all(header) or not any(row[-1] for row in rows):
        return False
    is_wider = all(len(row) == len(header) + 1 for row in rows)
    is_named = len({row[0] for row in rows}) == len(rows)
    return is_wider and is_named and not _reads_as_names(rows[0], rows[1:], len(header) + 1)


def _titles(top: Sequence[Record]) -> int:
    width, _ = usual_width(top)
    used = {at for record in top if len(record) == width for at in range(width) if record[at]}
    skipped = 0
    while skipped + 1 < len(top) and _is_title(top[skipped], top[skipped + 1 :], used):
        skipped += 1
    return (
        0
        if _holds_numbers(top[skipped]) and not _holds_numbers(top[0]) and not _is_note(top[0])
        else skipped
    )


def _is_note(record: Record) -> bool:
    return record[0].startswith(("#", "%", "|"))


def _is_title(record: Record, below: Sequence[Record], used: set[int]) -> bool:
    unnamed = {at for at in used if at >= len(record) or not record[at]}
    # An unnamed first column is the index that data frames write.
    if unnamed <= {min(used, default=0)} or (
        _lacks_row_names(record, below) and not _is_note(record)
    ):
        return False
    return (
        2 * len(unnamed) >= len(used)
        or record[0].startswith("#")
        or _reads_as_names(below[0], below[1:], len(used))
    )


def _reads_as_names(record: Record, below: Sequence[Record], count: int) -> bool:
    """Whether the record is words, one for each column, that no later row repeats."""
    return (
        bool(below)
        and len(set(record) - {""}) >= count
        and not any(number_text(cell, "plain") for cell in record)
        and not any(a and a == b for row in below for a, b in zip(record, row, strict=False))
    )


def _holds_numbers(record: Record) -> bool:
    return 2 * sum(number_text(cell, "plain") is not None for cell in record) >= len(record)


def _orange_roles(records: Sequence[Record], width: int) -> list[tuple[str, str]]:
    """Its second row has a type or a list of values for each column, and its third the roles."""
    if len(records) < 2:
        return []
    types, roles = ([*record, *[""] * width][:width] for record in records)
    is_typed = (
        all(each in _ORANGE_TYPES or " " in each for each in types) and {*types} & _ORANGE_TYPES
    )
    is_marked = {*roles} <= _ORANGE_ROLES and ("" in roles or "class" in roles)
    return [*zip(types, roles, strict=True)] if is_typed and is_marked else []


def _quantity(cell: str) -> float | None:
    if text := any_number_text(cell):
        return float(text)
    days = (read_date(cell, reading) for reading in ("day-first", "month-first"))
    return next((day for day in days if day == day), None)


def _likenesses(record: Record, below: Sequence[Record]) -> Iterator[str]:
    """How each filled cell compares with those under it."""
    # A header comes again where files were joined.
    copies = sum(row == record for row in below)
    rows = [row for row in below if row != record or 10 * copies > len(below)]
    for cell, *cells in zip_longest(record, *rows, fillvalue=""):
        known = [each for each in cells if not is_missing(each)]
        if is_missing(cell) or not known:
            continue
        numbers = [number for each in known if (number := _quantity(each)) is not None]
        if len(numbers) < 0.9 * len(known):
            is_repetitive = len(known) >= _ENOUGH_ROWS and 3 * len({*known}) <= len(known)
            yield "same word" if cell in known else "new word" if is_repetitive else "unclear"
        elif (own := _quantity(cell)) is None:
            yield "word over numbers"
        else:
            low, high = min(numbers), max(numbers)
            is_near = low - (reach := 2 * (high - low) + 1) <= own <= high + reach
            yield "near number" if is_near else "far number"


def _is_data(first: Record, below: Sequence[Record], expected: Collection[str]) -> bool:
    if {*first} & {*expected} or _lacks_row_names(first, below):
        return False
    if expected and all(re.fullmatch(r"column_\d+", name) for name in expected):
        return not any(cell.startswith("column_") for cell in first)
    # Data frames number the columns that have no names, and years count up too.
    numbers = [number for cell in first if (number := _quantity(cell)) is not None]
    counts_up = len(numbers) > 2 and numbers == [numbers[0] + at for at in range(len(numbers))]
    found = Counter(_likenesses(first, below))
    if found["word over numbers"] or (counts_up and not found["same word"]):
        return False
    alike = found["same word"] + found["near number"]
    is_usual = not found["new word"] or (found["same word"] and alike >= 3 * found["new word"])
    return bool(is_usual) and len(first) > 1 and 2 * alike >= found.total() > 0


def _is_second_header(second: Record, below: Sequence[Record]) -> bool:
    """A row of units has no label, and so does no harm."""
    found = Counter(_likenesses(second, below))
    is_odd = found["word over numbers"] + found["new word"]
    has_label = bool(second[-1]) or not any(row[-1] for row in below)
    return has_label and is_odd >= 2 and is_odd + found["unclear"] == found.total()
