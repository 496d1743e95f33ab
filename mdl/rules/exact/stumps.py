"""One pass over a node's conditions: the best single `if`, and which are worth going below."""

from typing import NamedTuple

import numpy as np

from mdl.kernels.jit import NEVER, Bits, Ints, Record, mix, step, weigh
from mdl.kernels.lanes import peek
from mdl.rules.exact import pruning
from mdl.rules.exact.arrays import FIRST_LEAF, LABEL, Plan, Workspace
from mdl.rules.exact.matrix import MOST, ORIGIN, REST, SIGNATURE, WEIGHT
from mdl.rules.exact.pruning import floor_at, side_cannot_pay
from mdl.search import estimates
from mdl.search.estimates import work_of

_CONDITION_BITS = 32


class Side(NamedTuple):
    weight: int
    most: int
    """The weight of its heaviest label."""


@step
def count_by_label(plan: Plan, first: Bits, second: Bits, counts: Ints) -> None:
    for label in range(len(plan.label_start) - 1):
        start, stop = plan.label_start[label], plan.label_start[label + 1]
        counts[label] = weigh(first[start:stop], second[start:stop], plan.weight[start:stop])


@step
def sides(totals: Ints, inside: Ints) -> tuple[Side, Side]:
    """The rows that pass a condition, from their weights by label, and the rest."""
    then, then_most, other, other_most = 0, 0, 0, 0
    for label in range(len(totals)):
        then, then_most = then + inside[label], max(then_most, inside[label])
        outside = totals[label] - inside[label]
        other, other_most = other + outside, max(other_most, outside)
    return Side(then, then_most), Side(other, other_most)


@step
def leaf_cost(plan: Plan, side: Side) -> int:
    """The cost of the errors that a bare label makes on a side."""
    return plan.unit * (side.weight - side.most)


@step
def note(node: Record, cost: int, condition: int, then_cap: int, branch_depth: int) -> None:
    if cost < node.best:
        node.best, node.choice = cost, condition
        node.then_cap, node.branch_depth = then_cap, branch_depth


@step
def affordable(plan: Plan, node: Record, source: Ints) -> int:
    """How many of some conditions, cheapest first, have a use in a program that could win."""
    rule = plan.rules[node.rule]
    beside = rule.fork_bits + plan.rules[rule.then].least + plan.rules[rule.otherwise].least
    low, high = 0, len(source)
    while low < high:
        middle = high - 1 if high == len(source) else (low + high) >> 1
        if floor_at(plan, 0, beside + plan.conditions[source[middle]].bits, node.cap) < node.best:
            low = middle + 1
        else:
            high = middle
    return low


@step
def sift(plan: Plan, space: Workspace, node: Record, rows: Bits, source: Ints) -> None:
    """Try each of `source` over two labels, and make candidates of those that can go deeper.

    If the node has a matrix already, they are its columns, and have been tallied.
    """
    rule, tallies, width = plan.rules[node.rule], space.tallies, space.tallies.shape[1]
    then, otherwise = plan.rules[rule.then], plan.rules[rule.otherwise]
    beside = rule.fork_bits + then.least + otherwise.least
    labels = then.label_bits + otherwise.label_bits
    # No program beats a stump unless it has a second `if`, or a leaf that is no bare label.
    more = min(then.least_forked - then.least, otherwise.least_forked - otherwise.least)
    more = 0 if not rule.plain else more if node.depth > 1 else NEVER
    even, slots, work = rule.then == rule.otherwise, 16, 0
    while slots < min(4 * len(source), len(space.duplicates)):
        slots *= 2
    for slot in range(slots if more < NEVER else 0):
        space.duplicates[slot] = -1

    for column in range(1, len(source) + 1):
        condition = source[column - 1]
        bits = plan.conditions[condition].bits
        if floor_at(plan, 0, beside + bits, node.cap) >= node.best:
            break
        if node.stride:
            yes = Side(peek(tallies, WEIGHT * width + column), peek(tallies, MOST * width + column))
            no = Side(node.weight - yes.weight, peek(tallies, REST * width + column))
            signature = peek(tallies, SIGNATURE * width + column) & 0xFFFFFFFF
            mirrored = peek(tallies, SIGNATURE * width) - signature & 0xFFFFFFFF
            work += estimates.SIFT_TALLIED
        else:
            count_by_label(plan, rows, plan.sets[condition], space.inside)
            yes, no = sides(space.totals, space.inside)
            signature, mirrored = _signatures(space.totals, space.inside)
            work += work_of(estimates.COUNT_LABELS, len(rows))
        errors = leaf_cost(plan, yes) + leaf_cost(plan, no)
        stump = floor_at(plan, errors, rule.fork_bits + bits + labels, node.cap)
        note(node, stump, condition, then.label_bits, 0)
        if floor_at(plan, 0, beside + bits + more, node.cap) >= node.best:
            continue
        gain = yes.most if rule.plain and then.fork_bits == NEVER else yes.weight
        other_gain = no.most if rule.plain and otherwise.fork_bits == NEVER else no.weight
        then_cannot_pay = side_cannot_pay(plan, gain, rule.then_saving + bits)
        if then_cannot_pay or side_cannot_pay(plan, other_gain, rule.else_saving + bits):
            continue
        if plan.pruning & pruning.DUPLICATES:
            # A slot holds one earlier candidate under its tag; missing a duplicate is harmless.
            tag = int(np.int64(mix(np.uint64(min(signature, mirrored) if even else signature))))
            slot, tag = tag & (slots - 1), tag >> _CONDITION_BITS & 0x7FFFFFFF
            duplicate = space.duplicates[slot] - (tag << _CONDITION_BITS)
            if 0 <= duplicate < 1 << _CONDITION_BITS and pruning.splits_alike(
                plan.sets[condition], plan.sets[duplicate], rows, even
            ):
                continue
            space.duplicates[slot] = tag << _CONDITION_BITS | condition
        space.candidates[node.stop] = condition
        node.stop += 1
        if node.stride:
            tallies[ORIGIN, node.stop - node.first] = column
    space.meter[0].work += work


@step
def _signatures(totals: Ints, inside: Ints) -> tuple[int, int]:
    then, other = 0, 0
    for label in range(len(totals)):
        then, other = 8191 * then + inside[label], 8191 * other + totals[label] - inside[label]
    return then, other


@step
def best_leaf(plan: Plan, space: Workspace, node: Record, rows: Bits) -> None:
    rule = plan.rules[node.rule]
    count_by_label(plan, rows, rows, space.totals)
    whole, inside = sides(space.totals, space.totals)[0], space.inside
    node.weight = whole.weight
    note(node, floor_at(plan, leaf_cost(plan, whole), rule.label_bits, node.cap), LABEL, 0, 0)
    for leaf in range(rule.first_leaf, rule.leaf_stop):
        paid = floor_at(plan, 0, plan.leaf_bits[leaf], node.cap)
        if paid >= node.best:
            break
        space.meter[0].work += work_of(estimates.COUNT_LABELS, len(rows))
        count_by_label(plan, rows, plan.leaves[leaf], inside)
        wrong = sides(space.totals, inside)[0].weight
        note(node, paid + plan.unit * wrong, FIRST_LEAF - leaf, 0, 0)
