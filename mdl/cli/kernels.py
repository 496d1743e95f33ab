"""The command that compiles every kernel ahead of the first search."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mdl.cli.terminal import complain, emit


def compile_() -> None:
    """Compile the search's kernels now, so that no run has to.

    They suit the processor that compiled them. For an image that may run on another, set
    NUMBA_CPU_NAME=x86-64-v3 and NUMBA_CPU_FEATURES=+bmi2 in the image, before this command.
    """
    with _progress() as report:
        from mdl.kernels.jit import KERNELS
        from mdl.kernels.kernel_cache import processor
        from mdl.precompile import compile_all

        folders = " and ".join(map(str, compile_all(report)))
    emit([f"All {len(KERNELS)} kernels are compiled for the processor {processor()}, in {folders}"])


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on standard error if that is a terminal, and else a line for each kernel."""
    if not sys.stderr.isatty():
        yield lambda name, ready, total: complain(f"Compiling {ready + 1} of {total}: {name}")
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), BarColumn(24), TimeElapsedColumn(), "{task.description}"
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Getting ready", total=None)
        yield lambda name, ready, total: bar.update(
            task,
            description=f"Compiling {ready + 1} of {total}: {name}",
            completed=ready,
            total=total,
        )
