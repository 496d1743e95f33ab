"""The live display of a search, on standard error if that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def display(is_weighted: bool) -> Iterator[Callable[[Any], None] | None]:
    """A function that shows a `Progress`."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.spinner import Spinner
    from rich.table import Table
    from rich.text import Text

    def show(progress: Any) -> None:
        top = Table.grid(padding=(0, 2))
        bar = ProgressBar(total=1, completed=progress.share_done, width=24)
        top.add_row(bar, f"{progress.seconds:.1f} s", Text("Ctrl-C keeps the best so far", "dim"))
        best, errors = "none yet", "weighted errors" if is_weighted else "wrong"
        if progress.bits is not None:
            best = f"{progress.bits} bits, {progress.errors:,} {errors}"
        proved = [f"proved up to  {progress.proved_bits} bits"] * bool(progress.proved_bits)
        live.update(Group(top, f"best so far   {best}", *proved))

    console = Console(stderr=True, markup=False, highlight=False)
    waiting = Spinner("dots", "Getting ready")
    with Live(waiting, console=console, transient=True, redirect_stdout=False) as live:
        yield show
