"""What the user is told besides the result, and the remarks that a table can earn."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdl.data.limits import LARGEST_NUMBER, SMALLEST_NUMBER
from mdl.data.readings import any_number_text, is_missing
from mdl.data.schema import Column
from mdl.data.table import Cells, Counts, Floats, Words

_SHOWN = 5
_QUOTED_CHARACTERS = 40
_IDENTIFIER_ROWS = 20
_MISSED_PAIRS = 9
"""Where so many equal pairs are due, about one sample in 10,000 has none."""
_DATE_NAME = re.compile(r"date|day|when|time|_at$|_on$", re.IGNORECASE)
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|key|index|no|number))$|[a-z]I[dD]$")


_EARLIER_ROWS = ContextVar("earlier_rows", default=0)
_HEARD: ContextVar[tuple[list[str], ...]] = ContextVar("notices", default=())


def notify(*notices: str) -> None:
    """Unless logging is set up otherwise, each goes to standard error."""
    for notice in notices:
        logging.getLogger("mdl").warning("%s", notice)
    for heard in _HEARD.get():
        heard.extend(notices)


@contextmanager
def recorded_notices() -> Iterator[list[str]]:
    """A list that gains each notice of this thread, however logging is set up."""
    heard: list[str] = []
    token = _HEARD.set((*_HEARD.get(), heard))
    try:
        yield heard
    finally:
        _HEARD.reset(token)


@contextmanager
def after_rows(count: int) -> Iterator[None]:
    """Within, notices speak of a batch that follows so many rows."""
    token = _EARLIER_ROWS.set(count)
    try:
        yield
    finally:
        _EARLIER_ROWS.reset(token)


@contextmanager
def each_kind_once() -> Iterator[None]:
    """Within, a notice is dropped if it differs from an earlier one only in rows or counts."""
    logger, seen = logging.getLogger("mdl"), set[str]()

    def is_new(record: logging.LogRecord) -> bool:
        known = len(seen)
        seen.add(
            re.sub(
                r"\brows? \d[\d, ]*( and \d[\d,]*( more)?)?|(?<= )\d[\d,.]*",
                "",
                record.getMessage(),
            )
        )
        return len(seen) > known

    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)


def quoted(text: str) -> str:
    return repr(text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + "...")


def some(items: Sequence[str] | NDArray[np.int64]) -> str:
    """The first few texts or row numbers, and how many more there are."""
    shown = [quoted(item) if isinstance(item, str) else str(item) for item in items[:_SHOWN]]
    return ", ".join(shown) + (f" and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else "")


def rows_named(numbers: NDArray[np.int64]) -> str:
    return f"{'row' if len(numbers) == 1 else 'rows'} {some(numbers + _EARLIER_ROWS.get())}"


def by_remark(remarks: Iterable[tuple[str, str]]) -> list[str]:
    """One notice for each distinct remark, naming the columns that it was made of."""
    names_of: dict[str, list[str]] = {}
    for name, remark in remarks:
        names_of.setdefault(remark, []).append(name)
    return [
        f"{'Column' if len(names) == 1 else 'Columns'} {some(names)}: {remark}."
        for remark, names in names_of.items()
    ]


def column_remarks(
    column: Column, cells: Cells, counts: Counts | None, can_ignore: bool
) -> Iterator[str]:
    yield from _lookalikes(column.categories)
    if "\N{REPLACEMENT CHARACTER}" in "".join([column.alphabet, *column.categories]):
        yield "some characters are damaged, and stand as U+FFFD"
    if not isinstance(cells, Words) and _is_beyond_the_language(column, cells):
        yield (
            f"some values lie beyond the language's limit, sizes from {SMALLEST_NUMBER} to "
            f"{LARGEST_NUMBER}, so no threshold can part them; rescale the column"
        )
    if column.kind == "number" and _may_be_day_numbers(column, cells):
        yield "read as numbers; if they are a spreadsheet's day numbers, save them as dates"
    if is_identifier(column, cells, counts):
        yield "every row has its own value" + (
            "; if that is an identifier, ignore the column"
            if can_ignore
            else ", as an identifier has"
        )


def _may_be_day_numbers(column: Column, numbers: Any) -> bool:
    """A spreadsheet counts days from 1900, and a time is a long fraction of whole seconds."""
    if not 2e4 < column.low <= column.high < 6e4:
        return False
    if column.whole:
        return _DATE_NAME.search(column.name) is not None
    return (
        column.decimals > 5 and not (abs(numbers * 86400 - np.rint(numbers * 86400)) > 0.05).any()
    )


def _is_beyond_the_language(column: Column, numbers: Floats) -> bool:
    may_be_tiny = 10.0**-column.decimals < SMALLEST_NUMBER
    is_tiny = may_be_tiny and ((numbers != 0) & (abs(numbers) < SMALLEST_NUMBER)).any()
    return bool(is_tiny) or max(-column.low, column.high) >= LARGEST_NUMBER


def is_identifier(column: Column, cells: Cells, counts: Counts | None) -> bool:
    if (
        column.kind == "list"
        or len(cells) < _IDENTIFIER_ROWS
        or (counts is not None and counts.max() > 1)
    ):
        return False
    if isinstance(cells, Words):
        return len(cells.values) == len(cells)
    # Independent draws from `span` values make at least pairs / span equal pairs on average. So
    # row numbers stand out even with gaps, as after a split or a filter.
    span, pairs = column.high - column.low + 1, comb(len(cells), 2)
    suspect = pairs >= _MISSED_PAIRS * span or _IDENTIFIER_NAME.search(column.name)
    return column.whole and bool(suspect) and len(np.unique(cells)) == len(cells)


def label_remarks(target: str, labels: Sequence[str]) -> Iterator[str]:
    yield from _lookalikes(labels)
    if marks := [label for label in labels if is_missing(label) and label.lower() != "none"]:
        yield f"{some(marks)} counts as a label; only a blank cell means that a row has none"
    if looks_continuous(labels):
        yield (
            f"the target looks continuous, but each of its {len(labels):,} numbers is a label of "
            f"its own; {suggested_cut(target, labels)}, or choose another"
        )


def suggested_cut(target: str, labels: Sequence[str]) -> str:
    texts = (any_number_text(text) for text in labels)
    middle = float(f"{np.median([float(text) for text in texts if text]):.2g}")
    name = target if target.isidentifier() else f"`{target}`"
    return f"give a condition as the target, such as '{name} > {middle:.15g}'"


def looks_continuous(labels: Sequence[str]) -> bool:
    filled = (label for label in labels if not is_missing(label))
    texts = [any_number_text(text) for text in filled]
    whole = all(float(text).is_integer() for text in texts if text)
    return all(texts) and len(texts) > (30 if whole else 10)


def _lookalikes(values: Sequence[str]) -> Iterator[str]:
    first_with: dict[str, str] = {}
    for value in values:
        key = re.sub(r"(?<=\d)\.0+$|\.$", "", unicodedata.normalize("NFKC", value).casefold())
        if first_with.setdefault(key, value) != value:
            yield f"{quoted(first_with[key])} and {quoted(value)} look alike but are kept apart"
            return
