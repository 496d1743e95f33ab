"""Proofs on a Dask cluster: one on real workers, and an estimate for a hundred on a longer one.

INSTANCE is a table of binary columns, such as kr-vs-kp from the benchmark files of DL8.5.
"""

import argparse
import logging
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil

import mdl
from mdl.options import cores
from mdl.rules.cluster.solver import SolverCluster
from mdl.rules.cluster.units import Breakdown
from mdl.rules.exact.arrays import FINISHED, INFINITE
from mdl.rules.exact.threads import SolverThreads
from mdl.search.budget import Budget
from mdl.search.cluster import Link
from mdl.search.estimates import MEMO_SHARE
from mdl.search.settings import Settings

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from local_cluster import local_cluster
from simulated_cluster import SimulatedLink

_WORKERS, _SIMULATED_MEMORY = 100, 12 << 30


def on_real_workers(instance, rate):
    problem = {"grammar": "trees", "rate": rate, "time_limit": 3600, "threads": 1}

    def run(name, **where):
        take, counts = SolverCluster._take, Counter()

        def counted(self, sender, report):
            counts.update(exchanges=1, work=report.work)
            take(self, sender, report)

        with (
            patch.object(SolverCluster, "_take", counted),
            patch.object(Link, "start", autospec=True, side_effect=Link.start) as start,
        ):
            model = mdl.learn(instance, **problem, **where)
        traffic = f"{start.call_count} | {counts['exchanges']} | {counts['work'] / 1e9:.1f}"
        print(f"| {name} | {model.seconds:.1f} | {model.value:.6f} | {traffic} |", flush=True)
        return model

    print("| where | s | optimum | tasks | exchanges | workers' work, billions |")
    print("|---|--:|--:|--:|--:|--:|")
    models = []
    for workers in (1, 2):
        with local_cluster(workers) as (client, processes):
            mdl.learn(instance, **problem | {"time_limit": 3}, cluster=client)  # Loads the kernels.
            models.append(run(f"{workers} worker(s)", cluster=client))
            if workers == 2:
                threading.Timer(models[-1].seconds / 2, processes[-1].kill).start()
                models.append(run("2 workers, one killed midway", cluster=client))
    if {(model.optimal, model.value) for model in models} != {(True, models[0].value)}:
        sys.exit("the optima differ")
    print(f"\nTwo workers were {models[0].seconds / models[1].seconds:.2f} times as fast as one.")


def message_costs():
    """Processor seconds for a task, an exchange and a byte, on the scheduler or the client."""
    with local_cluster(1) as (client, (scheduler, _)):
        link = Link(client, Budget(Settings(), 1 << 60))
        (address,) = link.threads()

        def cost(send, times=300):
            ends = psutil.Process(scheduler.pid), psutil.Process()
            before = [sum(end.cpu_times()[:2]) for end in ends]
            for _ in range(times):
                send().result()
            return np.subtract([sum(end.cpu_times()[:2]) for end in ends], before).max() / times

        cost(lambda: link.call(len, (), address), 1)
        task = cost(lambda: link.start(len, [], (), address, pinned=True))
        call = cost(lambda: link.call(len, (), address))
        large = cost(lambda: link.call(isinstance, ((list, _Ballast()),), address))
    return task, call, max(large - call, 0) / _Ballast.SIZE


class _Ballast:
    """Pickles as a megabyte, and unpickles as the type `bytes`."""

    SIZE = 1 << 20

    def __reduce__(self):
        return type, (bytes(self.SIZE),)


def estimate(instance, rate):
    """Run a proof's real code on simulated workers, with the costs of a real scheduler."""
    costs, search, proofs = message_costs(), SolverThreads.search, {}

    def timed(self, query, work):
        began, advance = time.perf_counter(), search(self, query, work)
        _, seconds, spent = proofs.get(self, (None, 0, 0))
        proofs[self] = query, seconds + time.perf_counter() - began, spent + advance.work
        return advance

    with patch.object(SolverThreads, "search", timed):
        model = mdl.learn(instance, grammar="trees", rate=rate, time_limit=3600, threads=1)
    solver, (query, alone, work) = max(proofs.items(), key=lambda proof: proof[1][2])
    plan, second = solver._engine.plan, work / alone
    del solver
    proofs.clear()
    if not model.optimal:
        sys.exit("there is no proof within an hour")
    print(
        f"\nOne thread took {alone:.0f} s for the proof alone, and {work / 1e9:.0f} billion units"
        " of work.\nWhat follows is an estimate, with the optimum in hand. A task costs "
        f"{costs[0] * 1e3:.1f} ms, an exchange\n{costs[1] * 1e3:.1f} ms and a megabyte "
        f"{costs[2] * 1e9:.1f} ms, one at a time. The network is taken to be free.\n\n"
        "| workers | work, billions | rounds | MB sent to workers | s | times one thread |\n"
        "|--:|--:|--:|--:|--:|--:|"
    )
    with ThreadPoolExecutor(cores()) as pool:
        link = SimulatedLink(_WORKERS, second, *(cost * second for cost in costs), pool)
        simulate(link, plan, query)
    print(
        f"| {_WORKERS} | {link.work_by_worker.total() / 1e9:.0f} | {link.calls // _WORKERS} "
        f"| {link.bytes / 1e6:.0f} | {link.now / second:.1f} | {work / link.now:.1f} |"
    )


def simulate(link, plan, query):
    settings, survey = Settings(time_limit=1e6, threads=1), Breakdown.survey
    memory = min(settings.bytes(MEMO_SHARE), _SIMULATED_MEMORY // len(link.threads()))

    def charged(*arguments):
        answer, units = survey(*arguments)
        link.now += answer.work
        return answer, units

    with (budget := Budget(settings, 1)).running(), patch.object(Breakdown, "survey", charged):
        advance = SolverCluster(budget, memory, plan, link).search(query, INFINITE)
    if (advance.state, advance.cost) != (FINISHED, query.upper):
        sys.exit("the simulated proof differs")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["real", "estimate"])
    parser.add_argument("instance", type=Path)
    parser.add_argument("--rate", type=float, required=True)
    options = parser.parse_args()
    logging.disable()
    (on_real_workers if options.part == "real" else estimate)(options.instance, options.rate)
