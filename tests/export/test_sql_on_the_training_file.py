"""DuckDB, reading the very file that a model was made from, answers as `predict` does."""

from datetime import UTC, datetime, timedelta

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from awkward import connect, select

import mdl

NAN, INF = float("nan"), float("inf")
MOMENTS = [datetime(2020, 1, 1, tzinfo=UTC) + timedelta(hours=5 * n) for n in range(-5, 15)]
NUMBERS = ["x > 2", "x <= 2", "x is missing", "not x + x > 4"]
DAYS = ["x > 2020-01-01", "x <= 2019-12-31"]
CODES = ['x == "1"', 'x != "1"', 'x in {"1", "3"}', "x is missing"]
PARQUET = {
    "not finite": (pa.array([1.5, 3, NAN, None, INF, -INF]), NUMBERS),
    "narrow": (pa.array([1.1, 3, NAN, None], pa.float32()), NUMBERS),
    "zone": (pa.array(MOMENTS, pa.timestamp("us", "Asia/Tokyo")), DAYS),
    "offset": (pa.array(MOMENTS, pa.timestamp("us", "-08:00")), DAYS),
    "padded": (pa.array([" 1", "1\t", "3\xa0", "a", " "]), CODES),
}
TEXT = {
    "spaces": ([" red", "red ", " blue", " "], ['x == "red"', 'x != "red"', "x is missing"]),
    "accents": (["e\u0301", "\xe9", "a"], ['x == "\xe9"']),
    "marks": (["1", "3", "NA", "?", "nan", "inf", " 4 "], NUMBERS),
    "money": (['"$1,200.50"', "$1", "(3)", "3-", "5%", ""], NUMBERS),
    "commas": (['"1,5"', '"1.200,25"', '"2,25"', ""], NUMBERS),
    "answers": (["yes", "no", ""], ['x == "yes"', 'x != "yes"', "x is missing"]),
    "offsets": ([f"2020-01-0{1 + n // 24} {n % 24:02}:30:00+09:00" for n in range(0, 48, 5)], DAYS),
    "months": (["31 Dec 2019", "2 Jan 2020", "NA"], [*DAYS, "x is missing"]),
    "day first": (["31/12/2019", "02/01/2020", "?"], [*DAYS, "x is missing"]),
}


def check(path, conditions, tmp_path):
    with duckdb.connect() as database:
        database.execute("SET TimeZone = 'America/New_York'")
        for condition in conditions:
            mdl.score(f'if {condition} then "a" else "b"', path, output=tmp_path / "m.json")
            model = mdl.load(tmp_path / "m.json")
            sql = mdl.export.export(model, "sql", "duckdb")
            found = database.execute(f"SELECT {sql} FROM '{path}'").fetchall()
            assert [label for (label,) in found] == model.predict(path).tolist(), sql


@pytest.mark.parametrize("case", PARQUET)
def test_parquet(case, tmp_path):
    cells, conditions = PARQUET[case]
    labels = (["a", "b"] * len(cells))[: len(cells)]
    pq.write_table(pa.table({"x": cells, "y": labels}), tmp_path / "t.parquet")
    check(tmp_path / "t.parquet", conditions, tmp_path)


def test_a_categorical_of_integers(tmp_path):
    frame = pd.DataFrame({"x": pd.Categorical([1, 2, 3, None]), "y": list("abab")})
    frame.to_parquet(tmp_path / "t.parquet")
    check(tmp_path / "t.parquet", CODES, tmp_path)


@pytest.mark.parametrize("case", TEXT)
def test_csv(case, tmp_path):
    cells, conditions = TEXT[case]
    lines = [f"{at},{cell},{'ab'[at % 2]}" for at, cell in enumerate(cells)]
    (tmp_path / "t.csv").write_text("\n".join(["n, x, y", *lines]), encoding="utf-8")
    check(tmp_path / "t.csv", conditions, tmp_path)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_text_keeps_its_own_clock_when_summer_time_begins(dialect):
    labels = ["late" if hour > 15 else "early" for hour in range(24)]
    winter = {"x": [f"2020-01-01T{hour:02}:30:00+01:00" for hour in range(24)]}
    summer = [{"x": f"2020-07-01T{hour:02}:30:00+02:00"} for hour in range(24)]
    model = mdl.learn(
        winter, labels, start='if hour of x > 15 then "late" else "early"', effort=0.02
    )
    with connect(dialect, summer) as database:
        assert select(database, mdl.export.export(model, "sql", dialect)) == labels
