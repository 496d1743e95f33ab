"""A program on several lines, one for each branch."""

from contextlib import suppress
from itertools import count
from typing import NamedTuple

from mdl.errors import ProgramError
from mdl.language.grammar import Grammar
from mdl.language.program import Program

_INDENT = "    "


class Line(NamedTuple):
    text: str
    branch: int | None
    """The index in `Program.branches` of the branch that the line ends in, if any."""


def branch_lines(program: Program, grammar: Grammar) -> list[Line]:
    """The text of `Grammar.format` with only its spacing changed, so that it parses back."""
    lines: list[Line] = []
    branches = count()

    def add(node: Program, rule: str, lead: str, indent: str, closing: str) -> None:
        text = grammar.format(node, rule)
        if not node.is_if:
            lines.append(Line(lead + text + closing, next(branches)))
            return
        # Cutting the printer's text at the branches works whatever keywords a grammar gives `if_`.
        _, then, otherwise = node.fork
        _, then_rule, else_rule = grammar.alternatives[rule][node.op].slots
        rest, _, end = text.rpartition(grammar.format(otherwise, else_rule))
        head, _, between = rest.rpartition(grammar.format(then, then_rule))
        if then.is_if:
            lines.append(Line(lead + head.rstrip(), None))
            add(then, then_rule, indent + _INDENT, indent + _INDENT, "")
        else:
            add(then, then_rule, lead + head, indent, "")
        add(otherwise, else_rule, indent + between.lstrip(), indent, end + closing)

    add(program, "start", "", "", "")
    return lines


def text_of(part: Program, grammar: Grammar) -> str:
    """A part of a program on its own, with no brackets around it."""
    texts = []
    for rule, alternatives in grammar.alternatives.items():
        if part.op in alternatives and alternatives[part.op].rule == rule:
            # An alias may have several forms, and only some take these arguments.
            with suppress(ProgramError):
                texts.append(grammar.format(part, rule))
    return min(texts, key=len)
