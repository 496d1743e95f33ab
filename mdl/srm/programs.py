"""What the families of programs share: a table with its code, and a program as a classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mdl.coding.code import Code
from mdl.coding.notices import grammar_notices
from mdl.coding.sorts import Columns
from mdl.data.amounts import Amounts
from mdl.data.features import seen_as
from mdl.data.files import FileOptions
from mdl.data.identifiers import one_row_of_each_group
from mdl.data.memory import label_values
from mdl.data.notices import notify
from mdl.data.schema import FIELD
from mdl.data.table import Table
from mdl.errors import MdlError
from mdl.families import search
from mdl.language.evaluate import answer, mistakes
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.reading.sources import Source, read_rows, read_table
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
        cls,
        X: Any,
        y: Any,
        grammar: Grammar | str | Path,
        encoding: str | None,
        sheet: str | None,
        labels: Sequence[Any] | None = None,
    ) -> tuple[Self, Table]:
        table = one_row_of_each_group(read_table(X, y, encoding=encoding, sheet=sheet))
        return cls._of(table, grammar, labels)

    @classmethod
    def of_domain(
        cls,
        X: Any,
        grammar: Grammar | str | Path,
        encoding: str | None,
        sheet: str | None,
        labels: Sequence[Any],
    ) -> tuple[Self, Table]:
        """Rows without labels. A table needs some, so all get the first."""
        source = Source(X, file=FileOptions(encoding, sheet)).kept_open()
        if isinstance(source.X, Table):
            return cls._of(source.X, grammar, labels)
        size = len(source.X.load([0])[0])
        source = source._replace(y=[*labels][:1] * size, amounts=Amounts(independent=True))
        return cls._of(source.table(), grammar, labels)

    @classmethod
    def _of(
        cls, table: Table, grammar: Grammar | str | Path, labels: Sequence[Any] | None
    ) -> tuple[Self, Table]:
        schema, values = table.schema, table.label_values
        if labels is not None:
            values = label_values(labels)
            if unlisted := sorted({*table.labels.values} - {*values}):
                raise MdlError(f"some rows have the label {unlisted[0]!r}, which labels lacks")
            schema = replace(schema, labels=tuple(sorted(values)))
        code = Code(Grammar.load(grammar), schema)
        notify(*grammar_notices(code))
        return cls(code, values), replace(seen_as(table, code.schema), schema=code.schema)

    def usable_columns(self) -> list[str]:
        """Those that some program can name."""
        slots = (s for own in self.code.options.values() for option in own for s in option.slots)
        names = (name for slot in slots if isinstance(slot, Columns) for name in slot.names)
        return sorted({name.partition(FIELD)[0] for name in names})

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


@dataclass(frozen=True, eq=False, repr=False)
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

    def __repr__(self) -> str:
        return self.language.code.grammar.format(self.tree)
