"""A table full of what translations get wrong, random programs over it, and databases."""

import sqlite3
from contextlib import closing, contextmanager, nullcontext
from datetime import date
from decimal import Decimal
from random import Random

import duckdb
import postgres
import pyarrow as pa
import pytest

from mdl.data.schema import Column, Schema
from mdl.export.python import to_python
from mdl.export.sql import to_sql
from mdl.language.evaluate import evaluate
from mdl.language.grammar import Grammar
from mdl.language.program import ColumnRef, Label, Program
from mdl.reading.sources import read_rows

_FLAGS = '\n    | "on" COLUMN -> is_true\n    | "off" COLUMN -> is_false'
_TEST = '?test: "(" condition ")"'
_WORD = '\n    | value "has" "word" TEXT -> has_word'
GRAMMAR, POINTS = (
    Grammar(Grammar.load(name).source.replace(_TEST, _TEST + _FLAGS + more))
    for name, more in (("classifier", _WORD), ("scorecard", ""))
)
TARGETS = ["sqlite", "duckdb", "postgres", "python"]
LABELS = (
    "it's",
    'a "b"',
    "back\\",
    "two\nlines",
    "é😀",
    "'); DROP TABLE t; --",
    "{0}%s",
    "\x1b[0m",
)
WORDS = ["a", "A", "a%", "a_", "aaa", "aaaa", "abab", "é", "É", "😀é", "0042", "NULL", *LABELS]
WHOLES = [-7, -3, -1, 0, 0, 1, 2, 3, 7, 2**31 - 1, 2**52 + 1, -(2**52) - 3]
REALS = [-2.5, -0.0, 0.1, 0.2, 0.3, 0.1 + 0.2, 1 / 3, 1.0, 2.0, 3.5, 1e-7, 1e22]
EXTREMES = [1.5e308, -1.5e308, 1e200, 1e-200]
DAYS = [date(1969, 12, 31), date(2020, 2, 28), date(2020, 2, 29), date(2020, 3, 1)]

KINDS = {
    "whole": ["select", 'say "n"'],
    "number": ["größe {0}", "back`tick\\"],
    "flag": ["false"],
    "date": ["first\nday", "it's"],
    "category": ["order by", "row"],
    "truth": ["true", "ok?"],
    "text": ["text", "%s; --"],
}
_COLUMNS = {
    "whole": {"kind": "number"},
    "number": {"kind": "number", "decimals": 17},
    "flag": {"kind": "number", "high": 1},
    "truth": {"kind": "category", "reading": "true-false"},
}
SCHEMA = Schema(
    tuple(
        Column(name, **_COLUMNS.get(kind, {"kind": kind}))
        for kind, names in KINDS.items()
        for name in names
    ),
    "target",
    tuple(sorted(LABELS)),
)


def random_records(random, count, reals):
    pools = {"whole": WHOLES, "number": reals, "flag": [0, 1], "date": DAYS, "truth": [False, True]}
    return [
        {
            name: random.choice(pools.get(kind, [*WORDS, ""])) if random.random() < 0.85 else None
            for kind, names in KINDS.items()
            for name in names
        }
        for _ in range(count)
    ]


