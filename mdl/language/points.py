"""What a scorecard's terms mean: whole points for each label, and the chances that they give."""

from collections.abc import Callable, Sequence
from math import log2
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdl.data.table import Floats, Words
from mdl.language.program import Heading

Points: TypeAlias = dict[str | None, Any]
"""By label, a number or one for each row. None stands for the label that the card opens with."""

SLACK = 1e-9
"""A cell this much of a step short still reaches it, since in floats 0.3 / 0.1 is below 3."""
MOST_POINTS = 1e300
"""A term stops here, so that no sum overflows."""
FLOOR_SHARE = 1 / 16
"""Where doublings state no floor, a cell counts as at least this share of their anchor."""


def whole_steps(cells: Floats, step: float) -> Floats:
    return np.floor(cells / step + SLACK)


def _doublings(cells: Floats, anchor: float, floor: float) -> Floats:
    return whole_steps(np.log2(np.maximum(cells, floor) / anchor), 1)


COUNTS: dict[str, Callable[..., Any]] = {
    "points_if": lambda holds: holds,
    "per": whole_steps,
    "per_above": lambda cells, step, bend: whole_steps(np.maximum(cells - bend, 0), step),
    "per_up_to": lambda cells, step, bend: whole_steps(np.minimum(cells, bend), step),
    "per_below": lambda cells, step, bend: whole_steps(np.maximum(bend - cells, 0), step),
    "per_around": lambda cells, step, anchor: whole_steps(cells - anchor, step),
    "per_around_down_to": lambda cells, step, anchor, bend: whole_steps(
        np.maximum(cells, bend) - anchor, step
    ),
    "per_around_up_to": lambda cells, step, anchor, bend: whole_steps(
        np.minimum(cells, bend) - anchor, step
    ),
    "per_doubling": lambda cells, first: _doublings(cells, first, first),
    "per_doubling_around": lambda cells, anchor: _doublings(cells, anchor, anchor * FLOOR_SHARE),
    "per_doubling_down_to": _doublings,
}
"""For each kind of term, how many times a row gets its points. NaN where the cell is missing."""


def term(op: str) -> Callable[..., Points]:
    def add_term(card: Points, points: float, *arguments: Any) -> Points:
        with np.errstate(all="ignore"):
            given = np.clip(points * COUNTS[op](*arguments), -MOST_POINTS, MOST_POINTS)
            return add_points(card, {None: np.nan_to_num(given)})

    return add_term


def add_points(left: Points, right: Points) -> Points:
    return {label: left.get(label, 0) + right.get(label, 0) for label in left | right}


def points_for(label: Words, card: Points) -> Points:
    others: Points = {name: points for name, points in card.items() if name is not None}
    return add_points({label.values[0]: card.get(None, 0)}, others)


def choose(condition: NDArray[np.bool_], then: Points, otherwise: Points) -> Points:
    labels = then | otherwise
    return {k: np.where(condition, then.get(k, 0), otherwise.get(k, 0)) for k in labels}


def totals(first: Words, against: Words, points: Points) -> dict[str, Floats]:
    """The points of each label that the scorecard names, in the order in which they win a tie."""
    named = add_points({against.values[0]: 0}, points_for(first, points))
    return {str(k): v + np.zeros(len(first)) for k, v in named.items()}


def double_odds(first: Words, _: float, against: Words, points: Points) -> Words:
    """The prediction: of the labels that the scorecard names, the one with the most points."""
    found = totals(first, against, points)
    return Words.of(found)[np.argmax([*found.values()], axis=0)]


def scaled_odds(
    first: Words, doubling: float, against: Words, odds: float, at_points: float, points: Points
) -> Words:
    even = at_points - doubling * log2(odds)
    return double_odds(first, doubling, against, add_points(points, {None: -even}))


def log2_chances(points: dict[str, Floats], heading: Heading, labels: Sequence[str]) -> Floats:
    """By row and label. A label that the scorecard does not name has no points."""
    nothing = np.zeros_like(next(iter(points.values())))
    # With each label's rows together in memory, sums over a few labels are several times as fast.
    odds = np.array([points.get(label, nothing) for label in labels]).T
    odds -= [heading.even_points if label == heading.label else 0 for label in labels]
    odds /= heading.doubling
    odds -= odds.max(axis=1, keepdims=True)
    return np.asarray(odds - np.log2(np.exp2(odds).sum(axis=1, keepdims=True)))
