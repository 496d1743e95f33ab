"""A program's chances and cut-offs in words."""

from collections.abc import Callable, Sequence
from itertools import accumulate, groupby
from math import floor, inf

from mdl.language.tokens import spell
from mdl.model.chances import Level
from mdl.model.cutoffs import Flagged, can_cut
from mdl.model.record import Record
from mdl.model.text.wording import aligned, counted, percent, percent_down, tabled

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


def band_table(record: Record) -> list[list[str]]:
    """For a score of two labels: the mean chance at each run of points, and how it turned out."""
    found = bands(record.fit.levels)
    if record.positive != record.tree.heading.label:
        found = [band[::-1] for band in found[::-1]]
    table = [["points", "chance", "rows", spell(str(record.positive))]]
    for band in found:
        chance, rows, positives, _ = merged(band)
        low, high = (f"{level.points:z.0f}" for level in (band[0], band[-1]))
        span = low if low == high else f"{low} to {high}"
        if low != high and len(found) > 1:
            span = f"{high} or less" if band is found[0] else span
            span = f"{low} or more" if band is found[-1] else span
        table.append([span, f"{chance:.1%}", f"{rows:,}", f"{positives / rows:.1%}"])
    return table


def band_lines(record: Record) -> list[str]:
    return [f"  {line}" for line in aligned(band_table(record), ">>>>")]


def saving_line(record: Record) -> str:
    length, saved = counted(record.bits, "bit"), record.saved_bits
    if saved is None:
        return length
    if saved < 1:
        return f"{length}, which save no bits on describing the labels by their counts alone"
    fewer = counted(floor(saved), "bit")
    return f"{length}, which describe the labels in {fewer} fewer than their counts alone do"


def fit_line(record: Record) -> str:
    ranking = "Log loss" if record.auc is None else f"AUC {record.auc:.3f}, log loss"
    figures = f"{ranking} {record.log_loss:.3f} and Brier score {record.brier:.3f}"
    return f"{figures} on these rows{chance_source(record)}"


def chance_source(record: Record) -> str:
    shares = f", with each branch's shares of {'the ' * bool(record.learned)}{record.chances_from}"
    weighing = record.learned_weighing if record.learned else record.weighing
    weighted = (
        " (weighted chances, plain rows)" if weighing else " (weighted)" * bool(record.weights)
    )
    return shares * (not record.tree.is_score) + weighted


def cutoff_line(record: Record) -> str:
    assert record.cutoff
    label, chance, _ = record.cutoff
    line = f"Cut-off: {spell(label)} from a chance of {chance!r} upward"
    if not record.tree.is_score:
        return line
    lead = record.cutoff.least_lead(heading := record.tree.heading)
    points = f"{lead} or more" if label == heading.label else f"{-lead} or less"
    return f"{line}, which in points is {points}"


def cutoff_table(record: Record) -> list[list[str]]:
    """The highest cut-off that reaches each of some round recalls, or all if there are few."""
    rows = record.cutoffs
    # With two or fewer, the program's own answers say it all.
    if len(rows) <= 2 and not record.tree.is_score and record.holdout_bits is None:
        return []
    if len(rows) <= 1 or not can_cut(record.tree, record.schema.labels):
        return []
    if len(rows) > len(_RECALLS):
        # Of those that flag no row wrongly, only the lowest is of use.
        clean = [row for row in rows if row.precision == 1][-1:]
        useful = [*clean, *(row for row in rows if row.precision < 1)]
        reaching = (next((r for r in useful if r.recall >= aim), rows[-1]) for aim in _RECALLS)
        rows = tuple(dict.fromkeys(reaching))
    columns: dict[str, Callable[[Flagged], str] | None] = {
        "cut-off": lambda row: repr(row.chance),
        "points": (lambda row: f"{row.points:z.0f}") if record.tree.is_score else None,
        "flagged": lambda row: f"{row.flagged:,}",
        "of all": lambda row: percent(row.flagged / record.rows),
        "precision": lambda row: percent(row.precision),
        "recall": lambda row: percent(row.recall),
        "in a new group" if record.grouping else "on new rows": None
        if record.holdout_bits is None
        else lambda row: f"at least {percent_down(row.least_recall or 0)}",
    }
    return tabled(columns, rows)


def cutoff_lines(record: Record) -> list[str]:
    if not (table := cutoff_table(record)):
        return []
    title = f"Answering {spell(str(record.positive))} from a chance upward (--cutoff LABEL=P):"
    return [title, *(f"  {line}" for line in aligned(table, ">" * len(table[0])))]
