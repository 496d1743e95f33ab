"""The arguments and options that several commands share."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import fields
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, TypeAlias

from typer import Argument, Option

from mdl.options import Request, Spec


def option(name: str, metavar: str | None, text: str, **more: Any) -> Any:
    return Option(name, metavar=metavar, help=text, show_default=False, **more)


def argument(metavar: str, text: str) -> Any:
    return Argument(metavar=metavar, help=text, show_default=False)


DATA_HELP = (
    "A CSV, Excel, Parquet, JSON Lines, ARFF, Stata, SPSS or SAS file; a folder or a pattern "
    "of such files; or - for standard input."
)

Data = Annotated[str, argument("DATA", DATA_HELP)]
ModelFile = Annotated[str, argument("MODEL", "A file that learn or risk saved with --output.")]
Program = Annotated[str, argument("PROGRAM", "A program's text, a file of it, or a model file.")]

Pick = Annotated[
    str | None,
    option("--objective", "NAME", "Use this objective's pick from the model's frontier."),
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
Points = Annotated[bool, Option("--points", help="Give a card's total of points.")]
By = Annotated[str | None, option("--by", "COLUMN", "Figures by subgroup; or give a condition.")]
Against = Annotated[
    str | None, option("--against", "MODEL|COLUMN", "Compare with a challenger on these rows.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


_KINDS: dict[Any, Any] = {Sequence[str]: list[str], int | None: int, float | None: float}
_KINDS[float] = float


def _flag(name: str, spec: Spec, kind: Any) -> Any:
    """The type that typer is to parse. All but numbers, lists and switches come as text."""
    kind = _KINDS.get(kind, str) if spec.metavar else bool
    flag = spec.flag or f"--{name.replace('_', '-')}"
    return Annotated[kind | None, option(flag, spec.metavar, spec.help)]


_FLAGS = {f.name: _flag(f.name, f.metadata["spec"], f.type) for f in fields(Request) if f.metadata}
_FLAGS["refit_start"] = _flag(
    "refit_start", Spec(None, "Fit only the start of --start, to recalibrate a card."), bool
)

FILE = ("encoding", "sheet", "header_row")
TABLE = ("target", "ignore", "schema", *FILE)
GROUPS = ("group", "independent")
AMOUNTS = ("count", "weight", *GROUPS)
LANGUAGE = ("grammar", "primitives")
TRADE_OFF = ("objective", "rate", "keep", "refit", "refit_start", "scale", "top")
"""The options that `shortest` lacks."""
SEARCH = (*TABLE, *LANGUAGE, *(name for name in _FLAGS if name not in (*TRADE_OFF, "all")))

Command: TypeAlias = Callable[..., None]


def takes(*names: str) -> Callable[[Command], Command]:
    """Adds options that the command gets as `**keywords`, under the names that Python gives them.

    One that the user leaves out is not passed, so that each default stands in one place.
    """

    def add_options(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            command(**{name: value for name, value in given.items() if value is not None})

        *own, _ = signature(command).parameters.values()
        added = [
            Parameter(n, Parameter.KEYWORD_ONLY, default=None, annotation=_FLAGS[n])
            for n in dict.fromkeys(names)
        ]
        own = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in own]
        ordered = sorted([*own, *added], key=lambda p: p.name == "as_json")
        run.__signature__ = Signature(ordered)  # type: ignore[attr-defined]
        return run

    return add_options
