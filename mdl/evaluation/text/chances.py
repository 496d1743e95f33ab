"""A program's chances and cut-offs in words."""

from collections.abc import Callable

from mdl.evaluation.calibration import Band
from mdl.evaluation.cutoffs import OperatingPoint
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.intervals import Interval
from mdl.evaluation.text.wording import (
    aligned,
    confidence,
    percent,
    percent_down,
    percent_up,
    tabled,
)
from mdl.language.tokens import spell

FIGURE_NAMES = {
    "auc": "AUC",
    "log_loss": "log loss",
    "brier": "Brier score",
    "calibration_slope": "calibration slope",
    "calibration_intercept": "calibration intercept",
}
_RECALLS = (*(tenths / 10 for tenths in range(1, 10)), 0.95, 1)


def shown_bounds(band: Band) -> str:
    return f"{percent_down(band.bounds[0])} to {percent_up(band.bounds[1])}" if band.bounds else "-"


def shown_interval(interval: Interval | None, spec: str = "z.3f") -> str:
    return f"{interval[0]:{spec}} to {interval[1]:{spec}}" if interval else "-"


def interval_table(evaluation: Evaluation) -> list[list[str]]:
    """The figures that these rows have, with their intervals if the rows were held out."""
    intervals = evaluation.intervals
    values = {key: value for key in FIGURE_NAMES if (value := getattr(evaluation, key)) is not None}
    columns: dict[str, Callable[[str], str] | None] = {
        "figure": FIGURE_NAMES.__getitem__,
        "value": lambda key: f"{values[key]:z.3f}",
        f"{confidence(evaluation.delta)} interval": (
            (lambda key: shown_interval(intervals[key])) if intervals else None
        ),
    }
    return tabled(columns, values)


def fit_line(evaluation: Evaluation) -> str:
    ranking = "Log loss" if evaluation.auc is None else f"AUC {evaluation.auc:.3f}, log loss"
    figures = f"{ranking} {evaluation.log_loss:.3f} and Brier score {evaluation.brier:.3f}"
    return f"{figures} on these rows{chance_source(evaluation)}"


def chance_source(evaluation: Evaluation) -> str:
    source = "the " * bool(evaluation.training) + evaluation.chances_from
    weighted = " (weighted)" * bool(evaluation.weights)
    if (evaluation.training or evaluation.sample).weighing:
        weighted = " (weighted chances, plain rows)"
    shares = f", with each branch's shares of {source}"
    return shares * (evaluation.chances_from != "program") + weighted


def cutoff_line(evaluation: Evaluation) -> str:
    assert evaluation.cutoff
    label, chance, _ = evaluation.cutoff
    return (
        f"Cut-off: {spell(label)} from a chance of {chance!r} upward{evaluation.cutoff_in_points()}"
    )


def cutoff_table(evaluation: Evaluation) -> list[list[str]]:
    """The highest cut-off that reaches each of some round recalls, or all if there are few."""
    rows = evaluation.cutoffs
    if len(rows) <= 1 or not evaluation.can_cut:
        return []
    has_points = rows[0].points is not None
    # With two, and with no points or bounds to show, the program's own answers say it all.
    if len(rows) == 2 and not has_points and not evaluation.holdout:
        return []
    if len(rows) > len(_RECALLS):
        # Of those that flag no row wrongly, only the lowest is of use.
        clean = [row for row in rows if row.precision == 1][-1:]
        useful = [*clean, *(row for row in rows if row.precision < 1)]
        reaching = (next((r for r in useful if r.recall >= aim), rows[-1]) for aim in _RECALLS)
        rows = tuple(dict.fromkeys(reaching))
    columns: dict[str, Callable[[OperatingPoint], str] | None] = {
        "cut-off": lambda row: repr(row.chance),
        "points": (lambda row: f"{row.points:z.0f}") if has_points else None,
        "flagged": lambda row: f"{row.flagged:,}",
        "of all": lambda row: percent(row.flagged / evaluation.rows),
        "precision": lambda row: percent(row.precision),
        "specificity": lambda row: percent(row.specificity),
        "net benefit": lambda row: f"{row.net_benefit:z.3f}",
        "recall": lambda row: percent(row.recall),
        "in a new group" if evaluation.groups else "on new rows": None
        if not evaluation.holdout
        else lambda row: f"at least {percent_down(row.least_recall or 0)}",
    }
    return tabled(columns, rows)


def cutoff_lines(evaluation: Evaluation) -> list[str]:
    if not (table := cutoff_table(evaluation)):
        return []
    title = f"Answering {spell(str(evaluation.positive))} from a chance upward (--cutoff LABEL=P):"
    return [title, *(f"  {line}" for line in aligned(table, ">" * len(table[0])))]
