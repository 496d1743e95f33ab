"""Columns from files. The content tells the format, so standard input needs no hint."""

import json
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Collection
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import chardet

from mdl.data.archives import FAULTS, unpacked
from mdl.data.delimited import delimited_sheet
from mdl.data.excel import excel_sheet
from mdl.data.header import TOP_RECORDS, Hints
from mdl.data.memory import records_sheet
from mdl.data.parquet import is_parquet, parquet_sheet
from mdl.data.parts import Digits, Numeral
from mdl.data.raw import Sheet
from mdl.data.statistical import arff_sheet, is_arff, statistical_sheet
from mdl.errors import DataError, check_type
from mdl.options import check_whole

_SURE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")
# Not cp1250: chardet would take the £, ñ and ² of many Western files for its letters.
_CODE_PAGES = ("cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256")
_UNSURE = (*_CODE_PAGES, "cp932", "cp949", "gb18030", "big5hkscs", "utf-16-le", "utf-16-be")
_guess = partial(chardet.detect, include_encodings=_SURE + _UNSURE, compat_names=False)
_SAMPLE_BYTES, _CONTEXT_BYTES = 100_000, 200
_BEYOND_ASCII = re.compile(rb"(?<![^\r\n])[^\r\n\x80-\xff]*+[\x80-\xff][^\r\n]*+[\r\n]?")
_NAME_IT = "name the encoding with --encoding (encoding= in Python)"


class FileOptions(NamedTuple):
    """What a user may say of how a file is to be read."""

    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None


def file_sheet(source: str | Path, expected: Collection[str], options: FileOptions) -> Sheet:
    """The columns of a file, or of standard input for "-"."""
    try:
        content = unpacked(sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes())
    except FAULTS as error:
        cause = getattr(error, "strerror", None) or error
        raise DataError(f"cannot read {str(source)!r}: {cause}") from None
    return content_sheet(content, str(source), expected, options)


def content_sheet(
    content: bytes, source: str, expected: Collection[str], options: FileOptions
) -> Sheet:
    encoding, sheet, header_row = options
    check_type("encoding", encoding, str | None, "a name")
    check_type("sheet", sheet, str | None, "a name")
    if header_row is not None:
        check_whole("header_row", header_row, 0, TOP_RECORDS - 1)
    hints = Hints(None if header_row is None else int(header_row), expected)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return excel_sheet(content, sheet, hints)
    if sheet is not None:
        raise DataError(f"{source!r} is no Excel workbook, so it has no sheet {sheet!r}")
    if is_parquet(content):
        return parquet_sheet(content)
    if found := statistical_sheet(content, encoding):
        return found
    guess = None if encoding else _guess(_telling(content))["encoding"]
    # chardet calls a short text with a control character binary, and names no encoding.
    text = content if guess == "ascii" else _as_utf8(content, encoding or guess or "utf-8")
    is_json = re.match(rb'\s*(\[\s*)?\{\s*["}]', text)
    read = _json_sheet if is_json else arff_sheet if is_arff(text) else None
    found = read(text) if read else delimited_sheet(text, hints)
    if guess in _UNSURE and text != content:
        notice = f"The encoding was guessed to be {guess}; if letters look wrong, {_NAME_IT}."
        found.notices.insert(0, notice)
    return found


def _telling(content: bytes) -> bytes:
    """The part that tells the encoding. Lines of plain ASCII would crowd out those that do."""
    top = content[:_SAMPLE_BYTES]
    if b"\0" in top or content.isascii():
        return top
    lines = islice(_BEYOND_ASCII.finditer(content), _SAMPLE_BYTES // 100)
    return top[:_CONTEXT_BYTES].decode("ascii", "ignore").encode() + b"".join(m[0] for m in lines)


def _as_utf8(content: bytes, encoding: str) -> bytes:
    try:
        text = content.decode(encoding)
        return (content if encoding == "utf-8" else text.encode()).removeprefix(BOM_UTF8)
    except LookupError:
        raise DataError(f"there is no text encoding {encoding!r}") from None
    except UnicodeError:
        raise DataError(
            f"the file is no text in {encoding}, nor in a format that mdl reads; {_NAME_IT}"
        ) from None


def _json_sheet(content: bytes) -> Sheet:
    is_array = content.lstrip().startswith(b"[")
    # Numbers stay text, so that close ones stay apart.
    decoder = json.JSONDecoder(parse_float=Numeral, parse_int=Digits)
    records: list[object] = []
    for number, line in enumerate([content] if is_array else content.splitlines(), 1):
        if not line.strip():
            continue
        try:
            value = decoder.decode(line.decode())
        except json.JSONDecodeError as error:
            number += error.lineno - 1
            raise DataError(f"line {number} is not valid JSON: {error.msg}") from None
        except RecursionError:
            raise DataError(f"line {number} is nested too deeply") from None
        records += value if is_array else [value]
    return records_sheet(records)
