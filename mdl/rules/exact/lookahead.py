"""Solves two levels of `if` outright, and bounds all the rest by them, sixteen splits at a time."""

from typing import NamedTuple

import numpy as np

from mdl.kernels.jit import NEVER, Bits, Ints, Record, step
from mdl.kernels.lanes import LANES, peek, spread
from mdl.rules.exact import batch, matrix, pruning
from mdl.rules.exact.agenda import ELSE_EXACT, ELSE_FIRST, ON_LADDER, THEN_EXACT, push
from mdl.rules.exact.arrays import INFINITE, KEY_LIMIT, PAUSED, Plan, Workspace, cost_of, price
from mdl.rules.exact.batch import ELSE_BOUND, THEN_BOUND, Branch
from mdl.rules.exact.matrix import BITS, KEY
from mdl.rules.exact.pairs import ELSE_KEY, SKIPPED, THEN_KEY, count_pairs
from mdl.rules.exact.pruning import bound_between, cannot_win, floor_at
from mdl.rules.exact.stumps import note
from mdl.rules.exact.sweep import list_stops, sweep

_EVERY_ROW = -1
"""A split that all rows pass. Its first branch shows what one level less costs on those."""


class _Estimate(NamedTuple):
    best: int
    """The least cost among the branch's programs that were tried."""
    floor: int
    """A lower bound on the cost of every program of the branch that was not tried."""


@step
def can_look_ahead(plan: Plan, node: Record) -> bool:
    """Whether the branches choose among the node's own conditions, and a lookahead pays.

    With no cap on depth, prices rule out most cuts, and a sweep would still visit them all.
    """
    rule = plan.rules[node.rule]
    if node.depth == NEVER and rule.stop > rule.first_ladder:
        return False
    for branch in (rule.then, rule.otherwise):
        if branch != node.rule and plan.rules[branch].fork_bits < NEVER:
            return False
    return bool(rule.plain and plan.pruning & pruning.LOOKAHEAD)


@step
def look_ahead(
    plan: Plan, space: Workspace, node: Record, rows: Bits, tops: Ints, halt: Ints
) -> None:
    """Put each split that may still win on the agenda, with a bound for each branch."""
    rule, meter, unavoidable = plan.rules[node.rule], space.meter[0], node.unavoidable
    fork = batch.fork_of(plan, node, _prepare(plan, space, node, rows))
    stops, column, head, tail, node.batched = list_stops(plan, space, rule, rows), 1, 0, 0, 0
    then, otherwise = plan.rules[rule.then].least, plan.rules[rule.otherwise].least
    for top in tops:
        tail = batch.enqueue(space.cuts, tail, top, price(plan, then), price(plan, otherwise))
    has_more = stops or node.stop - node.first >= LANES
    if node.depth == 2 and has_more and pruning.may_bound_without(plan, node):
        batch.enter(space, 0, _EVERY_ROW, 0, fork.cheapest, 0)
        node.batched = 1

    while True:
        head, tail = batch.take_cuts(plan, space, node, rows, fork, head, tail)
        column = batch.take_candidates(plan, space, node, fork, column)
        lanes, least, node.batched = node.batched, NEVER, 0
        if not lanes:
            return
        # A lookahead that is cut short is lost, so it may run well past the limit on work.
        if halt[0] or (stops and meter.work >> 3 > meter.limit):
            meter.state = PAUSED
            return
        batch.fill_lanes(plan, space, node, rows, lanes)
        for split in space.batch[:lanes]:
            least = min(least, split.bits)
        nothing = spread(-KEY_LIMIT)
        swept = sweep(plan, space, node, stops) if stops else (nothing, nothing)
        affordable = min((node.best - unavoidable - 1) // plan.rate, node.cap)
        count_pairs(plan, space, node, affordable - fork.frame - least, *swept)
        for lane in range(lanes):
            split = space.batch[np.uint64(lane)]
            passing, failing = split.unavoidable, unavoidable - split.unavoidable
            cap = fork.cap - split.bits
            then_leaf, else_leaf = batch.leaves(
                plan, space, node.stride - LANES + lane, node.weight
            )
            yes = _estimate(plan, space, fork.then, then_leaf, passing, cap, THEN_KEY + lane)
            no = _estimate(plan, space, fork.otherwise, else_leaf, failing, cap, ELSE_KEY + lane)
            _settle(plan, space, node, split, price(plan, fork.bits + split.bits), yes, no)


@step
def _prepare(plan: Plan, space: Workspace, node: Record, rows: Bits) -> int:
    """Tally the candidates, and return the bits of the cheapest of them and the ladders' cuts."""
    rule, tallies, cheapest = plan.rules[node.rule], space.tallies, NEVER
    matrix.tally(space, node, 0, 1 + node.stop - node.first)
    for column in range(1, 1 + node.stop - node.first):
        condition = plan.conditions[space.candidates[node.first + column - 1]]
        tallies[KEY, column], tallies[BITS, column] = condition.key, condition.bits
        cheapest = min(cheapest, condition.bits)
    for top in plan.listed[rule.first_ladder : rule.stop]:
        cheapest = min(cheapest, plan.conditions[top].bits)
    for word in range(len(rows) if node.unavoidable else 0):
        space.unavoidable[word] = rows[word] & plan.unavoidable[word]
    return cheapest


@step
def _estimate(
    plan: Plan, space: Workspace, branch: Branch, leaf: int, unavoidable: int, cap: int, at: int
) -> _Estimate:
    best = min(leaf + branch.label, branch.stump + cost_of(plan, peek(space.stumps, at)))
    floor = floor_at(plan, unavoidable, branch.deeper, cap - branch.beside)
    if len(plan.ladders):
        floor = min(floor, branch.stump + cost_of(plan, peek(space.stumps, at + SKIPPED)))
    return _Estimate(best, floor)


@step
def _settle(
    plan: Plan,
    space: Workspace,
    node: Record,
    split: Record,
    fork_cost: int,
    yes: _Estimate,
    no: _Estimate,
) -> None:
    index, cuts, promise = split.condition, space.cuts, fork_cost + yes.best + no.best
    then_bound, else_bound = min(yes.best, yes.floor), min(no.best, no.floor)
    if index == _EVERY_ROW:
        node.shallower = then_bound
        return
    if node.cap == NEVER:
        note(node, promise, index, NEVER, 1)
    may_win = not cannot_win(node, fork_cost, then_bound, else_bound)
    if split.column:
        if may_win:
            flags = THEN_EXACT * (yes.best <= yes.floor) + ELSE_EXACT * (no.best <= no.floor)
            # A cheap branch's cost tightens the search of the other. But where the depth limits
            # that search anyway, the costly one goes first, as it is the likelier to fail.
            flags += ELSE_FIRST * (not flags and (no.best < yes.best) == (node.depth == NEVER))
            flags *= node.cap == NEVER
            push(space.agenda, node, promise, index, split.column, then_bound, else_bound, flags)
        return
    then, other = batch.inherited(cuts, index)
    if may_win and not cannot_win(node, fork_cost, then, other):
        # From here on the solver walks the ladder itself.
        push(space.agenda, node, promise, index, 0, then, other, ON_LADDER)
        then = other = INFINITE
    smaller, larger = plan.conditions[index].smaller, plan.conditions[index].larger
    if smaller >= 0:
        cuts[THEN_BOUND, smaller] = then
        cuts[ELSE_BOUND, smaller] = bound_between(plan, other, else_bound)
    if larger >= 0:
        cuts[THEN_BOUND, larger] = bound_between(plan, then, then_bound)
        cuts[ELSE_BOUND, larger] = other
