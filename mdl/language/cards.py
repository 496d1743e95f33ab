"""A scorecard as a card: its terms as a list, and its text with a term to a line."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import count
from typing import NamedTuple

from mdl.errors import ProgramError
from mdl.language.grammar import Grammar
from mdl.language.lines import Line, text_of
from mdl.language.points import COUNTS
from mdl.language.program import Argument, Label, Program

_INDENT = "    "
_OPENS_WITH_POINTS = re.compile(r"([-+]\d+) (.*)")


class Term(NamedTuple):
    label: str
    points: Decimal
    op: str
    """`to_start`, or one of `COUNTS`."""
    args: tuple[Argument, ...]
    """Those that `COUNTS[op]` takes."""


def terms_of(branch: Program, label: str) -> Iterator[Term]:
    """The terms of one of a card's `branches`. `label` is the one that the card opens with."""
    match branch.op, branch.args:
        case "to_start", (Decimal() as points,):
            yield Term(label, points, branch.op, ())
        case "points_for", (Label(other), Program() as card):
            yield from terms_of(card, other)
        case "add_points", _:
            for child in branch.children:
                yield from terms_of(child, label)
        case op, (Program() as card, Decimal() as points, *rest) if op in COUNTS:
            yield from terms_of(card, label)
            yield Term(label, points, op, tuple(rest))
        case _:
            raise ProgramError(f"a card with {branch.op!r} in it is no plain list of terms")


def own_terms(program: Program) -> tuple[dict[str, list[Term]], bool]:
    """By column, the terms that use no other; and whether the card has nothing else but a start.

    Only a single card has any.
    """
    if not program.has_heading or program.body.is_if:
        return {}, False
    found: dict[str, list[Term]] = {}
    is_additive = True
    for term in terms_of(program.body, program.heading.label):
        names = {*Program(term.op, term.args).columns}
        is_additive &= len(names) <= 1
        if len(names) == 1:
            found.setdefault(names.pop(), []).append(term)
    return found, is_additive


def body_rule(scorecard: Program, grammar: Grammar) -> str:
    return grammar.alternatives["start"][scorecard.op].slots[-1]


def term_text(term: Term, grammar: Grammar) -> str:
    start = Program("to_start", (term.points,))
    if term.op == start.op:
        return text_of(start, grammar)
    card = text_of(Program(term.op, (start, term.points, *term.args)), grammar)
    return card.replace(text_of(start, grammar), "", 1).strip(" ,")


def card_lines(scorecard: Program, grammar: Grammar) -> list[Line]:
    """Text that parses back. If the card has branches, each one's first line has its number."""
    for marks in (" ,:;", " "):
        lines, numbers = _aligned([*_lines(scorecard, "start", grammar, "", marks)]), count()
        lines = [Line(text, at if at is None else next(numbers)) for text, at in lines]
        with suppress(ProgramError):
            # A grammar of the user's may not let its punctuation be left out.
            if grammar.parse("\n".join(line.text for line in lines)) == scorecard:
                return lines
    return [Line(grammar.format(scorecard), None)]


def _lines(node: Program, rule: str, grammar: Grammar, indent: str, marks: str) -> Iterator[Line]:
    """Cutting the printer's text at the parts that give points works for any keywords.

    Each line that opens a branch has the number 0.
    """
    pairs = zip(node.args, grammar.alternatives[rule][node.op].slots, strict=True)
    below = [(a, s) for a, s in pairs if isinstance(a, Program) and grammar.gives_points(a)]
    text, gaps = grammar.format(node, rule), []
    for child, slot in reversed(below):
        text, _, gap = text.rpartition(grammar.format(child, slot))
        gaps.append(gap)
    words = [gap.strip(marks) for gap in (text, *reversed(gaps))]
    for word, (child, slot) in zip(words, below, strict=False):
        continues = node.is_if and child.is_if and child is node.args[-1]
        deeper = indent + _INDENT * (node.is_if and not continues)
        first, *rest = _lines(child, slot, grammar, deeper, marks)
        is_branch = node.is_if and not child.is_if
        if continues or (is_branch and not rest):
            word, first = f"{word} {first.text.lstrip()}", first._replace(text="")
        if word:
            number = 0 if is_branch else first.branch if continues else None
            yield Line(indent + word, number)
        yield from [Line("", None)] * node.has_heading + [first] * bool(first.text) + rest
    if words[-1]:
        yield Line(indent + words[-1], None)


def _aligned(lines: list[Line]) -> list[Line]:
    """With the points in a column of their own."""
    found = [_OPENS_WITH_POINTS.fullmatch(line.text.lstrip()) for line in lines]
    width = 2 + max((len(match[1]) for match in found if match), default=0)
    return [
        Line(f"{text.removesuffix(match[0])}{match[1]:>{width}}  {match[2]}", branch)
        if match
        else Line(text, branch)
        for (text, branch), match in zip(lines, found, strict=True)
    ]
