"""Cells whose source gives them a type, and new rows that spell them in another way."""

import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from table_views import cells, told

import mdl
from mdl.data.limits import LARGEST_NUMBER, SMALLEST_NUMBER
from mdl.data.schema import Column, Schema
from mdl.errors import DataError
from mdl.language.tokens import MAX_EXPONENT
from mdl.reading.sources import read_rows, read_table

Y = ["a", "b"]


@pytest.fixture
def model_of(tmp_path):
    def saved(program, *table, **options):
        mdl.score(program, *table, output=tmp_path / "model.json", **options)
        return mdl.load(tmp_path / "model.json")

    return saved


@pytest.fixture
def parquet(tmp_path):
    return tmp_path / "table.parquet"


@pytest.mark.parametrize(("learned", "true"), [([True, False], '"true"'), ([1, 0], "1")])
@pytest.mark.parametrize("new", [[1, 0], [1.0, 0.0], ["1", "0"], [True, False], ["TRUE", "false"]])
def test_one_is_true_and_zero_is_false(model_of, learned, true, new):
    model = model_of(f'if x == {true} then "a" else "b"', {"x": learned}, Y)
    assert model.predict({"x": new}).tolist() == Y


def test_a_schema_that_lists_digits_among_truth_values_keeps_them():
    schema = Schema(
        (Column("x", "category", categories=("0", "1"), reading="true-false"),), "y", ()
    )
    assert cells(read_rows({"x": [1, 0]}, schema, ["x"]), "x") == ["1", "0"]


@pytest.mark.parametrize("labels", [["true", "false"], ["TRUE", "FALSE"], [1, 0], [1.0, 0.0]])
def test_truth_labels_match_in_any_spelling(model_of, parquet, labels):
    pl.DataFrame({"x": [1, 2], "y": [True, False]}).write_parquet(parquet)
    program = 'if x > 1 then "False" else "True"'
    for scored in (model_of(program, parquet), program):
        assert mdl.score(scored, {"x": [1, 2], "y": labels}, target="y").errors == 0


def test_a_duration_is_a_number_of_days():
    table = read_table(pd.DataFrame({"x": pd.to_timedelta(["20 days", "-6h"])}), Y)
    assert cells(table.rows, "x") == [20, -0.25]
    assert "durations read as numbers of days" in told(table)


def test_a_model_that_took_durations_for_categories_still_finds_them():
    spans = pd.Series(pd.to_timedelta(["20 days", "90s"]))
    schema = read_table({"x": [*map(str, spans)]}, Y).schema
    assert cells(read_rows({"x": spans}, schema, ["x"]), "x") == [*map(str, spans)]


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("shops", [[3, 12], [3.0, 12.0], ["3", "12"]])
def test_a_categorical_of_numbers_is_a_category(parquet, shops, ordered):
    frame = pd.DataFrame({"x": pd.Categorical(shops, ordered=ordered), "y": Y})
    frame.to_parquet(parquet)
    for holder in (frame, parquet, pa.table(frame)):
        table = read_table(holder, target="y")
        assert table.schema.columns == (Column("x", "category", categories=("12", "3")),)
        assert ("order of the categories is not used" in told(table)) == ordered


def test_what_arrow_cannot_hold_is_read_by_its_text():
    frame = pd.DataFrame(
        {
            "cut": pd.cut([1, 7], [0, 5, 10]),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "sparse": pd.arrays.SparseArray([0, 2]),
            "mixed": [1.5, True],
        }
    )
    table = read_table(frame, Y)
    assert [cells(table.rows, name) for name in frame] == [
        ["(0, 5]", "(5, 10]"],
        ["2024-01", "2024-02"],
        [0, 2],
        ["1.5", "True"],
    ]
    assert "'cut': the order" in told(table)
    polars = pl.DataFrame([pl.Series("n", [1, 2], pl.Int128), pl.Series("o", Y, pl.Object)])
    assert [cells(read_table(polars, Y).rows, name) for name in "no"] == [[1, 2], Y]


def test_an_index_is_not_the_last_column(parquet):
    pd.DataFrame({"id": ["p", "q"], "x": [1, 2], "y": Y}).set_index("id").to_parquet(parquet)
    schema = read_table(parquet).schema
    assert ([column.name for column in schema.columns], schema.target) == (["id", "x"], "y")


def test_spark_s_last_day(parquet):
    last = pa.array([datetime(9999, 12, 31), datetime(1, 1, 1)])
    pq.write_table(pa.table({"x": last, "y": Y}), parquet, use_deprecated_int96_timestamps=True)
    assert cells(read_table(parquet).rows, "x") == [date.max.toordinal(), 1]


