"""Lines of a card that give several categories the same points."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from math import inf
from typing import Any

import numpy as np

from mdl.language.program import Argument, Program
from mdl.scorecards.catalogue import Binned
from mdl.scorecards.forms import Forms
from mdl.scorecards.moves import Residuals
from mdl.scorecards.predictive.orientation import HALF
from mdl.scorecards.rounding import IntegerCard
from mdl.scorecards.terms import Form, Term, on_condition
from mdl.search.formula import has_built_in
from mdl.search.negation import MATCHES, members_of

_SIZES = sorted({round(1.3**power) for power in range(17)})


def among(filled: float) -> float:
    """The share of rows with which a category's is compared: the filled, unless they are few."""
    return filled if filled > HALF else 1


def _set_of(subject: Argument, members: Collection[Any]) -> Form:
    return on_condition(Program("one_of", (subject, tuple(sorted(members)))))


def sets_for(
    binned: Binned, at: Residuals, taken: Collection[Form], forms: Forms
) -> Iterator[Form]:
    """Sets of a column's categories whose residuals lie one way, alone or with a `taken` line."""
    task = forms.task
    group = next((g for g in binned.groups if g.form(0).test_op == "equals"), None)
    if group is None or (size := len(group.bits)) < 3:
        return
    is_number = task.code.schema.column(group.form(0).columns[0]).kind == "number"
    if is_number or not has_built_in(task.code.grammar, "one_of"):
        return
    subject = group.form(0).args[0].args[0]
    values = [group.form(place).args[0].args[1] for place in range(size)]
    shares = np.bincount(binned.bins, task.row_shares, size + 2)
    share_of, most = dict(zip(values, shares, strict=False)), HALF * among(shares[:-1].sum())
    gradient, hessian = (np.bincount(binned.bins[at.rows], at.values[:, k], size) for k in (0, 1))
    pull = dict(zip(values, (gradient / (hessian + 1)).round(6).tolist(), strict=False))
    lines = [members_of(form.args[0]) for form in taken if form.test_op in MATCHES]
    free = sorted((v for v in values if not any(v in line for line in lines)), key=pull.__getitem__)
    for order in (free, free[::-1]):
        for line in (set(), *lines):
            for count in (count for count in _SIZES if count <= len(order)):
                members = line | {*order[:count]}
                if len(members) > 1 and sum(share_of.get(value, 0) for value in members) <= most:
                    yield _set_of(subject, members)


def merged(whole: IntegerCard, forms: Forms) -> IntegerCard:
    """With one line for the categories of a column that have equal points."""
    lines: dict[object, list[Term]] = defaultdict(list)
    for term, points in whole.points.items():
        lines[(term.block, points) if term.form.test_op in MATCHES else term].append(term)
    found: dict[Term, int] = {}
    for first, *others in lines.values():
        terms = [first, *others]
        if others and has_built_in(forms.task.code.grammar, "one_of"):
            members = set().union(*(members_of(term.form.args[0]) for term in terms))
            if forms.bits(form := _set_of(first.form.args[0].args[0], members)) < inf:
                terms = [first._replace(form=form)]
        found |= dict.fromkeys(terms, whole.points[first])
    return whole._replace(points=found)
