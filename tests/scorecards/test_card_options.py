"""Kept columns, refitted cards and the lenders' scale."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import mdl
from mdl.language.cards import terms_of
from mdl.language.evaluate import scorecard_points

QUICK = {"effort": 0.025}
HEAD = 'Points for "bad"; every 4 points double the odds against "good": '
CARD = f'{HEAD}-2 to start, +3 if town == "b", +1 per 10 of debt around 50, +2 if idle > 0'


@pytest.fixture(scope="module")
def loans():
    random, rows = np.random.default_rng(0), 4000
    X = pd.DataFrame(
        {
            "debt": random.integers(100, size=rows),
            "town": random.choice(list("abc"), rows),
            "idle": random.normal(size=rows).round(1),
        }
    )
    odds = (X.debt - 50) / 25 - (X.town == "b") - 2
    return X, np.where(random.random(rows) < expit(odds), "bad", "good")


def listed(model):
    return [*terms_of(model.tree.body, model.tree.heading.label)]


@pytest.mark.parametrize("options", [{}, {"max_tests": 2}, {"grammar": "points"}])
def test_a_kept_column_has_a_term_whatever_it_earns(loans, options):
    assert "idle" not in mdl.risk(*loans, **options, **QUICK).tree.columns
    found = mdl.risk(*loans, keep=["idle"], **options, **QUICK)
    assert {"idle", "debt"} <= {*found.tree.columns}
    assert all(term.points for term in listed(found)[1:])
    assert "asked to keep idle" in str(found)


def test_a_kept_column_that_goes_against_its_direction_gets_no_points(loans):
    X, y = loans
    found = mdl.risk(X, y, keep="debt", decreasing="debt", **QUICK)
    assert "debt" in found.tree.columns
    low, high = (found.predict_proba(X.assign(debt=debt))[:, 0] for debt in (0, 99))
    assert (high <= low).all()


def test_a_refit_keeps_the_terms_and_fits_like_logistic_regression(loans):
    X, y = loans
    found = mdl.risk(X, y, start=CARD, refit=True)
    given = [*terms_of(found.grammar.parse(CARD).body, "bad")]
    assert [term[2:] for term in listed(found)] == [term[2:] for term in given]
    counts = np.column_stack([X.town == "b", (X.debt - 50) // 10, X.idle > 0])
    plain = LogisticRegression(C=1e6).fit(counts, y).predict_proba(counts)
    assert abs(found.predict_proba(X) - plain).mean() < 0.005
    assert "only the given card's points were fitted" in str(found)


@pytest.mark.parametrize(
    "card", [CARD, CARD.replace("bad", "x").replace("good", "bad").replace('"x"', '"good"')]
)
def test_refitting_the_start_moves_nothing_else(loans, card):
    found = mdl.risk(*loans, start=card, refit="start")
    given = found.grammar.parse(card)
    start, *others = listed(found)
    assert (found.tree.heading, others) == (given.heading, [*terms_of(given.body, start.label)][1:])
    losses = {
        points: mdl.score(card.replace("-2 to", f"{points} to"), *loans).log_loss
        for points in range(-20, 20)
    }
    assert start.points == min(losses, key=losses.get)


def test_a_tree_of_cards_for_many_labels_is_refitted():
    path = Path(__file__).parents[2] / "corpora" / "penguins.csv"
    card = (
        'Points for "Gentoo"; every 1 point doubles the odds against "Adelie": '
        'if island == "Biscoe" then 0 to start, +1 per 5 of flipper_length_mm around 200 '
        'else 0 to start; Points for "Chinstrap": 0 to start, +1 if bill_length_mm > 44'
    )
    before, after = mdl.score(card, path), mdl.risk(path, start=card, refit=True)
    assert [node.op for node in after.tree.walk()] == [node.op for node in before.tree.walk()]
    assert after.log_loss < 0.25 < before.log_loss / 2


@pytest.mark.parametrize("options", [{}, {"start": CARD, "refit": True}, {"start": CARD}])
def test_a_scale_gives_the_chances_that_lenders_work_out(loans, options, tmp_path):
    X, y = loans
    mdl.risk(X, y, scale=(600, 50, 20), output=tmp_path / "model.json", **options, **QUICK)
    found = mdl.load(tmp_path / "model.json")
    points = scorecard_points(found.tree, found.inputs(X), found.grammar)["good"]
    chances = found.predict_proba(X)[:, 0]
    assert (found.positive, (points % 1).any()) == ("bad", False)
    assert chances == pytest.approx(1 / (1 + 50 * 2 ** ((points - 600) / 20)), rel=1e-12)
    assert chances.mean() == pytest.approx(np.mean(y == "bad"), abs=0.004)
    assert all("50 to 1 at 600" in point.program for point in found.frontier)
    printed = mdl.score("\n\n".join(str(found).split("\n\n")[:2]), X, y)
    assert (printed.code, printed.certificate) == (found.code, found.certificate)
    for row in found.cutoffs[::7]:
        answers = found.predict(X, cutoff={"bad": row.chance})
        assert (answers == "bad").tolist() == (points <= row.points).tolist()
        assert mdl.score(found, X, y, cutoff={"bad": row.chance}).recall["bad"] == row.recall


def test_a_starting_model_brings_its_scale(loans):
    X, y = loans
    first = mdl.risk(X, y, scale=(600, 50, 20), increasing="debt", **QUICK)
    riskier = np.flatnonzero((y == "bad") | (np.arange(len(y)) % 2 == 0))
    moved = mdl.risk(X.iloc[riskier], y[riskier], start=first, refit="start")
    assert listed(moved)[1:] == listed(first)[1:]
    assert listed(moved)[0].points - listed(first)[0].points == pytest.approx(-20, abs=2)
    assert mdl.risk(X, y, start=first.program, **QUICK).tree.heading == first.tree.heading


@pytest.mark.parametrize(
    ("find", "options", "cause"),
    [
        (mdl.risk, {"keep": "dept"}, "did you mean 'debt'"),
        (mdl.risk, {"keep": ["debt", "idle"], "max_tests": 1}, "more than the 1 tests allowed"),
        (mdl.risk, {"keep": "debt", "objective": "two-part"}, "for the objective predictive"),
        (mdl.risk, {"keep": "debt", "start": CARD, "refit": True}, "does not go with refit"),
        (mdl.learn, {"keep": "debt"}, "keep is for scores"),
        (mdl.risk, {"refit": True}, "needs a card to start from"),
        (mdl.risk, {"refit": "all", "start": CARD}, "True, False or 'start'"),
        (mdl.risk, {"refit": True, "start": CARD, "max_tests": 1}, "does not keep to the caps"),
        (mdl.risk, {"refit": "start", "start": CARD, "scale": (600, 50, 20)}, "refit them all"),
        *(
            (mdl.risk, {"scale": s}, "as in 600, 50, 20")
            for s in ["600", (6, 0, 2), (6, 5, 0.5), 5]
        ),
        (mdl.risk, {"scale": (600, 50, 20), "grammar": "points"}, "use the grammar scorecard"),
    ],
)
def test_what_cannot_apply_is_refused_by_name(loans, find, options, cause):
    with pytest.raises(mdl.MdlError, match=cause):
        find(*loans, **options, **QUICK)


@pytest.mark.parametrize("doubling", [9, 40, 50])
def test_a_scale_may_have_any_doubling(doubling):
    X = np.arange(200)[:, None] % [7, 11]
    model = mdl.risk(X, X.sum(axis=1) > 10, scale=(600, 50, doubling), effort=0.02)
    assert f"every {doubling} points" in model.program
