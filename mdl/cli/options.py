"""The arguments and options that several commands share."""

from typing import Annotated, Any

from typer import Argument, Option


def option(name: str, metavar: str, text: str, **more: Any) -> Any:
    return Option(name, metavar=metavar, help=text, show_default=False, **more)


def argument(metavar: str, text: str) -> Any:
    return Argument(metavar=metavar, help=text, show_default=False)


DATA_HELP = "A CSV, TSV, Excel, Parquet or JSON Lines file, or - for standard input."

Data = Annotated[str, argument("DATA", DATA_HELP)]
ModelFile = Annotated[str, argument("MODEL", "A file that `mdl learn --output` wrote.")]
Program = Annotated[str, argument("PROGRAM", "A program's text, a file of it, or a model file.")]

Target = Annotated[
    str | None, option("--target", "COLUMN", "The column to predict. Default: the last.")
]
Ignore = Annotated[
    list[str] | None, option("--ignore", "COLUMN", "A column to leave out. May be repeated.")
]
Schema = Annotated[str | None, option("--schema", "FILE", "A schema, as `mdl schema` writes it.")]
Grammar = Annotated[
    str | None,
    option(
        "--grammar", "NAME|FILE", "classifier (default), trees, lists, boolean, or a .lark file."
    ),
]
Primitives = Annotated[
    str | None, option("--primitives", "FILE", "A Python file with the grammar's own functions.")
]
Delta = Annotated[
    float | None, option("--delta", "P", "The chance that a bound may fail. Default: 0.05.")
]
Pick = Annotated[
    str | None,
    option("--objective", "NAME", "Use this objective's pick from the model's frontier."),
]
Output = Annotated[
    str | None, option("--output", "FILE", "Write to this file instead of standard output.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
