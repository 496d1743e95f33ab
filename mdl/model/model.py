"""A learned program, ready for use."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mdl.data.files import FileOptions
from mdl.data.notices import notify
from mdl.data.table import Rows
from mdl.errors import MdlError, NoConsistentProgram, suggestion
from mdl.evaluation.attribution import main_reasons
from mdl.evaluation.unseen_cells import unseen_cells
from mdl.language.primitives_file import Primitives, functions_of
from mdl.model.files import storage
from mdl.model.files.atomic import write_file
from mdl.model.result import Result
from mdl.model.text.cautions import unsearched_notice
from mdl.model.text.summary import as_html, brief_text, full_text
from mdl.options import check_whole
from mdl.reading.sources import read_rows

_MOST_REASONS = 100
NO_PROFILES = (
    "this model is from an earlier release, and keeps no profile of its training rows; "
    "`mdl score PROGRAM DATA --output FILE` on those rows makes one that does"
)


class Model(Result):
    """One objective's program, with the frontier that it was picked from.

    Wherever rows are wanted, X is an array, a list, a data frame, a `Table` or a file's path.
    """

    @property
    def labels(self) -> tuple[Any, ...]:
        """The user's own value for each of `schema.labels`, the columns of `predict_proba`."""
        return tuple(map(self._own_value, self.schema.labels))

    def predict(
        self,
        X: Any,
        *,
        cutoff: Mapping[Any, float] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        header_row: int | None = None,
    ) -> NDArray[Any]:
        """The program's answer for each row, in the type of the labels that it learned from.

        With two labels, `cutoff={label: p}` answers that label from the chance p upward.
        """
        _, answers = self.training.with_cutoff(cutoff).answers(
            self.inputs(X, FileOptions(encoding, sheet, header_row))
        )
        values = [*map(self._own_value, answers.values)]
        kind, *others = {type(value) for value in (*values, *self.labels)}
        if not others and (kind in (bool, int, float) or issubclass(kind, np.generic)):
            return np.array(values)[answers.codes]
        return np.fromiter(values, dtype=object)[answers.codes]

    def predict_proba(
        self,
        X: Any,
        weighted: bool = True,
        *,
        encoding: str | None = None,
        sheet: str | None = None,
        header_row: int | None = None,
    ) -> NDArray[np.float64]:
        """A score's own chances; or for a rule, each label's share of the training rows in a
        row's branch, with one more row of each.

        As in scikit-learn, class weights shift the shares, unless `weighted` is false.
        """
        return self.training.chances(
            self.inputs(X, FileOptions(encoding, sheet, header_row)), weighted
        )

    def explain(
        self,
        X: Any,
        *,
        encoding: str | None = None,
        sheet: str | None = None,
        header_row: int | None = None,
    ) -> list[str]:
        """For each row, the tests that decided it or a score's terms by size, with its values."""
        return self.training.reasons(self.inputs(X, FileOptions(encoding, sheet, header_row)))

    def points(
        self,
        X: Any,
        *,
        encoding: str | None = None,
        sheet: str | None = None,
        header_row: int | None = None,
    ) -> NDArray[np.float64]:
        """Each row's total on a card. With more than two labels, a row has one for each label."""
        return self.training.points(self.inputs(X, FileOptions(encoding, sheet, header_row)))

    def reasons(
        self,
        X: Any,
        most: int = 4,
        *,
        encoding: str | None = None,
        sheet: str | None = None,
        header_row: int | None = None,
    ) -> NDArray[np.object_]:
        """For each row, the columns that move it furthest from a typical row toward `positive`.

        With more than two labels it is toward the row's answer. None fills the places left over.
        """
        check_whole("the number of reasons", most, 1, _MOST_REASONS)
        names = dict.fromkeys(self.tree.columns)
        if names and not self.profiles:
            raise MdlError(f"reasons need a typical row, but {NO_PROFILES}")
        rows, column = (
            self.inputs(X, FileOptions(encoding, sheet, header_row)),
            self.training.schema.column,
        )
        typical = {n: self.profiles[n].typical_cells(column(n), rows.count) for n in names}
        return main_reasons(self.training, rows, Rows(typical, rows.count), int(most))

    def choose(self, objective: str) -> Self:
        """The model that another objective picks from the same frontier."""
        if objective in self.unsearched:
            notify(unsearched_notice(objective))
        if objective in self.picks:
            same = objective == self.objective
            alone = replace(self, alternatives=(), tied=None, all_counted=False)
            return self if same else replace(alone, objective=objective)
        if objective == "consistent":
            raise NoConsistentProgram("the frontier holds no program without errors")
        hint = suggestion(objective, self.picks) or f"; choose {', '.join(self.picks)}"
        raise MdlError(f"the model has no pick for {objective!r}{hint}")

    def save(self, path: str | Path) -> None:
        """Write the model as JSON, atomically."""
        write_file(path, storage.to_json(self))

    def summary(self, verbose: bool = False) -> str:
        """The text that the command prints, with or without `--verbose`."""
        return full_text(self) if verbose else brief_text(self)

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return f"<Model {self.program} ({self.bits} bits, {self.errors} of {self.rows} wrong)>"

    def _repr_html_(self) -> str:
        return as_html(self)

    def inputs(self, X: Any, file: FileOptions = FileOptions()) -> Rows:
        """The cells that the program needs, with a notice of those unlike those it learned."""
        rows = read_rows(X, self.training.schema, self.tree.columns, file)
        if rows is not X:
            notify(*unseen_cells(self.training, rows, self.profiles))
        return rows

    def _own_value(self, text: str) -> Any:
        if text in self.label_values:
            return self.label_values[text]
        # The schema may list a label that no row had.
        kind = type(next(iter(self.label_values.values()), ""))
        if issubclass(kind, int | float | np.number) and kind is not bool:
            with suppress(ValueError):
                return kind(text)
        return text


def load(path: str | Path, primitives: Primitives = None) -> Model:
    """The model in a file. Nothing in the file is run: its user primitives must be given."""
    return Model(**storage.read_fields(path, functions_of(primitives)))