@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP", "TIMESTAMP_NS"])
@pytest.mark.parametrize("end", ["infinity", "-infinity"])
def test_an_endless_date_is_missing(parquet, kind, end):
    rows = duckdb.sql(f"FROM (VALUES ({kind} '{end}', 'a'), ({kind} '2024-01-31', 'b')) t(x, y)")
    rows.write_parquet(str(parquet))
    frames = [pd.read_parquet(parquet)] if kind == "TIMESTAMP_NS" else []
    for holder in (rows, parquet, *frames):
        table = read_table(holder, target="y")
        assert cells(table.rows, "x") == [None, date(2024, 1, 31).toordinal()]
        assert f"'{end}' read as missing" in told(table)


def test_nanoseconds_need_no_pandas(parquet):
    types = {"t": pa.time64("ns"), "s": pa.timestamp("ns", "UTC"), "d": pa.duration("ns")}
    pq.write_table(pa.table({n: pa.array([1, 2], t) for n, t in types.items()} | {"y": Y}), parquet)
    script = (
        "import sys\nclass Absent:\n def find_spec(self, name, *_):\n"
        "  if name == 'pandas': raise ModuleNotFoundError(name)\n"
        "sys.meta_path.insert(0, Absent())\nimport mdl\n"
        "print(*(column.kind for column in mdl.read_table(sys.argv[1]).schema.columns))"
    )
    run = subprocess.run([sys.executable, "-c", script, parquet], capture_output=True, text=True)
    assert run.stdout.split() == ["category", "date", "number"], run.stderr


def test_an_ignored_column_cannot_fail(parquet):
    pq.write_table(pa.table({"x": [1, 2], "nested": [[[[1]]], [[[2]]]], "y": Y}), parquet)
    assert read_table(parquet, ignore=["nested"]).schema.ignored == ("nested",)
    with pytest.raises(DataError, match=r"'nested': .*nested 2 deep"):
        read_table(parquet)


@pytest.mark.parametrize(
    "array",
    [
        pa.array([0, 1], pa.timestamp("s", "Mars/Olympus")),
        pa.array([1, 2**62], pa.duration("s")),
        pa.array([b"a", b"\xff"]).view(pa.string()),
    ],
    ids=["zone", "duration", "bytes"],
)
def test_a_cell_that_python_cannot_hold_names_its_column(array):
    with pytest.raises(DataError, match="column 'x' has a cell that cannot be read"):
        read_table({"x": array}, Y)


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Float32])
def test_a_row_without_a_label_leaves_a_column_s_type_as_it_is(kind):
    column = pl.Series("x", ["0.1", "0.2", "0.3"]).cast(kind)
    holder = pa.table(column.to_frame())
    whole, part = (read_table(holder, y).schema.column("x") for y in (["a", *Y], ["a", None, "b"]))
    assert (part.kind, part.float32) == (whole.kind, whole.float32)


def test_runs_are_read_as_their_cells():
    runs = pa.RunEndEncodedArray.from_arrays([2, 3], [7, 8])
    assert cells(read_table({"x": runs}, ["a", None, "b"]).rows, "x") == [7, 8]


def test_half_a_character_is_replaced(write):
    table = read_table(write('{"x\\ud83d": "a\\ud83d", "y": "\\ude00"}\n'))
    assert (cells(table.rows, "x\ufffd"), table.schema.labels) == (["a\ufffd"], ("\ufffd",))
    assert "damaged" in told(table)


@pytest.mark.parametrize("hour", [0, 23])
def test_the_day_is_that_of_the_cell_s_own_clock(hour):
    here = datetime(2024, 1, 31, hour, tzinfo=UTC)
    there = here.astimezone(timezone(timedelta(hours=2 if hour else -2)))
    for moments in ([here, there], [here.isoformat(), there.isoformat()]):
        table = read_table({"x": moments}, Y)
        assert cells(table.rows, "x") == [here.toordinal(), there.toordinal()]
        assert "own clock" in told(table)
    for moment in (here, there):
        table = read_table(pd.DataFrame({"x": [moment] * 2}), Y)
        assert cells(table.rows, "x") == [moment.toordinal()] * 2
        assert "own clock" in told(table)
    assert "clock" not in told(read_table({"x": [here.replace(tzinfo=None)] * 2}, Y))


