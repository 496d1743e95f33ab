"""A table as a stream of batches, for the jobs that need no labels."""

from collections.abc import Callable, Collection, Generator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from mdl.data.features import sources_of
from mdl.data.notices import after_rows, each_kind_once
from mdl.data.pieces import sheets_of
from mdl.model.large.passes import large_pieces
from mdl.model.model import Model
from mdl.reading.sources import Source

_T = TypeVar("_T")
_U = TypeVar("_U")


def ahead(items: Generator[_T, None, None], make: Callable[[_T], _U]) -> Generator[_U, None, None]:
    """`make` of each item. Another thread makes the next while the caller works on this one."""
    context = copy_context()

    def following() -> _U | None:
        return context.run(lambda: next(map(make, items), None))

    try:
        with ThreadPoolExecutor(1) as pool:
            coming = pool.submit(following)
            while (item := coming.result()) is not None:
                coming = pool.submit(following)
                yield item
    finally:
        context.run(items.close)


def batches_for(
    model: Model, source: Source, more: Collection[str] = ()
) -> Generator[Source, None, None]:
    """Each has at least the columns that the model needs, and `more`. A small table is one."""
    if not (table := large_pieces(source)):
        yield source.kept_open(model.schema)
        return
    names, rows = [*sources_of(model.training.schema, model.tree.columns), *more], 0
    with each_kind_once():
        sheets = (sheet for piece in table.pieces for sheet in sheets_of(piece, names))
        for batch in ahead(sheets, Source):
            with after_rows(rows):
                yield batch
            rows += len(batch.X.load([0])[0])