class Programs:
    """Constants come from the pools of the cells, so that rows often lie on a threshold."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.pick = self.random.choice

    def answer(self, depth=2):
        if depth <= 0:
            return Program("label", (Label(self.pick(LABELS)),))
        branches = [self.answer(depth - self.pick([1, 2])) for _ in range(2)]
        return Program("if_", (self.truth(self.pick([0, 0, 1, 2, 3])), *branches))

    def truth(self, depth):
        if depth <= 0:
            return self.test()
        op = self.pick(["and_", "or_", "xor", "not_", "at_least_of", "exactly_of"])
        parts = (self.truth(depth - self.pick([1, 2])), self.truth(depth - self.pick([1, 2])))
        if op.endswith("_of"):
            tally = Program("two_votes", parts)
            tally = self.pick([tally, Program("more_votes", (self.test(), tally))])
            return Program(op, (Decimal(self.pick([1, 2, 3])), tally))
        return Program(op, parts[: 1 if op == "not_" else 2])

    def test(self):
        pick, column = self.pick, self.column
        cut = pick(["above", "at_most", "at_least", "below"])
        order = pick(["greater", "less_equal", "greater_equal", "less", "equal"])
        match = pick(["equals", "differs"])
        search = pick(["contains", "starts_with", "ends_with", "has_word"])
        op, *args = pick(
            [
                (cut, self.number(pick([0, 1, 2, 3])), self.constant([*REALS, *WHOLES])),
                (cut, self.number(pick([1, 2])), self.constant([0, 1, 0.3, 1e200])),
                (cut, column("date"), pick(DAYS)),
                (order, self.number(pick([0, 1, 2])), self.number(pick([0, 1]))),
                (order, column("date"), column("date")),
                ("equal", column("category", "text", "truth"), column("category", "text", "truth")),
                (match, self.whole(pick([0, 1, 2])), self.constant([0, 1, 2])),
                (match, column("category", "text"), pick([*WORDS, ""])),
                (match, column("whole", "category", "text"), pick(["1", Decimal(42)])),
                (match, column("truth"), pick(["true", "false"])),
                ("one_of", column("whole"), (Decimal(-3), Decimal(0), Decimal(7))),
                ("one_of", column("category", "text"), (pick(["", "a"]), pick(WORDS))),
                ("missing", column(*KINDS)),
                (pick(["is_true", "is_false"]), column("flag", "truth").args[0]),
                (search, column("text"), self.piece()),
            ]
        )
        return Program(op, tuple(args))

    def number(self, depth):
        if depth <= 0:
            return self.column("number", "whole")
        op = self.pick(["add", "subtract", "multiply", "divide", "divide", "scale", "abs", "whole"])
        if op == "whole":
            return self.whole(depth)
        right = self.constant([-0.1, 0, 3, 2**40]) if op == "scale" else self.number(depth - 1)
        return Program(op, (self.number(depth - 1), right)[: 1 if op == "abs" else 2])

    def whole(self, depth):
        if depth <= 0:
            return self.column("whole")
        op, *args = self.pick(
            [
                (self.pick(["add", "subtract", "multiply"]), *map(self.whole, [depth - 1] * 2)),
                ("mod", self.whole(depth - 1), self.constant([1, 2, 3, 7, 2**52])),
                ("abs", self.whole(depth - 1)),
                ("subtract", self.column("date"), self.column("date")),
                ("length", self.column("text")),
                ("count", self.column("text"), self.piece()),
            ]
        )
        return Program(op, tuple(args))

    def column(self, *kinds):
        return Program("column", (ColumnRef(self.pick(KINDS[self.pick(kinds)])),))

    def constant(self, pool):
        return Decimal(repr(self.pick(pool)))

    def piece(self):
        return self.pick(["a", "A", "aa", "ab", "%", "_", "'", "\\", "\n", "é", "😀"])


class Scores(Programs):
    """Small points make ties common, and the cells often lie exactly on a step."""

    def __init__(self, seed, labels):
        super().__init__(seed)
        self.labels = labels

    def score(self):
        first, against = map(Label, self.random.sample(self.labels, 2))
        doubling = self.constant([1, 2, 3, 20])
        body = self.answer(self.pick([0, 1, 2]))
        if self.random.random() < 0.7:
            return Program("double_odds", (first, doubling, against, body))
        scale = self.constant([1, 2, 50]), self.constant([0, 3, 5])
        return Program("scaled_odds", (first, doubling, against, *scale, body))

    def answer(self, depth=2):
        if depth > 0:
            return super().answer(depth)
        cards = self.card()
        for _ in range(self.pick([0, 1, 3])):
            other = Program("points_for", (Label(self.pick(self.labels)), self.card()))
            cards = Program("add_points", (cards, other))
        return cards

    def card(self):
        card = Program("to_start", (self.points(),))
        for _ in range(self.pick([0, 1, 2, 3])):
            column = self.column("number", "whole").args[0]
            step, bend = self.constant([0.1, 0.3, 0.5, 1, 2, 7]), self.constant([-3, 0, 0.1, 2])
            anchor = self.constant([-1, 0.2, 1])
            op, *args = self.pick(
                [
                    ("points_if", self.truth(self.pick([0, 1]))),
                    ("per", column, step),
                    (self.pick(["per_above", "per_up_to"]), column, step, bend),
                    (self.pick(["per_below", "per_around"]), column, step, bend),
                    (f"per_around_{self.pick(['down', 'up'])}_to", column, step, anchor, bend),
                    (self.pick(["per_doubling", "per_doubling_around"]), column, step),
                    ("per_doubling_down_to", column, step, self.constant([0.1, 0.25, 1])),
                ]
            )
            card = Program(op, (card, self.points(), *args))
        return card

    def points(self):
        return self.constant([0, *[-2, -1, 1, 2] * 4, 5000, 2**30, -(2**30)])


def expected(program, records, schema=SCHEMA):
    rows = read_rows(records, schema, [column.name for column in schema.columns])
    return evaluate(program, rows, GRAMMAR).tolist()


@contextmanager
def runner(target, records, schema=SCHEMA):
    """A function from a program to what its export answers on the records."""
    if target == "python":
        yield lambda program: [*map(compiled(to_python(program, schema, GRAMMAR)), records)]
        return
    with connect(target, records) as database:
        yield lambda program: select(database, to_sql(program, schema, GRAMMAR, target))


def out_of_range(target):
    """Postgres stops at a number beyond its range, where the others must answer."""
    return pytest.raises(Exception, match="out of range") if target == "postgres" else nullcontext()


def compiled(source):
    names = {}
    exec(source, names)
    assert set(names) == {"__builtins__", "predict"}
    return names["predict"]


def connect(dialect, records):
    if dialect == "postgres":
        return postgres.table(pa.Table.from_pylist(records))
    if dialect == "duckdb":
        database = duckdb.connect(config={"threads": 1})
        database.from_arrow(pa.Table.from_pylist(records)).create("t")
        return closing(database)
    database = sqlite3.connect(":memory:")
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in records[0])
    database.execute(f"CREATE TABLE t ({names})")
    rows = [[str(c) if isinstance(c, date) else c for c in record.values()] for record in records]
    database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(records[0]))})", rows)
    return closing(database)


def select(database, expression):
    query = f"SELECT {expression} FROM t ORDER BY rowid"
    return [label for (label,) in database.execute(query).fetchall()]
