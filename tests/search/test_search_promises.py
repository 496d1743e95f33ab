"""What a whole search promises: the same answer, no law in noise, and caps that hold."""

import os
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from brute_force import affordable_bits, plain_frontier

import mdl
from mdl.coding.code import Code
from mdl.families import search
from mdl.language.evaluate import mistakes
from mdl.language.grammar import Grammar
from mdl.reading.sources import read_table
from mdl.rules.task import RuleTask
from mdl.rules.tidy import flatten, tidied, unnested
from mdl.search.layout import Layout
from mdl.search.settings import Settings

learn = partial(mdl.learn, effort=0.05, threads=1)


def mixed(seed, rows=400):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(0, 10, (rows, 3)).round(1), columns=list("abc"))
    X["colour"] = random.choice(["red", "green", "blue"], rows)
    law = (X.a > 6) & (X.colour != "red") | (X.b <= 2) & (X.c > 3)
    return X, np.where(law ^ (random.random(rows) < 0.08), "yes", "no")


def summary(model):
    return model.program, model.frontier, model.proved_bits, model.lower_bound, model.stopped


def test_row_order_and_threads_change_nothing():
    X, y = mixed(0)
    expected = summary(learn(X, y))
    order = np.random.default_rng(1).permutation(len(y))
    assert summary(learn(X.iloc[order], y[order])) == expected
    assert summary(learn(X, y, threads=3)) == expected


def test_column_order_changes_nothing():
    X, y = mixed(0)
    assert summary(learn(X[X.columns[::-1]], y)) == summary(learn(X, y))


def test_the_hash_seed_changes_nothing(tmp_path):
    X, y = mixed(0)
    path = tmp_path / "table.csv"
    X.assign(y=y).to_csv(path, index=False)
    script = "import sys, mdl; print(mdl.learn(sys.argv[1], effort=0.05, threads=1).frontier)"
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    environment = {**os.environ, "PYTHONHASHSEED": seed}
    printed = subprocess.check_output([sys.executable, "-c", script, path], env=environment)
    assert printed.decode().strip() == str(learn(path).frontier)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("shares", "rows", "class_weight"),
    [
        ([0.5, 0.5], 300, None),
        ([0.85, 0.1, 0.04, 0.01], 300, None),
        ([0.98, 0.02], 2000, "balanced"),
    ],
)
def test_random_labels_give_a_constant(shares, rows, class_weight, seed):
    y = np.random.default_rng(100 + seed).choice(len(shares), rows, p=shares)
    assert learn(mixed(seed, rows)[0], y, class_weight=class_weight).tree.op == "label"


@pytest.mark.parametrize("seed", range(2))
def test_a_rare_rule_is_found_under_balanced_weights(seed):
    X = pd.DataFrame(np.random.default_rng(seed).integers(7, size=(2000, 5)), columns=list("abcde"))
    y = (X.b > 5) & (X.d <= 0)
    model = learn(X, y, class_weight="balanced")
    assert (model.errors, model.tests, set(model.tree.columns)) == (0, 2, {"b", "d"})


@pytest.mark.parametrize("objective", ["two-part", "bound"])
def test_the_start_is_never_worsened(objective):
    X, y = mixed(2, 1000)
    first = learn(X, y, objective=objective)
    assert learn(X, y, objective=objective, effort=1e-6).value > first.value
    assert learn(X, y, objective=objective, effort=1e-6, start=first).value <= first.value


@pytest.mark.parametrize(
    ("grammar", "max_bits", "max_depth"),
    [("classifier", 25, 9), ("classifier", 90, 1), ("trees", 200, 2), ("lists", 45, 2)],
)
def test_the_whole_frontier_keeps_the_caps(grammar, max_bits, max_depth):
    model = learn(*mixed(3), grammar=grammar, max_bits=max_bits, max_depth=max_depth)
    assert len(model.frontier) > 1
    for point in model.frontier:
        assert point.bits <= max_bits
        assert model.grammar.parse(point.program).depth <= max_depth


@pytest.mark.parametrize("cap", [{"max_bits": 2}, {"max_depth": 0}])
def test_the_tightest_caps_leave_the_commonest_label(cap):
    model = learn(*mixed(3), **cap)
    assert [point.program for point in model.frontier] == ['"no"']


@pytest.mark.parametrize(
    "untidy",
    [
        'if a > 50 then if a > 20 then "yes" else "no" else "no"',
        'if not not a > 50 then "yes" else "no"',
        'if a > 50 and b <= 90 then "yes" else "no"',
        'if a > 51.37 then "yes" else "no"',
        'if a + a > 100 then "yes" else "no"',
        'if a * a * a > 130000 then "yes" else "no"',
    ],
)
def test_tidying_leaves_the_one_round_test(untidy):
    X = pd.DataFrame({"a": [1, 12, 33, 47.5, 52.5, 68, 85, 99], "b": [95, 1, 99, 3, 4, 60, 6, 7]})
    table, grammar = read_table(X, np.where(X.a > 50, "yes", "no")), Grammar.load("classifier")
    task = RuleTask(Layout.of(table), Code(grammar, table.schema), Settings())
    point = task.measure(tidied(task, grammar.parse(untidy), lambda: False))
    assert (grammar.format(point.program), point.loss) == ('if a > 50 then "yes" else "no"', 0)


NESTED = 'if a > 4 then if b <= 6 then "no" else "yes" else "no"'


