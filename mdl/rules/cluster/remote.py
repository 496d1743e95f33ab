"""What runs on a Dask worker."""

import logging
import pickle
import threading
from collections import deque
from collections.abc import Collection
from typing import Any, TypeAlias, TypeVar

import numpy as np

from mdl.kernels.jit import Ints
from mdl.rules.cluster.part import Assignment, Part, Report
from mdl.rules.exact.arrays import Plan
from mdl.rules.improve.anneal import Annealed, Chain, run_chain
from mdl.search.atoms.pool import PoolArrays
from mdl.search.cluster import TASK_NAME

_KEPT_PARTS, _KEPT_NAMES = 2, 10_000
LEASE_SECONDS = 10.0
"""A worker that hears nothing for so long takes its client for dead, and stops solving."""
_lock = threading.Lock()
_Arrays = TypeVar("_Arrays", Plan, PoolArrays)

PartName: TypeAlias = tuple[str, str]
"""A proof and a worker's address, as several workers may live in one process."""
_parts: dict[PartName, Part] = {}
"""A worker that has lost one is slower, and its answers are the same."""
_leases: dict[PartName, threading.Timer] = {}
_forgotten: deque[str] = deque(maxlen=_KEPT_NAMES)
"""A call that arrives late must not set up its part again."""

# Dask would log each exchange, which is dozens of lines a second.
logging.getLogger("distributed.worker").addFilter(lambda record: record.args != (TASK_NAME,))


def exchange(_: list[bytes], name: PartName, assignment: Assignment) -> Report:
    """This is no task: it runs beside the tasks, and is quick unless the memo must grow."""
    with _lock:
        if name[0] in _forgotten:
            return Report({}, [])
        part = _parts[name] = _parts.pop(name) if name in _parts else Part()
        idle = [other for other, kept in _parts.items() if other[0] != name[0] and kept.is_idle]
        for other in idle[:-_KEPT_PARTS]:
            _drop(other)
        if lease := _leases.get(name):
            lease.cancel()
        lease = _leases[name] = threading.Timer(LEASE_SECONDS, part.release)
        lease.daemon = True
        lease.start()
    return part.exchange(assignment)


def prove(sent: list[bytes], name: PartName, memory: int) -> None:
    """Solve this worker's units until it has none. `sent` holds the pickled plan."""
    if part := _parts.get(name):
        if not part.is_loaded:
            part.load(_writable(pickle.loads(sent[0])), memory)
        part.solve_all()


def anneal(sent: list[bytes], arrays: PoolArrays, chain: Chain, fewest: Ints) -> Annealed:
    """`sent` holds the pickled behaviours of the atoms, in parts."""
    arrays = _writable(arrays._replace(sets=np.concatenate([*map(pickle.loads, sent)])))
    return run_chain(arrays, chain, fewest, np.zeros(1, dtype=np.int64))


def forget(proofs: Collection[str]) -> None:
    """Free these proofs' memos, and end their tasks."""
    with _lock:
        for name in [name for name in _parts if name[0] in proofs]:
            _drop(name)
        _forgotten.extend(proofs)


def _drop(name: PartName) -> None:
    _leases.pop(name).cancel()
    _parts.pop(name).release()


def _writable(arrays: _Arrays) -> _Arrays:
    """Arrays may arrive read-only or unaligned, for which numba would compile each kernel anew."""
    fields: dict[str, Any] = {
        name: np.require(value, requirements=["C", "A", "W"])
        for name, value in arrays._asdict().items()
        if isinstance(value, np.ndarray)
    }
    return arrays._replace(**fields)
