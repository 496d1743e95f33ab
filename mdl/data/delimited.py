"""CSV and its relatives: a search of the top lines for the layout, then pyarrow for the rows."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from mdl.data.header import TOP_RECORDS, Hints, find_header, usual_width
from mdl.data.limits import MAX_CELL_CHARACTERS
from mdl.data.notices import by_remark, quoted
from mdl.data.parts import arrow_file
from mdl.data.raw import RawColumn, Sheet, sheet_of
from mdl.data.readings import tidy
from mdl.errors import DataError

_BLOCK_BYTES = 1 << 24
_TOP_CHARACTERS = 200_000
_TAIL_BYTES = 1000
_SEPARATORS = "\t;|,"
"""A tie goes to the earlier, since commas are the likeliest to stand inside cells."""

_OVERLONG = f"a cell beyond the limit of {MAX_CELL_CHARACTERS:,} characters"
_TAIL = re.compile(rb"(?:[\r\n] *+(?:```|\x1a)? *+)*+\Z")
# In these, S stands for whatever ends a cell.
_PADDING = r'(?<![^S])(?: *+("(?:[^"]++|"")*+")| ++)'
_CELL_OVER_LINES = (
    r'(?:[^"]++|(?<=[^S])"|"(?:[^"\r\n]++|"")*+")*+'
    r'(?:(?P<closed>"(?:[^"]++|"")*+"(?= *(?:[S]|\Z)))|(?P<open>")|\Z)'
)


def delimited_sheet(content: bytes, hints: Hints) -> Sheet:
    """The table in UTF-8 text. The expected names tell a lone column from a title."""
    lines = _top_lines(content)
    first = next((tidy(line) for line in lines if tidy(line)), "")
    start = 0
    if stated := re.match(r'"?sep=([ -~\t])', lines[0] if lines else ""):
        separator, start = stated[1], 1
    elif first.strip('"') in hints.names:
        separator = next((mark for mark in _SEPARATORS if mark not in first), ",")
    else:
        separator = _separator(lines)
    top = _top_records(lines[start:], separator)
    records = [[*map(tidy, record)] for record, _ in top]
    names, size, notices, roles = find_header(records, hints)
    width = _row_width(names, records[size:])
    offset = sum(len(line.encode()) for line in lines[: start + (top[size - 1][1] if size else 0)])
    # pyarrow takes a quote after a space for text, and each of several spaces for a separator.
    is_padded = b'"' in content and b" " in content and b' "' in content
    is_padded = is_padded and bool(_pattern('[S] +"', separator).search(content))
    if is_padded or separator == " ":
        content = content[:offset] + _pattern(_PADDING, separator).sub(rb"\1", content[offset:])
    body = _Body(content, offset, separator, width, len(names), notices)
    sheet = Sheet(names, body.columns, notices, semicolons=separator == ";")
    # A separator at the end of each line makes no column.
    while (
        len(sheet.names) > 1
        and not sheet.names[-1]
        and not any(body.columns([len(sheet.names) - 1])[0].words.values)
    ):
        sheet = replace(sheet, names=sheet.names[:-1])
    return _as_declared(sheet, roles) if roles else sheet


def _as_declared(sheet: Sheet, roles: Sequence[tuple[str, str]]) -> Sheet:
    """Of a file of Orange: the inputs, and then the class."""
    inputs = [at for at, (_, role) in enumerate(roles) if not role]
    order = inputs + [at for at, (_, role) in enumerate(roles) if role in ("class", "c")]
    columns = [
        raw.as_arrow().dictionary_encode() if re.search("^d| ", roles[at][0]) else raw.as_arrow()
        for at, raw in zip(order, sheet.load(order), strict=True)
    ]
    others = [name for at, name in enumerate(sheet.names) if at not in order]
    notices = by_remark((name, "left out, as the file marks it as no input") for name in others)
    return sheet_of([sheet.names[at] for at in order], columns, *sheet.notices, *notices)


def _pattern(source: str, separator: str) -> re.Pattern[bytes]:
    return re.compile(source.replace("S", re.escape(separator) + r"\r\n").encode())


def _top_lines(content: bytes) -> list[str]:
    lines: list[str] = []
    size = 0
    text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    for line in islice(text, 10 * TOP_RECORDS):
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
            raise DataError(f"line 1 has {_OVERLONG}, or a quote that is never closed") from None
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


@dataclass(frozen=True)
class _Body:
    """The rows below the header."""

    content: bytes
    offset: int
    separator: str
    width: int
    header_width: int
    """The certificate charges for this, so it alone says which columns exist."""
    notices: list[str]

    def columns(self, positions: Sequence[int]) -> Sequence[RawColumn]:
        spare = range(self.header_width, self.width)
        read = [*(at for at in positions if at < self.width), *spare] or [0]
        found = dict(zip(read, map(RawColumn, self._cells(read)), strict=True))
        for at in spare:
            if filled := next(filter(None, found[at].words.values), None):
                raise DataError(
                    f"a row has {quoted(filled)} in cell {at + 1}, but the header has "
                    f"{self.header_width} (separated by {self.separator!r})"
                )
        blank = RawColumn(pa.nulls(len(found[read[0]])))
        return [found.get(at, blank) for at in positions]

    def _cells(self, positions: Sequence[int]) -> Sequence[Any]:
        content = self.content
        tail = _TAIL.search(content, max(self.offset - 1, len(content) - _TAIL_BYTES))
        end = tail.start() if tail else len(content)
        self._check_quotes(0, self.offset)
        if end <= self.offset:
            return [pa.nulls(0)] * len(positions)
        with suppress(pa.ArrowInvalid):
            table = self._parse(end, positions, None)
            if b'"' in content:
                # If every line became a row, only the last can have left a quote open.
                last = max(content.rfind(b"\n", 0, end), content.rfind(b"\r", 0, end)) + 1
                is_whole = len(table) == _line_ends(content, self.offset, end) + 1
                self._check_quotes(last if is_whole else self.offset, end)
            return list(table.columns)
        self._check_quotes(self.offset, end)
        uneven = []

        def skip_if_blank(row: Any) -> str:
            if self.width > 1 and not tidy(row.text.replace(self.separator, "").replace('""', "")):
                return "skip"
            uneven.append(row)
            return "error"

        with suppress(pa.ArrowInvalid):
            return list(self._parse(end, positions, skip_if_blank).columns)
        raise self._refusal(uneven[0]) if uneven else DataError(f"a row has {_OVERLONG}")

    def _parse(self, end: int, positions: Sequence[int], on_uneven: Any) -> Any:
        wanted = [*map(str, positions)]
        return arrow_csv.read_csv(
            arrow_file(memoryview(self.content)[self.offset : end]),
            # With threads, the first uneven row to be met need not be the first in the file.
            arrow_csv.ReadOptions(
                column_names=[*map(str, range(self.width))],
                block_size=_BLOCK_BYTES,
                use_threads=on_uneven is None,
            ),
            arrow_csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=b'"' in self.content,
                ignore_empty_lines=self.width > 1,
                invalid_row_handler=on_uneven,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()),
                include_columns=wanted,
                check_utf8=False,
            ),
        )

    def _check_quotes(self, start: int, end: int) -> None:
        """A stray quote would swallow the rows that follow it."""
        doubted = False
        for found in _pattern(_CELL_OVER_LINES, self.separator).finditer(self.content, start, end):
            if found["open"]:
                line = self._line(found.start("open"))
                raise DataError(f"line {line} has a quote that is never closed")
            if (cell := found["closed"]) and not doubted:
                ends = _line_ends(cell, 0, len(cell))
                if doubted := cell.count(self.separator.encode()) >= ends * (self.width - 1) > 0:
                    line = self._line(found.start("closed"))
                    self.notices.append(
                        f"Quotes make one row of lines {line} to {line + ends}; "
                        "if those are rows of their own, remove the quotes."
                    )

    def _refusal(self, row: Any) -> DataError:
        alone = re.compile(rb"(?<![^\r\n])%s(?![^\r\n])" % re.escape(row.text.encode()))
        found = alone.search(self.content, self.offset)
        usual = "the header has" if self.width == self.header_width else "others have"
        return DataError(
            f"line {self._line(found.start() if found else self.offset)} has {row.actual_columns} "
            f"{'cell' if row.actual_columns == 1 else 'cells'}, but {usual} "
            f"{self.width} (separated by {self.separator!r})"
        )

    def _line(self, offset: int) -> int:
        return _line_ends(self.content, 0, offset) + 1


def _line_ends(text: bytes, start: int, end: int) -> int:
    codes = np.frombuffer(text, np.uint8)[start:end]
    ends = codes == ord("\n")
    if b"\r" in text:
        ends[:-1] |= (codes[:-1] == ord("\r")) > ends[1:]
    return int(np.count_nonzero(ends)) + text.endswith(b"\r", start, end)
