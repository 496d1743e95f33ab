"""The main job: from rows to a checked model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any, Literal

from mdl.coding.code import Code
from mdl.data.memory import label_values, table_from
from mdl.data.notices import notify, some
from mdl.data.schema import Schema
from mdl.data.table import Table
from mdl.errors import DataError, MdlError, NoConsistentProgram
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.language.tokens import spell
from mdl.model.atomic import check_writable
from mdl.model.audit import Auditor
from mdl.model.model import Model
from mdl.model.primitives_file import Primitives, functions_of
from mdl.model.row_hashes import RowHashes
from mdl.model.sources import grammar_for, read_program, schema_for, table_in
from mdl.model.summary import WHY_STOPPED
from mdl.model.widening import widen
from mdl.search.outcome import Outcome
from mdl.search.settings import Settings

_AUDIT_SECONDS_PER_ROW = 1e-6
_SECONDS_SEARCHED_PER_SECOND_SAVING = 10


class UnsavedModel(MdlError):
    """The search ended, but `output` could not be written. `model` holds the result."""

    model: Model


def learn(
    X: Any,
    y: Any = None,
    *,
    target: str | None = None,
    ignore: Sequence[str] = (),
    schema: Schema | str | Path | None = None,
    grammar: Grammar | str | Path | None = None,
    primitives: Primitives = None,
    objective: str | None = None,
    rate: float | None = None,
    delta: float = Settings.delta,
    max_bits: int | None = None,
    max_depth: int | None = None,
    time_limit: float | None = None,
    effort: float = Settings.effort,
    memory: float = Settings.memory,
    threads: int | None = None,
    class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
    start: Model | Program | str | Path | None = None,
    cluster: Any = None,
    output: str | Path | None = None,
    progress: Callable[[Outcome], None] | None = None,
) -> Model:
    """The program that best trades its errors on the rows against its length.

    X is an array, a list, a data frame, a `Table` or a file's path. The labels are `y`, or the
    column `target`. The keywords are the options of `mdl learn`; `progress` is called with the
    state of the search a few times a second, and at its end. Notices go to the logger "mdl".
    """
    default = Settings.objective if rate is None else "linear"
    settings = Settings(
        objective=default if objective is None else objective,
        rate=rate,
        delta=delta,
        max_bits=max_bits,
        max_depth=max_depth,
        time_limit=time_limit,
        effort=effort,
        threads=threads,
        memory=memory,
        cluster=cluster,
    )
    functions = functions_of(primitives)
    earlier = read_program(start, functions) if isinstance(start, str | Path) else start
    if output is not None:
        # A saved model may be carried on in its own file.
        resumed = isinstance(earlier, Model)
        check_writable(output, [X, schema, grammar, primitives, None if resumed else start])
    language = grammar_for(grammar, functions, earlier)
    text = earlier.program if isinstance(earlier, Model) else earlier
    first = language.parse(text) if isinstance(text, str) else text
    ignored = [ignore] if isinstance(ignore, str) else list(ignore)
    table, values = _labelled_rows(X, y, target, ignored, schema, earlier)

    began = monotonic()
    hashes = RowHashes(table)
    fingerprint = hashes.fingerprint()
    if isinstance(earlier, Model) and earlier.fingerprint != fingerprint:
        notify("The data has changed since the starting model was learned; it is scored anew.")
    if settings.objective == "consistent":
        _refuse_disagreement(table, hashes)
    if first is not None:
        widened, notices = widen(table.schema, first, language)
        notify(*notices)
        table = replace(table, schema=widened)
    code = Code(language, table.schema)
    if first is not None:
        code.encode(first)
    settings = replace(settings, start=first, class_weight=_by_text(class_weight, values))
    auditor = Auditor(table, code, settings, fingerprint, values)
    watchers = [progress, None if output is None else _Saver(auditor, settings.objective, output)]
    outcome = _search(table, code, settings, began, [*filter(None, watchers)])
    if progress:
        progress(outcome)
    if settings.objective not in outcome.picks:
        raise _nothing_found(outcome, settings)
    model = replace(auditor.model(outcome, 0), seconds=monotonic() - began)
    if class_weight is None:
        _mention_unpredicted_labels(model)
    if output is not None:
        _save_at_end(model, output)
    return model


def shortest(X: Any, y: Any = None, **options: Any) -> Model:
    """The shortest program found that makes no error; `optimal` tells whether that is proved.

    Takes the keywords of `learn` but `objective`. Raises `NoConsistentProgram` if it finds none.
    """
    return learn(X, y, objective="consistent", **options)


def _labelled_rows(
    X: Any,
    y: Any,
    target: str | None,
    ignore: list[str],
    schema: Schema | str | Path | None,
    earlier: object,
) -> tuple[Table, dict[str, object]]:
    """The table, and the user's own value for the text of each label."""
    if isinstance(X, str | Path):
        if y is not None:
            raise DataError("a file brings its own labels: leave out y, and name them with target=")
        return table_in(X, target, ignore, schema, earlier), {}
    if isinstance(X, Table):
        if y is not None or ignore or schema is not None or target not in (None, X.schema.target):
            raise DataError("a Table is read already: leave out y, target, ignore and schema")
        return X, {}
    y = list(y) if isinstance(y, Iterator) else y
    table = table_from(
        X, y, target=target, ignore=ignore, schema=schema_for(schema, target, earlier)
    )
    notify(*table.notices)
    if y is None:
        with suppress(LookupError, TypeError):
            name = table.schema.target
            y = [row.get(name) for row in X] if _is_records(X) else X[name]
    return table, {} if y is None else label_values(y)


