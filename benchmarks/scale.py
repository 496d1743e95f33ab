"""Tall and wide tables, deadlines, a first run, and runs that are killed.

Each table is written as CSV and learned by the `mdl` command, so reading counts. The programs
go to standard error.
"""

import argparse
import compileall
import json
import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd

import mdl
from mdl.precompile import compile_all

ROOT = Path(__file__).parent.parent
MDL = [sys.executable, "-m", "mdl"]


def tall_table(rows, seed):
    random = np.random.default_rng(seed)
    names = np.array(["north", "south", "east", "west", "centre", "abroad"])
    table = pd.DataFrame(
        {f"real{n}": random.normal(50, 20, rows).round(2) for n in range(12)}
        | {f"count{n}": random.integers(100, size=rows) for n in range(8)}
        | {f"region{n}": pd.Categorical(names[random.integers(6, size=rows)]) for n in range(10)}
    )
    first = (table.real3 > 57.5) & (table.region2 != "east")
    return table, first | (table.count1 <= 36) & (table.real7 <= 42) & (table.count5 > 20)


def wide_table(rows, seed):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 5000)).round(3))
    return table.add_prefix("g"), (table[1234] > -0.4) & (table[4321] <= 0.6)


def write(table, law, path):
    wrong = np.random.default_rng(9).random(len(law)) < 0.05
    pd.concat(
        [table, (law ^ wrong).map({True: "yes", False: "no"}).rename("label")], axis=1
    ).to_csv(path, index=False)


def measured(*arguments):
    """The output, seconds and peak gigabytes of one command."""
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        # A fresh parent, because a child's peak starts from that of the process that forks it.
        script = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        subprocess.run([sys.executable, "-c", script, *MDL, *arguments], stdout=output, check=True)
        seconds = time.perf_counter() - began
        output.seek(0)
        *lines, peak = output.read().splitlines()
    return "\n".join(lines), seconds, int(peak) / 1e6


def tables(folder):
    print("| table | s | GB | tests | right on clean new rows | `predict`, s |")
    print("|---|--:|--:|--:|--:|--:|")
    data, saved = folder / "table.csv", folder / "model.json"
    for make, rows in ((tall_table, 100_000), (tall_table, 1_000_000), (wide_table, 500)):
        table, law = make(rows, 0)
        write(table, law, data)
        printed, seconds, peak = measured("learn", data, "--json", "--output", saved)
        result, (new_rows, truth) = json.loads(printed), make(min(rows * 4, 100_000), 1)
        right = np.mean((mdl.load(saved).predict(new_rows) == "yes") == truth)
        figures = f"{seconds:.1f} | {peak:.2f} | {result['tests']} | {right:.2%}"
        predicting = measured("predict", saved, data)[1]
        size = f"{rows:,} x {table.shape[1]:,}"
        print(f"| {size} | {figures} | {predicting:.1f} |", flush=True)
        print(result["program"], file=sys.stderr)


def planted_points(table):
    """Six terms, with two points to a doubling of the odds."""
    points = -3 + table.count1 // 20 - (table.real7 / 10 + 1e-9) // 1 + 2 * (table.count5 <= 20)
    points += 3 * (table.real3 > 57.5) - 2 * (table.region2 == "east")
    return points + 4 * ((table.real0 > 60) & (table.region5 != "north"))


