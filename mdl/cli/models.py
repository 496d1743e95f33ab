"""The commands that put a program to use: `predict`, `score`, `export`, `report` and `drift`."""

import re
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import mdl
from mdl.cli import options
from mdl.cli.options import option
from mdl.cli.records import evaluation_record
from mdl.cli.terminal import deliver, emit, emit_json
from mdl.errors import MdlError
from mdl.model.files.atomic import check_writable, write_file

if TYPE_CHECKING:
    from mdl.model.model import Model


@options.takes(*options.FILE, "primitives")
def predict(
    model_file: options.ModelFile,
    data: options.Data,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add each label's chance, as p_LABEL.")
    ] = False,
    unweighted: options.Unweighted = False,
    explain: Annotated[
        bool, Option("--explain", help="Add the branch that answered, and each row's reasons.")
    ] = False,
    points: options.Points = False,
    reasons: Annotated[
        int | None, option("--reasons", "K", "Add the K columns that raise each row's risk most.")
    ] = None,
    copy: Annotated[
        list[str] | None, option("--copy", "COLUMN", "Carry a column through. May be repeated.")
    ] = None,
    cutoff: options.Cutoff = None,
    objective: options.Pick = None,
    output: Annotated[
        str | None, option("--output", "FILE", "Write to a .csv, .parquet or .jsonl file.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Write JSON Lines.")] = False,
    **keywords: Any,
) -> None:
    """Write a prediction for each row, as CSV."""
    from mdl.data.files import FileOptions
    from mdl.data.writing import batch_bytes, format_of
    from mdl.model.arguments import names_in
    from mdl.model.large.streams import ahead, batches_for
    from mdl.reading.sources import Source

    if (form := format_of(output)) == "parquet" and as_json:
        raise MdlError("--json writes JSON Lines, so it goes with no .parquet file")
    model = _open(model_file, keywords, objective, output, data)
    keywords |= {"probabilities": probabilities, "weighted": not unweighted, "explain": explain}
    keywords |= {"points": points, "reasons": reasons, "copy": copy, "cutoff": _cutoff(cutoff)}
    file = FileOptions(*(keywords.pop(name, None) for name in options.FILE))
    batches = batches_for(model, Source(data, file=file), names_in(copy))
    answers = ahead(batches, lambda batch: mdl.export.predictions(model, batch.X, **keywords))
    with closing(answers) as tables:
        parts = batch_bytes(tables, "jsonl" if as_json else form)
        if output is not None:
            write_file(output, parts)
        for part in parts:
            deliver(part, None)


@options.takes(*options.TABLE, *options.AMOUNTS, *options.LANGUAGE, "delta")
def score(
    program: options.Program,
    data: options.Data,
    objective: options.Pick = None,
    holdout: options.Holdout = False,
    cutoff: options.Cutoff = None,
    by: options.By = None,
    against: options.Against = None,
    output: Annotated[
        str | None, option("--output", "FILE", "Save the program as a model, to predict or export.")
    ] = None,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Give a program's errors, chances, cut-offs, bits and certificate."""
    from mdl.model.sources import resolve

    source: str | Model = program
    if objective is not None:
        model = resolve(program, None, keywords.get("primitives")).model
        if model is None:
            raise MdlError("--objective picks from a model's frontier, and this is no model file")
        source = model.choose(objective)
    keywords |= {"by": by, "against": against}
    evaluation = mdl.score(
        source, data, holdout=holdout, cutoff=_cutoff(cutoff), output=output, **keywords
    )
    if as_json:
        emit_json(evaluation_record(evaluation))
    else:
        emit([str(evaluation)])


@options.takes("primitives")
def export(
    model_file: options.ModelFile,
    to: Annotated[str, option("--to", "FORMAT", "sql, python, mermaid or excel.")],
    dialect: Annotated[
        str | None,
        option(
            "--dialect",
            "NAME",
            "sqlite (default), duckdb, postgres, spark, mysql, bigquery, snowflake or tsql.",
        ),
    ] = None,
    probability: Annotated[
        str | None, option("--probability", "LABEL", "For SQL or Python: give this label's chance.")
    ] = None,
    points: options.Points = False,
    unweighted: options.Unweighted = False,
    cutoff: options.Cutoff = None,
    objective: options.Pick = None,
    output: options.Output = None,
    **keywords: Any,
) -> None:
    """Write the program as SQL, Python, a diagram or a workbook."""
    if to == "excel" and not str(output).lower().endswith(".xlsx"):
        raise MdlError("a workbook needs a file: add --output NAME.xlsx")
    model = _open(model_file, keywords, objective, output)
    text = mdl.export.export(
        model,
        to,
        dialect,
        probability=probability,
        weighted=not unweighted,
        cutoff=_cutoff(cutoff),
        points=points,
    )
    deliver(text, output)


@options.takes(*options.FILE, *options.AMOUNTS, "primitives")
def report(
    model_file: options.ModelFile,
    data: options.Data,
    objective: options.Pick = None,
    holdout: options.Holdout = False,
    cutoff: options.Cutoff = None,
    by: options.By = None,
    against: options.Against = None,
    output: options.Output = None,
    **keywords: Any,
) -> None:
    """Write a one-file HTML report of a model on a table."""
    model = _open(model_file, keywords, objective, output, data, against)
    keywords |= {"by": by, "against": against}
    page = mdl.export.report(model, data, holdout=holdout, cutoff=_cutoff(cutoff), **keywords)
    deliver(page, output)


@options.takes(*options.FILE, "count", "primitives")
def drift(
    model_file: options.ModelFile,
    data: options.Data,
    objective: options.Pick = None,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Compare new rows, which need no labels, with the training rows."""
    found = mdl.drift(_open(model_file, keywords, objective, None), data, **keywords)
    if as_json:
        emit_json(vars(found))
    else:
        emit([str(found)])


def _open(
    path: str,
    keywords: dict[str, Any],
    objective: str | None,
    output: str | None,
    *inputs: str | None,
) -> "Model":
    primitives = keywords.pop("primitives", None)
    if output is not None:
        check_writable(output, [path, primitives, *inputs])
    model = mdl.load(path, primitives)
    return model if objective is None else model.choose(objective)


def _cutoff(text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    label, _, chance = text.rpartition("=")
    with suppress(ValueError):
        if label:
            return {label.strip(): float(re.sub("%$", "e-2", chance))}
    raise MdlError(f"--cutoff takes LABEL=CHANCE, as in bad=0.1; not {text!r}")
