"""Scoring a model, or a program that a person wrote, on any rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mdl.coding.certificate import reading_bits
from mdl.coding.code import Code
from mdl.coding.widening import respelled, widen
from mdl.data.amounts import Amounts
from mdl.data.features import seen_as, sources_of
from mdl.data.files import FileOptions
from mdl.data.hashes import fingerprint
from mdl.data.identifiers import group_notices
from mdl.data.notices import notify
from mdl.data.schema import Schema
from mdl.data.table import Table
from mdl.errors import MdlError
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.frontier import FrontierPoint, Pick
from mdl.evaluation.guarantees import Holdout
from mdl.evaluation.metrics import Tally
from mdl.evaluation.profile import profiles_of
from mdl.families import family_of
from mdl.language.grammar import Grammar
from mdl.language.primitives_file import Primitives, functions_of
from mdl.model.contrasts import challenger_of, compared, subgroups
from mdl.model.files.atomic import check_writable
from mdl.model.files.migrations import comparable_fingerprint
from mdl.model.holdout import evaluate_held_out
from mdl.model.large.batches import Reader
from mdl.model.large.counting import count_programs
from mdl.model.large.passes import LOADED_WHOLE, Passes, large_pieces
from mdl.model.large.recount import with_groups_of
from mdl.model.large.sampling import draw_sample
from mdl.model.model import Model
from mdl.model.result import GIVEN
from mdl.model.sources import Given, ProgramSource, resolve_unchanged
from mdl.options import DELTA, MEMORY, check_delta
from mdl.reading.sources import Source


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
    by: str | None = None,
    against: Model | str | Path | None = None,
    output: str | Path | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
) -> Evaluation:
    """The errors, length and certificate of a model or a program, or of the one in a file.

    A model brings its grammar, schema and delta. The certificate holds for all programs at once,
    so the rows may be the model's own or others. `holdout` vouches that the program was fixed
    without any of them, for a tighter bound. `cutoff` is as for `Model.predict`, and the bounds
    pay for it. `output` saves a program as a model. `count`, `weight`, `group` and `independent`
    are as for `learn`, and default to a model's own columns. `by` names a column or a condition
    that makes subgroups. `against` is a challenger: a model, its file, or a column that holds its
    answers, chances or scores.
    """
    functions = functions_of(primitives)
    _, tree, model, _ = given = resolve_unchanged(program, grammar, schema, functions)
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
        check_writable(output, [program, X, schema, grammar, primitives, against])
    amounts = Amounts(count, weight, group, independent)
    source = Source(X, y, target, ignore, schema, amounts, FileOptions(encoding, sheet, header_row))
    asked = Asked(holdout, cutoff, by, against, functions, output)
    if large := large_pieces(source):
        usual = model and (model.count_column or model.weight_column)
        if usual or any(each is not None for each in (count, weight, by, against, output)):
            notify(LOADED_WHOLE.format("count, weight, by, against and output"))
        else:
            return _scored_in_batches(given, source, Passes(large), delta, asked)
    source = source.kept_open(model.schema if model else None)
    table = table_for(model, source) if model else source.table()
    return scored(given, source, table, delta, asked)


class Asked(NamedTuple):
    """Those keywords of `score` that do not bear on reading the table."""

    holdout: bool
    cutoff: Mapping[Any, float] | None
    by: str | None
    against: Model | str | Path | None
    primitives: Primitives
    output: str | Path | None = None


def scored(given: Given, source: Source, table: Table, delta: float, asked: Asked) -> Evaluation:
    """`table` was read from `source`, which is kept open."""
    given = given.for_table(table.schema, will_search=False)
    (grammar, tree, model, _), (holdout, cutoff, by, against, primitives, output) = given, asked
    assert tree
    if model:
        code, weights = Code(grammar, model.schema), model.training.weights
    else:
        tree = respelled(tree, table.schema.labels)
        code, weights = Code(grammar, widen(table.schema, tree, grammar)), None
    notify(*group_notices(table))
    read, table = table, seen_as(table, code.schema)
    evaluate = partial(family_of(tree).evaluation.of, tree, code=code, delta=delta, weights=weights)
    evaluation = evaluate(table, positive=model.positive if model else None)
    if output is not None:
        _given_model(evaluation, table, fingerprint(read)).save(output)
    vouched = _holdout(evaluation, code, model) if holdout else None
    whole = evaluation.trained_on(model.training) if model else evaluation

    def completed(found: Evaluation, rows: Table) -> Evaluation:
        return replace(found, holdout=vouched).with_cutoff(cutoff).with_intervals(rows)

    def of_subgroup(rows: Table) -> Evaluation:
        found = evaluate(rows, positive=whole.positive)
        found = found.trained_on(model.training if model else whole)
        return completed(found, rows) if whole.has_fixed_chances else found.with_cutoff(cutoff)

    result = completed(whole, table)
    if by is not None:
        parts = {name: of_subgroup(rows) for name, rows in subgroups(by, source, table)}
        result = replace(result, by_column=by, by=parts)
    if against is not None:
        other = challenger_of(against, source, primitives)
        are_new = whole.has_fixed_chances and not any(
            isinstance(each, Model) and _has_seen(each, source, table) for each in (model, other)
        )
        if not are_new:
            notify("One of the two was fitted to these rows, so the differences have no intervals.")
        result = replace(result, against=compared(result, other, source, table, are_new))
    return result


def _scored_in_batches(
    given: Given, source: Source, passes: Passes, delta: float, asked: Asked
) -> Evaluation:
    if model := given.model:
        amounts = source.amounts.or_else(None, None, model.named_group_column)
        source = source._replace(schema=model.schema, amounts=amounts)
    only = sources_of(model.training.schema, model.tree.columns) if model else None
    reader = Reader.of(source, passes.table, only=only)
    sample = draw_sample(reader, passes, MEMORY).uniform if reader.group or not model else None
    schema = model.schema if model else sample.schema if sample else reader.schema
    grammar, tree, *_ = given = given.for_table(schema, will_search=False)
    assert tree
    if not model:
        tree = respelled(tree, schema.labels)
        schema = widen(schema, tree, grammar)
    code = Code(grammar, schema)
    if not (table := count_programs([tree], code, reader, passes).training[0]):
        raise MdlError(f"no row has a label in the target column {schema.target!r}")
    found = scored(given._replace(tree=tree), source, table, delta, asked)
    if not (sample and sample.groups):
        return found
    return with_groups_of(found, sample, code).with_intervals(seen_as(sample, code.schema))


def _holdout(evaluation: Evaluation, code: Code, model: Model | None) -> Holdout | None:
    """What the user's word that the rows are new is worth."""
    if not model or model.objective == GIVEN:
        # Unless a declared schema fixed them, these rows may have chosen the readings.
        return Holdout(0 if evaluation.declared else reading_bits(evaluation.tree, code), False)
    own = model.test
    if own and own.holdout is None and {*evaluation.tallies} == {*own.tallies}:
        notify(
            "These rows give the very counts of the model's test rows, which were not independent "
            "of its training rows, so there is no holdout bound; use the certificate."
        )
        return None
    if model.test and evaluation.rows == model.rows + model.test.rows:
        notify(
            "These rows are as many as the model's training and test rows together. "
            "If they are those rows, the holdout bound is false; use the model's own test."
        )
    elif _are_multiples(evaluation.tallies, model.training.tallies):
        notify(
            "These rows give the very counts of the model's training rows, or a multiple of them, "
            "so there is no holdout bound; use the certificate."
        )
        return None
    return Holdout()


