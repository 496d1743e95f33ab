"""What runs on a Dask worker. Each task can be run again elsewhere if its worker dies."""

import pickle
import threading
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mdl.kernels.jit import Bits, Ints
from mdl.rules.cluster.units import Key, Units
from mdl.rules.exact import memo
from mdl.rules.exact.arrays import FINISHED, Plan
from mdl.rules.exact.engine import Answer, Engine
from mdl.rules.improve.anneal import Annealed, Chain, run_chain
from mdl.search.atoms.pool import PoolArrays

_KEPT_CACHES, _KEPT_NAMES = 3, 10_000
_lock = threading.Lock()
_Arrays = TypeVar("_Arrays", Plan, PoolArrays)


class Assignment(NamedTuple):
    proof: str
    memory: int
    units: Units
    """To be solved in turn, for as long as `work` lasts."""
    news: Bits
    work: int
    newsworthy: int


class Report(NamedTuple):
    answers: dict[Key, Answer]
    """For the units that were begun. Their news is taken out, and joined below."""
    news: Bits


@dataclass
class _ProofCache:
    """A worker's part in one proof. Its tasks list the same units, and divide them here."""

    engine: Engine
    running: set[Key] = field(default_factory=set)
    finished: dict[tuple[Key, int], Answer] = field(default_factory=dict)
    """By unit and upper."""


_caches: dict[str, _ProofCache] = {}
"""By proof. A worker that has lost one is slower, and its answers are the same."""
_forgotten: deque[str] = deque(maxlen=_KEPT_NAMES)
"""A task that was still waiting must not set up its cache again."""


def prove(sent: list[bytes], assignment: Assignment) -> Report:
    """`sent` holds the pickled plan."""
    proof, memory, units, news, work, newsworthy = assignment
    with _lock:
        if proof in _forgotten:
            return Report({}, news[:0])
        cache = _caches.pop(proof, None) or _ProofCache(
            Engine(_writable(pickle.loads(sent[0])), memory, _unset_halt())
        )
        _caches[proof] = cache
        while len(_caches) > _KEPT_CACHES:
            del _caches[next(iter(_caches))]
        cache.finished = {name: done for name, done in cache.finished.items() if name[0] in units}
        shared = cache.engine.share(0, work)
    memo.absorb(shared.memo, np.require(news, requirements=["C", "A", "W"]))
    answers, found = {}, [news[:0]]
    for key, unit in units.items():
        with _lock:
            if done := cache.finished.get((key, unit.upper)):
                answers[key] = done
            if done or key in cache.running:
                continue
            cache.running.add(key)
            shared = cache.engine.share(unit.upper, 0)
        answer = cache.engine.ask(unit, shared, work, newsworthy)
        found.append(answer.news)
        answers[key] = answer._replace(news=answer.news[:0].copy())
        with _lock:
            cache.running.remove(key)
            if answer.state == FINISHED:
                cache.finished[key, unit.upper] = answers[key]._replace(work=0)
        work -= answer.work
        if answer.state != FINISHED or work <= 0:
            break
    return Report(answers, np.concatenate(found))


def anneal(sent: list[bytes], arrays: PoolArrays, chain: Chain, fewest: Ints) -> Annealed:
    """`sent` holds the pickled behaviours of the atoms, in parts."""
    arrays = _writable(arrays._replace(sets=np.concatenate([*map(pickle.loads, sent)])))
    return run_chain(arrays, chain, fewest, _unset_halt())


def forget(proofs: Collection[str]) -> None:
    """Free these proofs' memos, and end their tasks."""
    with _lock:
        for proof in _caches.keys() & proofs:
            _caches.pop(proof).engine.halt[0] = 1
        _forgotten.extend(proofs)


def _unset_halt() -> Ints:
    return np.zeros(1, dtype=np.int64)


def _writable(arrays: _Arrays) -> _Arrays:
    """Arrays may arrive read-only or unaligned, for which numba would compile each kernel anew."""
    fields: dict[str, Any] = {
        name: np.require(value, requirements=["C", "A", "W"])
        for name, value in arrays._asdict().items()
        if isinstance(value, np.ndarray)
    }
    return arrays._replace(**fields)
