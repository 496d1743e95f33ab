"""The live display of a search, on standard error if that is a terminal."""

import sys
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.live import Live

    from mdl.search.outcome import Progress


class Display:
    def __init__(self, weighted: bool) -> None:
        self._errors = "weighted errors" if weighted else "wrong"
        self._live: Live | None = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live
            from rich.spinner import Spinner

            console = Console(stderr=True, markup=False, highlight=False)
            waiting = Spinner("dots", "Getting ready")
            self._live = Live(waiting, console=console, transient=True, redirect_stdout=False)
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def __call__(self, progress: "Progress") -> None:
        if not self._live:
            return
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        top = Table.grid(padding=(0, 2))
        bar = ProgressBar(total=1, completed=progress.share_done, width=24)
        top.add_row(bar, f"{progress.seconds:.1f} s", Text("Ctrl-C keeps the best so far", "dim"))
        best = "none yet"
        if progress.bits is not None:
            best = f"{progress.bits} bits, {progress.errors:,} {self._errors}"
        proved = f"proved up to  {progress.proved_bits} bits"
        self._live.update(Group(top, f"best so far   {best}", proved))
