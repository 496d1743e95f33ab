"""Tenenbaum's number game: which numbers belong with a few examples?

Run it as `python play.py FILE.png`, with the extra `plot`. The examples are all positive, and the
size principle does the rest: a small concept makes its members likelier to be drawn.
"""

import sys
from math import isqrt
from pathlib import Path

import numpy as np

import mdl

NUMBERS = np.arange(1, 101)
PRIMITIVES = {
    "multiple": lambda numbers, k: numbers % k == 0,
    "power": lambda numbers, k: np.isin(numbers, [k**n for n in range(1, 8) if k**n <= 100]),
    "square": lambda numbers: np.isin(numbers, [n * n for n in range(1, 11)]),
    "prime": lambda numbers: np.isin(
        numbers, [n for n in range(2, 101) if all(n % d for d in range(2, isqrt(n) + 1))]
    ),
    "odd": lambda numbers: numbers % 2 == 1,
    "ends_in": lambda numbers, k: numbers % 10 == k,
}
GRAMMAR = mdl.Grammar.from_file(Path(__file__).with_name("numbers.lark"), PRIMITIVES)


def posterior(examples, max_bits=22):
    def likelihood(members):
        return (
            members.sum() ** -float(len(examples)) if members[np.array(examples) - 1].all() else 0
        )

    return mdl.srm.ProgramMixture(
        {"n": NUMBERS},
        max_bits=max_bits,
        grammar=GRAMMAR,
        labels=[False, True],
        likelihood=likelihood,
    )


def plot(path):
    from matplotlib.figure import Figure

    games = [[16], [16, 8, 2, 64], [16, 23, 19, 20]]
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    for examples, axes in zip(games, figure.subplots(len(games), sharex=True), strict=True):
        mixture = posterior(examples)
        colours = np.where(np.isin(NUMBERS, examples), "#c2410c", "#1d4ed8")
        axes.bar(NUMBERS, mixture.predict_proba({"n": NUMBERS})[:, 1], color=colours)
        axes.set(title=f"Examples: {', '.join(map(str, examples))}", ylabel="chance", ylim=(0, 1))
        print(examples, *(f"\n  {h.probability:.3f}  {h.program}" for h in mixture.top(3)))
    axes.set(xlabel="number", xlim=(0, 101))
    figure.savefig(path)


if __name__ == "__main__":
    plot(sys.argv[1] if len(sys.argv) > 1 else "number_game.png")
