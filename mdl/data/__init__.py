"""Tables, and the schemas that describe them."""

from mdl.data.files import read_rows, read_table
from mdl.data.memory import label_values, rows_from, table_from
from mdl.data.schema import READINGS, Column, Schema
from mdl.data.schema_file import read_schema, schema_from_dict, schema_to_dict, schema_to_toml
from mdl.data.table import Cells, Rows, Table, Words

__all__ = [
    "READINGS",
    "Cells",
    "Column",
    "Rows",
    "Schema",
    "Table",
    "Words",
    "label_values",
    "read_rows",
    "read_schema",
    "read_table",
    "rows_from",
    "schema_from_dict",
    "schema_to_dict",
    "schema_to_toml",
    "table_from",
]
