"""Each step of the annealers against a plain version on program trees."""

import re
from itertools import product

import numpy as np
import pytest

from mdl.coding.code import Code
from mdl.kernels.jit import NEVER, kernel
from mdl.language.chains import vote
from mdl.language.evaluate import evaluate, mistakes
from mdl.language.grammar import Grammar
from mdl.language.program import IF, Program
from mdl.reading.sources import read_table
from mdl.rules.improve import trees
from mdl.rules.improve.anneal import Chain, Schedule, run_chain
from mdl.rules.improve.rewrites import REWRITES, VARIABLES, compile_rewrites
from mdl.rules.task import RuleTask
from mdl.search.atoms.scan import Place, Scan, best_atom
from mdl.search.atoms.source import AtomSource
from mdl.search.atoms.target import SplitTarget
from mdl.search.atoms.vote_annealing import anneal_vote, count_votes
from mdl.search.layout import Layout, pack, unpack
from mdl.search.settings import Settings
from mdl.search.task import Task

CELLS = np.random.default_rng(0).integers(3, size=(300, 6))
TABLE = read_table(CELLS, (CELLS[:, 0] + CELLS[:, 1] * CELLS[:, 2] + (CELLS[:, 3] > 1)) % 3)
WEIGHTS = {"0": 1, "1": 3, "2": 2}
GRAMMAR = Grammar.load("classifier")
TASK = RuleTask(Layout.of(TABLE, WEIGHTS), Code(GRAMMAR, TABLE.schema), Settings())
LAYOUT = TASK.layout
BINARY = ["and_", "or_", "xor"]


@kernel
def measure_and_focus(pool, tree, size, max_depth, values, at, place):
    bits = trees.measure(pool, tree, size, max_depth)
    if bits < NEVER:
        trees.evaluate(pool, tree, values, -1)
        trees.focus(pool, tree, values, at, place)
    return bits


@kernel
def rewritten(pool, old, at, pattern, result, bound, random, new):
    if not trees.matches(pool, old, at, pattern, bound):
        return 0
    return trees.rewrite(pool, old, at, result, bound, random, new)


@kernel
def scanned(scan, place, atoms, random):
    return best_atom(scan, place, atoms, random, (-1, np.inf))


@kernel
def counted(sets, voters, at_least):
    count_votes(sets, voters, at_least)


@pytest.fixture(scope="module")
def source():
    source = AtomSource(TASK, TASK.code.start)
    list(source.widen(10**7, 1))
    return source


def condition(random, atoms, height):
    if not height or random.random() < 0.2:
        return atoms[random.integers(len(atoms))]
    op = str(random.choice([*BINARY, "not_"]))
    return Program(
        op, tuple(condition(random, atoms, height - 1) for _ in range(2 - (op == "not_")))
    )


def program(random, atoms, height):
    if not height:
        return TASK.constants[random.integers(3)]
    branches = (program(random, atoms, random.integers(height)) for _ in range(2))
    return Program(IF, (condition(random, atoms, 2), *branches))


def load(source, tree, at=0, max_depth=NEVER):
    """The tree as nodes, with its bits, the behaviour of each node, and the place at `at`."""
    symbols, nodes = source.pool.tree(tree), np.zeros(trees.MAX_NODES, dtype=trees.NODE)
    nodes["symbol"][: len(symbols)] = symbols
    values = np.zeros((len(symbols), LAYOUT.words), dtype=np.uint64)
    place = Place(*np.zeros((3, LAYOUT.words), dtype=np.uint64))
    bits = measure_and_focus(source.arrays(), nodes, len(symbols), max_depth, values, at, place)
    return nodes, bits, values, place


def atoms_of(source):
    return [source.pool.programs[atom] for atom in source.arrays().order]


def errors_of(tree):
    weights = np.array([WEIGHTS[label] for label in TABLE.labels.values])[TABLE.labels.codes]
    return mistakes(tree, TABLE, GRAMMAR) @ weights


