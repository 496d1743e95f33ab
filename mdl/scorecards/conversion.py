"""A program to start from, as a scorecard for the positive label."""

from decimal import Decimal
from math import inf

from mdl.data.table import Table, sums
from mdl.errors import ProgramError, suggestion
from mdl.language.chance_trees import chance_tree
from mdl.language.evaluate import route
from mdl.language.grammar import Grammar
from mdl.language.points import COUNTS
from mdl.language.program import Heading, Label, Program
from mdl.language.tokens import spell
from mdl.language.walk import parts


def as_scorecard(start: Program, table: Table, grammar: Grammar, positive: str | None) -> Program:
    """A rule becomes a tree of chances. A card for the other label becomes its mirror image."""
    labels = table.schema.labels
    if start.has_heading:
        named = [part.value.text for part in parts(start, grammar) if isinstance(part.value, Label)]
        if absent := [label for label in named if label not in labels]:
            hint = suggestion(absent[0], labels, spell)
            raise ProgramError(
                f"the score to start from names {spell(absent[0])}, which is no label here{hint}"
            )
        if len(labels) > 1 and start.heading.label == start.heading.against:
            raise ProgramError("the score to start from must give one label's odds against another")
        if positive is None or start.heading.positive == positive:
            return start
        if start.heading.odds:
            raise ProgramError(
                f"the score to start from is on a scale whose positive label is "
                f"{spell(start.heading.positive)}, and not {spell(positive)}"
            )
        heading = Heading(positive, start.heading.doubling, start.heading.label)
        scorecard = heading.over(_mirrored(start.body))
    else:
        branches = route(start, table.rows, grammar)
        cells, length = branches * len(labels) + table.label_indices(), len(start.branches)
        counts = sums(cells, table.copies, length * len(labels)).reshape(length, -1)
        scorecard = chance_tree(start, counts.astype(float), labels, positive, inf)
    if lacking := [node.op for node in scorecard.walk() if node.op not in grammar.primitives]:
        raise ProgramError(
            f"the rule to start from is no score of this grammar, which lacks {lacking[0]!r}"
        )
    return scorecard


def _mirrored(node: Program) -> Program:
    """With the opposite points for the heading's label."""
    if node.op == "points_for":
        return node
    args = list(node.args)
    for at, arg in enumerate(args[:2] if node.op in COUNTS else args):
        if isinstance(arg, Decimal):
            args[at] = 0 - arg
        elif isinstance(arg, Program) and (at or not node.is_if):
            args[at] = _mirrored(arg)
    return Program(node.op, tuple(args))
