"""Rounds of descents for a card, each of which offers the drafts on its way to the frontier."""

from collections.abc import Callable, Sequence
from math import inf

import numpy as np

from mdl.language.chains import operands
from mdl.language.program import Program
from mdl.rules.workers import Workers
from mdl.scorecards.candidates import Candidates
from mdl.scorecards.catalogue import Binner
from mdl.scorecards.conditions import FEW_LABELS, ConditionFinder, rule_grammar
from mdl.scorecards.costs import POINTS_IF, START
from mdl.scorecards.drafts import MOST_TERMS, Draft, Drafts
from mdl.scorecards.many_labels import offer_chance_tree
from mdl.scorecards.offers import Offers
from mdl.scorecards.stepwise import FreeStepwise
from mdl.scorecards.terms import Term, cuts_a_date_twice, on_column, on_condition
from mdl.scorecards.variants import mergers
from mdl.scorecards.writing import read
from mdl.search.budget import Budget
from mdl.search.objectives import MILLIBITS

TALL_ROWS = 60_000
"""Past this, a sample finds the terms and all the rows only settle them."""
_PATIENCE, _BRIEF_PATIENCE = 5, 3
"""At the default effort, the rounds without a gain after which a search ends."""
_NEAR = 1.3
"""A tree within this factor of the best draft's value gets terms in its branches."""
_RESTART_SHARE = 0.12
"""Where one descent takes more of the work than this, going on pays better than starting anew."""
_RULE_SHARE = 0.07
_RIVAL = 1.4
"""A rule whose value is within this factor of the best scorecard's gets more of the work."""
_LAW, _LAW_TESTS = 0.6, 6
"""Signs of a law: a card with this share of the constant's value, or a tree of so many tests."""


