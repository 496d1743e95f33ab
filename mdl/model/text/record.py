"""A program's record in words."""

from collections.abc import Iterable, Iterator, Mapping

from mdl.language.program import ColumnRef
from mdl.language.tokens import spell
from mdl.model.record import Record
from mdl.model.text.chances import cutoff_line, cutoff_lines, fit_line, saving_line
from mdl.model.text.program import program_lines
from mdl.model.text.wording import aligned, confidence, counted, percent, percent_up

WIDEST_MATRIX = 20


def record_text(record: Record) -> str:
    figures = figure_lines(record) + [fit_line(record)] * (not record.tree.is_score)
    return paragraphs([program_lines(record), figures, *_tables(record)])


def paragraphs(parts: Iterable[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def figure_lines(record: Record) -> list[str]:
    length = [f"{counted(record.bits, 'bit')}, {_wrong(record)}"]
    if record.tree.is_score:
        length = [saving_line(record), fit_line(record), _wrong(record)]
    sure = f"with {confidence(record.delta)}"
    lines = [
        f"Target {spell(ColumnRef(record.schema.target))}: {_baseline(record)}",
        *amount_lines(record),
        *([cutoff_line(record)] if record.cutoff else []),
        *length,
        f"Error on {new_rows(record)}: at most {percent_up(record.certificate)}, {sure} "
        f"({'declared' if record.declared else 'inferred'} schema)",
    ]
    if record.weights:
        lines += _by_label(f"Error within each label, all {sure}:", record.class_certificates)
    return lines + _holdout_lines(record, "If the program was fixed without these rows")


def new_rows(record: Record) -> str:
    """What the bounds speak of."""
    return "the rows of a new group" if record.grouping else "new rows"


def amount_lines(record: Record) -> list[str]:
    """What a row of the table stood for."""
    lines = []
    if name := record.count_column:
        lines.append(f"Each row stands for as many rows as {spell(ColumnRef(name))} says")
    if grouping := record.grouping:
        kind = f"by {spell(ColumnRef(grouping.column))}" if grouping.column else "as given"
        kind = "of copies" if grouping.is_inferred and not grouping.column else kind
        lines.append(f"The rows lie in {counted(grouping.groups, 'group')}, {kind}")
    if record.row_weights:
        by = f" by {spell(ColumnRef(name))}" if (name := record.weight_column) else ""
        worth = f"are worth {record.effective_rows:,.0f} of equal weight"
        if record.row_weights == "copies":
            worth = f"fit like {record.weighed.rows:,} copies"
        lines.append(f"The rows are weighted{by}, and {worth}; counts and bounds are of plain rows")
    return lines


def held_out_paragraphs(record: Record) -> list[list[str]]:
    """For rows that a search never saw."""
    lines = [
        f"On {counted(record.rows, 'held-out row')}, {_baseline(record)}",
        _wrong(record),
        fit_line(record),
        *_holdout_lines(record, f"Error on {new_rows(record)}, judging by these"),
    ]
    return [lines, *_tables(record)]


def _baseline(record: Record) -> str:
    if record.is_weighted:
        return f"the best label alone has a weighted error of {record.baseline:.1%}"
    return f"its commonest label alone gets {record.baseline:.1%} wrong"


def _wrong(record: Record) -> str:
    share = record.errors / record.rows
    plain = f"{record.errors:,} of {counted(record.rows, 'row')} wrong ({share:.1%})"
    if not record.is_weighted:
        return plain
    saved = 1 - record.weighted_error / record.baseline if record.baseline else 0
    return (
        f"{record.weighted_error:.1%} weighted error{f' ({saved:.0%} less)' * (saved > 0)}; {plain}"
    )


def _holdout_lines(record: Record, title: str) -> list[str]:
    if record.holdout_bound is None or record.class_holdout_bounds is None:
        return []
    sure = f"with {confidence(record.delta)}"
    return [
        f"{title}: at most {percent_up(record.holdout_bound)}, {sure}",
        *_by_label(f"Likewise within each label, all {sure}:", record.class_holdout_bounds),
    ]


def _by_label(title: str, bounds: Mapping[str, float]) -> list[str]:
    named = [(spell(label), bound) for label, bound in bounds.items()]
    named.append(("balanced", sum(bounds.values()) / len(bounds)))
    return [title, *(f"  {name}: at most {percent_up(bound)}" for name, bound in named)]


def rate_table(record: Record) -> list[list[str]]:
    rates = [
        [spell(label), percent(precision), percent(record.recall[label])]
        for label, precision in record.precision.items()
    ]
    return [["label", "precision", "recall"], *rates]


def _tables(record: Record) -> list[list[str]]:
    return [
        cutoff_lines(record),
        aligned(rate_table(record), "<>>"),
        aligned([*_confusion(record)], "<" + ">" * WIDEST_MATRIX),
    ]


def _confusion(record: Record) -> Iterator[list[str]]:
    """The matrix; with too many labels for that, its cells that are not zero."""
    matrix = record.confusion
    answers = sorted(set(matrix).union(*matrix.values()))
    if len(answers) <= WIDEST_MATRIX:
        yield ["label \\ predicted", *map(spell, answers)]
        for label, row in matrix.items():
            yield [spell(label), *(str(row[answer]) for answer in answers)]
        return
    yield ["label", "predicted", "rows"]
    for label, row in matrix.items():
        yield from ([spell(label), spell(answer), str(row[answer])] for answer in sorted(row))
