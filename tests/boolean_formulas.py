"""The bank's shortest formula of every Boolean function."""

import re
from itertools import product

import numpy as np

from mdl import Grammar, read_table
from mdl.coding.code import Code
from mdl.rules.task import RuleTask
from mdl.search.bank.bank import Bank
from mdl.search.layout import Layout
from mdl.search.settings import Settings

WITH_XOR = Grammar.load("boolean")
AND_OR = Grammar(re.sub(r".*-> xor\n", "", WITH_XOR.source), name="and-or")


def truth_table(inputs):
    return np.array(list(product((0, 1), repeat=inputs)))


def all_formulas(grammar, inputs):
    rows = truth_table(inputs)
    table = read_table(rows, rows[:, 0])
    code = Code(grammar, table.schema)
    task = RuleTask(Layout.of(table), code, Settings())
    bank = Bank(task, 1 << 28)
    sort = next(option for option in code.options[code.start] if option.op == "if_").slots[0]
    kept = bank.conditions(sort)
    while len(kept) < 2 ** len(rows) and not bank.limits.is_closed(sort):
        for _ in bank.build(sort, kept.built + 1):
            pass
    return kept, sort
