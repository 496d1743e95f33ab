"""A program's evaluation in words."""

from collections.abc import Iterable, Iterator, Mapping

from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.text.chances import cutoff_line, cutoff_lines, fit_line, interval_table
from mdl.evaluation.text.contrasts import contrast_paragraphs
from mdl.evaluation.text.program import band_lines, program_lines
from mdl.evaluation.text.wording import aligned, confidence, counted, percent, percent_up
from mdl.language.program import ColumnRef
from mdl.language.tokens import spell

WIDEST_MATRIX = 20


def evaluation_text(evaluation: Evaluation) -> str:
    figures, fit = figure_lines(evaluation), fit_line(evaluation)
    figures += [fit] * (fit not in figures)
    tables = [_fit_lines(evaluation), *contrast_paragraphs(evaluation), *_tables(evaluation)]
    return paragraphs([program_lines(evaluation), figures, *tables])


def paragraphs(parts: Iterable[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def figure_lines(evaluation: Evaluation) -> list[str]:
    sure = f"with {confidence(evaluation.delta)}"
    lines = [
        target_line(evaluation),
        *amount_lines(evaluation),
        *([cutoff_line(evaluation)] if evaluation.cutoff else []),
        *evaluation.length_lines(wrong(evaluation)),
        f"Error on {new_rows(evaluation)}: at most {percent_up(evaluation.certificate)}, {sure} "
        f"({'declared' if evaluation.declared else 'inferred'} schema)",
    ]
    if evaluation.weights:
        lines += _by_label(f"Error within each label, all {sure}:", evaluation.class_certificates)
    return lines + _holdout_lines(evaluation, "If the program was fixed without these rows")


def target_line(evaluation: Evaluation) -> str:
    return f"Target {spell(ColumnRef(evaluation.schema.target))}: {baseline(evaluation)}"


def new_rows(evaluation: Evaluation) -> str:
    """What the bounds speak of."""
    return "the rows of a new group" if evaluation.groups else "new rows"


def amount_lines(evaluation: Evaluation) -> list[str]:
    """What a row of the table stood for."""
    lines = []
    if name := evaluation.count_column:
        lines.append(f"Each row stands for as many rows as {spell(ColumnRef(name))} says")
    if grouping := evaluation.sample.grouping:
        kind = f"by {spell(ColumnRef(grouping.column))}" if grouping.column else "as given"
        kind = "of copies" if grouping.is_inferred and not grouping.column else kind
        groups = counted(grouping.groups, "group")
        lines.append(
            f"The rows lie in groups {kind}, and the bounds rest on a sample of {groups}"
            if grouping.is_sample
            else f"The rows lie in {groups}, {kind}"
        )
    if evaluation.row_weights:
        by = f" by {spell(ColumnRef(name))}" if (name := evaluation.weight_column) else ""
        worth = f"are worth {evaluation.effective_rows:,.0f} of equal weight"
        if evaluation.row_weights == "copies":
            worth = f"fit like {evaluation.weighed.rows:,} copies"
        lines.append(f"The rows are weighted{by}, and {worth}; counts and bounds are of plain rows")
    return lines


def held_out_paragraphs(evaluation: Evaluation) -> list[list[str]]:
    """For rows that a search never saw."""
    lines = [
        f"On {counted(evaluation.rows, 'held-out row')}, {baseline(evaluation)}",
        wrong(evaluation),
        fit_line(evaluation),
        *_holdout_lines(evaluation, f"Error on {new_rows(evaluation)}, judging by these"),
    ]
    return [lines, _fit_lines(evaluation), band_lines(evaluation), *_tables(evaluation)]


def _fit_lines(evaluation: Evaluation) -> list[str]:
    """Chances that were taken from these very rows are calibrated whatever the program."""
    return aligned(interval_table(evaluation), "<>>") if evaluation.has_fixed_chances else []


def baseline(evaluation: Evaluation) -> str:
    if evaluation.is_weighted:
        return f"the best label alone has a weighted error of {evaluation.baseline:.1%}"
    return f"the commonest label alone gets {evaluation.baseline:.1%} wrong"


def wrong(evaluation: Evaluation) -> str:
    share = evaluation.errors / evaluation.rows
    plain = f"{evaluation.errors:,} of {counted(evaluation.rows, 'row')} wrong ({share:.1%})"
    if not evaluation.is_weighted:
        return plain
    saved = 1 - evaluation.weighted_error / evaluation.baseline if evaluation.baseline else 0
    less = f" ({saved:.0%} less)" * (saved > 0)
    return f"{evaluation.weighted_error:.1%} weighted error{less}; {plain}"


def _holdout_lines(evaluation: Evaluation, title: str) -> list[str]:
    if evaluation.holdout_bound is None or evaluation.class_holdout_bounds is None:
        return []
    sure = f"with {confidence(evaluation.delta)}"
    return [
        f"{title}: at most {percent_up(evaluation.holdout_bound)}, {sure}",
        *_by_label(f"Likewise within each label, all {sure}:", evaluation.class_holdout_bounds),
    ]


def _by_label(title: str, bounds: Mapping[str, float]) -> list[str]:
    named = [(spell(label), bound) for label, bound in bounds.items()]
    named.append(("balanced", sum(bounds.values()) / len(bounds)))
    return [title, *(f"  {name}: at most {percent_up(bound)}" for name, bound in named)]


def rate_table(evaluation: Evaluation) -> list[list[str]]:
    rates = [
        [spell(label), percent(precision), percent(evaluation.recall[label])]
        for label, precision in evaluation.precision.items()
    ]
    return [["label", "precision", "recall"], *rates]


def _tables(evaluation: Evaluation) -> list[list[str]]:
    return [
        cutoff_lines(evaluation),
        aligned(rate_table(evaluation), "<>>"),
        aligned([*_confusion(evaluation)], "<" + ">" * WIDEST_MATRIX),
    ]


def _confusion(evaluation: Evaluation) -> Iterator[list[str]]:
    """The matrix; with too many labels for that, its cells that are not zero."""
    matrix = evaluation.confusion
    answers = sorted(set(matrix).union(*matrix.values()))
    if len(answers) <= WIDEST_MATRIX:
        yield ["label \\ predicted", *map(spell, answers)]
        for label, row in matrix.items():
            yield [spell(label), *(str(row[answer]) for answer in answers)]
        return
    yield ["label", "predicted", "rows"]
    for label, row in matrix.items():
        yield from ([spell(label), spell(answer), str(row[answer])] for answer in sorted(row))
