"""A rule as a tree of chances, whose points follow from its counts without a fit."""

from collections.abc import Sequence
from decimal import Decimal
from functools import reduce
from math import log2

import numpy as np

from mdl.data.table import Floats
from mdl.language.program import Heading, Label, Program

_DOUBLING = 2
_MOST_CARDS = 150
"""So many still nest within the language's limit."""


def chance_tree(
    rule: Program, counts: Floats, labels: Sequence[str], positive: str | None, card_bits: float
) -> Program:
    """`counts` is by branch and label. A branch names a further label if that saves `card_bits`."""
    first = positive or labels[int(counts.sum(axis=0).argmax())]
    against = next((label for label in labels if label != first), first)

    def leaf(sizes: Floats) -> Program:
        named = [labels.index(positive)] if positive else _named(sizes, card_bits)
        rest = (sizes.sum() - sizes[named].sum() + 0.5) / max(len(labels) - len(named), 1)
        cards = []
        for label in sorted(named, key=lambda label: labels[label] != first):
            points = round(_DOUBLING * log2((sizes[label] + 0.5) / rest))
            card = Program("to_start", (Decimal(points),))
            is_first = labels[label] == first
            cards.append(card if is_first else Program("points_for", (Label(labels[label]), card)))
        return reduce(lambda left, right: Program("add_points", (left, right)), cards)

    return Heading(first, _DOUBLING, against).over(rule.with_branches(map(leaf, counts)))


def _named(sizes: Floats, card_bits: float) -> list[int]:
    """The commonest few labels. All others share what is left evenly."""
    order = np.argsort(-sizes.round(6), kind="stable")[: max(min(len(sizes) - 1, _MOST_CARDS), 1)]
    named, total = np.arange(1, len(order) + 1), sizes.sum() + 0.5
    rest = total - np.cumsum(sizes[order])
    gains = np.cumsum(sizes[order] * np.log2(np.maximum(sizes[order], 1e-9)))
    gains += rest * np.log2(rest / np.maximum(len(sizes) - named, 1))
    return [*order[: int((gains - card_bits * named).round(4).argmax()) + 1].tolist()]
