"""A part of a long program as a problem of its own: few rows, in few words, and few atoms."""

from typing import Any, NamedTuple

import numpy as np

from mdl.kernels.jit import (
    NEVER,
    ONE,
    ZERO,
    Bits,
    Ints,
    common,
    kernel,
    squeeze,
    squeezed_width,
    step,
)
from mdl.search.atoms.pool import FIRST_LABEL, PoolArrays

_FACTORS = np.random.default_rng(0).integers(1 << 63, size=4096, dtype=np.uint64) * 2 + 1


class Window(NamedTuple):
    """Branches that are kept whole follow the pool's atoms in a tree's symbols, like leaves."""

    rows: Bits
    kept_sets: Bits
    kept_bits: Ints
    """The behaviour and the length of each branch that is kept whole."""
    order: Ints
    """The conditions to try."""
    max_bits: int
    max_tests: int


def narrowed(pool: PoolArrays, window: Window, start: list[int]) -> tuple[PoolArrays, Ints]:
    """The pool on the window's rows, and each of its atoms' symbols in the whole.

    Of the conditions that split those rows alike, scans try only the shortest.
    """
    size, words = len(pool.sets), np.flatnonzero(window.rows)
    masks, counts = window.rows[words], np.bitwise_count(window.rows[words]).astype(np.int64)
    # Words of one label and weight stand together, and their rows close up.
    is_first = (np.diff(pool.word_label[words], prepend=-1) != 0) | (
        np.diff(pool.weight[words], prepend=0) != 0
    )
    firsts, group = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    lengths, before = -(-np.add.reduceat(counts, firsts) // 64), np.cumsum(counts) - counts
    offsets = before + (64 * (np.cumsum(lengths) - lengths) - before[firsts])[group]
    like = np.repeat(words[firsts], lengths)

    def packed(sets: Bits, chosen: Ints) -> Bits:
        result = np.zeros((len(chosen), len(like)), dtype=np.uint64)
        _pack(sets, chosen, words, masks, offsets, result)
        return result

    fixed = np.arange(FIRST_LABEL + pool.labels)
    used = np.unique([symbol for symbol in start if len(fixed) <= symbol < size]).astype(np.int64)
    atoms = np.concatenate([fixed, used, window.order[~np.isin(window.order, used)]])
    sets = packed(pool.sets, atoms)
    real, bits = sets[1], pool.bits[:, atoms]
    hashes, opposites = _hashes(sets), _hashes(sets ^ real)
    is_test = (bits[pool.answers == 0] < NEVER).any(axis=0) & (atoms >= len(fixed))
    tests = np.flatnonzero(is_test & (hashes != hashes[0]) & (hashes != hashes[1]))
    tests = tests[np.argsort(bits[:, tests].min(axis=0), kind="stable")]
    distinct, first = np.unique(hashes[tests], return_index=True)
    tests = tests[first]
    place = np.searchsorted(distinct, opposites).clip(max=len(tests) - 1)
    opposite = np.where(distinct[place] == opposites, tests[place], -1) if len(tests) else place

    kept = len(window.kept_bits)
    families = np.append(pool.family[atoms, 0], np.full(kept, -1))
    order = tests[np.lexsort((tests, families[tests]))]
    kept_bits = np.full((len(bits), kept), NEVER)
    kept_bits[0] = window.kept_bits
    labels = FIRST_LABEL + np.unique(pool.word_label[like])
    local = pool._replace(
        sets=np.concatenate([sets, packed(window.kept_sets.copy(), np.arange(kept))]),
        bits=np.ascontiguousarray(np.hstack([bits, kept_bits])),
        opposite=np.append(opposite, np.full(kept, -1)),
        order=order,
        family=np.column_stack(
            [np.searchsorted(families[order], families, side) for side in ("left", "right")]
        ),
        leaves=np.append(labels, len(atoms) + np.arange(kept)),
        real=real,
        weight=pool.weight[like],
        copies=pool.copies[like],
        word_label=pool.word_label[like],
        traits=np.append(pool.traits[atoms], np.zeros(kept, dtype=np.int64)),
        max_tests=window.max_tests,
    )
    return local, np.append(atoms, size + np.arange(kept))


def _hashes(sets: Bits) -> Bits:
    """A collision costs a scan one atom, and nothing more."""
    return np.asarray((sets ^ sets >> np.uint64(29)) @ np.resize(_FACTORS, sets.shape[1]))


@step
def gathered(word: Any, mask: Any) -> Any:
    """What `squeeze` gives on a processor that has the instruction."""
    bits = ZERO
    for place in range(common(mask, mask)):
        bits |= (ONE if word & mask & ~(mask - ONE) else ZERO) << np.uint64(place)
        mask &= mask - ONE
    return bits


@kernel
def _pack(sets: Bits, chosen: Ints, words: Ints, masks: Bits, offsets: Ints, result: Bits) -> None:
    """Move the bits under each mask to its offset."""
    for at in range(len(chosen)):
        source, target = sets[chosen[at]], result[at]
        for index in range(len(words)):
            word, mask, shift = source[words[index]], masks[index], offsets[index] & 63
            count, bits = common(mask, mask), squeeze(word, mask)
            if squeezed_width(word, mask) != count:
                bits = gathered(word, mask)
            target[offsets[index] >> 6] |= bits << np.uint64(shift)
            if shift + count > 64:
                target[(offsets[index] >> 6) + 1] |= bits >> np.uint64(64 - shift)
