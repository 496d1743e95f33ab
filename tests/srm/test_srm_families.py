import math
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import mdl
from mdl import bounds, srm
from mdl.data.schema import Column, Schema
from mdl.data.table import Rows, Table, Words
from mdl.errors import MdlError


def checkerboard(m, noise=0.1):
    random = np.random.default_rng(0)
    X = random.random((m, 2))
    return X, ((3 * X).astype(int).sum(axis=1) % 2 == 1) ^ (random.random(m) < noise)


def table(declared=False):
    random = np.random.default_rng(1)
    age, town = random.uniform(0, 100, 2000), random.choice(["east", "west"], 2000)
    labels = np.where(age >= 50, "old", "young")
    age[:2] = np.nan, 1e6
    labels[:2] = "old"
    columns = (
        Column("age", "number", missing=True, high=100),
        Column("town", "category", categories=("east", "west")),
        Column("note", "text"),
    )
    cells = {"age": age, "town": Words.of([None, "north", *town[2:]]), "note": Words.of(town)}
    schema = Schema(columns, "group", ("old", "young"), declared=declared)
    return Table(schema, Rows(cells, 2000), Words.of(labels), np.arange(1, 2001))


def test_histogram_finds_the_true_grid_and_pays_its_bits():
    X, y = checkerboard(3000)
    result = srm.histogram(X, y, variant="expectation")
    assert (result.model.side, result.exact) == (3, True)
    assert result.model.votes.tolist() == [0, 1, 0, 1, 0, 1, 0, 1, 0]
    assert result.model.predict([[1, 1], [0.5, 0]]).tolist() == [False, True]
    bits = bounds.histogram_bits(9, 2)
    assert result.chosen.penalty == pytest.approx(bounds.mean_penalty(3000, bits))
    assert result.bound == pytest.approx(result.chosen.loss + bounds.occam_gap(3000, 0.05, bits))


def test_histogram_losses_are_the_least_over_all_labellings_of_the_cells():
    random = np.random.default_rng(2)
    x, y = random.random(300), random.integers(3, size=300)
    for trial in srm.histogram(x, y).trials[:4]:
        cells = (x * trial.model.side).astype(int)
        labellings = product(range(3), repeat=trial.model.side)
        assert trial.loss == min(np.mean(np.array(votes)[cells] != y) for votes in labellings)
        assert trial.loss == np.mean(trial.model.predict(x) != y)


@pytest.mark.parametrize("variant", ["delta", "free", "expectation"])
def test_histogram_bounds_hold_on_pure_noise(variant):
    random = np.random.default_rng(3)
    for _ in range(20):
        result = srm.histogram(random.random(200), random.random(200) < 0.5, variant=variant)
        assert min(trial.bound for trial in result.trials) >= 0.5


@pytest.mark.parametrize("seed", range(10))
def test_polynomials_on_a_line_match_brute_force(seed):
    random = np.random.default_rng(seed)
    x = random.integers(8, size=1000)
    y = random.random(1000) < random.random(8)[x]
    labellings = np.array(list(product([False, True], repeat=8)))
    changes, losses = np.diff(labellings).sum(axis=1), (labellings[:, x] != y).mean(axis=1)
    for degree, trial in enumerate(srm.polynomial(x, y).trials):
        assert trial.exact
        assert trial.loss == losses[changes <= degree].min()
        assert trial.loss == np.mean(trial.model.predict(x) != y)


def test_a_disc_needs_degree_two_and_only_proved_fits_are_exact():
    X = np.random.default_rng(4).uniform(990, 1010, (1000, 2))
    y = np.hypot(*(X - 1000).T) < 8
    result = srm.polynomial(X, y)
    assert [trial.exact for trial in result.trials] == [True, False, True]
    assert (result.model.degree, result.chosen.loss) == (2, 0)
    assert result.bound == pytest.approx(bounds.vc_gap(1000, 0.05 * bounds.weight_quadratic(3), 6))
    assert (result.model.predict(X) == y).all()


def test_errors_forced_by_equal_points_leave_a_polynomial_exact():
    X = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], 250, axis=0)
    y = (X[:, 0] != X[:, 1]) ^ (np.arange(1000) % 10 == 0)
    chosen = srm.polynomial(X, y).chosen
    assert (chosen.name, chosen.loss, chosen.exact) == ("degree 2", 0.1, True)


