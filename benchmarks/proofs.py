"""How far proofs reach, and how fast the bank and the popcount kernel run."""

import argparse
import logging
import time
from itertools import accumulate, product, takewhile
from pathlib import Path

import numpy as np

import mdl
from mdl.coding.code import Code
from mdl.kernels.jit import kernel, weigh
from mdl.precompile import compile_all
from mdl.search.bank.bank import Bank
from mdl.search.budget import Budget
from mdl.search.layout import Layout
from mdl.search.settings import Settings
from mdl.search.task import Task

JOINED = """
?start: LABEL -> label | "if" either "then" start "else" start -> if_
?either: both | either "or" both -> or_
?both: test | both "and" test -> and_
?test: "(" either ")" | COLUMN ">" THRESHOLD -> above | COLUMN "==" CATEGORY -> equals
"""


def linear(paths, seconds):
    """Whether `linear` is proved optimal within the time, under two grammars."""
    print("| table | default grammar, s | `trees`, s |\n|---|--:|--:|")
    proved = np.zeros(2, dtype=int)
    for path in paths:
        models = [
            mdl.learn(path, objective="linear", grammar=grammar, time_limit=seconds)
            for grammar in ("classifier", "trees")
        ]
        proved += [model.optimal for model in models]
        cells = (f"{model.seconds:.1f}" if model.optimal else "no proof" for model in models)
        print(f"| {path.name.split('.')[0]} | {' | '.join(cells)} |", flush=True)
    print(f"| proved, of {len(paths)} | {proved[0]} | {proved[1]} |")


def frontier(paths, seconds):
    """`proved_bits` under the default objective."""
    print("| table | `proved_bits` | bits of the pick | errors |\n|---|--:|--:|--:|")
    for path in paths:
        model = mdl.learn(path, time_limit=seconds)
        figures = f"{model.proved_bits} | {model.bits} | {model.errors}"
        print(f"| {path.name.split('.')[0]} | {figures} |", flush=True)


def bank(paths, _seconds):
    """The time to list a grammar's conditions, for a fixed amount of work."""

    def build(table, grammar, threads):
        code, settings = (
            Code(grammar, table.schema),
            Settings(threads=threads),
        )
        task, budget = Task(Layout.of(table), code, settings), Budget(settings, 1 << 60)
        sort = next(option for option in code.options[code.start] if option.is_if).slots[0]
        with budget.running():
            listed, began = Bank(task, 1 << 31, budget=budget), time.perf_counter()
            [*takewhile(lambda spent: spent < 5e8, accumulate(listed.build(sort, 40)))]
            return time.perf_counter() - began, len(listed.conditions(sort))

    grammars = {"default": mdl.Grammar.load("classifier"), "and, or": mdl.Grammar(JOINED)}
    print("| table | grammar | conditions | one thread, s | two, s |\n|---|---|--:|--:|--:|")
    for path, (name, grammar) in product(paths, grammars.items()):
        table = mdl.read_table(path)
        runs = np.array([[build(table, grammar, threads) for threads in (1, 2)] for _ in range(3)])
        (size,), (one, two) = np.unique(runs[..., 1]), np.median(runs[..., 0], axis=0)
        print(f"| {path.name.split('.')[0]} | {name} | {size:,.0f} | {one:.2f} | {two:.2f} |")


@kernel
def _scan(sets, rows, weight, counts):
    for index in range(len(sets)):
        counts[index] = weigh(sets[index], rows, weight)


def popcount(_paths, _seconds):
    """The weight that each of 500 sets of 8,192 rows shares with one more."""
    sets = np.random.default_rng(0).integers(1 << 63, size=(500, 128), dtype=np.uint64)
    rows, weight, counts = ~sets[0], np.ones(128, dtype=np.int64), np.zeros(500, dtype=np.int64)
    ways = {
        "kernel": lambda: _scan(sets, rows, weight, counts),
        "numpy, the whole matrix at once": lambda: np.bitwise_count(sets & rows) @ weight,
        "numpy, a loop over sets": lambda: [np.bitwise_count(one & rows) @ weight for one in sets],
    }
    ways["kernel"]()
    assert counts.tolist() == ways["numpy, a loop over sets"]()
    print("| way | million words a second |\n|---|--:|")
    for name, way in ways.items():
        began = time.perf_counter()
        for _ in range(300):
            way()
        print(f"| {name} | {300 * sets.size / (time.perf_counter() - began) / 1e6:,.0f} |")


def main():
    parts = {part.__name__: part for part in (linear, frontier, bank, popcount)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--time", type=float, default=10)
    options = parser.parse_args()
    logging.disable()
    compile_all()
    parts[options.part](options.tables, options.time)


if __name__ == "__main__":
    main()
