"""Which way a part of a program moves as a column rises, as far as its text proves it.

A direction is 1 if the part never falls or turns false, -1 if it never rises or turns true, 0 if it
stays as it is, and None if the text does not tell. It holds whatever the row's other cells are,
missing ones too. Only where the column is added or scaled must its own size stay within 1e100:
arithmetic that overflows is missing, so no sum has a direction all the way to the largest float.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal

from mdl.data.features import DATE_PARTS
from mdl.language.cards import terms_of
from mdl.language.grammar import Grammar
from mdl.language.program import Argument, ColumnRef, Label, Program

_LARGEST_CELL, _LARGEST_FLOAT = Decimal("1e100"), Decimal("1e308")
_ABSORBS = 2**56
"""A sum whose one term is this many times the other equals that term, and so stays as it is."""

CHANCE_MARGIN = 1e-6
"""Chances that lie closer than this are not in order: rounding or a tie-break could swap them."""

_SIGNS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(("column", "above", "at_least"), (1,)),
    **dict.fromkeys(("not_", "at_most", "below"), (-1,)),
    **dict.fromkeys(("and_", "or_", "add", "two_votes", "more_votes"), (1, 1)),
    **dict.fromkeys(("subtract", "greater", "greater_equal"), (1, -1)),
    **dict.fromkeys(("less", "less_equal"), (-1, 1)),
    "at_least_of": (0, 1),
    "missing": (0,),
}
"""How each operator follows its arguments."""


def direction(node: Argument, column: str, grammar: Grammar) -> int | None:
    """The direction of a condition or a value as the column rises."""
    return monotonicity(node, {column: 1}, grammar)


def monotonicity(node: Argument, directions: Mapping[str, int], grammar: Grammar) -> int | None:
    """The direction of a condition or a value as any of the columns moves in its own direction."""
    if not isinstance(node, Program):
        if not isinstance(node, ColumnRef):
            return 0
        # The weekday, the month and the hour of a date go round as the date rises.
        part, _, source = node.name.partition(" of ")
        is_part = grammar.has_features and part in DATE_PARTS and source in directions
        return directions.get(node.name, None if is_part else 0)
    ways = [monotonicity(arg, directions, grammar) for arg in node.args]
    if all(each == 0 for each in ways):
        return 0
    signs = _SIGNS.get(node.op)
    if node.op == "scale" and isinstance(factor := node.args[1], Decimal):
        signs = (int(factor.compare(0)),)
    if signs is None or not grammar.is_built_in(node.op):
        return None
    if node.op in ("add", "subtract", "scale") and _reach(node, directions) > _LARGEST_FLOAT:
        return None
    return _common(each and each * sign for each, sign in zip(ways, signs, strict=False))


def _common(ways: Iterable[int | None]) -> int | None:
    moving = set(ways) - {0}
    return None if len(moving) > 1 else next(iter(moving), 0)


def _reach(value: Argument, directions: Mapping[str, int]) -> Decimal:
    """A bound on the size of a value on any row where the columns can change it."""
    if not isinstance(value, Program):
        return _LARGEST_CELL * (isinstance(value, ColumnRef) and value.name in directions)
    reach = max(_reach(arg, directions) for arg in value.args)
    if value.op == "scale" and isinstance(factor := value.args[1], Decimal):
        return reach * abs(factor).max(1)
    return reach if value.op == "column" else reach * _ABSORBS


def term_sign(
    op: str, args: Sequence[Argument], directions: Mapping[str, int], grammar: Grammar
) -> int | None:
    """The sign that a term's points must have, 0 for any, or None if none keeps the directions.

    Every kind of term but `per_below` counts more, or the same, as its condition or value rises.
    """
    sign = monotonicity(args[0], directions, grammar) if args and directions else 0
    return -sign if sign and op == "per_below" else sign


def disobeyed(
    program: Program,
    directions: Mapping[str, int],
    positive: str | None,
    grammar: Grammar,
    chances: Sequence[float] | None = None,
) -> list[str]:
    """The columns whose direction a rule's answer is not proved to keep.

    Given the `chances` of `positive`, one for each of `program.branches`, those must keep it too.
    Where a condition follows a column, every branch on the side to which the column leads must
    rank above every branch on the other side.
    """
    faults: set[str] = set()

    def ends(node: Program, left: Iterator[float]) -> list[tuple[bool, float] | None]:
        """Each branch's answer and chance, or None if it computes its answer."""
        if not node.is_if:
            faults.update(name for name in directions if direction(node, name, grammar) != 0)
            chance, label = next(left, 0.0), node.args[0] if node.op == "label" else None
            return [(label.text == positive, chance) if isinstance(label, Label) else None]
        condition, then, otherwise = node.fork
        sides = ends(then, left), ends(otherwise, left)
        for name in directions:
            way = monotonicity(condition, {name: directions[name]}, grammar)
            if way is None or (way and not outranks(*sides[::way])):
                faults.add(name)
        return sides[0] + sides[1]

    def outranks(*sides: list[tuple[bool, float] | None]) -> bool:
        high, low = ([end for end in side if end] for side in sides)
        if len(high + low) < sum(map(len, sides)) or min(high)[0] < max(low)[0]:
            return False
        gap = min(chance for _, chance in high) - max(chance for _, chance in low)
        return chances is None or gap > CHANCE_MARGIN

    ends(program, iter(() if chances is None else chances))
    return sorted(faults)


def points_obey(
    scorecard: Program, directions: Mapping[str, int], positive: str | None, grammar: Grammar
) -> bool:
    """Whether no fork depends on the columns, and each term leads the way that they should."""
    if any(
        monotonicity(node.fork.condition, directions, grammar) != 0
        for node in scorecard.walk()
        if node.is_if
    ):
        return False
    for branch in scorecard.branches:
        for label, points, op, args in terms_of(branch, scorecard.heading.label):
            sign = term_sign(op, args, directions, grammar)
            if sign is None or sign * (points if label == positive else -points) < 0:
                return False
    return True