def scores(folder):
    print("\n| table | s | GB | tests | mean error of the chances |\n|---|--:|--:|--:|--:|")
    data, saved = folder / "table.csv", folder / "model.json"

    def wide(rows, seed):
        table = wide_table(rows, seed)[0]
        return table, 6 * (table.g1234 > -0.4) - 6 * (table.g4321 > 0.6) - 2

    def widest(rows, seed):
        cells = np.random.default_rng(seed).random((rows, 50_000)).round(3)
        table = pd.DataFrame(cells).add_prefix("c")
        return table, 12 * (table.c7 > 0.5) - 12 * (table.c31415 > 0.3) + 3

    def tall(rows, seed):
        return (table := tall_table(rows, seed)[0]), planted_points(table)

    for make, rows in ((tall, 100_000), (tall, 1_000_000), (wide, 500), (widest, 400)):
        table, points = make(rows, 0)
        chances = 1 / (1 + 2 ** (-points / 2))
        label = pd.Series(np.random.default_rng(9).random(rows) < chances, name="label")
        pd.concat([table, label.map({True: "yes", False: "no"})], axis=1).to_csv(data, index=False)
        _, seconds, peak = measured("risk", data, "--positive", "yes", "--output", saved)
        model, size = mdl.load(saved), f"{rows:,} x {table.shape[1]:,}"
        error = abs(model.predict_proba(table)[:, 1] - chances).mean()
        print(f"| {size} | {seconds:.1f} | {peak:.2f} | {model.tests} | {error:.2%} |", flush=True)
        print(model.program, file=sys.stderr)


def deadlines(_folder):
    print("\n| table | s past `time_limit` 2 | past 10 | s from Ctrl-C to the model, worst of 3 |")
    print("|---|--:|--:|--:|")
    for make, rows in ((tall_table, 3000), (tall_table, 1_000_000), (wide_table, 500)):
        cells, law = make(rows, 0)
        table = mdl.read_table(cells, law ^ (np.random.default_rng(9).random(rows) < 0.05))
        late = [mdl.learn(table, time_limit=limit).seconds - limit for limit in (2, 10)]
        waits = []
        for delay in (3, 5, 8):
            threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
            waits.append(mdl.learn(table, time_limit=60).seconds - delay)
        size = f"{rows:,} x {cells.shape[1]:,}"
        print(f"| {size} | {late[0]:.2f} | {late[1]:.2f} | {max(waits):.2f} |", flush=True)


def timed(cache, *arguments):
    """The seconds of one command: on the clock, and of all its processes."""
    environment, before = os.environ | {"NUMBA_CACHE_DIR": str(cache)}, os.times()
    subprocess.run([*MDL, *arguments], env=environment, capture_output=True, check=True)
    *_, user, system, clock = np.subtract(os.times(), before)
    return clock, user + system


def start(folder):
    """The README's commands, at first with no compiled kernel."""
    learn, risk = ("learn", ROOT / "corpora/penguins.csv"), ("risk", ROOT / "corpora/biopsies.csv")
    runs = {
        "first `learn`": ("learn", *learn),
        "first `risk`": ("risk", *risk),
        "`mdl compile`": ("all", "compile"),
        "later `learn`": ("all", *learn),
    }
    compileall.compile_dir(ROOT / "mdl", quiet=2)  # As an installer does.
    print("\n| run | s | processor s |\n|---|--:|--:|")
    for name, (cache, *command) in runs.items():
        clock, used = timed(folder / cache, *command)
        print(f"| {name} | {clock:.1f} | {used:.1f} |", flush=True)


def kills(folder):
    data, saved = folder / "table.csv", folder / "killed.json"
    write(*tall_table(3000, 0), data)
    loaded = 0
    for delay in np.random.default_rng(0).uniform(1, 8, 12):
        saved.unlink(missing_ok=True)
        with subprocess.Popen([*MDL, "learn", data, "--time", "60", "--output", saved]) as run:
            time.sleep(delay)
            run.kill()
        loaded += saved.exists() and mdl.load(saved).rows == 3000
    print(f"\nOf 12 runs killed at random, {loaded} left a model that loads and the rest none.")


def main():
    parts = {part.__name__: part for part in (tables, scores, deadlines, start, kills)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    options = parser.parse_args()
    logging.disable()
    compile_all()
    with tempfile.TemporaryDirectory() as folder:
        for part in options.parts:
            parts[part](Path(folder))


if __name__ == "__main__":
    main()
