"""The default pick of `risk`: what it finds on small tables, and how it reads."""

import signal
import subprocess
import sys
import time
from collections import Counter
from decimal import Decimal
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from strategies import tables

import mdl
from mdl.language.cards import terms_of
from mdl.language.evaluate import evaluate
from mdl.language.points import COUNTS
from mdl.scorecards.task import ScorecardTask
from mdl.scorecards.terms import Form

CORPORA = Path(__file__).parents[2] / "corpora"
QUICK = {"effort": 0.05}


def terms(model):
    return [*terms_of(model.tree.body, model.tree.heading.label)][1:]


def columns(term):
    return tuple(sorted({*Form(term.op, term.args).columns}))


def patients(seed, rows=600):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": random.normal(55, 12, rows).round(1),
            "glucose": random.normal(120, 30, rows).round(),
            "price": (105 + random.lognormal(6, 1, rows)).round(),
            "nodes": random.geometric(0.25, rows) - 1,
            "smokes": (random.random(rows) < 0.7) * 1,
            "ward": random.choice(list("abcde"), rows, p=[0.4, 0.2, 0.2, 0.1, 0.1]),
        }
    )
    odds = (X.age - 55) / 15 + (X.glucose - 120) / 25 + np.log(X.price / 500) * 0.8
    odds += np.log1p(X.nodes) / 2 + X.smokes + X.ward.isin(["b", "d"]) - 2.5
    return X, random.random(rows) < expit(odds), expit(odds)


@pytest.fixture(scope="module", params=range(4))
def cohort(request):
    X, y, _ = patients(request.param)
    return X, mdl.risk(X, y, positive=True, **QUICK)


def test_many_weak_effects_give_a_card_where_no_term_pays_for_its_bits():
    random = np.random.default_rng(0)
    X = random.normal(size=(5300, 8)).round(1)
    y = random.random(5300) < expit(0.28 * X.sum(axis=1))
    found = mdl.risk(X[:300], y[:300], **QUICK)
    assert (found.picks["two-part"].tests, found.p_value < 0.01) == (0, True)
    assert roc_auc_score(y[300:], found.predict_proba(X[300:])[:, 1]) > 0.66
    assert "depend on the inputs: p = 0.00" in str(found)


def test_the_card_is_near_the_true_chances(cohort):
    new, _, truth = patients(99, 3000)
    assert abs(cohort[1].predict_proba(new)[:, 1] - truth).mean() < 0.075


def test_a_blank_counts_as_a_typical_cell(cohort):
    X, model = cohort
    typical = {name: [X[name].quantile(0.5, "lower")] for name in X.select_dtypes("number")}
    for name, (median,) in typical.items():
        blank, usual = (model.predict_proba(X.assign(**{name: v})) for v in (np.nan, median))
        assert (blank == usual).all(), name
    for pick in map(model.choose, model.picks):
        chance = pick.predict_proba({name: [None] for name in X})[0, 1]
        low, high = np.quantile(pick.predict_proba(X)[:, 1], [0.15, 0.85])
        assert low - 1e-9 <= chance <= high + 1e-9, pick.program


def test_each_column_is_one_smooth_block_within_its_data(cohort):
    X, model = cohort
    blocks = [(names, [*block]) for names, block in groupby(terms(model), columns)]
    assert len(blocks) == len(dict(blocks)) >= 5
    rows = model.inputs(X)
    spreads = []
    for (name,), block in blocks:
        assert sum(term.op != "points_if" for term in block) <= 1
        counts = [COUNTS[t.op](*(evaluate(a, rows, model.grammar) for a in t.args)) for t in block]
        points = sum(float(term.points) * count for term, count in zip(block, counts, strict=True))
        spreads.append(points.std())
        assert np.median(points) == 0
        for term, count in zip(block, counts, strict=True):
            if term.op == "points_if":
                assert 0.03 < count.mean() <= 0.5
            else:
                places = term.args[1 + ("doubling" not in term.op) :]
                assert all(X[name].min() <= float(place) <= X[name].max() for place in places)
        if name != "ward":
            assert (np.diff(points[np.argsort(X[name].to_numpy())]) >= 0).all(), model.program
    assert spreads == sorted(spreads, reverse=True)
    assert "smokes == 0" in model.program


