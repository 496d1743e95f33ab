"""Reading lists and records, what their tests mean, and learning them."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from nested_tables import answers, nested_records
from pyarrow import parquet

import mdl
from mdl.data.hashes import fingerprint
from mdl.data.schema_file import schema_to_toml
from mdl.errors import DataError, ProgramError
from mdl.export import export, report

ORDERS = [
    {"items": [{"price": 0.1, "back": True}, {"price": 0.2, "back": True}], "codes": ["a", "b"]},
    {"items": [{"price": 90, "back": False}, {"price": None, "back": True}], "codes": ["b"]},
    {"items": [], "codes": []},
    {"items": None, "codes": None},
]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ('codes has "a"', "ynnn"),
        ('some codes have (value != "a")', "yynn"),
        ('some items have (price > 1 and back == "true")', "nnnn"),
        ("no items have (price > 1)", "ynyn"),
        ("all items have (price <= 100)", "ynyn"),
        ('at least 2 items have (back == "true")', "ynnn"),
        ("not some items have (price is missing)", "ynyy"),
        ("sum of price in items <= 0.3", "ynyn"),
        ("least of price in items > 0.1", "nynn"),
        ("greatest of price in items is missing", "nnyy"),
        ("number of items == 0", "nnyn"),
        ("items is missing", "nnny"),
    ],
)
def test_meanings_with_empty_and_missing_lists(condition, expected):
    assert answers(condition, ORDERS) == expected


def test_every_source_gives_the_same_table(tmp_path):
    records = [each | {"y": at % 2} for at, each in enumerate(nested_records(60))]
    arrow = pa.Table.from_pylist(records)
    parquet.write_table(arrow, tmp_path / "t.parquet")
    (tmp_path / "t.jsonl").write_text("\n".join(json.dumps(r, default=str) for r in records))
    sources = [records[::-1], arrow, arrow.to_pandas(), pl.from_arrow(arrow), pd.DataFrame(records)]
    first = mdl.read_table(records, target="y")
    assert [c.name for c in first.schema.columns] == [
        "cars",
        "codes",
        "sizes",
        "home.age",
        "home.town",
    ]
    for source in (*sources, tmp_path / "t.parquet", tmp_path / "t.jsonl"):
        table = mdl.read_table(source, target="y")
        assert (table.schema, fingerprint(table)) == (first.schema, fingerprint(first))
    (path := tmp_path / "s.toml").write_text(schema_to_toml(first.schema))
    assert mdl.read_table(records, schema=path).schema == first.schema
    path.write_text(path.read_text().replace("declared = false", "declared = true"))
    assert mdl.read_table(records, schema=path).schema == replace(first.schema, declared=True)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ([0] * 10_001, "a list has 10,001 items; the limit is 10,000"),
        ([[[1]]], "nested 2 deep at most"),
        ([{"a": 1}, 2], "not a real number or a text"),
        ([{str(n): 1 for n in range(1001)}], "1,001 different keys"),
    ],
)
def test_refusals(cell, message):
    with pytest.raises(DataError, match=f"column 'a'.*{message}"):
        mdl.read_table({"a": [cell, cell]}, [0, 1])


def test_a_wrong_field_is_named():
    with pytest.raises(mdl.MdlError, match=r"'items' have no field 'prize'.*price"):
        answers("some items have (prize > 1)", ORDERS)


def patients(seed, count=600):
    random = np.random.default_rng(seed)
    codes = [[f"C{n}" for n in random.choice(90, random.integers(9))] for _ in range(count)]
    visits = [
        [
            {"ward": random.choice([*"abc"]).item(), "days": int(random.integers(30))}
            for _ in range(n)
        ]
        for n in random.integers(5, size=count)
    ]
    long_stay = [any(v["ward"] == "a" and v["days"] > 20 for v in each) for each in visits]
    return {"codes": codes, "visits": visits}, np.array(["C7" in c for c in codes]) | long_stay


@pytest.mark.parametrize("search", [mdl.learn, mdl.risk, mdl.shortest])
def test_a_law_is_learned_saved_explained_and_reported(search, tmp_path):
    (X, y), (new, truth) = patients(0), patients(1)
    search(X, y, effort=0.3, test=0.2, output=tmp_path / "m.json")
    model = mdl.load(tmp_path / "m.json")
    assert (model.predict(new) == truth).all()
    assert 'codes has "C7"' in model.program
    assert "C88" not in (tmp_path / "m.json").read_text()
    row = {"codes": [["C7"]], "visits": [[]]}
    assert 'codes has "C7" (codes is ["C7"])' in model.explain(row)[0]
    assert model.reasons(row)[0, 0] == "codes"
    assert mdl.drift(model, new).shift in ("small", "within chance")
    assert "visits" in report(model, new, truth)
    for to, dialect in (("sql", "sqlite"), ("sql", "spark"), ("excel", None)):
        with pytest.raises(ProgramError, match=f"{dialect or 'Excel'}: .* holds lists"):
            export(model, to, dialect)


def test_a_released_grammar_says_that_it_passes_over_lists(caplog):
    assert mdl.learn(*patients(0, 50), grammar="trees").tests == 0
    assert "no test of a list's items" in caplog.text


def test_drift_sees_a_change_in_the_items():
    (X, y), (new, _) = patients(0), patients(1)
    model = mdl.learn(X, y, effort=0.05)
    new["codes"] = [[*codes, "C7"] for codes in new["codes"]]
    found = mdl.drift(model, new).columns
    assert (found["codes"].shift, found["visits"].shift) == ("large", "small")


def test_blank_cells_and_absent_records_are_missing():
    assert answers("l is missing", [{"l": ""}, {"l": ["a"]}]) == "yn"
    model = mdl.shortest([{"h": {"town": "Ayr"}}, {"h": {"town": "Ely"}}, {"h": None}], [1, 0, 0])
    assert model.predict([{"h": None}]).tolist() == [0]
    with pytest.raises(DataError, match="only an input may hold lists, and then in every cell"):
        mdl.read_table({"l": [["a"], "a"]}, [0, 1])


def test_a_saved_model_finds_nothing_unseen_in_fields_that_it_does_not_use(tmp_path):
    pets = ([{"age": n % 9, "kind": "ab"[n % 2], "grams": 50 + n}] for n in range(200))
    rows = [{"pets": own, "y": "old" if own[0]["age"] > 4 else "young"} for own in pets]
    program = 'if some pets have (age > 4) then "old" else "young"'
    mdl.score(program, rows, target="y", output=tmp_path / "m.json")
    assert mdl.drift(tmp_path / "m.json", rows).columns["pets"].unseen == 0
    with pytest.raises(mdl.MdlError, match="CSV cannot hold the lists in 'pets'"):
        mdl.learn(rows, target="y", test=0.5, test_output=tmp_path / "held.csv")


@pytest.mark.parametrize(
    ("condition", "labels"),
    [
        ('codes has "a"', ["true", "false", "false"]),
        ("number of codes > 0", ["true", "true", "false"]),
        ("some items have (price > 1)", ["false", "true", "false"]),
        ("sum of price in items <= 0.3", ["true", "false", "true"]),
        ('hour of at > 12 and weekday of at != "Monday"', ["false", "true", "true", "false"]),
    ],
)
def test_an_options_condition_may_test_lists_and_parts_of_dates(condition, labels):
    times = ["2024-01-01 13:00", "2024-01-02 13:00", "2024-01-03 23:30", "2024-01-04 08:00"]
    rows = [order | {"at": at, "y": "u"} for order, at in zip(ORDERS, times, strict=True)]
    table = mdl.read_table(rows, target=condition)
    assert table.labels.tolist() == labels
    assert len(table.schema.ignored) == 1
    rows.append(rows[0] | {"y": "v"})
    for source in (rows, mdl.read_table(rows, target="y")):
        by = mdl.score('"u"', source, target="y", by=condition).by
        assert by["true"].rows == [*labels, labels[0]].count("true")
