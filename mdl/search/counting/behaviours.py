"""The behaviours of a grammar's expressions on some rows, each as one whole number: its key.

A condition's key has a bit for each row. A program's has such bits for each label in turn. Any
other value's key is its place among the values met so far.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdl.coding.code import Code
from mdl.coding.prefix import ValueCode
from mdl.coding.sorts import Columns, Option, Sort, Terminal
from mdl.data.lists import scopes
from mdl.data.table import Rows, Words
from mdl.language.evaluate import evaluate
from mdl.language.program import Argument
from mdl.search.formula import connectives
from mdl.search.ladder import CUTS

_CALL, _CONSTANT = 80, 30
"""The work of applying a primitive and of listing a constant. A pair of keys is 1."""
_MOST_CONSTANTS = 20_000
"""Of one slot, where programs of every length are counted."""
LONGEST_CONSTANT = 64


class OutOfReachError(Exception):
    """The count would take more than the work that is allowed."""


class Part(NamedTuple):
    """The expressions of a sort and behaviour that have so many bits, or any if that is None."""

    sort: Sort
    bits: int | None
    key: int


class Constants(NamedTuple):
    """Those of one length that all do the same in their place."""

    values: Sequence[Argument]
    bits: int


Arguments: TypeAlias = tuple[Part | Constants, ...]
Known: TypeAlias = Callable[[Sort, Any], Iterable[int]]
"""From a sort and a length to the keys of such expressions."""


class Behaviours:
    def __init__(self, code: Code, rows: Rows, work: float) -> None:
        self.code = code
        self.rows = rows.count
        self.tables = connectives(code.grammar)
        self._scopes = dict(scopes(rows))
        self._work = work
        self._values: list[Any] = []
        self._keys: dict[Hashable, int] = {}
        self._thresholds: dict[tuple[ValueCode, int], tuple[list[Any], NDArray[Any]]] = {}
        self.every_label = sum(1 << at * rows.count for at in range(len(code.schema.labels)))
        """A condition's key times this picks its rows out of a program's key."""

    def spend(self, work: float) -> None:
        self._work -= work
        if self._work < 0:
            raise OutOfReachError

    def size(self, sort: Sort) -> int:
        return self._scopes[sort.scope].count

    def is_fork(self, sort: Sort, option: Option) -> bool:
        return option.is_if and sort.kind == "label"

    def joined(self, sort: Sort, op: str, left: Any, right: Any) -> Any:
        """A connective on two keys, or on two arrays of them."""
        table, every = self.tables[op], (1 << self.size(sort)) - 1
        if_true = right * (table >> 3 & 1) | (right ^ every) * (table >> 2 & 1)
        if_false = right * (table >> 1 & 1) | (right ^ every) * (table & 1)
        return left & if_true | (left ^ every) & if_false

    def key(self, sort: Sort, value: Any) -> int:
        if sort.kind == "truth":
            return _as_key(value)
        if sort.kind == "label":
            labels = np.arange(len(self.code.schema.labels))
            return _as_key(labels[:, None] == value.indices_in(self.code.schema.labels))
        if (key := self._keys.setdefault(_identity(value), len(self._values))) == len(self._values):
            self._values.append(value)
            self.spend(self.size(sort) / 4)
        return key

    def value(self, sort: Sort, key: int) -> Any:
        if sort.kind == "truth":
            return _as_bits([key], self.size(sort))[0]
        if sort.kind == "label":
            return Words(self.answers([key])[0], self.code.schema.labels)
        return self._values[key]

    def answers(self, keys: Sequence[int]) -> NDArray[np.int32]:
        """By program and row, the label's place in the schema."""
        labels = len(self.code.schema.labels)
        planes = _as_bits(keys, labels * self.rows).reshape(len(keys), labels, self.rows)
        return np.asarray(planes.argmax(axis=1), dtype=np.int32)

    def applications(
        self, sort: Sort, option: Option, bits: int | None, known: Known
    ) -> Iterator[tuple[int, Arguments]]:
        """Each way to fill the option's slots with so many bits or with any, and its key."""
        primitive, rows = self.code.grammar.primitives[option.op], self._scopes[sort.scope]

        def filled(args: Arguments, values: tuple[Any, ...], left: Any) -> Iterator[Any]:
            if len(args) == len(option.slots):
                if not left:
                    self.spend(_CALL + rows.count * (2 if primitive.is_of_cells else 0.02))
                    yield self.key(sort, primitive.on(values, rows.count)), args
                return
            slot, later = option.slots[len(args)], option.slots[len(args) + 1 :]
            lengths: Iterable[Any] = [None]
            if left is not None:
                most = left - sum(map(self.code.least, later))
                lengths = range(self.code.least(slot) if later else max(most, 0), most + 1)
            for spent in lengths:
                rest = None if left is None else left - spent
                if isinstance(slot, Sort):
                    for key in known(slot, spent):
                        part, value = Part(slot, spent, key), self.value(slot, key)
                        yield from filled((*args, part), (*values, value), rest)
                    continue
                for some in self._constants(option, slot, args, values, spent):
                    value = evaluate(some.values[0], rows, self.code.grammar)
                    yield from filled((*args, some), (*values, value), rest)

        return filled((), (), bits)

    def _constants(
        self,
        option: Option,
        slot: Columns | Terminal,
        args: Arguments,
        values: Sequence[Any],
        bits: int | None,
    ) -> Iterator[Constants]:
        earlier: list[Any] = [arg.values[0] if isinstance(arg, Constants) else "" for arg in args]
        code = self.code.slot_code(slot, earlier)
        is_cut = option.op in CUTS and self.code.grammar.is_built_in(option.op)
        for length in _affordable_lengths(code) if bits is None else [bits]:
            if not code.count(length):
                continue
            if is_cut and isinstance(slot, Terminal):
                yield from self._by_gap(code, length, values[0], CUTS[option.op].strict)
            else:
                self.spend(code.count(length) * _CONSTANT)
                yield from (Constants([value], length) for value in code.values(length))

    def _by_gap(self, code: ValueCode, bits: int, cells: Any, strict: bool) -> Iterator[Constants]:
        """The thresholds between two neighbouring values all cut alike."""
        if (code, bits) not in self._thresholds:
            self.spend(code.count(bits) * _CONSTANT)
            listed = sorted(code.values(bits))
            floats = [float(t.toordinal() if isinstance(t, date) else t) for t in listed]
            self._thresholds[code, bits] = listed, np.array(floats)
        listed, numbers = self._thresholds[code, bits]
        ends = numbers.searchsorted(cells[cells == cells], "right" if strict else "left")
        ends = np.unique([0, *ends.tolist(), len(listed)]).tolist()
        self.spend(_CALL + len(listed) / 50)
        return (Constants(listed[start:stop], bits) for start, stop in pairwise(ends))


def _affordable_lengths(code: ValueCode) -> Iterator[int]:
    total = 0
    for bits in range(min(code.longest, LONGEST_CONSTANT) + 1):
        if (total := total + code.count(bits)) > _MOST_CONSTANTS:
            return
        yield bits


def _as_key(truths: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(truths, bitorder="little").tobytes(), "little")


def _as_bits(keys: Sequence[int], size: int) -> NDArray[np.bool_]:
    width = -(-size // 8)
    packed = np.frombuffer(b"".join(key.to_bytes(width, "little") for key in keys), np.uint8)
    return np.unpackbits(packed.reshape(len(keys), width), 1, size, "little").view(bool)


def _identity(value: Any) -> Hashable:
    if isinstance(value, Words):
        return type(value).__name__, value.codes.tobytes(), value.values
    if isinstance(value, dict):
        return tuple((label, _identity(points)) for label, points in value.items())
    return np.asarray(value).dtype.str, np.asarray(value).tobytes()
