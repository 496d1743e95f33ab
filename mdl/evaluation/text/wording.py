"""Figures and tables as text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import TypeVar

Row = TypeVar("Row")


def percent_up(bound: float) -> str:
    """A bound as a percentage, rounded up so that it stays a bound."""
    return f"{Decimal(repr(float(bound))).quantize(Decimal('0.001'), ROUND_CEILING):.1%}"


def percent_down(bound: float) -> str:
    return f"{Decimal(repr(float(bound))).quantize(Decimal('0.001'), ROUND_FLOOR):.1%}"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def tabled(
    columns: Mapping[str, Callable[[Row], str] | None], rows: Iterable[Row]
) -> list[list[str]]:
    """The titles and then each row's cells. A column without a function is left out."""
    cells = {title: cell for title, cell in columns.items() if cell}
    return [[*cells], *([cell(row) for cell in cells.values()] for row in rows)]


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """Rows as columns. `sides` has < or > for each column; those beyond it go to the left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    specs = [f"{side}{n}" for side, n in zip(sides.ljust(len(widths), "<"), widths, strict=False)]
    return ["  ".join(map(format, row, specs)).rstrip() for row in rows]


def confidence(delta: float) -> str:
    return f"{100 * (1 - delta):.12g}% confidence"
