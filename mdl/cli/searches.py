"""The commands that search: `learn` and `shortest`."""

import inspect
import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mdl.cli import options
from mdl.cli.options import option
from mdl.cli.terminal import complain, emit, emit_json
from mdl.errors import MdlError, NoConsistentProgram

if TYPE_CHECKING:
    from mdl.model.model import Model

_PROVED_NONE = 1
_UNDECIDED = 3
_WEIGHT = re.compile(r"(.+?)=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(?:,|$)", re.DOTALL)


def learn(
    data: options.Data,
    target: options.Target = None,
    ignore: options.Ignore = None,
    schema: options.Schema = None,
    grammar: options.Grammar = None,
    primitives: options.Primitives = None,
    objective: Annotated[
        str | None,
        option("--objective", "NAME", "two-part (default), linear, occam, srm, bound, consistent."),
    ] = None,
    rate: Annotated[
        float | None, option("--rate", "R", "What a bit costs under linear, which it implies.")
    ] = None,
    delta: options.Delta = None,
    max_bits: Annotated[int | None, option("--max-bits", "N", "A cap on the length.")] = None,
    max_depth: Annotated[int | None, option("--max-depth", "N", "A cap on nested ifs.")] = None,
    time_limit: Annotated[
        float | None, option("--time", "SECONDS", "Search until a proof or this much time.")
    ] = None,
    effort: Annotated[
        float | None,
        option("--effort", "X", "Without --time, the work to do. Default: 1, a few seconds."),
    ] = None,
    memory: Annotated[
        float | None, option("--memory", "GB", "For the search's own tables. Default: 1.5.")
    ] = None,
    threads: Annotated[int | None, option("--threads", "N", "Default: all cores.")] = None,
    class_weight: Annotated[
        str | None, option("--class-weight", "WEIGHTS", "balanced, or LABEL=WEIGHT,LABEL=WEIGHT.")
    ] = None,
    start: Annotated[
        str | None,
        option("--start", "PROGRAM", "Improve on a program's text, a file of it, or a model."),
    ] = None,
    cluster: Annotated[
        str | None, option("--cluster", "ADDRESS", "Search on this Dask scheduler's workers.")
    ] = None,
    output: Annotated[
        str | None, option("--output", "FILE", "Save the model here, also while searching.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Find the program that best trades errors against length."""
    # Each option is named as its keyword in Python, which also holds the defaults.
    given = dict(locals())
    keywords = {name: value for name, value in given.items() if value is not None}
    del keywords["data"], keywords["as_json"]
    if class_weight is not None:
        keywords["class_weight"] = _weights(class_weight)
    _run(data, keywords, as_json)


def shortest(**given: Any) -> None:
    """Find the shortest program that makes no error."""
    learn(objective="consistent", **given)


_SHARED = inspect.signature(learn).parameters.values()
shortest.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    [parameter for parameter in _SHARED if parameter.name not in ("objective", "rate")]
)


def _run(data: str, keywords: dict[str, Any], as_json: bool) -> None:
    from mdl import learning
    from mdl.cli.progress import Display

    display = Display(weighted="class_weight" in keywords)
    try:
        with display:
            model = learning.learn(data, progress=display, **keywords)
    except learning.UnsavedModel as error:
        _show(error.model, as_json)
        raise
    except NoConsistentProgram as error:
        complain(f"No program: {error}")
        if as_json:
            last = display.latest
            emit_json(
                dict.fromkeys(["program", "bits", "code", "errors"])
                | {"objective": "consistent", "optimal": False, "reason": str(error)}
                | {"stopped": last.stopped if last else "proved"}
                | {"proved_bits": last.proved_bits if last else 0}
            )
        raise typer.Exit(_PROVED_NONE if error.proved else _UNDECIDED) from None
    _show(model, as_json)


def _show(model: "Model", as_json: bool) -> None:
    from mdl.cli.records import model_record

    if as_json:
        emit_json(model_record(model))
    else:
        emit([str(model)])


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
