"""Drafts: the terms of a scorecard, with real coefficients in place of whole points."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from math import log
from typing import Any, NamedTuple

import numpy as np

from mdl.kernels.jit import Floats, Ints
from mdl.language.evaluate import route
from mdl.language.program import Program
from mdl.scorecards.costs import START
from mdl.scorecards.forms import Forms
from mdl.scorecards.likelihood import Quadratic, Targets, minimise
from mdl.scorecards.terms import Form, Term
from mdl.search import estimates
from mdl.search.budget import Budget

_LARGEST_START = 100.0
"""From further out, the loss has no curvature to lead a coefficient back."""
MOST_TERMS = 160
"""A card of so many still nests within the language's limit."""


class Draft(NamedTuple):
    """Terms with their best real coefficients."""

    terms: tuple[Term, ...]
    features: Floats
    fit: Quadratic
    bits: float
    tests: int

    def value(self, price: float) -> float:
        # Rounded, so that the last digit of one machine's logarithm changes no result.
        return round(self.fit.loss / log(2) + price * self.bits, 4)

    @property
    def owners(self) -> Ints:
        return np.array([term.label for term in self.terms], dtype=np.int64)

    @property
    def coefficients(self) -> dict[Term, float]:
        return dict(zip(self.terms, self.fit.coefficients.tolist(), strict=True))

    @property
    def covariance(self) -> Floats:
        return np.asarray(np.linalg.inv(self.fit.hessian), dtype=np.float64)

    @property
    def savings(self) -> list[float]:
        """The bits of loss that each term seems to save, beside the others."""
        wald = np.square(self.fit.coefficients) / np.diag(self.covariance)
        return [*(wald / (2 * log(2))).round(6).tolist()]

    def sole_terms(self, columns: Collection[str]) -> set[Term]:
        """For each of some columns, the term that saves most of those that use it."""
        ranked = sorted(zip(self.savings, range(len(self.terms)), strict=True)) if columns else []
        last = {name: self.terms[at] for _, at in ranked for name in self.terms[at].form.columns}
        return {last[name] for name in columns if name in last}


class Drafts:
    """Fits drafts whose cards stand in the branches of one tree, or that are one card."""

    def __init__(
        self, forms: Forms, budget: Budget, tree: Program | None = None, rows: Targets | None = None
    ) -> None:
        """`rows` stand in for the task's own labels and weights."""
        self.forms = forms
        self.task = task = forms.task
        self.rows = rows or task.rows
        self.budget = budget
        self.tree = tree
        """Only its `if` nodes count."""
        self._forks = [node.fork.condition for node in _forks(tree)]
        self.most_bits = 1.1 * task.max_bits + 9
        """A draft's bits are an estimate until its points are whole, so it may pass the cap."""
        self.branch_count = len(self._forks) + 1
        self._branches = tree and route(tree, task.layout.rows, task.code.grammar)

    def prices(self, draft: Draft, usual: float) -> tuple[float, ...]:
        """Of a bit, in rounding. Under a cap, only points that cost fewer bits may fit."""
        return usual, *[2, 8] * (draft.bits + 8 > self.task.max_bits)

    @classmethod
    def of(
        cls, scorecard: Program | None, forms: Forms, budget: Budget, rows: Targets | None = None
    ) -> "Drafts":
        """The drafts that have the same `if` nodes as a scorecard."""
        return cls(
            forms, budget, scorecard.body if scorecard and scorecard.body.is_if else None, rows
        )

    @cached_property
    def _own_bits(self) -> float:
        """The bits of the heading and of the forks."""
        return self.forms.costs.heading + sum(map(self.forms.costs.fork, self._forks))

    @cached_property
    def label_sizes(self) -> Floats:
        """By branch and label, the weight of the rows, or 0 where that is next to none."""
        weights = (self.rows.weights * self.inside(branch) for branch in range(self.branch_count))
        sizes = np.array([each @ self.rows.shares for each in weights]).round(6)
        return np.where(sizes > 1e-4 * sizes.sum(axis=1, keepdims=True).clip(max=1e3), sizes, 0)

    def inside(self, branch: int) -> Any:
        """Which rows reach a branch."""
        return (self.rows.weights > 0) & (self._branches is None or self._branches == branch)

    def values(self, term: Term) -> Floats:
        values = self.forms.feature(term.form).values
        return values if self._branches is None else values * (self._branches == term.branch)

    def bits(self, term: Term) -> float:
        names_a_label = term.form.op == START and self.task.positive is None
        own = self.charge(self.forms.bits(term.form), term.form.tests)
        return float(own + names_a_label * self.forms.costs.further_card)

    def charge(self, bits: Any, tests: Any) -> Any:
        """What the search pays for a term of so many bits and tests."""
        return bits

    def size(self, terms: Iterable[Term]) -> tuple[float, int]:
        """The bits and the tests of a draft with these terms."""
        bits, tests = self._own_bits, sum(len(condition.columns) for condition in self._forks)
        for term in terms:
            bits, tests = bits + self.bits(term), tests + term.form.tests
        return bits, tests

    def fit(self, terms: Sequence[Term], known: dict[Term, float]) -> Draft:
        """Each card gets its start, and a term whose points would take a forbidden sign goes."""
        wanted = dict.fromkeys([*(term.start for term in terms), *terms])
        terms = tuple(sorted(wanted, key=lambda term: term[:2]))
        rows = self.rows
        features = np.empty((len(rows.weights), len(terms)))
        for at, term in enumerate(terms):
            features[:, at] = self.values(term)
        owners = np.array([term.label for term in terms], dtype=np.int64)
        start = np.clip([known.get(term, 0.0) for term in terms], -_LARGEST_START, _LARGEST_START)
        fit, passes = minimise(rows, features, owners, start)
        self.spend_passes(passes + 1, len(terms))
        draft = Draft(terms, features, fit, *self.size(terms))
        found = draft.coefficients
        kept = [term for term in terms if found[term] * (self.forms.sign(term.form) or 0) >= 0]
        return draft if len(kept) == len(terms) else self.fit(kept, found)

    def spend_passes(self, passes: int, terms: int) -> None:
        rows = self.rows
        size = 14 * rows.label_count + terms * (3 + terms // 24)
        self.budget.spend(passes * estimates.FIT_PASS(len(rows.weights), size))

    def constant(self) -> Draft:
        """The starts alone: in each branch, of the labels that occur there but one."""
        rows, terms = self.rows, []
        for branch, sizes in enumerate(self.label_sizes):
            labels = [label for label in np.argsort(-sizes, kind="stable").tolist() if sizes[label]]
            labels = labels[1:] if len(labels) == rows.label_count > 1 else labels
            labels = labels if self.task.positive is None else [self.task.positive]
            terms += [Term(branch, label, Form(START)) for label in labels]
        return self.fit(terms[:MOST_TERMS], {})


def _forks(tree: Program | None) -> list[Program]:
    if tree is None or not tree.is_if:
        return []
    return [tree, *_forks(tree.fork.then), *_forks(tree.fork.otherwise)]
