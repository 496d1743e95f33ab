"""The commands that put a program to use: `predict`, `score`, `export` and `report`."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import mdl
from mdl.cli import options
from mdl.cli.options import option
from mdl.cli.records import evaluation_record
from mdl.cli.terminal import deliver, emit, emit_json
from mdl.errors import MdlError
from mdl.model.files.atomic import check_writable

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
    cutoff: options.Cutoff = None,
    objective: options.Pick = None,
    output: options.Output = None,
    **keywords: Any,
) -> None:
    """Write a prediction for each row, as CSV."""
    from mdl.export.predictions import predictions_csv

    model = _open(model_file, keywords, objective, output, data)
    evaluation = model.training.with_cutoff(_cutoff(cutoff))
    rows = model.inputs(data, **keywords)
    deliver(
        predictions_csv(evaluation, rows, probabilities or unweighted, explain, not unweighted),
        output,
    )


@options.takes(*options.TABLE, *options.AMOUNTS, *options.LANGUAGE, "delta")
def score(
    program: options.Program,
    data: options.Data,
    objective: options.Pick = None,
    holdout: options.Holdout = False,
    cutoff: options.Cutoff = None,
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
        model = resolve(program, None, keywords.pop("primitives", None)).model
        if model is None:
            raise MdlError("--objective picks from a model's frontier, and this is no model file")
        source = model.choose(objective)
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
    to: Annotated[str, option("--to", "FORMAT", "sql, python or mermaid.")],
    dialect: Annotated[
        str | None, option("--dialect", "NAME", "For SQL: sqlite (default), duckdb or postgres.")
    ] = None,
    probability: Annotated[
        str | None, option("--probability", "LABEL", "For SQL or Python: give this label's chance.")
    ] = None,
    unweighted: options.Unweighted = False,
    cutoff: options.Cutoff = None,
    objective: options.Pick = None,
    output: options.Output = None,
    **keywords: Any,
) -> None:
    """Write the program as SQL, as Python or as a diagram."""
    model = _open(model_file, keywords, objective, output)
    text = mdl.export.export(
        model, to, dialect, probability=probability, weighted=not unweighted, cutoff=_cutoff(cutoff)
    )
    deliver(text, output)


@options.takes(*options.FILE, *options.AMOUNTS, "primitives")
def report(
    model_file: options.ModelFile,
    data: options.Data,
    objective: options.Pick = None,
    holdout: options.Holdout = False,
    cutoff: options.Cutoff = None,
    output: options.Output = None,
    **keywords: Any,
) -> None:
    """Write a one-file HTML report of a model on a table."""
    model = _open(model_file, keywords, objective, output, data)
    page = mdl.export.report(model, data, holdout=holdout, cutoff=_cutoff(cutoff), **keywords)
    deliver(page, output)


def _open(
    path: str, keywords: dict[str, Any], objective: str | None, output: str | None, *inputs: str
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
