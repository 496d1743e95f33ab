"""The splits that cheap bounds do not rule out: for the lookahead, or as a ladder's best stump."""

from typing import NamedTuple

import numpy as np

from mdl.kernels.jit import NEVER, Bits, Ints, Record, step, weigh
from mdl.kernels.lanes import LANES, peek
from mdl.kernels.on_demand import on_demand
from mdl.rules.exact import matrix
from mdl.rules.exact.arrays import INFINITE, Plan, Workspace, price
from mdl.rules.exact.matrix import BITS, MOST, ORIGIN, REST
from mdl.rules.exact.pruning import bound_between, bound_without, cannot_win, floor_at
from mdl.rules.exact.stumps import count_by_label, leaf_cost, note, sides
from mdl.rules.exact.sweep import rows_of_cut
from mdl.search import estimates
from mdl.search.estimates import work_of

_QUEUE, THEN_BOUND, ELSE_BOUND, CUT_ROWS = range(4)
"""The rows of `Workspace.cuts`: those to look at in turn, and the bounds that each inherits."""


class Branch(NamedTuple):
    """What a node's rule says of one of its branches, as prices and as bits."""

    label: int
    stump: int
    """The cost of a stump without its condition, or INFINITE if the branch cannot be one."""
    forked: int
    deeper: int
    """The bits of its shortest program with an `if`, and of that with one that is no stump."""
    beside: int
    """The bits of the `if` above it, but for the condition, and of the least other branch."""


class Fork(NamedTuple):
    """What is the same for all of a node's splits."""

    bits: int
    then: Branch
    otherwise: Branch
    cap: int
    """If there is none, so high that no condition's bits bring it down to NEVER."""
    frame: int
    """The bits of two `if` but for their conditions."""
    cheapest: int
    """The bits of the node's cheapest condition."""


@step
def fork_of(plan: Plan, node: Record, cheapest: int) -> Fork:
    rule = plan.rules[node.rule]
    then = _branch(plan, node, rule.then, rule.otherwise)
    otherwise = _branch(plan, node, rule.otherwise, rule.then)
    frame = 2 * (then.beside + otherwise.beside - rule.fork_bits) - rule.least
    cap = node.cap if node.cap < NEVER else 2 * NEVER
    return Fork(rule.fork_bits, then, otherwise, cap, frame, cheapest)


@step
def _branch(plan: Plan, node: Record, own: int, other: int) -> Branch:
    rule, branch = plan.rules[node.rule], plan.rules[own]
    labels = plan.rules[rule.then].label_bits + plan.rules[rule.otherwise].label_bits
    stump = price(plan, rule.fork_bits + labels) if own == node.rule else INFINITE
    deeper = branch.least_twice_forked if node.depth > 2 else NEVER
    beside = rule.fork_bits + plan.rules[other].least
    return Branch(price(plan, branch.label_bits), stump, branch.least_forked, deeper, beside)


@step
def take_cuts(
    plan: Plan, space: Workspace, node: Record, rows: Bits, fork: Fork, head: int, tail: int
) -> tuple[int, int]:
    """Fill the batch from the queue of cuts, and return the queue's new ends.

    A cut's neighbours join the queue at once, so that they can fill lanes that would idle.
    """
    cuts, both_forked = space.cuts, fork.bits + fork.then.forked + fork.otherwise.forked
    while node.batched < LANES and head < tail:
        cut, head = cuts[_QUEUE, head], head + 1
        condition, (then_bound, else_bound) = plan.conditions[cut], inherited(cuts, cut)
        bits, fork_cost = condition.bits, price(plan, fork.bits + condition.bits)
        if cannot_win(node, fork_cost, then_bound, else_bound):
            continue
        # If the branches cannot both afford an `if`, their leaves may rule the cut out.
        then_own = else_own = 0
        if floor_at(plan, 0, both_forked + bits, fork.cap) >= node.best:
            yes, no = _leaves_of_cut(plan, space, rows, cut)
            then_own = _at_least(plan, fork.then, yes, 0, fork.cap - bits)
            else_own = _at_least(plan, fork.otherwise, no, 0, fork.cap - bits)
        then_own = bound_between(plan, then_bound, then_own)
        else_own = bound_between(plan, else_bound, else_own)
        tail = enqueue(cuts, tail, condition.smaller, then_bound, else_own)
        tail = enqueue(cuts, tail, condition.larger, then_own, else_bound)
        if not cannot_win(node, fork_cost, then_own, else_own):
            enter(space, node.batched, cut, 0, bits, 0)
            node.batched += 1
    return head, tail


@on_demand
def best_cut(plan: Plan, space: Workspace, node: Record, rows: Bits, tops: Ints) -> None:
    """Try the ladders' cuts over two labels, but no stretch of them that its two ends rule out."""
    rule, cuts = plan.rules[node.rule], space.cuts
    then_bits = plan.rules[rule.then].label_bits
    beside = rule.fork_bits + then_bits + plan.rules[rule.otherwise].label_bits
    tail = 0
    for top in tops:
        tail = enqueue(cuts, tail, top, 0, 0)
    while tail:
        cut, tail = cuts[_QUEUE, tail - 1], tail - 1
        condition, (then_bound, else_bound) = plan.conditions[cut], inherited(cuts, cut)
        paid = floor_at(plan, 0, beside + condition.bits, node.cap)
        if not cannot_win(node, paid, then_bound, else_bound):
            yes, no = _leaves_of_cut(plan, space, rows, cut)
            note(node, paid + yes + no, cut, then_bits, 0)
            then_own = bound_between(plan, then_bound, yes)
            else_own = bound_between(plan, else_bound, no)
            tail = enqueue(cuts, tail, condition.smaller, then_bound, else_own)
            tail = enqueue(cuts, tail, condition.larger, then_own, else_bound)


