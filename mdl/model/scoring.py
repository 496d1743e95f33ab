"""Scoring a model, or a program that a person wrote, on any rows."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from mdl.coding.certificate import reading_bits
from mdl.coding.code import Code
from mdl.data.amounts import Amounts
from mdl.data.hashes import fingerprint
from mdl.data.identifiers import group_notices
from mdl.data.notices import notify
from mdl.data.schema import Schema
from mdl.data.sources import Source
from mdl.data.table import Table
from mdl.errors import MdlError
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.frontier import FrontierPoint, Pick
from mdl.evaluation.guarantees import Holdout
from mdl.evaluation.metrics import Tally
from mdl.families import family_of
from mdl.language.grammar import Grammar
from mdl.language.primitives_file import Primitives
from mdl.model.files.atomic import check_writable
from mdl.model.files.migrations import comparable_fingerprint
from mdl.model.model import Model
from mdl.model.result import GIVEN
from mdl.model.sources import ProgramSource, resolve_unchanged
from mdl.model.widening import respelled, widen
from mdl.options import DELTA, check_delta


def score(
    program: ProgramSource,
    X: Any,
    y: Any = None,
    *,
    target: str | None = None,
    ignore: Sequence[str] = (),
    count: str | None = None,
    weight: Any = None,
    group: Any = None,
    independent: bool = False,
    schema: Schema | str | Path | None = None,
    grammar: Grammar | str | Path | None = None,
    primitives: Primitives = None,
    delta: float | None = None,
    holdout: bool = False,
    cutoff: Mapping[Any, float] | None = None,
    output: str | Path | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Evaluation:
    """The errors, length and certificate of a model or a program, or of the one in a file.

    A model brings its grammar, schema and delta. The certificate holds for all programs at once,
    so the rows may be the model's own or others. `holdout` vouches that the program was fixed
    without any of them, for a tighter bound. `cutoff` is as for `Model.predict`, and the bounds
    pay for it. `output` saves a program as a model. `count`, `weight`, `group` and `independent`
    are as for `learn`, and default to a model's own columns.
    """
    language, tree, model = resolve_unchanged(program, grammar, schema, primitives)
    if tree is None:
        raise MdlError("there is no program to score")
    if delta is None:
        delta = model.delta if model else DELTA
    check_delta(delta)
    if output is not None:
        if model:
            raise MdlError("only a program needs saving as a model, and this is a model already")
        if cutoff is not None:
            raise MdlError(
                "a model file holds no cutoff; save it without, and give one to each use"
            )
        check_writable(output, [program, X, schema, grammar, primitives])
    amounts = Amounts(count, weight, group, independent)
    source = Source(X, y, target, ignore, schema, amounts, encoding, sheet)
    if model:
        table = table_for(model, source)
        code, weights = Code(language, model.schema), model.training.weights
    else:
        table = source.table()
        tree = respelled(tree, table.schema.labels)
        code, weights = Code(language, widen(table.schema, tree, language)), None
    notify(*group_notices(table))
    positive = model.positive if model else None
    evaluation = family_of(tree).evaluation.of(tree, table, code, delta, weights, positive)
    if output is not None:
        _as_model(evaluation, table).save(output)
    is_learned = model is not None and model.objective != GIVEN
    evaluation = evaluation.trained_on(model.training) if model else evaluation
    evaluation = evaluation.with_cutoff(cutoff)
    if not holdout:
        return evaluation
    if model and is_learned and model.test and evaluation.rows == model.rows + model.test.rows:
        notify(
            "These rows are as many as the model's training and test rows together. "
            "If they are those rows, the holdout bound is false; use the model's own test."
        )
    elif model and is_learned and _are_multiples(evaluation.tallies, model.training.tallies):
        notify(
            "These rows give the very counts of the model's training rows, or a multiple of them, "
            "so there is no holdout bound; use the certificate."
        )
        return evaluation
    # Unless a search or a declared schema fixed them, these rows may have chosen the readings.
    bits = 0 if is_learned or evaluation.declared else reading_bits(tree)
    return replace(evaluation, holdout=Holdout(bits, is_learned))


def has_changed(model: Model, table: Table) -> bool:
    """Whether the rows are others than the model's. Without a fingerprint, its counts must tell."""
    if known := comparable_fingerprint(model):
        return known != fingerprint(table)
    with suppress(MdlError):
        return {*score(model, table).tallies} != {*model.training.tallies}
    return True


def _are_multiples(tallies: Sequence[Tally], learned: Sequence[Tally]) -> bool:
    times = sum(tally.rows for tally in tallies) // sum(tally.rows for tally in learned)
    return {*tallies} == {tally._replace(rows=times * tally.rows) for tally in learned}


def _as_model(evaluation: Evaluation, table: Table) -> Model:
    """A model with no search behind it, and so with no claim but its certificate."""
    share, fit = evaluation.weighted_error, evaluation.sample.counted.fit
    loss = fit.log_loss if fit else None
    point = FrontierPoint(evaluation.bits, evaluation.errors, evaluation.program, share, loss)
    return Model(
        grammar=evaluation.grammar,
        schema=evaluation.schema,
        objective=GIVEN,
        picks={GIVEN: Pick(evaluation, share, optimal=False, lower_bound=0.0)},
        frontier=(point,),
        proved_bits=0,
        stopped=None,
        fingerprint=fingerprint(table),
        label_values=table.label_values,
    )


def table_for(model: Model, source: Source) -> Table:
    """The labels and the columns that the model's program needs, read as the model's were."""
    usual = model.count_column, model.weight_column, model.named_group_column
    source = source._replace(amounts=source.amounts.or_else(*usual))
    return source.table_like(model.schema, model.tree.columns)
