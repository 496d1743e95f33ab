"""What `risk` finds, and what it promises of it."""

import pickle
from datetime import date, timedelta
from math import comb, log
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from strategies import POINTS, SCORECARD, tables

import mdl
from mdl.coding.code import Code
from mdl.language.cards import terms_of
from mdl.scorecards.evaluation import ScorecardEvaluation

CORPORA = Path(__file__).parents[2] / "corpora"
QUICK = {"effort": 0.025}


def drawn(points, doubling, random):
    chances = 1 / (1 + 2 ** (-np.asarray(points, dtype=float) / doubling))
    return random.random(len(chances)) < chances, chances


def planted(rows, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": random.integers(20, 90, rows),
            "dose": random.normal(50, 20, rows).round(1),
            "town": random.choice(list("abcde"), rows),
            "noise": random.normal(size=rows).round(2),
        }
    )
    points = -9 + X.age // 10 + 3 * (X.dose > 60) - 4 * ((X.town == "c") & (X.age > 50))
    return X, *drawn(points, 2, random)


def value(record):
    return record.bits + record.rows * record.log_loss / log(2)


@pytest.fixture(scope="module")
def biopsies():
    return mdl.read_table(CORPORA / "biopsies.csv")


@pytest.fixture(scope="module")
def model(biopsies):
    return mdl.risk(biopsies, effort=0.1)


def test_a_planted_score_gets_its_true_chances():
    X, y, _ = planted(20_000)
    found = mdl.risk(X, y, effort=0.3)
    new, _, truth = planted(2000, seed=1)
    assert sorted(found.tree.columns) == ["age", "age", "dose", "town"]
    assert abs(found.predict_proba(new)[:, 1] - truth).mean() < 0.01


def test_every_figure_is_that_of_the_printed_card(model, biopsies):
    card = "\n\n".join(str(model).split("\n\n")[:2])
    typed = mdl.score(card, biopsies)
    assert (typed.program, typed.code, typed.errors) == (model.program, model.code, model.errors)
    assert (model.objective, model.positive) == ("predictive", "malignant")
    assert model.value == pytest.approx(value(typed), abs=0.001)
    assert model.picks["two-part"].value == pytest.approx(value(model.picks["two-part"]), abs=0.001)
    assert {*model.picks} == {"predictive", "two-part", "linear", "occam", "srm", "bound"}
    assert (model.saved_bits, model.certificate) == (typed.saved_bits, typed.certificate)
    again = [mdl.score(point.program, biopsies) for point in model.frontier]
    assert [(r.bits, r.errors, pytest.approx(r.log_loss, abs=1e-6)) for r in again] == [
        (point.bits, point.errors, point.log_loss) for point in model.frontier
    ]
    assert (np.diff([point.log_loss for point in model.frontier]) < 0).all()
    assert not model.optimal


def test_a_score_is_saved_and_pickled_whole(model, biopsies, tmp_path):
    model.save(tmp_path / "m.json")
    for again in (mdl.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(model))):
        assert (str(again), again.frontier) == (str(model), model.frontier)
        assert (again.predict_proba(biopsies) == model.predict_proba(biopsies)).all()


@pytest.mark.parametrize("name", ["biopsies", "penguins"])
def test_no_order_and_no_number_of_threads_changes_the_score(name):
    table = pd.read_csv(CORPORA / f"{name}.csv")
    target = table.columns[-1]
    shuffled = table.sample(frac=1, random_state=0)[table.columns[::-1]]
    first = mdl.risk(table, target=target, threads=1, effort=0.15)
    second = mdl.risk(shuffled, target=target, threads=3, effort=0.15)
    assert [p.program for p in first.frontier] == [p.program for p in second.frontier]
    assert (first.program, first.p_value) == (second.program, second.p_value)


