"""A given card with its points fitted to these rows."""

from collections.abc import Iterator
from decimal import Decimal
from math import log

import numpy as np

from mdl.errors import MdlError
from mdl.language.cards import terms_of
from mdl.language.points import COUNTS
from mdl.language.program import Heading, Program
from mdl.scorecards.costs import START
from mdl.scorecards.drafts import Drafts
from mdl.scorecards.forms import Forms
from mdl.scorecards.likelihood import minimise
from mdl.scorecards.rounding import DOUBLINGS, Rounding
from mdl.scorecards.terms import Form, Term
from mdl.scorecards.writing import own_term, read
from mdl.search.budget import Budget

MOST_TERMS = 400
_PRICE = 0.1
"""The card is the user's, so its points need be cheap only where that costs next to no fit."""


def refitted(scorecard: Program, forms: Forms, budget: Budget) -> Program:
    """Every term stays in its place, even one that now gets no points."""
    drafts, settings = Drafts.of(scorecard, forms, budget), forms.task.settings
    known, heading = read(scorecard, drafts), scorecard.heading
    if len(known) > MOST_TERMS:
        raise MdlError(f"a card to refit may have {MOST_TERMS} terms, and this has {len(known):,}")
    if settings.refit == "start":
        return _with_points(scorecard, drafts, heading, _start_shifts(known, drafts, heading), True)
    # Of equally good ways, the first keeps the card's own doubling.
    doublings = [*dict.fromkeys([heading.doubling, *DOUBLINGS])]
    ways = Rounding(drafts, _PRICE, drops=False).ways(drafts.fit([*known], {}), doublings, 3)
    whole = min(ways, key=lambda way: way.cost)
    heading = heading._replace(doubling=whole.doubling)
    if settings.scale and not heading.odds:
        heading = settings.scale.heading(heading.against, heading.label)
    elif settings.scale:
        heading = settings.scale.heading(heading.label, heading.against)
    return _with_points(scorecard, drafts, heading, whole.points, False)


def _start_shifts(known: dict[Term, float], drafts: Drafts, heading: Heading) -> dict[Term, int]:
    """The whole points to add to each start, with all else fixed."""
    terms = sorted(known, key=lambda term: term[:2])
    starts = [term for term in terms if term.form.op == START]
    features = np.column_stack([drafts.values(term) for term in terms + starts])
    owners = np.array([term.label for term in terms + starts], dtype=np.int64)
    at = np.array([*map(known.__getitem__, terms), *[0] * len(starts)])
    fit, _ = minimise(drafts.rows, features, owners, at, fixed=len(terms))
    shifts = fit.coefficients[len(terms) :] * heading.doubling / log(2)
    return dict(zip(starts, map(round, shifts.tolist()), strict=True))


def _with_points(
    scorecard: Program, drafts: Drafts, heading: Heading, points: dict[Term, int], adds: bool
) -> Program:
    """A term that the card has twice gets its points the first time."""
    left, old = dict(points), scorecard.heading

    def in_order(branch: int, node: Program) -> Iterator[Decimal]:
        for name, before, op, args in terms_of(node, old.label):
            term, sign = own_term(drafts, branch, name, Form(op, args))
            mirror = -1 if name == old.label != heading.label else 1
            yield before * adds + sign * mirror * left.pop(term, 0)

    def rebuilt(node: Program, given: Iterator[Decimal]) -> Program:
        if node.op == START:
            return Program(START, (next(given),))
        if node.op in COUNTS:
            return Program(node.op, (rebuilt(node.children[0], given), next(given), *node.args[2:]))
        args = (rebuilt(arg, given) if isinstance(arg, Program) else arg for arg in node.args)
        return Program(node.op, tuple(args))

    branches = (rebuilt(node, in_order(at, node)) for at, node in enumerate(scorecard.branches))
    return heading.over(scorecard.body.with_branches(branches))
