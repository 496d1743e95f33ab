"""More than one answer: the programs that tie for shortest, and the runners-up of a search."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from math import inf, log

from mdl.coding.code import Code
from mdl.data.features import seen_as, sources_of
from mdl.data.identifiers import without_columns
from mdl.data.notices import notify
from mdl.data.table import Table
from mdl.errors import MdlError
from mdl.evaluation.frontier import FrontierPoint, Pick
from mdl.evaluation.profile import profiles_of
from mdl.language.evaluate import answer
from mdl.language.orderings import orderings
from mdl.language.program import Program
from mdl.model.model import Model
from mdl.options import Request
from mdl.search.settings import Settings

MOST_LISTED = 200
_COUNTING_WORK = 2e7
"""At the default effort. It is a few seconds."""
_WORK_PER_SECOND = 3e6
_EFFORT_SHARE = 0.5
"""Of the first search, for each further one."""


def check_request(asked: Request, settings: Settings) -> None:
    if asked.all and settings.objective != "consistent":
        raise MdlError("only shortest lists all that tie; for the runners-up, give top")
    if asked.all and asked.top is not None:
        raise MdlError("give either all or top, not both")
    if asked.all and (settings.max_tests is not None or settings.directions):
        raise MdlError("ties cannot be counted under a cap on tests or a direction")
    if asked.top is not None and settings.objective == "consistent":
        raise MdlError("programs without errors all answer alike; to list them, give all")
    if asked.top is not None and settings.refit:
        raise MdlError("a refit keeps its terms, so it has no runners-up")


def with_ties(model: Model, table: Table, settings: Settings) -> Model:
    from mdl.search.counting.behaviours import OutOfReachError
    from mdl.search.counting.ties import Ties

    code = Code(model.grammar, model.schema)
    table, count = seen_as(table, code.schema), None
    found = (p for p in islice(orderings(model.tree, model.grammar), 10 * MOST_LISTED))
    found = (program for program in found if code.bits(program) == model.bits)
    if model.optimal and model.stopped != "interrupt":
        limit = settings.time_limit
        work = _COUNTING_WORK * settings.effort if limit is None else limit * _WORK_PER_SECOND
        try:
            ties = Ties(table, code, model.bits, settings.max_depth, work)
            count, found = ties.count, (program for program in ties)
        except (OutOfReachError, KeyboardInterrupt):
            notify("The ties were not all counted; more --effort (effort= in Python) may do it.")
    trees = [*dict.fromkeys([model.tree, *islice(found, MOST_LISTED)])][:MOST_LISTED]
    models = (_with_pick(model, tree, table, code, model.value, model.optimal) for tree in trees)
    return replace(
        model, alternatives=tuple(models), tied=count or len(trees), all_counted=bool(count)
    )


def with_runners_up(
    model: Model, table: Table, count: int, fit: Callable[..., Model], settings: Settings
) -> Model:
    """Searches again without some of the used columns. `fit` takes a table and `settings`."""
    code = Code(model.grammar, model.schema)
    seen, runs = seen_as(table, code.schema), [model, *_reruns(model, table, count, fit, settings)]
    values: dict[Program, float] = {}
    for tree, value in (each for run in runs for each in _valued(run, code, settings)):
        values[tree] = min(value, values.get(tree, inf))
    ranked = sorted((tree for tree in values if values[tree] < inf), key=values.__getitem__)
    if ranked and values[ranked[0]] < model.value - 1e-9 and model.objective != "predictive":
        model = fit(table, settings=replace(settings, start=ranked[0]))
    answers: dict[bytes, Program] = {}
    for tree in (model.tree, *ranked):
        given = answer(tree, seen.rows, model.grammar)[1].indices_in(model.schema.labels)
        answers.setdefault(given.tobytes(), tree)
    # A near twin uses all the columns of a better program, or none at all.
    others, twins = list[Program](), list[Program]()
    for tree in answers.values():
        is_twin = not tree.columns or any(
            {*o.columns} <= {*tree.columns} for o in others if o.columns
        )
        (twins if others and is_twin else others).append(tree)
    chosen = sorted([*others, *twins][1:count], key=values.__getitem__)
    rivals = (_with_pick(model, tree, seen, code, values[tree], False) for tree in chosen)
    return replace(model, alternatives=(model, *rivals))


def _reruns(
    model: Model, table: Table, count: int, fit: Callable[..., Model], settings: Settings
) -> Iterator[Model]:
    def used(run: Model) -> list[str]:
        kept = sources_of(model.training.schema, settings.keep)
        return [n for n in sources_of(run.training.schema, run.tree.columns) if n not in kept]

    limit = settings.time_limit and settings.time_limit * _EFFORT_SHARE
    lighter = replace(
        settings, start=None, effort=settings.effort * _EFFORT_SHARE, time_limit=limit
    )
    # First come programs without one column each, and among them one with none of these columns.
    bans = [frozenset([name]) for name in used(model)]
    bans.insert(count - 2, frozenset(used(model)))
    tried, last = {frozenset[str]()}, model
    for banned in bans:
        if len(tried) > count or count == 1 or last.stopped == "interrupt":
            return
        if banned in tried or len(banned) == len(table.schema.columns):
            continue
        tried.add(banned)
        directions = {n: way for n, way in settings.directions.items() if n not in banned}
        with suppress(MdlError):
            last = fit(
                without_columns(table, banned), settings=replace(lighter, directions=directions)
            )
            bans += [banned | {name} for name in used(last)]
            yield last


def _valued(run: Model, code: Code, settings: Settings) -> Iterator[tuple[Program, float]]:
    """A run's programs, each with its value under the code of all the columns."""
    objectives, name = run.objectives, run.objective
    for point in (run.point_of(run.pick), *run.frontier):
        tree = run.grammar.parse(point.program)
        if (bits := code.bits(tree)) is None or bits > (settings.max_bits or inf):
            continue
        if name in run.family.log_loss_objectives and point.program == run.program:
            yield tree, run.value - run.bits + bits
        elif name in run.family.log_loss_objectives:
            # The frontier's cards are not shrunk, and so are no rivals of a predictive one.
            if name != "predictive":
                yield tree, bits + (point.log_loss or 0) * objectives.rows / log(2)
        else:
            yield tree, objectives.value(name, round(point.weighted_error * objectives.total), bits)


def _with_pick(
    model: Model, tree: Program, table: Table, code: Code, value: float, optimal: bool
) -> Model:
    own = model.training
    found = own.of(tree, table, code, model.delta, own.weights, model.positive)
    return replace(
        model,
        picks={model.objective: Pick(found, value, optimal, model.lower_bound)},
        frontier=(FrontierPoint.of(found),),
        proved_bits=0,
        unsearched=(),
        profiles=profiles_of(table, code.schema, model.grammar, [tree]),
    )
