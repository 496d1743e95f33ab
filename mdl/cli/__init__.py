"""The `mdl` command. Each command imports what it needs when it runs, to keep `--help` quick."""

import atexit
import gc
import traceback
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import mdl
from mdl.cli import codes, kernels, kraft, models, searches, tables
from mdl.cli.terminal import complain, emit, standard_streams
from mdl.errors import MdlError
from mdl.signals import terminations_as_interrupts

_BAD_INPUT = 2
_INTERNAL_ERROR = 70


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (EOFError, BrokenPipeError, typer.Abort) as error:
            # For these typer exits with 1, which here would claim a proof.
            raise RuntimeError(f"unexpected {type(error).__name__}") from error


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    *(searches.learn, searches.risk, searches.shortest),
    *(models.predict, models.score, models.export, models.report, models.drift),
    *(codes.encode, codes.decode, codes.enumerate_, kraft.kraft),
    *(tables.schema, tables.srm, kernels.compile_),
):
    # Left alone, the list of commands cuts each sentence off at the edge of the terminal.
    _summary = str(_command.__doc__).partition("\n")[0]
    app.command(_command.__name__.rstrip("_"), short_help=_summary)(_command)


def _show_version(asked: bool) -> None:
    if asked:
        emit([f"mdl {mdl.__version__}"])
        raise typer.Exit


@app.callback()
def _front(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find the shortest program that explains a table."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit."""
    # Collecting what numba leaves behind would add half a second to the exit.
    atexit.register(gc.freeze)
    with standard_streams(), terminations_as_interrupts():
        try:
            app(arguments, prog_name="mdl")
        except MdlError as error:
            complain(f"Error: {error}")
            raise SystemExit(_BAD_INPUT) from None
        except MemoryError:
            complain("Error: there is not enough memory for this table")
            raise SystemExit(_BAD_INPUT) from None
        except (SystemExit, KeyboardInterrupt):
            raise
        except BaseException:
            # Python's own status for a crash is 1, which here would claim a proof.
            complain(f"{traceback.format_exc()}This is a fault in mdl; please report it.")
            raise SystemExit(_INTERNAL_ERROR) from None
