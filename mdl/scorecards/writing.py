"""Between a scorecard's terms and its program."""

from collections import Counter, defaultdict
from collections.abc import Callable
from decimal import Decimal
from functools import reduce
from math import log
from typing import Any

import numpy as np

from mdl.language.cards import terms_of
from mdl.language.program import Heading, Label, Program
from mdl.scorecards.costs import POINTS_IF, START
from mdl.scorecards.drafts import Drafts
from mdl.scorecards.rounding import IntegerCard
from mdl.scorecards.terms import Form, Term


def heading_of(whole: IntegerCard, drafts: Drafts) -> Heading:
    """It saves one label from being named at each card. A tie goes to its other label."""
    task, names = drafts.task, drafts.task.code.schema.labels
    if (scale := task.settings.scale) and task.positive is not None:
        return scale.heading(names[1 - task.positive], names[task.positive])
    uses = Counter(label for _, label in {term[:2] for term, k in whole.points.items() if k})
    first = max(range(len(names)), key=uses.__getitem__) if task.positive is None else task.positive
    others = [label for label in range(len(names)) if label != first] or [first]
    against = min(others, key=lambda label: (uses[label], -task.layout.totals[label]))
    return Heading(names[first], whole.doubling, names[against])


def write(whole: IntegerCard, drafts: Drafts) -> Program:
    names, heading = drafts.task.code.schema.labels, heading_of(whole, drafts)
    first = names.index(heading.label)
    given = {term: points for term, points in whole.points.items() if points}
    if heading.odds:
        given = {term._replace(label=first): -points for term, points in given.items()}
    cards, place = dict.fromkeys(term[:2] for term in given), _places(given, drafts)

    def card(branch: int, label: int) -> Program:
        node = Program(START, (Decimal(given.get(Term(branch, label, Form(START)), 0)),))
        terms = [term for term in given if term[:2] == (branch, label) and term.form.op != START]
        for term in sorted(terms, key=place):
            node = Program(term.form.op, (node, Decimal(given[term]), *term.form.args))
        return node if label == first else Program("points_for", (Label(names[label]), node))

    def leaf(branch: int) -> Program:
        labels = sorted((k for at, k in cards if at == branch), key=lambda k: (k != first, k))
        parts = [card(branch, label) for label in labels or [first]]
        return reduce(lambda left, right: Program("add_points", (left, right)), parts)

    leaves = map(leaf, range(drafts.branch_count))
    return heading.over(drafts.tree.with_branches(leaves) if drafts.tree else next(leaves))


def _places(given: dict[Term, int], drafts: Drafts) -> Callable[[Term], Any]:
    """Blocks come by how much their points vary. In each the trend leads, and thresholds rise."""
    sums: dict[object, Any] = defaultdict(float)
    for term, points in given.items():
        sums[term.block] += points * drafts.forms.feature(term.form).scale * drafts.values(term)
    weights = drafts.task.row_shares
    with np.errstate(all="ignore"):
        spreads = {
            block: np.float32(weights @ np.square(values - weights @ values))
            for block, values in sums.items()
        }

    def place(term: Term) -> Any:
        test = term.form.args[0] if term.form.op == POINTS_IF else None
        is_cut = test is not None and test.op in ("above", "at_most") and len(test.columns) == 1
        within = (0,) if test is None else (1, test.args[1]) if is_cut else (2, -given[term])
        return -spreads[term.block], term.block, within

    return place


def own_term(drafts: Drafts, branch: int, name: str, form: Form) -> tuple[Term, int]:
    """With two labels every term is the positive one's, so the other's points count as -1 times."""
    task = drafts.task
    label = task.code.schema.labels.index(name)
    if task.positive in (None, label):
        return Term(branch, label, form), 1
    return Term(branch, 1 - label, form), -1


def read(scorecard: Program, drafts: Drafts) -> dict[Term, float]:
    """The coefficients of a scorecard's terms. `drafts` must have the scorecard's own branches."""
    heading, found = scorecard.heading, dict[Term, float]()
    for branch, node in enumerate(scorecard.branches):
        terms = [(name, float(k), op, args) for name, k, op, args in terms_of(node, heading.label)]
        terms += [(heading.label, -heading.even_points, START, ())] * bool(heading.odds)
        for name, points, op, args in terms:
            term, sign = own_term(drafts, branch, name, Form(op, args))
            weight = sign * points * log(2) / heading.doubling
            _, mean, scale = drafts.forms.feature(term.form)
            found[term] = found.get(term, 0) + weight * scale
            found[term.start] = found.get(term.start, 0) + weight * mean
    return found
