"""How often each kind of certificate is below the true risk."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple

import guarantee_populations as populations
import numpy as np
from guarantee_populations import Population

import mdl
from mdl import bounds, srm
from mdl.data.table import Table

DELTA = 0.05
_EFFORT = 0.01


class Statement(NamedTuple):
    bound: float
    risk: float


Statements = dict[str, list[Statement]]
"""For each kind of certificate, all that it says of one sample. The first is the headline."""


class Coverage(NamedTuple):
    population: str
    kind: str
    draws: int
    failures: int
    """The number of samples on which any statement was false."""
    bound: float
    risk: float

    @property
    def holds(self) -> bool:
        if self.kind.startswith("control"):
            return self.failures > self.draws / 2
        return self.failures <= DELTA * self.draws


def _learned(
    population: Population, table: Table, control: bool = False, find: Any = mdl.learn
) -> Statements:
    model = find(table, delta=DELTA, effort=_EFFORT, threads=1)
    fewest = mdl.score(model.frontier[-1].program, table, delta=DELTA)
    scores = [model.training, *(pick.training for pick in model.picks.values()), fewest]
    overall, by_class = [], []
    for score in {score.tree: score for score in scores}.values():
        answers = population.answers(score.tree, table.schema, model.grammar)
        overall.append(Statement(score.certificate, population.risk(answers)))
        risks = dict(zip(population.labels, population.class_risks(answers), strict=True))
        by_class += [Statement(at, risks[label]) for label, at in score.class_certificates.items()]
    schema = "declared" if table.schema.declared else "inferred"
    kind = f"{'score' if model.tree.has_heading else 'rule'}, {schema}"
    statements = {kind: overall, f"{kind}, per class": by_class}
    if control:
        risk = population.risk(population.answers(fewest.tree, table.schema, model.grammar))
        uncharged = bounds.binomial_upper(fewest.errors, fewest.rows, DELTA)
        statements["fewest errors"] = [Statement(fewest.certificate, risk)]
        statements["control: fewest errors, no charge for bits"] = [Statement(uncharged, risk)]
    return statements


def _selected(population: Population, table: Table, family: str) -> Statements:
    search = {"effort": _EFFORT, "threads": 1} if family in ("depth", "length") else {}
    selection = getattr(srm, family)(table, delta=DELTA, **search)
    rows = population.rows(table.schema)

    def risk(model: Any) -> float:
        if family == "logistic":
            return population.log_loss(model.predict_proba(rows))
        return population.risk(model.predict(rows))

    schema = "declared" if table.schema.declared else "inferred"
    trials = (selection.chosen, *selection.trials)
    return {f"srm {family}, {schema}": [Statement(t.bound, risk(t.model)) for t in trials]}


class _Trial(NamedTuple):
    population: Callable[[], Population]
    m: int
    schema: Literal["declared", "inferred"]
    state: Callable[[Population, Table], Statements]


_TRIALS = [
    _Trial(populations.noisy_rule, 1000, "inferred", _learned),
    _Trial(populations.noisy_rule, 1000, "declared", _learned),
    *(
        _Trial(populations.noisy_rule, 1000, "declared", partial(_selected, family=family))
        for family in ("histogram", "depth", "polynomial", "logistic", "length")
    ),
    _Trial(populations.noisy_rule, 1000, "inferred", partial(_selected, family="depth")),
    _Trial(populations.noisy_rule, 1000, "inferred", partial(_selected, family="length")),
    _Trial(populations.rare_categories, 300, "inferred", _learned),
    _Trial(populations.rare_labels, 30, "inferred", _learned),
    *(
        _Trial(population, m, schema, partial(_learned, find=mdl.risk))
        for population, m, schema in (
            (populations.noisy_rule, 1000, "declared"),
            (populations.noisy_rule, 1000, "inferred"),
            (populations.rare_categories, 300, "inferred"),
            (populations.pure_noise, 100, "inferred"),
        )
    ),
    _Trial(populations.pure_noise, 100, "inferred", partial(_learned, control=True)),
]


def coverage(draws: int) -> Iterator[Coverage]:
    for make, m, schema, state in _TRIALS:
        population, random = make(), np.random.default_rng(0)
        tables = (population.draw(random, m, schema == "declared") for _ in range(draws))
        samples = [state(population, table) for table in tables]
        for kind in samples[0]:
            said = [sample[kind] for sample in samples]
            # The sum of the probabilities may round to just above a bound of 1.
            failures = sum(any(risk > bound + 1e-12 for bound, risk in each) for each in said)
            bound, risk = np.mean([each[0] for each in said], axis=0)
            yield Coverage(make.__name__.replace("_", " "), kind, draws, failures, bound, risk)
