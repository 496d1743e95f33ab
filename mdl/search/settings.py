"""What a search is asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from mdl.errors import MdlError, check_name
from mdl.language.program import Heading, Program
from mdl.options import SearchOptions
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


@dataclass(kw_only=True)
class Settings(SearchOptions):
    """The options, and what was made of those that speak of a table's labels and columns."""

    objective: str = field(default="two-part", kw_only=False)
    directions: Mapping[str, int] = field(default_factory=dict)
    """1 for a column with which the chance of `positive` may only rise, and -1 for only fall."""
    positive: str | None = None
    class_weight: Mapping[str, int] | None = None
    """The whole weight of a row of each label."""
    start: Program | None = None
    scale: Scale | None = None

    def __post_init__(self) -> None:
        check_name("objective", self.objective, (*OBJECTIVES, "predictive"))
        self.check_each()
        if self.rate == 0 and not self.is_capped:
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
