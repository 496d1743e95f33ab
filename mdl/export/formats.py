"""The forms in which a model's program can be written."""

from mdl.data.notices import by_remark, notify
from mdl.errors import MdlError, check_name, check_type
from mdl.export.mermaid import to_mermaid
from mdl.export.python import to_python
from mdl.export.sql import to_sql
from mdl.model.model import Model

FORMATS = ("sql", "python", "mermaid")


def export(model: Model, to: str, dialect: str | None = None) -> str:
    """The program as an SQL expression, a Python function or a Mermaid flowchart."""
    check_type("model", model, Model, "a Model, as `learn` or `load` gives")
    check_name("export format", to, FORMATS)
    if dialect is not None and to != "sql":
        raise MdlError(f"only SQL has dialects; leave that out for {to}")
    match to:
        case "sql":
            dialect = "sqlite" if dialect is None else dialect
            text = to_sql(model.tree, model.schema, model.grammar, dialect)
            notify(*_types_needed(model, dialect))
            return text
        case "python":
            return to_python(model.tree, model.schema, model.grammar)
    return to_mermaid(model.training)


def _types_needed(model: Model, dialect: str) -> list[str]:
    """SQLite compares text with a number or a date without complaint, and gets it wrong."""
    types = {
        "number": "the SQL needs INTEGER or REAL cells, with NULL where one is missing; "
        "SQLite's .import makes text, which gives wrong answers",
        "date": "the SQL needs cells written as 2024-01-31; others count as missing",
    }
    columns = map(model.schema.column, dict.fromkeys(model.tree.columns))
    remarks = ((column.name, types[column.kind]) for column in columns if column.kind in types)
    return by_remark(remarks) if dialect == "sqlite" else []
