"""The meaning of each built-in alias: a function of whole columns, and the kinds that it takes.

A comparison that meets a missing cell is false. Arithmetic that meets one, divides by zero or
overflows is itself missing.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdl.data.schema import Column
from mdl.data.table import Words
from mdl.language import points
from mdl.language.program import DOUBLE_ODDS, IF, SCALED_ODDS
from mdl.language.words import has_word

Value: TypeAlias = NDArray[Any] | Words
"""One value for each row: truths, floats, or `Words` for labels, categories and text."""

Truths: TypeAlias = NDArray[np.bool_]


class Signature(NamedTuple):
    takes: tuple[str, ...]
    """A kind for each argument, with `_` for a constant."""
    gives: str


@dataclass(frozen=True)
class Primitive:
    function: Callable[..., Value]
    signatures: tuple[Signature, ...]
    constants: tuple[str, ...] = ()
    """The terminals that may stand for a `_`. A scorecard's parts take exactly these, in order."""
    is_of_cells: bool = False
    """Whether a user wrote it for single cells."""

    def on(self, values: Sequence[Any], rows: int) -> Value:
        """A function that takes only constants gives one value, which then holds for every row."""
        result = self.function(*values)
        if self.is_of_cells and {*self.signatures[0].takes} <= {"_"}:
            return result[np.zeros(rows, dtype=np.intp)]
        return result

    def giving(self, kind: str) -> list[Signature]:
        """The signatures whose result can stand where `kind` is wanted, without overlap."""
        exact = [signature for signature in self.signatures if signature.gives == kind]
        if exact or kind not in NARROWER:
            return exact
        return self.giving(NARROWER[kind])


NARROWER = {"number": "whole", "string": "text", "object": "list"}
COLUMN_KINDS = (
    "number",
    "whole",
    "date",
    "category",
    "text",
    "string",
    "flag",
    "optional",
    "list",
    "values",
    "object",
)
"""`values` is a list of plain values that `==` can test, and `object` any Python value."""


def kinds_of(column: Column) -> set[str]:
    """Every kind for which the column can stand."""
    zero_or_one = column.whole and column.low >= 0 and column.high <= 1
    true_or_false = column.kind == "category" and set(column.categories) <= {"false", "true"}
    holds = {
        column.kind: True,
        "whole": column.whole,
        "string": column.kind in ("category", "text"),
        "flag": zero_or_one or true_or_false,
        "optional": column.missing,
        "values": (item := column.plain_field)
        and (item.whole or item.kind in ("category", "text")),
        "object": column.kind in ("category", "text", "list"),
    }
    return {kind for kind, held in holds.items() if held}


def finite(numbers: NDArray[Any]) -> NDArray[np.float64]:
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _arithmetic(function: Callable[..., Any]) -> Callable[..., Value]:
    def apply(*operands: Any) -> Value:
        with np.errstate(all="ignore"):
            return finite(function(*operands))

    return apply


def _shared_codes(left: Words, right: Words) -> tuple[Words, Words]:
    values = tuple(sorted({*left.values, *right.values}))
    code_of = {value: code for code, value in enumerate(values)}.__getitem__
    return (
        Words(left.map(code_of, -1, np.int32), values),
        Words(right.map(code_of, -1, np.int32), values),
    )


def _choose(condition: Truths, then: Any, otherwise: Any) -> Any:
    if not isinstance(then, Words):
        return points.choose(condition, then, otherwise)
    then, otherwise = _shared_codes(then, otherwise)
    return Words(np.where(condition, then.codes, otherwise.codes), then.values)


def is_missing(cells: Value) -> Truths:
    return cells.codes < 0 if isinstance(cells, Words) else np.isnan(cells)


def _one_of(cells: Value, members: tuple[Any, ...]) -> Truths:
    if isinstance(cells, Words):
        return cells.map(frozenset(members).__contains__, False, bool)
    return np.isin(cells, [member for member in members if not isinstance(member, str)])


def _equal(left: Value, right: Value) -> Truths:
    if isinstance(left, Words) and isinstance(right, Words):
        left, right = _shared_codes(left, right)
        return np.equal(left.codes, right.codes) & (left.codes >= 0)
    return np.asarray(left == right)


def _on_text(function: Callable[..., Any], missing: Any) -> Callable[..., Value]:
    def apply(words: Words, *constants: str) -> Value:
        return words.map(lambda text: function(text, *constants), missing, type(missing))

    return apply


def _flag(number: int, word: str) -> Callable[..., Value]:
    return lambda cells: _one_of(cells, (word if isinstance(cells, Words) else number,))


def _quantifier(test: Callable[..., Any]) -> Callable[..., Value]:
    """`test` takes the counts of the items that meet the condition, of all items, and constants."""

    def apply(*arguments: Any) -> Value:
        *constants, lists, holds = arguments
        return np.asarray(lists.by_row(test(lists.counts(holds), lists.sizes, *constants), False))

    return apply


def _has_item(lists: Any, value: Any) -> Value:
    holds = _one_of(lists.items.cells[lists.column.plain_field.name], (value,))
    return np.asarray(lists.by_row(lists.counts(holds) > 0, False))


def _primitive(
    function: Callable[..., Any],
    *signatures: str,
    constants: tuple[str, ...] = ("THRESHOLD", "NUMBER", "INTEGER"),
) -> Primitive:
    parts = [signature.split(" -> ") for signature in signatures]
    parsed = tuple(Signature(tuple(takes.split()), gives) for takes, gives in parts)
    return Primitive(function, parsed, constants)