def test_categories_with_equal_points_share_a_line():
    random = np.random.default_rng(0)
    town = random.choice(list("abcdefgh"), 6000)
    y = random.random(6000) < expit(1.5 * np.isin(town, list("bdg")) - 2)
    found = terms(mdl.risk({"town": town}, y, **QUICK))
    assert len({term.points for term in found}) == len(found) < 3
    assert sorted(value for term in found for value in term.args[0].args[1]) == list("bdg")


@pytest.mark.parametrize("how", ["class_weight", "weight", "sample_weight"])
def test_weights_that_undo_down_sampling_lose_no_evidence(how):
    X = pd.DataFrame({"a": np.repeat([1, 1, 0, 0], [400, 100, 100, 400])})
    y = np.repeat(["yes", "no", "yes", "no"], [400, 100, 100, 400])
    weights = np.where(y == "no", 50, 1)
    if how == "sample_weight":
        model = mdl.RiskClassifier(**QUICK).fit(X, y, weights).model_
    else:
        model = mdl.risk(X, y, **{how: {"no": 50} if how == "class_weight" else weights}, **QUICK)
    chances = model.predict_proba({"a": [1, 0]})[:, 1]
    assert chances == pytest.approx([400 / 5400, 100 / 20100], rel=0.12)
    assert model.p_value < 1e-9


def test_counts_give_the_card_of_the_rows_that_they_stand_for():
    X, y, _ = patients(0, 150)
    counts = np.random.default_rng(0).integers(1, 4, 150)
    rows = np.repeat(np.arange(150), counts)
    grouped = mdl.risk(X.assign(n=counts), y, count="n", **QUICK)
    plain = mdl.risk(X.iloc[rows], y[rows], independent=True, **QUICK)
    assert (grouped.program, grouped.p_value) == (plain.program, plain.p_value)


def test_whole_words_are_found_in_any_letter_case():
    random, rows = np.random.default_rng(0), 1500
    fillers = [f"{a}{b}{c}" for a in "bcdfg" for b in "aeiou" for c in "lmnrst"] + ["unstable"] * 30
    is_stable, has_pain = random.random((2, rows)) < 0.25
    notes = [
        ", ".join(
            random.permutation(
                [*random.choice(fillers, 5)]
                + [random.choice(["stable", "Stable", "STABLE."])] * int(stable)
                + [random.choice(["боль", "Боль"])] * int(pain)
            )
        )
        for stable, pain in zip(is_stable, has_pain, strict=True)
    ]
    y = random.random(rows) < expit(1.5 * has_pain - 2 * is_stable - 0.5)
    found = terms(mdl.risk({"note": notes}, y, **QUICK))
    words = [term.args[0].args[1].lower() for term in found if abs(term.points) > 1]
    assert {term.args[0].op for term in found} == {"has_word"}
    assert {"stable", "боль"} <= {*words}
    assert len(words) <= 3


def test_arithmetic_stands_only_where_it_beats_the_plain_terms():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(2000, 2)).round(2), columns=["a", "b"])
    smooth = mdl.risk(X, random.random(2000) < expit(2 * (X.a - X.b)), effort=0.3)
    assert all(len(columns(term)) == 1 for term in terms(smooth))
    crossed = mdl.risk(X, random.random(2000) < expit(2 * np.sign(X.a * X.b)), effort=0.3)
    assert crossed.auc > 0.85


def test_a_planted_score_gets_no_idle_column_from_a_wide_table():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 1000)).round(1)
    y = random.random(400) < expit(X[:, 7] - X[:, 300] + X[:, 900])
    used = Counter(mdl.risk(X, y, **QUICK).tree.columns)
    assert {"x7", "x300", "x900"} <= used.keys()
    assert len(used) <= 4


def test_a_tall_table_keeps_the_rows_of_its_rare_label():
    random, rows = np.random.default_rng(0), 90_000
    X = random.normal(size=(rows, 3)).round(2)
    truth = expit(X[:, 0] - 0.5 * X[:, 1] - 6.5)
    chances = mdl.risk(X, random.random(rows) < truth, **QUICK).predict_proba(X)[:, 1]
    assert np.std(np.log(chances / truth)) < 0.3
    assert chances.mean() == pytest.approx(truth.mean(), rel=0.2)


