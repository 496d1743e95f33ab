"""Users' functions as primitives: their kinds are found, and their conduct checked, on samples."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdl.data.table import Words
from mdl.errors import GrammarError
from mdl.language.cell_primitives import adopt_cells, hints_of, is_of_cells
from mdl.language.primitives import Primitive, Signature, Value, finite
from mdl.language.rules import Alternative
from mdl.language.tokens import CONSTANT_TERMINALS

_NUMBERS = np.array([3, -1.5, 0, 7, 2, 12, 1, 40.25, 5, 2, -8, 100])
_TEXTS = ["ab", "", "ACGT", "b", "0110", "a b", "ba", "Abc", "ab", "zz9", "1", "a"]
_CONSTANTS = {"THRESHOLD": 2.0, "NUMBER": 2.0, "INTEGER": 2.0, "TEXT": "a"}
_MAX_TRIALS = 256


class _Unfit(GrammarError):
    """The function cannot handle these arguments, though it may handle another kind."""


def adopt(
    function: Callable[..., Any], alternative: Alternative, kinds: Sequence[Sequence[str]]
) -> Primitive:
    """`function` as a primitive of whole columns or, if its annotations say so, of single cells."""
    where = f"primitive {alternative.op!r} of rule {alternative.rule!r}"
    _check_arity(function, len(kinds), where)
    hints = hints_of(function)
    of_arrays = [[kind for kind in some if kind not in ("list", "object")] for some in kinds]
    if kinds and all(of_arrays) and not is_of_cells(hints):
        try:
            return _adopt_arrays(function, alternative, of_arrays, where)
        except GrammarError:
            if hints[-1] is None or np.ndarray in hints:
                raise
    return adopt_cells(function, alternative, kinds, where)


def _adopt_arrays(
    function: Callable[..., Any],
    alternative: Alternative,
    kinds: Sequence[Sequence[str]],
    where: str,
) -> Primitive:
    """Takes the first choice among `kinds` that the function can handle."""
    slots = alternative.slots
    constants = tuple(slot for slot in slots if slot in CONSTANT_TERMINALS)
    if len(constants) == len(slots):
        raise GrammarError(
            f"{where} takes no column, so it cannot give a value for each row; "
            'put a constant beside a value, as in `value "+" NUMBER`, or annotate the result'
        )
    faults = []
    # Choices of one kind throughout come first, so that a cap on the trials cannot hide them.
    alike = ([kind if kind in some else some[0] for some in kinds] for kind in max(kinds, key=len))
    for takes in map(tuple, islice(chain(alike, product(*kinds)), _MAX_TRIALS)):
        call = partial(_call, function, slots, takes, where)
        try:
            gives = _kind_of(call(list(_samples(slots, takes))), takes)
            apply = _on_columns(call, takes, gives, where)
            check_row_by_row(apply, list(_samples(slots, takes)), where)
        except _Unfit as fault:
            faults.append(fault)
            continue
        return Primitive(apply, (Signature(takes, gives),), constants)
    raise GrammarError(
        f"{faults[0]}. It was tried on sample values, and must accept arrays of any values; "
        "a function of single cells needs annotations, as in `def f(word: str) -> bool`"
    )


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
    if not callable(function):
        raise GrammarError(f"{where} is not a function")
    try:
        function = inspect.unwrap(function)
        if isinstance(function, np.ufunc) and function.nin != arity:
            raise TypeError
        inspect.signature(function).bind(*range(arity))
    except TypeError:
        raise GrammarError(f"{where} has the wrong arity: the rule passes it {arity}") from None
    except ValueError:
        pass  # Some compiled functions publish no signature; the trial call will tell.


def _on_columns(
    call: Callable[[Sequence[Any]], NDArray[Any]], takes: Sequence[str], gives: str, where: str
) -> Callable[..., Value]:
    """`call` on the rows with no missing argument. The others are false, or missing in turn."""
    positions = [position for position, kind in enumerate(takes) if kind != "_"]

    def apply(*arguments: Any) -> Value:
        usable = np.all([_present(arguments[at], takes[at]) for at in positions], axis=0)
        # Every row needs a label, so a function that picks one sees the missing cells too.
        usable |= gives == "label"
        blank = {"truth": False, "number": np.nan, "whole": np.nan}.get(gives)
        values = np.full(len(usable), blank)
        if usable.any():
            # Indexing copies, so a function that works in place cannot change the table.
            some = [arg[usable] if at in positions else arg for at, arg in enumerate(arguments)]
            result = call(some)
            found = _kind_of(result, takes)
            if found != gives and {found, gives} != {"whole", "number"}:
                raise GrammarError(f"{where} gives {gives} for some rows and {found} for others")
            if gives == "label" and not _is_among(result, some, takes):
                raise GrammarError(f"{where} must give one of the labels that it is passed")
            values[usable] = result
        if blank is None:
            return Words.of(values)
        return values if gives == "truth" else finite(values)

    return apply


def _present(cells: Value, kind: str) -> NDArray[np.bool_]:
    if isinstance(cells, Words):
        return cells.codes >= 0
    if kind == "whole":
        return (np.abs(cells) < 2.0**63) & np.equal(cells, np.floor(cells))
    return np.logical_not(np.isnan(cells))


def _is_among(result: NDArray[Any], arguments: Sequence[Any], takes: Sequence[str]) -> bool:
    labels = [arg for arg, kind in zip(arguments, takes, strict=True) if kind == "label"]
    return bool(np.any([result == label.map(str, "", np.str_) for label in labels], axis=0).all())


def _call(
    function: Callable[..., Any],
    slots: Sequence[str],
    takes: Sequence[str],
    where: str,
    arguments: Sequence[Any],
) -> NDArray[Any]:
    try:
        with np.errstate(all="ignore"):
            result = np.asarray(function(*map(_plain, arguments, slots, takes)))
            result = np.array(result.tolist()) if result.dtype.kind in "OT" else result
    except Exception as error:
        raise _Unfit(f"{where} fails on whole columns: {error!r}") from error
    count = next(len(arg) for arg, kind in zip(arguments, takes, strict=True) if kind != "_")
    if result.shape != (count,):
        raise _Unfit(f"{where} is not whole-column: it must give one value for each row")
    if result.dtype.kind not in "biufU":
        raise _Unfit(f"{where} must give truths, numbers or text, not {result.dtype}")
    return result


def _plain(argument: Any, slot: str, kind: str) -> Any:
    if isinstance(argument, Words):
        return argument.map(str, "", np.str_)
    if slot == "INTEGER":
        return int(argument)
    return np.nan_to_num(argument).astype(np.int64) if kind == "whole" else argument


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


def _kind_of(result: NDArray[Any], takes: Sequence[str]) -> str:
    if result.dtype.kind == "U":
        return "label" if "label" in takes else "text"
    return {"b": "truth", "f": "number"}.get(result.dtype.kind, "whole")
