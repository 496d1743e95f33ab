"""How well a program's chances fit some labels."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdl.data.table import Counts, Floats, Table
from mdl.language.evaluate import alike_rows, score_points
from mdl.language.grammar import Grammar
from mdl.language.points import log2_chances
from mdl.language.program import Program

_TIE_BREAK = 1e-9


class Level(NamedTuple):
    """With two labels, the rows that get one chance of the positive one."""

    chance: float
    rows: int
    positives: int
    points: float | None = None
    """A score's points for the label that it opens with, less those for the other."""


class Fit(NamedTuple):
    log_loss: float
    """The mean, in nats. Infinite if a row has a label that the schema does not list."""
    auc: float | None
    """With more than two labels, the mean of each against the rest; None with one."""
    brier: float
    """The mean squared error of the chances: of one label's if there are two, else summed."""
    levels: tuple[Level, ...] = ()
    """In rising order of chance."""


def rule_chances(
    ends: Sequence[tuple[int, str]],
    tallies: Iterable[tuple[int, str, str, int]],
    labels: Sequence[str],
    weights: Mapping[str, int],
    weighed: Iterable[tuple[int, str, str, int]] | None = None,
) -> Floats:
    """By end, a branch and its answer, each label's share of its rows with one more of each.

    The class `weights` shift the shares, as do the tallies of row weights, `weighed`.
    """
    counts = _counts(ends, tallies, labels)
    shifted = counts if weighed is None else _counts(ends, weighed, labels)
    shifted = shifted * [weights.get(label, 1) for label in labels]
    scale = counts.sum(axis=1) / np.maximum(shifted.sum(axis=1), 1)
    smoothed = shifted * scale[:, None] + 1
    for at, (_, given) in enumerate(ends):
        if given in labels:
            smoothed[at, labels.index(given)] += _TIE_BREAK
    return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))


def rule_fit(
    tallies: Sequence[tuple[int, str, str, int]],
    chances_at: Callable[[Sequence[tuple[int, str]]], Floats],
    labels: Sequence[str],
    positive: str | None,
) -> Fit:
    """That of the chances at a rule's ends, on the rows of `tallies`."""
    ends = [*dict.fromkeys(tally[:2] for tally in tallies)]
    chances, counts = chances_at(ends), _counts(ends, tallies, labels)
    fit = fit_of(np.log2(chances), counts, sum(tally[3] for tally in tallies) - int(counts.sum()))
    if positive is None:
        return fit
    at = labels.index(positive)
    return fit._replace(levels=_levels(chances[:, at], counts, at))


def _counts(
    ends: Sequence[tuple[int, str]],
    tallies: Iterable[tuple[int, str, str, int]],
    labels: Sequence[str],
) -> Floats:
    row = {end: at for at, end in enumerate(ends)}
    column = {label: at for at, label in enumerate(labels)}
    counts = np.zeros((len(row), len(column)))
    for branch, given, label, count in tallies:
        if (branch, given) in row and label in column:
            counts[row[branch, given], column[label]] = count
    return counts


def _levels(
    chances: Floats, counts: NDArray[Any], at: int, leads: Floats | None = None
) -> tuple[Level, ...]:
    ranks = chances if leads is None else leads
    _, firsts, level = np.unique(ranks, return_index=True, return_inverse=True)
    rows, positives = (
        np.bincount(level, n).clip(max=2**62).astype(int) for n in (counts.sum(1), counts[:, at])
    )
    columns = [chances[firsts], rows, positives, *([] if leads is None else [leads[firsts]])]
    levels = map(Level, *(column.tolist() for column in columns))
    return tuple(level for level in levels if level.rows)


def fit_of(log2_chance: Floats, counts: NDArray[Any], strangers: int = 0) -> Fit:
    """Both arrays are by group of rows and by label. `strangers` are rows of no listed label."""
    rows, chances = counts.sum(), np.exp2(log2_chance)
    held = counts > 0
    loss = np.inf if strangers else -(log2_chance[held] @ counts[held]) * log(2) / rows
    sizes = counts.sum(axis=1)
    squares = (sizes @ np.square(chances)).sum() - 2 * (counts * chances).sum() + rows
    brier = squares / max(rows, 1) / (2 if counts.shape[1] == 2 else 1)
    present = np.flatnonzero((counts.sum(axis=0) > 0) & (counts.sum(axis=0) < rows))
    # Among two labels the odds keep apart chances that both round to 1.
    ranks = log2_chance - log2_chance[:, ::-1] if counts.shape[1] == 2 else log2_chance
    aucs = [_auc(ranks[:, at], counts[:, at], sizes - counts[:, at]) for at in present]
    return Fit(float(loss) + 0.0, float(np.mean(aucs)) if aucs else None, float(max(brier, 0)))


def _auc(ranks: Floats, positives: NDArray[Any], negatives: NDArray[Any]) -> float:
    """The chance that a positive row ranks above a negative one, with a tie as half."""
    level = np.unique(ranks.round(10), return_inverse=True)[1]
    positives, negatives = np.bincount(level, positives), np.bincount(level, negatives)
    beaten = np.cumsum(negatives) - negatives / 2
    return float(positives @ beaten / (positives.sum() * negatives.sum()))


def score_fit(
    score: Program,
    table: Table,
    grammar: Grammar,
    labels: Sequence[str],
    amounts: Counts | Floats | None,
) -> Fit:
    """That of a score's own chances, which `labels` share, with each row taken so many times."""
    rows, alike = alike_rows(score, table.rows, grammar)
    points, heading = score_points(score, rows, grammar), score.heading
    group = np.zeros(rows.count, dtype=np.int64)
    for given in points.values():
        values, codes = np.unique(given, return_inverse=True)
        group = np.unique(group * len(values) + codes, return_inverse=True)[1]
    firsts = np.unique(group, return_index=True)[1]
    points = {label: given[firsts] for label, given in points.items()}
    index = table.labels.indices_in(labels)
    cells = (group[alike] * len(labels) + index)[index >= 0]
    amounts = None if amounts is None else amounts[index >= 0]
    counts = np.bincount(cells, amounts, len(firsts) * len(labels)).astype(float)
    counts = counts.reshape(len(firsts), -1)
    log2_chance = log2_chances(points, heading, labels)
    fit = fit_of(log2_chance, counts, int((index < 0).sum()))
    if len(labels) != 2:
        return fit
    at, lead = labels.index(heading.positive), points[heading.label] - points[heading.against]
    levels = _levels(np.exp2(log2_chance[:, at]), counts, at, lead)
    return fit._replace(levels=levels if heading.positive == heading.label else levels[::-1])
