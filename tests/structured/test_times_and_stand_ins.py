"""Parts of dates, centuries, and numbers that are codes."""

from datetime import date, datetime, timedelta

import duckdb
import numpy as np
import pytest
from nested_tables import answers

import mdl
from mdl.data.features import hours_key
from mdl.data.joins import joined_rows
from mdl.data.schema_file import schema_to_toml
from mdl.data.stand_ins import find_stand_ins
from mdl.errors import DataError
from mdl.export import export


def moments(seed, year, count=1500):
    minutes = np.random.default_rng(seed).integers(525_600, size=count).tolist()
    times = [datetime(year, 1, 1) + timedelta(minutes=n) for n in minutes]
    return {"t": times}, [t.weekday() > 4 and t.hour >= 22 for t in times]


@pytest.mark.parametrize("search", [mdl.learn, mdl.risk])
def test_late_weekends_are_right_two_years_later(search, tmp_path):
    search(*moments(0, 2022, 4000), output=tmp_path / "m.json", effort=0.5)
    model, (X, y) = mdl.load(tmp_path / "m.json"), moments(1, 2024)
    assert model.predict(X).tolist() == y
    assert {*model.tree.columns} == {"hour of t", "weekday of t"}
    assert ("grammar is structured" in str(model)) == (search is mdl.learn)
    assert mdl.decode(model.code, model.schema, model.grammar) == model.tree


def test_rows_twelve_hours_apart_differ():
    X = {"t": ["2024-03-02 09:00", "2024-03-02 21:00"]}
    assert mdl.shortest(X, ["a", "b"]).errors == 0
    with pytest.raises(mdl.NoConsistentProgram, match="with times taken to the day"):
        mdl.shortest(X, ["a", "b"], grammar="classifier")


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("hour of t == 0", "ynyn"),
        ("hour of t > 12", "nynn"),
        ('weekday of t == "Sunday"', "nynn"),
        ('month of t in {"December", "February"}', "yynn"),
        ("hour of t is missing", "nnny"),
    ],
)
def test_parts_of_dates(condition, expected):
    cells = ["1969-12-31 12:30 AM", "2024-02-25 11:59 PM", "2024-03-01", ""]
    assert answers(condition, [{"t": cell} for cell in cells]) == expected


def test_a_column_keeps_its_name_against_a_part():
    rows = [{"t": "2024-01-01 10:00", "hour of t": 1}, {"t": "2024-01-01 01:00", "hour of t": 10}]
    assert answers("hour of t > 5", rows) == "ny"


