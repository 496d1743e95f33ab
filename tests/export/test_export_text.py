"""What the exports look like, what they refuse, and how they take raw cells."""

import csv
import re
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from awkward import GRAMMAR, SCHEMA, compiled, connect, select
from given_models import model_of

from mdl.data.writing import spreadsheet_safe
from mdl.errors import MdlError
from mdl.export import export
from mdl.export.dialects import DIALECTS
from mdl.export.sql import to_sql
from mdl.language.grammar import Grammar
from mdl.reading.sources import read_table

PENGUINS = Path(__file__).parents[2] / "corpora" / "penguins.csv"
RULE = (
    'if flipper_length_mm > 205 and island == "Biscoe" then "Gentoo" '
    'else if bill_length_mm > 45 then "Chinstrap" else "Adelie"'
)


@pytest.fixture(scope="module")
def penguins():
    return model_of(read_table(PENGUINS, target="species"), {"two-part": RULE})


def model_for(condition, columns):
    count = len(next(iter(columns.values())))
    table = read_table(columns, ["y", *"n" * (count - 1)])
    return model_of(table, {"two-part": f'if {condition} then "y" else "n"'})


def test_ordinary_sql_has_no_guards(penguins):
    assert export(penguins, "sql", "postgres").splitlines() == [
        "CASE",
        """  WHEN "flipper_length_mm" > 205 AND "island" = 'Biscoe' THEN 'Gentoo'""",
        """  WHEN "bill_length_mm" > 45 THEN 'Chinstrap'""",
        "  ELSE 'Adelie'",
        "END",
    ]


def test_an_absent_column_is_an_error_in_sqlite(penguins):
    with (
        connect("sqlite", [{"island": "Dream"}]) as database,
        pytest.raises(sqlite3.OperationalError, match="no such column"),
    ):
        select(database, export(penguins, "sql"))


def test_postgres_gets_no_backslash_and_no_float_mod():
    program = GRAMMAR.parse(r'if select mod 3 == 1 then "a\\" else "b"')
    sql = to_sql(program, SCHEMA, GRAMMAR, "postgres")
    assert "THEN ('a' || chr(92))" in sql
    assert 'mod(mod(CAST(CAST("select" AS FLOAT8) AS BIGINT), 3) + 3, 3)' in sql


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("value", "test"),
    [("select / ({})", "{}"), ("({}) mod 7", "{}"), ("{}", "not (select > 1 xor {})")],
)
def test_sql_grows_in_step_with_nesting(dialect, value, test):
    def size(depth):
        text = "select"
        for _ in range(depth):
            text = value.format(text)
        text += " > 0"
        for _ in range(depth):
            text = test.format(text)
        return len(to_sql(GRAMMAR.parse(f'if {text} then "y" else "n"'), SCHEMA, GRAMMAR, dialect))

    assert size(40) - size(30) == size(30) - size(20)


def test_python_takes_the_rows_of_csv_and_of_pandas(penguins):
    predict, answers = compiled(export(penguins, "python")), penguins.predict(PENGUINS).tolist()
    with PENGUINS.open() as file:
        assert [*map(predict, csv.DictReader(file))] == answers
    for frame in (pd.read_csv(PENGUINS), pd.read_csv(PENGUINS).convert_dtypes()):
        assert [predict(row) for _, row in frame.iterrows()] == answers


@pytest.mark.parametrize(
    ("condition", "learned", "cells"),
    [
        ("a <= 0.1", [0.1, 2], [np.float32(0.1), " 0.1 ", "?", "#DIV/0!", "-inf", pd.NA, True]),
        ("a > 1.2", ["1,5", "0,25"], ["1,5", "1,1", 1.5, "NA"]),
        ('a == "é"', ["é", "e"], [" e\u0301 ", "É", None]),
        ('a == "2"', ["2", "x", "z"], [2, 2.0, "2.0"]),
        ('a != "true"', [True, False], ["TRUE", "n/a", "maybe", False, None]),
        ("a > 2020-01-01", ["2020-01-01", "2020-01-09"], [pd.Timestamp("2020-01-02"), pd.NaT]),
    ],
)
def test_python_reads_cells_as_predict_does(condition, learned, cells):
    model = model_for(condition, {"a": learned})
    predict = compiled(export(model, "python"))
    for cell in cells:
        assert predict({"a": cell}) == model.predict([{"a": cell}])[0], cell


