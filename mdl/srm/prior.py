"""The prior mass of a grammar's programs, summed by their answers on some rows."""

from math import inf

import numpy as np
from numpy.typing import NDArray

from mdl.coding.code import Code
from mdl.data.table import Floats, Rows
from mdl.errors import MdlError
from mdl.language.program import Program

MOST_WORK = 3e7
LONGEST = 200


class OutOfReach(MdlError):
    """The programs behave in too many ways to be counted."""


class Prior:
    """Over the programs of up to `max_bits` bits. The rows must be distinct."""

    def __init__(self, code: Code, rows: Rows, max_bits: float) -> None:
        from mdl.search.counting.behaviours import Behaviours, OutOfReachError
        from mdl.search.counting.closure import MOST_BEHAVIOURS, Closure
        from mdl.search.counting.levels import Levels

        self._code, self._behaviours = code, Behaviours(code, rows, MOST_WORK)
        self._closure, self._levels = None, Levels(self._behaviours)
        self._least_bits: dict[int, int] = {}
        try:
            if max_bits == inf:
                self._closure = Closure(self._behaviours)
            masses = self._closure.masses if self._closure else self._by_length(int(max_bits))
        except OutOfReachError:
            raise OutOfReach(
                "programs of every length can be counted only if they and their parts behave in "
                f"up to {MOST_BEHAVIOURS:,} ways on these rows; give a whole number as max_bits"
            ) from None
        if not masses:
            raise MdlError(f"no program is as short as max_bits={max_bits}")
        self._keys = [*masses]
        self.masses: Floats = np.array([*masses.values()])

    def _by_length(self, max_bits: int) -> dict[int, float]:
        from mdl.search.counting.behaviours import OutOfReachError

        masses: dict[int, float] = {}
        for bits in range(max_bits + 1):
            try:
                if bits > LONGEST:
                    raise OutOfReachError
                level = self._levels.level(self._code.start, bits)
            except OutOfReachError:
                raise OutOfReach(
                    f"max_bits={max_bits} is out of reach: the work of counting on this table "
                    f"allows max_bits={bits - 1}"
                ) from None
            for key, count in level.items():
                masses[key] = masses.get(key, 0) + count / (1 << bits)
                self._least_bits.setdefault(key, bits)
        return masses

    def answers(self, some: slice) -> NDArray[np.int32]:
        """By behaviour and row, the label's place in the schema."""
        return self._behaviours.answers(self._keys[some])

    def bits(self) -> Floats:
        """Of each behaviour's shortest program."""
        least = self._closure.bits if self._closure else self._least_bits.__getitem__
        return np.array([*map(least, self._keys)], dtype=np.float64)

    def program(self, behaviour: int) -> Program:
        key = self._keys[behaviour]
        if self._closure:
            return self._closure.program(key)
        return next(self._levels.listed(self._code.start, self._least_bits[key], key))
