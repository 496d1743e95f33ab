"""Answering one of two labels from some chance upward, and what that choice costs a bound."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import ROUND_FLOOR, Context, Decimal
from math import ceil, floor, log2
from numbers import Real
from typing import Any, NamedTuple

from mdl.bounds import text_bits
from mdl.data.labels import listed_label
from mdl.errors import MdlError
from mdl.evaluation.metrics import Level
from mdl.language.program import Heading, Label, Program

_ROUNDING = 1e-9
"""A chance this share short of a cut-off reaches it, since floats miss a value such as 1/5."""


class Cutoff(NamedTuple):
    label: str
    chance: float
    other: str
    """The answer below that chance."""

    @property
    def keeps_ties(self) -> bool:
        """Whether a row at even odds gets the program's own answer."""
        return self.chance == 0.5

    def admits(self, chances: Any) -> Any:
        """In a tie, the chance of the program's own answer is a trifle above one half."""
        return chances > 0.5 if self.keeps_ties else chances >= self.chance * (1 - _ROUNDING)

    def least_lead(self, heading: Heading) -> int:
        """The fewest points by which a scorecard's `label` must lead the other to be the answer."""
        even = heading.even_points if self.label == heading.label else -heading.even_points
        if self.keeps_ties:
            return floor(even) + 1 if self.label == heading.label else ceil(even)
        chance = self.chance * (1 - _ROUNDING)
        return ceil(even + heading.doubling * log2(chance / (1 - chance)))

    def admits_level(self, level: Level, program: Program, positive: str) -> bool:
        if level.points is None:
            return bool(self.admits(level.chance if self.label == positive else 1 - level.chance))
        lead = level.points if self.label == program.heading.label else -level.points
        return lead >= self.least_lead(program.heading)


class OperatingPoint(NamedTuple):
    """What answering the positive label from `chance` upward does on some rows."""

    chance: float
    points: float | None
    """A scorecard's points at that chance: the least that it flags, or on a scale the most."""
    flagged: int
    precision: float
    recall: float
    least_recall: float | None = None
    """On held-out rows, a bound on the recall on new rows that pays for the choice."""
    specificity: float | None = None
    net_benefit: float = 0.0
    """The share of rows flagged rightly, less that flagged wrongly times the odds of `chance`."""


def unnamed_label_bits(program: Program, cutoff: Cutoff) -> float:
    """What it takes to spell out those of the cut-off's labels that the program lacks."""
    named = {arg.text for node in program.walk() for arg in node.args if isinstance(arg, Label)}
    return sum(map(text_bits, {cutoff.label, cutoff.other} - named))


def cut_confusion(
    levels: Sequence[Level], program: Program, positive: str, cutoff: Cutoff
) -> dict[str, Counter[str]]:
    negative = cutoff.other if cutoff.label == positive else cutoff.label
    matrix = {label: Counter[str]() for label in sorted([positive, negative])}
    for level in levels:
        given = cutoff.label if cutoff.admits_level(level, program, positive) else cutoff.other
        matrix[positive][given] += level.positives
        matrix[negative][given] += level.rows - level.positives
    return {label: +row for label, row in matrix.items() if row.total()}


def operating_points(
    levels: Sequence[Level], program: Program, cutoff_at: Callable[[float], Cutoff]
) -> Iterator[OperatingPoint]:
    """From the highest chance down. Each has as few digits as keep out the next level."""
    total, flagged, caught = sum(level.positives for level in levels), 0, 0
    even, rows = cutoff_at(0.5), sum(level.rows for level in levels)
    for level, below in reversed([*zip(levels, [0, *(e.chance for e in levels)], strict=False)]):
        flagged, caught = flagged + level.rows, caught + level.positives
        reach = min(level.chance * (1 + _ROUNDING / 2), 1 - _ROUNDING)
        if not even.admits_level(level, program, even.label):
            reach = min(reach, 0.5 - _ROUNDING)
        roundings = (float(Context(n, ROUND_FLOOR).plus(Decimal(reach))) for n in range(2, 12))
        chance = next((p for p in roundings if p * (1 - _ROUNDING) > below), None)
        if chance and total:
            rates, false_alarms = (caught / flagged, caught / total), flagged - caught
            specificity = 1 - false_alarms / (rows - total) if rows > total else None
            benefit = net_benefit(caught, false_alarms, rows, chance)
            yield OperatingPoint(chance, level.points, flagged, *rates, None, specificity, benefit)


def net_benefit(caught: int, false_alarms: int, rows: int, chance: float) -> float:
    return (caught - false_alarms * chance / (1 - chance)) / rows


def read_cutoff(asked: object, labels: Sequence[str], can_cut: bool) -> Cutoff:
    if not isinstance(asked, Mapping) or len(asked) != 1:
        raise MdlError(f"cutoff must map one label to a chance, like {{'bad': 0.1}}, not {asked!r}")
    if len(labels) != 2:
        raise MdlError(f"a cutoff needs two labels, not {len(labels):,}")
    if not can_cut:
        raise MdlError("a cutoff needs a plain label in each branch, and this rule computes one")
    ((label, chance),) = asked.items()
    if not isinstance(chance, Real) or not 0 < float(chance) < 1:
        raise MdlError(f"a cutoff is a chance above 0 and below 1, such as 0.1, not {chance!r}")
    text = listed_label(label, labels)
    return Cutoff(text, float(chance), labels[labels[0] == text])
