"""The report: one HTML page that loads nothing and runs nothing."""

from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from mdl.data.amounts import Amounts
from mdl.errors import check_type
from mdl.export.page.chances import calibration_plot, cutoffs, roc_curve
from mdl.export.page.errors import certificate, confusion
from mdl.export.page.frontier import frontier
from mdl.export.page.markup import Content, Markup, element, text_grid
from mdl.export.page.program import codeword, program_table
from mdl.language.program import ColumnRef
from mdl.language.tokens import spell
from mdl.model.measure import Score
from mdl.model.model import Model
from mdl.model.result import GIVEN
from mdl.model.scoring import score, table_for
from mdl.model.text.chances import band_table, chance_source, cutoff_line, cutoff_table
from mdl.model.text.record import amount_lines, new_rows, rate_table
from mdl.model.text.summary import asked_lines, fold_lines, guard_lines
from mdl.model.text.wording import confidence, counted, percent, percent_up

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
    table = table_for(model, X, y, amounts=amounts, encoding=encoding, sheet=sheet)
    judged = record = score(model, table, holdout=holdout, cutoff=cutoff)
    holdout = record.holdout_bits is not None
    name = Path(X).name if isinstance(X, str | Path) and X != "-" else "this table"
    source = given = f"the {counted(record.rows, 'held-out row' if holdout else 'row')} of {name}"
    if model.test and not holdout:
        judged, source = model.test.at(cutoff), f"the {counted(model.test.rows, 'held-out row')}"
    target = spell(ColumnRef(model.schema.target))
    style = Markup(files(__package__).joinpath("page.css").read_text(encoding="utf-8"))
    main = element(
        "main",
        element("header", element("h1", "A program for ", element("code", target))),
        _figures(judged, source),
        _section("Program", _program(model, record, given)),
        _evidence(judged, source),
        _section("Cross-validation", _paragraphs(fold_lines(model))) if model.folds else "",
        _section("Certificate", [certificate(record), element("p.note", f"On {given}.")]),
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


def _figures(record: Score, source: str) -> Markup:
    measure = "weighted error" if record.is_weighted else "wrong"
    figures = [
        (f"{record.weighted_error:.1%} {measure}", f"{record.errors:,} wrong of {source}"),
        (f"{record.baseline:.1%} {measure}", "the baseline: the best label alone, on those rows"),
    ]
    if record.cutoff:
        # A cut-off gives up errors for recall, so errors would make it look like a failure.
        label = record.cutoff.label
        share = percent(record.label_counts[label] / record.rows)
        figures = [
            (f"{percent(record.recall.get(label))} recall", f"of {spell(label)}, on {source}"),
            (f"{percent(record.precision.get(label))} precision", f"the baseline is {share}"),
        ]
    if record.auc is not None:
        fit = f"log loss {record.log_loss:.3f}, Brier score {record.brier:.3f}"
        figures.append((f"AUC {record.auc:.3f}", fit + chance_source(record)))
    bound, kind = record.holdout_bound, "by the held-out rows"
    if bound is None:
        bound, kind = record.certificate, "by the certificate; no rows were held out"
    sure = f"of {new_rows(record)} wrong, with {confidence(record.delta)}, {kind}"
    figures.append((f"at most {percent_up(bound)}", sure))
    tiles = (element("p", element("strong", figure), text) for figure, text in figures)
    return element("div.figures", tiles)


def _program(model: Model, record: Score, source: str) -> Iterator[Content]:
    parts = [element("div", program_table(record))]
    if record.tree.is_score and record.positive:
        parts.append(text_grid(band_table(record)))
    yield element("div.pair" if len(parts) > len(record.tree.branches) else "div.stack", parts)
    weights = [
        f"{spell(label)} {weight:,}" for label, weight in (model.class_weights or {}).items()
    ]
    terms = [cutoff_line(record)] if record.cutoff else []
    terms += [f"Class weights: {', '.join(weights) or 'none'}", *guard_lines(model)]
    terms += asked_lines(model)
    terms += amount_lines(record)
    if (model.count_column, model.row_weights) != (record.count_column, record.row_weights):
        terms += (f"In training: {line}" for line in amount_lines(model.training))
    terms.append(f"{counted(record.bits, 'bit')}, with counts from {source}")
    yield element("p.terms", (f"{term}. " for term in terms))


def _evidence(record: Score, source: str) -> Iterator[Markup]:
    if record.positive and record.label_counts.keys() == {*record.schema.labels}:
        yield element(
            "div.pair",
            _section("ROC curve", roc_curve(record, source)),
            _section("Calibration", calibration_plot(record, source)),
        )
    if cutoff_table(record):
        yield _section("Cut-offs", cutoffs(record, source))
    where = element("p.note", f"On {source}.")
    yield element(
        "div.pair",
        _section("Confusion matrix", confusion(record)),
        _section("Precision and recall", [text_grid(rate_table(record)), where]),
    )
