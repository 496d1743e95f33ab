"""The same rows give the same table and the same predictions, whatever holds them."""

import csv
import gzip
import json
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings, strategies as st
from table_views import content

import mdl
from mdl.data.raw import RawColumn


class Typed(NamedTuple):
    arrow: pa.DataType
    cells: st.SearchStrategy
    kind: str
    test: str


WORDS = st.sampled_from(["red", "Málaga", "a,b", 'say "x"', "two\nlines", "£ € ° ü", "x;y"])
MOMENTS = st.datetimes(datetime(1950, 1, 1), datetime(2200, 1, 1))
SECONDS = MOMENTS.map(lambda moment: moment.replace(microsecond=0))
TYPES = {
    "whole": Typed(pa.int64(), st.integers(-(10**12), 10**12), "number", "> 0"),
    "small": Typed(pa.uint8(), st.integers(0, 255), "number", "> 100"),
    "double": Typed(
        pa.float64(), st.integers(-(10**9), 10**9).map(lambda n: n / 10**4), "number", "> 0"
    ),
    "tenths": Typed(pa.float32(), st.integers(0, 9).map(lambda n: n / 10), "number", "> 0.3"),
    "money": Typed(
        pa.decimal128(9, 2), st.integers(0, 999).map(lambda n: Decimal(n) / 100), "number", "> 5"
    ),
    "flag": Typed(pa.bool_(), st.booleans(), "category", '== "true"'),
    "word": Typed(pa.string(), WORDS, "category", '== "red"'),
    "day": Typed(pa.date32(), MOMENTS.map(datetime.date), "date", "> 2000-01-01"),
    "moment": Typed(pa.timestamp("ns"), SECONDS, "date", "> 2000-01-01"),
    "span": Typed(
        pa.duration("us"), st.integers(0, 160).map(lambda n: timedelta(n / 4)), "number", ">= 20"
    ),
}


@st.composite
def tables(draw):
    """Columns of Python values, none of them wholly missing."""
    count = draw(st.integers(1, 8))
    names = draw(st.lists(st.sampled_from([*TYPES]), min_size=1, max_size=5, unique=True))
    columns = {}
    for name in names:
        cells = TYPES[name].cells
        rest = draw(st.lists(st.none() | cells, min_size=count, max_size=count))
        columns[name] = draw(st.permutations([draw(cells), *rest]))
    return columns | {"y": [draw(st.sampled_from(["no", "yes"])) for _ in range(count + 1)]}


def holders(columns, folder):
    types = {name: TYPES[name].arrow if name in TYPES else pa.string() for name in columns}
    arrow = pa.table(columns, pa.schema(types))
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    pandas, polars = arrow.to_pandas(), pl.from_arrow(arrow)
    yield "arrow", arrow
    yield "arrow in chunks", pa.concat_tables([arrow[:1], arrow[1:]])
    yield "dict", columns
    yield "records", records
    yield "dict of arrays", {name: series.to_numpy() for name, series in pandas.items()}
    yield "pandas", pandas
    yield "pandas on arrow", arrow.to_pandas(types_mapper=pd.ArrowDtype)
    yield "pandas of objects", pd.DataFrame(columns, dtype=object)
    yield "polars", polars
    yield "polars lazy", polars.lazy()
    yield "duckdb", duckdb.from_arrow(arrow)

    def excel(path):
        book = openpyxl.Workbook()
        for row in [[*columns], *rows]:
            book.active.append(row)
        book.save(path)

    def typed_csv(path, **options):
        with path.open("w", newline="", encoding=options.pop("encoding", "utf-8")) as file:
            csv.writer(file, **options).writerows([[*columns], *rows])

    def json_lines(path):
        lines = (json.dumps(record, default=str) for record in records)
        path.write_bytes(gzip.compress("\n".join(lines).encode()))

    writers = {
        "parquet": lambda path: pq.write_table(arrow, path),
        "spark parquet": lambda path: pq.write_table(arrow, path, flavor="spark"),
        "pandas parquet": lambda path: pandas.set_axis(pandas.index[::-1] ** 2).to_parquet(path),
        "polars parquet": polars.write_parquet,
        "duckdb parquet": lambda path: duckdb.from_arrow(arrow).write_parquet(str(path)),
        "excel": excel,
    }
    # Text has no agreed spelling of a duration.
    if "span" not in columns:
        writers |= {
            "arrow csv": lambda path: pyarrow.csv.write_csv(arrow, path),
            "pandas csv": lambda path: pandas.to_csv(path, index=False),
            "polars csv": polars.write_csv,
            "duckdb csv": lambda path: duckdb.from_arrow(arrow).write_csv(str(path)),
            "utf-16 tabs": lambda path: typed_csv(path, delimiter="\t", encoding="utf-16"),
            "all quoted": lambda path: typed_csv(path, quoting=csv.QUOTE_ALL),
            "json lines": json_lines,
        }
    for name, write in writers.items():
        write(folder / name)
        yield name, folder / name


@settings(max_examples=25)
@given(tables())
def test_every_holder_gives_the_same_schema_and_predictions(tmp_path_factory, columns):
    folder = tmp_path_factory.mktemp("holders")
    names = [*columns][:-1]
    expected = mdl.read_table(columns, target="y")
    assert [column.kind for column in expected.schema.columns] == [TYPES[n].kind for n in names]
    condition = " xor ".join(f"{name} {TYPES[name].test}" for name in names)
    mdl.score(f'if {condition} then "yes" else "no"', expected, output=folder / "model.json")
    model = mdl.load(folder / "model.json")
    answers = model.predict(columns).tolist()
    for name, holder in holders(columns, folder):
        assert content(mdl.read_table(holder, target="y")) == content(expected), name
        assert model.predict(holder).tolist() == answers, name


@pytest.mark.parametrize(
    ("arrow", "cell", "kind", "text"),
    [
        (pa.string_view(), "a", None, "a"),
        (pa.large_binary(), b"a", None, "a"),
        (pa.bool_(), True, "category", "True"),
        (pa.uint64(), 2**64 - 1, "number", "18446744073709551615"),
        (pa.float16(), np.float16(0.1), "number", "0.1"),
        (pa.float32(), 0.1, "number", "0.1"),
        (pa.float64(), 2.0, "number", "2"),
        (pa.decimal256(40, 2), Decimal("1.50"), "number", "1.50"),
        (pa.decimal32(3, 2), Decimal("1.50"), "number", "1.50"),
        (pa.date64(), date(2024, 1, 31), "date", "2024-01-31"),
        (pa.timestamp("s"), 0, "date", "1970-01-01"),
        (pa.timestamp("ns", "+02:00"), 1, "date", "1970-01-01 02:00:00+02:00"),
        (pa.time64("ns"), 10**9 + 1, None, "00:00:01"),
        (pa.duration("s"), 36 * 3600, "number", "1.5"),
        (pa.month_day_nano_interval(), (1, 2, 0), "number", "32.0"),
        (pa.dictionary(pa.int8(), pa.large_string()), "a", None, "a"),
    ],
    ids=str,
)
def test_each_arrow_type_has_a_kind_and_a_text(arrow, cell, kind, text):
    raw = RawColumn(pa.array([cell, None, cell], arrow))
    assert raw.parts[0].type.kind == kind
    assert raw.spelled("plain").tolist() == [text, "", text]
    assert raw.take(np.array([0, 2])).spelled("plain").tolist() == [text, text]
