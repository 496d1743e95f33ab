"""The report: one HTML page that loads nothing and runs nothing."""

from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from mdl.data.amounts import Amounts
from mdl.data.sources import Source
from mdl.errors import check_type
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.text.chances import chance_source, cutoff_line, cutoff_table
from mdl.evaluation.text.summary import amount_lines, new_rows, rate_table
from mdl.evaluation.text.wording import confidence, counted, percent, percent_up
from mdl.export.page.chances import calibration_plot, cutoffs, roc_curve
from mdl.export.page.errors import certificate, confusion
from mdl.export.page.frontier import frontier
from mdl.export.page.markup import Content, Markup, element, text_grid
from mdl.export.page.program import codeword, program_table
from mdl.language.program import ColumnRef
from mdl.language.tokens import spell
from mdl.model.model import Model
from mdl.model.result import GIVEN
from mdl.model.scoring import score, table_for
from mdl.model.text.summary import asked_lines, fold_lines, guard_lines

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
    encoding: str | None = None,
    sheet: str | None = None,
) -> str:
    """The model's record on some labelled rows, as a page of HTML.

    The keywords are as for `score`. Without `holdout`, the page judges a model by the rows
    that were held out when it was learned, if any were.
    """
    check_type("model", model, Model, "a Model, as `learn` or `load` gives")
    amounts = Amounts(count, weight, group, independent)
    table = table_for(model, Source(X, y, amounts=amounts, encoding=encoding, sheet=sheet))
    judged = evaluation = score(model, table, holdout=holdout, cutoff=cutoff)
    holdout = bool(evaluation.holdout)
    name = Path(X).name if isinstance(X, str | Path) and X != "-" else "this table"
    source = given = (
        f"the {counted(evaluation.rows, 'held-out row' if holdout else 'row')} of {name}"
    )
    if model.test and not holdout:
        judged = model.test.with_cutoff(cutoff)
        source = f"the {counted(model.test.rows, 'held-out row')}"
    target = spell(ColumnRef(model.schema.target))
    style = Markup(files(__package__).joinpath("page.css").read_text(encoding="utf-8"))
    main = element(
        "main",
        element("header", element("h1", "A program for ", element("code", target))),
        _figures(judged, source),
        _section("Program", _program(model, evaluation, given)),
        _evidence(judged, source),
        _section("Cross-validation", _paragraphs(fold_lines(model))) if model.folds else "",
        _section("Certificate", [certificate(evaluation), element("p.note", f"On {given}.")]),
        "" if model.objective == GIVEN else _section("Frontier", frontier(model)),
        _section("How the table was read", _paragraphs(table.notices)) if table.notices else "",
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


def _figures(evaluation: Evaluation, source: str) -> Markup:
    measure = "weighted error" if evaluation.is_weighted else "wrong"
    figures = [
        (f"{evaluation.weighted_error:.1%} {measure}", f"{evaluation.errors:,} wrong of {source}"),
        (
            f"{evaluation.baseline:.1%} {measure}",
            "the baseline: the best label alone, on those rows",
        ),
    ]
    if evaluation.cutoff:
        # A cut-off gives up errors for recall, so errors would make it look like a failure.
        label = evaluation.cutoff.label
        share = percent(evaluation.label_counts[label] / evaluation.rows)
        figures = [
            (f"{percent(evaluation.recall.get(label))} recall", f"of {spell(label)}, on {source}"),
            (f"{percent(evaluation.precision.get(label))} precision", f"the baseline is {share}"),
        ]
    if evaluation.auc is not None:
        fit = f"log loss {evaluation.log_loss:.3f}, Brier score {evaluation.brier:.3f}"
        figures.append((f"AUC {evaluation.auc:.3f}", fit + chance_source(evaluation)))
    bound, kind = evaluation.holdout_bound, "by the held-out rows"
    if bound is None:
        bound, kind = evaluation.certificate, "by the certificate; no rows were held out"
    sure = f"of {new_rows(evaluation)} wrong, with {confidence(evaluation.delta)}, {kind}"
    figures.append((f"at most {percent_up(bound)}", sure))
    tiles = (element("p", element("strong", figure), text) for figure, text in figures)
    return element("div.figures", tiles)


def _program(model: Model, evaluation: Evaluation, source: str) -> Iterator[Content]:
    parts = [element("div", program_table(evaluation))]
    if bands := evaluation.band_table():
        parts.append(text_grid(bands))
    yield element("div.pair" if len(parts) > len(evaluation.tree.branches) else "div.stack", parts)
    weights = [
        f"{spell(label)} {weight:,}" for label, weight in (model.class_weights or {}).items()
    ]
    terms = [cutoff_line(evaluation)] if evaluation.cutoff else []
    terms += [f"Class weights: {', '.join(weights) or 'none'}", *guard_lines(model)]
    terms += asked_lines(model)
    terms += amount_lines(evaluation)
    if (model.count_column, model.row_weights) != (evaluation.count_column, evaluation.row_weights):
        terms += (f"In training: {line}" for line in amount_lines(model.training))
    terms.append(f"{counted(evaluation.bits, 'bit')}, with counts from {source}")
    yield element("p.terms", (f"{term}. " for term in terms))


def _evidence(evaluation: Evaluation, source: str) -> Iterator[Markup]:
    if evaluation.positive and evaluation.label_counts.keys() == {*evaluation.schema.labels}:
        yield element(
            "div.pair",
            _section("ROC curve", roc_curve(evaluation, source)),
            _section("Calibration", calibration_plot(evaluation, source)),
        )
    if cutoff_table(evaluation):
        yield _section("Cut-offs", cutoffs(evaluation, source))
    where = element("p.note", f"On {source}.")
    yield element(
        "div.pair",
        _section("Confusion matrix", confusion(evaluation)),
        _section("Precision and recall", [text_grid(rate_table(evaluation)), where]),
    )
