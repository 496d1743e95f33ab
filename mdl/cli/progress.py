"""The live display of a search, on standard error if that is a terminal."""

import sys
from typing import TYPE_CHECKING, Self

from mdl.search.outcome import Outcome

if TYPE_CHECKING:
    from rich.live import Live


class Display:
    def __init__(self, weighted: bool) -> None:
        self.latest: Outcome | None = None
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

    def __call__(self, outcome: Outcome) -> None:
        self.latest = outcome
        if not self._live:
            return
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        top = Table.grid(padding=(0, 2))
        bar = ProgressBar(total=1, completed=outcome.share_done, width=24)
        top.add_row(bar, f"{outcome.seconds:.1f} s", Text("Ctrl-C keeps the best so far", "dim"))
        points = [("best so far", pick.point) for pick in outcome.picks.values()][:1]
        points += [("fewest errors", point) for point in outcome.frontier[-1:]]
        lines = [
            f"{name:13}  {point.bits} bits, {point.errors:,} {self._errors}"
            for name, point in points
        ]
        self._live.update(Group(top, *lines, f"{'proved up to':13}  {outcome.proved_bits} bits"))
