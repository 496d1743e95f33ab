"""The figures of a search, as plain records that need no data."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import log
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from mdl.data.schema import Schema
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.model.cutoffs import Flagged
from mdl.model.measure import Score
from mdl.search.objectives import Objectives
from mdl.search.outcome import Stopped

GIVEN = "given"
"""The objective of a model that no search chose."""


class FrontierPoint(NamedTuple):
    bits: int
    errors: int
    """The plain count of wrong rows, also under weights."""
    program: str
    weighted_error: float
    """The wrong rows' share of all the weight. It falls along a frontier of rules."""
    log_loss: float | None = None
    """Of a score, under the weights if there are any. It falls along the frontier."""
    test_error: float | None = None
    test_log_loss: float | None = None
    """`weighted_error` and `log_loss` on the held-out rows, if there were any."""


class Folds(NamedTuple):
    """Estimates by cross-validation. None is a bound."""

    folds: int
    error: float
    weighted_error: float
    auc: float | None
    log_loss: float
    columns: dict[str, int]
    """For each column, how many folds' programs use it."""
    agreement: float
    """The share of rows on which two folds' programs answer alike, as a mean over all pairs."""
    programs: list[str]


class _Figures:
    """What a pick and a result have from the `Record` of their program, which describes each."""

    tree: Program
    program: str
    code: str
    bits: int
    tests: int
    rows: int
    errors: int
    confusion: dict[str, Counter[str]]
    branch_counts: tuple[Counter[str], ...]
    certificate: float
    class_certificates: dict[str, float]
    delta: float
    declared: bool
    positive: str | None
    log_loss: float
    auc: float | None
    brier: float
    precision: dict[str, float | None]
    recall: dict[str, float | None]
    weighted_error: float
    baseline: float
    cutoffs: tuple[Flagged, ...]
    saved_bits: float | None
    is_weighted: bool
    count_column: str | None
    weight_column: str | None
    row_weights: str | None
    effective_rows: float
    group_column: str | None
    groups: int | None

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name not in _Figures.__annotations__:
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            return getattr(self.score if isinstance(self, Pick) else self.training, name)

        def __dir__(self):
            return [*super().__dir__(), *_Figures.__annotations__]


@dataclass(frozen=True)
class Pick(_Figures):
    """An objective's program, and what is proved of it."""

    score: Score
    value: float
    optimal: bool
    lower_bound: float
    test: Score | None = None
    folds: Folds | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Result(_Figures):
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
    rate: float | None = None
    max_bits: int | None = None
    max_depth: int | None = None
    max_tests: int | None = None
    directions: Mapping[str, int] = field(default_factory=dict)
    """1 for a column as whose rise the chance of `positive` never falls, and -1 for the reverse."""
    class_weights: Mapping[str, int] | None = None
    """The whole weight of one row of each label, if the user asked for weights."""
    fingerprint: str = ""
    """Of the training rows, in whatever order."""
    label_values: Mapping[str, Any] = field(default_factory=dict)
    """The user's own value for the text of a label."""
    unsearched: tuple[str, ...] = ()
    """The objectives whose pick may be only where the search stopped looking."""
    p_value: float | None = None
    """For a score, that of the hypothesis that the labels have nothing to do with the inputs."""
    keep: tuple[str, ...] = ()
    refit: bool | Literal["start"] = False
    is_from_file: bool = False
    """Whether its schema is one that a file held, and so is saved again as it is."""

    @property
    def objectives(self) -> Objectives:
        """The objectives on the training rows."""
        return self.training.objectives(self.rate)

    @property
    def named_group_column(self) -> str | None:
        """That which the user named. Groups that were inferred are inferred anew on other rows."""
        grouping = self.training.grouping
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
        same = (p for p in self.frontier if p.bits == pick.bits)
        if point := next(
            (p for p in same if p.program == pick.program or not pick.tree.is_score), None
        ):
            return point
        loss = (pick.value - pick.bits) * log(2) / self.objectives.rows
        point = FrontierPoint(pick.bits, pick.errors, pick.program, pick.weighted_error, loss)
        if not (test := pick.test):
            return point
        # Under weights, only the frontier has a weighted loss on the test rows.
        test_loss = None if test.is_weighted else test.log_loss
        return point._replace(test_error=test.weighted_error, test_log_loss=test_loss)

    def beyond_the_search(self) -> tuple[str, ...]:
        """`unsearched`, given that `objective` is the one that was searched for.

        A search looks as far as its own objective will pay. One that would pay more for an error
        less may want a longer program than any that was tried.
        """
        own = self.picks[self.objective]
        if own.tree.is_score:
            return ()

        def pays(name: str) -> float:
            return self.objectives.bits_per_error(name, own.score.wrong_weight, own.bits)

        return tuple(
            name
            for name, pick in self.picks.items()
            if name != self.objective and own.errors and not pick.optimal
            if pick.bits >= own.bits and pays(name) > pays(self.objective)
        )

    @property
    def training(self) -> Score:
        """The program's record on the rows that it was learned from."""
        return self.picks[self.objective].score

    @property
    def test(self) -> Score | None:
        """The program's record on the rows that were held out, if any were."""
        return self.picks[self.objective].test

    @property
    def folds(self) -> Folds | None:
        return self.picks[self.objective].folds

    @property
    def value(self) -> float:
        return self.picks[self.objective].value

    @property
    def optimal(self) -> bool:
        """Whether it is proved that no program within the caps has a lower value."""
        return self.picks[self.objective].optimal

    @property
    def lower_bound(self) -> float:
        """Proved: no program within the caps has a lower value than this."""
        return self.picks[self.objective].lower_bound
