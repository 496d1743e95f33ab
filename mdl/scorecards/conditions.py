"""Conditions that no single column's tests suggest: from the rule search, and from inventors."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TypeVar

import numpy as np

from mdl.coding.code import Code
from mdl.kernels.jit import Floats
from mdl.language.chains import operands
from mdl.language.grammar import Grammar
from mdl.language.program import IF, Program
from mdl.rules.search import RuleSearch
from mdl.rules.task import RuleTask
from mdl.rules.workers import Workers
from mdl.scorecards.task import ScorecardTask
from mdl.search.atoms.source import AtomSource
from mdl.search.atoms.target import SplitTarget
from mdl.search.budget import MILLISECOND, Budget, Resumable
from mdl.search.layout import pack

_T = TypeVar("_T")
_INVENTORS_EFFORT = 12
FEW_LABELS = 6
"""With more, good rules are long, and their search starts from greedy trees."""


@lru_cache(maxsize=8)
def rule_grammar(grammar: Grammar) -> Grammar | None:
    """The grammar of the rules that have the conditions of a grammar of cards, if it has any."""
    forms = [form for forms in grammar.alternatives.values() for form in forms.values()]
    rules = [form.slots[2] for form in forms if form.op == "points_if"]
    rules += [form.slots[0] for form in forms if form.op == IF]
    if not rules:
        return None
    source = re.sub(r"^(\s*\??)start\b", r"\1start_of_a_score", grammar.source, flags=re.MULTILINE)
    start = f'start: LABEL -> label | "if" {rules[0]} "then" start "else" start -> {IF}'
    return Grammar(f"{source}\n{start}\n", grammar.user_functions)


class ConditionFinder:
    def __init__(
        self, task: ScorecardTask, grammar: Grammar, budget: Budget, workers: Callable[[], Workers]
    ) -> None:
        self._task = task
        self._budget = budget
        # Where a direction allows a condition depends on its points, which a rule knows nothing of.
        settings = replace(
            task.settings, objective="two-part", rate=None, start=None, directions={}
        )
        self._rules = RuleTask(task.layout, Code(grammar, task.code.schema), settings)
        self._search = RuleSearch(self._rules, budget, workers())
        self._turns = self._search.without_proofs(len(task.code.schema.labels) > FEW_LABELS)
        self.has_ended = False

    def close(self) -> None:
        self._turns.close()

    def rules(self, work: int) -> list[Program]:
        """Go on with the search for a rule. The best comes first, and then some shorter ones."""
        budget, frontier, limit = self._budget, self._rules.frontier, self._budget.spent + work
        while not (budget.stopped or self.has_ended) and budget.spent < limit:
            self.has_ended = (spent := next(self._turns, None)) is None
            budget.spend(spent or 0)
        self._search.tidy_picks()
        if not (best := frontier.best("two-part")):
            return []
        shorter = (frontier.within(best.bits * share) for share in (1, 0.6, 0.3))
        return [*dict.fromkeys(point.program for point in shorter if point and point.program.is_if)]

    @cached_property
    def _source(self) -> AtomSource:
        source = AtomSource(self._rules, self._rules.code.start)
        self._finish(source.widen(10 * MILLISECOND, 1))
        return source

    def invented(self, chances: Floats, random: np.random.Generator) -> list[Program]:
        """For rows drawn by how much their labels surprise these chances."""
        layout, labels, source = self._task.layout, self._task.labels, self._source
        surprise = 1 - chances[np.arange(len(chances)), labels]
        drawn = (
            pack(random.random(len(surprise)) * surprise.max() < surprise.round(6)) & layout.real
        )
        target = SplitTarget(layout, drawn, labels, 2 * sum(layout.sizes) / layout.total, random)
        if target.class_count < 2:
            return []
        self._finish(source.renew_if_full())
        atoms = self._finish(source.invent(target, source.arrays(), _INVENTORS_EFFORT, True))
        return [source.pool.programs[atom] for atom in atoms or ()]

    def _finish(self, activity: Resumable[_T]) -> _T | None:
        try:
            while not self._budget.stopped:
                self._budget.spend(next(activity))
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        return None


def parts_of(condition: Program) -> Iterator[Program]:
    """The condition, and all that its `and` and `or` join."""
    yield condition
    if condition.op in ("and_", "or_"):
        for operand in operands(condition, condition.op):
            yield from parts_of(operand)