def _has_seen(model: Model, source: Source, table: Table) -> bool:
    """Whether the rows give the counts of a search's training rows, with or without its test."""
    if model.objective == GIVEN:
        return False
    with suppress(MdlError):
        rows = source.rows(model.training.schema, model.tree.columns).take(source.positions(table))
        table = replace(table, schema=model.schema, rows=rows, groups=None)
        found, learned = (
            _counts(evaluate_held_out(model, model.pick, table)),
            _counts(model.training),
        )
        return found == learned or (
            model.test is not None and found == learned + _counts(model.test)
        )
    return False


def _counts(evaluation: Evaluation) -> Counter[tuple[int, str, str]]:
    return Counter({tally[:3]: tally.rows for tally in evaluation.tallies})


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


def _given_model(evaluation: Evaluation, table: Table, identity: str) -> Model:
    """A model with no search behind it, and so with no claim but its certificate."""
    return Model(
        grammar=evaluation.grammar,
        schema=evaluation.schema.as_read,
        objective=GIVEN,
        picks={GIVEN: Pick(evaluation, evaluation.weighted_error, optimal=False, lower_bound=0.0)},
        frontier=(FrontierPoint.of(evaluation),),
        proved_bits=0,
        stopped=None,
        fingerprint=identity,
        label_values=table.label_values,
        profiles=profiles_of(table, evaluation.schema, evaluation.grammar, [evaluation.tree]),
    )


def table_for(model: Model, source: Source) -> Table:
    """The labels and the columns that the model's program needs, read as the model's were."""
    usual = model.count_column, model.weight_column, model.named_group_column
    source = source._replace(amounts=source.amounts.or_else(*usual))
    return source.table_like(model.training.schema, model.tree.columns)
