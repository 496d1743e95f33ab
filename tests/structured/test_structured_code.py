"""Features and tests of lists in the code, the proofs, the certificate and the exports."""

import sqlite3
from itertools import product
from random import Random

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from brute_force import affordable_bits, plain_frontier
from nested_tables import STRUCTURED, coded, flat_records, nested_records
from strategies import random_expression

import mdl
from mdl.coding.certificate import charge
from mdl.coding.code import Code
from mdl.data.features import seen_as
from mdl.errors import ProgramError
from mdl.export.python import to_python
from mdl.export.sql import to_sql
from mdl.language.evaluate import evaluate
from mdl.language.program import LIST_TESTS


def programs(code, count):
    return [random_expression(code, code.start, Random(seed)) for seed in range(count)]


@pytest.mark.parametrize("records", [flat_records(60), nested_records(60)], ids=["flat", "nested"])
def test_round_trips_and_krafts_sum(records):
    table, code = coded(records)
    for program in programs(code, 200):
        assert code.decode(code.encode(program)) == program
        assert STRUCTURED.parse(STRUCTURED.format(program)) == program
    assert 0.5 < mdl.kraft_sum(mdl.count_programs(table.schema, 45, STRUCTURED)) <= 1
    listed = [*mdl.enumerate_programs(table.schema, 20, STRUCTURED)]
    assert len({*listed}) == sum(mdl.count_programs(table.schema, 20, STRUCTURED).values())


@pytest.mark.parametrize("seed", range(6))
def test_proofs_agree_with_brute_force(seed):
    random = Random(seed)

    def item():
        return {"a": random.choice("xy"), "n": random.randrange(3)}

    X = {"l": [[item() for _ in range(random.randrange(4))] for _ in range(24)]}
    counts = [sum(item["a"] == "x" and item["n"] >= seed % 2 for item in each) for each in X["l"]]
    table = mdl.read_table(X, [count > seed // 4 for count in counts], independent=True)
    code = Code(STRUCTURED, table.schema)
    most = affordable_bits(code, 10_000)
    points = plain_frontier(seen_as(table, code.schema), code, most)
    assert len(points) > 1
    for bits in {most, *(bits - less for bits, _ in points[1:] for less in (0, 1))}:
        model = mdl.learn(table, max_bits=bits, rate=1e-6)
        assert model.optimal
        assert (model.bits, model.errors) == [point for point in points if point[0] <= bits][-1]


@pytest.mark.parametrize(
    ("records", "target"),
    [
        *product([flat_records(80)], ["python", "duckdb", "sqlite"]),
        *product([nested_records(80)], ["python", "duckdb"]),
    ],
    ids=lambda each: each if isinstance(each, str) else "-".join(each[0]),
)
def test_exports_answer_as_the_evaluator_does(records, target):
    table, code = coded(records)
    rows, found = seen_as(table, code.schema).rows, programs(code, 150)
    if target == "sqlite":
        (database := sqlite3.connect(":memory:")).execute("CREATE TABLE t (t, months, size)")
        cells = [(r["t"] and str(r["t"]), r["months"], r["size"]) for r in records]
        database.executemany("INSERT INTO t VALUES (?, ?, ?)", cells)
    else:
        (database := duckdb.connect()).register("t", pa.Table.from_pylist(records))
    for program in found:
        if target == "python":
            exec(to_python(program, code.schema, STRUCTURED), names := {})
            given = [*map(names["predict"], records)]
        else:
            try:
                query = f"SELECT {to_sql(program, code.schema, STRUCTURED, target)} FROM t"
            except ProgramError:
                continue
            given = [each for (each,) in database.execute(query).fetchall()]
        assert given == evaluate(program, rows, STRUCTURED).tolist(), STRUCTURED.format(program)
    ops = {node.op for program in found for node in program.walk()}
    assert ops >= {*LIST_TESTS} or "cars" not in records[0]


def bill(condition, X):
    table = mdl.read_table(X, ["y", "n"] * (len(X[next(iter(X))]) // 2))
    code = Code(STRUCTURED, table.schema)
    program = STRUCTURED.parse(f'if {condition} then "y" else "n"')
    return charge(program, 0, seen_as(table, code.schema), code).fixed_bits


def test_the_certificate_pays_for_parts_codes_and_fields():
    numbers, days = [1, 2, 3, 4, 5, 6], [f"2024-01-0{n} 10:00" for n in range(1, 7)]
    plain = bill("a > 2.5", {"a": numbers})
    assert bill("hour of a > 2.5", {"a": days}) == pytest.approx(plain + 2)
    short, long = (bill("a > 2.5", {"a": [1, 2, 3, 4, n, n]}) for n in (999, 99999999))
    spelled = mdl.bounds.number_bits
    assert long - short == pytest.approx(spelled("99999999") - spelled("999"))
    assert short > plain + mdl.bounds.number_bits("999") + 4
    short, long = (
        bill(f"some a have ({name} > 2.5)", {"a": [[{name: n}] for n in numbers]})
        for name in ("n", "nnn")
    )
    assert long - short == pytest.approx(mdl.bounds.text_bits("nnn") - mdl.bounds.text_bits("n"))


def test_the_certificate_holds_where_fields_and_values_come_from_the_rows():
    """Each row has keys and values of its own, which a program could use to memorise its label."""
    for seed in range(2):
        random = np.random.default_rng(seed)
        y = random.random(300) < 0.5
        items = [[{f"k{seed}{at % 7}": f"v{at}"}] for at in range(300)]
        X = {"l": items, "codes": [[f"c{at}"] for at in range(300)]}
        some = " or ".join(f'codes has "c{at}"' for at in np.flatnonzero(y)[:150])
        memorised = mdl.score(f'if {some} then "True" else "False"', X, y, independent=True)
        assert memorised.errors < 30
        assert memorised.certificate >= 0.5
        assert mdl.learn(X, y, effort=0.05, rate=1e-5, independent=True).certificate >= 0.5
