"""Holds a tree to the cap on tests and to the stated directions, as `RuleTask.measure` does."""

from mdl.kernels.jit import FULL, Bits, Floats, Records, common, step, weigh
from mdl.kernels.on_demand import on_demand
from mdl.language.directions import CHANCE_MARGIN
from mdl.rules.improve import trees
from mdl.search.atoms.pool import (
    AND,
    FALLS,
    FIRST_LABEL,
    FIRST_TEST,
    FORK,
    MOST_ATOM_TESTS,
    NOT,
    OR,
    RISES,
    PoolArrays,
)
from mdl.search.atoms.scan import Place

RANKS = 3
"""Branches rank by their answer, by their chance, and by that without the class weights."""


@step
def spare_tests(pool: PoolArrays, tree: Records) -> int:
    """The tests left under the cap. A hole for a condition holds one back."""
    spare = pool.max_tests
    for at in range(tree[0].end):
        atom = tree[at].symbol
        if atom >= FIRST_LABEL:
            spare -= common(pool.traits[atom] >> FIRST_TEST, FULL)
        elif atom >= 0:
            spare -= 1 - pool.answers[tree[at].sort]
    return int(spare)


@step
def barred_at(pool: PoolArrays, tree: Records, at: int, ranks: Floats) -> int:
    """The traits that an atom may not have in this place, whatever the chances turn out to be."""
    atom = tree[at].symbol
    own = common(pool.traits[atom] >> FIRST_TEST, FULL)
    own += atom < FIRST_LABEL and not pool.answers[tree[at].sort]
    barred = 1 << FIRST_TEST + max(0, min(spare_tests(pool, tree) + own, MOST_ATOM_TESTS))
    if pool.positive < 0:
        return int(barred)
    _bar_directions(pool, tree, ranks, 1)
    return int(barred | tree[at].barred)


@on_demand
def obeys(pool: PoolArrays, tree: Records, values: Bits, place: Place, ranks: Floats) -> bool:
    """Whether an evaluated tree keeps to the directions. It overwrites `place` and `ranks`."""
    labels = pool.labels
    for at in range(tree[0].end):
        if tree[at].symbol >= 0 and pool.answers[tree[at].sort]:
            trees.focus(pool, tree, values, at, place)
            rows, positive = place.matters, pool.sets[FIRST_LABEL + pool.positive]
            count, weight = weigh(rows, rows, pool.copies), weigh(rows, rows, pool.weight)
            shifted = weigh(rows, positive, pool.weight) * (count / max(weight, 1))
            ranks[at, 1, 0] = ranks[at, 1, 1] = (shifted + 1) / (count + labels)
            plain = weigh(rows, positive, pool.copies)
            ranks[at, 2, 0] = ranks[at, 2, 1] = (plain + 1) / (count + labels)
    _bar_directions(pool, tree, ranks, RANKS)
    broken = 0
    for at in range(tree[0].end):
        broken |= pool.traits[tree[at].symbol] & tree[at].barred if tree[at].symbol >= 0 else 0
    return not broken


@step
def _bar_directions(pool: PoolArrays, tree: Records, ranks: Floats, used: int) -> None:
    """Fill in each node's `barred`, by the first `used` of the ranks.

    `ranks` gets, by node and rank, the lowest and the highest of the branches below.
    """
    for at in range(tree[0].end - 1, -1, -1):
        node = tree[at].symbol
        if node == ~FORK:
            then = tree[at + 1].end
            otherwise, barred = tree[then].end, 0
            for rank in range(used):
                gap = CHANCE_MARGIN if rank else -0.5
                barred |= 0 if ranks[then, rank, 0] - ranks[otherwise, rank, 1] > gap else RISES
                barred |= 0 if ranks[otherwise, rank, 0] - ranks[then, rank, 1] > gap else FALLS
                ranks[at, rank, 0] = min(ranks[then, rank, 0], ranks[otherwise, rank, 0])
                ranks[at, rank, 1] = max(ranks[then, rank, 1], ranks[otherwise, rank, 1])
            tree[at + 1].barred = barred
        elif node >= FIRST_LABEL + pool.labels:  # A computed answer can rank anywhere.
            ranks[at, 0, 0], ranks[at, 0, 1] = -1.0, 2.0
        else:
            ranks[at, 0, 0] = ranks[at, 0, 1] = node == FIRST_LABEL + pool.positive
    for at in range(tree[0].end):
        op, barred = ~tree[at].symbol, tree[at].barred
        if pool.answers[tree[at].sort]:
            tree[at].barred = RISES | FALLS
        elif op == NOT:
            tree[at + 1].barred = (FALLS if barred & RISES else 0) | (
                RISES if barred & FALLS else 0
            )
        elif op >= 0:
            barred = barred if op in (AND, OR) else RISES | FALLS
            tree[at + 1].barred = barred
            if pool.arity[op] > 1:
                tree[tree[at + 1].end].barred = barred
