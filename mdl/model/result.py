"""The figures of a search, as plain records that need no data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import log
from typing import Any

from mdl.attributes import Delegate
from mdl.data.schema import Schema
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.frontier import Folds, FrontierPoint, Loss, Pick, TrainingFigures
from mdl.evaluation.profile import Profile
from mdl.families import Family, family_of
from mdl.language.grammar import Grammar
from mdl.options import SearchOptions
from mdl.search.objectives import Objectives
from mdl.search.outcome import Stopped

GIVEN = "given"
"""The objective of a model that no search chose."""


@dataclass(frozen=True, eq=False, repr=False)
class Result(TrainingFigures):
    grammar: Grammar
    schema: Schema
    objective: str
    picks: Mapping[str, Pick]
    """By objective. One for which no program competes is absent."""
    frontier: tuple[FrontierPoint, ...]
    proved_bits: int
    """The frontier is proved exact up to this length."""
    stopped: Stopped | None
    """None in a model that was saved while its search went on, or that had no search."""
    seconds: float = 0.0
    options: SearchOptions = field(default_factory=SearchOptions)
    """Only those that a model's file stores are filled in."""
    directions: Mapping[str, int] = field(default_factory=dict)
    """1 if the chance of `positive` never falls as the column rises, and -1 if it never rises."""
    class_weights: Mapping[str, int] | None = None
    """The whole weight of one row of each label, if the user asked for weights."""
    fingerprint: str = ""
    """Of the training rows, in whatever order."""
    label_values: Mapping[str, Any] = field(default_factory=dict)
    """The user's own value for the text of a label."""
    unsearched: tuple[str, ...] = ()
    """The objectives whose pick may be only where the search stopped looking."""
    p_value: float | None = None
    """For a card, that of the hypothesis that the labels have nothing to do with the inputs."""
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    """Of each column that a pick uses. A model from before version 3 has none."""
    test_where: str | None = None
    """The condition that the held-out rows met, if one chose them."""
    notices: tuple[str, ...] = ()
    """Those of its run, but for the ones on reading the table, which may quote any cell."""
    alternatives: tuple[Any, ...] = ()
    """The models that `all` or `top` asked for, this one's first. No file keeps them."""
    tied: int | None = None
    all_counted: bool = False
    """With `all`, the number of shortest programs, and whether that number is proved."""
    is_from_file: bool = False
    """Whether its schema is one that a file held, and so is saved again as it is."""

    training = Delegate[Evaluation]("pick")
    test, folds = Delegate[Evaluation | None]("pick"), Delegate[Folds | None]("pick")
    value, lower_bound = Delegate[float]("pick"), Delegate[float]("pick")
    optimal, max_tests = Delegate[bool]("pick"), Delegate[int | None]("options")

    @property
    def pick(self) -> Pick:
        return self.picks[self.objective]

    @property
    def objectives(self) -> Objectives:
        """The objectives on the training rows."""
        return self.training.objectives(self.options.rate)

    @property
    def family(self) -> Family:
        return family_of(self.grammar)

    @property
    def loss(self) -> Loss:
        return self.family.loss(self.is_weighted)

    @property
    def named_group_column(self) -> str | None:
        """That which the user named. Groups that were inferred are inferred anew on other rows."""
        grouping = self.training.sample.grouping
        return grouping.column if grouping and not grouping.is_inferred else None

    @property
    def increasing(self) -> list[str]:
        return [name for name, way in self.directions.items() if way > 0]

    @property
    def decreasing(self) -> list[str]:
        return [name for name, way in self.directions.items() if way < 0]

    @property
    def searched_picks(self) -> dict[str, Pick]:
        """The picks that may be shown as their objective's choice."""
        return {name: pick for name, pick in self.picks.items() if name not in self.unsearched}

    def point_of(self, pick: Pick) -> FrontierPoint:
        """A pick's place. The predictive card's points are shrunk, so it may miss the frontier."""
        for point in (point for point in self.frontier if point.bits == pick.bits):
            if point.program == pick.program or point.log_loss is None:
                return point
        loss = (pick.value - pick.bits) * log(2) / self.objectives.rows
        point = FrontierPoint(pick.bits, pick.errors, pick.program, pick.weighted_error, loss)
        if not (test := pick.test):
            return point
        # Under weights, only the frontier has a weighted loss on the test rows.
        test_loss = None if test.is_weighted else test.log_loss
        return point._replace(test_error=test.weighted_error, test_log_loss=test_loss)
