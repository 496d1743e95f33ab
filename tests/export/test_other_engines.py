"""The dialects that sqlglot writes, and the workbook, answer as the model does."""

import io
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import cycle
from random import Random

import duckdb
import engines
import numpy as np
import openpyxl
import pyarrow as pa
import pytest
import sqlglot
from awkward import GRAMMAR, LABELS, REALS, SCHEMA, WHOLES, Programs, Scores, random_records
from given_models import model_of, model_on

import mdl
from mdl.export import export
from mdl.export.sql import to_sql
from mdl.language.evaluate import evaluate
from mdl.language.program import Label
from mdl.language.tokens import spell
from mdl.reading.sources import read_rows, read_table

TRANSPILED = ["spark", "mysql", "bigquery", "snowflake", "tsql"]


def sample(labels, count, reals=REALS[:-1]):
    random, schema = Random(0), replace(SCHEMA, labels=tuple(sorted(labels)))
    records = random_records(random, count, reals)
    records = [{k: 8 if v in WHOLES[-3:] else v for k, v in r.items()} for r in records]
    return schema, records, read_rows(records, schema, list(records[0]))


@pytest.fixture(scope="module", params=["mysql", "spark"])
def engine(request, tmp_path_factory):
    with getattr(engines, request.param)(tmp_path_factory.mktemp("e")) as load:
        yield request.param, load


def test_random_rules_on_a_real_engine(engine):
    (dialect, load), (schema, records, rows) = engine, sample(LABELS, 150)
    select = load(records)
    for seed in range(100):
        program = Programs(seed).answer()
        expected = evaluate(program, rows, GRAMMAR).tolist()
        assert select(to_sql(program, schema, GRAMMAR, dialect)) == expected, seed


@pytest.mark.parametrize("labels", [LABELS[:2], LABELS[:4]], ids=["two", "four"])
def test_random_cards_on_a_real_engine(engine, labels):
    (dialect, load), (schema, records, rows) = engine, sample(labels, 80)
    select = load(records)
    for seed in range(15):
        model = model_on(Scores(seed, labels).score(), schema, Random(0))
        assert select(export(model, "sql", dialect)) == model.predict(rows).tolist(), seed
        chances = select(export(model, "sql", dialect, probability=model.labels[0]))
        assert chances == pytest.approx(model.predict_proba(rows)[:, 0], rel=1e-9, abs=1e-300)
        if len(labels) == 2:
            assert select(export(model, "sql", dialect, points=True)) == model.points(rows).tolist()


@pytest.mark.parametrize(
    ("condition", "cells", "answers"),
    [
        ('a == "e"', ["e", "E", "é", None], "ynnn"),
        ('a == "x"', [" x\t", "x", "y"], "yyn"),
        ('a starts with "ab "', ["ab", "ab c", "AB c", "007"], "nynn"),
        ('count(a, "x") == 1', ["b x", "x x", "X", "007"], "ynnn"),
        ('a has word "é"', ["un É, deux", "été", "e", "007"], "ynnn"),
        ("a mod 3 == 2", [-1, -2, 5, None], "ynyn"),
        ("not a > 1", [0, 2, None], "yny"),
    ],
)
def test_what_an_engine_would_get_wrong_by_itself(engine, condition, cells, answers):
    (dialect, load), records = engine, [{"a": cell} for cell in cells]
    schema = read_table(records, ["y"] * len(records)).schema
    program = GRAMMAR.parse(f'if {condition} then "y" else "n"')
    assert load(records)(to_sql(program, schema, GRAMMAR, dialect)) == list(answers)


PARTS = [
    'weekday of t in {"Saturday", "Sunday"}',
    'month of t == "March"',
    "hour of t > 11",
    'code of n == "9999"',
    "n > 20",
]


def stamped_model(condition, folder):
    moments = (datetime(2024, 2, 20) + timedelta(hours=17 * at) for at in range(30))
    records = [{"t": t, "n": at if at % 7 else 9999} for at, t in enumerate(moments)]
    program, path = f'if {condition} then "y" else "n"', folder / "model.json"
    mdl.score(program, records, [*"yn"] * 15, grammar="structured", output=path)
    return mdl.load(path), records


@pytest.mark.parametrize("condition", PARTS)
def test_parts_of_dates_and_stand_in_codes_on_a_real_engine(engine, condition, tmp_path):
    (dialect, load), (model, records) = engine, stamped_model(condition, tmp_path)
    assert load(records)(export(model, "sql", dialect)) == model.predict(records).tolist()


