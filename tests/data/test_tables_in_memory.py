from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from table_views import cells, content

from mdl.data.memory import label_values
from mdl.data.table import bit_patterns
from mdl.errors import DataError
from mdl.reading.sources import read_rows, read_table

COLUMNS = {
    "x0": [0.1, None, 2.5],
    "x1": [1, 2, None],
    "x2": ["a", None, "NA"],
    "x3": [True, False, True],
    "x4": [date(2024, 1, 31), None, date(2024, 2, 1)],
    "x5": ["007", "", "1"],
}
ROWS = [list(row) for row in zip(*COLUMNS.values(), strict=True)]
Y = [3, 1, 3]
CSV = "x0,x1,x2,x3,x4,x5,label\n0.1,1,a,true,2024-01-31,007,3\n,2,,false,,,1\n"
CSV += "2.5,,NA,true,2024-02-01,1,3\n"
CONTAINERS = {
    "dict": COLUMNS,
    "lists": ROWS,
    "dicts": [dict(zip(COLUMNS, row, strict=True)) for row in ROWS],
    "objects": np.array(ROWS, dtype=object),
    "strings": np.array([["" if cell is None else str(cell) for cell in row] for row in ROWS]),
    "pandas": pd.DataFrame(COLUMNS),
    "pandas unnamed": pd.DataFrame(ROWS),
    "pandas nullable": pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas typed": pd.DataFrame(COLUMNS).astype(
        {"x0": "float32", "x2": "category", "x4": "datetime64[ns]"}
    ),
    "polars": pl.DataFrame(COLUMNS),
    "polars lazy": pl.DataFrame(COLUMNS).cast({"x0": pl.Float32, "x2": pl.Categorical}).lazy(),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_table_of_the_csv(write, container):
    assert content(read_table(CONTAINERS[container], Y)) == content(read_table(write(CSV)))


@pytest.mark.parametrize("container", ["pandas", "pandas typed", "polars"])
def test_parquet(tmp_path, container):
    frame, path = CONTAINERS[container], tmp_path / "t.parquet"
    if container == "polars":
        frame.with_columns(label=pl.Series(Y)).write_parquet(path)
    else:
        frame.assign(label=Y).set_axis([5, 3, 9]).to_parquet(path)
    assert content(read_table(path)) == content(read_table(COLUMNS, Y))


def test_the_target_may_be_a_column():
    table = read_table(COLUMNS, target="x1", ignore=["x4"])
    assert (table.labels.tolist(), table.schema.ignored) == (["1", "2"], ("x4",))


def test_the_name_of_y_never_hides_an_input():
    frame = pd.DataFrame({"a": [1, 5]})
    table = read_table(frame, frame.a > 2)
    assert (table.schema.target, list(table.rows.cells)) == ("a_", ["a"])


@pytest.mark.parametrize(
    ("y", "values"),
    [
        ([2, 10, None], {"2": 2, "10": 10}),
        (np.array([[0.5], [1.0], [np.nan]]), {"0.5": np.float64(0.5), "1.0": np.float64(1)}),
        (pl.Series([True, False, None]), {"True": True, "False": False}),
        (pd.Series([" a", "b", None], dtype="category"), {"a": " a", "b": "b"}),
    ],
)
def test_labels_lead_back_to_the_user_s_values(y, values):
    found = label_values(y)
    assert found == values
    assert all(type(found[text]) is type(values[text]) for text in values)
    assert set(read_table([[1], [2], [3]], y).schema.labels) == set(values)


def test_new_rows_match_by_name_or_else_by_position():
    named = read_table({"a": [1], "b": [2]}, [0]).schema
    unnamed = read_table([[1, 2, 3]], [0], ignore=["x0"]).schema
    assert cells(read_rows({"b": [7], "c": [8]}, named, ["b"]), "b") == [7]
    assert cells(read_rows(np.array([[6, 7]]), named, ["b"]), "b") == [7]
    assert cells(read_rows([[6, 7, 8]], unnamed, ["x1"]), "x1") == [7]
    assert cells(read_rows({"p": [6], "q": [7], "r": [8]}, unnamed, ["x1"]), "x1") == [7]
    with pytest.raises(DataError, match="3 columns, but 2"):
        read_rows([[1, 2, 3]], named, ["a"])


def test_huge_whole_numbers_stay_apart_and_infinity_is_missing():
    table = read_table({"id": np.array([2**53, 2**53 + 1]), "x": [np.inf, 1.0]}, [0, 1])
    assert cells(table.rows, "id") == [str(2**53), str(2**53 + 1)]
    assert cells(table.rows, "x") == [None, 1]


def test_the_user_s_array_is_not_shared():
    X = np.ones((2, 1))
    assert not np.shares_memory(read_table(X, [0, 1]).rows.cells["x0"], X)


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([], [], "empty"),
        (np.empty((0, 2)), [], "empty"),
        ([1, 2], [0, 1], "two dimensions"),
        ([[1, 2], [3]], [0, 1], "row 2 has 1"),
        ({"a": [1], "b": [1, 2]}, [0], "'b' has 2"),
        ([[1], [2]], [0], "2 rows, but y has 1"),
        ([[1]], None, "no labels"),
        ([[1]], np.ones((1, 2)), "one label for each row"),
        ([[1j]], [0], "complex"),
        ({"a": np.eye(2)}, [0, 1], "'a': a cell holds a list"),
        ("file.csv", [0], "own labels"),
    ],
)
def test_refusals_name_the_cause(X, y, cause):
    with pytest.raises(DataError, match=cause):
        read_table(X, y)


@pytest.mark.parametrize("number", [1.5, 1.234, np.float32(1.5), Decimal("1.5"), 1.5e-7, 2])
@pytest.mark.parametrize("others", [[], ["1,1"], [np.inf], [None], [2**60]])
def test_a_number_keeps_its_value_in_a_decimal_comma_column(number, others):
    schema = read_table({"a": ["1,1", "2,5"]}, ["p", "q"]).schema
    assert schema.column("a").reading == "decimal-comma"
    assert read_rows({"a": [number, *others]}, schema, ["a"]).cells["a"][0] == float(number)


def test_labels_left_among_the_inputs_get_a_notice():
    frame = pd.DataFrame({"a": [1, 1, 2], "kind": ["p", "q", "p"]})
    assert "named like y" in read_table(frame, frame["kind"]).notices[0]
    assert not read_table(frame, frame["kind"], ignore=["kind"]).notices


def test_usual_slips_are_told_the_right_call():
    with pytest.raises(DataError, match="target='x3'"):
        read_table(COLUMNS, "x3")
    with pytest.raises(DataError, match=r"pass \[row\]"):
        read_rows({"x0": 1.5}, read_table(COLUMNS, Y).schema, ["x0"])


def test_bit_patterns_are_equal_where_cells_are():
    other_nans = np.array([0xFFF8 << 48, 0x7FF0 << 48 | 1], dtype=np.uint64).view(float)
    cells = np.array([0.0, -0.0, np.nan, *other_nans, 1.7e308, 5e-324])
    with np.errstate(invalid="ignore"):
        patterns = bit_patterns(cells).tolist()
    assert [patterns.index(pattern) for pattern in patterns] == [0, 0, 2, 2, 2, 5, 6]
