"""What a search answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import log
from typing import Literal, NamedTuple, Protocol

from mdl.language.program import Program
from mdl.search.objectives import MILLIBITS, Objectives

Stopped = Literal["proved", "effort", "time", "memory", "interrupt"]


class Point(NamedTuple):
    """A program on the frontier."""

    bits: int
    loss: int
    """For a rule, its errors, weighted by `Settings.class_weight`. For a card, the `MILLIBITS` of
    the labels under its chances."""
    program: Program


class Claim(NamedTuple):
    """An objective's pick, and what the search says of it."""

    point: Point
    value: float
    optimal: bool
    lower_bound: float
    """Proved: no program within the caps has a lower value."""


@dataclass(frozen=True)
class Progress:
    """What a user may watch of a search."""

    seconds: float
    share_done: float
    bits: int | None
    errors: int | None
    """Of the best program so far, or None before the first. Class weights weigh the errors."""
    proved_bits: int


@dataclass(frozen=True)
class Outcome:
    """The state of a search, at its end or on the way."""

    frontier: tuple[Point, ...]
    """Bits rise and the loss falls."""
    picks: Mapping[str, Claim]
    """By objective. One for which no program competes is absent. On the way, only ours is here."""
    proved_bits: int
    stopped: Stopped | None
    """None on the way."""
    seconds: float
    share_done: float
    errors: Mapping[Program, int] = field(default_factory=dict)
    """The weighted errors of the frontier's programs, where those are not the loss."""
    effective_rows: float = 0.0
    """For scorecards, the number of rows that their loss is a sum over."""
    p_value: float | None = None
    """For scorecards, that of labels which have nothing to do with the inputs."""
    objectives: Objectives | None = None
    """For rules, those that the claims are about."""

    def errors_of(self, point: Point) -> int:
        return self.errors.get(point.program, point.loss) if self.errors else point.loss

    def log_loss_of(self, point: Point) -> float | None:
        rows = self.effective_rows
        return point.loss / MILLIBITS * log(2) / rows if rows else None

    def progress(self, objective: str) -> Progress:
        """Until the objective has a pick, the best program is the one with the fewest errors."""
        points = [self.picks[objective].point] if objective in self.picks else self.frontier
        bits, errors = (points[-1].bits, self.errors_of(points[-1])) if points else (None, None)
        return Progress(self.seconds, self.share_done, bits, errors, self.proved_bits)


class Search(Protocol):
    def run(self) -> Stopped: ...
    def outcome(self, objectives: Sequence[str]) -> Outcome: ...

    def finish(self) -> Outcome:
        """With a pick for every objective."""
