"""Greedy trees, their prunings and the annealing of branches, each against a plain version."""

from functools import partial
from itertools import pairwise, product

import numpy as np
import pytest
from strategies import SHIPPED

from mdl.coding.code import Code
from mdl.data.table import Words
from mdl.families import search
from mdl.kernels.jit import NEVER, kernel
from mdl.language.evaluate import mistakes
from mdl.language.program import IF, Program
from mdl.reading.sources import read_table
from mdl.rules.improve.anneal import Schedule
from mdl.rules.improve.branches import BranchAnnealer
from mdl.rules.improve.greedy import grow_trees
from mdl.rules.improve.prunings import offer_prunings
from mdl.rules.improve.window import Window, gathered, narrowed
from mdl.rules.task import RuleTask
from mdl.rules.tidy import tidied
from mdl.rules.workers import Workers
from mdl.search.atoms.source import AtomSource
from mdl.search.atoms.sweep import Sweep, rank_columns
from mdl.search.budget import Budget
from mdl.search.layout import Layout, pack, unpack
from mdl.search.settings import Settings

WEIGHTS = {"0": 1, "1": 3, "2": 2, "3": 1, "4": 1}


def patchwork(seed, rows=2500):
    """Five labels in a few hundred cells, with repeated rows, missing cells and a category."""
    random = np.random.default_rng(seed)
    cells = random.integers(6, size=(3, rows))
    labels = random.integers(5, size=(6, 6, 6))[tuple(cells)]
    columns = {
        "a": cells[0],
        "b": np.where(random.random(rows) < 0.05, np.nan, cells[1] / 4),
        "c": np.array([*"uvwxyz"])[cells[2]],
        "d": random.integers(3, size=rows),
    }
    return read_table(columns, np.where(random.random(rows) < 0.05, 0, labels))


def task_for(table, grammar="classifier", **options):
    code, settings = Code(SHIPPED[grammar], table.schema), Settings(class_weight=WEIGHTS, **options)
    task = RuleTask(Layout.of(table, WEIGHTS), code, settings)
    list(rank_columns(task))
    return task


def recounted(program, table, task):
    weights = table.labels.map(WEIGHTS.get, 0, int)
    return len(task.code.encode(program)), mistakes(program, table, task.code.grammar) @ weights


@pytest.mark.parametrize("gini", [False, True])
def test_a_sweep_finds_the_best_split_of_each_column_on_each_side(gini):
    task = task_for(patchwork(0, 400))
    layout, sweep = task.layout, Sweep(task, "abcd", gini)
    weights = np.repeat(layout.weight, 64) * (sum(layout.sizes) / layout.total)

    def disorder(rows):
        counts = np.bincount(layout.labels.codes[rows], weights[rows])
        shares = counts[counts > 0] / counts.sum()
        return counts.sum() * (1 - shares @ shares if gini else -shares @ np.log2(shares))

    list(sweep.sort())
    passing = layout.rows.cells["a"] + layout.rows.cells["d"] > 3
    spans = sweep.divide(sweep.everything, pack(passing))
    for side, span in zip((passing, ~passing), spans, strict=True):
        rows, expected = side & unpack(layout.real), []
        for name in "abcd":
            cells = layout.rows.cells[name]
            values = cells.codes if isinstance(cells, Words) else cells
            splits = [values <= value for value in set(values[rows]) if name != "c"]
            if name == "c" or (name != "b" and not gini):
                splits += [values == value for value in set(values[rows])]
            expected.append(
                max(disorder(rows) - disorder(rows & s) - disorder(rows & ~s) for s in splits)
            )
        assert sweep.splits(span).best == pytest.approx(expected, abs=0.01)


def every_pruning(node, labels):
    yield from labels
    if node.is_if:
        sides = (every_pruning(branch, labels) for branch in node.fork[1:])
        yield from (Program(IF, (node.args[0], *branches)) for branches in product(*sides))


def test_prunings_are_the_best_of_each_length():
    cells = patchwork(1, 300).rows.cells
    labels = (cells["a"] > 2) + 2 * (cells["b"] > 0.5) + 4 * np.isin(cells["c"].codes, [0, 3])
    table = read_table(
        {**cells, "c": cells["c"].tolist()}, np.where(np.isnan(cells["b"]), 3, labels % 5)
    )
    task = task_for(table)
    tree = task.code.grammar.parse(
        'if a > 2 then if b > 0.5 or d == 1 then "0" else "0" '
        'else if c in {"u", "x"} then "0" else if b is missing then "0" else "0"'
    )
    list(offer_prunings(task, tree))
    expected = []
    for bits, errors in sorted(
        recounted(p, table, task) for p in every_pruning(tree, task.constants)
    ):
        if not expected or errors < expected[-1][1]:
            expected.append((bits, errors))
    assert len(expected) > 3
    assert [point[:2] for point in task.frontier.points] == expected


