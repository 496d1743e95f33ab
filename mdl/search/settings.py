"""What a search is asked, and what it answers."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf
from typing import Any, Literal, NamedTuple

from mdl.errors import MdlError, suggestion
from mdl.language.program import Program
from mdl.search.objectives import OBJECTIVES

Stopped = Literal["proved", "effort", "time", "memory", "interrupt"]


@dataclass(frozen=True)
class Settings:
    objective: str = "two-part"
    rate: float | None = None
    """Replaces the rate of `linear`."""
    delta: float = 0.05
    max_bits: int | None = None
    max_depth: int | None = None
    time_limit: float | None = None
    effort: float = 1.0
    """Without a time limit, the counted work to spend, as a multiple of the default."""
    threads: int | None = None
    memory: float = 1.5
    """Gigabytes for the search's own tables."""
    class_weight: Literal["balanced"] | Mapping[str, float] | None = None
    start: Program | None = None
    cluster: Any = None
    """The address of a Dask scheduler, or a client."""

    def __post_init__(self) -> None:
        if self.objective not in OBJECTIVES:
            hint = suggestion(self.objective, OBJECTIVES) or f"; choose {', '.join(OBJECTIVES)}"
            raise MdlError(f"there is no objective {self.objective!r}{hint}")
        if not 0 < self.delta < 1:
            raise MdlError(f"delta must lie between 0 and 1, not {self.delta}")
        for name, least in (("max_bits", 0), ("max_depth", 0), ("threads", 1)):
            value = getattr(self, name)
            if value is not None and not (least <= value < inf and value == int(value)):
                raise MdlError(f"{name} must be a whole number from {least} up, not {value}")
        for name in ("time_limit", "effort", "memory"):
            if (value := getattr(self, name)) is not None and not 0 < value < inf:
                raise MdlError(f"{name} must be a positive number, not {value}")
        if self.memory > (gigabytes := _physical_gigabytes()):
            raise MdlError(f"memory must be at most this machine's {gigabytes:.0f} gigabytes")
        if self.rate is not None and not 0 <= self.rate < inf:
            raise MdlError(f"rate must be a number from 0 up, not {self.rate}")
        if self.rate == 0 and self.max_bits is None and self.max_depth is None:
            raise MdlError("at rate 0 bits are free, so give a cap on bits or on depth")


def _physical_gigabytes() -> float:
    """At least the default budget, which is reserved and seldom all used."""
    if not hasattr(os, "sysconf"):
        return inf
    return max(Settings.memory, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9)


class Point(NamedTuple):
    """A program on the frontier."""

    bits: int
    errors: int
    """Weighted by `Outcome.weights`."""
    program: Program


class Pick(NamedTuple):
    """An objective's choice."""

    point: Point
    value: float
    optimal: bool
    lower_bound: float
    """Proved: no program within the caps has a lower value."""


@dataclass(frozen=True)
class Outcome:
    """The state of a search, at its end or on the way."""

    frontier: tuple[Point, ...]
    """Bits rise and errors fall."""
    picks: Mapping[str, Pick]
    """By objective. One for which no program competes is absent. On the way, only ours is here."""
    proved_bits: int
    stopped: Stopped | None
    """None on the way."""
    weights: Mapping[str, int]
    """The whole weight of one row of each label; all 1 without class weights."""
    seconds: float
    share_done: float


@dataclass(frozen=True)
class Watchers:
    """Called from the thread that started the search."""

    progress: Callable[[Outcome], None] = lambda _: None
    """A few times a second."""
    compiling: Callable[[], None] = lambda: None
    """Once, if a kernel has to be compiled."""
