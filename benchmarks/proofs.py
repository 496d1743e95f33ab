"""How far proofs reach, and how fast the popcount kernel runs."""

import argparse
import logging
import time
from pathlib import Path

import numpy as np

import mdl
from mdl.search.jit import kernel, weigh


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
    parts = {part.__name__: part for part in (linear, frontier, popcount)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--time", type=float, default=10)
    options = parser.parse_args()
    logging.disable()
    mdl.learn([[0], [1]], [0, 1], effort=0.01)  # Loads the kernels.
    parts[options.part](options.tables, options.time)


if __name__ == "__main__":
    main()
