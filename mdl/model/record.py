"""A program's record on a table: its counts, and the figures and bounds that follow."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from math import log
from typing import Any, Literal, NamedTuple, Self

from mdl import bounds
from mdl.bounds.lengths import arrangement_bits
from mdl.coding.certificate import Charge
from mdl.data.schema import Schema
from mdl.data.table import Floats
from mdl.errors import MdlError
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.model.chances import Fit, rule_chances, rule_fit
from mdl.model.cutoffs import (
    Cutoff,
    Flagged,
    InclusiveCutoff,
    can_cut,
    choice_bits,
    cut_confusion,
    flagged_by_level,
    read_cutoff,
)
from mdl.search.objectives import Objectives, effective_rows


class Tally(NamedTuple):
    """The number of rows with one label that got one answer from one branch."""

    branch: int
    answer: str
    label: str
    rows: int


class Weighing(NamedTuple):
    """A record's counts over again, with the rows' own weights in place of rows."""

    kind: Literal["relative", "copies"]
    column: str | None
    tallies: tuple[Tally, ...]
    score_fit: Fit | None
    squares: dict[str, float]
    """By label, the sum of the squared weights. Each copy has the weight 1."""


class Counted(NamedTuple):
    tallies: tuple[Tally, ...]
    score_fit: Fit | None


class Grouping(NamedTuple):
    """What the bounds need where the rows lie in groups."""

    column: str | None
    is_inferred: bool
    groups: int
    squares: dict[str, float]
    """By label, the sum of the groups' squared weights."""
    shares: Counted
    """With equal weight for each group, shared among its rows."""
    drawn: Counted
    """Of one row from each group."""
    drawn_charge: Charge


