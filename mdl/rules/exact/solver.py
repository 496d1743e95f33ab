"""The one branch and bound that every grammar and every proof goes through."""

from typing import Any, NamedTuple

from mdl.kernels.jit import NEVER, Bits, Record, kernel, spliced, step, weigh
from mdl.rules.exact import arrays, matrix, memo, pruning
from mdl.rules.exact.agenda import (
    BELOW_TOP,
    ELSE_EXACT,
    ELSE_FIRST,
    ON_LADDER,
    THEN_EXACT,
    pop,
    push,
)
from mdl.rules.exact.arrays import RUNNING, Plan, Shared, Workspace, bits_of, price
from mdl.rules.exact.batch import best_cut
from mdl.rules.exact.deferral import defer
from mdl.rules.exact.lookahead import can_look_ahead, look_ahead
from mdl.rules.exact.pruning import bound_between, bound_without, cannot_win, floor_at
from mdl.rules.exact.stumps import affordable, best_leaf, note, sift
from mdl.rules.exact.sweep import rows_of_cut
from mdl.search import estimates
from mdl.search.estimates import work_of

_Pair = tuple[int, int]


class Subproblem(NamedTuple):
    side: int
    """The place of its rows in `Workspace.rows`."""
    rule: int
    cap: int
    depth: int


@kernel
def solve(plan: Plan, space: Workspace, shared: Shared, problem: Subproblem, upper: int) -> int:
    """The subproblem's lowest cost, if that is below `upper`.

    Otherwise a lower bound of at least `upper`. Neither holds once `space.meter` is not RUNNING.
    Numba cannot recurse through a step, so the parts that call `solve` are spliced into it.
    """
    level, rows, meter = (problem.side + 1) >> 1, space.rows[problem.side], space.meter[0]
    node = space.nodes[level]
    node.level, node.rule, node.depth, node.best = level, problem.rule, problem.depth, upper
    node.cap = NEVER if pruning.cap_is_idle(plan, problem.cap, upper) else problem.cap
    if _leaf_suffices(plan, space, node, rows):
        return int(node.best)
    first_key, second_key = memo.key_of(rows, node.rule, node.cap, node.depth)
    if plan.pruning & pruning.MEMO:
        known, exact = memo.recall(shared.memo, first_key, second_key)
        if known >= node.best or (exact and level):
            return min(known, int(node.best)) if node.best < upper else known
        if exact:
            # The root must find the choice again, but need look at nothing worse.
            note(node, known + 1, arrays.BORROWED, 0, 0)
    if level and len(shared.deferred):
        defer(shared.deferred, meter, (first_key, second_key), node, upper, rows)
        return upper
    work_before = meter.work
    _fill_agenda(plan, space, shared, problem.side, rows)
    # At depth 2 the lookahead has done this, and with no cap it would be the node's own problem.
    if 2 < node.depth < NEVER and node.waiting > 1 and pruning.may_solve_shallower(plan, node):
        shallower = _branch(node, 1, plan.rules[node.rule].otherwise, 0)
        _split(rows, rows, space.rows[shallower.side], space.rows[shallower.side + 1])
        node.column = 0
        node.shallower = solve(plan, space, shared, shallower, min(2 * node.best, arrays.INFINITE))
    while node.waiting and _may_go_on(space, shared):
        _try_next_split(plan, space, shared, node, rows)
    if level and meter.state == RUNNING:
        found, work = node.best < upper, meter.work - work_before
        memo.remember(shared.memo, space, first_key, second_key, node.best, found, work)
    return int(node.best)


