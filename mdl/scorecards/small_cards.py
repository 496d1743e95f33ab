"""Cards of one or two terms for two labels, with every small choice of their points.

So short a card is nearly all bits of points, which a draft only estimates.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np

from mdl.kernels.jit import Ints
from mdl.scorecards.costs import POINTS_IF, START, Costs
from mdl.scorecards.drafts import Drafts
from mdl.scorecards.rounding import IntegerCard
from mdl.scorecards.terms import Term
from mdl.search import estimates

_MOST_COUNTS = 32


@cache
def _grid(terms: int) -> Ints:
    """Lines of the points that double the odds, the start and each term's points."""
    sizes = [k for k in range(-8 // terms, 8 // terms + 1) if k]
    return np.array([*product((1, 2, 3), range(-16 // terms, 16 // terms + 1), *[sizes] * terms)])


def _bits(grid: Ints, costs: Costs) -> Ints:
    sizes = range(abs(grid).max() + 1)
    start, term = (np.array([costs.points(op, k) for k in sizes]) for op in (START, POINTS_IF))
    doubling = np.array([costs.doubling(k) for k in range(1, grid[:, 0].max() + 1)])
    bits: Ints = doubling[grid[:, 0] - 1] + start[abs(grid[:, 1])] + term[abs(grid[:, 2:])].sum(1)
    return bits


def small_cards(drafts: Drafts, terms: Sequence[Term]) -> Iterator[tuple[IntegerCard, float]]:
    """For each of a few steps, the best card at each length of the points, and its loss in bits."""

    def with_steps(term: Term) -> list[Term]:
        if not term.form.is_open:
            return [term]
        trends = drafts.forms.trends
        steps = [*trends.steps(term.form.columns[0])][:4]
        return [term._replace(form=trends.fixed(term.form, step)) for step in steps]

    for fixed in product(*map(with_steps, terms)):
        if not drafts.budget.stopped:
            yield from _best_points(drafts, fixed)


def _best_points(drafts: Drafts, terms: Sequence[Term]) -> Iterator[tuple[IntegerCard, float]]:
    task, grid = drafts.task, _grid(len(terms))
    bits = _bits(grid, drafts.forms.costs)
    features = [drafts.forms.feature(term.form) for term in terms]
    counts = np.array([(values * scale + mean).round() for values, mean, scale in features])
    keys = counts[0] + 1j * counts[-1] if terms[1:] else counts[0]
    _, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
    drafts.budget.spend(
        estimates.TRY_FORM(len(group) + len(grid) * min(len(firsts), _MOST_COUNTS), 80)
    )
    if len(firsts) > _MOST_COUNTS:
        return
    odds = (grid[:, 1:2] + grid[:, 2:] @ counts[:, firsts]) / grid[:, :1]
    is_own = task.labels == terms[0].label
    own, other = (np.bincount(group, task.weights * chosen) for chosen in (is_own, ~is_own))
    # Every row pays the loss of the likelier label, and one of the other label pays the odds too.
    likelier = np.log2(1 + np.exp2(-abs(odds)))
    losses = (likelier * (own + other) + np.where(odds > 0, other, -own) * odds).sum(axis=1)
    signs = [drafts.forms.sign(term.form) or 0 for term in terms]
    losses[(grid[:, 2:] * signs < 0).any(axis=1)] = np.inf
    order = np.lexsort((losses := losses.round(6), bits))
    for at in order[losses[order] < np.minimum.accumulate([np.inf, *losses[order][:-1]])].tolist():
        doubling, *points = grid[at].tolist()
        given = dict(zip([terms[0].start, *terms], points, strict=True))
        yield IntegerCard(doubling, given, 0), float(losses[at])
