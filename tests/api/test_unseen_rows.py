"""`test` and `folds`: rows that a search must not see."""

import json
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import mdl
from mdl import families
from mdl.data.splits import fold_parts
from mdl.model.folds import with_folds
from mdl.model.holdout import read_with_holdout
from mdl.model.processes import shared_out
from mdl.options import Request
from mdl.reading.sources import Source
from mdl.search.settings import Settings

QUICK = {"effort": 0.01, "target": "y"}


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    a, b = random.integers(0, 50, (2, 240))
    return pd.DataFrame(
        {"a": a, "b": b, "y": np.where(random.random(240) < (a / 55) ** 3, "y", "n")}
    )


def parts(frame, share=0.25):
    return read_with_holdout(Source(frame, target="y"), Request(frame, test=share))


@pytest.mark.parametrize("find", [mdl.learn, mdl.risk])
def test_a_share_is_learning_on_the_rest_and_scoring_on_it(find, frame, tmp_path):
    training, held_out = (frame.iloc[part.row_numbers - 1] for part in parts(frame))
    assert (len(held_out), {*training.index, *held_out.index}) == (60, {*frame.index})
    model = find(frame, test=0.25, folds=2, output=tmp_path / "model.json", **QUICK)
    alone = find(training, test=held_out, **QUICK)
    assert (model.frontier, model.schema) == (alone.frontier, alone.schema)
    loaded = mdl.load(tmp_path / "model.json")
    assert (str(loaded), loaded.folds) == (str(model), model.folds)
    for name in model.picks:
        assert str(loaded.choose(name).test) == str(
            mdl.score(alone.choose(name), held_out, holdout=True)
        )
    for point in model.frontier:
        assert point.test_error == mdl.score(point.program, held_out, target="y").errors / 60
    assert "spends the held-out rows" in model.summary(verbose=True)
    assert "the 60 held-out rows" in mdl.export.report(loaded, frame, cutoff={"y": 0.2})


def test_test_rows_shape_neither_schema_nor_readings():
    columns = {"id": [f"k{n}" for n in range(40)], "x": [str(n) for n in range(40)]}
    clean = pd.DataFrame(columns | {"y": ["a", "b"] * 20})
    kinds = set()
    for row in range(20):
        odd = clean.copy()
        odd.loc[row] = ["\N{SNOWMAN}", "99.5", "c"]
        training, held_out = parts(odd, 0.5)
        is_seen = row + 1 in training.row_numbers
        kinds.add(is_seen)
        x, names = training.schema.column("x"), training.schema.column("id")
        assert (x.high == 99.5, not x.whole, "c" in training.schema.labels) == (is_seen,) * 3
        assert ("\N{SNOWMAN}" in (*names.categories, *names.alphabet)) == is_seen
        assert held_out.schema == training.schema
    assert kinds == {False, True}


def test_a_day_that_only_test_rows_show_does_not_settle_the_format():
    days = [f"{n % 12 + 1:02}/{n // 12 + 1:02}/2020" for n in range(40)]
    settled = refused = 0
    for row in range(12):
        rows = pd.DataFrame({"day": days, "y": ["a", "b"] * 20})
        rows.loc[row, "day"] = "25/01/2020"
        try:
            training, _ = parts(rows, 0.5)
        except mdl.MdlError as error:
            refused += "ambiguous" in str(error)
        else:
            settled += row + 1 in training.row_numbers
    assert (settled > 0, refused > 0, settled + refused) == (True, True, 12)


