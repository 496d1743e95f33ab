"""The report: one HTML page that loads nothing and runs nothing."""

from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from mdl.data.amounts import Amounts
from mdl.data.features import seen_as
from mdl.data.files import FileOptions
from mdl.data.notices import notify, recorded_notices
from mdl.errors import check_type
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.text.chances import (
    chance_source,
    cutoff_line,
    cutoff_table,
    interval_table,
)
from mdl.evaluation.text.contrasts import comparison_note, comparison_table, subgroup_table
from mdl.evaluation.text.summary import amount_lines, rate_table
from mdl.evaluation.text.wording import counted
from mdl.evaluation.unseen_cells import unseen_cells
from mdl.export.page.chances import calibration_plot, cutoffs, decision_curve, roc_curve
from mdl.export.page.columns import column_plots
from mdl.export.page.errors import certificate, confusion
from mdl.export.page.frontier import frontier
from mdl.export.page.headline import headline
from mdl.export.page.markup import Content, Markup, element, text_grid
from mdl.export.page.program import codeword, program_table
from mdl.language.program import ColumnRef
from mdl.language.tokens import spell
from mdl.model.model import Model
from mdl.model.result import GIVEN
from mdl.model.scoring import Asked, scored, table_for
from mdl.model.sources import Given
from mdl.model.text.summary import asked_lines, fold_lines, guard_lines, split_line
from mdl.reading.sources import Source

_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
)


def report(
    model: Model,
    X: Any,
    y: Any = None,
    *,
    count: str | None = None,
    weight: Any = None,
    group: Any = None,
    independent: bool = False,
    holdout: bool = False,
    cutoff: Mapping[Any, float] | None = None,
    by: str | None = None,
    against: Model | str | Path | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
) -> str:
    """The model's record on some labelled rows, as a page of HTML.

    The keywords are as for `score`. Without `holdout`, the page judges a model by the rows
    that were held out when it was learned, if any were.
    """
    check_type("model", model, Model, "a Model, as `learn` or `load` gives")
    amounts = Amounts(count, weight, group, independent)
    opened = Source(X, y, amounts=amounts, file=FileOptions(encoding, sheet, header_row)).kept_open(
        model.schema
    )
    with recorded_notices() as notices:
        table = table_for(model, opened)
        asked = Asked(holdout, cutoff, by, against, model.grammar.user_functions)
        evaluation = scored(
            Given(model.grammar, model.tree, model), opened, table, model.delta, asked
        )
        table = seen_as(table, model.training.schema)
        notify(*unseen_cells(model.training, table.rows, model.profiles))
    judged, holdout = evaluation, bool(evaluation.holdout)
    name = Path(X).name if isinstance(X, str | Path) and X != "-" else "this table"
    source = given = (
        f"the {counted(evaluation.rows, 'held-out row' if holdout else 'row')} of {name}"
    )
    if model.test and not holdout:
        judged = model.test.with_cutoff(cutoff)
        source = f"the {counted(model.test.rows, 'held-out row')}"
    notices = [*dict.fromkeys([*model.notices, *table.notices, *notices])]
    plots = [*column_plots(evaluation, table, given)]
    target = spell(ColumnRef(model.schema.target))
    style = Markup(files(__package__).joinpath("page.css").read_text(encoding="utf-8"))
    main = element(
        "main",
        element("header", element("h1", "A program for ", element("code", target))),
        headline(judged, source),
        _section("Notices", _paragraphs(notices)) if notices else "",
        _section("Program", _program(model, evaluation, judged, given, source)),
        _section("Points by column", plots) if plots else "",
        _evidence(judged, source),
        _contrasts(evaluation, given),
        _section("Cross-validation", _paragraphs(fold_lines(model))) if model.folds else "",
        _section("Certificate", [certificate(evaluation), element("p.note", f"On {given}.")]),
        "" if model.objective == GIVEN else _section("Frontier", frontier(model)),
        _section("What each bit pays for", codeword(model)),
    )
    head = element("head", _HEAD, element("title", f"mdl: {target}"), element("style", style))
    page = element("html", head, element("body", main), lang="en")
    # In ASCII the page survives whatever encoding a shell's redirection gives it.
    return f"<!DOCTYPE html>\n{page}\n".encode("ascii", "xmlcharrefreplace").decode()


def _section(title: str, content: Content) -> Markup:
    return element("section", element("h2", title), content)


def _paragraphs(texts: Iterable[str]) -> Iterator[Markup]:
    return (element("p", text) for text in texts)


def _program(
    model: Model, evaluation: Evaluation, judged: Evaluation, source: str, judged_source: str
) -> Iterator[Content]:
    parts = [element("div", program_table(evaluation))]
    if bands := judged.band_table():
        parts.append(element("div", text_grid(bands), element("p.note", f"On {judged_source}.")))
    yield element("div.pair" if len(parts) > len(evaluation.tree.branches) else "div.stack", parts)
    weights = [
        f"{spell(label)} {weight:,}" for label, weight in (model.class_weights or {}).items()
    ]
    terms = [cutoff_line(evaluation)] if evaluation.cutoff else []
    terms += [f"Class weights: {', '.join(weights) or 'none'}", *guard_lines(model)]
    terms += asked_lines(model) + [split_line(model)] * bool(model.test_where)
    terms += amount_lines(evaluation)
    if (model.count_column, model.row_weights) != (evaluation.count_column, evaluation.row_weights):
        terms += (f"In training: {line}" for line in amount_lines(model.training))
    terms.append(f"{counted(evaluation.bits, 'bit')}, with counts from {source}")
    yield element("p.terms", (f"{term}. " for term in terms))


def _contrasts(evaluation: Evaluation, source: str) -> Iterator[Markup]:
    if table := subgroup_table(evaluation):
        yield _section("Subgroups", [text_grid(table), element("p.note", f"On {source}.")])
    if table := comparison_table(evaluation):
        note = element("p.note", f"{comparison_note(evaluation)}.")
        yield _section("Challenger", [text_grid(table), note])


def _evidence(evaluation: Evaluation, source: str) -> Iterator[Markup]:
    kind = "Each interval is approximate, and holds on its own."
    kind = kind if evaluation.intervals else "Only held-out rows give intervals."
    note = element("p.note", f"On {source}{chance_source(evaluation)}. {kind}")
    fit = _section("Ranking and calibration", [text_grid(interval_table(evaluation)), note])
    if evaluation.positive and evaluation.label_counts.keys() == {*evaluation.schema.labels}:
        curve = _section("ROC curve", roc_curve(evaluation, source))
        yield element(
            "div.pair", curve, _section("Calibration", calibration_plot(evaluation, source))
        )
        yield element(
            "div.pair", fit, _section("Decision curve", decision_curve(evaluation, source))
        )
    else:
        yield fit
    if cutoff_table(evaluation):
        yield _section("Cut-offs", cutoffs(evaluation, source))
    where = element("p.note", f"On {source}.")
    yield element(
        "div.pair",
        _section("Confusion matrix", confusion(evaluation)),
        _section("Precision and recall", [text_grid(rate_table(evaluation)), where]),
    )
