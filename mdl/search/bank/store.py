"""Packed behaviours without repeats, in the order in which they were first offered."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdl.kernels.jit import FULL, ONE, ZERO, Bits, Ints, Records, apply_table, common, kernel, step

BATCH_WORDS = 1 << 18
"""About the most to offer at once, so that a search can pause in between."""

_LOW_HALF = np.uint64(0xFFFFFFFF)
_HALF = np.uint64(32)
_KEY_BITS = 22
_ORIGIN = np.dtype([(name, np.int32) for name in ("batch", "first", "second")])
_THREADED_WORDS = 1 << 16
_ODD = np.uint64(0x9E3779B97F4A7C15)


class _Arrays(NamedTuple):
    sets: Bits
    origins: Records
    slots: Bits
    """A hash table. A slot holds half of a hash and an entry's number plus 1, or else 0."""
    either_way: bool
    real: Bits
    keys: NDArray[np.uint32]
    """In a table of few rows, each set again, as one number with a bit for each row."""
    tags: NDArray[np.uint32]
    """Of the sets that wait past the last entry, or 0 where not yet known."""
    offered: NDArray[np.bool_]
    """By key, whether a connective has given that set. Of size 1 if there are too many rows."""


_Pairs: TypeAlias = tuple[int, int, int, int]

Run: TypeAlias = Callable[[Sequence[Callable[[], Any]]], list[Any]]


def in_turn(tasks: Sequence[Callable[[], Any]]) -> list[Any]:
    return [task() for task in tasks]


