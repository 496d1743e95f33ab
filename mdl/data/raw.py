"""Columns as a source gives them, before it is settled how they are read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mdl.data.cell_types import TEXT, usual_form
from mdl.data.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS
from mdl.data.nested import flattened, shape_of
from mdl.data.notices import notify
from mdl.data.parts import (
    ARROW,
    Part,
    from_numpy,
    is_absent,
    parts_of,
    to_numpy,
    whole,
    with_numbers,
)
from mdl.data.readings import tidy
from mdl.data.table import Counts, Words, recoded
from mdl.errors import DataError

_HEAD_ROWS = 20


class RawColumn:
    """No cell is looked at before it is needed, so a column that is not used cannot fail."""

    def __init__(self, cells: Any, copies: Counts | None = None) -> None:
        if isinstance(cells, pa.ChunkedArray) and not all(map(len, cells.chunks)):
            # Arrow fails on an empty chunk that is a slice of another.
            cells = pa.chunked_array([*filter(len, cells.chunks)], cells.type)
        self.cells = cells
        self.copies = copies
        """For how many rows each cell speaks when the column's kind is inferred."""
        self._spelled: dict[str, Words] = {}
        held = cells.type if isinstance(cells, ARROW) else pa.null()
        self.is_categorical: bool = pa.types.is_dictionary(held)
        self.is_ordered: bool = self.is_categorical and held.ordered

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def parts(self) -> list[Part]:
        return parts_of(self.cells)

    def repeated(self, copies: Counts | None) -> "RawColumn":
        return self if copies is None else RawColumn(self.cells, copies)

    def take(self, rows: NDArray[np.intp]) -> "RawColumn":
        """`rows` ascend."""
        if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
            return RawColumn(self.cells[rows[0] : rows[-1] + 1])
        if isinstance(self.cells, ARROW):
            cells = self.cells if self.is_categorical else usual_form(self.cells)
            return RawColumn(cells.take(from_numpy(rows)))
        if isinstance(self.cells, np.ndarray):
            return RawColumn(self.cells[rows])
        return RawColumn([self.cells[row] for row in rows.tolist()])

    @cached_property
    def head(self) -> "RawColumn":
        """A few cells, to rule a reading out cheaply."""
        return RawColumn(self.cells[:_HEAD_ROWS])

    @property
    def words(self) -> Words:
        return self.spelled("word")

    def spelled(self, use: str) -> Words:
        """The tidy text of every cell as a "word", as a "label", or for a reading of quantities.

        An absent value is the empty string, as in a CSV file.
        """
        if all(part.type is TEXT for part in self.parts):
            use = "word"
        if use not in self._spelled:
            texts: list[str] = []
            codes = np.empty(len(self), np.int32)
            for part in self.parts:
                distinct, places = _spell(part, use)
                codes[part.rows] = places + len(texts)
                texts += distinct
            if (longest := max(map(len, texts), default=0)) > MAX_CELL_CHARACTERS:
                limit = f"the limit is {MAX_CELL_CHARACTERS:,}"
                raise DataError(f"a cell has {longest:,} characters; {limit}")
            self._spelled[use] = recoded([*map(tidy, texts)], codes)
        return self._spelled[use]

    def as_arrow(self) -> Any:
        """The cells as the source has them, or as text if they are of several types."""
        if isinstance(self.cells, ARROW):
            return self.cells
        if shape_of(self.cells) == "list":
            try:
                return pa.array(self.cells, from_pandas=True)
            except pa.ArrowException as error:
                raise DataError(f"its lists mix types, so it cannot be copied: {error}") from None
        return self.parts[0].array if len(self.parts) == 1 else pa.array(self.words.tolist())

    def as_copy(self) -> Any:
        """`as_arrow` for another file, where the numbers of a JSON source are numbers again."""
        if isinstance(self.cells, list):
            with suppress(ArithmeticError, ValueError, pa.ArrowException):
                if (cells := with_numbers(self.cells)) != self.cells:
                    return pa.array(cells)
        return self.as_arrow()

    def label_values(self) -> dict[str, object]:
        """The source's own value for the text of each label."""
        labels = self.spelled("label")
        rows = np.unique(labels.codes, return_index=True)[1].tolist()
        own = {text: self.cells[row] for text, row in zip(labels.values, rows, strict=True) if text}
        return {text: v.as_py() if isinstance(v, pa.Scalar) else v for text, v in own.items()}

    @cached_property
    def is_filled(self) -> NDArray[np.bool_]:
        if shape_of(self.cells) != "list":
            return self.words.map(bool, False, bool)
        if isinstance(self.cells, ARROW):
            return np.asarray(self.cells.is_valid())
        return np.array([not is_absent(cell) for cell in self.cells])

    @property
    def holds_objects(self) -> bool:
        """Whether the cells are hashable values of a class that is no number, date or text."""
        if isinstance(self.cells, ARROW) or getattr(self.cells, "dtype", "O") != "O":
            return False
        first = next((cell for cell in self.cells if not is_absent(cell)), "")
        if isinstance(first, str | bytes | Number | np.generic | date | timedelta):
            return False
        try:
            return bool({*self.cells})
        except TypeError:
            return False

    @property
    def has_truths(self) -> bool:
        return any(pa.types.is_boolean(part.array.type) for part in self.parts)

    @property
    def is_float32(self) -> bool:
        held = {part.array.type.id for part in self.parts}
        return held - {pa.null().id} == {pa.float32().id}

    @property
    def has_point_or_comma(self) -> bool:
        """Whether a cell of text may hold either."""
        arrays = (part.array for part in self.parts if part.type.kind != "number")
        chunks = (chunk for array in arrays for chunk in getattr(array, "chunks", [array]))
        held = (bytes(chunk.buffers()[-1] or b"") for chunk in chunks)
        return any(b"." in text or b"," in text for text in held)


