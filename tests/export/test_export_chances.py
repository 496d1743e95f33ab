"""Scores, chances and cut-offs, run for real, agree with `predict` and `predict_proba`."""

import re
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from random import Random

import numpy as np
import pytest
from awkward import (
    KINDS,
    LABELS,
    REALS,
    SCHEMA,
    TARGETS,
    WHOLES,
    Programs,
    Scores,
    compiled,
    connect,
    out_of_range,
    random_records,
    select,
)
from given_models import model_of, model_on

from mdl import MdlError
from mdl.export import export, report
from mdl.export.dialects import DIALECTS
from mdl.language.tokens import spell
from mdl.reading.sources import read_rows, read_table

HEADING = 'Points for "y"; every 2 points double the odds against "n": '


@contextmanager
def runner(target, records):
    if target == "python":
        yield lambda model, **asked: [*map(compiled(export(model, "python", **asked)), records)]
        return
    with connect(target, records) as database:
        yield partial(exported, database, target)


def exported(database, dialect, model, **asked):
    return select(database, export(model, "sql", dialect, **asked))


def check(run, model, rows, random):
    assert run(model) == model.predict(rows).tolist()
    at = random.randrange(len(model.labels))
    label, chances = model.labels[at], model.predict_proba(rows)[:, at]
    assert run(model, probability=label) == pytest.approx(chances, rel=1e-9, abs=1e-300)
    if len(model.labels) == 2:
        cutoff = {label: random.choice([0.2, 0.5, *(p for p in chances[:9] if 0 < p < 1)])}
        assert run(model, cutoff=cutoff) == model.predict(rows, cutoff=cutoff).tolist()


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("labels", [LABELS[:2], LABELS], ids=["two", "many"])
def test_random_scores_and_rules_on_random_rows(target, labels):
    random, schema = Random(0), replace(SCHEMA, labels=tuple(sorted(labels)))
    # Beyond 2^53 a sum of points depends on its order.
    records = random_records(random, 120, reals=REALS[:-1])
    records = [{k: 8 if v in WHOLES[-3:] else v for k, v in r.items()} for r in records]
    rows = read_rows(records, schema, list(records[0]))
    programs = [Scores(seed, labels).score() for seed in range(40)]
    programs += [Programs(seed).answer() for seed in range(10)]
    with runner(target, records) as run:
        for program in programs:
            check(run, model_on(program, schema, random), rows, random)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_columns_of_the_narrow_types_give_the_same(dialect):
    random, schema = Random(1), replace(SCHEMA, labels=tuple(sorted(LABELS[:2])))
    records = random_records(random, 120, reals=[-2.5, 0.0, 0.1, 0.2, 0.3, 0.7, 1.0, 3.5, 999.99])
    records = [{k: 32767 if v in WHOLES[-3:] else v for k, v in r.items()} for r in records]
    rows = read_rows(records, schema, list(records[0]))
    programs = [Scores(seed, LABELS[:2]).score() for seed in range(40, 60)]
    programs += [Programs(seed).answer() for seed in range(10, 50)]
    types = {"whole": "SMALLINT", "number": "DECIMAL(5, 2)", "flag": "SMALLINT"}
    types |= {"date": "TIMESTAMP", "category": "VARCHAR(30)", "text": "VARCHAR(30)"}
    with connect(dialect, records) as database:
        for kind, held in types.items():
            for name in map(DIALECTS[dialect].identifier, KINDS[kind]):
                database.execute(f"ALTER TABLE t ALTER {name} TYPE {held}")
        for program in programs:
            model = model_on(program, schema, random)
            check(partial(exported, database, dialect), model, rows, random)


