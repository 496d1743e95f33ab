"""Scorecards for more labels than cards can name: rules, with the chances of their branches."""

from collections.abc import Callable
from contextlib import closing

import numpy as np

from mdl.language.chance_trees import chance_tree
from mdl.language.evaluate import route
from mdl.language.program import Label, Program
from mdl.rules.workers import Workers
from mdl.scorecards.conditions import ConditionFinder, rule_grammar
from mdl.scorecards.forms import Forms
from mdl.search import estimates
from mdl.search.budget import Budget
from mdl.search.outcome import Point

MOST_LABELS = 50
_SECONDS_PER_LABEL = 1.5e-3
"""About what it takes to write and recount a tree that names each label."""


def offer_chance_trees(forms: Forms, budget: Budget, workers: Callable[[], Workers]) -> None:
    task = forms.task
    offer_chance_tree(Program("label", (Label(task.code.schema.labels[0]),)), forms, budget)
    if not forms.has_forks or not (grammar := rule_grammar(task.code.grammar)):
        return
    budget.hold_back(_SECONDS_PER_LABEL * len(task.code.schema.labels))
    with closing(ConditionFinder(task, grammar, budget, workers)) as finder:
        while not (budget.stopped or finder.has_ended):
            for rule in finder.rules(2 * budget.planned_work):
                if offer_chance_tree(rule, forms, budget) and budget.stopped != "effort":
                    break


def offer_chance_tree(rule: Program, forms: Forms, budget: Budget) -> Point | None:
    task, labels = forms.task, forms.task.code.schema.labels
    cells = route(rule, task.layout.rows, task.code.grammar) * len(labels) + task.labels
    size = len(rule.branches) * len(labels)
    counts = np.bincount(cells, task.weights, size).astype(float).reshape(-1, len(labels))
    card_bits = forms.costs.further_card + forms.costs.start
    budget.spend(estimates.MEASURE_SCORECARD(len(counts), task.layout.rows.count // 4 + 20_000))
    return task.offer(chance_tree(rule, counts, labels, task.settings.positive, card_bits))
