import csv
import io
from datetime import date
from decimal import Decimal
from itertools import product

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st
from table_views import cells, content, told

from mdl.data.readings import QUANTITY_READERS, WORD_READERS
from mdl.data.schema import READINGS, READINGS_BY_KIND, Column
from mdl.errors import DataError
from mdl.reading.sources import read_table

DAY = date(2024, 1, 31).toordinal()


@pytest.fixture
def read(write):
    def read_column(texts, separator=","):
        file = io.StringIO()
        rows = [("x", "label"), *((text, "a") for text in texts)]
        csv.writer(file, delimiter=separator).writerows(rows)
        return read_table(write(file.getvalue()))

    return read_column


@pytest.mark.parametrize(
    ("texts", "kind", "values", "notice"),
    [
        (["1", "-2.5", "1e3", ".5", "+4"], "number", [1, -2.5, 1000, 0.5, 4], ""),
        (["1", "NA", "?", "", "inf"], "number", [1, None, None, None, None], "'?', 'NA', 'inf'"),
        (["1,234.5", "1,00,000", "7"], "number", [1234.5, 100000, 7], ""),
        (["1.234,5", "2\u202f000", "0,5"], "number", [1234.5, 2000, 0.5], "decimal commas"),
        (["1,5", "NA", "2"], "number", [1.5, None, 2], "decimal commas"),
        (["52,000", "900"], "number", [52000, 900], "grouping thousands"),
        (["1.234", "1,234"], "number", [1.234, 1234], "grouping thousands"),
        (["1.234", "2.500"], "number", [1.234, 2.5], ""),
        (["(3)", "4-", "\u22125", "\uff11\uff12"], "number", [-3, -4, -5, 12], "negative"),
        (["$5", "-$6.50"], "number", [5, -6.5], "without '$'"),
        (["0.1", "0.10000000000000002"], "number", [0.1, 0.10000000000000002], ""),
        (["9007199254740992", "9007199254740993"], "text", None, "too close or too long"),
        (["0042", "17"], "text", None, "leading zeros"),
        (["NA", "None", "red", "?"], "category", None, ""),
        (["?", "-"], "category", None, ""),
        (["y", "n", "t"], "category", None, ""),
        (["10²", "10³"], "category", None, ""),
        (["2", "3", "4", "5more"] * 2, "category", None, ""),
        (["1", "2", "3", "about 4"], "category", None, "'about 4' is not a number"),
        (["1 kg", "2 kg", "3 kg"], "category", None, "remove 'kg'"),
        ([*map(str, range(15)), "oops"], "number", [*range(15), None], "'oops' is not a number"),
        (["TRUE", "false", "True", ""], "category", ["true", "false", "true", None], ""),
        (["2024-01-31", "2024/2/1", "NA"], "date", [DAY, DAY + 1, None], "'NA'"),
        (["31 Jan 2024", "February 1, 2024", "02-Feb-24"], "date", [DAY, DAY + 1, DAY + 2], ""),
        (["31/01/2024", "01/02/2024"], "date", [DAY, DAY + 1], "day first"),
        (["1/31/24", "2/1/24"], "date", [DAY, DAY + 1], "month first"),
        (["01.02.2024"], "date", [DAY + 1], "day first"),
        (["2024-01-31T23:59:00+02:00"], "date", [DAY], "own clock"),
        (["", ""], "number", [None, None], ""),
    ],
)
def test_readings(read, texts, kind, values, notice):
    table = read(texts)
    assert table.schema.column("x").kind == kind
    assert cells(table.rows, "x") == (values or texts)
    assert notice in told(table) if notice else not table.notices


@pytest.mark.parametrize(("text", "separator"), [("01/02/2024", ","), ("1,234", ";")])
def test_an_ambiguous_column_is_refused_with_the_remedy(read, text, separator):
    with pytest.raises(DataError, match=rf"'x' is ambiguous: '{text}'.*\[columns.x\]"):
        read([text], separator)


def test_other_columns_settle_a_doubt(write):
    table = read_table(write("a;b;c;d;e;y\n1.234;1,234;0,5;01/02/2024;31/01/2024;k\n"))
    assert [cells(table.rows, name)[0] for name in "abcde"] == [1234, 1.234, 0.5, DAY + 1, DAY]
    assert "Columns 'a', 'b', 'c': read with decimal commas." in table.notices


def test_the_last_row_counts_as_much_as_the_first(read):
    assert read(["1"] * 500 + ["01"]).schema.column("x").kind == "text"


def test_whole_numbers_and_skew(read):
    assert read(["3.0", "-0"]).schema.column("x") == Column("x", "number", low=0, high=3)
    assert read([2**n for n in range(13)]).schema.column("x").scale == "log"
    assert read([2**n for n in range(12)]).schema.column("x").scale == "linear"
    assert read([-1] + [2**n for n in range(13)]).schema.column("x").scale == "linear"
    assert read([0] * 99 + list(range(20))).schema.column("x").scale == "linear"


def test_binary_strings_are_text_and_the_empty_one_is_a_value(read):
    strings = ["".join(bits) for length in range(9) for bits in product("01", repeat=length)]
    table = read(strings)
    assert table.schema.column("x") == Column("x", "text", alphabet="01")
    assert cells(table.rows, "x") == strings


@pytest.mark.parametrize(
    ("distinct", "copies", "kind", "listed"),
    [
        (16, 1, "category", 16),
        (17, 1, "text", 0),
        (64, 2, "category", 64),
        (65, 2, "text", 65),
        (1001, 2, "text", 0),
    ],
)
def test_category_or_text(read, distinct, copies, kind, listed):
    column = read([f"w{n}" for n in range(distinct)] * copies).schema.column("x")
    assert (column.kind, len(column.categories)) == (kind, listed)


def test_every_reading_is_charged_for():
    ways = {(kind, reading) for kind, names in READINGS_BY_KIND.items() for reading in names}
    assert ways == {*QUANTITY_READERS, *WORD_READERS}
    assert READINGS == len(ways) == 8


@settings(deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=30))
def test_decimals_are_those_of_the_shortest_spelling(numbers):
    column = read_table({"x": numbers}, [0] * len(numbers)).schema.column("x")
    fractions = [Decimal(repr(number)) for number in numbers if not number.is_integer()]
    assert column.decimals == max((-d.as_tuple().exponent for d in fractions), default=0)


AWKWARD = st.sampled_from(["", "NA", "1.234", "1,234", "0,5", "007", "1e999", "true", "1/2/2024"])


@settings(deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(AWKWARD | st.text("0129.,-+e ", max_size=5), min_size=1, max_size=5))
def test_neither_row_order_nor_reader_matters(read, texts):
    def outcome(make):
        try:
            return make()
        except DataError:
            return None

    forward = outcome(lambda: read(texts))
    backward = outcome(lambda: read_table({"x": texts[::-1]}, ["a"] * len(texts)))
    assert (forward is None) == (backward is None)
    if forward:
        assert (forward.schema, forward.notices) == (backward.schema, backward.notices)
        assert content(forward)[1]["x"] == cells(backward.rows, "x")[::-1]
