"""The arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

from typer import Argument, Option


def option(name: str, metavar: str, text: str, **more: Any) -> Any:
    return Option(name, metavar=metavar, help=text, show_default=False, **more)


def argument(metavar: str, text: str) -> Any:
    return Argument(metavar=metavar, help=text, show_default=False)


DATA_HELP = "A CSV, TSV, Excel, Parquet or JSON Lines file, or - for standard input."

Data = Annotated[str, argument("DATA", DATA_HELP)]
ModelFile = Annotated[str, argument("MODEL", "A file that learn or risk saved with --output.")]
Program = Annotated[str, argument("PROGRAM", "A program's text, a file of it, or a model file.")]

Pick = Annotated[
    str | None,
    option("--objective", "NAME", "Use this objective's pick from the model's frontier."),
]
Primitives = Annotated[
    str | None, option("--primitives", "FILE", "A Python file with the grammar's own functions.")
]
Output = Annotated[
    str | None, option("--output", "FILE", "Write to this file instead of standard output.")
]
Holdout = Annotated[
    bool,
    Option("--holdout", help="Vouch that none of the rows shaped the program: tighter bounds."),
]
Cutoff = Annotated[
    str | None, option("--cutoff", "LABEL=P", "With two labels: answer LABEL from chance P upward.")
]
Unweighted = Annotated[
    bool, Option("--unweighted", help="Give the plain chances, without the shift of the weights.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def _keyword(kind: Any, name: str, metavar: str, text: str) -> Any:
    return Annotated[kind | None, option(name, metavar, text)]


_KEYWORDS = {
    "target": _keyword(str, "--target", "COLUMN", "The column to predict. Default: the last."),
    "ignore": _keyword(list[str], "--ignore", "COLUMN", "A column to leave out. May be repeated."),
    "schema": _keyword(str, "--schema", "FILE", "A schema, as `mdl schema` writes it."),
    "encoding": _keyword(str, "--encoding", "NAME", "Of a text file. Default: UTF-8, or a guess."),
    "sheet": _keyword(str, "--sheet", "NAME", "Of a workbook. Default: the first visible one."),
    "grammar": _keyword(
        str,
        "--grammar",
        "NAME|FILE",
        "classifier (learn's default), trees, lists, boolean, scorecard (risk's), points, "
        "or a .lark file.",
    ),
    "primitives": Primitives,
    "objective": _keyword(
        str,
        "--objective",
        "NAME",
        "two-part (learn's default), predictive (risk's), linear, occam, srm, bound, consistent.",
    ),
    "rate": _keyword(float, "--rate", "R", "What a bit costs under linear, which it implies."),
    "delta": _keyword(float, "--delta", "P", "The chance that a bound may fail. Default: 0.05."),
    "max_bits": _keyword(int, "--max-bits", "N", "A cap on the length."),
    "max_depth": _keyword(int, "--max-depth", "N", "A cap on nested ifs."),
    "max_tests": _keyword(int, "--max-tests", "N", "A cap on the mentions of columns."),
    "positive": _keyword(
        str, "--positive", "LABEL", "Of two, the one that matters. Default: the rarer."
    ),
    "increasing": _keyword(
        list[str], "--increasing", "COLUMN", "The positive label's chance may only rise with it."
    ),
    "decreasing": _keyword(
        list[str], "--decreasing", "COLUMN", "Or only fall. Both may be repeated."
    ),
    "time_limit": _keyword(float, "--time", "SECONDS", "Search until a proof or this much time."),
    "effort": _keyword(
        float, "--effort", "X", "Without --time, the work to do. Default: 1, a few seconds."
    ),
    "memory": _keyword(float, "--memory", "GB", "For the search's own tables. Default: 1.5."),
    "threads": _keyword(int, "--threads", "N", "Default: all cores."),
    "class_weight": _keyword(
        str, "--class-weight", "WEIGHTS", "balanced, or LABEL=WEIGHT,LABEL=WEIGHT."
    ),
    "count": _keyword(str, "--count", "COLUMN", "How many independent rows each row stands for."),
    "weight": _keyword(str, "--weight", "COLUMN", "Each row's relative importance."),
    "group": _keyword(str, "--group", "COLUMN", "Names the subject that each row comes from."),
    "independent": Annotated[
        bool | None, Option("--independent", help="Vouch that the rows lie in no groups.")
    ],
    "start": _keyword(
        str, "--start", "PROGRAM", "Improve on a program's text, a file of it, or a model."
    ),
    "keep": _keyword(
        list[str], "--keep", "COLUMN", "The card has a term for it in any case. May be repeated."
    ),
    "refit": Annotated[
        bool | None, Option("--refit", help="Keep the terms of --start, and fit their points.")
    ],
    "refit_start": Annotated[
        bool | None, Option("--refit-start", help="Fit only its start, to recalibrate a card.")
    ],
    "scale": _keyword(
        str, "--scale", "POINTS,ODDS,DOUBLING", "The lenders' scale, such as 600,50,20."
    ),
    "cluster": _keyword(str, "--cluster", "ADDRESS", "Search on this Dask scheduler's workers."),
    "test": _keyword(
        str,
        "--test",
        "FILE|SHARE",
        "Rows to hold out and test on: a file, or a share such as 0.25.",
    ),
    "folds": _keyword(int, "--folds", "K", "Also cross-validate, with K more searches."),
    "output": _keyword(str, "--output", "FILE", "Save the model here, also while searching."),
}

FILE = ("encoding", "sheet")
TABLE = ("target", "ignore", "schema", *FILE)
GROUPS = ("group", "independent")
AMOUNTS = ("count", "weight", *GROUPS)
LANGUAGE = ("grammar", "primitives")
TRADE_OFF = ("objective", "rate", "keep", "refit", "refit_start", "scale")
"""The options that `shortest` lacks."""
SEARCH = tuple(name for name in _KEYWORDS if name not in TRADE_OFF)

Command: TypeAlias = Callable[..., None]


def takes(*names: str) -> Callable[[Command], Command]:
    """Adds options that the command gets as `**keywords`, under the names that Python gives them.

    One that the user leaves out is not passed, so that each default stands in one place.
    """

    def add_options(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            command(**{name: value for name, value in given.items() if value is not None})

        *own, _ = inspect.signature(command).parameters.values()
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in _KEYWORDS.items()
            if name in names
        ]
        own = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in own]
        ordered = sorted([*own, *added], key=lambda parameter: parameter.name == "as_json")
        run.__signature__ = inspect.Signature(ordered)  # type: ignore[attr-defined]
        return run

    return add_options
