import json
from datetime import date

import pytest
from table_views import cells, content, told

from mdl.data.schema import PartialSchema
from mdl.data.schema_file import read_schema, schema_from_dict, schema_to_dict, schema_to_toml
from mdl.errors import DataError
from mdl.reading.sources import read_table

X = {
    "n": ["1.234", "2.5"],
    "when": ["31/01/2024", ""],
    'a "b".c': ["é\x7f\\", "😀"],
    "code": ["007", "1"],
    "flag": ["TRUE", "false"],
}
Y = ["no", "yes"]
TABLE = read_table(X, Y)
TOML = schema_to_toml(TABLE.schema)
DECLARED = TOML.replace("declared = false", "declared = true")


@pytest.fixture
def load(tmp_path):
    def load_schema(text):
        (tmp_path / "schema.toml").write_text(text, encoding="utf-8")
        return read_schema(tmp_path / "schema.toml")

    return load_schema


def test_round_trips_change_nothing(load):
    assert schema_from_dict(json.loads(json.dumps(schema_to_dict(TABLE.schema)))) == TABLE.schema
    assert content(read_table(X, Y, schema=load(TOML))) == content(TABLE)
    assert isinstance(load(schema_to_toml(load(DECLARED))), PartialSchema)


def test_changing_only_a_kind(load):
    edited = TOML.replace('kind = "number"', 'kind = "category"')
    edited = edited.replace('kind = "text"', 'kind = "number"').replace('"date"', '"text"')
    table = read_table(X, Y, schema=load(edited))
    assert table.schema.column("n").categories == ("1.234", "2.5")
    assert cells(table.rows, "code") == [7, 1]
    assert cells(table.rows, "when") == ["31/01/2024", ""]


def test_changing_only_a_reading_renews_the_range(load):
    edited = TOML.replace('kind = "number"', 'kind = "number"\nreading = "decimal-comma"')
    table = read_table(X, Y, schema=load(edited))
    assert cells(table.rows, "n") == [1234, None]
    assert table.schema.column("n").high == 1234


def test_a_wider_range_is_kept(load):
    table = read_table(X, Y, schema=load("[columns.n]\nlow = 0\nhigh = 10"))
    assert (table.schema.column("n").low, table.schema.column("n").high) == (0, 10)


def test_two_lines_resolve_an_ambiguous_column(load, write):
    schema = load('ignored = ["id"]\n[columns.d]\nreading = "month-first"')
    table = read_table(write("id,d,y\n1,01/02/2024,a\n"), schema=schema)
    assert cells(table.rows, "d") == [date(2024, 1, 2).toordinal()]
    assert table.schema.ignored == ("id",)


def test_rows_outside_a_declared_schema_are_named(load):
    schema = load(DECLARED)
    assert "outside" not in told(read_table(X, Y, schema=schema))
    table = read_table(X | {"n": [2, 3], "code": ["9", "1"]}, Y, schema=schema)
    assert table.schema == schema
    assert table.schema.declared
    assert "Column 'n': outside the declared schema in row 2." in table.notices
    assert "Column 'code': outside the declared schema in row 1." in table.notices


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("columns = [", "not valid TOML"),
        ('[columns.n]\nknid = "text"', "did you mean 'kind'"),
        ('[columns.n]\nkind = "integer"', "one of number"),
        ('[columns.m]\nkind = "text"', "no column 'm'"),
        ('declared = "yes"', "true or false"),
        (DECLARED.replace("high = 2.5\n", ""), "must give 'high'"),
        (DECLARED.replace('labels = ["no", "yes"]\n', ""), "must give 'labels'"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_faulty_files(load, text, cause):
    with pytest.raises(DataError, match=cause):
        read_table(X, Y, schema=load(text))


@pytest.mark.parametrize(
    "damage",
    [
        {"low": 9},
        {"low": float("nan")},
        {"high": 10**400},
        {"low": -1, "scale": "log"},
        {"decimals": True},
        {"reading": "day-first"},
        {"kind": ["number"]},
        {"name": "label"},
        {"alphabet": "ab"},
    ],
)
def test_damaged_columns(damage):
    stored = schema_to_dict(TABLE.schema)
    stored["columns"][0] |= damage
    with pytest.raises(DataError):
        schema_from_dict(stored)


@pytest.mark.parametrize("key", schema_to_dict(TABLE.schema))
@pytest.mark.parametrize("value", [None, 1, [1], {"a": 1}])
def test_damaged_schemas(key, value):
    with pytest.raises(DataError):
        schema_from_dict(schema_to_dict(TABLE.schema) | {key: value})
