"""Notices of leaks, dates and drift come with cause, and not without."""

import numpy as np
import pytest

import mdl
from mdl.evaluation.leakage import date_cuts, leaks

RANDOM = np.random.default_rng(0)
IS_BAD = RANDOM.random(400) < 0.2
NOISE = {name: RANDOM.integers(0, 100, 400) for name in "abc"}


def doubts(condition, **columns):
    table = mdl.read_table(NOISE | columns, np.where(IS_BAD, "bad", "good"))
    record = mdl.score(f'if {condition} then "bad" else "good"', table)
    return [*leaks(record, table), *date_cuts(record)]


def test_a_column_that_is_filled_only_for_one_label():
    recovered = np.where(IS_BAD & (NOISE["a"] < 80), NOISE["b"], np.nan)
    (notice,) = doubts("recovered > -1", recovered=recovered)
    assert notice.startswith("Column 'recovered' is filled in")
    assert not doubts("gaps > -1", gaps=np.where(NOISE["a"] < 20, NOISE["b"], np.nan))


def test_blanks_of_the_commonest_label_are_no_leak():
    assert not doubts("paid > -1", paid=np.where(IS_BAD | (NOISE["a"] < 30), NOISE["b"], np.nan))


def test_a_column_that_alone_gives_the_label():
    (notice,) = doubts('status == "late"', status=np.where(IS_BAD, "late", "paid"))
    assert "'status' alone gives the label" in notice
    assert not doubts("strong > 0", strong=(IS_BAD ^ (NOISE["a"] < 2)).astype(int))


def test_only_a_cut_on_a_date_is_doubted():
    days = {name: np.datetime64("2020-01-01") + NOISE[name[0]] for name in ("asked", "billed")}
    assert "Column 'asked': the program cuts on a date" in doubts("asked > 2020-02-01", **days)[0]
    assert not doubts("asked - billed > 3", **days)


@pytest.fixture
def model(tmp_path):
    rule = 'if a > 50 then "True" else if home == "rent" and b > 5 then "True" else "False"'
    homes = {"home": ["rent", "own"] * 200}
    mdl.score(rule, NOISE | homes, IS_BAD, output=tmp_path / "model.json")
    return mdl.load(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ({"home": "Rent"}, "Column 'home' has 'Rent' in row 2, unlike the values seen in training"),
        ({"home": None}, "Column 'home' is blank in row 2"),
        ({"a": None}, "Column 'a' is blank in row 2"),
        ({"a": -999}, "Column 'a' has -999 in row 2"),
        ({"a": 103}, ""),
        ({"a": 60, "home": "Rent", "b": None}, ""),
        ({"b": 1, "home": "Rent"}, ""),
    ],
    ids=str,
)
def test_predict_names_each_odd_cell_that_bears_on_an_answer(model, caplog, cells, said):
    usual = {"a": 10, "b": 10, "home": "own"}
    model.predict([usual, usual | cells])
    assert said in caplog.text if said else not caplog.text


def test_predict_tells_of_many_rows_outside_the_training_values(model, caplog):
    model.predict({"a": [105] * 100 + [5] * 100, "b": [1] * 200, "home": ["own"] * 200})
    assert "Column 'a': 100 of 200 rows lie outside the values seen in training" in caplog.text


def test_a_lone_truth_value_is_the_category_of_its_name(tmp_path):
    model = mdl.learn({"f": ["true", "false", "maybe"] * 20}, list("abb") * 20, effort=0.01)
    (tmp_path / "row.jsonl").write_text('{"f": true}\n')
    assert model.predict(tmp_path / "row.jsonl").tolist() == ["a"]


@pytest.mark.parametrize("find", [mdl.learn, mdl.risk])
def test_the_corpora_raise_no_doubt(find, corpora, caplog):
    for path in sorted(corpora.glob("*.csv")):
        find(path, effort=0.005).predict(path)
    assert not [word for word in ("leak", "cuts on a date", "lie outside") if word in caplog.text]
