"""Each option of a search, once: its type, default, help and check, and whether it is stored.

The signature of `learn`, the estimators' parameters, the commands' flags and the entries of a model
file all follow from these. `mdl --help` reads this file, so it imports nothing heavy.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from math import inf
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from mdl.errors import MdlError, check_type

if TYPE_CHECKING:
    from mdl import Grammar, Model, Program, Schema

DELTA = 0.05
"""The chance that a bound may fail, unless the user chooses another."""
MEMORY = 1.5


class Spec(NamedTuple):
    metavar: str | None
    """What the flag takes. Without one, it is a switch."""
    help: str
    check: Callable[[str, Any], None] | None = None
    stored: bool = False
    flag: str | None = None


def _option(default: Any, *spec: Any, **more: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(*spec, **more)})


def _check(name: str, value: Any, kind: str, is_right: Callable[[Any], bool]) -> None:
    check_type(name, value, Real, "a number")
    if not is_right(value):
        raise MdlError(f"{name} must {kind}, not {value}")


def _whole(least: int) -> Callable[[str, Any], None]:
    kind = f"be a whole number from {least} up"
    return partial(_check, kind=kind, is_right=lambda n: least <= n < inf and n == int(n))


def check_whole(name: str, value: Any, least: int, most: int) -> None:
    kind = f"be a whole number from {least} to {most:,}"
    _check(name, value, kind, lambda n: least <= n <= most and n == int(n))


_positive = partial(_check, kind="be a positive number", is_right=lambda n: 0 < n < inf)
_from_zero = partial(_check, kind="be a number from 0 up", is_right=lambda n: 0 <= n < inf)
_chance = partial(_check, kind="lie strictly between 0 and 1", is_right=lambda n: 0 < n < 1)
check_delta = partial(_chance, "delta")


def _gigabytes(name: str, value: Any) -> None:
    """The default is always allowed, as it is only reserved and seldom all used."""
    _positive(name, value)
    if hasattr(os, "sysconf") and value > MEMORY:
        physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
        if value > physical:
            raise MdlError(f"{name} must be at most this machine's {physical:.0f} gigabytes")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(kw_only=True, eq=False, repr=False)
class SearchOptions:
    """The options that reach a search in the form in which they were given."""

    rate: float | None = _option(
        None, "R", "Use the objective linear, with this price for a bit.", _from_zero, stored=True
    )
    delta: float = _option(DELTA, "P", "The chance that a bound may fail. Default: 0.05.", _chance)
    max_bits: int | None = _option(None, "N", "A cap on the length.", _whole(0), stored=True)
    max_depth: int | None = _option(None, "N", "A cap on nested ifs.", _whole(0), stored=True)
    max_tests: int | None = _option(
        None, "N", "A cap on the mentions of columns.", _whole(0), stored=True
    )
    keep: Sequence[str] = _option(
        (),
        "COLUMN",
        "Give the card a term for this column in any case. May be repeated.",
        stored=True,
    )
    refit: bool | Literal["start"] = _option(
        False, None, "Keep the terms of --start, and fit their points.", stored=True
    )
    time_limit: float | None = _option(
        None, "SECONDS", "Search until a proof or this much time.", _positive, flag="--time"
    )
    effort: float = _option(
        1.0, "X", "Without --time, the work to do. Default: 1, a few seconds.", _positive
    )
    memory: float = _option(
        MEMORY,
        "GB",
        "The search's memory, which also sets the size of a sample. Default: 1.5.",
        _gigabytes,
    )
    threads: int | None = _option(
        None, "N", "The threads to use. Default: one for each core.", _whole(1)
    )
    cluster: Any = _option(None, "ADDRESS", "Search on this Dask scheduler's workers.")

    @property
    def is_capped(self) -> bool:
        return (self.max_bits, self.max_depth, self.max_tests) != (None, None, None)

    def check_each(self) -> None:
        for option in fields(SearchOptions):
            check, value = option.metadata["spec"].check, getattr(self, option.name)
            if check and not (value is None and option.default is None):
                check(option.name, value)


@dataclass(kw_only=True, eq=False, repr=False)
class Options(SearchOptions):
    """With those that need the table to be understood. They are the estimators' parameters."""

    ignore: Sequence[str] = _option((), "COLUMN", "A column to leave out. May be repeated.")
    schema: "Schema | str | Path | None" = _option(
        None, "FILE", "A schema, as `mdl schema` writes it."
    )
    grammar: "Grammar | str | Path | None" = _option(
        None,
        "NAME|FILE",
        "classifier or structured (learn's default), trees, lists, boolean, scorecard (risk's), "
        "points, or a .lark file.",
    )
    primitives: Mapping[str, Callable[..., Any]] | str | Path | None = _option(
        None, "FILE", "A Python file with the grammar's own functions."
    )
    objective: str | None = _option(
        None,
        "NAME",
        "two-part (learn's default), predictive (risk's), linear, occam, srm, bound, consistent.",
    )
    positive: Any = _option(
        None, "LABEL", "Of two labels, the one that matters. Default: the rarer."
    )
    increasing: Sequence[str] = _option(
        (), "COLUMN", "The positive label's chance may only rise with it."
    )
    decreasing: Sequence[str] = _option(
        (), "COLUMN", "The positive label's chance may only fall with it."
    )
    class_weight: Literal["balanced"] | Mapping[Any, float] | None = _option(
        None, "WEIGHTS", "balanced, or LABEL=WEIGHT,LABEL=WEIGHT."
    )
    count: str | None = _option(None, "COLUMN", "How many independent rows each row stands for.")
    weight: Any = _option(None, "COLUMN", "Each row's relative importance.")
    group: Any = _option(None, "COLUMN", "Names the subject that each row comes from.")
    independent: bool = _option(False, None, "Vouch that the rows lie in no groups.")
    start: "Model | Program | str | Path | None" = _option(
        None, "PROGRAM", "Improve on a program's text, a file of it, or a model."
    )
    scale: Sequence[float] | None = _option(
        None, "POINTS,ODDS,DOUBLING", "The lenders' scale, such as 600,50,20."
    )


