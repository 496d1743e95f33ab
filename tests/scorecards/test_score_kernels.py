"""The fast parts of the search for a score, against plain ones."""

from math import log

import numpy as np
import pytest
from hypothesis import given, settings
from sklearn.linear_model import LogisticRegression
from strategies import SCORECARD, tables

import mdl
from mdl.coding.code import Code
from mdl.scorecards.catalogue import Binner, Catalogue
from mdl.scorecards.drafts import Drafts
from mdl.scorecards.forms import Forms
from mdl.scorecards.likelihood import Targets, quadratic
from mdl.scorecards.moves import Ranker
from mdl.scorecards.predictive.features import Block, Kind
from mdl.scorecards.predictive.mixture import Mixture
from mdl.scorecards.task import ScorecardTask
from mdl.scorecards.terms import Term, on_column
from mdl.search.budget import DEFAULT_WORK, Budget
from mdl.search.layout import Layout
from mdl.search.settings import Settings


def drafts_for(table, positive=None):
    asked = Settings(objective="predictive", positive=positive, threads=1)
    task = ScorecardTask(Layout.of(table), Code(SCORECARD, table.schema), asked)
    return Drafts(Forms(task), Budget(asked, DEFAULT_WORK))


@pytest.mark.parametrize("owners", [[1, 1, 1], [0, 0, 2, 3, 3], [2, 0, 2]])
def test_the_loss_and_its_derivatives_are_the_plain_ones(owners):
    random, owners = np.random.default_rng(0), np.array(owners)
    rows = Targets(random.dirichlet([0.3] * 4, size=64), random.random(64))
    features = random.normal(size=(64, len(owners))) * (random.random((64, len(owners))) < 0.4)
    at, nudges = random.normal(size=len(owners)), 1e-5 * np.eye(len(owners))
    odds = np.exp((features * at) @ np.eye(4)[owners])
    chances = odds / odds.sum(axis=1, keepdims=True)
    found = quadratic(rows, features, owners, at, 0)
    assert found.chances == pytest.approx(chances)
    assert found.loss == pytest.approx(-rows.weights @ (rows.shares * np.log(chances)).sum(axis=1))
    for ridge in (0, 0.3):
        found = quadratic(rows, features, owners, at, ridge)
        near = [quadratic(rows, features, owners, at + nudge, ridge) for nudge in nudges]
        assert [(found.loss - n.loss) / 1e-5 for n in near] == pytest.approx(
            found.gradient, abs=1e-3
        )
        if not ridge:
            hessian = [(found.gradient - n.gradient) / 1e-5 for n in near]
            assert np.array(hessian) == pytest.approx(found.hessian, abs=1e-3)


@settings(max_examples=40)
@given(tables(max_rows=40))
def test_the_catalogue_sums_each_test_as_the_evaluator_does(table):
    drafts = drafts_for(table)
    forms, rows = drafts.forms, drafts.task.rows
    binner = Binner(forms)
    columns = [binner.column(column.name) for column in table.schema.columns]
    catalogue = Catalogue(columns, rows.weights)
    values = np.random.default_rng(0).normal(size=(len(rows.weights), 2))[::2].copy()
    sums = catalogue.tests.by_bin @ catalogue.sums(np.arange(0, len(rows.weights), 2), values)
    for place, found, bits in zip(catalogue.tests.places, sums, catalogue.tests.bits, strict=True):
        form = catalogue.form(place)
        assert found == pytest.approx(forms.feature(form).values[::2] @ values, abs=1e-9)
        assert bits == forms.bits(form)


@pytest.mark.parametrize("labels", [2, 3])
def test_a_moves_expected_gain_is_near_that_of_fitting_it(labels):
    random = np.random.default_rng(1)
    a = random.normal(size=3000).round(1)
    b = (a + 0.5 * random.normal(size=3000)).round(1)
    y = (random.random(3000) < 1 / (1 + np.exp(-0.3 * b))) * 1
    y[(y == 0) & (random.random(3000) < 0.4)] = 2 * (labels - 2)
    drafts = drafts_for(mdl.read_table({"a": a, "b": b}, y), "1" if labels == 2 else None)
    on_a, on_b = (Term(0, 1, on_column("per", name, None)) for name in "ab")
    draft = drafts.fit([*drafts.constant().terms, on_a], {})
    ranker = Ranker(drafts, draft, 0.5, {})
    (move,) = ranker.given([on_b.form], ranker.residuals(0, 1))
    assert (move.added, move.dropped) == (on_b, on_a)
    swapped = drafts.fit([*drafts.constant().terms, on_b], {})
    assert move.gain == pytest.approx((draft.fit.loss - swapped.fit.loss) / log(2), rel=0.1)


@pytest.mark.parametrize("labels", [2, 4])
def test_under_a_fixed_prior_the_mixtures_mode_is_ridge_regression(labels):
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(400, 5)), random.random(400) + 0.5
    y = (X @ random.normal(size=(5, labels)) + random.gumbel(size=(400, labels))).argmax(axis=1)
    mixture = Mixture(Targets(np.eye(labels)[y], weights), Budget(Settings(), DEFAULT_WORK))
    mixture.add([Block("all", Kind.LINE, X)])
    mixture._update_prior = lambda: None
    mixture.fit(25)
    plain = LogisticRegression(C=0.35**2, tol=1e-8).fit(X, y, weights)
    assert mixture.chances == pytest.approx(plain.predict_proba(X), abs=1e-3)


def test_the_evidence_frees_a_telling_source_and_shrinks_idle_ones():
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 40))
    truth = 1 / (1 + np.exp(-3 * X[:, 0]))
    rows, errors = Targets(np.eye(2)[(random.random(300) < truth) * 1], np.ones(300)), []
    for adapts in (False, True):
        mixture = Mixture(rows, Budget(Settings(), DEFAULT_WORK))
        mixture.add([Block(at, Kind.LINE, X[:, [at]]) for at in range(40)])
        if not adapts:
            mixture._update_prior = lambda: None
        mixture.fit(14)
        errors.append(abs(mixture.chances[:, 1] - truth).mean())
    assert errors[1] < 0.6 * errors[0]