@pytest.mark.parametrize("labels", [12, 25, 100])
def test_labels_that_one_column_gives_are_all_learned(labels):
    random = np.random.default_rng(0)
    key = np.arange(labels).repeat(12)
    X = {"key": key, "noise": random.normal(size=len(key)).round(1)}
    found = mdl.risk(X, random.permutation(labels)[key], effort=0.1)
    assert found.errors == 0
    assert found.log_loss < 0.2


def test_a_search_among_a_thousand_labels_obeys_a_signal_at_once():
    script = (
        "import mdl, numpy as np, signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "key = np.arange(1000).repeat(5)\n"
        "def tell(progress): print(flush=True)\n"
        "print(mdl.risk({'key': key}, key, time_limit=500, progress=tell).stopped)\n"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as run:
        run.stdout.readline()
        time.sleep(0.2)
        run.send_signal(signal.SIGINT)
        assert run.communicate(timeout=200)[0].split() == ["interrupt"]


def test_a_time_limit_leaves_room_for_the_mixture():
    X, y, _ = patients(0, 200)
    timed = mdl.risk(X, y, time_limit=3)
    assert timed.stopped == "time"
    assert timed.tests > timed.picks["two-part"].tests


@settings(max_examples=25)
@given(tables(max_rows=40))
def test_any_small_table_gets_a_card_for_its_first_column(table):
    name = table.schema.columns[0].name
    try:
        found = mdl.risk(table, keep=name, effort=0.01)
    except mdl.MdlError as error:
        cause = str(error)
    else:
        cause = None
        assert name in found.tree.columns
        assert found.predict_proba(table).sum(axis=1) == pytest.approx(1)
    assert cause is None or "tells its rows apart" in cause


@pytest.mark.parametrize("label", ["y", "n"])
@pytest.mark.parametrize("start", [Decimal(-1), Decimal(0)])
def test_the_cutoff_one_half_gives_the_programs_own_answers(label, start, tmp_path):
    X, y = {"x": [0, 0, 1, 1, 2, 2]}, list("nnnyyy")
    card = f'Points for "y"; every 2 points double the odds against "n" {start} to start'
    rules = [f'if x > 1 then "y" else if x > 0 then "{tied}" else "n"' for tied in "yn"]
    for program in (f"{card} +1 per 1 of x around 0", *rules):
        record = mdl.score(program, X, y, output=tmp_path / "model.json")
        model, half = mdl.load(tmp_path / "model.json"), {label: 0.5}
        assert model.predict(X, cutoff=half).tolist() == model.predict(X).tolist()
        assert mdl.score(model, X, y, cutoff=half).confusion == record.confusion
        for row in record.cutoffs:
            answers = model.predict(X, cutoff={record.positive: row.chance})
            assert (answers == record.positive).sum() == row.flagged


def test_the_predictive_card_is_shown_beside_a_frontier_that_it_misses():
    model = mdl.risk(CORPORA / "biopsies.csv", test=0.25, **QUICK)
    assert (np.diff([point.log_loss for point in model.frontier]) < 0).all()
    (line,) = (line for line in model.summary(True).splitlines() if "< shown above" in line)
    assert line.split()[:3] == [
        str(model.bits),
        f"{model.log_loss:.4f}",
        f"{model.test.log_loss:.4f}",
    ]
    assert ">predictive</text>" in mdl.export.report(model, CORPORA / "biopsies.csv")


@pytest.mark.parametrize("keep", [(), ["idle"]])
def test_a_report_of_progress_measures_no_card_again(monkeypatch, keep):
    X = {"a": np.arange(200) % 2, "idle": np.arange(200) // 2 % 2}
    measure, counts = ScorecardTask.measure, []
    for seconds in (1000, 0):
        monkeypatch.setattr("mdl.search.budget._REPORT_SECONDS", seconds)
        with patch.object(ScorecardTask, "measure", autospec=True, side_effect=measure) as calls:
            mdl.risk(X, X["a"], effort=0.02, keep=keep)
        counts.append(calls.call_count)
    assert counts[1] <= counts[0] + 10