@pytest.mark.parametrize(
    ("grammar", "caps"),
    [
        ("classifier", {}),
        ("trees", {"max_bits": 900}),
        ("classifier", {"max_tests": 70}),
        ("trees", {"max_depth": 11}),
    ],
)
def test_growing_and_annealing_report_true_counts_within_the_caps(grammar, caps):
    table = patchwork(2)
    task = task_for(table, grammar, threads=1, **caps)
    list(grow_trees(task))
    points, start = task.frontier.points, task.frontier.best("two-part")
    assert len(start.program.columns) > 45
    assert all(point[:2] == recounted(point.program, table, task) for point in points[::-7])
    source, budget, offered = AtomSource(task, task.code.start), Budget(task.settings, 1 << 50), []
    list(source.widen(10**7, 1))
    annealer = BranchAnnealer(
        task, budget, Workers(task.settings, budget), np.random.default_rng(0)
    )
    symbols = source.pool.tree(start.program)
    schedule = partial(Schedule, 4.0, 3.0, 4.0, 1.0, max_depth=task.max_depth)
    with budget.running():
        list(annealer.descend(source.arrays(), symbols, schedule, lambda *new: offered.append(new)))
    costs = [start.bits + 3 * start.loss]
    for bits, errors, tree in offered:
        assert (bits, errors) == recounted(program := source.pool.program(tree), table, task)
        assert task.bits(program) == bits
        costs.append(bits + 3 * errors)
    assert all(before >= after for before, after in pairwise(costs))
    assert costs[-1] < costs[0]


def test_a_long_program_is_tidied_in_every_branch():
    table = patchwork(3)
    task = task_for(table)
    list(grow_trees(task))
    point = task.frontier.best("two-part")

    def doubled(node):
        if not node.is_if:
            return node
        return Program(IF, (Program("and_", node.args[:1] * 2), *map(doubled, node.fork[1:])))

    bits, errors = recounted(tidied(task, doubled(point.program), lambda: False), table, task)
    assert (bits <= point.bits, errors <= point.loss) == (True, True)


@kernel
def gather(word, mask):
    return gathered(word, mask)


def test_bits_close_up_without_the_instruction():
    for word, mask in np.random.default_rng(0).integers(1 << 64, size=(50, 2, 1), dtype=np.uint64):
        kept = unpack(word)[unpack(mask)]
        assert gather(word[0], mask[0]) == sum(1 << int(at) for at in np.flatnonzero(kept))


@pytest.mark.parametrize("share", [0.01, 0.4, 1])
def test_a_window_keeps_every_count_and_the_shortest_of_each_split(share):
    task = task_for(patchwork(4))
    source = AtomSource(task, task.code.start)
    list(source.widen(10**7, 1))
    pool, layout = source.arrays(), task.layout
    rows = pack(np.random.default_rng(0).random(layout.rows.count) < share) & layout.real
    window = Window(rows, pool.sets[:0], pool.opposite[:0], pool.order, 100, NEVER)
    local, symbols = narrowed(pool, window, [])
    for atom, own in zip(symbols, local.sets, strict=True):
        expected = np.bitwise_count(pool.sets & pool.sets[atom] & rows)[symbols] @ pool.weight
        assert (np.bitwise_count(local.sets & own) @ local.weight == expected).all()

    def shortest(atoms):
        longest_first = sorted(atoms, key=lambda atom: -pool.bits[1, atom])
        found = {(pool.sets[atom] & rows).tobytes(): pool.bits[1, atom] for atom in longest_first}
        return {split: bits for split, bits in found.items() if any(split) and split != bytes(rows)}

    assert shortest(symbols[local.order]) == shortest(pool.order)
    assert len(local.order) == len(shortest(pool.order))


def test_a_long_search_repeats_on_any_number_of_threads():
    table = patchwork(5)
    code = Code(SHIPPED["classifier"], table.schema)
    one, two = (search(table, code, Settings(effort=0.2, threads=n)).frontier for n in (1, 3))
    assert one == two
    assert one[-1].bits > 1500


@pytest.mark.parametrize("spelled", [float, "k{}".format])
def test_more_labels_than_a_program_may_nest(spelled):
    labels = np.arange(2100) % 210
    table = read_table({"key": [spelled(label * 11 % 210) for label in labels]}, labels)
    outcome = search(table, Code(SHIPPED["classifier"], table.schema), Settings(effort=0.15))
    assert outcome.picks["two-part"].point.loss == 0


@pytest.mark.parametrize("grammar", ["classifier", "lists"])
def test_a_rule_is_found_among_many_columns(grammar):
    cells = np.random.default_rng(0).random((150, 1500)).round(2)
    table = read_table(cells, (cells[:, 999] > 0.3) & (cells[:, 1400] <= 0.6))
    outcome = search(table, Code(SHIPPED[grammar], table.schema), Settings(effort=0.15))
    point = outcome.picks["two-part"].point
    assert (point.loss, sorted(point.program.columns)) == (0, ["x1400", "x999"])