@pytest.mark.parametrize("seed", range(20))
def test_a_tree_has_the_bits_errors_and_places_of_its_program(source, seed):
    tree = program(np.random.default_rng(seed), atoms_of(source), 3)
    _, bits, values, _ = load(source, tree, max_depth=tree.depth)
    assert (bits, LAYOUT.weigh(~values[0])) == (TASK.code.bits(tree), errors_of(tree))
    assert load(source, tree, max_depth=tree.depth - 1)[1] == NEVER
    for at, site in enumerate(TASK.formulas.sites(tree)):
        place = load(source, tree, at)[3]
        assert place.matters.tolist() == site.matters.tolist()
        assert not ((place.wanted ^ site.wanted) & site.matters).any()


def built(words, bound):
    """One side of a rewrite as a program, with its variables bound."""
    word = next(words)
    if word.startswith("-"):
        return Program("not_", (bound[word[1:]],))
    op = {"if": IF, "and": "and_", "or": "or_", "xor": "xor", "not": "not_"}.get(word)
    if not op and not word.startswith("op"):
        return bound[word]
    arity = {IF: 3, "not_": 1}.get(op, 2)
    return Program(op or bound[word], tuple(built(words, bound) for _ in range(arity)))


MOVES = re.findall(r"\d+ (.*) -> (.*)", REWRITES)
FIXED = [
    n for n, (_, to) in enumerate(MOVES) if not re.search(r"yes|no\b|leaf|any|random|copy", to)
]


@pytest.mark.parametrize("move", FIXED, ids=lambda move: " -> ".join(MOVES[move]))
def test_a_rewrite_gives_its_right_side(source, move):
    random, atoms, table = (
        np.random.default_rng(move),
        atoms_of(source),
        compile_rewrites((True,) * 5),
    )
    new, state = np.zeros(trees.MAX_NODES, dtype=trees.NODE), np.zeros(1, dtype=np.uint64)
    sides = table.patterns[move], table.results[move], np.zeros(len(VARIABLES), dtype=np.int64)
    for _ in range(5):
        bound = {name: condition(random, atoms, 2) for name in "abcd"}
        bound |= {name: program(random, atoms, 1) for name in "XYZW"}
        bound |= {name: str(random.choice(BINARY)) for name in ("op", "op2")}
        before, after = (built(iter(side.split()), bound) for side in MOVES[move])
        assert table.of_program[move] == before.is_if
        first, last = TASK.constants[:2]
        if before.is_if:
            before, after = (Program(IF, (atoms[0], part, last)) for part in (before, after))
        else:
            before, after = (Program(IF, (part, first, last)) for part in (before, after))
        old, at = load(source, before)[0], 1 + table.of_program[move]
        size = rewritten(source.arrays(), old, at, *sides, state, new)
        result = source.pool.program(new["symbol"][:size])
        if "-" in MOVES[move][1]:  # A negation is pushed down to the atoms.
            assert (mistakes(result, TABLE, GRAMMAR) == mistakes(after, TABLE, GRAMMAR)).all()
        else:
            assert result == after


def test_a_variable_that_stands_twice_matches_only_equal_subtrees(source):
    table, (a, b, c) = compile_rewrites((True,) * 5), atoms_of(source)[:3]
    move = MOVES.index(("op op2 a b op2 a c", "op2 a op b c"))
    sides = table.patterns[move], table.results[move], np.zeros(len(VARIABLES), dtype=np.int64)
    for second, op in product([a, b], ["and_", "xor"]):
        test = Program("or_", (Program("and_", (a, b)), Program(op, (second, c))))
        old = load(source, Program(IF, (test, *TASK.constants[:2])))[0]
        size = rewritten(source.arrays(), old, 1, *sides, np.zeros(1, dtype=np.uint64), old.copy())
        assert (size > 0) == (second == a and op == "and_")


