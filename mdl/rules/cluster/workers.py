"""Sends the solver's work and the annealer's to a cluster, for as long as that is up."""

from collections.abc import Sequence
from functools import partial

from distributed import Future

from mdl.kernels.jit import Ints
from mdl.rules.cluster import remote
from mdl.rules.cluster.solver import SolverCluster
from mdl.rules.exact.arrays import Plan
from mdl.rules.exact.threads import SolverThreads
from mdl.rules.improve.anneal import Annealed, Chain
from mdl.rules.workers import CHAINS, Workers
from mdl.search.atoms.pool import PoolArrays
from mdl.search.budget import Budget
from mdl.search.cluster import Link
from mdl.search.settings import Settings


class ClusterWorkers(Workers):
    def __init__(self, settings: Settings, budget: Budget, link: Link) -> None:
        super().__init__(settings, budget)
        self._link = link
        self.chains = CHAINS if budget.repeatable else max(CHAINS, len(link.threads()))
        self._proofs: list[str] = []
        self._pool: object = None
        self._parts: list[Future] = []
        self._atoms_sent = 0

    def solver(self, plan: Plan) -> SolverThreads:
        # Counted work must give the same result anywhere, which racing workers would not.
        if self._budget.repeatable:
            return super().solver(plan)
        solver = SolverCluster(self._budget, self._memo_bytes, plan, self._link)
        self._proofs.append(solver.proof)
        return solver

    def anneal(self, arrays: PoolArrays, chains: Sequence[Chain], fewest: Ints) -> list[Annealed]:
        """A pool only grows, so each of its atoms is sent once."""
        if self._link.is_up:
            with self._link.or_give_up():
                if arrays.sets.base is not self._pool:
                    self._pool, self._parts, self._atoms_sent = arrays.sets.base, [], 0
                if len(arrays.sets) > self._atoms_sent:
                    self._parts.append(self._link.send(arrays.sets[self._atoms_sent :]))
                    self._atoms_sent = len(arrays.sets)
                calls = [(arrays._replace(sets=arrays.sets[:0]), c, fewest) for c in chains]
                return self._link.run(remote.anneal, self._parts, calls)
        return super().anneal(arrays, chains, fewest)

    def close(self) -> None:
        self._link.tell_workers(partial(remote.forget, self._proofs))