@dataclass(kw_only=True, eq=False, repr=False)
class Request(Options):
    """With the rows, and with what to do about the result. They are the arguments of `learn`."""

    X: Any = field(kw_only=False)
    y: Any = field(default=None, kw_only=False)
    target: str | None = _option(
        None,
        "COLUMN",
        "The column to predict, or a condition such as 'price > 150'. Default: the last.",
    )
    encoding: str | None = _option(
        None, "NAME", "The encoding of a text file. Default: UTF-8, or a guess."
    )
    sheet: str | None = _option(
        None, "NAME", "The sheet of a workbook. Default: the first with a table."
    )
    header_row: int | None = _option(
        None, "N", "The row with the names, or 0 for none. Default: a guess."
    )
    test: Any = _option(
        None, "FILE|SHARE", "Rows to hold out and test on: a file, or a share such as 0.25."
    )
    test_where: str | None = _option(
        None, "CONDITION", "Hold out the rows that meet it, as in 'opened >= 2024-01-01'."
    )
    test_output: str | Path | None = _option(
        None, "FILE", "Save the rows that a share or a condition holds out, to score them again."
    )
    folds: int | None = _option(None, "K", "Also cross-validate, with K more searches.")
    top: int | None = _option(
        None,
        "K",
        "Also list the K best programs that answer differently, with up to K more searches.",
    )
    all: bool = _option(False, None, "Count and list all the shortest programs.")
    output: str | Path | None = _option(None, "FILE", "Save the model here, also while searching.")
    progress: Callable[[Any], None] | None = None


STORED = tuple(option.name for option in fields(SearchOptions) if option.metadata["spec"].stored)