class Store:
    """Distinct sets of rows. With `either_way`, a set counts as a repeat of its complement."""

    def __init__(self, real: Bits, capacity: int, either_way: bool) -> None:
        # The system provides the memory only as it is first written.
        sets = np.empty((capacity + 1, len(real)), dtype=np.uint64)
        origins = np.empty(capacity + 1, dtype=_ORIGIN)
        keys, rows = np.empty(capacity + 1, dtype=np.uint32), int(np.bitwise_count(real).sum())
        offered = np.zeros(1 << rows if rows <= _KEY_BITS else 1, dtype=bool)
        slots = np.zeros(256, dtype=np.uint64)
        self._arrays = _Arrays(
            sets, origins, slots, either_way, real, keys, np.empty_like(keys), offered
        )
        self._capacity = capacity
        self.size = 0

    @property
    def sets(self) -> Bits:
        return self._arrays.sets[: self.size]

    @property
    def origins(self) -> Records:
        """For each entry, the batch that offered it and its two places within that batch."""
        return self._arrays.origins[: self.size]

    def add(self, batch: int, sets: Bits, places: Ints) -> None:
        self._make_room(len(sets))
        arrays, waiting = self._arrays, slice(self.size, self.size + len(sets))
        arrays.sets[waiting], arrays.tags[waiting] = sets, 0
        arrays.origins["first"][waiting], arrays.origins["second"][waiting] = places, 0
        self.size = _keep_new(arrays, self.size, waiting.start, waiting.stop, batch)

    def combine(
        self,
        batch: int,
        table: int,
        left: "Store",
        right: "Store",
        firsts: range,
        seconds: range,
        threads: int = 1,
        run: Run = in_turn,
    ) -> None:
        """Offer the connective with this truth table on every pair from two ranges of entries.

        Threads each write a part of the results that are not yet here. Those are then entered in
        order, so that the entries do not depend on the number of threads.
        """
        self._make_room(count := len(firsts) * len(seconds))
        arrays, parts = self._arrays, [(firsts, seconds)]
        if len(arrays.offered) > 1 or count * len(arrays.real) < _THREADED_WORDS:
            run = in_turn
        elif len(firsts) > 1:
            parts = [(some, seconds) for some in chunks(firsts, -(-len(firsts) // threads))]
        else:
            parts = [(firsts, some) for some in chunks(seconds, -(-len(seconds) // threads))]
        starts = [*accumulate((len(a) * len(b) for a, b in parts), initial=self.size)]
        sides = left._arrays, right._arrays
        joins = [
            partial(_join, arrays, start, table, *sides, (a.start, a.stop, b.start, b.stop))
            for start, (a, b) in zip(starts, parts, strict=False)
        ]
        for start, stop in zip(starts, run(joins), strict=False):
            self.size = _keep_new(arrays, self.size, start, stop, batch)

    def _make_room(self, more: int) -> None:
        if self.size + more > self._capacity:
            raise MemoryError
        if 2 * (self.size + more) > len(self._arrays.slots):
            slots = np.zeros(2 << (self.size + more).bit_length(), dtype=np.uint64)
            _rehash(self._arrays.slots, slots)
            self._arrays = self._arrays._replace(slots=slots)


def chunks(entries: range, size: int) -> Iterator[range]:
    return (entries[start : start + size] for start in range(0, len(entries), size))


@step
def _free_slot(store: _Arrays, at: int) -> int:
    """The slot for the set that waits at this place, or -1 if an entry has that set."""
    sets, slots, mask = store.sets, store.slots, np.uint64(len(store.slots) - 1)
    tag = np.uint64(store.tags[at])
    if not tag:
        flip = FULL if store.either_way and sets[at, 0] & ONE else ZERO
        for word in range(sets.shape[1]):
            tag = ((tag >> _HALF) + (tag << _HALF) + (sets[at, word] ^ flip)) * _ODD
        store.tags[at] = tag = ((tag ^ (tag >> _HALF)) * _ODD) >> _HALF
    slot = tag & mask
    while slots[slot]:
        if slots[slot] >> _HALF == tag:
            other = (slots[slot] & _LOW_HALF) - ONE
            flip = FULL if store.either_way and sets[at, 0] != sets[other, 0] else ZERO
            differences = ZERO
            for word in range(sets.shape[1]):
                differences |= sets[at, word] ^ sets[other, word] ^ flip
            if not differences:
                return -1
        slot = (slot + ONE) & mask
    return int(np.int64(slot))


@kernel
def _keep_new(store: _Arrays, size: int, start: int, stop: int, batch: int) -> int:
    """Enter those of some waiting sets that are new, and return the new size."""
    sets, origins = store.sets, store.origins
    for at in range(start, stop):
        slot = _free_slot(store, at)
        if slot < 0:
            continue
        store.slots[slot] = (np.uint64(store.tags[at]) << _HALF) | np.uint64(size + 1)
        origins[size] = origins[at]
        origins[size].batch, entry, waiting = batch, sets[size], sets[at]
        for word in range(len(entry) if at > size else 0):
            entry[word] = waiting[word]
        key = ZERO
        # A word's real rows are its lowest bits.
        for word in range(len(store.real) if len(store.offered) > 1 else 0):
            real = store.real[word]
            key = key << np.uint64(common(real, real)) | entry[word] & real
        store.keys[size] = key
        size += 1
    return size


@kernel
def _join(store: _Arrays, at: int, table: int, left: _Arrays, right: _Arrays, pairs: _Pairs) -> int:
    """Leave the results that no entry has waiting from `at` on, and return their end."""
    first_start, first_stop, second_start, second_stop = pairs
    offered, keys = store.offered, right.keys[second_start:second_stop]
    every_row = np.uint64(len(offered) - 1)
    for first in range(first_start, first_stop):
        # With one side fixed, a connective is an `and` and then a `xor`.
        flip = apply_table(table, np.uint64(left.keys[first]), ZERO) & every_row
        kept = apply_table(table, np.uint64(left.keys[first]), FULL) & every_row ^ flip
        # On so few rows nearly every result is a repeat, and these keys tell it soonest.
        if every_row and _all_offered(offered, keys, kept, flip):
            continue
        for place in range(len(keys)):
            if every_row:
                key = np.uint64(keys[place]) & kept ^ flip
                if offered[key]:
                    continue
                offered[key] = True
            second = second_start + place
            for word in range(store.sets.shape[1]):
                a, b = left.sets[first, word], right.sets[second, word]
                store.sets[at, word] = apply_table(table, a, b)
            store.origins[at].first, store.origins[at].second, store.tags[at] = first, second, 0
            at += _free_slot(store, at) >= 0
    return at


@step
def _all_offered(
    offered: NDArray[np.bool_], keys: NDArray[np.uint32], kept: Any, flip: Any
) -> bool:
    """Whether a connective has given every one of these sets before. The loop has no branch."""
    every = True
    for place in range(len(keys)):
        every &= offered[np.uint64(keys[place]) & kept ^ flip]
    return every


@kernel
def _rehash(old: Bits, new: Bits) -> None:
    mask = np.uint64(len(new) - 1)
    for entry in old:
        if entry:
            slot = (entry >> _HALF) & mask
            while new[slot]:
                slot = (slot + ONE) & mask
            new[slot] = entry