class ScorecardImprover:
    def __init__(self, binner: Binner, budget: Budget, workers: Callable[[], Workers]) -> None:
        self._binner = binner
        self._forms = binner.forms
        self._task = binner.forms.task
        self._budget = budget
        self._workers = workers
        self._random = np.random.default_rng(0)
        self._candidates = Candidates(binner, budget)
        self._offers = Offers(self._task)
        self._card = Drafts(self._forms, budget)
        self._best_card = self._card.constant()
        self._best = self._card, self._best_card
        self._constant_value = self._best_value
        self._adopted: set[Program] = set()
        self._can_restart = self._is_rival = True
        self._finder: ConditionFinder | None = None
        self._rounds = self._rule_work = 0
        self._offers.offer(self._card, self._best_card, thorough=True)

    def close(self) -> None:
        if self._finder:
            self._finder.close()

    def begin(self, starts: Sequence[Program], explore: bool = True) -> None:
        """Without `explore`, no rule is sought and no atom invented."""
        task, budget = self._task, self._budget
        self._candidates.add_columns(self._best[1].fit.chances)
        for start in starts:
            drafts = Drafts.of(start, self._forms, budget) if start.body.is_if else self._card
            if len(start.branches) < MOST_TERMS / 2:
                known = {t: w for t, w in read(start, drafts).items() if drafts.bits(t) < inf}
                self._candidates.add_conditions(
                    term.form.args[0] for term in known if term.form.op == POINTS_IF
                )
                self._descend(drafts, drafts.fit([*known], known))
        if explore and (grammar := rule_grammar(task.code.grammar)):
            self._finder = ConditionFinder(task, grammar, budget, self._workers)
        self._is_rival = self._finder is not None
        # With many labels one descent may take all the work, so rules go first.
        if self._finder and task.rows.label_count > FEW_LABELS:
            for rule in self._finder.rules(int(4 * _RULE_SHARE * budget.planned_work))[:1]:
                offer_chance_tree(rule, self._forms, budget)
        if explore:
            self._offers.offer_small_cards(self._card, self._candidates.catalogue)
            self._descend(self._card, self._card.constant())
        self._merge_terms()
        self._can_restart = budget.spent < _RESTART_SHARE * budget.planned_work

    def improve(self, work: float = inf) -> None:
        """Until some rounds bring no gain, or until about `work`."""
        task, budget = self._task, self._budget
        is_brief = task.settings.objective == "predictive"
        self._rule_work = self._rule_work or int(_RULE_SHARE * min(work, budget.planned_work))
        # With more rows the descents vary less, so fewer idle rounds are needed to stop.
        luck = task.settings.effort * min(1, 5000 / task.layout.distinct)
        idle = 0
        while not budget.stopped:
            before = self._least
            self._round()
            idle = 0 if self._least < before - 1 else idle + 1
            # The mixture finds weak effects, so for its sake only a law is pursued.
            is_long_tree = self._best[0].tree and self._best[1].tests >= _LAW_TESTS
            if is_brief and not is_long_tree and self._least > _LAW * self._constant_value:
                self._is_rival = False
            is_explained = is_brief and not self._is_rival and self._best[1].tests
            patience = _BRIEF_PATIENCE if is_explained else _PATIENCE
            if budget.spent >= work or idle >= max(patience * luck**0.5, 1):
                break

    def _round(self) -> None:
        budget, finder, number = self._budget, self._finder, self._rounds
        self._rounds += 1
        if finder and (self._is_rival or (number.bit_count() == 1 and not budget.repeatable)):
            self._is_rival = self._adopt(finder.rules(self._rule_work))
            self._rule_work = min(2 * self._rule_work, int(4 * _RULE_SHARE * budget.planned_work))
        if number == 0 and finder and self._can_restart:
            self._from_every_column()
        if number == 0 and self._task.layout.rows.count <= TALL_ROWS:
            self._vary_the_price()
        if finder and not budget.stopped:
            invented = finder.invented(self._best[1].fit.chances, self._random)
            self._candidates.add_conditions(invented)
        self._candidates.add_columns(self._best[1].fit.chances)
        self._perturb(*(self._best if number % 3 else (self._card, self._best_card)))

    @property
    def _least(self) -> float:
        return self._task.frontier.least("two-part")

    @property
    def _best_value(self) -> float:
        return self._best[1].value(1)

    def _stepwise(self, drafts: Drafts, price: float = 1) -> FreeStepwise:
        return FreeStepwise(drafts, self._binner, self._candidates.catalogue, price)

    def _descend(
        self, drafts: Drafts, draft: Draft, price: float = 1, barred: Sequence[Term] = ()
    ) -> Draft:
        stepwise = self._stepwise(drafts, price)
        draft = stepwise.descend(draft, lambda step: self._offers.offer(drafts, step), barred)
        value = draft.value(1)
        if drafts is self._card and value < self._best_card.value(1):
            self._best_card = draft
        is_best = value < self._best_value + 2
        if value < self._best_value:
            self._best = drafts, draft
        self._offers.offer(drafts, draft, thorough=is_best)
        return draft

    def _adopt(self, rules: list[Program]) -> bool:
        """Try rules as trees of cards and as the terms of one card. Tell whether they compete."""
        task, least = self._task, inf
        if not rules or rules[0] in self._adopted:
            return bool(rules)
        self._adopted.add(rules[0])
        conditions = [
            node.fork.condition for rule in rules[::-1] for node in rule.walk() if node.is_if
        ]
        self._candidates.add_conditions(conditions)
        for rule in rules if self._forms.has_forks else ():
            is_free = not any(name in task.settings.directions for name in rule.columns)
            is_free &= not (task.code.schema.plain and cuts_a_date_twice([[rule]]))
            if not is_free or rule.depth > task.max_depth or (least < inf and self._budget.stopped):
                continue
            if len(rule.branches) * min(task.rows.label_count - 1, 3) >= MOST_TERMS / 2:
                if point := offer_chance_tree(rule, self._forms, self._budget):
                    least = min(least, point.bits + point.loss / MILLIBITS)
                continue
            drafts = Drafts(self._forms, self._budget, rule)
            draft = self._stepwise(drafts).prune(drafts.constant())
            least = min(least, value := draft.value(1))
            self._offers.offer(drafts, draft, thorough=value < self._least)
            near = _NEAR if self._can_restart else 1
            if not self._budget.stopped and value < near * self._best_value:
                self._descend(drafts, draft)
        terms = [*self._card.constant().terms, *self._terms_of(rules[0])][:MOST_TERMS]
        if not self._budget.stopped:
            start = self._card.fit(terms, {}) if self._can_restart else self._best_card
            self._descend(self._card, start)
        return least < (_RIVAL if self._can_restart else 1.05) * self._least

    def _terms_of(self, rule: Program) -> list[Term]:
        """Each alternative of each condition, as a term for the label that it leads to."""
        task, terms = self._task, []
        for node in (node for node in rule.walk() if node.is_if):
            condition, then, otherwise = node.fork
            answer = (otherwise if then.is_if and not otherwise.is_if else then).branches[0].args[0]
            label = task.code.schema.labels.index(getattr(answer, "text", ""))
            label = label if task.positive is None else task.positive
            terms += [Term(0, label, on_condition(part)) for part in operands(condition, "or_")]
        return [term for term in terms if self._card.bits(term) < inf]

    def _from_every_column(self) -> None:
        """Columns that tell little apart may tell much together, so this starts with them all."""
        starts = self._card.constant().terms
        forms = [
            on_column("per", name, None)
            for name, binned in self._candidates.columns.items()
            if any(g.op == "per" for g in binned.groups)
        ]
        terms = [start._replace(form=form) for start in starts for form in forms]
        if 1 < len(terms) <= 60 and not self._budget.stopped:
            self._descend(self._card, self._card.fit(terms, {}))

    def _merge_terms(self) -> None:
        for old, form in mergers(self._best_card.terms, self._task.code.schema):
            draft = self._best_card
            if self._budget.stopped or {*old} - {*draft.terms} or self._forms.bits(form) == inf:
                continue
            kept = [term for term in draft.terms if term not in old]
            merged = self._card.fit([*kept, old[0]._replace(form=form)], draft.coefficients)
            if merged.value(1) < 1.005 * draft.value(1) + 2:
                self._descend(self._card, merged)

    def _vary_the_price(self) -> None:
        """A higher price of a bit fills in the frontier's short end, and a lower its long end."""
        drafts, best = self._best
        for factors in ((0.5, 1), (2.5,)):
            draft = best
            for factor in factors:
                if not self._budget.stopped:
                    draft = self._descend(drafts, draft, factor)

    def _perturb(self, drafts: Drafts, draft: Draft) -> None:
        """Descend again without some of the terms."""
        terms = [term for term in draft.terms if term.form.op != START]
        places = self._random.permutation(len(terms))[: self._random.integers(4)]
        barred = [terms[place] for place in places]
        if not self._budget.stopped:
            kept = [term for term in draft.terms if term not in barred]
            self._descend(drafts, drafts.fit(kept, draft.coefficients), barred=barred)
