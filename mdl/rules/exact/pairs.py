"""The best stump on either side of sixteen splits at once, from counts of pairs of conditions."""

import numpy as np

from mdl.kernels.jit import Record, step
from mdl.kernels.lanes import (
    LANES,
    Lanes,
    after,
    larger,
    largest,
    load,
    ones,
    peek,
    spread,
    store,
    where,
)
from mdl.rules.exact import pruning
from mdl.rules.exact.arrays import KEY_LIMIT, Plan, Workspace
from mdl.rules.exact.matrix import BITS, KEY, MOST, REST, WEIGHT
from mdl.search import estimates
from mdl.search.estimates import work_of

THEN_KEY, ELSE_KEY, SKIPPED, _, STUMPS_SIZE = range(0, 5 * LANES, LANES)
"""In `Workspace.stumps`: each side's least key, errors included. SKIPPED further on lies a floor
under the stumps that were not tried."""


@step
def count_pairs(
    plan: Plan, space: Workspace, node: Record, most_bits: int, then: Lanes, other: Lanes
) -> None:
    """`then` and `other` are the most of right rows less key that the ladders' stumps reach.

    A stump gains on a leaf no more than the heaviest label of its smaller side. It is skipped if
    that would not reach the ladders' mark, or pass it by a small part of what a split lacks to win.
    """
    tallies, width, shift = space.tallies, space.tallies.shape[1], plan.shift
    splits, done, tried = node.stride - LANES, KEY_LIMIT, 0
    needed = skipped = -KEY_LIMIT
    then_weight = load(tallies, WEIGHT * width + splits) << shift
    else_weight = spread(node.weight << shift) - then_weight
    then_leaf = load(tallies, MOST * width + splits) << shift
    else_leaf = load(tallies, REST * width + splits) << shift
    may_skip = plan.pruning & pruning.GAIN != 0 and len(plan.ladders) > 0
    while True:
        if may_skip:
            then_errors = then_weight - larger(then, then_leaf)
            else_errors = else_weight - larger(other, else_leaf)
            allowed = min(node.best // plan.unit + 1, node.weight) << shift
            slack = larger(then_errors + else_errors - allowed, 0) >> 1
            then_lack = where(larger(then_errors - slack, 0), then_leaf - then - slack, -KEY_LIMIT)
            else_lack = where(larger(else_errors - slack, 0), else_leaf - other - slack, -KEY_LIMIT)
            needed = -largest(larger(then_lack, else_lack))
        # A better stump leaves a split less slack, so further conditions may need counting.
        if done < KEY_LIMIT and needed >= skipped:
            break
        skipped = -KEY_LIMIT
        for inner in range(1, 1 + node.stop - node.first):
            if peek(tallies, BITS * width + inner) > most_bits:
                break
            key = peek(tallies, KEY * width + inner)
            gain = min(peek(tallies, MOST * width + inner), peek(tallies, REST * width + inner))
            gain = (gain << shift) - key
            if gain <= needed:
                skipped = max(skipped, gain)
            elif gain <= done:
                then_right, else_right = _right(space, node, inner)
                tried += 1
                then = larger(then, (then_right << shift) - key)
                other = larger(other, (else_right << shift) - key)
        done = min(needed, KEY_LIMIT - 1)
    space.meter[0].work += work_of(estimates.COUNT_PAIRS, tried, node.lines + 4 * node.planes)
    store(space.stumps, THEN_KEY, then_weight - then)
    store(space.stumps, ELSE_KEY, else_weight - other)
    store(space.stumps, THEN_KEY + SKIPPED, larger(then_weight - then_leaf - skipped, 0))
    store(space.stumps, ELSE_KEY + SKIPPED, larger(else_weight - else_leaf - skipped, 0))


@step
def _right(space: Workspace, node: Record, inner: int) -> tuple[Lanes, Lanes]:
    """The weight that one candidate's stump gets right, on either side of each split."""
    matrix, counts, width, stride = space.matrix, space.counts, space.counts.shape[1], node.stride
    both = then_most = then_rest = else_most = else_rest = spread(0)
    at, line, splits = node.matrix, 0, stride - LANES
    for plane in space.planes[node.level, : node.planes]:
        count = spread(0)
        while line < plane.stop:
            count += ones(load(matrix, at + splits) & peek(matrix, at + inner))
            at, line = at + stride, after(line)
        both += count * plane.weight
        if plane.is_last:
            inside = load(counts, plane.label * width + splits)
            alone = spread(peek(counts, plane.label * width + inner)) - both
            outside = spread(space.totals[np.uint64(plane.label)]) - inside
            then_most, then_rest = larger(then_most, both), larger(then_rest, inside - both)
            else_most, else_rest = larger(else_most, alone), larger(else_rest, outside - alone)
            both = spread(0)
    return then_most + then_rest, else_most + else_rest
