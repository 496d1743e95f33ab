"""What runs on a Dask worker. Each task can be run again elsewhere if its worker dies."""

import pickle
import threading
from collections import deque
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np

from mdl.kernels.jit import Ints
from mdl.rules.cluster.part import Assignment, Part, Report
from mdl.rules.exact.arrays import Plan
from mdl.rules.improve.anneal import Annealed, Chain, run_chain
from mdl.search.atoms.pool import PoolArrays

_KEPT_PARTS, _KEPT_NAMES = 3, 10_000
LEASE_SECONDS = 10.0
"""A worker that hears nothing for so long takes its client for dead, and stops solving."""
_lock = threading.Lock()
_Arrays = TypeVar("_Arrays", Plan, PoolArrays)

_parts: dict[str, Part] = {}
"""By proof. A worker that has lost one is slower, and its answers are the same."""
_leases: dict[str, threading.Timer] = {}
_forgotten: deque[str] = deque(maxlen=_KEPT_NAMES)
"""A call that arrives late must not set up its part again."""


def exchange(_: list[bytes], proof: str, assignment: Assignment) -> Report:
    """This is no task: it runs beside the tasks, and takes about a millisecond."""
    with _lock:
        if proof in _forgotten:
            return Report({}, [])
        part = _parts[proof] = _parts.pop(proof) if proof in _parts else Part()
        while len(_parts) > _KEPT_PARTS:
            _drop(next(iter(_parts)))
        if lease := _leases.get(proof):
            lease.cancel()
        lease = _leases[proof] = threading.Timer(LEASE_SECONDS, part.exchange, [Assignment({})])
        lease.daemon = True
        lease.start()
    return part.exchange(assignment)


def prove(sent: list[bytes], proof: str, memory: int) -> None:
    """Solve this worker's units until it has none. `sent` holds the pickled plan."""
    if part := _parts.get(proof):
        part.load(_writable(pickle.loads(sent[0])), memory)
        part.solve_all()


def anneal(sent: list[bytes], arrays: PoolArrays, chain: Chain, fewest: Ints) -> Annealed:
    """`sent` holds the pickled behaviours of the atoms, in parts."""
    arrays = _writable(arrays._replace(sets=np.concatenate([*map(pickle.loads, sent)])))
    return run_chain(arrays, chain, fewest, np.zeros(1, dtype=np.int64))


def forget(proofs: Collection[str]) -> None:
    """Free these proofs' memos, and end their tasks."""
    with _lock:
        for proof in _parts.keys() & proofs:
            _drop(proof)
        _forgotten.extend(proofs)


def _drop(proof: str) -> None:
    _leases.pop(proof).cancel()
    _parts.pop(proof).exchange(Assignment({}))


def _writable(arrays: _Arrays) -> _Arrays:
    """Arrays may arrive read-only or unaligned, for which numba would compile each kernel anew."""
    fields: dict[str, Any] = {
        name: np.require(value, requirements=["C", "A", "W"])
        for name, value in arrays._asdict().items()
        if isinstance(value, np.ndarray)
    }
    return arrays._replace(**fields)
