"""The commands that put a program to use: `predict`, `score`, `export` and `report`."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

from mdl.cli import options
from mdl.cli.options import option
from mdl.cli.terminal import deliver, emit, emit_json
from mdl.errors import MdlError

if TYPE_CHECKING:
    from mdl.data.table import Table
    from mdl.model.model import Model
    from mdl.model.scoring import Score

_WIDEST_MATRIX = 20


def predict(
    model_file: options.ModelFile,
    data: options.Data,
    explain: Annotated[
        bool, Option("--explain", help="Add the number and the line of the branch that answered.")
    ] = False,
    objective: options.Pick = None,
    primitives: options.Primitives = None,
    output: options.Output = None,
) -> None:
    """Write a prediction for each row, as CSV."""
    from mdl.data.files import read_rows
    from mdl.data.notices import notify
    from mdl.language.lines import branch_lines
    from mdl.model.scoring import answer

    model = _open(model_file, primitives, objective, output, data)
    rows, notices = read_rows(data, model.schema, model.tree.columns)
    notify(*notices)
    branches, answers = answer(model.tree, rows, model.grammar)
    header, cells = "prediction", [_csv_line([text]) for text in answers.values]
    lines = [cells[code] for code in answers.codes.tolist()]
    if explain:
        header += ",branch,rule"
        rules = [
            _csv_line([str(branch + 1), text.strip()])
            for text, branch in branch_lines(model.tree, model.grammar)
            if branch is not None
        ]
        lines = [f"{line},{rules[at]}" for line, at in zip(lines, branches.tolist(), strict=True)]
    deliver("\n".join([header, *lines]), output)


def score(
    program: options.Program,
    data: options.Data,
    target: options.Target = None,
    ignore: options.Ignore = None,
    schema: options.Schema = None,
    grammar: options.Grammar = None,
    primitives: options.Primitives = None,
    objective: options.Pick = None,
    delta: options.Delta = None,
    as_json: options.Json = False,
) -> None:
    """Give a program's errors, bits and certificate."""
    from mdl.cli.records import score_record
    from mdl.data.notices import notify
    from mdl.model import scoring, sources, summary
    from mdl.model.primitives_file import functions_of

    functions = functions_of(primitives)
    found = sources.read_program(program, functions)
    language = sources.grammar_for(grammar, functions, found)
    if isinstance(found, str):
        if objective is not None:
            raise MdlError("--objective picks from a model's frontier, and this is no model file")
        tree = language.parse(found)
        result = scoring.score(
            tree, sources.table_in(data, target, ignore, schema), language, delta
        )
    else:
        if schema is not None or grammar is not None:
            raise MdlError("a model brings its own schema and grammar; leave out those options")
        found = found if objective is None else found.choose(objective)
        result = scoring.score(found, _table_for(found, data, target, ignore), delta=delta)
    notify(*result.notices)
    if as_json:
        emit_json(score_record(result) | {"class_certificates": result.class_certificates})
        return
    by_class = not isinstance(found, str) and found.class_weights is not None
    emit([*summary.program_lines(result, language), "", *summary.score_lines(result, by_class)])
    emit(["", *summary.aligned([*_confusion(result)], "<" + ">" * _WIDEST_MATRIX)])


def export(
    model_file: options.ModelFile,
    to: Annotated[str, option("--to", "FORMAT", "sql, python or mermaid.")],
    dialect: Annotated[
        str, option("--dialect", "NAME", "For SQL: sqlite (default), duckdb or postgres.")
    ] = "sqlite",
    objective: options.Pick = None,
    primitives: options.Primitives = None,
    output: options.Output = None,
) -> None:
    """Write the program as SQL, as Python or as a diagram."""
    import mdl.export

    model = _open(model_file, primitives, objective, output)
    deliver(mdl.export.export(model, to, dialect), output)


def report(
    model_file: options.ModelFile,
    data: options.Data,
    objective: options.Pick = None,
    primitives: options.Primitives = None,
    output: options.Output = None,
) -> None:
    """Write a one-file HTML report of a model on a table."""
    import mdl.export

    model = _open(model_file, primitives, objective, output, data)
    deliver(mdl.export.report(model, _table_for(model, data)), output)


def _open(
    path: str, primitives: str | None, objective: str | None, output: str | None, *inputs: str
) -> "Model":
    from mdl.model.atomic import check_writable
    from mdl.model.model import load

    if output is not None:
        check_writable(output, [path, primitives, *inputs])
    model = load(path, primitives)
    return model if objective is None else model.choose(objective)


def _table_for(
    model: "Model", data: str, target: str | None = None, ignore: list[str] | None = None
) -> "Table":
    from mdl.data.files import read_table
    from mdl.data.notices import notify

    needed = model.tree.columns
    table = read_table(data, target=target, ignore=ignore or (), schema=model.schema, only=needed)
    notify(*table.notices)
    return table


def _csv_line(cells: Iterable[str]) -> str:
    from mdl.export import spreadsheet_safe

    line = io.StringIO()
    csv.writer(line).writerow(map(spreadsheet_safe, cells))
    return line.getvalue().removesuffix("\r\n")


def _confusion(result: "Score") -> Iterator[list[str]]:
    """The matrix; with too many labels for that, its cells that are not zero."""
    from mdl.language.tokens import spell

    matrix = result.confusion
    answers = sorted(set(matrix).union(*matrix.values()))
    if len(answers) <= _WIDEST_MATRIX:
        yield ["label \\ predicted", *map(spell, answers)]
        for label, row in matrix.items():
            yield [spell(label), *(str(row[answer]) for answer in answers)]
        return
    yield ["label", "predicted", "rows"]
    for label, row in matrix.items():
        yield from ([spell(label), spell(answer), str(row[answer])] for answer in sorted(row))