def test_python_does_not_pass_a_formatted_number_for_missing():
    predict = compiled(export(model_for("a > 1", {"a": [0, 5]}), "python"))
    with pytest.raises(ValueError, match="convert '\\$1,200'"):
        predict({"a": "$1,200"})


def test_mermaid_draws_each_branch_with_its_rows():
    model = model_for("a > 1", {"a": [5, 4, 0]})
    assert export(model, "mermaid").splitlines() == [
        "flowchart TD",
        '    n0["a #gt; 1"]',
        '    n0 -->|yes| n1(["#quot;y#quot;<br/>2 rows, 1 wrong, 50.0#37; #quot;y#quot;"])',
        '    n0 -->|no| n2(["#quot;n#quot;<br/>1 row, 0 wrong, 0.0#37; #quot;y#quot;"])',
    ]


def test_mermaid_breaks_a_long_condition():
    condition = " or ".join(f"a > {n} and a <= {n + 1}" for n in range(0, 8, 2))
    lines = export(model_for(condition, {"a": [9, 0]}), "mermaid").splitlines()
    shown = [re.sub(r"#\w+;", "?", part) for part in lines[2].split('"')[1].split("<br/>")]
    assert "monospace" in lines[0]
    assert [part[1:3] for part in shown] == ["\xa0\xa0", "or", "or", "or"]
    assert len({*map(len, shown)}) == 1


def test_mermaid_keeps_text_inert():
    name = '"] <b>*x*</b> _y_ %% $$ #35; fa:fa-car direction LR'
    line = export(model_for(f"`{name}` > 1", {name: [5, 0]}), "mermaid").splitlines()[1]
    text = line.removeprefix('    n0["').removesuffix('"]')
    assert re.fullmatch(r"(?:[A-Za-z0-9 /-]|#\w+;)*", text)
    assert "direction LR" not in text
    assert "#36;#36;" not in text


@pytest.mark.parametrize("op", ["odd", "abs"])
def test_a_users_primitive_can_only_be_drawn(op):
    source = f"""?start: tree
    tree: LABEL -> label | "if" test "then" tree "else" tree -> if_
    test: "odd" NUMBER_COLUMN -> {op}"""
    grammar, table = Grammar(source, {op: lambda x: x % 2 == 1}), read_table([[1], [2]], ["y", "n"])
    model = model_of(table, {"two-part": 'if odd x0 then "y" else "n"'}, grammar)
    for to in ("sql", "python"):
        with pytest.raises(MdlError, match=f"your own primitive '{op}'"):
            export(model, to)
    assert 'n0["odd x0"]' in export(model, "mermaid")


def test_what_sql_cannot_say_is_refused(penguins):
    with pytest.raises(MdlError, match="did you mean 'postgres'"):
        export(penguins, "sql", "postgresql")
    with pytest.raises(MdlError, match="choose sql, python, mermaid"):
        export(penguins, "c")
    with pytest.raises(MdlError, match="cannot tell the columns 'a' and 'A' apart"):
        export(model_for("a > 1", {"a": [5, 0], "A": [0, 5]}), "sql")
    with pytest.raises(MdlError, match="NUL"):
        export(model_for(r'a == "x\u0000y"', {"a": ["x\0y", "z"]}), "sql")
    with pytest.raises(MdlError, match="modulus"):
        export(model_for(f"a mod {2**52 + 1} == 1", {"a": [5, 0]}), "sql")


@pytest.mark.parametrize("names", [("x" * 63 + "a", "x" * 63 + "b"), ("é" * 32, "é" * 31 + "ж")])
def test_postgres_refuses_names_that_it_would_cut_to_one(names):
    model = model_for(f"{names[1]} > 1", dict(zip(names, [[5, 0], [0, 5]], strict=True)))
    assert names[1] in export(model, "sql", "duckdb")
    with pytest.raises(MdlError, match="postgres cannot tell the columns"):
        export(model, "sql", "postgres")


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1", " =1", "\uff1d1"])
def test_a_formula_stays_text(cell):
    assert spreadsheet_safe(cell) == "'" + cell


@pytest.mark.parametrize("cell", ["", "a=b", "-3", "-.5", "-1.5e-3", "+1", "-", ">50K"])
def test_other_cells_stay_as_they_are(cell):
    assert spreadsheet_safe(cell) == cell