@pytest.mark.parametrize("surcharge", [0.0, 2.5])
@pytest.mark.parametrize("seed", range(5))
def test_a_cold_scan_finds_the_cheapest_atom(source, seed, surcharge):
    random, pool = np.random.default_rng(seed), source.arrays()
    matters, wanted, surcharged = pack(random.random((3, 64 * LAYOUT.words)) < 0.5) & LAYOUT.real
    place, bits = Place(matters, wanted, surcharged & matters), pool.bits[-1].copy()
    bits[random.choice(pool.order, len(pool.order) // 2)] = NEVER

    def cost(atom):
        wrong = pool.sets[atom] ^ wanted
        errors = LAYOUT.weigh(wrong & matters) + surcharge * LAYOUT.weigh(wrong & place.surcharged)
        return bits[atom] + 0.75 * errors

    scan = Scan(pool.sets, bits, pool.weight, 0.75, surcharge, 0.0, pool.traits, 0)
    best = min(pool.order, key=cost)
    assert scanned(scan, place, pool.order, np.zeros(1, dtype=np.uint64)) == (best, cost(best))


@pytest.mark.parametrize("seed", range(4))
def test_a_chain_reports_true_counts_within_its_caps(source, seed):
    start, fewest = source.pool.tree(TASK.constants[0]), np.full(120, LAYOUT.total + 1)
    chain = Chain(start, Schedule(2.0, 1.0, 2.0, 0.5, 5_000_000, 2), seed)
    result = run_chain(source.arrays(), chain, fewest, np.zeros(1, dtype=np.int64))
    assert len(result.found) > 3
    for bits, errors, symbols in result.found:
        tree = source.pool.program(symbols)
        assert (bits, errors) == (TASK.code.bits(tree), errors_of(tree))
        assert (bits < 120, tree.depth <= 2) == (True, True)
    best = source.pool.program(result.best)
    assert TASK.code.bits(best) + errors_of(best) == min(b + e for b, e, _ in result.found)


@pytest.mark.parametrize("voters", [[], [2], [0, 3, 3, 5, 1]])
def test_votes_are_counted_as_by_a_sum(voters):
    truths = np.random.default_rng(0).random((6, 128)) < 0.5
    at_least = np.ones((5, 2), dtype=np.uint64)
    counted(pack(truths), np.array(voters, dtype=np.int64), at_least)
    assert (at_least == pack(truths[voters].sum(axis=0) >= np.arange(5)[:, None])).all()


@pytest.mark.parametrize("op", ["at_least_of", "exactly_of"])
def test_annealing_repairs_a_vote(source, op):
    tests = [GRAMMAR.parse(f'if x{n} > 0 then "0" else "1"').fork.condition for n in range(4)]
    voters = [source.pool.programs[source.pool.add(test)] for test in tests]
    wanted = evaluate(vote(op, 2, voters), LAYOUT.rows, GRAMMAR)
    target = SplitTarget(
        LAYOUT, LAYOUT.real, wanted, 1.0, np.random.default_rng(0), vote(op, 2, voters[:3])
    )
    (found,) = anneal_vote(target, source.pool, source.arrays(), op, 5_000_000)
    assert (evaluate(found, LAYOUT.rows, GRAMMAR) == wanted)[unpack(LAYOUT.real)].all()


def test_inventors_need_only_rows_and_classes():
    task = Task(Layout.of(TABLE), TASK.code, Settings())
    (fork,) = (option for option in task.code.options[task.code.start] if option.is_if)
    source, cells = AtomSource(task, fork.slots[0]), task.layout.rows.cells
    list(source.widen(10**7, 1))
    wanted = cells["x0"] + cells["x4"] > 2
    target = SplitTarget(task.layout, task.layout.real, wanted, 1.0, np.random.default_rng(0))
    list(source.invent(target, source.arrays(), 30))
    assert {pack(wanted).tobytes(), pack(~wanted).tobytes()} & {*map(bytes, source.pool.sets)}
