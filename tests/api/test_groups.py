"""Rows that are not independent give no evidence and no bound that they should not."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mdl
from mdl import bounds
from mdl.cli.records import model_record
from mdl.data.splits import fold_parts, independent_rows

QUICK = {"target": "y", "effort": 0.02}


def visits(seed=0, patients=40, each=15):
    random = np.random.default_rng(seed)
    fixed = {
        "patient": np.arange(patients) + 1000 * seed,
        "height": random.integers(150, 200, patients),
        "born": random.integers(1940, 2000, patients),
        "y": random.choice(["ill", "well"], patients),
    }
    frame = pd.DataFrame(fixed).loc[np.repeat(range(patients), each)].reset_index(drop=True)
    return frame.assign(pulse=random.integers(50, 100, len(frame)))


def coins(columns, times=20):
    random = np.random.default_rng(0)
    cells = {
        "floats": random.normal(size=(100, 3)).round(2),
        "whole": random.integers(1000, size=(100, 3)),
        "flags": random.integers(2, size=(100, 12)),
    }[columns]
    frame = pd.DataFrame(cells).add_prefix("c").assign(y=random.integers(2, size=100))
    return pd.concat([frame] * times, ignore_index=True)


@pytest.mark.parametrize("find", [mdl.learn, mdl.risk])
@pytest.mark.parametrize("asked", [{}, {"ignore": "patient"}, {"group": "patient"}], ids=str)
def test_a_patients_repeats_are_no_evidence(find, asked, caplog):
    model = find(visits(), test=0.25, folds=3, **asked, **QUICK)
    assert (model.tests, model.group_column, model.groups, model.test.groups) == (
        0,
        "patient",
        30,
        10,
    )
    assert "patient" in model.schema.ignored
    assert min(model.certificate, model.test.holdout_bound) > 0.5
    assert model.folds.error > 0.3
    assert "Error on the rows of a new group" in str(model)
    assert ("the same 'patient'" in caplog.text) == ("group" not in asked)


def test_the_users_word_that_the_rows_are_independent_holds():
    model = mdl.learn(visits(), ignore="patient", independent=True, **QUICK)
    assert (model.groups, model.errors < 100) == (None, True)
    with pytest.raises(mdl.MdlError, match="both independent and in groups"):
        mdl.learn(visits(), group="patient", independent=True, **QUICK)


@pytest.mark.parametrize("columns", ["floats", "whole", "flags"])
@pytest.mark.parametrize("find", [mdl.learn, mdl.risk])
def test_copies_of_whole_rows_are_groups(find, columns, caplog):
    model = find(coins(columns), **QUICK)
    assert (model.tests, model.group_column, model.groups > 95) == (0, None, True)
    assert model.certificate > 0.5
    assert "rows are copies of others" in caplog.text


def test_coincidences_and_kinds_are_no_groups(corpora):
    random = np.random.default_rng(0)
    flags = pd.DataFrame(random.integers(2, size=(2000, 6))).add_prefix("c")
    kind = random.integers(60, size=2000)
    traits = {name: random.integers(1000, size=60)[kind] for name in ("price", "weight")}
    noise = {"x": random.normal(size=2000), "y": random.integers(2, size=2000)}
    age = random.integers(20, 90, 2000)
    tables = [
        flags.assign(y=flags.c0 ^ flags.c1),
        pd.get_dummies(pd.DataFrame(random.choice(list("abc"), (2000, 3)))).assign(y=noise["y"]),
        *({name: kind, **traits, **noise} for name in ("town", "product_id")),
        {"x0": age, "x1": 2020 - age, "x2": age // 10, **noise},
        {"customer_id": random.integers(500, size=2000), **noise},
        *corpora.glob("*.csv"),
    ]
    for table in tables:
        assert mdl.read_table(table, target=None if isinstance(table, Path) else "y").groups is None


def test_the_bounds_are_those_of_the_formulas(tmp_path):
    frame = visits(patients=200, each=6).sample(700, random_state=0)
    rule = 'if pulse > 70 then "ill" else "well"'
    share = ((frame.pulse > 70) != (frame.y == "ill")).groupby(frame.patient).mean()
    named = mdl.score(rule, frame, target="y", group="patient", holdout=True)
    assert named.groups == len(share)
    assert named.holdout_bound == pytest.approx(bounds.kl_upper(share.mean(), len(share), 0.05, 3))
    table = mdl.read_table(frame, target="y", group="patient")
    drawn = independent_rows(table, ["pulse"])
    assert sorted(frame.patient.iloc[drawn.row_numbers - 1]) == [*share.index]
    plain = mdl.score(rule, drawn)
    assert (named.certificate, named.class_certificates) == (
        plain.certificate,
        plain.class_certificates,
    )
    declared = mdl.Schema(table.schema.columns, "y", ("ill", "well"), ("patient",), True)
    fixed = mdl.score(rule, frame, schema=declared, group="patient")
    assert fixed.certificate == pytest.approx(
        bounds.kl_upper(share.mean(), len(share), 0.05, fixed.bits)
    )


def test_the_same_rows_give_the_same_bounds_when_they_are_scored_again(tmp_path):
    frame, held = visits(patients=300, each=6), tmp_path / "held.csv"
    frame["y"] = np.where(frame.pulse + frame.index % 20 > 80, "ill", "well")
    model = mdl.risk(frame, target="y", group="patient", test=0.4, test_output=held, effort=0.02)
    assert mdl.score(model, held, holdout=True).bands == model.test.bands
    rest = frame[~frame.patient.isin(pd.read_csv(held).patient)]
    assert mdl.score(model, rest).class_certificates == model.class_certificates


def test_inferred_groups_give_the_larger_of_two_bounds():
    frame = visits(each=2, patients=300)
    # Only the largest group is answered wrongly, so the bound by rows is the larger.
    frame = pd.concat([frame.assign(y="ill"), *[frame[:1].assign(y="well")] * 900])
    frame["pulse"] = np.arange(len(frame))
    asked = [{}, {"independent": True}, {"group": "patient"}]
    inferred, by_row, by_group = (
        mdl.score('"ill"', frame, target="y", holdout=True, **a) for a in asked
    )
    assert inferred.holdout_bound == by_row.holdout_bound > 0.5 > by_group.holdout_bound
    assert inferred.certificate == by_row.certificate > by_group.certificate


def test_folds_move_whole_groups_whatever_the_order():
    frame = visits()
    parts = []
    for rows in (frame, frame.sample(frac=1, random_state=0)):
        table = mdl.read_table(rows, target="y", group="patient")
        folds = [fold_parts(table, 4, number)[1] for number in range(4)]
        parts.append([sorted(rows.patient.iloc[fold.row_numbers - 1].unique()) for fold in folds])
    assert parts[0] == parts[1]
    assert sorted(patient for fold in parts[0] for patient in fold) == [*range(40)]


@pytest.mark.parametrize("find", [mdl.learn, mdl.risk])
def test_a_model_keeps_its_groups(find, tmp_path):
    frame = visits(patients=150, each=3).assign(
        y=lambda rows: np.where(rows.height > 175, "ill", "well")
    )
    model = find(frame, group="patient", test=0.3, output=tmp_path / "m.json", **QUICK)
    loaded = mdl.load(tmp_path / "m.json")
    assert model.tree.columns[:1] == ["height"]
    assert json.dumps(model_record(loaded) | {"seconds": 0}) == json.dumps(
        model_record(model) | {"seconds": 0}
    )
    assert all(0 <= row.least_recall <= 0.95 for row in loaded.test.cutoffs)
    assert mdl.score(loaded, visits(1)).groups == 40
    assert "rows of a new group" in mdl.export.report(loaded, frame)


def test_an_estimator_takes_groups():
    frame = visits()
    fitted = mdl.OccamClassifier(effort=0.05).fit(
        frame[["height", "born", "pulse"]], frame.y, groups=frame.patient
    )
    assert (fitted.model_.groups, fitted.model_.tests) == (40, 0)


@pytest.mark.parametrize("shared", ["copies", "patients", None])
def test_test_rows_that_are_not_new_give_no_bound(shared, caplog, tmp_path):
    training = coins("floats", 1) if shared == "copies" else visits()
    test = {"copies": training[:30], "patients": visits().assign(pulse=1), None: visits(1)}[shared]
    mdl.learn(training, test=test, output=tmp_path / "m.json", **QUICK)
    model = mdl.load(tmp_path / "m.json")
    assert (model.test.holdout_bound is None) == ("no holdout bound" in caplog.text) == bool(shared)
    assert ("(from the held-out rows)" in str(model)) == (not shared)


def test_a_column_that_names_each_row_is_no_input(caplog):
    frame = pd.DataFrame({"id": range(200), "x": [0, 1] * 100, "y": [0] * 100 + [1] * 100})
    assert mdl.learn(frame, **QUICK).tests == 0
    assert "leaves out 'id'" in caplog.text
    assert mdl.learn(frame, independent=True, **QUICK).errors == 0


def test_srm_takes_one_row_of_each_group():
    assert mdl.srm.length(mdl.read_table(visits(), target="y"), effort=0.02).rows == 40


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"group": "patent"}, "did you mean 'patient'"),
        ({"group": "y"}, "different columns"),
        ({"group": [1, 2]}, "X has 600 rows"),
        ({"group": [None, *range(599)]}, "row 1 has no group"),
        ({"group": "patient", "folds": 41}, "up to the 40 groups"),
    ],
)
def test_faulty_groups_are_refused_by_name(asked, cause):
    with pytest.raises(mdl.MdlError, match=cause):
        mdl.learn(visits(), **asked, **QUICK)


def levels(subjects, seed=0):
    random = np.random.default_rng(seed)
    level = random.normal(size=subjects).repeat(40)
    rows = {"patient": np.arange(subjects).repeat(40), "visit": np.tile(np.arange(40), subjects)}
    return rows | {"level": level.round(2), "y": np.where(level > 0, "ill", "well")}


def test_test_rows_that_gave_no_bound_give_none_when_they_are_vouched_for(tmp_path):
    rows, held = levels(40), tmp_path / "held.csv"
    options = {"target": "y", "group": "patient", "effort": 0.02}
    model = mdl.learn(rows, **options, test_where="visit > 29", test_output=held)
    assert model.test.holdout_bound is None
    assert mdl.score(model, held, holdout=True).holdout_bound is None


def test_other_subjects_of_the_same_kind_are_no_drift():
    model = mdl.learn(levels(80), target="y", group="patient", effort=0.02)
    found = mdl.drift(model, levels(40, seed=1)).columns["level"]
    assert (found.psi > 0.1, found.shift) == (True, "within chance")


def test_a_constant_on_few_groups_and_a_program_on_a_subject_say_so(caplog):
    assert not mdl.learn(levels(6), target="y", group="patient", effort=0.02).tests
    assert "the evidence is only 6 groups" in caplog.text
    mdl.learn(levels(6), target="y", ignore=["level"], independent=True, effort=0.02)
    assert "'patient', which seems to name a subject" in caplog.text


def test_the_truth_of_a_condition_is_the_label_that_matters():
    assert mdl.learn(levels(6), target="visit > 3", effort=0.01).positive == "true"
