"""Columns from a sheet of an Excel workbook."""

import io
from dataclasses import replace
from typing import Any

from mdl.data.header import TOP_RECORDS, Hints, find_header
from mdl.data.limits import EXACT_WHOLE_LIMIT
from mdl.data.notices import quoted, some
from mdl.data.raw import RawColumn, Sheet, sheet_of
from mdl.errors import DataError

_ERRORS = {"Div0": "#DIV/0!", "Value": "#VALUE!", "Ref": "#REF!", "Name": "#NAME?"}
_ERRORS |= {"Num": "#NUM!", "Null": "#NULL!"}


def excel_sheet(content: bytes, wanted: str | None, hints: Hints) -> Sheet:
    rows, notices, others = _rows(content, wanted, hints)
    top = [[text or "" for text in RawColumn(row).words.tolist()] for row in rows[:TOP_RECORDS]]
    names, size, on_header, _ = find_header(top, hints)
    columns = [[*map(_cell, column[size:])] for column in zip(*rows, strict=True)]
    # A sheet is as wide as its widest row, but the certificate charges for the header alone.
    width = max((at for at, name in enumerate(names, 1) if name), default=0)
    if any(any(RawColumn(column).words.values) for column in columns[width:]):
        notices.append("Cells to the right of the header were left out; name a column to use it.")
    notices += [f"{others[:1].upper()}{others[1:]}."] * bool(others)
    return replace(sheet_of(names[:width], columns[:width], *on_header, *notices), hint=others)


def _cell(cell: Any) -> Any:
    """Excel holds every number as a float, but shows the label 1.0 as 1."""
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < EXACT_WHOLE_LIMIT
    return int(cell) if is_whole else None if cell == "" else cell


def _is_table(rows: list[list[Any]], hints: Hints) -> bool:
    """Unlike a sheet of notes, which has a line or two, or one cell to a line."""
    filled = sum(sum(cell != "" for cell in row) > 1 for row in rows[:TOP_RECORDS])
    is_expected = any(cell in hints.names for row in rows[:1] for cell in row)
    return is_expected or (filled > 2 and 2 * filled >= len(rows[:TOP_RECORDS]))


def _rows(
    content: bytes, wanted: str | None, hints: Hints
) -> tuple[list[list[Any]], list[str], str]:
    """With notices, and with words on the other sheets if one was not named."""
    try:
        import fastexcel
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
    except ImportError:
        raise DataError("reading Excel files needs mdl's extra `excel`") from None
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if wanted is not None and wanted not in book.sheet_names:
            raise DataError(f"the workbook has no sheet {wanted!r}, only {some(book.sheet_names)}")
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        name, rows, notices = "", list[list[Any]](), []
        for each in [wanted] if wanted else shown:
            cells = book.get_sheet_by_name(each, load_merged_cells=False)
            # Rows keep their numbers only with the empty area above them.
            grid = cells.to_python(skip_empty_area=not hints.row)
            if (is_table := _is_table(grid, hints)) or (grid and not rows):
                name, rows = each, grid
            if is_table:
                break
        # One library keeps each cell's type but blanks its error; the other lists the errors.
        if not hints.row and any("" in row for row in rows):
            try:
                sheet = fastexcel.read_excel(content).load_sheet(
                    name, header_row=None, dtypes="string"
                )
                failed = sheet.to_arrow_with_errors()[1]
            except fastexcel.FastExcelError:
                failed, notices = (
                    None,
                    ["Cells with an error such as #SPILL! were read as missing."],
                )
            for cell in failed.errors if failed else ():
                row, column = cell.position
                mark = (text for key, text in _ERRORS.items() if f"({key})" in cell.detail)
                if rows[row][column] == "":
                    rows[row][column] = next(mark, "#N/A")
    except CalamineError as error:
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise DataError("the workbook has a password; save a copy without one") from None
        raise DataError(f"the file is not a readable Excel workbook: {error}") from None
    if wanted or not (others := [each for each in book.sheet_names if each != name]):
        return rows, notices, ""
    choose = f"--sheet (sheet= in Python) can name {some(others)}"
    return rows, notices, f"of {len(others) + 1} sheets, only {quoted(name)} was read; {choose}"