@settings(max_examples=8)
@given(tables(max_rows=30, max_columns=2))
def test_a_proved_score_is_the_enumerators_best(table):
    found = mdl.risk(table, objective="two-part", max_bits=14)
    scores = mdl.enumerate_programs(table.schema, 14, "scorecard")
    code = Code(SCORECARD, table.schema)
    least = min(value(ScorecardEvaluation.of(score, table, code, 0.05)) for score in scores)
    assert found.optimal
    assert least - 0.001 <= found.lower_bound == found.value <= least + 1e-9


@pytest.mark.parametrize("seed", range(2))
def test_past_its_proof_the_search_still_finds_the_enumerators_best(seed):
    random = np.random.default_rng(seed)
    X = {"x": random.integers(4, size=80), "c": random.choice(["a", "b"], 80)}
    table = mdl.read_table(X, drawn(X["x"] + 3 * (X["c"] == "a") - 3, 1, random)[0])
    exact = mdl.risk(table, objective="two-part", max_bits=19, effort=1e3)
    quick = mdl.risk(table, objective="two-part", max_bits=19, effort=0.1)
    assert (exact.optimal, quick.optimal, exact.tests > 0) == (True, False, True)
    assert quick.value == exact.value


def test_unrelated_labels_give_a_constant_and_save_few_bits():
    random, saved, constants = np.random.default_rng(0), [], 0
    X = random.normal(size=(60, 6)).round(1)
    for _ in range(24):
        found = mdl.risk(X, random.permutation(60) < 25, effort=0.02)
        constants += not found.tests
        saved.append(found.picks["two-part"].saved_bits)
    assert constants >= 23
    assert all(np.mean(np.array(saved) >= k) <= 2**-k for k in (1, 2, 3))


def test_the_chance_of_saving_k_bits_is_within_its_bound():
    """Over all arrangements of the labels, the best of some scores with short codewords."""
    grammar = mdl.Grammar(
        'start: "for" LABEL INTEGER "not" LABEL card -> double_odds\n'
        'card: POINTS "start" -> to_start | card POINTS "if" test -> points_if\n'
        "test: COLUMN -> is_true"
    )
    x, saved = np.repeat([0, 1], 20), []
    for hits in range(21):
        table = mdl.read_table(
            {"x": x}, np.repeat([1, 0, 1, 0], [20 - hits, hits, hits, 20 - hits])
        )
        cards = (f'for "1" 1 not "0" {-k} start {2 * k} if x' for k in (-4, -2, -1, 1, 2, 4))
        records = [mdl.score(card, table, grammar=grammar) for card in cards]
        saved.append(max(record.saved_bits for record in records))
    chances = np.array([comb(20, hits) ** 2 / comb(40, 20) for hits in range(21)])
    # These few scores have only their own share of Kraft's sum to spend.
    share = sum(2**-record.bits for record in records)
    assert share / 32 < chances @ np.exp2(saved) <= share
    assert all(chances[np.array(saved) >= k].sum() <= 2**-k for k in range(25))


def test_logic_that_no_single_column_hints_at_is_found():
    assert mdl.risk(CORPORA / "monks-2.csv", effort=0.5).errors == 0


def test_a_long_term_that_splits_the_labels_perfectly_survives_the_rounding():
    cells = np.random.default_rng(0).integers(2, size=(600, 9))
    vote = f"exactly 4 of ({', '.join(f'x{at} == 1' for at in range(9))})"
    start = f'Points for "1"; every 1 point doubles the odds against "0": +0 to start, +1 if {vote}'
    model = mdl.risk(cells, 1 * (cells.sum(axis=1) == 4), start=start, effort=0.02)
    assert model.log_loss < 0.05