@step
def take_candidates(plan: Plan, space: Workspace, node: Record, fork: Fork, column: int) -> int:
    """Fill the batch from the matrix's columns, and return the next that is worth a look."""
    width, weight = space.tallies.shape[1], node.weight
    unavoidable, lanes = node.unavoidable, node.batched
    first, columns = column, 1 + node.stop - node.first
    while lanes < LANES and column < columns:
        bits, passing = peek(space.tallies, BITS * width + column), peek(space.tallies, column)
        if floor_at(plan, unavoidable, fork.frame + bits + fork.cheapest, fork.cap) >= node.best:
            break
        index = space.candidates[np.uint64(node.first + column - 1)]
        part = _unavoidable(plan, space, plan.sets[index]) if unavoidable else 0
        yes, no = leaves(plan, space, column, weight)
        then_bound = _at_least(plan, fork.then, yes, part, fork.cap - bits)
        else_bound = _at_least(plan, fork.otherwise, no, unavoidable - part, fork.cap - bits)
        bounds = bound_without(plan, node, passing, then_bound, else_bound)
        enter(space, lanes, index, column, bits, part)
        lanes += not cannot_win(node, price(plan, fork.bits + bits), *bounds)
        column += 1
    node.batched = lanes
    space.meter[0].work += work_of(estimates.BOUND_CANDIDATES, column - first + lanes, 0)
    return column


@step
def enqueue(cuts: Ints, tail: int, cut: int, then_bound: int, else_bound: int) -> int:
    if cut < 0:
        return tail
    cuts[_QUEUE, tail], cuts[THEN_BOUND, cut], cuts[ELSE_BOUND, cut] = cut, then_bound, else_bound
    return tail + 1


@step
def inherited(cuts: Ints, cut: int) -> tuple[int, int]:
    return cuts[THEN_BOUND, cut], cuts[ELSE_BOUND, cut]


@step
def enter(
    space: Workspace, lane: int, index: int, column: int, bits: int, unavoidable: int
) -> None:
    split = space.batch[np.uint64(lane)]
    split.condition, split.column, split.bits, split.unavoidable = index, column, bits, unavoidable


@step
def fill_lanes(plan: Plan, space: Workspace, node: Record, rows: Bits, lanes: int) -> None:
    """Write the batch's splits to the last columns. An idle lane gets some other set of rows."""
    splits, origins = node.stride - LANES, ORIGIN * space.tallies.shape[1]
    for lane in range(LANES):
        space.tallies[ORIGIN, lane] = space.batch[min(lane, lanes - 1)].column
    matrix.permute(space, node, origins, splits)
    for lane in range(lanes if len(plan.ladders) else 0):
        split = space.batch[lane]
        if split.condition >= len(plan.sets):
            rows_of_cut(plan, split.condition, space.passing)
            matrix.write_column(space, node, splits + lane, space.passing, rows)
            split.unavoidable = _unavoidable(plan, space, space.passing) if node.unavoidable else 0
    matrix.tally(space, node, splits, splits + LANES)


@step
def leaves(plan: Plan, space: Workspace, column: int, weight: int) -> tuple[int, int]:
    """The cost of the errors of a bare label on each side of a column."""
    width, passing = space.tallies.shape[1], peek(space.tallies, column)
    then = passing - peek(space.tallies, MOST * width + column)
    other = weight - passing - peek(space.tallies, REST * width + column)
    return plan.unit * then, plan.unit * other


@step
def _unavoidable(plan: Plan, space: Workspace, passing: Bits) -> int:
    return plan.unit * weigh(space.unavoidable, passing, plan.weight)


@step
def _leaves_of_cut(plan: Plan, space: Workspace, rows: Bits, cut: int) -> tuple[int, int]:
    if plan.conditions[cut].stored >= 0:
        count_by_label(plan, rows, plan.cut_sets[plan.conditions[cut].stored], space.inside)
        space.meter[0].work += work_of(estimates.COUNT_LABELS, len(rows), 0)
    else:
        rows_of_cut(plan, cut, space.passing)
        space.meter[0].work += work_of(estimates.COUNT_CUT, len(rows), 0)
        count_by_label(plan, rows, space.passing, space.inside)
    yes, no = sides(space.totals, space.inside)
    return leaf_cost(plan, yes), leaf_cost(plan, no)


@step
def _at_least(plan: Plan, branch: Branch, leaf: int, unavoidable: int, cap: int) -> int:
    """A branch is a leaf with these errors, or else pays for an `if`."""
    return min(leaf + branch.label, floor_at(plan, unavoidable, branch.forked, cap - branch.beside))
