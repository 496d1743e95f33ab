"""Signs that new rows will not be like the training rows: leaks and dates."""

from collections.abc import Iterator
from datetime import date

from mdl.data.notices import by_remark
from mdl.data.table import Cells, Table, blanks, sums
from mdl.evaluation.evaluation import Evaluation
from mdl.language.tokens import spell

_LEAST_ROWS = 20
_PURE = 0.99
_ASK = "Is it known before the label is? If not, it is a leak: ignore the column."


def leaks(evaluation: Evaluation, table: Table) -> Iterator[str]:
    """Of the columns that the program uses."""
    used = [*dict.fromkeys(evaluation.tree.columns)]
    told = {name: _told_by_blanks(table.rows.cells[name], table) for name in used}
    for name, finding in told.items():
        if finding:
            yield f"Column {name!r} {finding}. {_ASK}"
    # With few rows or columns, one column that suffices is no surprise.
    is_large = evaluation.rows >= 10 * _LEAST_ROWS and len(table.schema.columns) >= 4
    rest = evaluation.rows - evaluation.label_counts.most_common(1)[0][1]
    is_flawless = rest >= _LEAST_ROWS and evaluation.errors <= (1 - _PURE) * rest
    if len(used) == 1 and is_large and is_flawless and not told[used[0]]:
        yield f"Column {used[0]!r} alone gives the label. {_ASK}"


def _told_by_blanks(cells: Cells, table: Table) -> str | None:
    """If being blank, or being filled, marks out most of a label that is not the majority."""
    is_blank, labels = blanks(cells), table.labels
    sizes = sums(labels.codes, table.counts)
    for state, rows in (("filled", ~is_blank), ("blank", is_blank)):
        counts = sums(2 * labels.codes + rows, table.counts, 2 * len(sizes))[1::2]
        at = int(counts.argmax())
        is_pure = counts[at] >= max(_LEAST_ROWS, _PURE * counts.sum())
        if is_pure and 2 * counts[at] >= sizes[at] and 2 * sizes[at] <= table.size:
            label = spell(labels.values[at])
            return f"is {state} in {counts.sum():,} rows, and {counts[at]:,} of them are {label}"
    return None


def date_cuts(evaluation: Evaluation) -> list[str]:
    cuts = (node for node in evaluation.tree.walk() if any(isinstance(a, date) for a in node.args))
    remark = (
        "the program cuts on a date. If that tells when a row arose, all new rows will lie on one "
        "side: "
    )
    remark += "ignore the column, or " * (len(evaluation.schema.as_read.columns) > 1)
    remark += "give an age or a duration in its place"
    names = dict.fromkeys(name for node in cuts for name in node.columns)
    return by_remark((name, remark) for name in names)