def _match(function: Callable[..., Value], *constants: str) -> Primitive:
    signatures = (f"{kind} _ -> truth" for kind in ("whole", "category", "text"))
    return _primitive(function, *signatures, constants=constants or _SINGLE_VALUES)


def _search(function: Callable[[str, str], Any], missing: Any, gives: str) -> Primitive:
    return _primitive(_on_text(function, missing), f"text _ -> {gives}", constants=("TEXT",))


def _term(op: str, subject: str, *constants: str) -> Primitive:
    takes = f"points _ {subject}{' _' * len(constants)}"
    return _primitive(points.term(op), f"{takes} -> points", constants=("POINTS", *constants))


_SINGLE_VALUES = ("CATEGORY", "TEXT", "NUMBER", "INTEGER")
_LOGIC = "truth truth -> truth"
_OF_ITEMS = "list truth -> truth"
_CUT = ("number _ -> truth", "date _ -> truth")
_ORDER = ("number number -> truth", "date date -> truth")
_RING = ("number number -> number", "whole whole -> whole")

BUILT_IN = {
    "label": _primitive(lambda label: label, "label -> label"),
    IF: _primitive(_choose, "truth label label -> label", "truth points points -> points"),
    "and_": _primitive(operator.and_, _LOGIC),
    "or_": _primitive(operator.or_, _LOGIC),
    "xor": _primitive(operator.xor, _LOGIC),
    "not_": _primitive(operator.invert, "truth -> truth"),
    "column": _primitive(lambda cells: cells, *(f"{kind} -> {kind}" for kind in COLUMN_KINDS)),
    "above": _primitive(operator.gt, *_CUT),
    "at_most": _primitive(operator.le, *_CUT),
    "at_least": _primitive(operator.ge, *_CUT),
    "below": _primitive(operator.lt, *_CUT),
    "equals": _match(lambda cells, value: _one_of(cells, (value,))),
    "differs": _match(lambda cells, value: ~(_one_of(cells, (value,)) | is_missing(cells))),
    "one_of": _match(_one_of, "CATEGORIES"),
    "missing": _primitive(is_missing, "optional -> truth"),
    "is_true": _primitive(_flag(1, "true"), "flag -> truth"),
    "is_false": _primitive(_flag(0, "false"), "flag -> truth"),
    "greater": _primitive(operator.gt, *_ORDER),
    "less_equal": _primitive(operator.le, *_ORDER),
    "greater_equal": _primitive(operator.ge, *_ORDER),
    "less": _primitive(operator.lt, *_ORDER),
    "equal": _primitive(_equal, *_ORDER, "string string -> truth"),
    "has_word": _search(has_word, False, "truth"),
    "contains": _search(operator.contains, False, "truth"),
    "starts_with": _search(str.startswith, False, "truth"),
    "ends_with": _search(str.endswith, False, "truth"),
    "length": _primitive(_on_text(len, np.nan), "text -> whole"),
    "count": _search(str.count, np.nan, "whole"),
    "has_item": _primitive(_has_item, "values _ -> truth", constants=_SINGLE_VALUES),
    "some_have": _primitive(_quantifier(lambda count, _: count > 0), _OF_ITEMS),
    "none_have": _primitive(_quantifier(lambda count, _: count == 0), _OF_ITEMS),
    "all_have": _primitive(_quantifier(operator.eq), _OF_ITEMS),
    "at_least_have": _primitive(_quantifier(lambda count, _, n: count >= n), f"_ {_OF_ITEMS}"),
    "at_least_of": _primitive(operator.le, "_ tally -> truth"),
    "exactly_of": _primitive(operator.eq, "_ tally -> truth"),
    "two_votes": _primitive(lambda a, b: a.astype(np.int16) + b, "truth truth -> tally"),
    "more_votes": _primitive(operator.add, "truth tally -> tally"),
    "add": _primitive(_arithmetic(np.add), *_RING),
    "subtract": _primitive(
        _arithmetic(np.subtract), *_RING, "date date -> number", "date date -> whole"
    ),
    "multiply": _primitive(_arithmetic(np.multiply), *_RING),
    "divide": _primitive(_arithmetic(np.divide), "number number -> number"),
    "scale": _primitive(_arithmetic(np.multiply), "number _ -> number"),
    "mod": _primitive(_arithmetic(np.mod), "whole _ -> whole"),
    "abs": _primitive(np.abs, "number -> number", "whole -> whole"),
    DOUBLE_ODDS: _primitive(
        points.double_odds, "label _ label points -> label", constants=("INTEGER",)
    ),
    SCALED_ODDS: _primitive(
        points.scaled_odds,
        "label _ label _ _ points -> label",
        constants=("INTEGER", "STEP", "NUMBER"),
    ),
    "to_start": _primitive(lambda start: {None: start}, "_ -> points", constants=("POINTS",)),
    "points_if": _term("points_if", "truth"),
    **{
        op: _term(op, "number", *constants)
        for ops, constants in (
            (("per", "per_doubling", "per_doubling_around"), ("STEP",)),
            (("per_doubling_down_to",), ("STEP", "STEP")),
            (("per_above", "per_below", "per_up_to", "per_around"), ("STEP", "THRESHOLD")),
            (("per_around_down_to", "per_around_up_to"), ("STEP", "THRESHOLD", "THRESHOLD")),
        )
        for op in ops
    },
    "points_for": _primitive(points.points_for, "label points -> points"),
    "add_points": _primitive(points.add_points, "points points -> points"),
}

RESERVED = (IF, "label", "and_", "or_", "not_", "column")
"""No user's function may take these names."""
