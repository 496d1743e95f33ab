"""A program beside a challenger on the same rows, with intervals on their differences."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from mdl.data.table import Floats, Table, Words
from mdl.evaluation.calibration import Estimate
from mdl.evaluation.intervals import Interval, Outcomes, auc_of, margin, mean_of
from mdl.language.evaluate import differ

COMPARED = ("auc", "log_loss", "brier", "error")


class Difference(NamedTuple):
    program: float
    challenger: float
    difference: float
    """The program's figure less the challenger's."""
    interval: Interval | None


class Comparison(NamedTuple):
    challenger: str
    rows: int
    auc: Difference | None = None
    log_loss: Difference | None = None
    brier: Difference | None = None
    error: Difference | None = None
    """A figure that the challenger lacks is None."""

    @classmethod
    def of(
        cls,
        challenger: str,
        ours: Mapping[str, Estimate],
        theirs: Mapping[str, Estimate],
        table: Table,
        delta: float | None,
    ) -> Self:
        """The influences are by row. Without `delta`, there are no intervals."""

        def difference(own: Estimate, other: Estimate) -> Difference:
            gap = own.value - other.value
            half = delta and margin(own.influence - other.influence, table, delta)
            interval = (gap - half, gap + half) if half is not None and np.isfinite(half) else None
            return Difference(own.value, other.value, gap, interval)

        shared = (name for name in COMPARED if name in ours and name in theirs)
        return cls(challenger, table.size, **{n: difference(ours[n], theirs[n]) for n in shared})


def of_chances(outcomes: Outcomes) -> dict[str, Estimate]:
    found = outcomes.estimates(None).items()
    return {name: Estimate(e.value, e.influence[outcomes.kind]) for name, e in found if e}


def of_answers(answers: Words, table: Table) -> dict[str, Estimate]:
    return {"error": mean_of(differ(answers, table.labels).astype(float), _counts(table))}


def of_ranks(ranks: Floats, table: Table, positive: str) -> dict[str, Estimate]:
    is_positive = table.labels.map(positive.__eq__, False, bool)
    has_both = 0 < is_positive.sum() < len(is_positive)
    return {"auc": auc_of(ranks, is_positive, _counts(table))} if has_both else {}


def _counts(table: Table) -> Any:
    return np.ones(table.rows.count) if table.counts is None else table.counts.astype(float)
