"""What every search runs within: its budget, its first compile and its cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from mdl.data.lists import scopes
from mdl.data.table import Table
from mdl.errors import MdlError
from mdl.kernels.first_run import first_run
from mdl.search.budget import DEFAULT_WORK, Budget
from mdl.search.settings import Settings


@contextmanager
def started(table: Table, settings: Settings, deadline: float | None) -> Iterator[Budget]:
    # Counted work grows a little with the table, as the least useful search does.
    rows = table.rows.count if table.copies is None else int(table.copies.sum())
    cells = rows * len(table.schema.columns)
    items = sum(own.count * len(own.cells) for name, own in scopes(table.rows) if name)
    # Conditions on items are a search within the search.
    least = 2 if items else 1
    budget = Budget(settings, int(DEFAULT_WORK * min(5, max(least, (cells + items) / 8e5))))
    with budget.running(), first_run():
        budget.start(deadline)
        if settings.cluster is None:
            yield budget
            return
        try:
            from mdl.search.cluster import connect
        except ImportError as error:
            raise MdlError(f"a cluster needs Dask: install the extra 'cluster' ({error})") from None
        with connect(settings.cluster, budget) as budget.link:
            yield budget
