"""Checks with so little slack that a few missing bits fail them."""

from itertools import product
from math import log2

import numpy as np
import pytest

import mdl
from mdl import bounds
from mdl.coding.certificate import charge
from mdl.coding.code import Code
from mdl.data.schema import READINGS
from mdl.data.table import Rows, Table, Words

TREES = mdl.Grammar("""
?start: tree
tree: LABEL -> label | "if" test "then" tree "else" tree -> if_
test: COLUMN ">" THRESHOLD -> above  // weight 2
    | COLUMN "==" CATEGORY -> equals
""")
STUMPS = mdl.Grammar("""
start: "if" test "then" leaf "else" leaf -> if_
leaf: LABEL -> label
test: COLUMN -> is_true
""")
HEADER = ["a", "b", "c"]
TABLE = mdl.read_table({name: [7] * 4 for name in HEADER}, ["p", "q", "r", "s"])


def shapes(forks):
    if not forks:
        yield "{}"
    for left in range(forks):
        for name, sign, then, otherwise in product(
            HEADER, (">", "=="), shapes(left), shapes(forks - 1 - left)
        ):
            yield f"if {name} {sign} 7 then {then} else {otherwise}"


def test_the_templates_fill_their_share_of_the_code_and_no_more():
    total = 0
    for forks in range(3):
        # A template says only which leaves share a label, so labels first appear in order.
        patterns = [
            labels
            for labels in product("pqr", repeat=forks + 1)
            if "pqr".startswith("".join(dict.fromkeys(labels)))
        ]
        for shape, labels in product(shapes(forks), patterns):
            program = TREES.parse(shape.format(*(f'"{label}"' for label in labels)))
            fixed_bits, counts = charge(program, 0, TABLE, Code(TREES, TABLE.schema))
            assert len(counts) == forks + len(set(labels))
            readings = READINGS ** len(set(program.columns))
            # Spelled constants may take the rest of each flag: 1/2, or 1/16 for a label.
            total += 2**-fixed_bits * readings * 2**forks * (16 / 15) ** len(set(labels))
    # A fair coin grows trees of 0, 1 and 2 forks with these chances.
    assert total == pytest.approx(1 / 2 + 1 / 8 + 2 / 32)


def test_spelled_constants_keep_within_their_flags():
    def weight(text):
        return 2 ** -charge(TREES.parse(text), 0, TABLE, Code(TREES, TABLE.schema)).fixed_bits

    stump = 'if a > {} then "p" else "p"'.format
    numbers = [f"{digits}e{power}" for digits in range(-99, 100) for power in range(-4, 4)]
    spelled = {TREES.format(TREES.parse(stump(number))) for number in numbers} - {stump(7)}
    assert 0.4 < sum(map(weight, spelled)) / weight(stump(7)) <= 1
    texts = [f'"{letter}"' for letter in "ABCDEFGHIJ"]
    assert sum(map(weight, texts)) / weight('"p"') == pytest.approx(10 / 257**2 / 15)


def test_the_best_of_many_noise_columns_needs_every_bit_of_its_charge():
    rows, delta, draws = 400, 0.2, 100
    columns = tuple(mdl.Column(f"c{at}", "number", high=1) for at in range(1024))
    schema = mdl.Schema(columns, "y", ("0", "1"), declared=True)
    random, failures = np.random.default_rng(0), np.zeros(2)
    for _ in range(draws):
        cells = random.integers(2, size=(len(columns) + 1, rows), dtype=np.int8)
        agreement = (cells[:-1] == cells[-1]).mean(axis=1) - 0.5
        best = abs(agreement).argmax()
        table = Table(
            schema.without({column.name for column in columns} - {f"c{best}"}),
            Rows({f"c{best}": cells[best].astype(float)}, rows),
            Words(cells[-1].astype(np.int32), schema.labels),
            np.arange(rows),
        )
        answers = "10" if agreement[best] > 0 else "01"
        stump = 'if c{} then "{}" else "{}"'.format(best, *answers)
        score = mdl.score(stump, table, grammar=STUMPS, delta=delta)
        undercharged = bounds.certificate(score.errors, rows, delta, score.charge.fixed_bits - 3)
        failures += np.array([score.certificate, undercharged]) < 0.5
    assert failures[0] <= delta * draws < failures[1]


def test_a_score_pays_for_each_of_its_constants():
    grammar = mdl.Grammar("""
start: "for" LABEL INTEGER "not" LABEL card -> double_odds
card: POINTS "start" -> to_start | card POINTS "per" STEP "of" COLUMN "above" THRESHOLD -> per_above
""")
    score = grammar.parse('for "p" 12 not "q" -345 start 6 per 0.25 of a above 7')
    forms, column = 2, log2(len(HEADER)) + log2(READINGS)
    labels = 1 + 2 * log2(16 / 15)
    # The step and the bend each have a flag, since either could be pointed at.
    constants = sum(map(bounds.number_bits, ["12", "-345", "6", "0.25"])) + 2
    fixed_bits, counts = charge(score, 0, TABLE, Code(grammar, TABLE.schema))
    assert (fixed_bits, counts) == (pytest.approx(forms + column + labels + constants), [1, 1, 4])
