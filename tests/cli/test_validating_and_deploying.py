"""From a file to evidence, reasons and a check for drift, with no code of one's own."""

import json
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import mdl as library

QUICK = ("--effort", "0.02")
CARD = (
    'Points for "bad"; every 2 points double the odds against "ok": -9 to start, '
    '+1 per 5 of debt around 20, -1 per 10 of income around 50, +3 if home == "rent"'
)


@pytest.fixture
def loans(mdl):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "key": [f"{n:05}" for n in range(1200)],
            "opened": pd.date_range("2022-01-01", periods=1200).strftime("%Y-%m-%d"),
            "debt": random.integers(0, 41, 1200),
            "income": random.integers(10, 91, 1200).astype(float),
            "home": random.choice(["own", "own", "rent"], 1200),
        }
    )
    rows.loc[::50, "income"] = None
    rows["loss"] = (rows.debt * 5 + random.normal(0, 30, 1200)).round(2)
    rows["status"] = np.where(rows.loss > 140, "bad", "ok")
    rows.to_csv("loans.csv", index=False)
    assert mdl("score", CARD, "loans.csv", "--output", "card.json").status == 0
    return rows


@pytest.mark.parametrize("command", ["learn", "risk"])
def test_a_condition_holds_out_rows_and_its_column_is_no_input(mdl, loans, command):
    where = ("--test-where", "opened >= 2024-01-01", "--test-output", "late.parquet")
    found = mdl(
        command, "loans.csv", "--ignore", "loss", *where, *QUICK, "--output", "m.json", "--json"
    ).json
    assert (found["rows"], found["test"]["rows"], found["test_where"]) == (730, 470, where[1])
    assert "opened" in library.load("m.json").schema.ignored
    assert pd.read_parquet("late.parquet").key.tolist() == loans.key[730:].tolist()
    again = mdl("score", "m.json", "late.parquet", "--holdout", "--json").json
    assert again["intervals"] == found["test"]["intervals"]
    assert again["intervals"]["brier"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--test-where", "opened >= 2030-01-01"], "no row meets"),
        (["--test-where", "opend > 1"], "did you mean 'opened'"),
        (["--test-where", "home > 1"], "'home' is a category"),
        (["--test-where", "debt >"], "ends too early"),
        (["--test-where", "debt = 3"], "write == to compare\n  debt = 3\n       ^"),
        (["--test-where", "debt > 3", "--test", "0.2"], "either test or test_where"),
        (["--test-output", "t.csv"], "test_output saves"),
        (["--test", "0.2", "--test-output", "loans.csv"], "an input of this run"),
        (["--target", "loss"], "such as 'loss > 100'"),
    ],
)
def test_a_faulty_condition_names_its_cause(mdl, loans, arguments, message):
    run = mdl("learn", "loans.csv", *arguments)
    assert (run.status, message in run.err) == (2, True), run.err


def test_a_condition_is_a_target_from_learning_to_scoring(mdl, loans):
    asked = ("--target", "loss > 140", "--ignore", "status", "--output", "m.json", "--json")
    found = mdl("risk", "loans.csv", *asked, *QUICK).json
    assert ("loss" in found["program"], "debt" in found["program"]) == (False, True)
    assert sum(found["confusion"]["true"].values()) == (loans.loss > 140).sum()
    assert mdl("score", "m.json", "loans.csv", "--json").json["auc"] == found["auc"]
    assert mdl("schema", "loans.csv", "--target", "loss > 140", "--output", "s.toml").status == 0
    assert library.read_table("loans.csv", schema="s.toml").schema.target == "loss > 140"


def test_a_missing_cell_leaves_a_row_without_a_label_only_where_it_matters():
    rows = {"a": [1, 5, None, None], "b": [0, 0, 0, 9], "a > 9": [*"yyyn"]}
    table = library.read_table(rows, target="a > 2 or b > 2")
    assert (table.labels.tolist(), table.row_numbers.tolist()) == (
        ["false", "true", "true"],
        [1, 2, 4],
    )
    assert library.read_table(rows, target="a is missing").labels.tolist()[1:3] == ["false", "true"]
    assert library.read_table(rows, target="a > 9").labels.tolist() == [*"yyyn"]


def test_drift_shows_a_blanked_column_and_predict_says_so(mdl, loans):
    same = mdl("drift", "card.json", "loans.csv", "--json").json
    assert [same["psi"], *(each["psi"] for each in same["columns"].values())] == [0] * 4
    new = loans.drop(columns="status").assign(income=loans.income.where(loans.index % 2 == 0))
    new.loc[:119, "home"] = "boat"
    new.to_csv("new.csv", index=False)
    found = mdl("drift", "card.json", "new.csv", "--json").json
    assert found["columns"]["income"]["blank"] == pytest.approx(new.income.isna().mean())
    assert (found["columns"]["income"]["shift"], found["columns"]["home"]["unseen"]) == (
        "large",
        0.1,
    )
    assert "'income' is blank in 52% of these rows" in mdl("predict", "card.json", "new.csv").err
    assert "large" in mdl("drift", "card.json", "new.csv").out


