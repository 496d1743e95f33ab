"""The forms in which a model's program can be written."""

from mdl.errors import check_name
from mdl.export.mermaid import to_mermaid
from mdl.export.python import to_python
from mdl.export.sql import to_sql
from mdl.model.model import Model

FORMATS = ("sql", "python", "mermaid")


def export(model: Model, to: str, dialect: str = "sqlite") -> str:
    """The program as an SQL expression, a Python function or a Mermaid flowchart."""
    check_name("export format", to, FORMATS)
    match to:
        case "sql":
            return to_sql(model.tree, model.schema, model.grammar, dialect)
        case "python":
            return to_python(model.tree, model.schema, model.grammar)
    return to_mermaid(model.training)
