"""Seconds to a proved optimum, beside the fastest exact peer of each instance.

FOLDER holds `instances.csv` and the tables that it names. Without that file, each of its tables
whose inputs are all numbers is an instance for ConTree, at depths 2 and 3. Both sides are timed
from cells in memory to a fitted model, on one thread with warm kernels. Exits with 1 if an optimum
disagrees.
"""

import argparse
import csv
import json
import logging
import os
import re
import resource
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean, median

import mdl
from mdl.coding.census import count_programs
from mdl.coding.code import Code
from mdl.data.table import Words
from mdl.precompile import compile_all
from mdl.reading.sources import read_table

_LONG_SECONDS, _SHORT_SECONDS = 10, 0.1
"""A long instance runs once. A second mean leaves out those on which both sides are short."""
_OUR_RIVALS = ("two-threads", "equals")
"""Ourselves on two threads, or with `==` beside the thresholds, which may have another optimum."""

# CORELS charges by the rule, so here one literal costs as much as two: it is joined with itself.
RULE_LISTS = """
?start: leaf | "if" rule "then" leaf "else" start -> if_
leaf: LABEL -> label
?rule: {}
literal: COLUMN -> is_true | "not" COLUMN -> is_false
"""
RULES = {"1": "literal", "2": 'literal "and" literal -> and_'}
THRESHOLDS = """
?start: LABEL -> label | "if" test "then" start "else" start -> if_
test: COLUMN ">" THRESHOLD -> above
"""


def listed_instances(folder):
    with (folder / "instances.csv").open() as file:
        return list(csv.DictReader(file))


def numeric_instances(folder):
    for path in sorted(folder.glob("*.csv*")):
        table = read_table(path)
        if any(isinstance(cells, Words) for cells in table.rows.cells.values()):
            continue
        for depth in "23":
            yield {
                "name": f"{path.name.split('.')[0]}_d{depth}",
                "file": path.name,
                "language": "continuous-tree",
                "rows": table.rows.count,
                "penalty_per_leaf_or_rule": "0",
                "max_depth": depth,
                "max_conjunction": "1",
                "fastest_peer": "contree",
            }


def our_problem(instance, table):
    """The keywords under which `linear` is the instance's own objective."""
    grammar = mdl.Grammar.load("trees")
    if instance["language"] == "list":
        grammar = mdl.Grammar(RULE_LISTS.format(RULES[instance["max_conjunction"]]))
    elif instance["language"] == "continuous-tree":
        grammar = mdl.Grammar(THRESHOLDS)
    rate = 0.0
    if penalty := float(instance["penalty_per_leaf_or_rule"]):
        # Every test costs the same, so one more leaf always costs as much as the second does.
        code = Code(grammar, table.schema)
        constant, stump, *_ = count_programs(code, 40)
        rate = penalty / (stump - constant)
    depth = int(instance["max_depth"]) if instance["max_depth"] else None
    return {"grammar": grammar, "objective": "linear", "rate": rate, "max_depth": depth}


def objective_of(instance, errors, size):
    return errors / int(instance["rows"]) + float(instance["penalty_per_leaf_or_rule"]) * size


def run_ours(instance, table, problem, threads, limit):
    began = time.perf_counter()
    model = mdl.learn(table, **problem, threads=threads, time_limit=limit)
    seconds = time.perf_counter() - began
    size = len(model.tree.branches) - (instance["language"] == "list")
    return seconds, objective_of(instance, model.errors, size) if model.optimal else None


def run_peer(instance, path, corels_python):
    peer = instance["fastest_peer"]
    settings = [instance[k] for k in ("penalty_per_leaf_or_rule", "max_depth", "max_conjunction")]
    python = corels_python if peer == "corels" else sys.executable
    command = [python, Path(__file__).with_name("peer_solvers.py"), path, peer, *settings]
    one_thread = os.environ | {"NUMBA_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    printed = subprocess.run(command, env=one_thread, capture_output=True, text=True, check=True)
    result = json.loads(printed.stdout.splitlines()[-1])
    return result["seconds"], result["objective"]


def shown(seconds, runs):
    return f"no proof in {seconds:.0f}" if runs[-1][1] is None else f"{seconds:.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corels-python", default=sys.executable, help="see install_corels.sh")
    parser.add_argument("--only", default="", help="a pattern for the names of instances")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--time", type=float, default=120)
    parser.add_argument("--rival", choices=["peer", *_OUR_RIVALS], default="peer")
    options = parser.parse_args()
    logging.disable()
    compile_all()
    is_listed = (options.folder / "instances.csv").exists()
    instances = (listed_instances if is_listed else numeric_instances)(options.folder)
    instances = [instance for instance in instances if re.search(options.only, instance["name"])]

    print("| instance | ours, s | rival | rival, s | rival / ours |\n|---|--:|---|--:|--:|")
    ratios, disagreements = defaultdict(list), 0
    with_equals = {"grammar": mdl.Grammar(THRESHOLDS + '| COLUMN "==" CATEGORY -> equals\n')}
    for instance in instances:
        path = options.folder / instance["file"]
        table = read_table(path)
        if options.rival == "equals" and not any(c.whole for c in table.schema.columns):
            continue
        problem = our_problem(instance, table)
        run_ours(instance, table, problem, 1, 0.3)
        ours, rivals = [], []
        for _ in range(options.repeats):
            ours.append(run_ours(instance, table, problem, 1, options.time))
            if options.rival == "peer":
                rivals.append(run_peer(instance, path, options.corels_python))
            elif options.rival == "two-threads":
                rivals.append(run_ours(instance, table, problem, 2, options.time))
            else:
                rivals.append(run_ours(instance, table, problem | with_equals, 1, options.time))
            if any(seconds > _LONG_SECONDS for seconds, _ in ours + rivals):
                break
        compared = ours if options.rival == "equals" else ours + rivals
        values = [value for _, value in compared if value is not None]
        known = (int(instance[key]) for key in ("optimal_errors", "optimal_leaves_or_rules"))
        optimum = objective_of(instance, *known) if is_listed else min(values, default=0)
        wrong = [value for value in values if abs(value - optimum) > 1e-9]
        disagreements += len(wrong)
        mine = median(seconds for seconds, _ in ours)
        theirs = median(seconds for seconds, _ in rivals)
        ratios[instance["language"]].append(theirs / mine)
        if not is_listed and max(mine, theirs) > _SHORT_SECONDS:
            ratios[f"those over {_SHORT_SECONDS} s"].append(theirs / mine)
        rival = instance["fastest_peer"] if options.rival == "peer" else options.rival
        remark = f" DISAGREE: {wrong} against {optimum}" if wrong else ""
        figures = f"{shown(mine, ours)} | {rival} | {shown(theirs, rivals)} | {theirs / mine:.2f}"
        print(f"| {instance['name']} | {figures} |{remark}", flush=True)
    print("\n| problem | instances | speed-up | at worst | at best |\n|---|--:|--:|--:|--:|")
    for name, values in ratios.items():
        figures = (f"{each:.3g}" for each in (geometric_mean(values), min(values), max(values)))
        print(f"| {name} | {len(values)} | {' | '.join(figures)} |")
    print(f"our peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
    return int(disagreements > 0)


if __name__ == "__main__":
    sys.exit(main())
