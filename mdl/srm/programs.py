"""What the families of programs share: a table with its code, and a program as a classifier."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mdl.coding.code import Code
from mdl.data.memory import label_values, rows_from, table_from
from mdl.data.table import Rows, Table
from mdl.errors import DataError
from mdl.language.evaluate import mistakes
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.model.scoring import answer
from mdl.search.outcome import Outcome
from mdl.search.settings import Settings
from mdl.srm.classes import Fit


@dataclass(frozen=True, eq=False)
class Language:
    """A grammar's programs over one schema."""

    code: Code
    own_labels: Mapping[str, object]
    """The user's own value for the text of a label."""

    @classmethod
    def read(cls, X: Any, y: Any, grammar: Grammar | str | Path) -> tuple[Self, Table]:
        if isinstance(X, Table) != (y is None):
            raise DataError("give either a table, which brings its own labels, or X and y")
        table, own_labels = (X, {}) if y is None else (table_from(X, y), label_values(y))
        return cls(Code(Grammar.load(grammar), table.schema), own_labels), table

    def rows(self, X: Any, columns: list[str]) -> Rows:
        return X if isinstance(X, Rows) else rows_from(X, self.code.schema, columns)

    def labels(self, texts: tuple[str, ...]) -> NDArray[Any]:
        return np.array([self.own_labels.get(text, text) for text in texts])

    def search(self, table: Table, settings: Settings) -> Outcome:
        from mdl.search.run import search

        outcome = search(table, self.code, settings)
        # The search absorbs Ctrl-C, and the selector would go on to the next class.
        if outcome.stopped == "interrupt":
            raise KeyboardInterrupt
        return outcome

    def fit(self, tree: Program, table: Table, exact: bool) -> Fit["Classifier"]:
        loss = float(mistakes(tree, table, self.code.grammar).mean())
        return Fit(Classifier(tree, self), loss, exact)


@dataclass(frozen=True, eq=False)
class Classifier:
    tree: Program
    language: Language

    def predict(self, X: Any) -> NDArray[Any]:
        rows = self.language.rows(X, self.tree.columns)
        _, answers = answer(self.tree, rows, self.language.code.grammar)
        return self.language.labels(answers.values)[answers.codes]

    def __str__(self) -> str:
        return self.language.code.grammar.format(self.tree)