def test_the_draw_ignores_order_and_parts_equal_rows(frame):
    few = frame.assign(a=frame.a // 25, b=frame.b // 25)

    def contents(rows):
        table = mdl.read_table(rows, target="y")
        groups = [parts(rows)[1].row_numbers - 1]
        groups += [fold_parts(table, 3, fold)[1].row_numbers - 1 for fold in range(3)]
        return [sorted(rows.iloc[at][["a", "b", "y"]].to_numpy().tolist()) for at in groups]

    for rows in (frame, few):
        assert contents(rows) == contents(rows.sample(frac=1, random_state=1)[["b", "y", "a"]])
    held_out, *folds = contents(few)
    assert 0 < held_out.count([0, 0, "n"]) < few.to_numpy().tolist().count([0, 0, "n"])
    assert np.ptp([sum(row[2] == "y" for row in fold) for fold in folds]) <= 1


def test_folds_are_cross_validation(frame):
    table = mdl.read_table(frame, target="y")
    found = mdl.learn(table, folds=3, effort=0.01).folds
    ends = [fold_parts(table, 3, fold)[1] for fold in range(3)]
    assert sorted(number for end in ends for number in end.row_numbers) == [*range(1, 241)]
    rests = [table.take(np.setdiff1d(range(240), end.row_numbers - 1)) for end in ends]
    models = [mdl.learn(rest, effort=0.01) for rest in rests]
    records = [*map(mdl.score, models, ends)]
    assert found.programs == [model.program for model in models]
    assert found.error == sum(record.errors for record in records) / 240
    assert found.auc == pytest.approx(np.mean([record.auc for record in records]))
    assert found.log_loss == pytest.approx(np.mean([record.log_loss for record in records]))
    assert found.columns["a"] == sum("a" in model.tree.columns for model in models)
    answers = np.array([model.predict(table) for model in models])
    assert found.agreement == pytest.approx((answers == np.roll(answers, 1, axis=0)).mean())


def test_folds_weigh_their_errors(frame):
    table = mdl.read_table(frame, target="y")
    found, shares = mdl.learn(table, folds=2, class_weight={"y": 5}, effort=0.01).folds, []
    for fold, program in enumerate(found.programs):
        counts = mdl.score(program, fold_parts(table, 2, fold)[1]).confusion
        wrong = 5 * counts["y"]["n"] + counts["n"]["y"]
        shares.append(wrong / (5 * counts["y"].total() + counts["n"].total()))
    assert found.weighted_error == pytest.approx(np.mean(shares))


def test_folds_in_other_processes_give_the_same(frame, monkeypatch):
    in_turn = mdl.risk(frame, folds=3, threads=1, **QUICK).folds
    monkeypatch.setattr("mdl.model.folds._WORTH_A_PROCESS", 0)
    with patch.object(families, "search", wraps=families.search) as searches_here:
        assert mdl.risk(frame, folds=3, threads=2, **QUICK).folds == in_turn
    assert searches_here.call_count == 1 + 2


def test_a_task_that_another_process_cannot_do_is_done_here():
    assert shared_out(5, 3, str, hex) == ["0", "0x1", "0x2", "3", "0x4"]
    assert shared_out(3, 2, str, len) == ["0", "1", "2"]
    assert shared_out(3, 2, str, lambda task: task) == ["0", "1", "2"]


def test_an_interrupt_in_a_fold_keeps_the_model(frame, caplog):
    table = mdl.read_table(frame, target="y")
    model = mdl.learn(table, effort=0.01)
    stopped = replace(model, stopped="interrupt")
    assert with_folds(model, table, 3, lambda *_, **__: stopped, Settings()) is model
    assert "no figures from the folds: the run was interrupted" in caplog.text


def test_a_start_may_have_seen_the_rows(frame, caplog):
    mdl.learn(frame, start='"n"', test=0.25, folds=2, **QUICK)
    assert "made without the test rows" in caplog.text
    assert "estimates are too good" in caplog.text


def test_what_cannot_be_held_out_is_refused(frame):
    table = mdl.read_table(frame, target="y")
    for rows, asked, message in [
        (frame, {"test": 25}, "above 0 and below 1"),
        (frame, {"test": 0.001}, "one side without rows"),
        (frame, {"test": frame[::-1]}, "are the training rows"),
        (frame, {"test": frame[["a", "y"]]}, "in the test rows: the table has no column 'b'"),
        (frame, {"folds": 1}, "from 2 up to the 240 rows"),
        (table, {"test": 0.25}, "schema from all its rows"),
    ]:
        with pytest.raises(mdl.MdlError, match=message):
            mdl.learn(rows, **asked, **QUICK)
    declared = replace(table, schema=replace(table.schema, declared=True))
    assert parts(declared)[1].rows.count == 60


def test_saved_test_rows_keep_the_numbers_of_a_json_file(tmp_path):
    rows = [
        {"n": n, "x": n / 4 or None, "zip": f"{n}", "items": [{"price": n + 0.5}], "y": "ab"[n % 2]}
        for n in range(20)
    ]
    source, held = tmp_path / "all.jsonl", tmp_path / "held.jsonl"
    long = ', "long": 0.12345678901234567890123}'
    source.write_text("".join(json.dumps(row)[:-1] + long + "\n" for row in rows))
    mdl.learn(source, target="y", test_where="n <= 4", test_output=held, effort=0.02)
    saved = [*map(json.loads, held.read_text().splitlines())]
    assert {row.pop("long") for row in saved} == {"0.12345678901234567890123"}
    assert saved == rows[:5]
