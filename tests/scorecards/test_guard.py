"""The p-value of labels that have nothing to do with the inputs."""

from itertools import combinations

import numpy as np
import pytest

import mdl
from mdl.scorecards.predictive.guard import permutation_p


def test_over_all_arrangements_the_permutation_test_keeps_its_level():
    features = np.random.default_rng(0).normal(size=(9, 4))
    arrangements = np.array([np.isin(range(9), some) for some in combinations(range(9), 4)]) * 1
    p = np.array(
        [
            permutation_p(iter([features]), np.roll(arrangements, -at, axis=0), np.array([1]))
            for at in range(len(arrangements))
        ]
    )
    assert all(np.mean(p <= level) <= level + 1e-12 for level in p)
    assert p.min() <= 2 / len(arrangements)


@pytest.mark.parametrize("weighted", [False, True])
def test_random_labels_seldom_get_a_small_p_or_a_card(weighted):
    random, found = np.random.default_rng(0), []
    for _ in range(30):
        X = {"x": random.normal(size=80).round(1), "c": random.choice(list("abc"), 80)}
        y = random.random(80) < 0.3
        # These weights make the weighted labels depend on x.
        weight = np.where(y == (X["x"] > 0), 20, 1) if weighted else None
        found.append(mdl.risk(X, y, weight=weight, effort=0.005))
    assert sum(model.p_value <= 0.2 for model in found) <= 7
    assert all(model.p_value <= 0.05 for model in found if model.tests)


def test_a_parity_that_no_feature_hints_at_passes_under_weights_too():
    X = np.random.default_rng(0).integers(2, size=(400, 5))
    for weights in (None, {0: 8}):
        found = mdl.risk(X, X[:, :3].sum(axis=1) % 2, class_weight=weights, effort=0.2)
        assert (found.errors, found.p_value < 1e-20) == (0, True)


def test_a_constant_for_want_of_evidence_says_how_to_see_the_card(caplog, tmp_path):
    X, y = {"x": [0] * 6 + [1] * 6}, [0, 0, 0, 0, 1, 1, 0, 1, 1, 1, 1, 1]
    found = mdl.risk(X, y, effort=0.02, output=tmp_path / "model.json")
    assert (found.tests, found.optimal, found.p_value > 0.05) == (0, False, True)
    assert found.predict_proba(X)[0, 1] == pytest.approx(7 / 12, abs=0.04)
    assert "a constant for want of evidence" in caplog.text
    assert "(p is above 0.05)" in caplog.text
    assert "--keep" in caplog.text
    assert mdl.load(tmp_path / "model.json").p_value == found.p_value
    assert mdl.risk(X, y, keep="x", effort=0.02).tree.columns == ["x"]
    assert mdl.learn(X, y, effort=0.01).p_value is None
