"""The commands that search: `learn`, `risk` and `shortest`."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

import mdl
from mdl.cli import options
from mdl.cli.progress import display
from mdl.cli.records import failure_record, model_record
from mdl.cli.terminal import complain, emit, emit_json
from mdl.errors import MdlError, NoConsistentProgram, UnsavedModel

if TYPE_CHECKING:
    from mdl.model.model import Model

_PROVED_NONE = 1
_UNDECIDED = 3
_MORE = "\nWith --verbose you also get the other lengths, the cut-offs and the figures by label."
_Verbose = Annotated[
    bool, typer.Option("--verbose", help="Add the frontier, the cut-offs and the figures by label.")
]
_SHARE = re.compile(r"(-?(?:\d+\.?\d*|\.\d+))(%?)")
_WEIGHT = re.compile(r"(.+?)=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(?:,|$)", re.DOTALL)


@options.takes(*options.SEARCH, *options.TRADE_OFF)
def learn(
    data: options.Data, verbose: _Verbose = False, as_json: options.Json = False, **keywords: Any
) -> None:
    """Find a rule: the program that best trades errors against length."""
    _search(mdl.learn, data, verbose, as_json, keywords)


@options.takes(*options.SEARCH, *options.TRADE_OFF)
def risk(
    data: options.Data, verbose: _Verbose = False, as_json: options.Json = False, **keywords: Any
) -> None:
    """Find a score: a short card of points that gives each row a chance."""
    _search(mdl.risk, data, verbose, as_json, keywords)


@options.takes(*options.SEARCH, "all")
def shortest(
    data: options.Data, verbose: _Verbose = False, as_json: options.Json = False, **keywords: Any
) -> None:
    """Find the shortest program that makes no error."""
    _search(mdl.learn, data, verbose, as_json, keywords | {"objective": "consistent"})


def _search(
    find: Callable[..., "Model"], data: str, verbose: bool, as_json: bool, keywords: dict[str, Any]
) -> None:
    if "class_weight" in keywords:
        keywords["class_weight"] = _weights(keywords["class_weight"])
    if keywords.pop("refit_start", False):
        if keywords.get("refit"):
            raise MdlError("give either --refit or --refit-start, not both")
        keywords["refit"] = "start"
    if "scale" in keywords:
        keywords["scale"] = _scale(keywords["scale"])
    if share := _SHARE.fullmatch(keywords.get("test", "")):
        keywords["test"] = float(share[1]) / (100 if share[2] else 1)
    try:
        with display(bool(keywords.keys() & {"class_weight", "weight"})) as show:
            model = find(data, progress=show, **keywords)
    except UnsavedModel as error:
        _show(error.model, verbose, as_json)
        raise
    except NoConsistentProgram as error:
        complain(f"No program: {error}")
        if as_json:
            emit_json(failure_record(error))
        raise typer.Exit(_PROVED_NONE if error.proved else _UNDECIDED) from None
    _show(model, verbose, as_json)


def _show(model: "Model", verbose: bool, as_json: bool) -> None:
    if as_json:
        emit_json(model_record(model))
    else:
        emit([model.summary(verbose), *[_MORE] * (not verbose)])


def _scale(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.split(",")))
    except ValueError:
        raise MdlError(
            f"--scale takes POINTS,ODDS,DOUBLING, as in 600,50,20; not {text!r}"
        ) from None


def _weights(text: str) -> str | dict[str, float]:
    if text == "balanced":
        return text
    pairs = _WEIGHT.findall(text)
    weights = {label.strip(): float(weight) for label, weight in pairs}
    if not pairs or _WEIGHT.sub("", text) or len(weights) < len(pairs):
        raise MdlError(
            f"--class-weight takes balanced, or LABEL=WEIGHT,... with each label once; not {text!r}"
        )
    return weights