def test_parts_of_dates_and_stand_in_codes_in_the_workbook(tmp_path):
    cases, expected = [], []
    for model, records in (stamped_model(condition, tmp_path) for condition in PARTS):
        cases += [(export(model, "excel"), record) for record in records[6::7] + records[7:8]]
        expected += model.predict(records[6::7] + records[7:8]).tolist()
    sheets = engines.recalculated(tmp_path, cases)
    answers = [next(v for k, v in each.items() if str(k).startswith("Answer")) for each in sheets]
    assert answers == expected


@pytest.mark.parametrize("dialect", TRANSPILED)
def test_every_dialect_parses_and_gives_the_points_when_read_back(dialect):
    schema, *_ = sample(LABELS[:2], 1)
    for seed in range(30):
        for program in (Programs(seed).answer(), Scores(seed, LABELS[:2]).score()):
            assert sqlglot.parse_one(
                export(model_on(program, schema, Random(0)), "sql", dialect), dialect
            )
    rows = {"a": [-7, 0, 3, 12, None], "b": [1, 2, None, 4, 5]}
    card = "+1 to start, +2 per 5 of a around 1, -3 if not a / b > 2"
    heading = 'Points for "y"; every 2 points double the odds against "n": '
    model = model_of(read_table(rows, [*"ynyny"]), {"two-part": heading + card}, "scorecard")
    (back,) = sqlglot.transpile(export(model, "sql", dialect, points=True), dialect, "duckdb")
    found = duckdb.from_arrow(pa.table(rows)).select(back).fetchall()
    assert [points for (points,) in found] == model.points(rows).tolist() == [-6, -4, -2, 5, -2]


def test_what_an_engine_cannot_do_is_refused():
    table = read_table({"a": np.float32([0.1, 0.7, 0.3])}, [*"yny"])
    with pytest.raises(mdl.MdlError, match="32-bit"):
        export(model_of(table, {"two-part": 'if a > 0.5 then "n" else "y"'}), "sql", "mysql")
    table = read_table({"a": range(30)}, [*"yn"] * 15)
    deep = '"y"'
    for level in range(11):
        longer = "".join(f'if a == {n} then "n" else ' for n in range(2 * level + 1))
        deep = f'if a > {level} then {deep} else {longer} "y"'
    with pytest.raises(mdl.MdlError, match="nested too deeply"):
        export(model_of(table, {"two-part": deep}), "sql", "tsql")


def test_the_workbook_recalculates_to_the_models_answers(tmp_path):
    cases, expected = [], []
    for labels in (LABELS[:2], LABELS[:5]):
        # A spreadsheet compares numbers to 15 digits.
        schema, records, rows = sample(labels, 240, [-2.5, 0.0, 0.125, 0.25, 1.0, 2.0, 3.5])
        programs = [Scores(seed, labels).score() for seed in range(15)]
        rules = (Programs(seed).answer() for seed in range(len(labels) * 20, len(labels) * 20 + 25))
        for rule in rules:
            ends = (mdl.Program("label", (Label(label),)) for label in cycle(labels))
            programs.append(rule.with_branches(ends))
        for number, program in enumerate(programs):
            model = model_on(program, schema, Random(0))
            cutoff = {labels[number % 2]: 0.3} if len(labels) == 2 and number % 3 == 0 else None
            workbook, positive = export(model, "excel", cutoff=cutoff), model.positive
            answers, chances = model.predict(rows, cutoff=cutoff), model.predict_proba(rows)
            for at in range(3 * number, 3 * number + 2):
                label = positive or answers[at]
                whose = spell(label) if positive or program.has_heading else "that answer"
                cases.append((workbook, records[at]))
                expected.append((answers[at], whose, chances[at, model.labels.index(label)]))
    sheets = engines.recalculated(tmp_path, cases)
    for at, (sheet, (answer, whose, chance)) in enumerate(zip(sheets, expected, strict=True)):
        given = next(value for name, value in sheet.items() if str(name).startswith("Answer"))
        assert given == answer, at
        assert sheet[f"Chance of {whose}"] == pytest.approx(chance, abs=1e-9), at


def test_the_workbook_keeps_text_as_text_and_computes_on_opening(tmp_path):
    evil = '=HYPERLINK("x")'
    table = read_table({evil: [evil, "b"]}, [evil, "b"], target="=1+1")
    program = f'if `{evil}` == {spell(evil)} then "b" else {spell(evil)}'
    (path := tmp_path / "case.xlsx").write_bytes(
        export(model_of(table, {"two-part": program}), "excel")
    )
    cells = [
        cell for row in openpyxl.load_workbook(io.BytesIO(path.read_bytes())).active for cell in row
    ]
    assert {cell.column_letter for cell in cells if cell.data_type == "f"} <= {*"BCD"}
    assert [cell.data_type for cell in cells if cell.value == evil] == ["s", "s"]
    assert engines.converted("soffice", path).active["B6"].value == evil
