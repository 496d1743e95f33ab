"""Which columns the solver sweeps, and the arrays in which it finds their cuts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mdl.kernels.jit import NEVER, Bits, Ints, Records, kernel
from mdl.kernels.lanes import Narrow
from mdl.rules.exact.arrays import KEY_LIMIT
from mdl.search.bank.expressions import Cuts
from mdl.search.layout import Layout

SWEEP_STEPS = 15
"""The vector instructions for one row of a sweep. A pair takes 3 for 32 rows, and 10 a label."""


def worth_sweeping(sizes: Sequence[int], singles: int, layout: Layout, depth: int) -> list[bool]:
    """Which ladders to sweep, given their numbers of cuts. The others' cuts stand alone.

    A search of depth d tries splits^(d - 1) branches, each with every stump, on about half of the
    rows. Bounds between neighbours leave 2 sqrt(n) of a ladder's n cuts to try, as two rounds of
    even spacing would. Longer ladders gain more, so the best choice is some of the longest.
    With no cap on depth, the solver descends a ladder instead, and a sweep's cost stands for that.
    """
    longest_first = np.argsort(sizes, kind="stable")[::-1]
    cuts, rows = np.append(0, np.array(sizes)[longest_first]), 32 * layout.words
    alone = singles + cuts.sum() - np.cumsum(cuts)
    splits = alone + np.cumsum(np.minimum(cuts, 2 * np.sqrt(cuts)))
    stumps = alone * (3 * rows / 32 + 10 * len(layout.totals))
    stumps += np.arange(len(cuts)) * rows * SWEEP_STEPS
    levels = min(max(depth, 1), 3) if depth < NEVER else 2
    swept = int(np.argmin(splits ** (levels - 1) * stumps))
    return (np.argsort(longest_first) < swept).tolist()  # type: ignore[no-any-return]


class LadderArrays(NamedTuple):
    ladders: Ints
    orders: Narrow
    places: Narrow
    keys: Narrow


def arrange(
    swept: Sequence[tuple[int, Cuts]], conditions: Records, slots: int
) -> tuple[LadderArrays, Ints]:
    """Fill in the cuts' records, given the first index of each ladder. Also returns their tops."""
    ladders, tops = np.zeros(len(swept), dtype=np.int64), np.zeros(len(swept), dtype=np.int64)
    orders = np.zeros((len(swept), slots + 1), dtype=np.int32)
    places = np.full((len(swept), slots), slots, dtype=np.int32)
    keys = np.full(orders.shape, KEY_LIMIT, dtype=np.int32)
    ranks = np.arange(slots, dtype=np.int32)
    for number, (first, cuts) in enumerate(swept):
        order, sizes, own = cuts.order, cuts.sizes, conditions[first : first + len(cuts)]
        orders[number, : len(order)], places[number, order] = order, ranks[: len(order)]
        keys[number, sizes] = own["key"]
        ladders[number] = sizes[sizes < slots].max(initial=0)
        # Among cuts of one length, those at round places go first, which keeps the tree shallow.
        steps = np.arange(1, len(own) + 1)
        links = np.full((3, len(own)), -1, dtype=np.int64)
        priorities = 64 * own["bits"] - np.bitwise_count((steps & -steps) - 1)
        tops[number] = first + cheapest_on_top(priorities, *links)
        own["smaller"], own["larger"] = np.where(links[:2] < 0, -1, links[:2] + first)
        own["ladder"], own["size"] = number, sizes
    return LadderArrays(ladders, orders, places, keys), tops


def store_cheapest(
    swept: Sequence[tuple[int, Cuts]], conditions: Records, words: int, room: int
) -> Bits:
    """The sets of rows of as many cuts as fit in `room` bytes, cheapest first."""
    sets, count = [np.zeros((0, words), dtype=np.uint64)], 0
    if swept and room:
        up_to = np.cumsum(np.bincount(np.concatenate([cuts.bits for _, cuts in swept])))
        longest = int(np.count_nonzero(8 * up_to * words <= room)) - 1
        for first, cuts in swept:
            chosen = first + np.flatnonzero(cuts.bits <= longest)
            conditions["stored"][chosen] = count + np.arange(len(chosen))
            sets.append(cuts.sets(longest))
            count += len(chosen)
    return np.concatenate(sets)


@kernel
def cheapest_on_top(ranks: Ints, smaller: Ints, larger: Ints, path: Ints) -> int:
    """Link the places into a Cartesian tree, and return its root. `path` is for its own use."""
    height = 0
    for place in range(len(ranks)):
        while height and ranks[path[height - 1]] > ranks[place]:
            height -= 1
            smaller[place] = path[height]
        if height:
            larger[path[height - 1]] = place
        path[height] = place
        height += 1
    return int(path[0])
