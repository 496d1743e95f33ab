"""The short card that comes closest to the mixture's chances.

Those chances hold no noise, so stepwise selection is safe on them and its points come out shrunk.
The rows' weights are scaled so that a term of usual length pays for its bits exactly when it earns
its share, which lets the search for two-part codes do this job too.
"""

from collections.abc import Sequence
from math import inf, log
from typing import Any

from scipy.special import entr

from mdl.language.points import COUNTS
from mdl.language.program import Program
from mdl.scorecards.catalogue import Binned, Binner, Catalogue
from mdl.scorecards.conditions import parts_of
from mdl.scorecards.costs import POINTS_IF, START
from mdl.scorecards.drafts import Draft, Drafts
from mdl.scorecards.forms import Forms
from mdl.scorecards.likelihood import Targets
from mdl.scorecards.moves import Move, Ranker, Residuals
from mdl.scorecards.predictive.category_sets import merged, sets_for
from mdl.scorecards.predictive.orientation import of_the_few, oriented
from mdl.scorecards.predictive.reference import Reference, fit_reference
from mdl.scorecards.predictive.style import Style
from mdl.scorecards.rounding import DOUBLINGS, Rounding
from mdl.scorecards.stepwise import Stepwise
from mdl.scorecards.terms import Form, Term, on_condition
from mdl.scorecards.trends import opened
from mdl.scorecards.writing import read, write
from mdl.search.budget import Budget

_SHARE = 0.005
"""What a term must earn of all that the mixture saves over the constant."""
_OF_THE_LOSS, _LEAST_STAKE = 0.3, 0.1
"""Where the mixture leaves little loss, that share is taken of less: this part of the loss, but at
least this part of the saving. A strong signal would otherwise hide effects that still matter."""
_USUAL_TERM, _BY_BITS = 16, 0.3
_ROUNDING_PRICE = 0.3
_RETRIES = 5
_MOST_TERMS = 120


def project(binner: Binner, budget: Budget, selected: Program) -> list[Program]:
    """Cards for the predictive pick, the best first. `selected` has the shortest two-part code."""
    forms, style, start = binner.forms, Style(binner.forms), binner.forms.task.settings.start
    if forms.task.bits(turned := selected.heading.over(oriented(selected.body, forms))):
        selected = turned
    own = Drafts.of(selected, forms, budget)
    reference = fit_reference(own, [*read(selected, own)], binner)
    price = _price(reference.rows, is_flawless=not forms.task.errors(selected))
    rows = reference.rows._replace(weights=reference.rows.weights / price)
    columns = {name: style.plain(binner.column(name)) for name in reference.columns}
    conditions = _conditions(reference, binner)
    catalogue = Catalogue([*columns.values(), *map(binner.condition, conditions)], rows.weights)

    def descent(origin: Program | None) -> tuple[Draft, Drafts]:
        drafts = _ReadersDrafts.of(origin, forms, budget, rows)
        given = read(origin, drafts) if origin else {}
        terms = [
            term if term.form in reference.stairs else _restyled(term, forms) for term in given
        ]
        terms = [t for t in terms if t.form.op != POINTS_IF or t.form.args[0] in conditions]
        stepwise = StyledStepwise(drafts, catalogue, style, columns)
        return stepwise.card([term for term in terms if drafts.bits(term) < inf]), drafts

    # Stepwise selection from the constant finds plain terms, but neither forks nor a law's parts.
    has_law = (
        own.tree or reference.stairs or any(len(condition.columns) > 1 for condition in conditions)
    )
    origins = [None, *[selected] * bool(has_law), *[start] * can_project(start)]
    draft, drafts = min(map(descent, dict.fromkeys(origins)), key=lambda end: end[0].value(1))
    cards = []
    for price in drafts.prices(draft, _ROUNDING_PRICE):
        ways = Rounding(drafts, price, styled=True).ways(draft, DOUBLINGS, 3)
        cards += [write(merged(way, forms), drafts) for way in sorted(ways, key=lambda w: w.cost)]
    return cards


def can_project(scorecard: Program | None) -> bool:
    """Whether it has few enough terms to fit. One with more is a law, which stays as it is."""
    return bool(
        scorecard and sum(n.op == START or n.op in COUNTS for n in scorecard.walk()) <= _MOST_TERMS
    )


