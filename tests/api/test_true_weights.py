"""Every figure uses the true weights, and no proof rests on rounded ones."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import mdl
from mdl.language.evaluate import mistakes

QUICK = {"target": "y", "effort": 0.02}


@pytest.mark.parametrize("times", [1, 300])
def test_light_rows_stay_light_among_millions(times):
    counts, weights = np.array([2000000, 100000, 1000000, 1]) * times, [1, 50, 1000, 1000]
    frame = pd.DataFrame({"x": list("aabb"), "y": ["bad", "ok", "ok", "bad"], "n": counts})
    model = mdl.learn(frame, count="n", weight=weights, **QUICK)
    totals = counts * weights
    assert model.baseline == pytest.approx((totals[0] + totals[3]) / totals.sum(), rel=1e-9)
    assert (model.program, model.weighted_error) == ('"ok"', pytest.approx(model.baseline))
    assert model.predict_proba({"x": ["a"]})[0, 0] == pytest.approx(model.baseline, rel=1e-3)
    assert model.optimal == (times == 1)


@pytest.mark.parametrize("seed", range(4))
def test_no_claim_under_rounded_weights_is_false(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": random.integers(4, size=60), "y": random.integers(2, size=60)})
    weights, class_weight = random.lognormal(0, 2, 60), {0: np.pi}
    model = mdl.learn(
        frame, weight=weights, class_weight=class_weight, rate=0.002, max_bits=16, target="y"
    )
    true, table = weights * np.where(frame.y == 0, np.pi, 1), mdl.read_table(frame, target="y")

    def value(program):
        bits = len(mdl.encode(program, table.schema))
        return true @ mistakes(program, table, model.grammar) / true.sum() + 0.002 * bits

    least = min(map(value, mdl.enumerate_programs(table.schema, 16)))
    assert model.value == pytest.approx(value(model.tree), rel=1e-7)
    assert least - 0.02 < model.lower_bound <= least + 1e-9
    assert (model.optimal, model.proved_bits) == (False, 0)


def test_balanced_weights_are_exact():
    frame = pd.DataFrame({"x": np.arange(331) % 7, "y": np.arange(331) % 7 > 4})
    model = mdl.learn(frame, class_weight="balanced", **QUICK)
    assert (model.baseline, model.optimal) == (0.5, True)


@pytest.mark.parametrize("find", [mdl.learn, mdl.risk])
def test_an_export_says_that_its_chance_is_weighted_and_offers_the_plain_one(find, caplog):
    frame = pd.DataFrame(
        {"x": [0] * 500 + [1] * 500, "y": np.repeat(list("abab"), [400, 100, 50, 450])}
    )
    model = find(frame, class_weight={"a": 2.5}, **QUICK)
    for weighted in (False, True):
        expected = model.predict_proba(frame[:1], weighted)[0, 0]
        sql, python = (
            mdl.export.export(model, to, probability="a", weighted=weighted)
            for to in ("sql", "python")
        )
        exec(python, names := {})
        with closing(sqlite3.connect(":memory:")) as database:
            (chance,) = database.execute(f"SELECT {sql} FROM (SELECT 0 AS x)").fetchone()
        assert [chance, names["predict"]({"x": 0})] == pytest.approx([expected] * 2)
        assert expected == pytest.approx(0.91 if weighted else 0.8, abs=0.015)
        assert {"weighted" in text for text in (sql, python, caplog.text)} == {weighted}


def test_there_is_one_kraft_sum():
    assert mdl.kraft_sum is mdl.bounds.kraft_sum
    assert (mdl.kraft_sum({1: 5}), mdl.kraft_sum([1.0, 0.5])) == (2.5, 0.5 + 2**-0.5)
