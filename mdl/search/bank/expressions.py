"""The kept expressions of one sort, in rising order of length."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from mdl.data.table import Objects, Words
from mdl.kernels.jit import NEVER, Bits, Ints
from mdl.language.primitives import Value
from mdl.language.program import Program
from mdl.search.bank.store import Store
from mdl.search.ladder import CUTS, Ladder
from mdl.search.layout import unpack

Build: TypeAlias = Callable[[int, int], Program]
"""From its two places in a batch to a condition. Few are ever read, so they are built on demand."""


class Cuts:
    """The cuts of a ladder under one comparison, smallest first, with no set of rows for each."""

    def __init__(
        self, test: Program, ladder: Ladder, is_date: bool, beside: int, most: int
    ) -> None:
        """`test` lacks its threshold and takes `beside` bits. A whole cut takes up to `most`."""
        self._test, self._ladder, self._upward = test, ladder, CUTS[test.op].upward
        self._direction = -1 if self._upward else 1
        self._cuts = np.flatnonzero(ladder.bits <= most - beside)[:: self._direction]
        self._is_date = is_date
        self.bits: Ints = ladder.bits[self._cuts] + beside
        self.order = ladder.order[:: self._direction]
        """The rows, in the order in which they come to pass."""
        below = ladder.below[self._cuts]
        self.sizes: Ints = len(ladder.order) - below if self._upward else below

    def __len__(self) -> int:
        return len(self._cuts)

    def program(self, entry: int) -> Program:
        threshold = self._ladder.thresholds(self._cuts[entry : entry + 1], self._is_date)(0)
        return Program(self._test.op, (*self._test.args, threshold))

    def sets(self, longest: int = NEVER) -> Bits:
        """The rows that pass each cut of up to `longest` bits."""
        rising = self._cuts[self.bits <= longest][:: self._direction]
        return self._ladder.sets(rising, self._upward)[:: self._direction]


class Expressions:
    def __init__(self) -> None:
        self.levels: list[range] = []
        """The entries of each length that is complete."""

    @property
    def built(self) -> int:
        """The length up to which every behaviour is here."""
        return len(self.levels) - 1

    @property
    def complete_size(self) -> int:
        return self.levels[-1].stop if self.levels else 0

    @property
    def lengths(self) -> list[int]:
        return [bits for bits, level in enumerate(self.levels) if level]

    @property
    def bits(self) -> Ints:
        """The length of each entry of the complete levels."""
        return np.repeat(np.arange(len(self.levels)), [len(level) for level in self.levels])

    def close_level(self) -> None:
        self.levels.append(range(self.complete_size, len(self)))

    def __len__(self) -> int:
        raise NotImplementedError

    def program(self, entry: int) -> Program:
        raise NotImplementedError

    def value(self, entry: int) -> Value:
        raise NotImplementedError


class Conditions(Expressions):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        self.batches: list[Build] = []
        self.unlisted: dict[Hashable, Callable[[int], Cuts]] = {}
        """For each long ladder that is not in the store, its cuts of up to some length."""
        self.unlisted_lengths: set[int] = set()

    def __len__(self) -> int:
        return self.store.size

    @property
    def lengths(self) -> list[int]:
        unlisted = self.unlisted_lengths
        return [bits for bits, level in enumerate(self.levels) if level or bits in unlisted]

    def unlisted_cuts(self) -> list[Cuts]:
        return [cuts for up_to in self.unlisted.values() if len(cuts := up_to(self.built))]

    def open_batch(self, build: Build) -> int:
        self.batches.append(build)
        return len(self.batches) - 1

    def program(self, entry: int) -> Program:
        batch, first, second = self.store.origins[entry].tolist()
        build: Build = self.batches[batch]
        return build(first, second)

    def value(self, entry: int) -> Value:
        return unpack(self.store.sets[entry])


class Values(Expressions):
    """Numbers, text or labels, a whole column each."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[tuple[Program, Value]] = []
        self._seen: set[Hashable] = set()
        self.bytes = 0

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, program: Program, value: Value) -> None:
        if program.op == "column":
            # The table holds it already, and a copy for finding duplicates could be as large again.
            self._entries.append((program, value))
            return
        array = value.codes if isinstance(value, Words) else value
        data = array.tobytes()
        key = (data, value.values if isinstance(value, Words) else None)
        if key not in self._seen:
            self._seen.add(key)
            shared = np.frombuffer(data, dtype=array.dtype)
            kept = replace(value, codes=shared) if isinstance(value, Words) else shared
            self._entries.append((program, kept))
            self.bytes += (
                len(data) + 500 + 300 * len(value.values if isinstance(value, Objects) else ())
            )

    def program(self, entry: int) -> Program:
        return self._entries[entry][0]

    def value(self, entry: int) -> Value:
        return self._entries[entry][1]
