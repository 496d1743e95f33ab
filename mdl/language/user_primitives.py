"""Users' functions as primitives: their kinds are found, and their conduct checked, on samples."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np

from mdl.data.table import Words
from mdl.errors import GrammarError
from mdl.language.primitives import Primitive, Signature, Value, finite
from mdl.language.rules import Alternative

_NUMBERS = np.array([3, -1.5, 0, 7, 2, 12, 1, 40.25, 5, 2, -8, 100])
_TEXTS = ["ab", "", "ACGT", "b", "0110", "a b", "ba", "Abc", "ab", "zz9", "1", "a"]
_CONSTANTS = {"THRESHOLD": 2.0, "NUMBER": 2.0, "INTEGER": 2.0, "TEXT": "a"}


def adopt(
    function: Callable[..., Any], alternative: Alternative, kinds: Sequence[Sequence[str]]
) -> Primitive:
    """`function` as a primitive, taking the first choice among `kinds` that it can handle."""
    where = f"primitive {alternative.op!r} of rule {alternative.rule!r}"
    _check_arity(function, len(kinds), where)
    apply = _on_plain_arrays(function, where)
    faults = []
    for takes in product(*kinds):
        arguments = list(_samples(alternative.slots, takes))
        try:
            result = apply(*arguments)
        except GrammarError as fault:
            faults.append(fault)
            continue
        check_row_by_row(apply, arguments, where)
        return Primitive(apply, (Signature(takes, _kind_of(result, takes)),))
    raise faults[0]


def check_row_by_row(apply: Callable[..., Value], arguments: Sequence[Any], where: str) -> None:
    """Refuse a function whose answer for a row changes with the rows around it."""
    whole = _listed(apply(*arguments))
    rows = np.arange(len(whole))
    for subset in (rows[::-1], rows[::2], rows[1:], *rows[:12, None]):
        if not len(subset):
            continue
        some = [arg[subset] if isinstance(arg, np.ndarray | Words) else arg for arg in arguments]
        if not all(map(_alike, _listed(apply(*some)), [whole[row] for row in subset])):
            raise GrammarError(
                f"{where} looks beyond its own row: its answer for a row changes with the other "
                "rows, which would void the certificate"
            )


def _listed(value: Value) -> list[Any]:
    return list(value.tolist())


def _alike(left: Any, right: Any) -> bool:
    # Vector and scalar code paths of one function may round their last digit differently.
    if isinstance(left, float):
        return bool(np.isclose(left, right, rtol=1e-12, atol=0, equal_nan=True))
    return bool(left == right)


def _check_arity(function: Callable[..., Any], arity: int, where: str) -> None:
    try:
        if isinstance(function, np.ufunc) and function.nin != arity:
            raise TypeError
        inspect.signature(function).bind(*range(arity))
    except TypeError:
        raise GrammarError(f"{where} has the wrong arity: the rule passes it {arity}") from None
    except ValueError:
        pass  # Some compiled functions publish no signature; the trial call will tell.


def _on_plain_arrays(function: Callable[..., Any], where: str) -> Callable[..., Value]:
    def apply(*arguments: Any) -> Value:
        columns = [arg for arg in arguments if isinstance(arg, np.ndarray | Words)]
        if not columns:
            raise GrammarError(f"{where} takes no column, so it cannot give a value for each row")
        absent = np.zeros(len(columns[0]), dtype=bool)
        for words in columns:
            if isinstance(words, Words):
                absent |= words.codes < 0
        try:
            with np.errstate(all="ignore"):
                result = np.asarray(function(*map(_plain, arguments)))
        except Exception as error:
            raise GrammarError(f"{where} fails on whole columns: {error!r}") from None
        if result.shape != absent.shape:
            raise GrammarError(f"{where} is not whole-column: it must give one value for each row")
        if result.dtype == bool:
            return result & ~absent
        if result.dtype.kind in "iuf":
            return finite(np.where(absent, np.nan, result))
        return Words.of(None if gap else str(x) for x, gap in zip(result, absent, strict=True))

    return apply


def _plain(argument: Any) -> Any:
    if isinstance(argument, Words):
        return argument.map(str, "", np.str_)
    # A copy, so that a function that works in place cannot change the table.
    return argument.copy() if isinstance(argument, np.ndarray) else argument


def _samples(slots: Sequence[str], takes: Sequence[str]) -> Iterable[Any]:
    category: str | float = "a"
    for position, (slot, kind) in enumerate(zip(slots, takes, strict=True)):
        order = np.random.default_rng(position).permutation(len(_NUMBERS))
        if kind == "_":
            yield (category,) if slot == "CATEGORIES" else _CONSTANTS.get(slot, category)
        elif kind in ("string", "text", "label"):
            category = "a"
            yield Words.of(_TEXTS)[order]
        else:
            category = 2.0
            numbers = _NUMBERS[order]
            yield {"truth": numbers > 2, "number": numbers}.get(kind, np.floor(numbers))


def _kind_of(result: Value, takes: Sequence[str]) -> str:
    if isinstance(result, Words):
        return "label" if "label" in takes else "text"
    return "truth" if result.dtype == bool else "number"
