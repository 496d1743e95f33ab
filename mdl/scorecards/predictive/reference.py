"""Chooses the mixture's features and fits it, for the chances that a card is to match."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from mdl.kernels.jit import Floats, Ints
from mdl.language.program import LIST_TESTS, Program
from mdl.scorecards.candidates import MOST_COLUMNS
from mdl.scorecards.catalogue import Binner
from mdl.scorecards.costs import POINTS_IF
from mdl.scorecards.drafts import Drafts
from mdl.scorecards.forms import Forms
from mdl.scorecards.likelihood import Targets
from mdl.scorecards.predictive.discoveries import (
    discoveries,
    telling_items,
    telling_pairs,
    telling_words,
)
from mdl.scorecards.predictive.features import Block, Kind, column_blocks
from mdl.scorecards.predictive.mixture import Mixture
from mdl.scorecards.predictive.orientation import HALF
from mdl.scorecards.terms import Form, Term, on_condition
from mdl.scorecards.trends import opened
from mdl.search.budget import Budget

_PARTS, _SCREENING_PARTS = 12, 4
_ROUNDS, _FURTHER_ROUNDS = 12, 6
_MOST_FEATURES = 600
_PAIR_ROUNDS = 2
_STAIRS_CHI_SQUARE = 12
_MOST_PRODUCTS = 4e9
"""Rows times labels times features squared."""
_ORDINARY = {
    *("and_", "or_", "xor", "not_", "at_least_of", "exactly_of", "two_votes", "more_votes"),
    *("above", "at_most", "at_least", "below", "equals", "differs", "one_of", "missing"),
    *("is_true", "is_false", "has_word", "column", *LIST_TESTS),
}
"""Any other operator, such as arithmetic or a piece of a word, must beat the plain features."""


class Reference(NamedTuple):
    rows: Targets
    """The mixture's chances in place of the labels, under the task's weights."""
    columns: list[str]
    conditions: list[Program]
    """The conditions of the selected terms that stayed, and the discoveries."""
    stairs: list[Form]
    """The selected trends whose whole steps show in the labels."""


def fit_reference(drafts: Drafts, selected: Sequence[Term], binner: Binner) -> Reference:
    """`selected` are the terms that paid for their bits in full, in the branches of `drafts`."""
    task = drafts.task
    real = np.flatnonzero(task.weights)
    # A label's weight shifts its odds and is no evidence, so the mixture is fitted without it.
    label_weights = np.array(task.layout.label_weights, dtype=float)
    evidence = np.repeat(task.layout.weight, 64)[real] / label_weights[task.labels[real]]
    mixture = Mixture(Targets(task.rows.shares[real], evidence), drafts.budget, task.settings.keep)
    ordinary, exotic = _selected_blocks(drafts, selected, real)
    mixture.add(ordinary)

    used = {name for term in selected for name in term.form.columns} | {*task.settings.keep}
    columns, blocks = _plain_blocks(drafts, mixture, used, real, evidence)
    mixture.add(blocks)
    mixture.fit(_ROUNDS)
    found = _add_words(mixture, binner, real, drafts.budget)
    mixture.add(exotic)
    mixture.fit(_ROUNDS if exotic else 0)
    mixture, lost = _without_unearned(mixture, exotic, drafts)
    stairs = _add_stairs(mixture, drafts, selected, real)
    found += _add_pairs(mixture, binner, columns, real, drafts.budget)

    chances = np.zeros_like(task.rows.shares)
    chances[real] = mixture.chances * label_weights * evidence[:, None]
    weights = chances.sum(axis=1)
    shares = np.where(weights[:, None] > 0, chances, 1)
    weights *= task.weights.sum() / weights.sum()
    conditions = [
        t.form.args[0] for t in selected if t.form.op == POINTS_IF and _key(t) not in lost
    ]
    conditions += found
    return Reference(
        Targets(shares / shares.sum(axis=1)[:, None], weights), columns, conditions, stairs
    )


def _key(term: Term) -> Term:
    return term._replace(label=0)


def _selected_blocks(
    drafts: Drafts, selected: Sequence[Term], real: Ints
) -> tuple[list[Block], list[Block]]:
    """The features of the selected terms: those with ordinary operators, and the others.

    The plain features already have a card's trends. A test of one column is only one more step,
    since the labels chose its threshold and a wide prior would trust that too much.
    """
    ordinary, exotic = list[Block](), list[Block]()
    for term in dict.fromkeys(map(_key, selected)):
        form, values = term.form, drafts.values(term)[real, None]
        if form.op == POINTS_IF and any(node.op not in _ORDINARY for node in form.args[0].walk()):
            exotic.append(Block(term, Kind.SELECTED, values))
        elif drafts.tree or form.tests > 1:
            ordinary.append(Block(term, Kind.SELECTED, values))
        elif form.op == POINTS_IF:
            kind = Kind.FOUND if form.test_op in ("one_of", "has_word", *LIST_TESTS) else Kind.STEP
            ordinary.append(Block(term, kind, values))
    return ordinary, exotic


def _plain_blocks(
    drafts: Drafts, mixture: Mixture, used: set[str], real: Ints, evidence: Floats
) -> tuple[list[str], list[Block]]:
    """The columns that the mixture takes, and as many of their features as it can afford."""
    cells, budget = drafts.task.layout.rows.cells, drafts.budget
    names = drafts.task.code.schema.scalar_names

    def blocks_of(name: str, parts: int = _PARTS) -> list[Block]:
        budget.spend(0)
        return [] if budget.stopped else [*column_blocks(name, cells[name][real], evidence, parts)]

    if len(names) > MOST_COLUMNS:
        known = mixture.copy()
        known.add([block for name in sorted(used) for block in blocks_of(name)])
        known.fit(_FURTHER_ROUNDS)
        residuals = known.residuals
        p_values = []
        for name in names:
            values = [block.values for block in blocks_of(name, _SCREENING_PARTS)]
            found = residuals.p_values(residuals.chi_squares(np.hstack(values))) if values else [1]
            p_values.append(min(found) * len(found))
        names = sorted(used | {names[at] for at in discoveries(p_values, MOST_COLUMNS)})
    blocks = [block for name in names for block in blocks_of(name)]
    labels = drafts.task.rows.label_count
    room = min(_MOST_FEATURES, (_MOST_PRODUCTS / len(real) / (labels - (labels == 2))) ** 0.5)
    if sum(block.values.shape[1] for block in blocks) <= room:
        return names, blocks
    residuals = mixture.residuals

    def priority(block: Block) -> tuple[bool, bool, float]:
        strength = residuals.chi_squares(block.values).max()
        return block.kind == Kind.STEP, block.source not in used, -round(strength, 4)

    blocks.sort(key=priority)
    ends = np.cumsum([block.values.shape[1] for block in blocks])
    return names, blocks[: max(int(np.count_nonzero(ends <= room)), 1)]


def _add_stairs(
    mixture: Mixture, drafts: Drafts, selected: Sequence[Term], real: Ints
) -> list[Form]:
    """Fits the mixture with what whole steps add to a line, where that clearly shows."""
    blocks, forms = [], []
    for term in dict.fromkeys(map(_key, selected)):
        if line := opened(term.form):
            stairs, smooth = (drafts.values(term._replace(form=f))[real] for f in (term.form, line))
            sawtooth = (stairs - smooth * (stairs @ smooth) / (smooth @ smooth or 1))[:, None]
            sawtooth /= sawtooth.std() or 1
            if mixture.residuals.chi_squares(sawtooth)[0] > _STAIRS_CHI_SQUARE:
                blocks.append(Block(term, Kind.FOUND, sawtooth))
                forms.append(term.form)
    mixture.add(blocks)
    mixture.fit(_FURTHER_ROUNDS if blocks else 0)
    return forms


def _add_words(mixture: Mixture, binner: Binner, real: Ints, budget: Budget) -> list[Program]:
    words = [] if budget.stopped else telling_words(binner, real, mixture.residuals)
    words += [] if budget.stopped else telling_items(binner, real, mixture.residuals)
    return _add_conditions(mixture, [[word] for word in words], binner.forms, real)


def _add_pairs(
    mixture: Mixture, binner: Binner, columns: list[str], real: Ints, budget: Budget
) -> list[Program]:
    added = list[Program]()
    for _ in range(_PAIR_ROUNDS):
        pairs = [] if budget.stopped else telling_pairs(binner, columns, real, mixture.residuals)
        new = [ways for ways in pairs if not {*ways} & {*added}]
        if not (more := _add_conditions(mixture, new, binner.forms, real)):
            break
        added += more
    return added


def _add_conditions(
    mixture: Mixture, found: list[list[Program]], forms: Forms, real: Ints
) -> list[Program]:
    """Fits the mixture with the rarest way to write each. Returns the ways that a card may use."""
    blocks, added = [], []
    for conditions in found:
        ways = map(on_condition, conditions)
        if usable := [way for way in ways if forms.bits(way) < inf and 0 < forms.share(way) < 1]:
            rarest = min(usable, key=lambda way: round(forms.share(way), 9))
            blocks.append(Block(rarest, Kind.FOUND, forms.feature(rarest).values[real, None]))
            added += [way.args[0] for way in usable if way is rarest or forms.share(way) <= HALF]
    mixture.add(blocks)
    mixture.fit(_FURTHER_ROUNDS if blocks else 0)
    return added


def _without_unearned(
    mixture: Mixture, exotic: list[Block], drafts: Drafts
) -> tuple[Mixture, set[object]]:
    """Drops each exotic term that shortens the mixture's code by less than its own bits."""
    dropped = set[object]()
    for source, _, _ in exotic:
        assert isinstance(source, Term)
        without = mixture.copy()
        without.remove(source)
        without.fit(_FURTHER_ROUNDS)
        is_idle = without.code_length < mixture.code_length + drafts.bits(source)
        if is_idle and not drafts.budget.stopped:
            mixture, dropped = without, dropped | {source}
    return mixture, dropped
