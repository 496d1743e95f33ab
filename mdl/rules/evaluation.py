"""A rule's answers and text. Its chances are the labels' shares of a branch's training rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from math import log2

import numpy as np

from mdl.data.notices import looks_continuous, some
from mdl.data.table import Counts, Floats, Rows
from mdl.evaluation.cutoffs import Cutoff, unnamed_label_bits
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.metrics import Fit, Tally, fit_of, levels_of
from mdl.evaluation.text import brief
from mdl.evaluation.text.summary import evaluation_text
from mdl.evaluation.text.wording import counted
from mdl.language.directions import disobeyed
from mdl.language.evaluate import answer
from mdl.language.lines import branch_lines
from mdl.language.program import Label, Program
from mdl.language.reasons import RuleReasons

_TIE_BREAK = 1e-9
_RARE_SHARE = 0.1
_WEIGH = (
    "If rare labels matter, try `mdl risk`, which gives each row a chance, or --class-weight "
    "balanced (mdl.risk and class_weight= in Python)."
)


class RuleEvaluation(Evaluation):
    __str__ = evaluation_text
    brief_lines = brief.rule_lines
    lines = staticmethod(branch_lines)

    @cached_property
    def fit(self) -> Fit:
        ends = [*dict.fromkeys(tally[:2] for tally in self.tallies)]
        chances, counts = self._chances_at(ends), self._counts(ends, self.tallies)
        fit = fit_of(np.log2(chances), counts, self.rows - int(counts.sum()))
        if self.positive is None:
            return fit
        at = self.schema.labels.index(self.positive)
        return fit._replace(levels=levels_of(chances[:, at], counts, at))

    def chances(self, rows: Rows, weighted: bool = True) -> Floats:
        ends, level = self._ends(rows)
        return self._chances_at(ends, weighted)[level]

    def levels_of(self, rows: Rows) -> tuple[Floats, Counts]:
        ends, level = self._ends(rows)
        return np.log2(self._chances_at(ends)), level

    @property
    def has_fixed_chances(self) -> bool:
        return self.training is not None

    def _ends(self, rows: Rows) -> tuple[list[tuple[int, str]], Counts]:
        branches, answers = answer(self.tree, rows, self.grammar)
        # A branch that computes its label is split by the answer that it gave.
        width = len(answers.values)
        keys, key_of = np.unique(answers.codes + branches * width, return_inverse=True)
        return [(key // width, answers.values[key % width]) for key in keys.tolist()], key_of

    def _chances_at(self, ends: Sequence[tuple[int, str]], weighted: bool = True) -> Floats:
        """At each pair of a branch and its answer, the labels' shares with one more row of each."""
        labels, (plain, _, _, weighing, _) = self.schema.labels, self.training or self.sample
        has_copies = weighing and weighing.kind == "copies"
        shifted = counts = self._counts(
            ends, (weighing.counted if weighing and has_copies else plain).tallies
        )
        if weighted:
            shifted = self._counts(ends, weighing.counted.tallies) if weighing else counts
            shifted = shifted * [(self.weights or {}).get(label, 1) for label in labels]
        smoothed = shifted * (counts.sum(axis=1) / np.maximum(shifted.sum(axis=1), 1))[:, None] + 1
        for at, (_, given) in enumerate(ends):
            if given in labels:
                smoothed[at, labels.index(given)] += _TIE_BREAK
        return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))

    def _counts(self, ends: Sequence[tuple[int, str]], tallies: Iterable[Tally]) -> Floats:
        row = {end: at for at, end in enumerate(ends)}
        column = {label: at for at, label in enumerate(self.schema.labels)}
        counts = np.zeros((len(row), len(column)))
        for branch, given, label, count in tallies:
            if (branch, given) in row and label in column:
                counts[row[branch, given], column[label]] = count
        return counts

    def _branch_chances(self, label: str, weighted: bool = True) -> list[float]:
        chances = self._chances_at([*enumerate(map(str, self.tree.branch_labels))], weighted)
        return [*chances[:, self.schema.labels.index(label)].tolist()]

    def exported(self, label: str | None = None, weighted: bool = True) -> Program:
        if label is not None and None not in self.tree.branch_labels:
            chances = self._branch_chances(label, weighted)
            return self.tree.with_branches(Program("chance", (Decimal(repr(p)),)) for p in chances)
        if (cutoff := self.cutoff) is None:
            return self.tree
        admitted = map(cutoff.admits, self._branch_chances(cutoff.label))
        answers = (Label(cutoff.label if admits else cutoff.other) for admits in admitted)
        return self.tree.with_branches(Program("label", (label,)) for label in answers)

    def branch_errors(self) -> list[int]:
        if self.cutoff is None:
            return super().branch_errors()
        pairs = zip(self.branch_counts, self.exported().branch_labels, strict=True)
        return [counts.total() - counts[str(label)] for counts, label in pairs]

    @property
    def can_cut(self) -> bool:
        return super().can_cut and None not in self.tree.branch_labels

    @property
    def chances_from(self) -> str:
        return "training rows" if self.training else "these rows"

    @staticmethod
    def cutoff_bits(program: Program, cutoff: Cutoff, is_searched: bool = False) -> float:
        branches = len(program.branches)
        if is_searched:
            return min(branches, 1 + log2(branches + 1))
        # Chances that these rows gave could put the branches in any order.
        return unnamed_label_bits(program, cutoff) + branches

    def reasons(self, rows: Rows) -> list[str]:
        return RuleReasons.of(self.tree, rows, self.schema, self.grammar)

    def obeys(self, directions: Mapping[str, int]) -> bool:
        has_shares = directions and self.can_cut
        chances = self._branch_chances(str(self.positive)) if has_shares else None
        return not disobeyed(self.tree, directions, self.positive, self.grammar, chances)

    def length_lines(self, errors: str) -> list[str]:
        return [f"{counted(self.bits, 'bit')}, {errors}"]

    def cautions(self) -> Iterator[str]:
        matrix = self.confusion
        if self.weights is not None or looks_continuous([*matrix]):
            return
        answers = set().union(*matrix.values())
        rare = (label for label, row in matrix.items() if row.total() < _RARE_SHARE * self.rows)
        if unpredicted := [label for label in matrix if label not in answers]:
            yield f"The program never predicts {some(unpredicted)}. {_WEIGH}"
        elif missed := [k for k in rare if 2 * matrix[k][k] < matrix[k].total()]:
            yield f"The program misses most rows of {some(missed)}. {_WEIGH}"
