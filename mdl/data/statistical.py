"""The files of Stata, SPSS, SAS and Weka, with the kinds and the labels that they declare."""

import re
from collections.abc import Mapping
from importlib import import_module
from io import BytesIO
from typing import Any

import pyarrow as pa

from mdl.data.raw import Sheet, sheet_of
from mdl.errors import DataError

_READERS = {
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00": ("Stata", "read_dta"),
    rb"\$FL[23]@\(#\)": ("SPSS", "read_sav"),
    rb"\x00{12}\xc2\xea\x81\x60": ("SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS", "read_xport"),
}
_ARFF = re.compile(rb"(?:\s*+%.*+)*+\s*+@relation\s", re.IGNORECASE)
_ARFF_DATE = re.compile(r"""^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""", re.I | re.M)
_KEEL_RANGE = re.compile(r"^(\s*@attribute\s.*\s(?:real|integer))\s*\[.*", re.I | re.M)


def statistical_sheet(content: bytes, encoding: str | None) -> Sheet | None:
    """None unless it is a file of Stata, SPSS or SAS. Their missing codes become missing cells."""
    found = next((each for start, each in _READERS.items() if re.match(start, content)), None)
    if not found:
        return None
    maker, library = found[0], _library("pyreadstat", found[0])
    try:
        read = getattr(library, found[1])
        columns, about = read(BytesIO(content), encoding=encoding, output_format="dict")
    except (library.ReadstatError, library.PyreadstatError, UnicodeError) as error:
        raise DataError(f"the {maker} file cannot be read: {error}") from None
    labels, types = about.variable_value_labels, about.readstat_variable_types
    typed = [_typed(cells, types[name], labels.get(name, {})) for name, cells in columns.items()]
    return sheet_of([*columns], typed)


def _typed(cells: list[Any], held: str, labels: Mapping[Any, str]) -> Any:
    """Labels for only a few values, such as the ends of a scale, leave numbers as they are."""
    values = {cell for cell in cells if cell is not None and cell == cell and cell != ""}
    if values and values <= labels.keys():
        return _categories([labels.get(cell) for cell in cells])
    is_float32 = held == "float" and all(isinstance(value, float) for value in values)
    return pa.array(cells, pa.float32()) if is_float32 else cells


def is_arff(text: bytes) -> bool:
    return bool(_ARFF.match(text))


def arff_sheet(content: bytes) -> Sheet:
    library = _library("arff", "ARFF")
    # The library knows no dates, so they come as text. Nor does it take the range of a number.
    text = _KEEL_RANGE.sub(r"\1", _ARFF_DATE.sub(r"\1string", content.decode()))
    try:
        found = library.loads(text)
    except (library.ArffException, ValueError, IndexError) as error:
        cause = getattr(error, "message", "").replace("%d", str(getattr(error, "line", "")))
        raise DataError(f"the ARFF file cannot be read: {cause or error!r}") from None
    attributes, rows = found["attributes"], found["data"]
    columns = (
        _categories(cells) if isinstance(kind, list) else cells
        for at, (_, kind) in enumerate(attributes)
        for cells in [[row[at] for row in rows]]
    )
    return sheet_of([name for name, _ in attributes], [*columns])


def _categories(cells: list[str | None]) -> Any:
    return pa.array(cells, pa.string()).dictionary_encode()


def _library(name: str, form: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise DataError(f"reading {form} files needs mdl's extra `formats`") from None
