"""Solomonoff induction, cut off at a length: the mixture of all of a grammar's short programs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdl.bounds.checks import at_least
from mdl.coding.census import Census, enumerate_programs
from mdl.coding.code import Code
from mdl.data.files import FileOptions
from mdl.data.table import Floats, Rows
from mdl.errors import MdlError
from mdl.language.evaluate import evaluate
from mdl.language.grammar import Grammar
from mdl.reading.sources import read_rows
from mdl.srm.mixture import Mixture
from mdl.srm.programs import Classifier, Language

_MOST_PROGRAMS = 100_000
_MOST_ANSWERS = 500_000_000
_BATCH_ANSWERS = 50_000_000
_LONGEST = 200


class ProgramMixture:
    """Every program of up to `max_bits` bits, weighted by 2^-bits times its likelihood on the rows.

    A program gives its answer the probability 1 - `noise`, and shares the rest among the other
    labels. The rows are X and y, or one `Table`.
    """

    programs: list[Classifier]
    mixture: Mixture
    """Has the `bits`, `weights` and `regret` of each of `programs`."""
    labels: NDArray[Any]
    """The columns of `predict_proba`."""
    losses: Floats
    """The log loss in bits on each row, predicted from the rows before it."""

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        max_bits: int,
        grammar: Grammar | str | Path = "classifier",
        noise: float = 0.05,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> None:
        self._language, table = Language.read(X, y, grammar, encoding, sheet)
        code, labels = self._language.code, table.schema.labels
        codes = table.label_indices()
        bits = _lengths(code, max_bits, min(_MOST_PROGRAMS, _MOST_ANSWERS // len(codes)))
        self.mixture = Mixture(bits, len(labels), noise)
        self.programs = [
            Classifier(tree, self._language) for tree in enumerate_programs(code, bits[-1])
        ]
        self.labels = self._language.labels(labels)
        self.losses = np.concatenate(
            [self.mixture.update(said, codes[rows]) for rows, said in self._answers(table.rows)]
        )

    @property
    def mode(self) -> Classifier:
        """The program with the most weight."""
        return self.programs[int(self.mixture.weights.argmax())]

    def predict_proba(
        self, X: Any, *, encoding: str | None = None, sheet: str | None = None
    ) -> Floats:
        columns = {name for program in self.programs for name in program.tree.columns}
        schema = self._language.code.schema
        rows = read_rows(X, schema, sorted(columns), FileOptions(encoding, sheet))
        return np.concatenate([self.mixture.predict_proba(said) for _, said in self._answers(rows)])

    def predict(
        self, X: Any, *, encoding: str | None = None, sheet: str | None = None
    ) -> NDArray[Any]:
        chances = self.predict_proba(X, encoding=encoding, sheet=sheet)
        return np.asarray(self.labels[chances.argmax(axis=1)])

    def _answers(self, rows: Rows) -> Iterator[tuple[NDArray[np.intp], NDArray[np.int32]]]:
        """Batches of rows, each with the label code that every program gives to every row."""
        code = self._language.code
        batches = 1 + rows.count * len(self.programs) // _BATCH_ANSWERS
        for batch in np.array_split(np.arange(rows.count), batches):
            part, said = rows.take(batch), np.empty((len(self.programs), len(batch)), np.int32)
            for program, answers in zip(self.programs, said, strict=True):
                words = evaluate(program.tree, part, code.grammar)
                answers[:] = words.indices_in(code.schema.labels)
            yield batch, said


def _lengths(code: Code, max_bits: int, most: int) -> list[int]:
    """The length of each program, shortest first. They are counted before any is listed."""
    at_least(0, max_bits=max_bits)
    if max_bits != int(max_bits):
        raise MdlError(f"max_bits must be a whole number, not {max_bits}")
    census = Census(code)
    lengths: list[int] = []
    for bits in range(int(max_bits) + 1):
        count = census.count(code.start, bits)
        if len(lengths) + count > most or bits > _LONGEST:
            raise MdlError(
                f"max_bits={max_bits} is out of reach: on this table a mixture takes up to "
                f"{most:,} programs of up to {_LONGEST} bits, which allows max_bits={bits - 1}"
            )
        lengths += [bits] * count
    if not lengths:
        raise MdlError(f"no program is as short as max_bits={max_bits}")
    return lengths
