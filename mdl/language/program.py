"""A program as a tree. It knows neither its text nor its code: the grammar gives it both."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from math import log2
from typing import Any, NamedTuple, TypeAlias

from mdl.data.schema import FIELD
from mdl.errors import ProgramError

MAX_NESTING = 200
IF = "if_"
DOUBLE_ODDS, SCALED_ODDS = "double_odds", "scaled_odds"
HEADINGS = (DOUBLE_ODDS, SCALED_ODDS)
QUANTIFIERS = ("some_have", "none_have", "all_have", "at_least_have")
"""The last two arguments of each are a list, and a condition on the fields of its items."""
LIST_TESTS = (*QUANTIFIERS, "has_item")


@dataclass(frozen=True, slots=True)
class ColumnRef:
    name: str


@dataclass(frozen=True, slots=True)
class Label:
    text: str


Constant: TypeAlias = str | Decimal | date | tuple[str | Decimal, ...]
"""A category or a piece of text, a number, a date, or a sorted set of categories."""


@dataclass(frozen=True, slots=True)
class Program:
    """An alternative's alias and its arguments, as written; but a step comes after its column."""

    op: str
    args: tuple["Argument", ...]

    # The generated comparison, pickle and repr spend so many frames on each level that a
    # program within MAX_NESTING could overflow the stack.
    def __eq__(self, other: object) -> bool:
        pending: list[tuple[Argument, object]] = [(self, other)]
        while pending:
            left, right = pending.pop()
            if not isinstance(left, Program):
                if left != right:
                    return False
            elif left is not right:
                if not isinstance(right, Program) or left.op != right.op:
                    return False
                if len(left.args) != len(right.args):
                    return False
                pending += zip(left.args, right.args, strict=True)
        return True

    def __hash__(self) -> int:
        return hash((self.op, self.args))

    def __reduce__(self) -> tuple[Any, ...]:
        nodes = [
            (node.op, [None if isinstance(arg, Program) else arg for arg in node.args])
            for node in self.walk()
        ]
        return _from_preorder, (nodes,)

    def __repr__(self) -> str:
        shown = [arg.__repr__() for arg in self.args]
        return f"Program({self.op!r}, ({', '.join(shown)}{',' * (len(shown) == 1)}))"

    @property
    def children(self) -> tuple["Program", ...]:
        return tuple([arg for arg in self.args if isinstance(arg, Program)])

    @property
    def is_if(self) -> bool:
        return self.op == IF

    @property
    def fork(self) -> "Fork":
        """The parts of an `if`."""
        return Fork(*self.children)

    @property
    def has_heading(self) -> bool:
        return self.op in HEADINGS

    @property
    def heading(self) -> "Heading":
        """What a scorecard says before its terms."""
        args: tuple[Any, ...] = self.args
        label, doubling, against, *scale, _ = args
        return Heading(label.text, int(doubling), against.text, *scale)

    @property
    def body(self) -> "Program":
        """The root of the branches: in a scorecard, what follows the heading."""
        return self.children[0] if self.has_heading else self

    def walk(self) -> Iterator["Program"]:
        """Every node, in preorder."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))

    @property
    def columns(self) -> list[str]:
        """The column of each mention; their number is the program's count of tests.

        A field of an item counts as a mention of its list.
        """
        nodes = (node for node in self.walk() if node.op not in QUANTIFIERS)
        refs = (arg for node in nodes for arg in node.args if isinstance(arg, ColumnRef))
        return [ref.name.partition(FIELD)[0] for ref in refs]

    @property
    def depth(self) -> int:
        """The most `if` nodes on one path."""
        return self.is_if + max([0, *(child.depth for child in self.children)])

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
        body = self.body
        return body.fork.then.branches + body.fork.otherwise.branches if body.is_if else [body]

    @property
    def branch_labels(self) -> list[str | None]:
        """The label that each of `branches` is, or None for one that computes its answer."""
        ends = (node.args[0] if node.op == "label" else None for node in self.branches)
        return [end.text if isinstance(end, Label) else None for end in ends]

    def with_branches(self, branches: Iterator["Program"]) -> "Program":
        """A rule with others in place of its `branches`."""
        if not self.is_if:
            return next(branches)
        condition, *sides = self.fork
        return Program(IF, (condition, *[side.with_branches(branches) for side in sides]))


class Heading(NamedTuple):
    label: str
    """Gets the points of every card that names no other."""
    doubling: int
    """So many points double a label's odds."""
    against: str
    odds: Decimal | None = None
    at_points: Decimal = Decimal(0)
    """On a lenders' scale, the label has `odds` to 1 at so many points."""

    @property
    def even_points(self) -> float:
        """The label's points at which the odds are even."""
        return float(self.at_points) - self.doubling * log2(self.odds or 1)

    @property
    def positive(self) -> str:
        """Of two labels, the one that matters. On a scale, more points are safer."""
        return self.label if self.odds is None else self.against

    def over(self, body: Program) -> Program:
        """The scorecard that has this heading."""
        args = Label(self.label), Decimal(self.doubling), Label(self.against)
        if self.odds is None:
            return Program(DOUBLE_ODDS, (*args, body))
        return Program(SCALED_ODDS, (*args, self.odds, self.at_points, body))


class Fork(NamedTuple):
    condition: Program
    then: Program
    otherwise: Program


Argument: TypeAlias = Program | ColumnRef | Label | Constant


def _from_preorder(nodes: list[tuple[str, list[Any]]]) -> Program:
    """The tree of nodes that hold None in place of each child."""
    built: list[Program] = []
    for op, args in reversed(nodes):
        built.append(Program(op, tuple([built.pop() if arg is None else arg for arg in args])))
    return built[0]


def check_nesting(program: Program) -> Program:
    if program.nesting > MAX_NESTING:
        raise ProgramError(f"the program is nested more than {MAX_NESTING} deep")
    return program


def column_of(argument: Argument) -> str | None:
    """The column's name, if the argument is a column and nothing more."""
    if isinstance(argument, Program) and argument.op == "column":
        argument = argument.args[0]
    return argument.name if isinstance(argument, ColumnRef) else None