def _spell(part: Part, use: str) -> tuple[list[str], NDArray[Any]]:
    """The texts of the distinct cells, and each row's place among them."""
    cell_type = part.type
    special = {"word": None, "label": cell_type.label}.get(use, cell_type.quantity)
    encoded = whole(part.array).dictionary_encode()
    distinct, places = encoded.dictionary, to_numpy(encoded.indices)
    if absent := bool(encoded.null_count):
        distinct, places = distinct.drop_null(), np.nan_to_num(places, nan=-1).astype(np.int32)
    if cell_type is TEXT and len(distinct) > _HEAD_ROWS:
        # Arrow sorts much text far sooner than Python would.
        order = pc.sort_indices(distinct)
        distinct, places = distinct.take(order), np.append(np.argsort(to_numpy(order)), -1)[places]
    texts = (special or cell_type.word)(distinct)
    if use == "decimal-comma" and cell_type.kind == "number":
        texts = (text.replace(".", ",") for text in texts)
    return (["", *texts], places + 1) if absent else ([*texts], places)


@dataclass(frozen=True)
class Sheet:
    """A source whose header is known. Only the columns that are asked for get loaded."""

    names: Sequence[str]
    load: Callable[[Sequence[int]], Sequence[RawColumn]]
    notices: list[str] = field(default_factory=list)
    """Loading may add to them."""
    semicolons: bool = False
    """Semicolons between cells hint at a country that writes decimal commas."""
    in_memory: bool = False
    hint: str = ""
    """To add to an error, since the wrong part of the file may have been read."""
    keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each column that came out of records, the keys that lead to it."""
    _told: set[str] = field(default_factory=set)

    def tell(self, notices: Iterable[str]) -> None:
        """Each notice once, however often the sheet is read."""
        notify(*(new := [text for text in dict.fromkeys(notices) if text not in self._told]))
        self._told.update(new)

    def with_column(self, name: str, column: RawColumn) -> "Sheet":
        def load(positions: Sequence[int]) -> list[RawColumn]:
            own = [at for at in positions if at < len(self.names)]
            loaded = dict(zip(own, self.load(own) if own else (), strict=True))
            return [loaded.get(at, column) for at in positions]

        return replace(self, names=[*self.names, name], load=load)

    def __post_init__(self) -> None:
        if not self.names:
            raise DataError("the table is empty: it has no columns")
        if len(self.names) > MAX_COLUMNS:
            raise DataError(
                f"the table has {len(self.names):,} columns; the limit is {MAX_COLUMNS:,}"
            )


def sheet_of(names: Sequence[str], columns: Sequence[Any], *notices: str) -> Sheet:
    """A column of records becomes a column for each key."""
    flat = [
        each for n, cells in zip(names, columns, strict=True) for each in flattened((n,), cells)
    ]
    return Sheet(
        [".".join(keys) for keys, _ in flat],
        lambda positions: [RawColumn(flat[at][1]) for at in positions],
        [*notices],
        keys={tidy(".".join(keys)): keys for keys, _ in flat if len(keys) > 1},
    )