@pytest.mark.parametrize(
    "hold",
    [pl.LazyFrame, pl.DataFrame, pd.DataFrame, pa.table, lambda x: duckdb.from_arrow(pa.table(x))],
)
def test_any_frame_keeps_its_labels_and_may_have_any_names(hold):
    names = ["collect", "toarray", "to_pydict", "columns", "items"]
    table = read_table(hold({name: [1, 2] for name in names} | {"y": [5, 7]}), target="y")
    assert (table.label_values, [*table.rows.cells]) == ({"5": 5, "7": 7}, names)


def test_a_repeated_name_is_refused_in_any_frame():
    arrow = pa.table([[1, 2], [3, 4]], names=["x", "x"])
    for frame in (arrow, pd.DataFrame([[1, 3], [2, 4]], columns=["x", "x"])):
        with pytest.raises(DataError, match="2 columns are named 'x'"):
            read_table(frame, Y)


@pytest.mark.parametrize("values", [[1.6e308, 1.7e308], [-1.7e308, 0], [1e-310, 2e-310]])
def test_values_beyond_the_language_get_a_notice(values):
    assert "beyond the language's limit" in told(read_table({"x": values}, Y))


def test_values_within_the_language_get_none():
    assert (float(f"1e-{MAX_EXPONENT}"), float(f"10e{MAX_EXPONENT}")) == (
        SMALLEST_NUMBER,
        LARGEST_NUMBER,
    )
    assert not read_table({"x": [1e-307, 9e307]}, Y).notices


def test_a_model_of_32_bit_floats_takes_them_however_widened(model_of):
    tenths = np.float32([0.3, 0.4])
    model = model_of('if x > 0.3 then "b" else "a"', {"x": tenths}, Y)
    widened = {"x": tenths.astype(float)}
    for X in ({"x": tenths}, {"x": [0.3, 0.4]}, widened, read_table(widened, Y)):
        assert model.predict(X).tolist() == Y
    doubles = model_of('if x > 0.3 then "b" else "a"', {"x": [0.3, 0.4]}, Y)
    assert doubles.predict(widened).tolist() == ["b", "b"]


def test_whole_32_bit_floats_are_taken_however_widened(model_of):
    large = np.float32([123456790, 2e8])
    model = model_of('if x > 123456790 then "b" else "a"', {"x": large}, Y)
    assert model.predict({"x": large.astype(float)}).tolist() == Y


@pytest.mark.parametrize("distinct", [2, 100])
def test_a_null_is_blank_among_few_or_many_texts(distinct):
    texts = [None, *(f"w{at}" for at in range(distinct, 0, -1)), None, ""]
    schema = Schema((Column("x", "text"),), "y", ())
    assert cells(read_rows({"x": pa.array(texts)}, schema, "x"), "x") == [t or "" for t in texts]


@pytest.mark.parametrize(
    ("learned", "test", "other"),
    [
        (["31/01/2024", "01/02/2024"], "x > 2024-01-31", ["01/02/2024", "01/31/2024"]),
        (["1,5", "2.000"], "x > 2", ["1.5", "2.000"]),
        (["true", "false"], 'x == "true"', ["TRUE", "maybe"]),
    ],
)
def test_a_table_that_was_read_in_another_way_is_refused(model_of, learned, test, other):
    model = model_of(f'if {test} then "b" else "a"', {"x": learned}, Y)
    for use in (model.predict, lambda table: mdl.score(model, table)):
        with pytest.raises(DataError, match=r"'x' was read as .* schema=model\.schema"):
            use(read_table({"x": other}, Y))


@pytest.mark.parametrize(
    ("learned", "test", "other"),
    [
        (["31/01/2024", "01/02/2024"], "x > 2024-01-31", ["2024-01-31", "2024-02-01"]),
        (["1,5", "2.000"], "x > 2", [1.5, 2.5]),
        (["1,5", "2.000"], "x > 2", ["1", "3"]),
    ],
)
def test_a_table_that_every_reading_gives_alike_is_taken(model_of, learned, test, other):
    model = model_of(f'if {test} then "b" else "a"', {"x": learned}, Y)
    assert model.predict(read_table({"x": other}, Y)).tolist() == Y


def test_an_undeclared_schema_is_charged_for_the_whole_header():
    X, y = {f"c{at}": [0, 1] * 20 for at in range(64)}, Y * 20
    narrow = read_table({"c7": X["c7"]}, y).schema
    program = 'if c7 == 1 then "b" else "a"'
    alone, wide = mdl.score(program, {"c7": X["c7"]}, y), mdl.score(program, X, y, schema=narrow)
    assert wide.charge.fixed_bits == pytest.approx(alone.charge.fixed_bits + 6)
    assert wide.certificate == mdl.score(program, X, y).certificate
    assert wide.schema.columns == narrow.columns
