"""A program as a tree. It knows neither its text nor its code: the grammar gives it both."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import TypeAlias

MAX_NESTING = 200


@dataclass(frozen=True, slots=True)
class ColumnRef:
    name: str


@dataclass(frozen=True, slots=True)
class Label:
    text: str


Constant: TypeAlias = str | Decimal | date | tuple[str | Decimal, ...]
"""A category or a piece of text, a number, a date, or a sorted set of categories."""

Argument: TypeAlias = "Program | ColumnRef | Label | Constant"


@dataclass(frozen=True, slots=True)
class Program:
    """An alternative's alias and its arguments, in the order in which they are written."""

    op: str
    args: tuple[Argument, ...]

    @property
    def children(self) -> tuple["Program", ...]:
        return tuple(arg for arg in self.args if isinstance(arg, Program))

    def walk(self) -> Iterator["Program"]:
        """Every node, in preorder."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))

    @property
    def columns(self) -> list[str]:
        """The column of each mention; their number is the program's count of tests."""
        return [arg.name for node in self.walk() for arg in node.args if isinstance(arg, ColumnRef)]

    @property
    def depth(self) -> int:
        """The most `if` nodes on one path."""
        return (self.op == "if_") + max([0, *(child.depth for child in self.children)])

    @property
    def nesting(self) -> int:
        """The most nodes on one path."""
        level, height = [self], 0
        while level:
            level, height = [child for node in level for child in node.children], height + 1
        return height

    @property
    def branches(self) -> list["Program"]:
        """The nodes that give the answer, in the order in which they are written."""
        if self.op != "if_":
            return [self]
        _, then, otherwise = self.children
        return then.branches + otherwise.branches


def column_of(argument: Argument) -> str | None:
    """The column's name, if the argument is a column and nothing more."""
    if isinstance(argument, Program) and argument.op == "column":
        argument = argument.args[0]
    return argument.name if isinstance(argument, ColumnRef) else None
