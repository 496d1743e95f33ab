"""A program's chances and cut-offs in words."""

from collections.abc import Callable, Sequence
from itertools import accumulate, groupby
from math import inf

from mdl.evaluation.cutoffs import OperatingPoint
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.metrics import Level
from mdl.evaluation.text.wording import aligned, percent, percent_down, tabled
from mdl.language.tokens import spell

_BANDS = 8
_RECALLS = (*(tenths / 10 for tenths in range(1, 10)), 0.95, 1)


def bands(levels: Sequence[Level]) -> list[list[Level]]:
    """A few runs of neighbouring levels, each with about as many rows and positive rows."""
    rows = sum(level.rows for level in levels)
    positives = sum(level.positives for level in levels)
    if len(levels) <= _BANDS:
        return [[level] for level in levels]
    # By rows alone, a rare label's high chances would all fall in the last band.
    shares = [(level.rows / rows + level.positives / (positives or inf)) / 2 for level in levels]
    middles = (end - share / 2 for end, share in zip(accumulate(shares), shares, strict=True))
    placed = groupby(zip(middles, levels, strict=True), lambda pair: int(pair[0] * _BANDS))
    return [[level for _, level in band] for _, band in placed]


def merged(band: Sequence[Level]) -> Level:
    rows = sum(level.rows for level in band)
    chance = sum(level.chance * level.rows for level in band) / rows
    return Level(chance, rows, sum(level.positives for level in band))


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