def test_the_logistic_path_matches_a_general_optimiser():
    random = np.random.default_rng(5)
    X = random.uniform(-1, 1, (500, 2))
    y = random.random(500) < 1 / (1 + np.exp(-X @ [5, -2] - 1))
    signed = np.c_[X, np.ones(500)] * np.where(y, 1, -1)[:, None]

    def loss(w, strength=0):
        return np.log1p(np.exp(-signed @ w)).mean() + strength * (w @ w) / 2

    result = srm.logistic(X, y, C=2)
    assert [trial.model.radius for trial in result.trials] == [2, 4, 8, 16]
    for trial in result.trials:
        model = trial.model
        ball = {"type": "ineq", "fun": lambda w, radius=model.radius: radius**2 - w @ w}
        least = minimize(loss, np.zeros(3), constraints=ball, tol=1e-12).fun
        ridge = minimize(loss, np.zeros(3), (model.strength,), tol=1e-9).x
        assert trial.exact
        assert trial.loss == pytest.approx(least, abs=1e-8)
        assert model.weights == pytest.approx(ridge, abs=1e-3)
        assert trial.penalty == pytest.approx(bounds.logistic_gap(500, 0.05, model.radius, 2))
        said = model.predict_proba(X)[np.arange(500), y.astype(int)]
        assert -np.log(said).mean() == pytest.approx(trial.loss)
    assert "C was not given" not in str(result)
    assert "C was not given" in str(srm.logistic(X, y))


def test_separable_collinear_rows_push_the_weights_to_each_edge():
    X = np.array([[-1, -1], [1, 1]] * 10)
    for trial in srm.logistic(X, X[:, 0] > 0, min_classes=3).trials:
        assert trial.exact
        assert trial.loss == pytest.approx(math.log1p(math.exp(-math.sqrt(2) * trial.model.radius)))


@pytest.mark.parametrize("family", ["histogram", "polynomial", "logistic"])
def test_families_read_a_table_and_say_what_they_assume(family):
    inferred = getattr(srm, family)(table(), delta=0.1)
    declared = getattr(srm, family)(table(declared=True), delta=0.1)
    assert np.mean(declared.model.predict(table().rows) == table().labels.tolist()) > 0.97
    assert declared.delta == 0.1
    assert declared.assumed == ("The rows are independent draws from one distribution.",)
    assert "not declared" in inferred.assumed[1]
    assert "left out: 'note'" in str(declared)


def test_a_schema_implies_the_norm_of_the_rows():
    penalty = srm.logistic(table()).trials[0].penalty
    assert penalty == pytest.approx(bounds.logistic_gap(2000, 0.05, 2, math.sqrt(3)))


def test_a_label_outside_the_schema_is_named_by_row():
    stray = replace(table(), labels=Words.of(["old"] * 1999 + ["new"]))
    with pytest.raises(MdlError, match="row 2000"):
        srm.histogram(stray)


@pytest.mark.parametrize(
    ("family", "X", "y", "options", "cause"),
    [
        (srm.histogram, [0, 2], [0, 1], {}, r"lie in \[0, 1\]"),
        (srm.histogram, [0, math.nan], [0, 1], {}, "missing or infinite"),
        (srm.histogram, ["a", "b"], [0, 1], {}, "numbers"),
        (srm.histogram, [0, 1], [0], {}, "2 rows"),
        (srm.histogram, [], [], {}, "no rows"),
        (srm.histogram, [0, 1], [0, math.nan], {}, "missing label"),
        (srm.histogram, [0, 1], [0, 5], {"labels": [0, 1]}, "label 5"),
        (srm.polynomial, [0, 1, 2], [0, 1, 2], {}, "two labels"),
        (srm.logistic, [0, 1], [0, 1], {"C": 1}, "norm 1.41"),
    ],
)
def test_bad_input_is_named(family, X, y, options, cause):
    with pytest.raises(MdlError, match=cause):
        family(X, y, **options)


def test_plot_draws_the_three_curves(tmp_path):
    result = srm.histogram(*checkerboard(1000))
    srm.plot(result, tmp_path / "srm.svg")
    drawn = (tmp_path / "srm.svg").read_text()
    assert all(label in drawn for label in ("training error", "penalty", "bound", "chosen: 9"))
    with pytest.raises(MdlError, match="cannot write"):
        srm.plot(result, tmp_path / "srm.unknown")


def test_plot_names_the_missing_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(MdlError, match="extra `plot`"):
        srm.plot(srm.histogram([0, 1], [0, 1]), tmp_path / "srm.png")


def test_a_family_keeps_the_type_of_labels_and_the_names_of_columns(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=["a", "b"])
    y = (frame.a > 0.5).astype(int)
    assert srm.histogram(mdl.read_table(frame, y)).model.predict(frame).dtype.kind == "i"
    selection = srm.histogram(frame, y)
    with pytest.raises(mdl.MdlError, match="in that order"):
        selection.model.predict(frame[["b", "a"]])
    with pytest.raises(mdl.MdlError, match="suffix"):
        srm.plot(selection, tmp_path / "figure")