def test_text_dates_and_missing_cells_earn_points():
    random, rows = np.random.default_rng(0), 3000
    days, size = random.integers(700, size=rows), random.integers(100, size=rows).astype(float)
    urgent, size[::5] = random.random(rows) < 0.3, np.nan
    X = {
        "note": [f"{at} {'urgent' if u else 'filed'} {at % 7}" for at, u in enumerate(urgent)],
        "day": [date(2020, 1, 1) + timedelta(int(day)) for day in days],
        "size": size,
    }
    points = -6 + 3 * urgent + 2 * (days > 366) + np.where(np.isnan(size), 5, size // 25)
    y, truth = drawn(points, 1, random)
    found = mdl.risk(X, y, effort=0.3)
    assert set(found.tree.columns) == set(X)
    assert abs(found.predict_proba(X)[:, 1] - truth).mean() < 0.03


def test_a_planted_score_is_found_among_many_columns():
    random = np.random.default_rng(0)
    X = random.random((300, 1500)).round(2)
    y, _ = drawn(6 * (X[:, 7] > 0.5) - 6 * (X[:, 1200] > 0.5), 1, random)
    assert set(mdl.risk(X, y, effort=0.1).tree.columns) == {"x7", "x1200"}


def test_the_positive_label_gets_the_points(model, biopsies):
    other = mdl.risk(biopsies, positive="benign", effort=0.1)
    labels = {term.label for term in terms_of(other.tree.branches[0], other.tree.heading.label)}
    assert (other.positive, labels) == ("benign", {"benign"})
    assert other.value == pytest.approx(model.value, rel=0.01)


def test_class_weights_shift_the_chances_and_claim_no_saved_bits():
    X, y, truth = planted(4000)
    found = mdl.risk(X, y, class_weight="balanced", effort=0.1)
    shifted, plain = (found.predict_proba(X, weighted)[:, 1] for weighted in (True, False))
    assert (shifted[y].mean() + shifted[~y].mean()) / 2 == pytest.approx(0.5, abs=0.03)
    assert abs(plain - truth).mean() < 0.04
    assert found.saved_bits is None
    own = -np.log(np.where(y, shifted, 1 - shifted))
    point = found.point_of(found.picks["predictive"])
    assert point.log_loss == pytest.approx((own[y].mean() + own[~y].mean()) / 2, abs=0.002)


def test_a_start_is_never_made_worse(model, biopsies):
    for options in ({}, {"positive": "benign"}):
        again = mdl.risk(biopsies, start=model.choose("two-part"), effort=1e-4, **options)
        assert again.picks["two-part"].value <= model.picks["two-part"].value
    assert mdl.learn(biopsies, start=model, effort=1e-4).tree.has_heading
    rule = 'if margin == "circumscribed" then "benign" else "malignant"'
    assert mdl.risk(biopsies, start=rule, effort=1e-4).saved_bits > 150


@pytest.mark.parametrize(
    "cap", [{"max_tests": 0}, {"max_tests": 2}, {"max_bits": 30}, {"max_depth": 0}]
)
def test_every_score_keeps_to_a_cap(biopsies, cap):
    found = mdl.risk(biopsies, **cap, **QUICK)
    for point in found.frontier:
        score = SCORECARD.parse(point.program)
        sizes = {"max_tests": len(score.columns), "max_bits": point.bits, "max_depth": score.depth}
        assert all(sizes[name] <= most for name, most in cap.items())
    assert found.tests == 0 if cap == {"max_tests": 0} else found.saved_bits > 180


def test_a_variant_of_the_grammar_gives_only_its_own_terms(biopsies):
    kept = [
        line for line in POINTS.source.splitlines() if "-> per" not in line and "-> if_" not in line
    ]
    grammar = mdl.Grammar("\n".join(kept))
    found = mdl.risk(biopsies, grammar=grammar, **QUICK)
    assert "if_" not in grammar.primitives
    assert " per " not in found.program
    assert "age" in found.tree.columns


@pytest.mark.parametrize("seed", range(6))
def test_a_chance_never_moves_against_a_direction(seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.integers(-20, 20, (1500, 3)), columns=list("abc")).astype(float)
    bumpy = np.sin(X.a / 4) * 3 + X.a / 6 + (X.a * X.b > 40) * 3 - abs(X.b) / 5 + (X.c > X.a) * 2
    y, _ = drawn(bumpy, 1, random)
    X[random.random(X.shape) < 0.05 * (seed % 2)] = np.nan
    found = mdl.risk(X, y, positive=True, increasing=["a"], decreasing="b", effort=0.1)
    assert "a" in found.tree.columns
    assert "never falls as a rises" in str(found)
    sweep = np.arange(-30, 30, 0.5)
    for name, way in (("a", 1), ("b", -1)):
        rows = X.iloc[np.repeat(np.arange(40), len(sweep))].assign(**{name: np.tile(sweep, 40)})
        chances = found.predict_proba(rows)[:, 1].reshape(40, -1)
        assert (way * np.diff(chances) >= -1e-15).all()


@pytest.mark.parametrize(
    ("find", "options", "cause"),
    [
        (mdl.risk, {"objective": "consistent"}, "find rules, and not scores"),
        (mdl.shortest, {"grammar": "points"}, "find rules, and not scores"),
        (mdl.learn, {"objective": "predictive"}, "use it with risk"),
        (mdl.risk, {"grammar": "trees"}, "are rules; use learn"),
        (mdl.risk, {"positive": "malign"}, "did you mean 'malignant'"),
        (mdl.risk, {"increasing": "shape"}, "'shape' is a category"),
        (mdl.risk, {"increasing": "age", "decreasing": "age"}, "both increasing and decreasing"),
        (mdl.risk, {"max_bits": 3}, "no program .* exists within the caps"),
        (
            mdl.risk,
            {
                "decreasing": "age",
                "start": 'Points for "malignant"; every 1 point doubles the odds against "benign" '
                "-5 to start +1 per 10 of age",
            },
            "does not keep to the caps or the directions",
        ),
    ],
)
def test_what_cannot_apply_is_refused_by_name(biopsies, find, options, cause):
    with pytest.raises(mdl.MdlError, match=cause):
        find(biopsies, **options, **QUICK)


@settings(max_examples=25)
@given(tables(max_rows=40))
def test_any_small_table_gets_a_score_whose_chances_agree_with_its_answers(table):
    found = mdl.risk(table, objective="two-part", effort=0.02)
    chances = found.predict_proba(table)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert np.array(found.labels)[chances.argmax(axis=1)].tolist() == found.predict(table).tolist()


def test_a_rule_that_never_predicts_a_label_points_to_risk(caplog):
    mdl.learn({"x": [0, 1] * 50}, [0] * 96 + [1] * 4, effort=0.01)
    assert "try `mdl risk`" in caplog.text


HEAD = 'Points for "True"; every 2 points double the odds against "False": '
RISING = np.arange(100.0), np.random.default_rng(0).random(100) < np.arange(100) / 100


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [5e-324, 1e-310, 1e-120, 1e9, 1e120, 3e306])
@pytest.mark.parametrize("start", [None, HEAD + "0 to start, 1 per 1 of x, -1 per 2 of x"])
def test_cells_of_any_size_get_a_score(unit, start):
    x, y = RISING
    found = mdl.risk(
        {"x": (x - 50 * (unit > 1)) * unit}, y, start=start, objective="two-part", **QUICK
    )
    assert found.log_loss <= log(2) + 1e-9


@pytest.mark.parametrize(
    ("start", "dropped", "cause"),
    [
        (HEAD.replace("True", "Tru") + "1 to start", "", 'names "Tru".*did you mean "True"'),
        (HEAD + '1 to start Points for "other" 1 to start', "", 'names "other"'),
        (HEAD.replace("True", "False") + "1 to start", "", "against another"),
        ('if x > 50 then "True" else "False"', '"if" condition "then"', "lacks 'if_'"),
    ],
)
def test_a_start_that_does_not_suit_is_refused(start, dropped, cause):
    kept = (line for line in POINTS.source.splitlines() if not dropped or dropped not in line)
    with pytest.raises(mdl.MdlError, match=cause):
        mdl.risk(
            {"x": RISING[0]}, RISING[1], start=start, grammar=mdl.Grammar("\n".join(kept)), **QUICK
        )
