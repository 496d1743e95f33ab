"""Laws that no small tree can state, learned with default settings and no hints.

A planted law has 1,000 rows, 5% wrong labels and idle columns, and is tested on clean new rows.
With FOLDER, also the MONK's problems from the files monks-N-train.csv and monks-N-test.csv there.
"""

import argparse
import logging
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import mdl
from mdl.precompile import compile_all


def bits(random, rows, columns=16):
    return pd.DataFrame(random.integers(2, size=(rows, columns))).add_prefix("b")


def reals(random, rows, low=1, high=10):
    return pd.DataFrame(random.uniform(low, high, (rows, 8)).round(2), columns=list("abcdefgh"))


def wholes(random, rows):
    return pd.DataFrame(random.integers(100, size=(rows, 6)), columns=list("abcdef"))


def people(random, rows):
    height, weight = random.normal(1.72, 0.1, rows).round(2), random.normal(75, 14, rows).round(1)
    return reals(random, rows).iloc[:, :5].assign(height=height, weight=weight)


def words(random, rows):
    stems = (
        "".join(random.choice(list("abdeginorst"), random.integers(3, 8))) for _ in range(rows)
    )
    endings = random.choice(["ing", "ng", "ed", "s", "g", "", "ings"], rows)
    return reals(random, rows).iloc[:, :3].assign(word=list(map(str.__add__, stems, endings)))


PLANTED = {
    "parity of 3": (bits, lambda t: t.b1 ^ t.b6 ^ t.b12),
    "parity of 7": (bits, lambda t: t.iloc[:, 2:9].sum(axis=1) % 2),
    "at least 2 of 4": (bits, lambda t: t.b0 + t.b3 + t.b7 + t.b9 >= 2),
    "at least 5 of 9": (bits, lambda t: t.iloc[:, 3:12].sum(axis=1) >= 5),
    "exactly 3 of 6": (bits, lambda t: t.iloc[:, 3:9].sum(axis=1) == 3),
    "2 of 3 thresholds": (reals, lambda t: 1 * (t.a > 4) + (t.d > 7) + (t.f <= 5) >= 2),
    "xor of thresholds": (reals, lambda t: (t.b > 5) ^ (t.g > 6)),
    "a * b > c": (lambda r, n: reals(r, n, 0, 2), lambda t: t.a * t.b > t.c),
    "a * b > c, signed": (lambda r, n: reals(r, n, -3, 3), lambda t: t.a * t.b > t.c),
    "a + b > c + d": (reals, lambda t: t.a + t.b > t.c + t.d),
    "abs(a - b) > 3": (reals, lambda t: abs(t.a - t.b) > 3),
    "(a + b) mod 3 == 0": (wholes, lambda t: (t.a + t.b) % 3 == 0),
    "body mass index": (people, lambda t: t.weight / (t.height * t.height) > 25),
    "ends with": (words, lambda t: t.word.str.endswith("ing")),
    "contains": (words, lambda t: t.word.str.contains("ed")),
}


def strings(longest):
    return pd.DataFrame(
        {"s": ["".join(s) for n in range(longest + 1) for s in product("01", repeat=n)]}
    )


def fizzbuzz(t):
    return np.array(["number", "Fizz", "Buzz", "FizzBuzz"])[(t.n % 3 == 0) + 2 * (t.n % 5 == 0)]


TOMITA = {
    "1*": lambda t: ~t.s.str.contains("0"),
    "no 000": lambda t: ~t.s.str.contains("000"),
    "zeros - ones mod 3": lambda t: (t.s.str.count("0") - t.s.str.count("1")) % 3 == 0,
    "even zeros and ones": lambda t: (t.s.str.count("0") % 2 == 0) & (t.s.str.count("1") % 2 == 0),
}


def problems(seed, folder):
    """The name, training rows and labels, and test rows and labels of each."""
    random = np.random.default_rng(seed)
    for name, (draw, law) in PLANTED.items():
        train, test = draw(random, 1000), draw(random, 5000)
        yield (
            name,
            train,
            law(train).astype(bool) ^ (random.random(1000) < 0.05),
            test,
            law(test).astype(bool),
        )
    train, test = pd.DataFrame({"n": range(1, 201)}), pd.DataFrame({"n": range(201, 1001)})
    yield "FizzBuzz", train, fizzbuzz(train), test, fizzbuzz(test)
    for name, law in TOMITA.items():
        yield f"Tomita {name}", strings(8), law(strings(8)), strings(11), law(strings(11))
    scale = pd.read_csv(Path(__file__).parent.parent / "corpora" / "balance-scale.csv")
    yield "balance scale", *(scale.iloc[:, :-1], scale.iloc[:, -1]) * 2
    for number in (1, 2, 3) if folder else ():
        train, test = (pd.read_csv(folder / f"monks-{number}-{p}.csv") for p in ("train", "test"))
        yield f"MONK-{number}", train.iloc[:, :-1], train.label, test.iloc[:, :-1], test.label


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    logging.disable()
    compile_all()
    print("| law | test accuracy, % | bits | s | program |\n|---|--:|--:|--:|---|")
    accuracies = {}
    for name, X, y, X_test, y_test in problems(options.seed, options.folder):
        began = time.perf_counter()
        model = mdl.learn(X, y, threads=options.threads)
        seconds, right = time.perf_counter() - began, model.predict(X_test) == np.asarray(y_test)
        figures = f"{100 * right.mean():.1f} | {model.bits} | {seconds:.1f}"
        print(f"| {name} | {figures} | `{model.program}` |", flush=True)
        accuracies[name] = right.mean()
    missed = [f"`{name}` ({right:.2%})" for name, right in accuracies.items() if right < 1]
    exact = (
        f"Of {len(accuracies)} laws, {len(accuracies) - len(missed)} are right on every test row"
    )
    print(f"\n{exact}. The others: {', '.join(missed) or 'none'}.")


if __name__ == "__main__":
    main()
