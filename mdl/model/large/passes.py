"""One pass over all the pieces of a table, on this machine's threads or on a cluster."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import Any, NamedTuple, TypeVar

from mdl.data.notices import notify
from mdl.data.pieces import Piece, Pieces, pieces_of
from mdl.options import MEMORY, cores
from mdl.reading.sources import Source
from mdl.search.outcome import Progress

_T = TypeVar("_T")
CELLS_PER_GIGABYTE = 4e7
"""A table with more cells for each gigabyte of `memory` is not held whole."""
LOADED_WHOLE = "This large table is loaded whole, since {} need all rows in memory."
_MOST_THREADS = 4
"""Each holds a batch."""


def large_pieces(source: Source, memory: float = MEMORY) -> Pieces | None:
    found = None if source.y is not None else pieces_of(source.X, source.file)
    if not found or found.cells <= (most := memory * CELLS_PER_GIGABYTE):
        return None
    if found.uncut_cells > most:
        notify(
            "A large file is loaded whole. Only Parquet, and uncompressed text with its header on "
            "the first line, can be read in batches."
        )
    return found


class Passes(NamedTuple):
    table: Pieces
    threads: int | None = None
    cluster: Any = None
    progress: Callable[[Progress], None] | None = None

    def map(self, function: Callable[[int, Piece], _T]) -> Iterator[_T]:
        """`function` of each piece and its number, in their order."""
        began, pieces = monotonic(), self.table.pieces
        if self.cluster is None:
            results = self._on_threads(function)
        else:
            from mdl.search.cluster import mapped

            results = mapped(self.cluster, function, [*enumerate(pieces)])
        for done, result in enumerate(results, 1):
            if self.progress:
                self.progress(Progress(monotonic() - began, done / len(pieces), None, None, 0))
            yield result

    def _on_threads(self, function: Callable[[int, Piece], _T]) -> Iterator[_T]:
        threads = int(self.threads or min(cores(), _MOST_THREADS))
        with ThreadPoolExecutor(threads) as pool:
            waiting: deque[Any] = deque()
            for number, piece in enumerate(self.table.pieces):
                waiting.append(pool.submit(function, number, piece))
                if len(waiting) > threads:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)
