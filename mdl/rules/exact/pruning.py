"""Each reason for which the solver skips a program, as one small function."""

from mdl.kernels.jit import FULL, NEVER, ZERO, Bits, Record, step
from mdl.rules.exact.arrays import INFINITE, Plan, price

SUPPORT, DUPLICATES, LOOKAHEAD, LADDERS, MEMO, UNAVOIDABLE, SIMILAR, GAIN = (
    1 << at for at in range(8)
)
ALL_PRUNING = (1 << 8) - 1
"""Switches, so that tests can check each rule alone and its worth can be measured."""


@step
def floor_at(plan: Plan, unavoidable: int, bits: int, cap: int) -> int:
    """A program pays for its bits, and errs on all but one label of rows that are equal."""
    return unavoidable + price(plan, bits) if bits <= cap else INFINITE


@step
def cap_is_idle(plan: Plan, cap: int, upper: int) -> bool:
    """A cap changes nothing if one more bit would already exceed the cost to beat."""
    return cap + 1 >= NEVER or price(plan, cap + 1) >= upper


@step
def side_cannot_pay(plan: Plan, gain: int, saving: int) -> bool:
    """A branch that gets less right than its bits cost is beaten by the program without it."""
    return plan.pruning & SUPPORT != 0 and saving > 0 and plan.unit * gain < price(plan, saving)


@step
def splits_alike(first: Bits, second: Bits, rows: Bits, either_way: bool) -> bool:
    """Of two conditions that split the rows alike, the cheaper does all that the other can."""
    same, opposite = ZERO, ZERO if either_way else FULL
    for word in range(len(rows)):
        same |= (first[word] ^ second[word]) & rows[word]
        opposite |= ~(first[word] ^ second[word]) & rows[word]
    return bool(same == ZERO or opposite == ZERO)


@step
def cannot_win(node: Record, fork_cost: int, then_bound: int, else_bound: int) -> bool:
    """The branches are independent, so their bounds add up."""
    return bool(fork_cost + then_bound + else_bound >= node.best)


@step
def bound_between(plan: Plan, outer: int, own: int) -> int:
    """More rows never cost less, so a cut's branch bounds that of each cut that gives it more."""
    return max(outer, own) if plan.pruning & LADDERS else outer


@step
def may_bound_without(plan: Plan, node: Record) -> bool:
    """Whether `bound_without` has a use: for single conditions, between branches of one rule."""
    rule = plan.rules[node.rule]
    return bool(plan.pruning & SIMILAR and node.stop > node.first and rule.then == rule.otherwise)


@step
def may_solve_shallower(plan: Plan, node: Record) -> bool:
    """Whether a branch may take the node's candidates with all of its rows and a higher limit.

    The memo keeps that answer, so no condition may have been left out for its length.
    """
    if not may_bound_without(plan, node):
        return False
    rule = plan.rules[node.rule]
    branch, longest = plan.rules[rule.then], plan.conditions[plan.listed[rule.first_ladder - 1]]
    bits = rule.fork_bits + longest.bits + branch.least + branch.least_forked
    return bool(floor_at(plan, 0, bits, node.cap) < node.best)


@step
def bound_without(
    plan: Plan, node: Record, passing: int, then_bound: int, else_bound: int
) -> tuple[int, int]:
    """A branch saves no more errors, against having every row, than the other branch has rows."""
    then, other = plan.unit * passing, plan.unit * (node.weight - passing)
    return max(then_bound, node.shallower - other), max(else_bound, node.shallower - then)


@step
def leaves_only_below(plan: Plan, node: Record, branch: Record) -> int:
    """Below the price of its shortest `if` a branch is a leaf, so its leaves give a quick bound."""
    return int(min(price(plan, branch.least_forked), node.best))