def test_a_card_cuts_a_date_once():
    random = np.random.default_rng(0)
    days = random.integers(60, size=3000)
    y = random.random(3000) < np.where(days // 5 % 3 == 0, 0.7, 0.1)
    model = mdl.risk({"day": [date(2024, 1, 1) + timedelta(int(n)) for n in days]}, y, effort=0.3)
    assert model.tree.columns.count("day") <= 1


def test_a_direction_bars_the_parts_of_its_date():
    model = mdl.learn(*moments(0, 2022), increasing="t", effort=0.1)
    assert {*model.tree.columns} <= {"t"}


def test_a_doubtful_century_is_asked_for(tmp_path):
    years = range(40, 100)
    (path := tmp_path / "t.csv").write_text(
        "born,y\n" + "".join(f"5/25/{year},{year < 60}\n" for year in years)
    )
    with pytest.raises(DataError, match=r"century of '5/25/40' is ambiguous.*first_year"):
        mdl.learn(path)
    (schema := tmp_path / "s.toml").write_text("[columns.born]\nfirst_year = 1925\n")
    mdl.shortest(path, schema=schema, output=tmp_path / "m.json")
    model = mdl.load(tmp_path / "m.json")
    assert "1960-01-01" in model.program
    assert mdl.score(model, path).errors == 0
    query = f"SELECT {export(model, 'sql', 'duckdb')} FROM read_csv('{path}', all_varchar=true)"
    assert [each for (each,) in duckdb.sql(query).fetchall()] == [str(n < 60) for n in years]


@pytest.mark.parametrize(
    ("others", "codes", "found"),
    [
        (range(61), [99999999] * 2, (99999999,)),
        (range(61), [-999, -999, 998, 998, 999, 999], (-999, 998, 999)),
        (range(1, 6), [99, 99], (99,)),
        (range(61), [9999], ()),
        (range(61), [99, 99], ()),
        (range(61), [300, 300], ()),
        (range(61), [5000, 5000], (5000,)),
        (range(5), [5000, 5000], ()),
        (range(5000, 5061), [0, 0], ()),
        ([0, 0], [999, 999], ()),
    ],
)
def test_which_values_are_codes(others, codes, found):
    assert find_stand_ins(np.array([*others, *codes], dtype=float), None) == found


def coded_months():
    random = np.random.default_rng(0)
    months = np.append(random.integers(61, size=2000), [99999999] * 200)
    chance = np.where(months > 60, 0.9, 0.6 - months / 110)
    return {"months": months}, random.random(2200) < chance


@pytest.mark.parametrize("search", [mdl.learn, mdl.risk])
def test_a_code_enters_no_threshold_and_gets_its_own_test(search, caplog):
    X, y = coded_months()
    model = search(X, y, effort=0.3)
    assert "99999999 lies far from the other values" in caplog.text
    assert "code of months" in model.program or search is mdl.learn
    assert "No comparison of months holds for its stand-in code 99999999" in str(model)
    assert " mod " not in model.program
    assert "0000" not in model.program
    assert model.predict({"months": [60, 99999999]}).tolist() == [False, True]
    assert mdl.score(model.program, X, y).errors == model.errors


def test_a_schema_lists_codes_or_switches_them_off(tmp_path):
    (X, y), path = coded_months(), tmp_path / "s.toml"
    for listed, expected in (("[]", ()), ("[60, 99999999]", (60, 99999999))):
        path.write_text(f"[columns.months]\nstand_ins = {listed}\n")
        schema = mdl.read_table(X, y, schema=path).schema
        assert schema.column("months").stand_ins == expected
        path.write_text(schema_to_toml(schema).replace("declared = false", "declared = true"))
        assert mdl.read_table(X, y, schema=path).schema.columns == schema.columns


def test_codes_change_no_codeword_of_a_released_grammar(tmp_path):
    (X, y), program = coded_months(), 'if months > 30 then "True" else "False"'
    (off := tmp_path / "s.toml").write_text("[columns.months]\nstand_ins = []\n")
    found, plain = (mdl.read_table(X, y, schema=schema).schema for schema in (None, off))
    assert mdl.encode(program, found) == mdl.encode(program, plain)
    assert mdl.encode(program, found, "structured") != mdl.encode(program, plain, "structured")


def test_a_typed_program_that_names_a_code_means_the_number():
    rows = [{"n": n} for n in (1, 2, 3, 9999, 9999)]
    assert answers("n > 2", rows) == "nnynn"
    assert answers("n > 1000", rows) == answers("n == 9999", rows) == "nnnyy"


def test_a_spreadsheets_serial_times_are_announced():
    table = mdl.read_table({"opened": [44927.4159722222, 45254.2569444444]}, [0, 1])
    assert "a spreadsheet's day numbers" in table.notices[0]


def stamped(days, hours):
    opened = [f"2024-01-{1 + at % days:02}{hours(at)}" for at in range(60)]
    return {"opened": opened, "x": [*range(60)], "y": ["a", "b", "b"] * 20}


def test_a_condition_on_timestamps_splits_the_rows_or_labels_them():
    rows = stamped(20, lambda at: f" {at % 24:02}:00")
    assert (
        mdl.learn(rows, target="y", test_where="opened >= 2024-01-16", effort=0.01).test.rows == 15
    )
    assert mdl.learn(rows, target="opened >= 2024-01-16", effort=0.01).rows == 60


def test_test_rows_may_lack_the_times_that_the_training_rows_have():
    training, test = stamped(20, lambda at: f" {at % 24:02}:00"), stamped(9, lambda _: "")
    assert mdl.learn(training, target="y", test=test, effort=0.01).test.rows == 60
    first, second = (mdl.read_table(rows, target="y").rows for rows in (training, test))
    assert not joined_rows(first, second).cells[hours_key("opened")][60:].any()


def test_exported_python_reads_a_clock_of_twelve_hours(tmp_path):
    cells = [f"2024-02-25 {clock}" for clock in ("11:59 PM", "12:30 AM", "9:30", "12:00 pm")]
    program = 'if hour of t > 10 then "late" else "early"'
    mdl.score(program, {"t": cells}, ["late", "early"] * 2, output=tmp_path / "m.json")
    exec(export(mdl.load(tmp_path / "m.json"), "python"), names := {})
    assert [names["predict"]({"t": cell}) for cell in cells] == ["late", "early", "early", "late"]


def test_held_out_rows_are_saved_unchanged_or_not_at_all(tmp_path):
    rows = {"x": [*range(40)], "y": ["+ve", "-ve"] * 20}
    with pytest.raises(mdl.MdlError, match=r"cannot be saved as CSV"):
        mdl.learn(rows, target="y", test=0.5, test_output=tmp_path / "held.csv")
    mdl.learn(rows, target="y", test=0.5, test_output=tmp_path / "held.jsonl", effort=0.01)
    assert mdl.read_table(tmp_path / "held.jsonl").schema.labels == ("+ve", "-ve")
