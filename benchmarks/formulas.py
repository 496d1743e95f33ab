"""Shortest Boolean formulas of 4 inputs, through the ordinary engine and a grammar file.

First all 65,536 functions against the published counts, then single truth tables beside cvc5
(pip install cvc5). One thread, kernels warm. Exits with 1 on any wrong count or wrong answer.
"""

import argparse
import logging
import multiprocessing
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

import mdl
from mdl.precompile import compile_all

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from boolean_formulas import AND_OR, WITH_XOR, all_formulas, truth_table

# Functions by their fewest binary operators. Negation is free, and a constant has length 0.
PUBLISHED = {
    "and, or, xor": (WITH_XOR, [10, 60, 456, 2474, 10624, 24184, 24640, 3088]),
    "and, or": (
        AND_OR,
        [10, 48, 256, 940, 2048, 5248, 8672, 11768, 10592, 11536, 5472, 6304, 960, 1472, 96, 114],
    ),
}


def operators(formula):
    return (formula.op in ("and_", "or_", "xor")) + sum(map(operators, formula.children))


def distribution(shelf):
    counts = Counter(
        operators(shelf.program(entry)) if len(set(shelf.value(entry))) > 1 else 0
        for entry in range(len(shelf))
    )
    return [counts[length] for length in range(max(counts) + 1)]


def all_functions():
    print("| operators | functions of length 0, 1, 2, ... | as published | seconds |")
    print("|---|---|---|---:|")
    matches = []
    for name, (grammar, published) in PUBLISHED.items():
        all_formulas(grammar, 2)
        began = time.perf_counter()
        shelf, _ = all_formulas(grammar, 4)
        seconds = time.perf_counter() - began
        found = distribution(shelf)
        matches.append(found == published)
        counts = ", ".join(map(str, found))
        print(f"| {name} | {counts} | {'yes' if matches[-1] else 'NO'} | {seconds:.2f} |")
    return all(matches)


def cvc5_operators(rows, labels):
    """The binary operators in cvc5's formula over the same grammar, and the seconds it took."""
    import cvc5

    began = time.perf_counter()
    terms = cvc5.TermManager()
    solver = cvc5.Solver(terms)
    solver.setOption("sygus", "true")
    solver.setOption("incremental", "false")
    # With these two off, cvc5 enumerates by size instead of assembling a formula from pieces.
    solver.setOption("sygus-pbe", "false")
    solver.setOption("sygus-core-connective", "false")
    solver.setLogic("ALL")
    truth, kind = terms.getBooleanSort(), cvc5.Kind
    inputs, formula = [terms.mkVar(truth, name) for name in "abcd"], terms.mkVar(truth, "formula")
    grammar = solver.mkGrammar(inputs, [formula])
    negations = [terms.mkTerm(kind.NOT, variable) for variable in inputs]
    joins = [terms.mkTerm(op, formula, formula) for op in (kind.AND, kind.OR, kind.XOR)]
    grammar.addRules(formula, inputs + negations + joins)
    function = solver.synthFun("f", inputs, truth, grammar)
    for row, label in zip(rows.tolist(), labels.tolist(), strict=True):
        call = terms.mkTerm(kind.APPLY_UF, function, *(terms.mkBoolean(bool(x)) for x in row))
        solver.addSygusConstraint(call if label else terms.mkTerm(kind.NOT, call))
    if not solver.checkSynth().hasSolution():
        return None, time.perf_counter() - began

    def size(term):
        return max(term.getNumChildren() - 1, 0) + sum(map(size, term))

    return size(solver.getSynthSolution(function)[1]), time.perf_counter() - began


def cvc5_within(limit, rows, labels):
    """In a process of its own, as cvc5's time limit does not end a synthesis."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(truth_table, (1,))  # Starting the process is not cvc5's time.
        try:
            return pool.apply_async(cvc5_operators, (rows, labels)).get(limit)
        except multiprocessing.TimeoutError:
            return None, limit


def single_tables(count, limit):
    print("| truth table | mdl operators | proved | mdl seconds | cvc5 operators | cvc5 seconds |")
    print("|---|---:|---|---:|---:|---:|")
    rows, sound = truth_table(4), True
    mdl.shortest(rows, rows[:, 0] ^ rows[:, 1], grammar=WITH_XOR, threads=1)
    for seed in range(count):
        labels = np.random.default_rng(seed).integers(2, size=len(rows))
        began = time.perf_counter()
        model = mdl.shortest(rows, labels, grammar=WITH_XOR, threads=1, time_limit=limit)
        our_seconds = time.perf_counter() - began
        theirs, their_seconds = cvc5_within(limit, rows, labels)
        ours = operators(model.tree)
        beaten = model.optimal and theirs is not None and theirs < ours
        sound &= bool((model.predict(rows) == labels).all()) and not beaten
        print(
            f"| {''.join(map(str, labels))} | {ours} | {'yes' if model.optimal else 'no'} "
            f"| {our_seconds:.2f} | {'no answer' if theirs is None else theirs} "
            f"| {their_seconds:.2f} |",
            flush=True,
        )
    return sound


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=5, help="random truth tables beside cvc5")
    parser.add_argument("--limit", type=float, default=20, help="seconds for each solver on each")
    options = parser.parse_args()
    logging.getLogger("mdl").setLevel(logging.ERROR)
    compile_all()
    matched = all_functions()
    print()
    sound = single_tables(options.tables, options.limit)
    sys.exit(0 if matched and sound else 1)


if __name__ == "__main__":
    main()
