"""Small random tables with timestamps, stand-in codes, lists and records."""

from datetime import datetime, timedelta
from random import Random

import mdl
from mdl.coding.code import Code

STRUCTURED = mdl.Grammar.load("structured")


def flat_records(count, seed=0):
    random = Random(seed)

    def or_blank(cell):
        return None if random.random() < 0.08 else cell

    return [
        {
            "t": or_blank(datetime(1968, 1, 1) + timedelta(minutes=random.randrange(3_000_000))),
            "months": or_blank(random.choice([9999, -999, *range(12)])),
            "size": random.choice([9999, *range(1, 8)]),
        }
        for _ in range(count)
    ]


def nested_records(count, seed=0):
    random = Random(seed)

    def or_blank(cell):
        return None if random.random() < 0.08 else cell

    def some(item):
        return or_blank([item() for _ in range(random.randrange(4))])

    def load():
        return {"shape": random.choice(["disc", "cube"]), "n": or_blank(random.randrange(4))}

    def car():
        return {
            "price": or_blank(random.choice([0.1, 0.2, 0.3, 2.5, 9999])),
            "closed": or_blank(random.random() < 0.5),
            "built": or_blank(datetime(2020, 1, 1) + timedelta(hours=random.randrange(9000))),
            "maker": {"name": random.choice(["it's", 'a "b"', "é"])},
            "loads": some(load),
        }

    return [
        {
            "cars": some(car),
            "codes": some(lambda: or_blank(random.choice(["E11", "I10", "J45"]))),
            "sizes": some(lambda: random.randrange(5)),
            "home": or_blank({"town": random.choice(["Ayr", "Ely"]), "age": random.randrange(9)}),
        }
        for _ in range(count)
    ]


def coded(records):
    table = mdl.read_table(records, ["no", "yes"] * (len(records) // 2))
    return table, Code(STRUCTURED, table.schema)


def answers(condition, records):
    """Which rows meet the condition, as y and n."""
    text = f'if {condition} then "y" else "n"'
    labels = (["y", "n"] * len(records))[: len(records)]
    evaluation = mdl.score(text, records, labels, independent=True)
    rows = mdl.reading.sources.read_rows(records, evaluation.schema, evaluation.tree.columns)
    return "".join(evaluation.answers(rows)[1].tolist())
