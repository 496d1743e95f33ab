"""Confidence intervals for the figures of a program's chances on held-out rows.

Each figure is close to a sum of the rows' influences. Its variance is that of those influences,
summed within each group first. For the AUC of independent rows, that is DeLong's method.
"""

from collections.abc import Sequence
from math import exp, log, sqrt
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from mdl.data.table import Counts, Floats, Table
from mdl.evaluation import calibration
from mdl.evaluation.calibration import Estimate

Interval: TypeAlias = tuple[float, float]
Intervals: TypeAlias = dict[str, Interval | None]
FIGURES = ("auc", "log_loss", "brier", "calibration_slope", "calibration_intercept")


class Outcomes(NamedTuple):
    """A table's rows, sorted into kinds that have the same chances and the same label."""

    log2_chances: Floats
    """By level and label."""
    level: Counts
    label: Counts
    rows: Floats
    """These three are by kind."""
    kind: Counts
    """By row."""

    @classmethod
    def of(cls, log2_chances: Floats, level: Counts, table: Table, labels: Sequence[str]) -> Self:
        """`level` is by row. Every row's label must be among `labels`."""
        keys = level * len(labels) + table.labels.indices_in(labels)
        kinds, kind = np.unique(keys, return_inverse=True)
        rows = np.bincount(kind, table.counts).astype(float)
        return cls(log2_chances, *np.divmod(kinds, len(labels)), rows, kind)

    def estimates(self, positive: int | None) -> dict[str, Estimate | None]:
        found = {"auc": self.auc()}
        found |= {name: mean_of(own, self.rows) for name, (own, _) in self.losses().items()}
        if positive is not None:
            odds = calibration.log_odds(np.exp2(self.log2_chances[self.level, positive]))
            sample = odds, (self.label == positive) * 1.0, self.rows
            found["calibration_slope"] = calibration.calibration_slope(*sample)
            found["calibration_intercept"] = calibration.calibration_intercept(*sample)
        return found

    def losses(self) -> dict[str, tuple[Floats, Floats]]:
        """By figure and kind: the loss, and what it would be under the least likely label."""
        chances = np.exp2(self.log2_chances)
        squares = 1 + np.square(chances).sum(axis=1, keepdims=True) - 2 * chances
        tables = {
            "log_loss": -log(2) * self.log2_chances,
            "brier": squares.clip(0) / (2 if chances.shape[1] == 2 else 1),
        }
        own = self.level, self.label
        return {name: (each[own], each.max(axis=1)[self.level]) for name, each in tables.items()}

    def auc(self) -> Estimate | None:
        ranks, present = self.log2_chances, np.unique(self.label)
        if len(present) < 2:
            return None
        ranks = ranks - ranks[:, ::-1] if ranks.shape[1] == 2 else ranks
        value, influence = 0.0, np.zeros(len(self.rows))
        for label in present:
            own = auc_of(ranks[self.level, label].round(10), self.label == label, self.rows)
            value, influence = value + own.value, influence + own.influence
        return Estimate(value / len(present), influence / len(present))


def mean_of(values: Floats, rows: Floats) -> Estimate:
    mean = float(np.average(values, weights=rows))
    return Estimate(mean, (values - mean) / rows.sum())


def auc_of(ranks: Floats, is_positive: Any, rows: Floats) -> Estimate:
    place = np.unique(ranks, return_inverse=True)[1]
    ones, others = (np.bincount(place, rows * side) for side in (is_positive, ~is_positive))
    beats = (np.cumsum(others) - others / 2) / others.sum()
    is_beaten = 1 - (np.cumsum(ones) - ones / 2) / ones.sum()
    auc = float(ones @ beats / ones.sum())
    of_ones, of_others = (beats - auc) / ones.sum(), (is_beaten - auc) / others.sum()
    return Estimate(auc, np.where(is_positive, of_ones[place], of_others[place]))


def margin(influence: Floats, table: Table, delta: float) -> float | None:
    """Half the width of Student's interval, from each row's influence. One unit gives none."""
    from scipy.special import stdtrit  # Slow to import, and `predict` has no need of it.

    counts: Any = np.ones(table.rows.count) if table.counts is None else table.counts
    found = []
    if not table.groups or table.groups.is_inferred:
        found.append((table.size, counts @ np.square(influence)))
    if table.groups:
        sums = np.bincount(table.groups.codes, counts * influence)
        found.append((table.groups.count, sums @ sums))
    if any(units < 2 for units, _ in found):
        return None
    widest = max(-stdtrit(n - 1, delta / 2) * sqrt(sum_ * n / (n - 1)) for n, sum_ in found)
    # The order of the rows would show in the last digits.
    return float(f"{widest:.9g}")


def intervals_of(outcomes: Outcomes, table: Table, positive: int | None, delta: float) -> Intervals:
    """Each holds on its own, with a chance of about 1 - `delta`."""
    found: Intervals = dict.fromkeys(FIGURES)
    losses, units = outcomes.losses(), table.groups.count if table.groups else table.size
    for name, estimate in outcomes.estimates(positive).items():
        half = estimate and margin(estimate.influence[outcomes.kind], table, delta)
        if estimate is None or half is None:
            continue
        value = estimate.value
        if name == "auc":
            found[name] = _around_auc(value, half, _disjoint_pairs(table), delta)
        elif name in losses:
            # A loss is skewed, so its interval is symmetric in the logarithm. And a share of
            # surprising rows that a sample of this size can miss altogether is allowed for.
            factor = exp(min(half / value, 700)) if value else 1
            worst = np.average(losses[name][1], weights=outcomes.rows)
            missed = (1 - (delta / 2) ** (1 / units)) * (worst - value)
            high = min(max(value * factor, value + missed), losses[name][1].max())
            found[name] = value / factor, float(max(high, value))
        else:
            found[name] = value - half, value + half
    return found


def _around_auc(auc: float, half: float, pairs: int, delta: float) -> Interval:
    """Symmetric in the log odds. A flawless ranking has no variance, but an exact bound."""
    if 1e-12 < auc < 1 - 1e-12:
        low, high = calibration.expit(
            log(auc / (1 - auc)) + np.array([-half, half]) / (auc * (1 - auc))
        )
        return float(low), float(high)
    least = (delta / 2) ** (1 / pairs) if pairs else 0.0
    return (least, 1.0) if auc > 0.5 else (0.0, 1 - least)


def _disjoint_pairs(table: Table) -> int:
    """How many independent pairs of a row of the rarest label and another row there are."""
    if not table.groups:
        return int(np.bincount(table.labels.codes, table.counts).min())
    pairs = np.unique(table.labels.codes * table.groups.count + table.groups.codes)
    return int(min(np.bincount(pairs // table.groups.count).min(), table.groups.count // 2))
