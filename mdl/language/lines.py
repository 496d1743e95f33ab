"""A program on several lines, one for each branch."""

from itertools import count
from typing import NamedTuple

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
        if node.op != "if_":
            lines.append(Line(lead + text + closing, next(branches)))
            return
        # Cutting the printer's text at the branches works whatever keywords a grammar gives `if_`.
        _, then, otherwise = node.children
        _, then_rule, else_rule = grammar.alternatives[rule]["if_"].slots
        rest, _, end = text.rpartition(grammar.format(otherwise, else_rule))
        head, _, between = rest.rpartition(grammar.format(then, then_rule))
        if then.op == "if_":
            lines.append(Line(lead + head.rstrip(), None))
            add(then, then_rule, indent + _INDENT, indent + _INDENT, "")
        else:
            add(then, then_rule, lead + head, indent, "")
        add(otherwise, else_rule, indent + between.lstrip(), indent, end + closing)

    add(program, "start", "", "", "")
    return lines
