"""A ladder's cuts, by walking its rows in order. Most cuts have no stored set of rows."""

import numpy as np

from mdl.kernels.jit import ONE, ZERO, Bits, Record, step
from mdl.kernels.lanes import LANES, Lanes, below, larger, load, peek, spread, store, where
from mdl.kernels.on_demand import on_demand
from mdl.rules.exact.arrays import KEY_LIMIT, Plan, Workspace
from mdl.search import estimates
from mdl.search.estimates import work_of

_THEN_SEEN, _ELSE_SEEN, _THEN_LEAD, _ELSE_LEAD, STATE_SIZE = range(0, 5 * LANES, LANES)
"""A label's part of `Workspace.state`."""
_BIT = (1 << np.arange(32)).astype(np.int32)


@step
def rows_of_cut(plan: Plan, cut: int, passing: Bits) -> None:
    stored = plan.conditions[cut].stored
    if stored >= 0:
        for word in range(len(passing)):
            passing[word] = plan.cut_sets[np.uint64(stored), word]
        return
    size, at = plan.conditions[cut].size, plan.conditions[cut].ladder * plan.places.shape[1]
    for word in range(len(passing)):
        bits = ZERO
        for part in range(0, 64, LANES):
            bits |= below(load(plan.places, at + 64 * word + part), size) << np.uint64(part)
        passing[word] = bits


@step
def _has(rows: Bits, row: int) -> int:
    return int(np.int64(rows[np.uint64(row >> 6)] >> np.uint64(row & 63) & ONE))


@step
def list_stops(plan: Plan, space: Workspace, rule: Record, rows: Bits) -> int:
    """List the node's rows along each ladder, each with the key of the cheapest cut before it.

    A ladder's list ends with -1 and the key of the cheapest cut that is left. Returns the length.
    """
    stops, size = space.stops, 0
    for top in plan.listed[rule.first_ladder : rule.stop]:
        number, key = plan.conditions[top].ladder, KEY_LIMIT
        first = number * plan.orders.shape[1]
        last = first + plan.ladders[number]
        for at in range(first, last):
            row, key = peek(plan.orders, at), min(key, peek(plan.keys, at))
            stops[np.uint64(size)], stops[np.uint64(size + 1)] = row, key
            has = _has(rows, row)
            size, key = size + 2 * has, max(key, KEY_LIMIT * has)
        stops[size], stops[size + 1] = -1, min(key, peek(plan.keys, last))
        size += 2
        space.meter[0].work += work_of(estimates.LIST_STOPS, last - first, 0)
    return size


@on_demand
def sweep(plan: Plan, space: Workspace, node: Record, size: int) -> tuple[Lanes, Lanes]:
    """On each side of the last sixteen columns, the most of right rows less key, among all cuts.

    A stump gets right one label's rows before its cut and another's after. So `reach` is the best
    first part at any cut so far, and a label's lead is the most that this has been above the
    label's own count. A lead can only fall at a row of that label, so only there is it updated.
    """
    state, labels, splits = space.state, len(space.totals), node.stride - LANES
    base, stride = node.matrix + splits, node.stride
    zero, lowest = spread(0), spread(-KEY_LIMIT)
    for at in range(0, labels * STATE_SIZE, LANES):
        store(state, at, zero if at % STATE_SIZE < _THEN_LEAD else lowest)
    then_most, else_most, then_reach, else_reach = zero, zero, lowest, lowest
    for stop in range(0, size, 2):
        row, key = peek(space.stops, stop), peek(space.stops, stop + 1)
        then_reach = larger(then_reach, then_most - key)
        else_reach = larger(else_reach, else_most - key)
        if row < 0:
            for at in range(0, labels * STATE_SIZE, STATE_SIZE):
                _pass(state, at + _THEN_SEEN, then_reach, zero - load(state, at + _THEN_SEEN))
                _pass(state, at + _ELSE_SEEN, else_reach, zero - load(state, at + _ELSE_SEEN))
            then_most, else_most, then_reach, else_reach = zero, zero, lowest, lowest
            continue
        at, weight = peek(plan.word_label, row >> 6) * STATE_SIZE, peek(plan.word_key, row >> 6)
        passes = load(space.matrix, base + (row >> 5) * stride) & peek(_BIT, row & 31)
        then_seen = _pass(state, at + _THEN_SEEN, then_reach, where(passes, weight, zero))
        else_seen = _pass(state, at + _ELSE_SEEN, else_reach, where(passes, zero, weight))
        then_most, else_most = larger(then_most, then_seen), larger(else_most, else_seen)

    then, other = lowest, lowest
    for label in range(labels):
        # A label with no rows in the table has no plane, so its counts were never written.
        if not space.totals[label]:
            continue
        inside = load(space.counts, label * space.counts.shape[1] + splits)
        outside, at = spread(space.totals[label]) - inside, label * STATE_SIZE
        then = larger(then, load(state, at + _THEN_LEAD) + (inside << plan.shift))
        other = larger(other, load(state, at + _ELSE_LEAD) + (outside << plan.shift))
    space.meter[0].work += work_of(estimates.SWEEP, size // 2, 0)
    return then, other


@step
def _pass(state: Lanes, at: int, reach: Lanes, weight: Lanes) -> Lanes:
    """Add a row to a label's count on one side, and return that count."""
    seen, lead = load(state, at), at + _THEN_LEAD
    store(state, lead, larger(load(state, lead), reach - seen))
    store(state, at, seen + weight)
    return seen + weight
