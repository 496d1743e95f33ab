"""Ways in which a learned program may look better than it is."""

from collections.abc import Iterator

from mdl.data.groups import names_a_subject
from mdl.data.notices import is_identifier
from mdl.data.table import Table
from mdl.evaluation.leakage import date_cuts, leaks
from mdl.model.result import Result
from mdl.model.text.summary import WHY_STOPPED, within_caps

_PRICED = ("linear", "occam", "srm", "bound")


def unsearched_notice(objective: str) -> str:
    return (
        f"The search stopped short of the programs that {objective} would pay for, so this is only "
        f"its best of those found. Learn again with the objective {objective}."
    )


def cautions(result: Result, table: Table) -> Iterator[str]:
    advice = ": ignore the column" * (len(result.schema.columns) > 1)
    for name in dict.fromkeys(result.tree.columns):
        column = result.training.schema.column(name)
        # Text that differs in every row, such as a message, is an ordinary input.
        if column.kind != "text" and is_identifier(column, table.rows.cells[name], table.counts):
            yield (
                f"The program uses {name!r}, which looks like an identifier. If new rows get new "
                f"ones, the bound may not hold for them{advice}."
            )
        elif names_a_subject(name) and (column.whole or column.kind == "category"):
            yield (
                f"The program uses {name!r}, which seems to name a subject. To learn about new "
                "subjects, give that column to --group (group= in Python)."
            )
    yield from leaks(result.training, table)
    yield from date_cuts(result.training)
    is_constant = not result.tests and len(result.confusion) > 1
    if is_constant and result.objective in _PRICED:
        yield _why_constant(result)
    elif is_constant and result.objective == "predictive":
        yield from _want_of_evidence(result)
    elif is_constant and result.groups and 2 * result.groups < result.rows:
        yield (
            f"This is a constant because the evidence is only {result.groups:,} groups, on which "
            "no test that was found pays for its bits. `mdl score` measures a rule of your own."
        )
    else:
        yield from result.training.cautions()


def _want_of_evidence(result: Result) -> Iterator[str]:
    if result.p_value is not None and result.p_value > result.delta and not result.options.refit:
        drawn = (
            f", judging by one row of each of the {result.groups:,} groups" if result.groups else ""
        )
        yield (
            f"This is a constant for want of evidence: labels that have nothing to do with the "
            f"inputs could look like these (p is above {result.delta:g}){drawn}. To "
            "see the card anyway, name a column that it must have with --keep (keep= in Python)."
        )
    elif result.stopped in ("time", "interrupt"):
        yield f"This is a constant, as {WHY_STOPPED[result.stopped]} before it had a card."


def _why_constant(result: Result) -> str:
    rivals = "test" + within_caps(result.options, result.directions)
    rivals += "" if result.optimal else " that was found"
    price, cure = "is high", "The default objective charges less"
    if result.objective == "linear":
        rate = result.objectives.rate
        price = f"is {rate:.4g}, as much as {rate * result.rows:,.1f} wrong rows"
        cure = "Try a lower --rate (rate= in Python), or the default objective"
    return (
        f"{result.objective} picks a constant because the price of a bit {price}: no {rivals} "
        f"mends enough errors to pay for its bits. {cure}."
    )
