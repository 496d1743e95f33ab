"""What a search is asked."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from math import inf
from numbers import Real
from typing import Any, Literal, NamedTuple

from mdl.bounds.checks import DELTA, check_delta
from mdl.errors import MdlError, check_name, check_type
from mdl.language.program import Heading, Program
from mdl.search.objectives import OBJECTIVES


class Scale(NamedTuple):
    """So many points stand for these odds against the positive label, which more points double."""

    points: int
    odds: Decimal
    doubling: int

    @classmethod
    def of(cls, heading: Heading) -> "Scale | None":
        return cls(int(heading.at_points), heading.odds, heading.doubling) if heading.odds else None

    def heading(self, label: str, against: str) -> Heading:
        return Heading(label, self.doubling, against, self.odds, Decimal(self.points))


@dataclass(frozen=True)
class Settings:
    objective: str = "two-part"
    rate: float | None = None
    """Replaces the rate of `linear`."""
    delta: float = DELTA
    max_bits: int | None = None
    max_depth: int | None = None
    max_tests: int | None = None
    """A test is a mention of a column."""
    directions: Mapping[str, int] = field(default_factory=dict)
    """1 for a column with which the chance of `positive` may only rise, and -1 for only fall."""
    positive: str | None = None
    time_limit: float | None = None
    effort: float = 1.0
    """Without a time limit, the counted work to spend, as a multiple of the default."""
    threads: int | None = None
    memory: float = 1.5
    """Gigabytes for the search's own tables."""
    class_weight: Mapping[str, int] | None = None
    """The whole weight of a row of each label, as `whole_weights` gives it."""
    start: Program | None = None
    keep: tuple[str, ...] = ()
    """The columns for which the predictive card has a term, whatever it earns."""
    refit: bool | Literal["start"] = False
    """Whether only the points of `start` are fitted: all of them, or only those of its start."""
    scale: Scale | None = None
    cluster: Any = None
    """The address of a Dask scheduler, or a client."""

    def __post_init__(self) -> None:
        check_name("objective", self.objective, (*OBJECTIVES, "predictive"))
        check_delta(self.delta)
        for name in ("rate", "max_bits", "max_depth", "max_tests", "time_limit", "threads"):
            check_type(name, getattr(self, name), Real | None, "a number")
        for name in ("effort", "memory"):
            check_type(name, getattr(self, name), Real, "a number")
        for name, least in (("max_bits", 0), ("max_depth", 0), ("max_tests", 0), ("threads", 1)):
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
        if self.rate == 0 and (self.max_bits, self.max_depth, self.max_tests) == (None,) * 3:
            raise MdlError("at rate 0 bits are free, so give a cap on bits, depth or tests")
        if not {*self.directions.values()} <= {1, -1}:
            raise MdlError(f"each direction must be 1 or -1, not {dict(self.directions)}")
        if self.directions and self.positive is None:
            raise MdlError("a direction needs the positive label, whose chance it speaks of")

    def bytes(self, share: float) -> int:
        return int(self.memory * (share * 1e9))

    @property
    def repeatable(self) -> bool:
        """Whether counted work ends the search, so that nothing may depend on timing."""
        return self.time_limit is None


def _physical_gigabytes() -> float:
    """At least the default budget, which is reserved and seldom all used."""
    if not hasattr(os, "sysconf"):
        return inf
    return max(Settings.memory, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9)
