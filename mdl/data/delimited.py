"""CSV and its relatives. The standard library defines the result; pyarrow speeds up large files."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from mdl.data.header import TOP_RECORDS, find_header, usual_width
from mdl.data.limits import MAX_CELL_CHARACTERS
from mdl.data.notices import quoted
from mdl.data.raw import RawColumn, Sheet, ValueColumn
from mdl.data.readings import tidy
from mdl.errors import DataError

LARGE_BYTES = 200_000
_TOP_CHARACTERS = 200_000
_SEPARATORS = "\t;|,"
"""A tie goes to the earlier, since commas are the likeliest to stand inside cells."""


def delimited_sheet(content: bytes, expected: Collection[str]) -> Sheet:
    """The table in UTF-8 text. `expected` names tell a lone column from a title."""
    lines = _top_lines(content)
    first = next((tidy(line) for line in lines if tidy(line)), "")
    start = 0
    if stated := re.match(r'"?sep=([ -~\t])', lines[0] if lines else ""):
        separator, start = stated[1], 1
    elif first.strip('"') in expected:
        separator = next((mark for mark in _SEPARATORS if mark not in first), ",")
    else:
        separator = _separator(lines)
    top = _top_records(lines[start:], separator)
    records = [[*map(tidy, record)] for record, _ in top]
    if not any(map(any, records)):
        raise DataError("the table is empty")
    position, notices = find_header(records)
    names = records[position]
    width = _row_width(names, records[position + 1 :])
    skipped = lines[: start + top[position][1]]
    offset = sum(len(line.encode()) for line in skipped)
    body = _Body(content, offset, len(skipped), separator, width, len(names))
    return Sheet(names, body.columns, notices, semicolons=separator == ";")


def _lines(content: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")


def _top_lines(content: bytes) -> list[str]:
    lines: list[str] = []
    size = 0
    for line in islice(_lines(content), 10 * TOP_RECORDS):
        lines.append(line)
        size += len(line)
        if size > _TOP_CHARACTERS and len(lines) >= 10:
            break
    return lines


def _top_records(lines: Sequence[str], separator: str) -> list[tuple[list[str], int]]:
    """Records, each with the line on which it ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    top = []
    try:
        for record in islice(reader, TOP_RECORDS):
            top.append((record, reader.line_num))
    except csv.Error:
        # Under the wrong separator a wide row is one overlong cell.
        if not top and separator in lines[0]:
            raise _overlong(1) from None
    return top


def _separator(lines: Sequence[str]) -> str:
    def agreement(separator: str) -> int:
        if not any(separator in line for line in lines):
            return 0
        records = [
            record for record, _ in _top_records(lines, separator) if "".join(record).strip()
        ]
        split = sum(len(record) > 1 for record in records)
        return usual_width(records)[1] if 2 * split >= len(records) else 0

    scores = [*map(agreement, _SEPARATORS)]
    if max(scores):
        return _SEPARATORS[scores.index(max(scores))]
    return " " if agreement(" ") > 1 and not any("," in line for line in lines) else ","


def _row_width(header: list[str], below: Sequence[list[str]]) -> int:
    """The cells in each row: as in the header, unless only trailing separators differ."""
    width, count = usual_width(below)
    spare = header[width:] + [cell for record in below for cell in record[len(header) :]]
    return width if count and not any(spare) else len(header)


def _overlong(line: int) -> DataError:
    return DataError(
        f"line {line} has a cell of over {MAX_CELL_CHARACTERS:,} characters, which is the limit, "
        "or a quote that is never closed"
    )


@dataclass(frozen=True)
class _Body:
    """The rows below the header."""

    content: bytes
    offset: int
    lines_above: int
    separator: str
    width: int
    header_width: int
    """The certificate charges for this, so it alone says which columns exist."""

    def columns(self, positions: Sequence[int]) -> Sequence[RawColumn]:
        spare = range(self.header_width, self.width)
        read = [*(at for at in positions if at < self.width), *spare] or [0]
        found = dict(zip(read, self._cells(read), strict=True))
        for at in spare:
            if filled := next(filter(None, found[at].words.values), None):
                raise DataError(
                    f"a row has {quoted(filled)} in cell {at + 1}, but the header has "
                    f"{self.header_width} (separated by {self.separator!r})"
                )
        count = len(found[read[0]])
        return [found[at] if at in found else ValueColumn([""] * count) for at in positions]

    def _cells(self, positions: Sequence[int]) -> Sequence[RawColumn]:
        if len(self.content) > LARGE_BYTES and self.width > 1:
            from mdl.data.arrow import csv_columns

            if not self._arrow_would_differ():
                body = memoryview(self.content)[self.offset :]
                if columns := csv_columns(body, self.separator, self.width, positions):
                    return columns
            # Rewriting takes a tenth of the memory that a Python string per cell would.
            regular = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="")
            csv.writer(regular).writerows(self._records())
            regular.seek(0)
            if columns := csv_columns(regular.buffer.read(), ",", self.width, positions):
                return columns
        records = list(self._records())
        return [ValueColumn([record[at] for record in records]) for at in positions]

    def _arrow_would_differ(self) -> bool:
        """pyarrow skips no spaces before a cell, and lets an open quote run to the end."""
        if self.separator == " " or b'"' not in self.content:
            return self.separator == " "
        return self.content.count(b'"') % 2 == 1 or f'{self.separator} "'.encode() in self.content

    def _records(self) -> Iterator[list[str]]:
        lines = _lines(self.content[self.offset :]).readlines()
        while lines and lines[-1].strip(" \r\n") in ("", "```", "\x1a"):
            lines.pop()
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        start = 0
        try:
            for record in reader:
                if reader.line_num > start + 1 or reader.line_num == len(lines):
                    self._check_quotes(lines[start : reader.line_num], start)
                if len(record) == self.width:
                    yield record
                elif any(map(tidy, record)):
                    usual = "the header has" if self.width == self.header_width else "others have"
                    raise DataError(
                        f"line {self.lines_above + start + 1} has {len(record)} "
                        f"{'cell' if len(record) == 1 else 'cells'}, but {usual} "
                        f"{self.width} (separated by {self.separator!r})"
                    )
                elif self.width == 1:
                    yield [""]
                start = reader.line_num
        except csv.Error:
            raise _overlong(self.lines_above + start + 1) from None

    def _check_quotes(self, lines: list[str], start: int) -> None:
        """A stray quote would swallow the rows that follow it."""
        try:
            next(csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True))
        except csv.Error:
            if len(lines) > 1 or lines[0].count('"') % 2:
                line = self.lines_above + start + 1
                raise DataError(f"line {line} has a quote that is never closed") from None
