"""Laws about lists and records, each learned on one core.

FOLDER holds Popper's trains and Zendo tasks as NAME.jsonl.gz. Those and the planted orders use no
grammar and default settings. The others use the grammars under examples/, and are checked on new
rows wherever the law is known.
"""

import argparse
import logging
import re
import resource
import time
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa

import mdl
from mdl.precompile import compile_all

EXAMPLES = Path(__file__).parent.parent / "examples"
SEQUENCES = {
    "sorted": lambda numbers: numbers == sorted(numbers),
    "palindrome": lambda numbers: numbers == numbers[::-1],
    "has a duplicate": lambda numbers: len({*numbers}) < len(numbers),
}
TOMITA = {
    1: lambda word: "0" not in word,
    2: lambda word: word == "10" * (len(word) // 2),
    3: lambda word: not re.search("(?<!1)1(11)*0(00)*(?!0)", word),
    4: lambda word: "000" not in word,
    5: lambda word: word.count("0") % 2 == word.count("1") % 2 == 0,
    6: lambda word: (word.count("0") - word.count("1")) % 3 == 0,
    7: lambda word: bool(re.fullmatch("0*1*0*1*", word)),
}


def report(name, search, *rows, new=None, **options):
    began = time.perf_counter()
    try:
        model = search(*rows, threads=1, **options)
    except mdl.NoConsistentProgram:
        print(f"{name}: no program without errors in {time.perf_counter() - began:.1f} s")
        return
    line = f"{name}: {model.errors} of {model.rows} wrong, {model.bits} bits, "
    line += f"{time.perf_counter() - began:.1f} s, {'proved' if model.optimal else 'not proved'}"
    line += f", {np.mean(model.predict(new[0]) != new[1]):.2%} of new rows wrong" if new else ""
    print(f"{line}\n    {model.program}", flush=True)


def language(folder, grammar):
    return {
        "grammar": EXAMPLES / folder / grammar,
        "primitives": EXAMPLES / folder / "primitives.py",
    }


def relations(folder, _):
    for name in ("trains1", "trains2", "trains3", "trains4", "zendo1"):
        report(name, mdl.learn, folder / f"{name}.jsonl.gz")
    report("zendo1, shortest", mdl.shortest, folder / "zendo1.jsonl.gz")


def zendo(_, seconds):
    for name in ("zendo2", "zendo3"):
        rows = EXAMPLES / "zendo" / f"{name}.jsonl"
        report(name, mdl.shortest, rows, time_limit=seconds, **language("zendo", "zendo.lark"))


def sequences(*_):
    def drawn(random, law):
        lists = [random.integers(10, size=random.integers(8)).tolist() for _ in range(200)]
        lists += [sorted(each) for each in lists[:50]] + [e + e[::-1] for e in lists[50:100]]
        return {"numbers": lists}, [*map(law, lists)]

    for name, law in SEQUENCES.items():
        rows, new = (drawn(np.random.default_rng(seed), law) for seed in (0, 1))
        report(name, mdl.shortest, *rows, new=new, **language("sequences", "sequences.lark"))


def tomita(_, seconds):
    def up_to(length, law):
        words = ["".join(word) for size in range(length + 1) for word in product("01", repeat=size)]
        return {"word": words}, [*map(law, words)]

    options = language("tomita", "regex.lark") | {"time_limit": seconds}
    for number, law in TOMITA.items():
        report(f"Tomita {number}", mdl.shortest, *up_to(7, law), new=up_to(13, law), **options)


def orders(*_):
    def drawn(random, rows, noise):
        sizes = random.integers(1, 21, rows)
        count, owner = sizes.sum(), np.repeat(np.arange(rows), sizes)
        kind = random.choice(["book", "food", "garden", "shoes", "tool", "toy"], count)
        price, returned = random.lognormal(3.3, 0.8, count).round(2), random.random(count) < 0.15
        fields = {"kind": kind, "price": price, "returned": returned}
        fields["quantity"] = random.integers(1, 6, count)
        items = pa.StructArray.from_arrays([*map(pa.array, fields.values())], [*fields])
        law = np.bincount(owner, (kind == "shoes") & (price > 80)) > 0
        law |= np.bincount(owner, returned & (kind == "toy")) >= 2
        columns = {"items": pa.ListArray.from_arrays(np.append(0, sizes.cumsum()), items)}
        columns["age"] = random.integers(18, 90, rows)
        return pa.table(columns), law ^ (random.random(rows) < noise)

    random = np.random.default_rng(0)
    report("orders", mdl.learn, *drawn(random, 100_000, 0.05), new=drawn(random, 20_000, 0))
    print(f"    peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")


if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (orders, relations, sequences, zendo, tomita)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=suites, nargs="+", default=[*suites])
    parser.add_argument("--time", type=float, default=60, help="seconds for Zendo and Tomita")
    arguments = parser.parse_args()
    logging.getLogger("mdl").setLevel(logging.ERROR)
    compile_all()
    for name in arguments.only:
        suites[name](arguments.folder, arguments.time)
