"""The terms of a scorecard without their points."""

from collections.abc import Iterable
from datetime import date
from typing import Any, NamedTuple

from mdl.language.program import Argument, ColumnRef, Program, column_of
from mdl.scorecards.costs import POINTS_IF, START

SLOPES = ("per", "per_above", "per_up_to")
"""A straight trend and the two bent ones, as they are named while their step is open."""


class Form(NamedTuple):
    """What a term counts. The arguments are those of `COUNTS`, with None for an open step."""

    op: str
    args: tuple[Any, ...] = ()

    @property
    def is_trend(self) -> bool:
        return self.op not in (START, POINTS_IF)

    @property
    def is_open(self) -> bool:
        """Whether the step, and so the anchor, waits until the points are made whole."""
        return self.op in SLOPES and self.args[1] is None

    @property
    def columns(self) -> list[str]:
        if self.op == START:
            return []
        subject = self.args[0]
        return list(subject.columns) if isinstance(subject, Program) else [subject.name]

    @property
    def tests(self) -> int:
        return len(self.columns)

    @property
    def test_op(self) -> str | None:
        """The operator, if the condition is one test of a column as it stands."""
        is_plain = self.op == POINTS_IF and self.tests == 1 and column_of(self.args[0].args[0])
        return self.args[0].op if is_plain else None


class Term(NamedTuple):
    branch: int
    label: int
    form: Form

    @property
    def start(self) -> "Term":
        """The term that opens this one's card."""
        return self._replace(form=Form(START))

    @property
    def block(self) -> tuple[int, int, tuple[str, ...]]:
        """Equal for the terms of one card that use the same columns."""
        return self.branch, self.label, tuple(sorted({*self.form.columns}))


def on_column(op: str, name: str, *constants: Any) -> Form:
    return Form(op, (ColumnRef(name), *constants))


def on_condition(condition: Program) -> Form:
    return Form(POINTS_IF, (condition,))


def cuts_a_date_twice(arguments: Iterable[Iterable[Argument]]) -> bool:
    """Two cuts can single out days of the past, which tell nothing of the rows to come."""
    nodes = (n for args in arguments for a in args if isinstance(a, Program) for n in a.walk())
    cut = [node.args[0] for node in nodes if node.args and isinstance(node.args[-1], date)]
    return len({*cut}) < len(cut)
