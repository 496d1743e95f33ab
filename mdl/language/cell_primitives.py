"""Users' functions of single cells as primitives. Their annotations give their kinds."""

import inspect
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from mdl.data.table import Objects, Words
from mdl.errors import GrammarError
from mdl.language.primitives import Primitive, Signature, Value, finite
from mdl.language.rules import Alternative
from mdl.language.tokens import CONSTANT_TERMINALS

_SCALARS = {bool: ("truth",), int: ("whole", "number"), float: ("number", "whole")}
_SCALARS |= {str: ("string", "text")}
_ANY_KIND = ("object", "list", "truth", "number", "whole", "string", "text", "_")
_OF_ARRAYS = ("numpy", "pandas", "typing", "types", "builtins", "collections", "_collections_abc")


def hints_of(function: Callable[..., Any]) -> list[Any]:
    """The class of each parameter and then of the result, with None where none is stated."""
    function = inspect.unwrap(function)
    try:
        hints, names = get_type_hints(function), [*inspect.signature(function).parameters]
    except (NameError, TypeError, ValueError):
        return [None]
    result = function if isinstance(function, type) else hints.get("return")
    return [*map(_class_of, (*map(hints.get, names), result))]


def _class_of(hint: Any) -> Any:
    if get_origin(hint) in (Union, UnionType):
        first, *others = {_class_of(each) for each in get_args(hint) if each is not NoneType}
        return object if others else first
    return get_origin(hint) or hint


def is_of_cells(hints: Sequence[Any]) -> bool:
    """Whether the annotations rule out a function of whole columns."""
    return any(
        hint in (tuple, frozenset, set, Callable)
        or (isinstance(hint, type) and hint.__module__.partition(".")[0] not in _OF_ARRAYS)
        for hint in hints
    )


def adopt_cells(
    function: Callable[..., Any],
    alternative: Alternative,
    offered: Sequence[Collection[str]],
    where: str,
) -> Primitive:
    *hints, result = hints_of(function)
    hints += [None] * len(offered)
    takes = tuple(
        next((kind for kind in (*_kinds(hint), *_ANY_KIND) if kind in some), "")
        for hint, some in zip(hints, offered, strict=False)
    )
    if "" in takes:
        raise GrammarError(f"{where} is a function of single cells, so it cannot take a label")
    if result is None and offered:
        raise GrammarError(f"{where} takes Python values, so annotate its result, as in `-> bool`")
    gives = _kinds(result or type(_guarded(function, [()], where)[0]))[0].replace("string", "text")

    def apply(*arguments: Any) -> Value:
        columns = [*map(_distinct, arguments, takes, alternative.slots, hints)]
        cases, places = _combinations(columns)
        results = iter(_guarded(function, (case for case in cases if case is not None), where))
        found = [None if case is None else next(results) for case in cases]
        column: Value = _as_column(found, gives, where)
        return column[places]

    constants = tuple(slot for slot in alternative.slots if slot in CONSTANT_TERMINALS)
    return Primitive(apply, (Signature(takes, gives),), constants, is_of_cells=True)


def _kinds(hint: Any) -> tuple[str, ...]:
    if hint in _SCALARS:
        return _SCALARS[hint]
    is_list = (
        isinstance(hint, type)
        and issubclass(hint, Iterable)
        and hint.__module__
        in (
            "builtins",
            "collections.abc",
        )
    )
    return ("list",) if is_list else ("object",)


def _distinct(argument: Any, kind: str, slot: str, hint: Any) -> tuple[Sequence[Any], Any]:
    """The distinct values of an argument, and each row's place among them, or -1 if missing."""
    if kind == "_":
        is_whole = isinstance(argument, float) and (slot == "INTEGER" or hint is int)
        return [int(argument) if is_whole and argument.is_integer() else argument], None
    if isinstance(argument, Words):
        values: Sequence[Any] = argument.values
        if isinstance(argument, Objects) and kind in ("object", "list"):
            values = argument.python_values()
        return [*map(hint, values)] if hint in (frozenset, set, list) else values, argument.codes
    if kind == "truth":
        return [False, True], argument.astype(np.int32)
    numbers, codes = np.unique(argument, return_inverse=True)
    values = [int(n) if kind == "whole" and n.is_integer() else n for n in numbers.tolist()]
    return values, np.where(np.isnan(argument), -1, codes)


def _combinations(columns: Sequence[tuple[Sequence[Any], Any]]) -> tuple[list[Any], Any]:
    """The distinct tuples of arguments, with None for a missing one; and each row's place."""
    varying = [codes for _, codes in columns if codes is not None]
    places: Any = np.zeros(len(varying[0]) if varying else 1, dtype=np.int64)
    firsts = places[:1]
    for codes in varying:
        if (codes != codes[:1]).any():
            _, firsts, places = np.unique(places * (codes.max() + 2) + codes + 1, True, True)
    cells = [
        [values[0]] * len(firsts)
        if codes is None
        else [values[code] if code >= 0 else None for code in codes[firsts].tolist()]
        for values, codes in columns
    ]
    cases: list[Any] = [*zip(*cells, strict=True)] if cells else [()]
    for codes in varying:
        for at in np.flatnonzero(codes[firsts] < 0).tolist():
            cases[at] = None
    return cases, places


def _guarded(function: Callable[..., Any], cases: Iterable[Any], where: str) -> list[Any]:
    results, case = [], ()
    try:
        for case in cases:
            results.append(function(*case))
    except Exception as error:
        raise GrammarError(
            f"{where} fails on {case!r:.200}: {error!r}; it may give None where it has no value"
        ) from error
    return results


def _as_column(results: list[Any], kind: str, where: str) -> Any:
    """None is false, or missing."""
    try:
        if kind == "truth":
            return np.array([*map(bool, results)], dtype=bool)
        if kind in ("whole", "number"):
            return finite(np.array(results, dtype=float))
        if kind == "text":
            return Words.of(None if each is None else str.__str__(each) for each in results)
        # With its class in the key, True stays apart from 1.
        places: dict[tuple[type, Hashable], int] = {}
        codes = [
            -1 if each is None else places.setdefault((type(each), _frozen(each)), len(places))
            for each in results
        ]
    except (TypeError, ValueError, OverflowError) as error:
        wanted = "hashable value" if kind in ("object", "list") else f"value of the kind {kind}"
        raise GrammarError(f"{where} must give a {wanted}: {error}") from None
    keys: Any = tuple(places)
    return Objects(np.array(codes, dtype=np.int32), keys, tuple(value for _, value in keys))


def _frozen(value: Any) -> Any:
    return (
        tuple(value) if type(value) is list else frozenset(value) if type(value) is set else value
    )
