"""How well a program's chances fit some labels."""

from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdl.data.table import Floats


class Tally(NamedTuple):
    """The number of rows with one label that got one answer from one branch."""

    branch: int
    answer: str
    label: str
    rows: int


class Level(NamedTuple):
    """With two labels, the rows that get one chance of the positive one."""

    chance: float
    rows: int
    positives: int
    points: float | None = None
    """A scorecard's points for the label that it opens with, less those for the other."""


class Fit(NamedTuple):
    log_loss: float
    """The mean, in nats. Infinite if a row has a label that the schema does not list."""
    auc: float | None
    """With more than two labels, the mean of each against the rest; None with one."""
    brier: float
    """The mean squared error of the chances: of one label's if there are two, else summed."""
    levels: tuple[Level, ...] = ()
    """In rising order of chance."""


def levels_of(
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
