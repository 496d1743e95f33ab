"""What the families of programs share: a table with its code, and a program as a classifier."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mdl.coding.code import Code
from mdl.data.features import seen_as
from mdl.data.files import FileOptions
from mdl.data.identifiers import one_row_of_each_group
from mdl.data.table import Table
from mdl.families import search
from mdl.language.evaluate import answer, mistakes
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.reading.sources import read_rows, read_table
from mdl.search.outcome import Outcome
from mdl.search.settings import Settings
from mdl.srm.classes import Fit


@dataclass(frozen=True, eq=False)
class Language:
    """A grammar's programs over one schema."""

    code: Code
    label_values: Mapping[str, object]
    """The user's own value for the text of a label."""

    @classmethod
    def read(
        cls, X: Any, y: Any, grammar: Grammar | str | Path, encoding: str | None, sheet: str | None
    ) -> tuple[Self, Table]:
        table = one_row_of_each_group(read_table(X, y, encoding=encoding, sheet=sheet))
        code = Code(Grammar.load(grammar), table.schema)
        return cls(code, table.label_values), replace(
            seen_as(table, code.schema), schema=code.schema
        )

    def labels(self, texts: tuple[str, ...]) -> NDArray[Any]:
        return np.array([self.label_values.get(text, text) for text in texts])

    def search(self, table: Table, settings: Settings) -> Outcome:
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

    def predict(
        self, X: Any, *, encoding: str | None = None, sheet: str | None = None
    ) -> NDArray[Any]:
        schema = self.language.code.schema
        rows = read_rows(X, schema, self.tree.columns, FileOptions(encoding, sheet))
        _, answers = answer(self.tree, rows, self.language.code.grammar)
        return self.language.labels(answers.values)[answers.codes]

    def __str__(self) -> str:
        return self.language.code.grammar.format(self.tree)
