"""A program's evaluation on a table, and what each family of programs adds to it."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mdl.coding.code import Code
from mdl.data.table import Counts, Floats, Rows, Table, Words
from mdl.errors import MdlError
from mdl.evaluation.comparison import Comparison
from mdl.evaluation.cutoffs import Cutoff, OperatingPoint, operating_points, read_cutoff
from mdl.evaluation.guarantees import Guarantees, Holdout
from mdl.evaluation.intervals import Outcomes, intervals_of
from mdl.evaluation.metrics import Fit
from mdl.evaluation.sample import count_sample
from mdl.language.evaluate import answer
from mdl.language.grammar import Grammar
from mdl.language.lines import Line
from mdl.language.program import Program


@dataclass(frozen=True)
class Evaluation(Guarantees):
    """How one program did on one table. Labels are given as text. It prints as `mdl score` does."""

    cutoff_type: type[Cutoff] = Cutoff
    by_column: str | None = None
    by: Mapping[str, "Evaluation"] | None = field(default=None, compare=False)
    """On request, the evaluation of each subgroup of the rows."""
    against: Comparison | None = None

    @classmethod
    def of(
        cls,
        tree: Program,
        table: Table,
        code: Code,
        delta: float,
        weights: Mapping[str, int] | None = None,
        positive: str | None = None,
    ) -> Self:
        codeword, text = code.encode(tree).to01(), code.grammar.format(tree)
        sample = count_sample(tree, len(codeword), table, code, cls.own_fit)
        return cls(
            tree, code.grammar, code.schema, text, codeword, sample, delta, weights, positive
        )

    def trained_on(self, training: "Evaluation", holdout: Holdout | None = None) -> Self:
        """As the evaluation on other rows of a program that was learned on those of `training`."""
        sample, cutoff_type = training.sample, training.cutoff_type
        return replace(self, training=sample, cutoff_type=cutoff_type, holdout=holdout)

    def with_intervals(self, table: Table) -> Self:
        """`table` has the rows that were counted. Only held-out ones give intervals."""
        labels = self.schema.labels
        if not (self.holdout and self.has_fixed_chances) or {*table.labels.values} - {*labels}:
            return self
        at = None if self.positive is None else labels.index(self.positive)
        found = intervals_of(self.outcomes(table), table, at, self.delta)
        return replace(self, holdout=self.holdout._replace(intervals=found))

    def outcomes(self, table: Table) -> Outcomes:
        return Outcomes.of(*self.levels_of(table.rows), table, self.schema.labels)

    def with_cutoff(self, cutoff: Mapping[Any, float] | None) -> Self:
        """The evaluation of answering a label from some chance upward."""
        if cutoff is None:
            return self
        found = self.cutoff_type(*read_cutoff(cutoff, self.schema.labels, self.can_cut))
        if strangers := sorted(self.label_counts.keys() - {*self.schema.labels}):
            raise MdlError(f"a cutoff needs two labels, and some rows have {strangers[0]!r} too")
        return replace(self, cutoff=found)

    @cached_property
    def cutoffs(self) -> tuple[OperatingPoint, ...]:
        """With two labels, each way to flag the rows with the highest chances of `positive`."""
        if (positive := self.positive) is None:
            return ()
        (other,) = {*self.schema.labels} - {positive}
        cutoff_at = partial(self.cutoff_type, positive, other=other)
        found = tuple(operating_points(self.fit.levels, self.tree, cutoff_at))
        if not (self.holdout and self.can_cut):
            return found
        least = (self._least_recall(cutoff_at(point.chance), point.recall) for point in found)
        return tuple(point._replace(least_recall=next(least)) for point in found)

    def answers(self, rows: Rows) -> tuple[NDArray[np.intp], Words]:
        """For each row, the branch that it reaches and the answer that it gets."""
        branches, answers = answer(self.tree, rows, self.grammar)
        if (cutoff := self.cutoff) is None:
            return branches, answers
        is_admitted = cutoff.admits(self.chances(rows)[:, self.schema.labels.index(cutoff.label)])
        return branches, Words.of([cutoff.other, cutoff.label])[is_admitted.astype(np.intp)]

    def shift_notices(self, weighted: bool) -> list[str]:
        """For whoever gets chances that are not the plain ones."""
        notice = (
            "These chances are weighted, and so are not the shares that new rows will have; "
            "--unweighted (weighted=False in Python) gives the plain ones."
        )
        return [notice] if weighted and (self.weights or self.row_weights == "relative") else []

    @property
    def can_cut(self) -> bool:
        return len(self.schema.labels) == 2

    @property
    def chances_from(self) -> str:
        return "program"

    @property
    def saved_bits(self) -> float | None:
        """What a scorecard saves, net of its own bits, in sending the labels given their counts."""
        return None

    @staticmethod
    def own_fit(
        tree: Program, table: Table, grammar: Grammar, labels: Sequence[str], amounts: Any
    ) -> Fit | None:
        """That of the chances which a program states itself, with each row taken so many times."""
        return None

    def exported(self, label: str | None = None, weighted: bool = True) -> Program:
        """The program, with the cut-off's answers or a label's chances where it needs them."""
        return self.tree

    def cautions(self) -> Iterator[str]:
        return iter(())

    def band_table(self) -> list[list[str]]:
        """The chance at each run of points and how it turned out, if the program has points."""
        return []

    def cutoff_in_points(self) -> str:
        return ""

    @abstractmethod
    def chances(self, rows: Rows, weighted: bool = True) -> Floats:
        """By row and by label of the schema."""

    @abstractmethod
    def levels_of(self, rows: Rows) -> tuple[Floats, Counts]:
        """The distinct lines of `chances`, as logarithms to base 2, and which one each row has."""

    def points(self, rows: Rows) -> Floats:
        raise MdlError("a rule has no points; `mdl risk` finds a card that has")

    @abstractmethod
    def reasons(self, rows: Rows) -> list[str]: ...

    @abstractmethod
    def obeys(self, directions: Mapping[str, int]) -> bool: ...

    @staticmethod
    @abstractmethod
    def lines(tree: Program, grammar: Grammar, /) -> list[Line]:
        """The program on several lines that parse back."""

    @abstractmethod
    def length_lines(self, errors: str) -> list[str]:
        """The program's length and fit in words, around those for its `errors`."""

    @abstractmethod
    def brief_lines(self, test: "Evaluation | None") -> list[str]:
        """How a program that was learned from these rows does, with one bound on its error."""