@spliced
def _try_next_split(plan: Plan, space: Workspace, shared: Shared, node: Record, rows: Bits) -> None:
    index, then_bound, else_bound, flags = pop(space.agenda, node)
    rule = plan.rules[node.rule]
    then_least, else_least = plan.rules[rule.then].least, plan.rules[rule.otherwise].least
    bits = rule.fork_bits + plan.conditions[index].bits
    fork_cost = price(plan, bits)
    if not node.level and not _claim(shared, node, index, flags):
        return
    is_too_long = bits + then_least + else_least > node.cap
    if is_too_long or cannot_win(node, fork_cost, then_bound, else_bound):
        return
    then = _branch(node, 1, rule.then, bits + else_least)
    other = _branch(node, 2, rule.otherwise, bits + then_least)
    if flags & ON_LADDER:
        rows_of_cut(plan, index, space.passing)
    passing = space.passing if flags & ON_LADDER else plan.sets[index]
    _split(rows, passing, space.rows[then.side], space.rows[other.side])
    space.meter[0].work += work_of(estimates.ENTER_OR_SPLIT, len(rows))
    if node.shallower and not flags & ON_LADDER:
        weight = weigh(rows, passing, plan.weight)
        then_bound, else_bound = bound_without(plan, node, weight, then_bound, else_bound)

    if flags & ELSE_FIRST:
        then_bound = max(then_bound, _known(plan, space, shared, _branch(node, 1, rule.then, 0)))
        if cannot_win(node, fork_cost, then_bound, else_bound):
            return
        limit, flags = node.best - fork_cost - then_bound, flags | ELSE_EXACT
        else_bound = solve(plan, space, shared, _branch(node, 2, rule.otherwise, 0), limit)
    elif else_bound == price(plan, else_least) and not flags & ON_LADDER:
        # A literal 0 would make numba compile a second `solve`, which its cache cannot link.
        leaves = Subproblem(other.side, other.rule, other.cap, min(node.depth, 0))
        limit = pruning.leaves_only_below(plan, node, plan.rules[other.rule])
        else_bound = solve(plan, space, shared, leaves, limit)
    if flags & ON_LADDER:
        # Each branch is pursued as far as could still rule out the cuts on its side.
        then_cost = solve(plan, space, shared, then, node.best - fork_cost - else_bound)
        else_cost = solve(plan, space, shared, other, node.best - fork_cost - then_bound)
        _push_neighbours(plan, space, node, index, (then_bound, else_bound), (then_cost, else_cost))
        # A cost is exact only below its limit, which the other branch's bound has set.
        then_bound, else_bound = max(then_bound, then_cost), max(else_bound, else_cost)
        flags = THEN_EXACT + ELSE_EXACT if node.cap == NEVER else 0
    elif not flags & ELSE_EXACT:
        else_bound = max(else_bound, _known(plan, space, shared, other))
    _solve_branches(plan, space, shared, node, then, (index, then_bound, else_bound, flags))


@spliced
def _solve_branches(
    plan: Plan, space: Workspace, shared: Shared, node: Record, then: Subproblem, split: Any
) -> None:
    """Under a cap, each length that the first branch gives up is offered to the second."""
    index, then_bound, else_bound, flags = split
    rule, meter = plan.rules[node.rule], space.meter[0]
    bits = rule.fork_bits + plan.conditions[index].bits
    fork_cost, then_least = price(plan, bits), plan.rules[then.rule].least
    while then.cap >= then_least and not cannot_win(node, fork_cost, then_bound, else_bound):
        then_cost, else_cost = then_bound, else_bound
        if not flags & THEN_EXACT:
            then_cost = solve(plan, space, shared, then, node.best - fork_cost - else_bound)
        if cannot_win(node, fork_cost, then_cost, else_bound) or meter.state != RUNNING:
            break
        then_bits = bits_of(plan, then_cost)
        if not flags & ELSE_EXACT:
            other = _branch(node, 2, rule.otherwise, bits + then_bits)
            else_cost = solve(plan, space, shared, other, node.best - fork_cost - then_cost)
        if meter.state == RUNNING:
            note(node, fork_cost + then_cost + else_cost, index, then_bits, then.depth)
        then = Subproblem(
            then.side, then.rule, then_bits - 1 if node.cap < NEVER else -1, then.depth
        )


@step
def _branch(node: Record, number: int, rule: int, spent: int) -> Subproblem:
    """A node's first or second branch, when the rest of the node takes `spent` bits."""
    cap = node.cap - spent if node.cap < NEVER else NEVER
    return Subproblem(2 * node.level + number, rule, cap, node.depth - (node.depth < NEVER))


@step
def _leaf_suffices(plan: Plan, space: Workspace, node: Record, rows: Bits) -> bool:
    """Notes the best leaf, and tells whether no `if` can beat that."""
    space.meter[0].work += work_of(estimates.ENTER_OR_SPLIT, len(rows))
    best_leaf(plan, space, node, rows)
    has_bound = plan.pruning & pruning.UNAVOIDABLE
    node.unavoidable = plan.unit * weigh(rows, plan.unavoidable, plan.weight) if has_bound else 0
    floor = floor_at(plan, node.unavoidable, plan.rules[node.rule].least_forked, node.cap)
    return bool(not node.depth or floor >= node.best)


