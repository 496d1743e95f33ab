"""Distributions on finitely many rows, so that any classifier's true risk is a finite sum."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdl.data.schema import Schema
from mdl.data.table import Rows, Table
from mdl.language.evaluate import evaluate
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.reading.sources import read_rows, read_table

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Population:
    inputs: dict[str, NDArray[Any]]
    labels: tuple[str, ...]
    """Sorted."""
    joint: Floats
    """The probability of each pair of row and label."""

    @cached_property
    def schema(self) -> Schema:
        """Owes nothing to any sample, so it may be declared."""
        schema = read_table(self.inputs, [self.labels[0]] * len(self.joint)).schema
        return replace(schema, labels=self.labels, declared=True)

    def draw(self, random: np.random.Generator, m: int, declared: bool) -> Table:
        pairs = random.choice(self.joint.size, m, p=self.joint.ravel())
        rows, labels = np.divmod(pairs, len(self.labels))
        inputs = {name: cells[rows] for name, cells in self.inputs.items()}
        schema = self.schema if declared else None
        return read_table(inputs, np.array(self.labels)[labels], schema=schema)

    def rows(self, schema: Schema) -> Rows:
        return read_rows(self.inputs, schema, list(self.inputs))

    def class_risks(self, answers: NDArray[Any]) -> Floats:
        """The error rate within each label, given an answer for every row."""
        wrong = answers.astype(str)[:, None] != np.array(self.labels)
        return np.asarray((self.joint * wrong).sum(axis=0) / self.joint.sum(axis=0))

    def risk(self, answers: NDArray[Any]) -> float:
        return float(self.class_risks(answers) @ self.joint.sum(axis=0))

    def log_loss(self, probabilities: Floats) -> float:
        return float(-(self.joint * np.log(probabilities)).sum())

    def answers(self, tree: Program, schema: Schema, grammar: Grammar) -> NDArray[Any]:
        rows = read_rows(self.inputs, schema, tree.columns)
        return np.array(evaluate(tree, rows, grammar).tolist())


def _two_labels(inputs: dict[str, NDArray[Any]], chance: Floats, shares: Floats) -> Population:
    joint = np.column_stack([1 - chance, chance]) * shares[:, None]
    return Population(inputs, ("no", "yes"), joint / joint.sum())


def _grid(**axes: range) -> dict[str, NDArray[Any]]:
    return dict(zip(axes, np.array(list(product(*axes.values()))).T, strict=True))


def noisy_rule() -> Population:
    """A conjunction of two thresholds, with a tenth of the labels flipped."""
    inputs = _grid(a=range(50), b=range(50))
    rule = (inputs["a"] > 12) & (inputs["b"] <= 30)
    return _two_labels(inputs, np.where(rule, 0.9, 0.1), np.ones(len(rule)))


def pure_noise() -> Population:
    inputs = _grid(a=range(15), b=range(15), c=range(15))
    return _two_labels(inputs, np.full(15**3, 0.5), np.ones(15**3))


def rare_categories() -> Population:
    """Each of 500 towns has its own label, and most are too rare to be in a sample."""
    ranks = np.arange(1, 501)
    towns = np.array([f"town{rank}" for rank in ranks])
    return _two_labels({"town": towns}, (ranks % 2).astype(float), 1 / ranks)


def rare_labels() -> Population:
    """So many labels that they seldom repeat: no program can be right on new rows."""
    labels = tuple(f"label{number:04}" for number in range(5000))
    return Population({"a": np.arange(20)}, labels, np.full((20, 5000), 1e-5))
