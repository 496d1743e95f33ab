"""CSV cells that are safe to open in a spreadsheet."""

import re

_NUMBER = re.compile(r"[-+](?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?", re.ASCII)
# Spreadsheets in East Asian locales take the full-width signs too.
_FORMULA = re.compile("[\t\r\n]|\\s*[-+=@\uff0d\uff0b\uff1d\uff20]")


def spreadsheet_safe(cell: str) -> str:
    """The cell, behind an apostrophe if a spreadsheet would take it for a formula."""
    is_harmless = cell in ("-", "+") or _NUMBER.fullmatch(cell)
    return "'" + cell if _FORMULA.match(cell) and not is_harmless else cell