@pytest.mark.parametrize(
    ("nested", "plain"),
    [
        (
            'if a > 4 then if b > 6 then "yes" else "no" else "no"',
            'if a > 4 and b > 6 then "yes" else "no"',
        ),
        (NESTED, 'if a > 4 and b > 6 then "yes" else "no"'),
        (
            'if a > 4 then if b <= 6 then "no" else if c > 2 then "yes" else "no" else "no"',
            'if a > 4 and b > 6 and c > 2 then "yes" else "no"',
        ),
        ('if a > 4 then "yes" else if b > 6 then "yes" else "no"', None),
        # The opposite test would be longer, or would change the answer for a missing cell.
        ('if a > 4 then if colour == "red" then "no" else "yes" else "no"', None),
        ('if a > 4 then if gaps <= 6 then "no" else "yes" else "no"', None),
    ],
)
def test_nested_ifs_are_joined_where_that_changes_neither_bits_nor_answers(nested, plain):
    X, y = mixed(0)
    table = read_table(X.assign(gaps=X.b.where(X.c > 2)), y)
    grammar = Grammar.load("classifier")
    task = RuleTask(Layout.of(table), Code(grammar, table.schema), Settings())
    found = flatten(task, unnested(task, grammar.parse(nested), task.code.start))
    assert grammar.format(found) == (plain or nested)


def test_a_conjunction_is_printed_with_and():
    X = pd.DataFrame(np.random.default_rng(0).integers(10, size=(400, 3)), columns=list("abc"))
    y = np.where((X.a > 4) & (X.b > 6), "yes", "no")
    model = learn(X, y, start=NESTED)
    assert (model.errors, model.tests, model.tree.depth) == (0, 2, 1)


@pytest.mark.parametrize("grammar", ["classifier", "trees"])
def test_what_is_proved_in_a_tiny_memory_is_true(grammar):
    cells = np.random.default_rng(4).integers(4, size=(40, 2))
    table = read_table(cells, (cells[:, 0] > 1) ^ (cells[:, 1] > 0))
    code = Code(Grammar.load(grammar), table.schema)
    bits = affordable_bits(code, 3000)
    expected, proved = plain_frontier(table, code, bits), []
    for memory in (1e-9, 1e-6, 3e-6, 1e-5, 1e-4, 1):
        options = Settings("linear", rate=1e-4, max_bits=bits, memory=memory, effort=0.1, threads=1)
        outcome = search(table, code, options)
        found = [point[:2] for point in outcome.frontier if point.bits <= outcome.proved_bits]
        assert found == [point for point in expected if point[0] <= outcome.proved_bits]
        least = min(errors / 40 + 1e-4 * length for length, errors in expected)
        assert outcome.picks["linear"].lower_bound <= least + 1e-12
        proved.append(outcome.picks["linear"].optimal)
    assert (proved[0], proved[-1]) == (False, True)


def flags(random, rows):
    return pd.DataFrame(random.integers(2, size=(rows, 8)), columns=list("abcdefgh"))


def reals(random, rows):
    return pd.DataFrame(random.uniform(1, 5, (rows, 4)).round(2), columns=list("abcd"))


def words(random, rows):
    stems = ["".join(random.choice(list("adeginrs"), 5)) for _ in range(rows)]
    endings = random.choice(["ing", "ng", "ed", "ings", ""], rows)
    return reals(random, rows).assign(word=list(map(str.__add__, stems, endings)))


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        pytest.param(flags, lambda t: t.a ^ t.d ^ t.g > 0, id="parity"),
        pytest.param(flags, lambda t: t.a + t.c + t.d + t.h >= 2, id="vote"),
        pytest.param(reals, lambda t: t.a * t.b > 8, id="product"),
        pytest.param(words, lambda t: t.word.str.endswith("ing"), id="ends with"),
    ],
)
def test_a_planted_law_is_recovered_from_noisy_labels(draw, law):
    random = np.random.default_rng(5)
    X, new = draw(random, 1000), draw(random, 2000)
    model = learn(X, law(X) ^ (random.random(1000) < 0.05), effort=0.3)
    assert (model.predict(new) == law(new)).mean() >= 0.99


def test_the_improver_goes_beyond_the_proof_under_a_users_grammar():
    grammar = Grammar(
        """
        ?start: tree
        tree: LABEL -> label | "if" formula "then" tree "else" tree -> if_
        ?formula: test | test "unless" formula -> unless
        test: "odd" COLUMN -> odd | COLUMN ">" THRESHOLD -> above
        """,
        {"unless": lambda a, b: a & ~b, "odd": lambda x: x % 2 == 1},
    )
    X = pd.DataFrame(np.random.default_rng(6).integers(20, size=(800, 8)), columns=list("abcdefgh"))
    y = np.where(X.a > 9, (X.b % 2 == 1) & (X.c <= 14), (X.d > 5) & (X.e % 2 == 0))
    model = learn(X, y, grammar=grammar, effort=0.15)
    assert model.predict(X).tolist() == y.tolist()
    assert model.proved_bits < model.bits


def test_a_tall_table_is_counted_exactly():
    random = np.random.default_rng(7)
    cells = random.integers(100, size=(70_000, 4))
    cells = np.concatenate([cells, cells[:5000]])
    X = pd.DataFrame(cells, columns=list("abcd"))
    law = (X.a > 30) & (X.c <= 70)
    table = read_table(X, y := law ^ (random.random(len(X)) < 0.05))
    code = Code(Grammar.load("classifier"), table.schema)
    outcome = search(table, code, Settings(effort=0.3, threads=1))
    for point in outcome.frontier:
        assert point.loss == mistakes(point.program, table, code.grammar).sum()
    assert outcome.picks["two-part"].point.loss == (law != y).sum()