def card(text, cells, labels="yn"):
    table = read_table({"a": [0.5, None, *range(len(labels))]}, [*labels[:2], *labels])
    return model_of(table, {"two-part": HEADING + text}, "scorecard"), [{"a": a} for a in cells]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("terms", "cells", "points"),
    [
        ("+1 per 0.1 of a", [0.3, 0.7, 0.29, -0.3, -0.31, None], [3, 7, 2, -3, -4, 0]),
        ("-2 per 3 of a above 1", [4.0, 3.9, -9, None], [-2, 0, 0, 0]),
        ("+1 per 2 of a up to 4", [9.0, 4, 3, -1, None], [2, 2, 1, -1, 0]),
        ("+1 per doubling of a from 0.1", [0.8, 0.79, 0.1, 0, -5, None], [3, 2, 0, 0, 0, 0]),
        ("+3 if a is missing, +1 if not a > 0", [1.0, 0, None], [0, 1, 4]),
        ("+1 per 1 of a", [1e5, -1e5, 1e300, -1e300], [np.inf, -np.inf] * 2),
        ("+4 per 0.5 of a", [1.5e308, -1.5e308, 8e307], [np.inf, -np.inf, np.inf]),
        ("+1 per doubling of a from 0.5", [1.5e308], [np.inf]),
    ],
)
def test_known_points(target, terms, cells, points):
    model, records = card(f"0 to start, {terms}", cells)
    chances = 1 / (1 + np.exp2(-np.array(points) / 2))
    assert model.predict_proba(records)[:, 1] == pytest.approx(chances)
    limit = out_of_range(target) if 1.5e308 in cells else nullcontext()
    with runner(target, records) as run, limit:
        assert run(model, probability="y") == pytest.approx(chances)
        assert run(model) == ["y" if n > 0 else "n" for n in points]
        assert run(model, cutoff={"y": 1 / 3}) == ["y" if n >= -2 else "n" for n in points]


@pytest.mark.parametrize("target", TARGETS)
def test_words_are_the_same_everywhere(target):
    words = [
        "ok",
        "\u00c9t\u00e9",
        "\u0431\u043e\u043b\u044c",
        "no-go",
        "c++",
        "[a]*?",
        "a.b",
        "^\\",
        "\u00df",
    ]
    frames = [
        "{}",
        "x {}.",
        "({})",
        "x{}",
        "{}1",
        "\u00e9{}",
        "\u2014{}\u2026",
        "_{}\n",
        "\u4e2d{}",
    ]
    cases = (str, str.upper, str.lower, lambda word: word.replace(".", "x"))
    texts = [frame.format(case(word)) for word in words for frame in frames for case in cases]
    table = read_table({"t": texts}, ["y", "n"] * (len(texts) // 2))
    records = [{"t": text} for text in [*texts, None]]
    with runner(target, records) as run:
        for word in words:
            text = f"{HEADING}-1 to start, +2 if t has word {spell(word)}"
            model = model_of(table, {"two-part": text}, "scorecard")
            answers = model.predict(records).tolist()
            assert run(model) == answers
            assert 10 <= answers.count("y") <= 20


def test_more_labels_than_sqlite_lets_a_function_take():
    labels = ["y", "n", *(f"k{n}" for n in range(130))]
    others = "".join(
        f'; Points for "k{n}": {-n * n} to start, +{2 * n} per 1 of a' for n in range(130)
    )
    model, records = card(f"0 to start{others}", [0, 7, 129], labels)
    with runner("sqlite", records) as run:
        assert run(model) == ["n", "k7", "k129"]


def test_a_score_is_drawn_and_reported():
    model, _ = card("if a > 0.7 then -1 to start, +2 per 1 of a else +3 to start", [])
    drawn = export(model, "mermaid").replace("\N{WORD JOINER}", "").replace("\xa0", " ")
    heading, test, then, otherwise = re.sub(" +<", "<", drawn).splitlines()[2:6]
    assert "every 2 points double the odds" in heading
    assert test == '    n0 --> n1["a #gt; 0.7"]'
    assert then.startswith('    n1 -->|yes| n2["-1 to start<br/>+2 per 1 of a<br/>1 row')
    assert otherwise.startswith('    n1 -->|no| n3["+3 to start<br/>3 rows')
    assert ">log loss</text>" in report(model, {"a": [0, 1]}, ["n", "y"])


@pytest.mark.parametrize(
    ("to", "asked", "message"),
    [
        ("mermaid", {"probability": "y"}, "only SQL and Python can give a probability"),
        ("sql", {"probability": "yy"}, "no label 'yy'; did you mean 'y'"),
        ("sql", {"probability": "y", "cutoff": {"y": 0.1}}, "not both"),
        ("sql", {"cutoff": {"y": 10}}, "above 0 and below 1"),
        ("sql", {"cutoff": 0.1}, "map one label to a chance"),
    ],
)
def test_what_cannot_apply_is_refused(to, asked, message):
    with pytest.raises(MdlError, match=message):
        export(card("0 to start", [])[0], to, **asked)
