"""What is known of each subproblem: its cost, or a lower bound that a failed search left.

A subproblem is named by a hash of 128 bits. The table has a fixed size and forgets the cheaper
entry when full, which costs time and never truth. Threads write without locks: the key is stored
xor-ed with the value, so a torn entry matches nothing.
"""

from typing import Any

import numpy as np

from mdl.kernels.jit import ONE, Bits, kernel, mix, step
from mdl.rules.exact.arrays import Workspace

_FIRST_KEY, _SECOND_KEY, _VALUE, _WORK, ENTRY_WORDS = range(5)
BUCKET_BYTES = 2 * 8 * ENTRY_WORDS
NO_ENTRIES = np.zeros((0, ENTRY_WORDS), dtype=np.uint64)
_SAMPLED_BUCKETS = 1024


def new_memo(buckets: int) -> Bits:
    return np.zeros((buckets, 2, ENTRY_WORDS), dtype=np.uint64)


def count_entries(memo: Bits) -> int:
    """The memo's entries, estimated from its first buckets, as keys fall evenly."""
    sample = memo[:_SAMPLED_BUCKETS]
    return int(np.count_nonzero(sample[:, :, _WORK])) * len(memo) // len(sample)


@step
def key_of(rows: Bits, rule: int, cap: int, depth: int) -> tuple[Any, Any]:
    salt = np.uint64(rule << 44 | cap << 22 | depth)
    first, second = mix(salt + ONE), mix(~salt)
    # Sums of scrambled words, unlike a chain of them, vectorise.
    for word in range(len(rows)):
        place = np.uint64(word + 1) * np.uint64(0x9E3779B97F4A7C15)
        scrambled = mix(rows[word] + place)
        first += scrambled
        second += mix(scrambled ^ place)
    return first, second


@step
def recall(memo: Bits, first: Any, second: Any) -> tuple[int, bool]:
    """A lower bound on the cost, and whether it is the cost."""
    bucket = first & np.uint64(len(memo) - 1)
    for way in range(2):
        entry = memo[bucket, way]
        value = entry[_VALUE]
        if entry[_FIRST_KEY] ^ value == first and entry[_SECOND_KEY] ^ value == second:
            return int(np.int64(value >> ONE)), bool(value & ONE)
    return 0, False


@step
def _write(entry: Bits, first: Any, second: Any, value: Any, work: Any) -> None:
    entry[_FIRST_KEY], entry[_SECOND_KEY] = first ^ value, second ^ value
    entry[_VALUE], entry[_WORK] = value, work


@step
def _store(memo: Bits, first: Any, second: Any, value: Any, work: Any) -> None:
    bucket = memo[first & np.uint64(len(memo) - 1)]
    way = 0 if bucket[0, _WORK] <= bucket[1, _WORK] else 1
    for known in range(2):
        if bucket[known, _FIRST_KEY] ^ bucket[known, _VALUE] == first:
            # An entry from elsewhere may say less than ours.
            if bucket[known, _VALUE] >= value:
                return
            way, work = known, work + bucket[known, _WORK]
    _write(bucket[way], first, second, value, work)


@step
def remember(
    memo: Bits, space: Workspace, first: Any, second: Any, cost: int, exact: bool, work: int
) -> None:
    value, meter = np.uint64(2 * cost + exact), space.meter[0]
    _store(memo, first, second, value, np.uint64(work + 1))
    if work >= meter.newsworthy:
        entry = space.journal[meter.journaled % len(space.journal)]
        _write(entry, first, second, value, np.uint64(work))
        meter.journaled += 1


@kernel
def absorb(memo: Bits, entries: Bits) -> None:
    for at in range(len(entries)):
        first, second, value, work = entries[at]
        if work:
            _store(memo, first ^ value, second ^ value, value, work)
