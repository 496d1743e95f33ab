"""Columns as a source gives them, before anything is known of their kind."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdl.data.limits import EXACT_WHOLE_LIMIT, MAX_CELL_CHARACTERS, MAX_COLUMNS
from mdl.data.readings import tidy
from mdl.data.table import Floats, Words
from mdl.errors import DataError

Values: TypeAlias = Sequence[Any] | NDArray[Any]

_HEAD_ROWS = 20


class Numeral(str):
    """The text of a cell that its source marks as a number, so that its point is a decimal one."""


_NUMBER_TYPES = (float, np.floating, Decimal, Numeral)


class RawColumn(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: NDArray[np.intp]) -> "RawColumn": ...

    @abstractmethod
    def spell(self, as_label: bool = False) -> Words:
        """The tidy text of every cell. An absent value is the empty string, as in a CSV file."""

    @abstractmethod
    def bare_numbers(self, reading: str) -> tuple[Floats, list[str]] | None:
        """A shortcut past `words`: the numbers, and the missing marks among them.

        None unless reading each cell's text is sure to give the same, with nothing else to report.
        """

    @cached_property
    def words(self) -> Words:
        return self.spell()

    def words_for(self, reading: str) -> Words:
        """`words`, but a cell that is a number already is spelled as `reading` expects."""
        return self.words

    @cached_property
    def head(self) -> "RawColumn":
        """A few cells, to rule a reading out cheaply."""
        return self.take(np.arange(min(len(self), _HEAD_ROWS)))


@dataclass(frozen=True)
class Sheet:
    """A source whose header is known. Only the columns that are asked for get loaded."""

    names: Sequence[str]
    load: Callable[[Sequence[int]], Sequence[RawColumn]]
    notices: tuple[str, ...] = ()
    semicolons: bool = False
    """Semicolons between cells hint at a country that writes decimal commas."""

    def __post_init__(self) -> None:
        if not self.names:
            raise DataError("the table is empty: it has no columns")
        if len(self.names) > MAX_COLUMNS:
            raise DataError(
                f"the table has {len(self.names):,} columns; the limit is {MAX_COLUMNS:,}"
            )


def sheet_of(names: Sequence[str], columns: Sequence[Values], *notices: str) -> Sheet:
    return Sheet(names, lambda positions: [ValueColumn(columns[at]) for at in positions], notices)


class ValueColumn(RawColumn):
    """Python or numpy values."""

    def __init__(self, values: Values) -> None:
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def take(self, rows: NDArray[np.intp]) -> RawColumn:
        if isinstance(self._values, np.ndarray):
            return ValueColumn(self._values[rows])
        return ValueColumn([self._values[row] for row in rows.tolist()])

    def spell(self, as_label: bool = False) -> Words:
        if isinstance(self._values, np.ndarray) and self._values.dtype != object:
            distinct, codes = np.unique(self._values, return_inverse=True)
            return tidy_words([text_of(value, as_label) for value in distinct], codes)
        code_of: dict[str, int] = {}
        texts = (cell if type(cell) is str else text_of(cell, as_label) for cell in self._values)
        listed = [code_of.setdefault(text, len(code_of)) for text in texts]
        return tidy_words(list(code_of), np.array(listed, dtype=np.int32))

    def words_for(self, reading: str) -> Words:
        if reading != "decimal-comma":
            return self.words
        cells = [
            text_of(cell).replace(".", ",") if isinstance(cell, _NUMBER_TYPES) else cell
            for cell in self._values
        ]
        return ValueColumn(cells).words

    def bare_numbers(self, reading: str) -> tuple[Floats, list[str]] | None:
        numbers = self._numbers
        return None if numbers is None else (numbers, [])

    @cached_property
    def _numbers(self) -> Floats | None:
        values = self._values
        if isinstance(values, np.ndarray) and values.dtype != object:
            if values.dtype.kind not in "iuf":
                return None
            floats = values.dtype.kind == "f"
            if floats and values.itemsize < 8:
                # Widening through text keeps 0.1 from becoming 0.10000000149.
                distinct, codes = np.unique(values, return_inverse=True)
                values = distinct.astype(str).astype(np.float64)[codes]
        else:
            types = set(map(type, values))
            if not types <= {int, float, np.int64, np.float64, type(None)}:
                return None
            floats = not types & {int, np.int64}
        try:
            numbers = np.array(values, dtype=np.float64)
        except OverflowError:
            return None
        return (
            None if (abs(numbers) >= (np.inf if floats else EXACT_WHOLE_LIMIT)).any() else numbers
        )


def text_of(value: object, as_label: bool = False) -> str:
    """The value as a CSV file would hold it.

    Containers turn whole numbers into floats at will, so outside labels 2.0 is spelled 2.
    """
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return ""
    if isinstance(value, list | tuple | dict | set | np.ndarray | complex | np.complexfloating):
        raise DataError(f"a cell holds a {type(value).__name__}, not a real number or a text")
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix("" if as_label else ".0")
    if isinstance(value, np.datetime64):
        return text_of(value.astype("datetime64[us]").item())
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def tidy_words(texts: Sequence[str], codes: NDArray[Any]) -> Words:
    """Rows that hold `texts[codes[i]]`, tidied."""
    if (longest := max(map(len, texts), default=0)) > MAX_CELL_CHARACTERS:
        raise DataError(f"a cell has {longest:,} characters; the limit is {MAX_CELL_CHARACTERS:,}")
    return recoded([*map(tidy, texts)], codes)


def recoded(texts: Sequence[Any], codes: NDArray[Any]) -> Words:
    """Rows that hold `texts[codes[i]]`. The texts may repeat, and None is missing."""
    if None not in texts and all(map(operator.lt, texts, texts[1:])):
        return Words(codes.astype(np.int32, copy=False), tuple(texts))
    return Words.of(texts)[codes]
