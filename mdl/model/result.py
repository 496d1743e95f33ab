"""The figures of a search, as plain records that need no data."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mdl.data.schema import Schema
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.model.record import Score
from mdl.search.outcome import Stopped

GIVEN = "given"
"""The objective of a model that no search chose."""


class FrontierPoint(NamedTuple):
    bits: int
    errors: int
    """The plain count of wrong rows, also under class weights."""
    program: str
    weighted_error: float
    """The wrong rows' share of all the weight. It falls along the frontier."""


@dataclass(frozen=True)
class Pick:
    """An objective's program, and what is proved of it."""

    score: Score
    value: float
    optimal: bool
    lower_bound: float

    @property
    def program(self) -> str:
        return self.score.program

    @property
    def bits(self) -> int:
        return self.score.bits

    @property
    def errors(self) -> int:
        return self.score.errors

    @property
    def certificate(self) -> float:
        return self.score.certificate


@dataclass(frozen=True, eq=False, repr=False)
class Result:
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
    class_weights: Mapping[str, int] | None = None
    """The whole weight of one row of each label, if the user asked for weights."""
    fingerprint: str = ""
    """Of the training rows, in whatever order."""
    label_values: Mapping[str, Any] = field(default_factory=dict)
    """The user's own value for the text of a label."""

    @property
    def training(self) -> Score:
        """The program's record on the rows that it was learned from."""
        return self.picks[self.objective].score

    @property
    def tree(self) -> Program:
        return self.training.tree

    @property
    def program(self) -> str:
        """Text that parses back to `tree`."""
        return self.training.program

    @property
    def code(self) -> str:
        """The codeword, in the digits 0 and 1."""
        return self.training.code

    @property
    def bits(self) -> int:
        return self.training.bits

    @property
    def rows(self) -> int:
        return self.training.rows

    @property
    def errors(self) -> int:
        return self.training.errors

    @property
    def tests(self) -> int:
        """How many times the program names a column."""
        return self.training.tests

    @property
    def delta(self) -> float:
        return self.training.delta

    @property
    def certificate(self) -> float:
        """With probability 1 - delta, a bound on the error rate on new rows."""
        return self.training.certificate

    @property
    def class_certificates(self) -> dict[str, float]:
        return self.training.class_certificates

    @property
    def confusion(self) -> dict[str, Counter[str]]:
        return self.training.confusion

    @property
    def declared(self) -> bool:
        """Whether the certificate rests on a declared schema."""
        return self.schema.declared

    @property
    def branch_counts(self) -> tuple[Counter[str], ...]:
        """For each of `tree.branches`, the training rows that reach it, by their label's text."""
        return self.training.branch_counts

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