def _is_records(X: Any) -> bool:
    return isinstance(X, Sequence) and isinstance(X[0], Mapping)


def _by_text(class_weight: Any, values: Mapping[str, object]) -> Any:
    if class_weight is None or (isinstance(class_weight, str) and class_weight == "balanced"):
        return class_weight
    if not isinstance(class_weight, Mapping):
        raise MdlError(f"class_weight must be 'balanced' or a mapping, not {class_weight!r}")
    text_of = {value: text for text, value in values.items()}
    return {text_of.get(label, str(label)): weight for label, weight in class_weight.items()}


def _refuse_disagreement(table: Table, hashes: RowHashes) -> None:
    if pair := hashes.disagreement():
        one, other = (table.row_numbers[row] for row in pair)
        labels = " and ".join(spell(table.labels.values[table.labels.codes[row]]) for row in pair)
        raise NoConsistentProgram(
            f"every program makes an error: rows {one} and {other} have the same inputs but the "
            f"labels {labels}",
            proved=True,
        )


def _search(
    table: Table,
    code: Code,
    settings: Settings,
    began: float,
    watchers: Sequence[Callable[[Outcome], None]],
) -> Outcome:
    from mdl.search.run import search

    def progress(outcome: Outcome) -> None:
        for watcher in watchers:
            watcher(outcome)

    if (limit := settings.time_limit) is not None:
        # The limit also covers the work before the search and the audit after it.
        audit = table.rows.count * _AUDIT_SECONDS_PER_ROW * (2 if settings.class_weight else 1)
        overhead = monotonic() - began + audit
        settings = replace(settings, time_limit=max(limit - overhead, limit / 4))
    return search(table, code, settings, progress)


class _Saver:
    """Saves the model when the frontier has improved, unless saving would slow the search."""

    def __init__(self, auditor: Auditor, objective: str, path: str | Path) -> None:
        self._auditor = auditor
        self._objective = objective
        self._path = path
        self._saved: list[tuple[int, int]] = []
        self._not_before = 0.0
        self._has_failed = False

    def __call__(self, outcome: Outcome) -> None:
        shape = [(point.bits, point.errors) for point in outcome.frontier]
        began = monotonic()
        if shape == self._saved or began < self._not_before or self._objective not in outcome.picks:
            return
        model = self._auditor.model(outcome, outcome.seconds)
        try:
            model.save(self._path)
            self._saved = shape
        except MdlError as error:
            if not self._has_failed:
                notify(f"The search goes on, but {error}.")
            self._has_failed = True
        self._not_before = began + (monotonic() - began) * _SECONDS_SEARCHED_PER_SECOND_SAVING


def _save_at_end(model: Model, output: str | Path) -> None:
    try:
        model.save(output)
    except MdlError as error:
        unsaved = UnsavedModel(str(error))
        unsaved.model = model
        raise unsaved from None


def _nothing_found(outcome: Outcome, settings: Settings) -> MdlError:
    capped = settings.max_bits is not None or settings.max_depth is not None
    rivals = "program within the caps" if capped else "program of the grammar"
    if settings.objective != "consistent":
        return MdlError(f"no {rivals} was found that does as well as the commonest label")
    if outcome.stopped == "proved":
        return NoConsistentProgram(f"proved: every {rivals} makes an error", proved=True)
    return NoConsistentProgram(
        f"{WHY_STOPPED[outcome.stopped]} with neither a program without errors nor a proof that "
        f"there is none; every {rivals} of up to {outcome.proved_bits} bits makes an error "
        "(--time, or time_limit= in Python, searches longer)"
    )


def _mention_unpredicted_labels(model: Model) -> None:
    answers = {tally.answer for tally in model.training.tallies}
    if unpredicted := [label for label in model.training.confusion if label not in answers]:
        notify(
            f"The program never predicts {some(unpredicted)}. If rare labels matter, try "
            "--class-weight balanced (class_weight= in Python)."
        )