@dataclass(frozen=True)
class Record:
    """How one program did on one table. Labels are given as text."""

    tree: Program
    grammar: Grammar = field(compare=False, repr=False)
    schema: Schema = field(compare=False, repr=False)
    program: str
    """Text that parses back to `tree`."""
    code: str
    """The codeword, in the digits 0 and 1."""
    tallies: tuple[Tally, ...]
    charge: Charge
    delta: float
    weights: Mapping[str, int] | None = field(default=None, compare=False)
    """The class weights under which the program was learned."""

    score_fit: Fit | None = None
    """A score's `fit`, which takes the rows to work out."""
    named_positive: str | None = field(default=None, compare=False)
    """The positive label, where these rows do not decide it."""

    holdout_bits: float | None = None
    """If the user vouches that the rows did not shape the program: what they still chose of it."""
    learned: tuple[Tally, ...] | None = None
    """The tallies that give a rule its chances, unless those are its own."""
    is_searched: bool = False
    """Whether a search found the program, on the rows of `learned`."""
    cutoff: Cutoff | None = None
    """It decides the answers in `confusion` and all that follows from that, but not `tallies`."""
    ties_reach_cutoff: bool = False
    """Whether a tie reaches the cut-off 0.5 whatever its answer, as in files up to version 2."""

    count_column: str | None = field(default=None, compare=False)
    """It said how many rows each row of the table stands for."""
    weighing: Weighing | None = None
    learned_weighing: Weighing | None = None
    """That of the rows of `learned`."""
    grouping: Grouping | None = None

    def at(self, cutoff: Mapping[Any, float] | None) -> Self:
        """The record of answering a label from some chance upward."""
        found = read_cutoff(cutoff, self.tree, self.schema.labels)
        found = found and self._cutoff(*found)
        if found and (strangers := sorted(self.label_counts.keys() - {*self.schema.labels})):
            raise MdlError(f"a cutoff needs two labels, and some rows have {strangers[0]!r} too")
        return replace(self, cutoff=found) if found else self

    def apart(self, training: "Record", are_new: bool = True) -> Self:
        """As the record on rows that were held out of the search which gave `training`.

        Rows that are copies of its rows, or that share its groups, are not new and give no bound.
        """
        return replace(self.after(training), is_searched=True, holdout_bits=0 if are_new else None)

    def after(self, training: "Record") -> Self:
        """With the chances that a rule has from `training`."""
        return replace(
            self,
            learned=training.tallies,
            learned_weighing=training.weighing,
            ties_reach_cutoff=training.ties_reach_cutoff,
        )

    def chances_at(self, ends: Sequence[tuple[int, str]], weighted: bool = True) -> Floats:
        """A rule's chances, by label, at each pair of a branch and its answer."""
        tallies = self.learned or self.tallies
        weighing = self.learned_weighing if self.learned else self.weighing
        if weighing and weighing.kind == "copies":
            tallies = weighing.tallies
        shifts = (self.weights or {}, weighing and weighing.tallies) if weighted else ({}, None)
        return rule_chances(ends, tallies, self.schema.labels, *shifts)

    def objectives(self, rate: float | None = None) -> Objectives:
        """The objectives on these rows."""
        totals, weights = self.weighed.label_counts, self.weights or {}
        squares = source.squares if (source := self.grouping or self.weighing) else totals
        found = [effective_rows(totals[k], squares[k], weights.get(k, 1)) for k in sorted(totals)]
        return Objectives([size for size, _ in found], [w for _, w in found], self.delta, rate)

    @property
    def weighed(self) -> Self:
        """The record that counts the rows' own weights in place of rows. Its bounds are void."""
        return self._weighed_record if self.weighing else self

    @cached_property
    def _weighed_record(self) -> Self:
        assert self.weighing
        return self._recounted(Counted(self.weighing.tallies, self.weighing.score_fit))

    def _recounted(self, counted: Counted) -> Self:
        """With other counts of the same answers and chances."""
        return replace(
            self if self.learned else self.after(self),
            **counted._asdict(),
            named_positive=self.positive,
            weighing=None,
            grouping=None,
        )

    @cached_property
    def _independent(self) -> list[Self]:
        """The records on independent rows, of whose bounds the weakest holds.

        Groups that were inferred may be coincidences, so then the plain rows are among them.
        """
        if not (grouping := self.grouping):
            return [self]
        drawn = replace(self._recounted(grouping.drawn), charge=grouping.drawn_charge)
        return [drawn, *[self] * grouping.is_inferred]

    def _by_shares(self, bits: float, by_rows: float) -> float:
        """A bound from each group's share of wrong rows."""
        assert self.grouping
        shares = self._recounted(self.grouping.shares)
        bound = bounds.kl_upper(shares.errors / shares.rows, self.grouping.groups, self.delta, bits)
        return max(bound, by_rows * self.grouping.is_inferred)

    @property
    def group_column(self) -> str | None:
        return self.grouping.column if self.grouping else None

    @property
    def groups(self) -> int | None:
        """How many groups the rows lie in, if they are not independent."""
        return self.grouping.groups if self.grouping else None

    @property
    def is_weighted(self) -> bool:
        """Whether there are class weights or row weights."""
        return bool(self.weights or self.weighing)

    @property
    def row_weights(self) -> str | None:
        """Whether the rows' own weights are "relative" or "copies", if they have any."""
        return self.weighing.kind if self.weighing else None

    @property
    def weight_column(self) -> str | None:
        return self.weighing.column if self.weighing else None

    @property
    def effective_rows(self) -> float:
        """How many rows of equal weight these are worth to an objective."""
        return self.objectives().rows

    @property
    def declared(self) -> bool:
        """Whether the certificate rests on a declared schema."""
        return self.schema.declared

    @property
    def bits(self) -> int:
        return len(self.code)

    @property
    def positive(self) -> str | None:
        """Of two labels, the one that matters: a score's own, the one named, or else the rarer."""
        if len(self.schema.labels) != 2:
            return None
        if self.tree.is_score:
            return self.tree.heading.positive
        sizes = [self.label_counts[label] for label in self.schema.labels]
        return self.named_positive or self.schema.labels[sizes[1] <= sizes[0]]

    @cached_property
    def fit(self) -> Fit:
        """How well the chances of `predict_proba` fit the labels."""
        labels = self.schema.labels
        return self.score_fit or rule_fit(self.tallies, self.chances_at, labels, self.positive)

    @property
    def chances_from(self) -> str:
        return "program" if self.score_fit else "training rows" if self.learned else "these rows"

    @property
    def log_loss(self) -> float:
        return self.fit.log_loss

    @property
    def auc(self) -> float | None:
        return self.fit.auc

    @property
    def brier(self) -> float:
        return self.fit.brier

    @cached_property
    def cutoffs(self) -> tuple[Flagged, ...]:
        """With two labels, each way to flag the rows with the highest chances of `positive`."""
        if (positive := self.positive) is None:
            return ()
        (other,) = {*self.schema.labels} - {positive}
        cutoff_at = partial(self._cutoff, positive, other=other)
        found = tuple(flagged_by_level(self.fit.levels, self.tree, cutoff_at))
        if self.holdout_bits is None or not can_cut(self.tree, self.schema.labels):
            return found
        delta = self.delta / len(self.label_counts)

        def bounded(row: Flagged) -> Flagged:
            bits = self._holdout_bits(cutoff_at(row.chance))
            most_missed = 0.0
            for record in self._independent:
                size, caught = (
                    record.label_counts[positive],
                    round(row.recall * self.label_counts[positive]),
                )
                if record is not self:
                    cut = replace(record, cutoff=cutoff_at(row.chance)).confusion
                    caught = cut.get(positive, Counter())[positive]
                most_missed = max(
                    most_missed, bounds.binomial_upper(size - caught, size, delta, bits)
                )
            return row._replace(least_recall=1 - most_missed)

        return tuple(map(bounded, found))

    @property
    def saved_bits(self) -> float | None:
        """What a score saves, net of its own bits, in sending the labels given their counts.

        If the labels are unrelated to the inputs, no score saves k bits but with chance 2^-k.
        A score that was fitted under weights describes other rows, so it has no such figure.
        """
        if not self.tree.is_score or self.is_weighted:
            return None
        if self.grouping:
            return self._independent[0].saved_bits
        sizes = [*self.label_counts.values()]
        return arrangement_bits(sizes) - self.bits - self.rows * self.fit.log_loss / log(2)

    @property
    def tests(self) -> int:
        """How many times the program names a column."""
        return len(self.tree.columns)

    @property
    def rows(self) -> int:
        return sum(tally.rows for tally in self.tallies)

    @property
    def errors(self) -> int:
        return sum(self.class_errors.values())

    @cached_property
    def branch_counts(self) -> tuple[Counter[str], ...]:
        """For each of `tree.branches`, the rows that reach it, by label."""
        counts = tuple(Counter[str]() for _ in self.tree.branches)
        for branch, _, label, rows in self.tallies:
            counts[branch][label] += rows
        return counts

    @cached_property
    def branch_errors(self) -> tuple[int, ...]:
        errors = [0] * len(self.tree.branches)
        for tally in self.tallies:
            errors[tally.branch] += tally.rows * (tally.answer != tally.label)
        return tuple(errors)

    @cached_property
    def confusion(self) -> dict[str, Counter[str]]:
        """For each label that occurs, in sorted order, its rows by the program's answer."""
        if self.cutoff:
            return cut_confusion(self.fit.levels, self.tree, str(self.positive), self.cutoff)
        matrix = {label: Counter[str]() for label in sorted({t.label for t in self.tallies})}
        for tally in self.tallies:
            matrix[tally.label][tally.answer] += tally.rows
        return matrix

    @cached_property
    def class_errors(self) -> dict[str, int]:
        return {label: row.total() - row[label] for label, row in self.confusion.items()}

    @cached_property
    def label_counts(self) -> Counter[str]:
        return sum(self.branch_counts, Counter[str]())

    @cached_property
    def precision(self) -> dict[str, float | None]:
        """For each label or answer, the share of its answers that are right; None without any."""
        answers = sum(self.confusion.values(), Counter[str]())
        return {label: self._right(label, answers) for label in sorted(answers | self.label_counts)}

    @cached_property
    def recall(self) -> dict[str, float | None]:
        """Likewise, the share of its rows that get it as their answer."""
        return {label: self._right(label, self.label_counts) for label in self.precision}

    @property
    def wrong_weight(self) -> int:
        """The whole weight of the wrong rows."""
        return sum(self._by_class_weight(self.weighed.class_errors))

    @property
    def weighted_error(self) -> float:
        """The wrong rows' share of all the weight."""
        return self.wrong_weight / sum(self._by_class_weight(self.weighed.label_counts))

    @property
    def baseline(self) -> float:
        """The `weighted_error` of the best constant."""
        return 1 - max(sizes := self._by_class_weight(self.weighed.label_counts)) / sum(sizes)

    @cached_property
    def certificate(self) -> float:
        """With probability 1 - delta, a bound on the error rate on new rows.

        With groups, it is that on a random row of a new group.
        """
        records = [self] if self.declared else self._independent
        bound = max(
            bounds.certificate(r.errors, r.rows, self.delta, *r._whole_charge) for r in records
        )
        is_by_shares = self.grouping and self.declared
        return self._by_shares(self._whole_charge.fixed_bits, bound) if is_by_shares else bound

    @cached_property
    def class_certificates(self) -> dict[str, float]:
        """Bounds on the error rate within each label. With probability 1 - delta all hold."""
        return self._weakest(r._by_label(*r._whole_charge) for r in self._independent)

    @property
    def holdout_bound(self) -> float | None:
        """On request: a tighter bound, which holds only for a program fixed without the rows."""
        if self.holdout_bits is None:
            return None
        bits = self._holdout_bits(self.cutoff)
        bound = bounds.binomial_upper(self.errors, self.rows, self.delta, bits)
        return self._by_shares(bits, bound) if self.grouping else bound

    @property
    def class_holdout_bounds(self) -> dict[str, float] | None:
        """Likewise within each label. With probability 1 - delta all hold."""
        if self.holdout_bits is None:
            return None
        bits = self._holdout_bits(self.cutoff)
        return self._weakest(record._by_label(bits, []) for record in self._independent)

    def _weakest(self, by_label: Iterable[dict[str, float]]) -> dict[str, float]:
        """Nothing is known of a label that no drawn row has."""
        found = [*by_label]
        return {label: max(each.get(label, 1.0) for each in found) for label in self.confusion}

    @property
    def _whole_charge(self) -> Charge:
        bits = choice_bits(self.tree, self.cutoff) if self.cutoff else 0
        return Charge(self.charge.fixed_bits + bits, self.charge.counts)

    def _cutoff(self, label: str, chance: float, other: str) -> Cutoff:
        return (InclusiveCutoff if self.ties_reach_cutoff else Cutoff)(label, chance, other)

    def _holdout_bits(self, cutoff: Cutoff | None) -> float:
        bits = choice_bits(self.tree, cutoff, self.is_searched) if cutoff else 0
        return (self.holdout_bits or 0) + bits

    def _right(self, label: str, among: Counter[str]) -> float | None:
        right = self.confusion.get(label, Counter())[label]
        return right / among[label] if among[label] else None

    def _by_class_weight(self, rows: Mapping[str, int]) -> list[int]:
        return [count * (self.weights or {}).get(label, 1) for label, count in rows.items()]

    def _by_label(self, fixed_bits: float, counts: list[int]) -> dict[str, float]:
        errors = list(self.class_errors.values())
        sizes = [row.total() for row in self.confusion.values()]
        found = bounds.class_certificates(errors, sizes, self.delta, fixed_bits, counts)
        return dict(zip(self.confusion, found, strict=True))