def _conditions(reference: Reference, binner: Binner) -> dict[Program, None]:
    """Those that no column's own forms list, each as it holds of the smaller group."""
    forms, schema = binner.forms, binner.forms.task.code.schema
    found = [part for condition in reference.conditions for part in parts_of(condition)]
    for name in reference.columns if binner.has_test("missing") else ():
        if schema.column(name).missing and schema.column(name).kind in ("number", "date"):
            found.append(binner.test("missing", name).args[0])
    turned = (of_the_few(condition, forms) for condition in found)
    return dict.fromkeys(each for each in turned if forms.bits(on_condition(each)) < inf)


def _restyled(term: Term, forms: Forms) -> Term:
    if term.form.op == POINTS_IF:
        return term._replace(form=on_condition(of_the_few(term.form.args[0], forms)))
    return term._replace(form=opened(term.form) or term.form)


def _price(rows: Targets, is_flawless: bool) -> float:
    """Of a bit of the card, in bits of loss. Beside a flawless law, no small effect matters."""
    total = rows.weights.sum()
    left = float(rows.weights @ entr(rows.shares).sum(axis=1)) / log(2)
    saved = float(total * entr(rows.weights @ rows.shares / total).sum()) / log(2) - left
    stake = saved if is_flawless else min(saved, max(_OF_THE_LOSS * left, _LEAST_STAKE * saved))
    return float(f"{max(_SHARE * stake / _USUAL_TERM, 1e-3):.3g}")


class _ReadersDrafts(Drafts):
    def charge(self, bits: Any, tests: Any) -> Any:
        """A reader pays mostly by the test. Under a cap on bits, only bits will do."""
        if self.task.settings.max_bits is not None:
            return bits
        return _BY_BITS * bits + (1 - _BY_BITS) * _USUAL_TERM * tests


class StyledStepwise(Stepwise):
    """Keeps to the rules of form, and to the columns that the user wants kept."""

    def __init__(
        self, drafts: Drafts, catalogue: Catalogue, style: Style, columns: dict[str, Binned]
    ) -> None:
        super().__init__(drafts, catalogue, 1)
        self._style = style
        self._columns = columns
        self._keep = drafts.task.settings.keep

    def card(self, terms: Sequence[Term]) -> Draft:
        drafts = self._drafts
        draft = drafts.fit([*drafts.constant().terms, *terms], {})
        while faults := self._style.faults(draft):
            savings = dict(zip(draft.terms, draft.savings, strict=True))
            draft = self.without(draft, min(faults, key=savings.__getitem__))
        for name in self._keep:
            draft = draft if name in _columns_of(draft.terms) else self._with_column(draft, name)
        for _ in range(_RETRIES):
            failures = len(self._failed)
            draft = self.descend(draft)
            if len(self._failed) == failures:
                break
        return draft

    def _with_column(self, draft: Draft, name: str) -> Draft:
        ranker = Ranker(self._drafts, draft, self._price, {}, needed=draft.terms)
        catalogue = Catalogue([self._columns[name]], self._drafts.rows.weights)
        residuals = (ranker.residuals(*card) for card in self._cards())
        moves = [move for at in residuals for move in ranker.listed(catalogue, at)]
        if not moves:
            return draft
        added = max(moves, key=lambda move: move.gain).added
        return self._drafts.fit([*draft.terms, added], draft.coefficients)

    def _nearby(self, ranker: Ranker, draft: Draft, at: Residuals) -> list[Move]:
        forms: list[Form] = []
        for name, binned in self._columns.items():
            taken = [t.form for t in draft.terms if t.block == (at.branch, at.label, (name,))]
            forms += sets_for(binned, at, taken, self._drafts.forms)
        return ranker.given(forms, at)

    def _displaced(self, draft: Draft, move: Move) -> list[Term]:
        return [*super()._displaced(draft, move), *self._style.rivals(move.added, draft.terms)]

    def _allows(self, draft: Draft, before: Draft) -> bool:
        keeps = {*self._keep} & _columns_of(before.terms) <= _columns_of(draft.terms)
        return keeps and super()._allows(draft, before) and not self._style.faults(draft)

    def _needed(self, draft: Draft) -> set[Term]:
        return super()._needed(draft) | draft.sole_terms(self._keep)


def _columns_of(terms: Sequence[Term]) -> set[str]:
    return {name for term in terms for name in term.form.columns}