@step
def _fill_agenda(plan: Plan, space: Workspace, shared: Shared, side: int, rows: Bits) -> None:
    level = (side + 1) >> 1
    node, parent = space.nodes[level], space.nodes[max(level - 1, 0)]
    rule = plan.rules[node.rule]
    source = plan.listed[rule.first : rule.first_ladder]
    tops = plan.listed[rule.first_ladder : rule.stop]
    node.first = node.agenda = node.waiting = node.matrix = node.stride = node.shallower = 0
    if level:
        node.first, node.agenda = parent.stop, parent.agenda + parent.waiting
        node.matrix = parent.matrix + parent.stride * parent.lines
    node.stop = node.first
    needed = len(plan.conditions)
    if level + 1 >= arrays.MAX_LEVELS or max(node.first, node.agenda) + needed > len(space.agenda):
        space.meter[0].state = arrays.OUT_OF_SPACE
        return
    # A condition that the parent pruned stays pruned on fewer rows, so only its others are tried.
    if level and parent.rule == node.rule:
        source = space.candidates[parent.first : parent.stop]
        source = source[: affordable(plan, node, source)]
        # A sweep needs the rows in their places.
        has_matrix = parent.stride and parent.column >= 0 and not len(tops)
        if has_matrix and matrix.make_room(plan, space, node, len(source), parent.lines):
            matrix.inherit(space, node, parent, side & 1 == 1, len(source) + 1)
            matrix.tally(space, node, 0, len(source) + 1)
    sift(plan, space, node, rows, source)

    least = rule.least_twice_forked if node.depth > 1 else NEVER
    floor = floor_at(plan, node.unavoidable, least, node.cap)
    # Where only prices end the search, a good stump often leaves none for a second `if`.
    if rule.plain and (floor >= node.best or node.depth == NEVER):
        if len(tops):
            best_cut(plan, space, node, rows, tops)
        if floor >= node.best:
            return
    if node.stride:
        matrix.compact(space, node)
    elif can_look_ahead(plan, node) and matrix.make_room(
        plan, space, node, node.stop - node.first, 2 * len(rows)
    ):
        matrix.gather(plan, space, node, rows)
    then = price(plan, plan.rules[rule.then].least)
    other = price(plan, plan.rules[rule.otherwise].least)
    # Threads claim a ladder by its top, so at the root only a lookahead that ends it may start it.
    walked = len(tops) if node.stride and (level or (node.depth == 2 and node.cap == NEVER)) else 0
    for top in tops[walked:]:
        push(space.agenda, node, 0, top, 0, then, other, ON_LADDER)
    if node.stride:
        look_ahead(plan, space, node, rows, tops[:walked], shared.halt)
    else:
        for place in range(node.first, node.stop):
            push(space.agenda, node, place, space.candidates[place], 0, then, other, 0)


@step
def _known(plan: Plan, space: Workspace, shared: Shared, branch: Subproblem) -> int:
    """The memo's lower bound for a branch."""
    first, second = memo.key_of(space.rows[branch.side], branch.rule, branch.cap, branch.depth)
    return memo.recall(shared.memo, first, second)[0] if plan.pruning & pruning.MEMO else 0


@step
def _push_neighbours(
    plan: Plan, space: Workspace, node: Record, cut: int, bounds: _Pair, costs: _Pair
) -> None:
    """Put the next cuts on either side on the agenda, given a cut's bounds and what it cost."""
    (then_bound, else_bound), (then_cost, else_cost) = bounds, costs
    smaller, larger = plan.conditions[cut].smaller, plan.conditions[cut].larger
    priority = then_cost + else_cost
    if smaller >= 0:
        bound = bound_between(plan, else_bound, else_cost)
        push(space.agenda, node, priority, smaller, 0, then_bound, bound, ON_LADDER | BELOW_TOP)
    if larger >= 0:
        bound = bound_between(plan, then_bound, then_cost)
        push(space.agenda, node, priority, larger, 0, bound, else_bound, ON_LADDER | BELOW_TOP)


@step
def _may_go_on(space: Workspace, shared: Shared) -> bool:
    meter = space.meter[0]
    if meter.state == RUNNING and (meter.work > meter.limit or shared.halt[0]):
        meter.state = arrays.PAUSED
    return bool(meter.state == RUNNING)


@step
def _claim(shared: Shared, root: Record, condition: int, flags: int) -> bool:
    """Trade costs with the other threads, and take this split unless one of them has."""
    if root.best < shared.incumbent[0]:
        shared.incumbent[0] = root.best
    elif shared.incumbent[0] < root.best:
        root.best, root.choice = shared.incumbent[0], arrays.BORROWED
    if flags & BELOW_TOP:
        return True
    taken = shared.claimed[condition]
    shared.claimed[condition] = True
    return not taken


@step
def _split(rows: Bits, passing: Bits, then: Bits, otherwise: Bits) -> None:
    for word in range(len(rows)):
        then[word], otherwise[word] = rows[word] & passing[word], rows[word] & ~passing[word]
