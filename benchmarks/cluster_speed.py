"""The cluster part of `scale.py`: one proof on real workers, and an estimate for a hundred."""

import sys
import threading
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import psutil

import mdl
from mdl.rules.cluster.solver import SolverCluster
from mdl.rules.exact.arrays import FINISHED, INFINITE
from mdl.rules.exact.threads import SolverThreads
from mdl.search.budget import Budget
from mdl.search.cluster import Link
from mdl.search.estimates import MEMO_SHARE
from mdl.search.settings import Settings

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from local_cluster import local_cluster
from simulated_cluster import SimulatedLink


def cluster(instance, rate):
    problem = {"grammar": "trees", "rate": rate, "time_limit": 900, "threads": 1}
    take, start, counts = SolverCluster._take, Link.start, Counter()

    def counted(*arguments):
        counts.update(tasks=1)
        return start(*arguments)

    def watched(self, task, report, threads):
        work = take(self, task, report, threads)
        counts.update(news=report.news.nbytes, work=work)
        return work

    def run(name, processes=(), **where):
        """Also counts the CPU seconds of each process, by its place."""
        counts.clear()
        counts.subtract(dict(enumerate(map(cpu_seconds, processes))))
        with (
            patch.object(SolverCluster, "_take", watched),
            patch.object(Link, "start", counted),
        ):
            model = mdl.learn(instance, **problem, **where)
        counts.update(dict(enumerate(map(cpu_seconds, processes))))
        traffic = f"{counts['tasks']} | {counts['news'] / 1e6:.0f} | {counts['work'] / 1e9:.1f}"
        print(f"| {name} | {model.seconds:.1f} | {model.value:.6f} | {traffic} |", flush=True)
        return model

    print("\n| where | s | optimum | tasks | MB of bounds | workers' work, billions |")
    print("|---|--:|--:|--:|--:|--:|")
    local = SolverThreads.search
    with patch.object(SolverThreads, "search", autospec=True, side_effect=local) as search:
        models = [run("this process")]
    for workers in (1, 2):
        with local_cluster(workers) as (client, processes):
            mdl.learn(instance, **problem | {"time_limit": 3}, cluster=client)  # Loads the kernels.
            models.append(run(f"{workers} worker(s)", processes, cluster=client))
            if workers == 2:
                per_task = counts[0] / counts["tasks"]
                per_work = (counts[1] + counts[2]) / counts["work"]
                threading.Timer(models[-1].seconds / 2, processes[-1].kill).start()
                models.append(run("2 workers, one killed midway", cluster=client))
    if {(model.optimal, model.value) for model in models} != {(True, models[0].value)}:
        sys.exit("the optima differ")
    print(f"\nTwo workers were {models[1].seconds / models[2].seconds:.2f} times as fast as one.")
    solver, query, _ = max((call.args for call in search.call_args_list), key=lambda args: args[2])
    estimate(solver._engine.plan, query, per_task, per_work)


def cpu_seconds(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def estimate(plan, query, per_task, per_work):
    """Run the proof's real tasks on simulated workers, with the costs measured on two real ones."""
    print(
        "\nAn estimate, not a measurement: the proof alone, with its optimum in hand, on a clock\n"
        f"of counted work at {per_work * 1e9:.2f} ns a unit. Each worker has its own memo. Tasks\n"
        f"go out one at a time and take {per_task * 1e3:.0f} ms each, as they did the scheduler\n"
        "above. The network is taken to be free.\n\n"
        "| workers | with work | units | largest unit's share | work, billions | tasks "
        "| MB sent to workers | estimated s | times one worker | if none waited |\n"
        + "|--:" * 10
        + "|"
    )
    settings, seconds, each = Settings(time_limit=1e6, threads=1), {}, {}
    for workers in (1, 2, 100):
        link, budget = SimulatedLink(workers, int(per_task / per_work)), Budget(settings, 1)
        with budget.running():
            solver = SolverCluster(budget, settings.bytes(MEMO_SHARE), plan, link)
            advance = solver.search(query, INFINITE)
        if (advance.state, advance.cost) != (FINISHED, query.upper):
            sys.exit("the simulated proof differs")
        units, work = link.work_by_unit, link.work_by_unit.total()
        # What is not the workers' is the client's listing of units, for which all may wait.
        seconds[workers] = (link.now + advance.work - work) * per_work
        each[workers] = work / workers
        print(
            f"| {workers} | {len(+link.work_by_worker)} | {len(units)} "
            f"| {max(units.values()) / work:.1%} | {work / 1e9:.1f} | {link.tasks} "
            f"| {link.news_bytes / 1e6:.0f} | {seconds[workers]:.1f} "
            f"| {seconds[1] / seconds[workers]:.1f} | {each[1] / each[workers]:.1f} |",
            flush=True,
        )
