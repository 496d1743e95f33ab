"""The rule search beside greedy trees: on many labels, long programs and wide tables.

Each of TABLES is a *.csv.gz whose target is the last column. A stratified quarter is held out.
"""

import argparse
import logging
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

import mdl
from mdl.coding.code import Code
from mdl.language.evaluate import mistakes
from mdl.language.grammar import Grammar
from mdl.language.program import IF, ColumnRef, Label, Program
from mdl.precompile import compile_all
from mdl.reading.sources import read_table
from mdl.rules.search import RuleSearch
from mdl.rules.task import RuleTask
from mdl.rules.workers import Workers
from mdl.search import run
from mdl.search.ladder import cheapest_cut, cut_code
from mdl.search.layout import Layout
from mdl.search.objectives import Objectives
from mdl.search.settings import Settings

CRITERIA = ("gini", "entropy")


def split(path):
    X = pd.read_csv(path)
    y = np.unique(X.pop(X.columns[-1]), return_inverse=True)[1]
    return train_test_split(X, y, test_size=0.25, stratify=y, random_state=0)


def timed(X, y):
    began = time.process_time()
    # The test rows are drawn one by one, so no learner is asked to allow for groups.
    model = mdl.learn(X, y, threads=1, independent=True)
    return model, time.process_time() - began


def one_hot(X, schema):
    """The cells that CART gets, and the column and category of each of its inputs."""
    inputs = [(c.name, category) for c in schema.columns for category in c.categories or [None]]
    cells = [X[name] if which is None else X[name].astype(str) == which for name, which in inputs]
    return np.column_stack(cells).astype(float), inputs


def as_program(cart, cells, inputs, schema):
    """With the cheapest thresholds that split alike, and no split that changes no answer."""
    tree, reached = cart.tree_, cart.decision_path(cells).tocsc()

    def written(node):
        left, right = tree.children_left[node], tree.children_right[node]
        if left < 0:
            return Program("label", (Label(str(cart.classes_[tree.value[node].argmax()])),))
        low, high = written(left), written(right)
        if low == high:
            return low
        name, category = inputs[tree.feature[node]]
        column = Program("column", (ColumnRef(name),))
        if category is not None:
            return Program(IF, (Program("equals", (column, category)), high, low))
        below, above = (cells[reached[:, n].indices, tree.feature[node]] for n in (left, right))
        _, cut = cheapest_cut(cut_code(schema, column)[0], below.max(), above.min())
        return Program(IF, (Program("at_most", (column, cut)), low, high))

    return written(0)


def against_cart(path):
    """Prints a table's row. Returns in what way one of CART's trees beats us there, if one does."""
    X, X_test, y, y_test = split(path)
    model, seconds = timed(X, y)
    table = read_table(X, y)
    code = Code(model.grammar, table.schema)
    sizes = np.bincount(y).tolist()
    objectives = Objectives(sizes, [1] * len(sizes), Settings.delta, None)
    cells, inputs = one_hot(X, table.schema)
    values, beaten, accuracies = [], 0, [np.mean(model.predict(X_test) == y_test)]
    for criterion in CRITERIA:
        cart = DecisionTreeClassifier(criterion=criterion, random_state=0)
        for leaves in 2 ** np.arange(1, 9):
            cart.set_params(max_leaf_nodes=leaves).fit(cells, y)
            program = as_program(cart, cells, inputs, table.schema)
            bits, errors = code.bits(program), mistakes(program, table, code.grammar).sum()
            assert errors == np.sum(cart.predict(cells) != y)
            values.append(objectives.value("two-part", errors, bits))
            ours = min(point.errors for point in model.frontier if point.bits <= bits)
            beaten += bits < model.bits and errors < ours
        cart.set_params(max_leaf_nodes=max(model.tests + 1, 2)).fit(cells, y)
        accuracies.append(cart.score(one_hot(X_test, table.schema)[0], y_test))
    shown = " | ".join(f"{100 * accuracy:.1f}" for accuracy in accuracies)
    name = path.name.split(".")[0]
    print(f"| {name} | {len(sizes)} | {model.tests} | {shown} | {seconds:.1f} |", flush=True)
    if min(values) < model.value or beaten:
        return f"{name} (value {min(values):.0f} against {model.value:.0f}; fewer errors: {beaten})"
    return None


def tables(options):
    print("| table | labels | tests | ours, % | CART by Gini, % | by entropy, % | s |")
    print("|---|" + "--:|" * 6)
    losses = [loss for path in options.tables if (loss := against_cart(path))]
    print(f"\nTables on which one of CART's trees beats ours: {', '.join(losses) or 'none'}.")


def labels(_):
    random = np.random.default_rng(0)
    y = random.integers(200, size=4000)
    order = random.permutation(200)[y]
    kinds = {
        "a whole number": order,
        "a decimal": (0.37 * (order + 0.9 * random.random(len(y)))).round(3),
        "a category": np.char.add("k", order.astype(str)),
    }
    print("| 200 labels given by | errors | tests | s |\n|---|--:|--:|--:|")
    for kind, cells in kinds.items():
        X = pd.DataFrame(random.random((len(y), 5)).round(3)).add_prefix("c").assign(key=cells)
        model, seconds = timed(X, y)
        print(f"| {kind} | {model.errors} | {model.tests} | {seconds:.1f} |", flush=True)


PLANTED = {
    "c7 > 0.5": lambda X: X.c7 > 0.5,
    "c7 > 0.3 and c400 <= 0.7": lambda X: (X.c7 > 0.3) & (X.c400 <= 0.7),
    "c7 > c400": lambda X: X.c7 > X.c400,
}


def wide(options):
    print("| columns | planted | found | errors | s |\n|--:|---|---|--:|--:|")
    for columns in options.columns:
        X = pd.DataFrame(np.random.default_rng(0).random((200, columns)).round(3)).add_prefix("c")
        for text, law in PLANTED.items():
            model, seconds = timed(X, law(X))
            found = f"`{model.program}` | {model.errors} | {seconds:.1f}"
            print(f"| {columns:,} | `{text}` | {found} |", flush=True)


def threads(options):
    X, _, y, _ = split(options.table)
    table = read_table(X, y)
    code = Code(Grammar.load("classifier"), table.schema)
    print("| threads | counted work, billions | value |\n|--:|--:|--:|")
    for count in (1, 2, 2, 1):  # In this order, a drift in the machine's speed cancels.
        settings = Settings(time_limit=options.time, threads=count)
        with run.started(table, settings, None) as (budget, _):
            task = RuleTask(Layout.of(table), code, settings)
            RuleSearch(task, budget, Workers(settings, budget)).run()
        print(f"| {count} | {budget.spent / 1e9:.1f} | {task.frontier.least('two-part'):.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    parts = {}
    for part in (tables, labels, wide, threads):
        parts[part] = commands.add_parser(part.__name__)
        parts[part].set_defaults(run=part)
    parts[tables].add_argument("tables", type=Path, nargs="+", metavar="TABLES")
    parts[wide].add_argument("--columns", type=int, nargs="+", default=[5000, 50_000])
    parts[threads].add_argument("table", type=Path)
    parts[threads].add_argument("--time", type=float, default=15)
    options = parser.parse_args()
    logging.disable()
    compile_all()
    options.run(options)


if __name__ == "__main__":
    main()