def test_the_index_is_the_usual_formula_over_the_training_deciles(loans):
    new = loans.assign(debt=(loans.debt * 0.8).round() + 8)
    edges = np.quantile(loans.debt, np.arange(1, 10) / 10, method="inverted_cdf")
    kept = pd.concat([new, loans])
    old, now = (np.bincount(np.searchsorted(edges, x.debt)) / len(x) for x in (loans, kept))
    found = library.drift("card.json", kept)
    assert found.columns["debt"].psi == pytest.approx((now - old) @ np.log(now / old))
    assert found.mean_chance == pytest.approx(
        library.load("card.json").predict_proba(kept)[:, 0].mean()
    )
    assert found.psi > 0.001
    assert library.drift("card.json", loans[:12]).shift == "within chance"


def test_a_model_of_an_earlier_release_has_the_index_of_its_answers(mdl):
    folder = Path(__file__).parents[1] / "promises" / "version1"
    model, rows = str(folder / "classifier.json"), str(folder / "rows.csv")
    found = mdl("drift", model, rows, "--json").json
    assert (found["psi"], {each["psi"] for each in found["columns"].values()}) == (0, {None})
    assert "keeps no profile" in mdl("predict", model, rows, "--reasons", "1").err


def test_reasons_are_the_adverse_columns_largest_first(mdl, loans):
    Path("new.csv").write_text("key,debt,income,home\n007,40,90,rent\n008,0,10,own\n009,20,,own\n")
    run = mdl("predict", "card.json", "new.csv", "--copy", "key", "--points", "--reasons", "2")
    assert run.out.splitlines() == [
        "key,prediction,points,reason_1,reason_2",
        "007,ok,-6,debt,home",
        "008,ok,-9,income,",
        "009,ok,-9,,",
    ]


@pytest.mark.parametrize("joint", ["and", "or"])
def test_a_rules_reasons_name_each_column_that_counts(mdl, loans, joint):
    rule = f'if debt > 35 {joint} income <= 15 then "bad" else "ok"'
    assert mdl("score", rule, "loans.csv", "--output", "rule.json").status == 0
    reasons = library.load("rule.json").reasons({"debt": [40, 20], "income": [10, 50]}, 3)
    assert ({*reasons[0]}, {*reasons[1]}) == ({"debt", "income", None}, {None})
    assert "a rule has no points" in mdl("predict", "rule.json", "loans.csv", "--points").err


def test_the_points_of_every_export_are_those_of_predict(mdl, loans):
    points, names = library.load("card.json").points(loans).tolist(), {}
    sql = mdl("export", "card.json", "--to", "sql", "--dialect", "duckdb", "--points").out
    assert [n for (n,) in duckdb.sql(f"SELECT {sql} FROM 'loans.csv'").fetchall()] == points
    exec(mdl("export", "card.json", "--to", "python", "--points").out, names)
    assert [*map(names["predict"], loans.to_dict("records"))] == points
    assert "needs a file" in mdl("export", "card.json", "--to", "excel").err
    assert mdl("export", "card.json", "--to", "excel", "--output", "card.xlsx").status == 0


def test_only_csv_changes_a_label_and_it_says_so(mdl):
    Path("t.csv").write_text("x,result\n1,-ve\n2,+ve\n")
    mdl("score", 'if x > 1 then "+ve" else "-ve"', "t.csv", "--output", "m.json")
    run = mdl("predict", "m.json", "t.csv")
    assert (run.out.split(), "apostrophe" in run.err) == (["prediction", "'-ve", "'+ve"], True)
    for name in ("o.parquet", "o.jsonl"):
        assert mdl("predict", "m.json", "t.csv", "--output", name, "--probabilities") == (0, "", "")
    lines = [*map(json.loads, Path("o.jsonl").read_text().splitlines())]
    assert lines == pd.read_parquet("o.parquet").to_dict("records")
    assert [line["prediction"] for line in lines] == ["-ve", "+ve"]
    assert mdl("predict", "m.json", "t.csv", "--output", "o.xlsx").status == 2


def test_the_report_has_the_evidence_and_the_notices_of_learning(mdl, loans):
    mdl(
        "risk", "loans.csv", "--test", "0.3", "--test-output", "t.csv", "--output", "m.json", *QUICK
    )
    page = mdl("report", "m.json", "t.csv", "--holdout", "--by", "home", "--against", "debt").out
    for title in ("Notices", "Points by column", "Decision curve", "Subgroups", "Challenger"):
        assert f"<h2>{title}</h2>" in page
    assert "alone gives the label" in page
    assert page.index("<strong>AUC") < page.index("wrong</strong>")
    loans.assign(status=np.where(loans.index % 10, "ok", "bad")).to_csv("calm.csv", index=False)
    assert "the share observed is 10.0%" in mdl("report", "card.json", "calm.csv").out


def test_a_vast_diagram_is_folded_to_what_mermaid_draws(mdl, loans):
    def tree(low, high):
        middle = (low + high) // 2
        if high - low < 2:
            return '"ok"'
        return f"if loss > {middle / 4} then {tree(middle, high)} else {tree(low, middle)}"

    Path("tree.txt").write_text(tree(0, 1024))
    mdl("score", "tree.txt", "loans.csv", "--output", "m.json")
    run = mdl("export", "m.json", "--to", "mermaid")
    assert (len(run.out) < 50_000, run.out.count("-->"), "folded" in run.err) == (True, 254, True)
    assert run.out.count("8 branches, folded") == 128
