"""The forms in which a model's program can be written."""

from collections.abc import Mapping
from typing import Any

from mdl.data.labels import listed_label
from mdl.data.notices import by_remark, notify
from mdl.errors import MdlError, check_name, check_type
from mdl.export.excel.workbook import to_excel
from mdl.export.mermaid import to_mermaid
from mdl.export.python import to_python
from mdl.export.sql import to_sql
from mdl.export.translation import Wanted, source_columns
from mdl.export.transpiled import TRANSPILED
from mdl.model.model import Model

FORMATS = ("sql", "python", "mermaid", "excel")


def export(
    model: Model,
    to: str,
    dialect: str | None = None,
    *,
    probability: object = None,
    weighted: bool = True,
    cutoff: Mapping[Any, float] | None = None,
    points: bool = False,
) -> Any:
    """The program as an SQL expression, a Python function, a Mermaid flowchart or a workbook.

    The workbook comes as bytes, and the others as text. With `probability`, a label, SQL and Python
    give that label's chance, and with `points` a card's total. `weighted` is as for
    `Model.predict_proba`, and `cutoff` as for `Model.predict`.
    """
    check_type("model", model, Model, "a Model, as `learn` or `load` gives")
    check_name("export format", to, FORMATS)
    if dialect is not None and to != "sql":
        raise MdlError(f"only SQL has dialects; leave that out for {to}")
    if probability is not None and to not in ("sql", "python"):
        raise MdlError(f"only SQL and Python can give a probability; leave that out for {to}")
    if points:
        _check_points(model, to, probability is not None or cutoff is not None)
    if probability is not None and cutoff is not None:
        raise MdlError("an export gives either a probability or the answer at a cutoff, not both")
    evaluation, schema, grammar = (
        model.training.with_cutoff(cutoff),
        model.training.schema,
        model.grammar,
    )
    label = None if probability is None else listed_label(probability, schema.labels)
    if label is None and not weighted:
        raise MdlError("only a probability can be unweighted; name the label whose chance you want")
    shifts = [] if label is None else evaluation.shift_notices(weighted)
    notify(*shifts)
    wanted = Wanted(
        label, evaluation.cutoff, None if weighted else evaluation.weights, bool(shifts), points
    )
    tree = evaluation.exported(label, weighted)
    match to:
        case "sql":
            dialect = "sqlite" if dialect is None else dialect
            text = to_sql(tree, schema, grammar, dialect, wanted)
            notify(*_types_needed(model, dialect))
            return "/* The weighted chance. */\n" * wanted.is_shifted + text
        case "python":
            return to_python(tree, schema, grammar, wanted)
        case "excel":
            return to_excel(evaluation)
    return to_mermaid(evaluation)


def _check_points(model: Model, to: str, gives_other: bool) -> None:
    if not model.tree.has_heading:
        raise MdlError("a rule has no points; `mdl risk` finds a card that has")
    if to not in ("sql", "python"):
        raise MdlError(f"only SQL and Python can give the points alone; leave that out for {to}")
    if gives_other:
        raise MdlError("an export gives one value, so points go with no probability or cutoff")
    if (labels := len(model.schema.labels)) != 2:
        raise MdlError(f"a card has one total only with two labels, and there are {labels:,}")


def _types_needed(model: Model, dialect: str) -> list[str]:
    """SQLite compares text with a number or a date without complaint, and gets it wrong."""
    types = {
        "number": "the SQL needs INTEGER or REAL cells, with NULL where one is missing; "
        "SQLite's .import makes text, which gives wrong answers",
        "date": "the SQL needs cells written as 2024-01-31; others count as missing",
    }
    columns = source_columns(model.tree, model.training.schema)
    remarks = [(c.name, types[c.kind]) for c in columns if c.kind in types and dialect == "sqlite"]
    zones = (
        "the cells have several time zones, which a timestamp loses, so the SQL needs them as text"
    )
    remarks += [(c.name, zones) for c in columns if c.stored == "zones"]
    if dialect in ("duckdb", "postgres"):
        fixed = (
            "a timestamp loses its offset from UTC and gets that of the training rows; if the "
            "offset changes, as in summer time, hold the cells as text"
        )
        remarks += [(c.name, fixed) for c in columns if c.stored.startswith(("zone +", "zone -"))]
    if dialect in TRANSPILED:
        typed = "the SQL needs cells of a numeric or a date type, with NULL where one is missing"
        clock = "the SQL takes the day as the engine shows it, so set the session's time zone"
        remarks += [(c.name, typed) for c in columns if c.stored == "spelled"]
        remarks += [(c.name, clock) for c in columns if c.stored.startswith("zone ")]
    return by_remark(remarks)
