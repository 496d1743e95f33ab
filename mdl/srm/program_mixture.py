"""Solomonoff induction over a grammar: the posterior over its programs, summed by behaviour."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from math import inf, log2
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, xlogy

from mdl.bounds.checks import at_least
from mdl.coding.census import count_programs, enumerate_programs
from mdl.data.files import FileOptions
from mdl.data.hashes import distinct_rows
from mdl.data.joins import joined_rows
from mdl.data.notices import notify
from mdl.data.table import Floats, Rows
from mdl.errors import MdlError
from mdl.families import RULES, family_of
from mdl.language.evaluate import evaluate, mistakes
from mdl.language.grammar import Grammar
from mdl.options import check_whole
from mdl.reading.sources import read_rows
from mdl.search.settings import Settings
from mdl.srm.mixture import Mixture
from mdl.srm.prior import LONGEST, OutOfReach, Prior
from mdl.srm.programs import Classifier, Language

_MOST_LISTED = 100_000
_BATCH_ANSWERS = 20_000_000
_BATCH_ROWS = 4096
_SEARCH_EFFORT = 0.1


class Hypothesis(NamedTuple):
    """All the programs that answer alike on the rows."""

    program: Classifier
    """A shortest one."""
    bits: int
    probability: float
    """Of them all together, given the rows."""


class ProgramMixture:
    """Every program of up to `max_bits` bits, weighted by 2^-bits times its likelihood on the rows.

    `max_bits` may be infinite if the programs behave in few ways. A program gives its answer the
    probability 1 - `noise`, and shares the rest among the other `labels`, which default to those of
    the rows. The rows are X and y, or one `Table`.

    With `likelihood`, X is a domain without labels. The function takes an array of a program's
    answers on that domain, and returns the probability of whatever was observed.
    """

    labels: NDArray[Any]
    """The columns of `predict_proba`."""
    omitted: float
    """At most this much of the posterior belongs to programs that were not counted."""
    notices: tuple[str, ...]

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        max_bits: float,
        grammar: Grammar | str | Path = "classifier",
        noise: float = 0.05,
        labels: Sequence[Any] | None = None,
        likelihood: Callable[[NDArray[Any]], float] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> None:
        from mdl.search.counting.closure import finite_mass

        if max_bits != inf:
            at_least(0, max_bits=max_bits)
            if max_bits != int(max_bits):
                raise MdlError(f"max_bits must be a whole number, not {max_bits}")
        if likelihood is None:
            self._language, table = Language.read(X, y, grammar, encoding, sheet, labels)
        elif y is not None or labels is None or not callable(likelihood):
            raise MdlError("likelihood is a function that stands in place of y, and needs labels")
        else:
            self._language, table = Language.of_domain(X, grammar, encoding, sheet, labels)
        code = self._language.code
        # The plain mixture checks the number of labels and the noise.
        Mixture([0], len(code.schema.labels), noise)
        self._table, self._max_bits = table, max_bits
        self._noise, self._likelihood = noise, likelihood
        self.labels = self._language.labels(code.schema.labels)
        self._columns = self._language.usable_columns()
        rows = self._usable(table.rows)
        firsts, self._places = distinct_rows(rows)
        self._rows = rows.take(firsts)
        self._prior = Prior(code, self._rows, max_bits)
        self._log_likelihoods = self._scored(self._prior, self._places)
        self._posterior, evidence = _normalised(self._prior, self._log_likelihoods)
        rest = finite_mass(code) - self._prior.masses.sum()
        odds = np.log(rest) + self._best_log_likelihood() - evidence if rest > 0 else -inf
        self.omitted = float(expit(odds))
        self.notices = tuple(self._beyond_the_cap(evidence) if self.omitted > 0.5 else ())
        notify(*self.notices)

    @property
    def mode(self) -> Classifier:
        """The single program with the most weight."""
        best = np.argmax(self._log_likelihoods - np.log(2) * self._prior.bits())
        return Classifier(self._prior.program(int(best)), self._language)

    def top(self, k: int) -> list[Hypothesis]:
        """The k likeliest ways to answer on the rows, or as many as have any probability."""
        check_whole("k", k, 1, _MOST_LISTED)
        prior, bits = self._prior, self._prior.bits()
        return [
            Hypothesis(Classifier(prior.program(at), self._language), int(bits[at]), float(share))
            for at in np.argsort(-self._posterior, kind="stable")[: int(k)].tolist()
            if (share := self._posterior[at])
        ]

    def predict_proba(
        self, X: Any, *, encoding: str | None = None, sheet: str | None = None
    ) -> Floats:
        """Programs that agree on the old rows may differ on these, so they are counted again."""
        schema = self._language.code.schema
        rows = self._usable(read_rows(X, schema, self._columns, FileOptions(encoding, sheet)))
        firsts, places = distinct_rows(rows)
        batches = np.array_split(firsts, 1 + len(firsts) // _BATCH_ROWS)
        chances = np.vstack([self._shares(rows.take(batch)) for batch in batches])[places]
        noise = 0 if self._likelihood else self._noise
        return np.asarray(chances * (1 - noise) + (1 - chances) * noise / (len(self.labels) - 1))

    def predict(
        self, X: Any, *, encoding: str | None = None, sheet: str | None = None
    ) -> NDArray[Any]:
        chances = self.predict_proba(X, encoding=encoding, sheet=sheet)
        return np.asarray(self.labels[chances.argmax(axis=1)])

    @cached_property
    def losses(self) -> Floats:
        """The log loss in bits on each row, predicted from the rows before it."""
        masses = self._prior.masses / max(self._prior.masses.sum(), 1)
        mixture = Mixture(-np.log2(masses), len(self.labels), self._noise)
        return self._updated(mixture, self._prior.answers(slice(None)), self._places)

    @cached_property
    def programs(self) -> list[Classifier]:
        """Each program by itself, if they are few enough to list."""
        code, most = self._language.code, int(min(self._max_bits, LONGEST))
        if (count := sum(count_programs(code, most).values())) > _MOST_LISTED:
            raise MdlError(f"{count:.3g} programs or more are too many to list; use top")
        return [Classifier(tree, self._language) for tree in enumerate_programs(code, most)]

    @cached_property
    def mixture(self) -> Mixture:
        """Has the `bits`, `weights` and `regret` of each of `programs`."""
        code, trees = self._language.code, [program.tree for program in self.programs]
        mixture = Mixture([len(code.encode(tree)) for tree in trees], len(self.labels), self._noise)
        said = np.empty((len(trees), self._rows.count), dtype=np.int16)
        for tree, answers in zip(trees, said, strict=True):
            answers[:] = evaluate(tree, self._rows, code.grammar).indices_in(code.schema.labels)
        self._updated(mixture, said, self._places)
        return mixture

    def _updated(self, mixture: Mixture, said: NDArray[Any], places: NDArray[Any]) -> Floats:
        if self._likelihood:
            raise MdlError("under a likelihood of your own, the rows have no labels to predict")
        codes = self._table.label_indices()
        count = min(len(codes), 1 + len(said) * len(codes) // _BATCH_ANSWERS)
        batches = np.array_split(np.arange(len(codes)), count)
        return np.concatenate([mixture.update(said[:, places[b]], codes[b]) for b in batches])

    def _usable(self, rows: Rows) -> Rows:
        return Rows({name: rows.cells[name] for name in self._columns}, rows.count)

    def _batches(self, prior: Prior, rows: int) -> Iterator[tuple[slice, NDArray[np.int32]]]:
        size = max(1, _BATCH_ANSWERS // rows // len(self.labels))
        for start in range(0, len(prior.masses), size):
            yield (some := slice(start, start + size)), prior.answers(some)

    def _row_log_likelihoods(self, places: NDArray[Any]) -> Floats:
        """By distinct row and answer, the natural logarithm of the chance of its labels."""
        counts = np.zeros((places.max() + 1, len(self.labels)))
        np.add.at(counts, (places, self._table.label_indices()), 1)
        others = counts.sum(axis=1, keepdims=True) - counts
        wrong = self._noise / (len(self.labels) - 1)
        return np.asarray(xlogy(counts, 1 - self._noise) + xlogy(others, wrong))

    def _best_log_likelihood(self) -> float:
        return 0 if self._likelihood else self._row_log_likelihoods(self._places).max(axis=1).sum()

    def _scored(self, prior: Prior, places: NDArray[Any]) -> Floats:
        """Each behaviour's log likelihood. `places` says which of its rows each of ours is."""
        batches = (said for _, said in self._batches(prior, len(places) + _BATCH_ROWS))
        if (likelihood := self._likelihood) is None:
            each = self._row_log_likelihoods(places)
            rows = np.arange(len(each))
            return np.concatenate([each[rows, said[:, rows]].sum(axis=1) for said in batches])
        chances = np.array(
            [likelihood(self.labels[row[places]]) for said in batches for row in said]
        )
        if chances.dtype.kind not in "biuf" or not ((chances >= 0) & (chances <= 1)).all():
            raise MdlError("likelihood must return a probability, from 0 to 1")
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(chances.astype(float)))

    def _shares(self, rows: Rows) -> Floats:
        """By row and label, the posterior of the programs that give that answer."""
        if not rows.count:
            return np.zeros((0, len(self.labels)))
        every = joined_rows(rows, self._rows)
        firsts, places = distinct_rows(every)
        new, old = np.split(places, [rows.count])
        if len(firsts) == self._rows.count:
            prior, posterior, new = self._prior, self._posterior, np.argsort(old)[new]
        else:
            try:
                prior = Prior(self._language.code, every.take(firsts), self._max_bits)
            except OutOfReach:
                if rows.count == 1:
                    raise
                halves = np.array_split(np.arange(rows.count), 2)
                return np.vstack([self._shares(rows.take(half)) for half in halves])
            posterior = _normalised(prior, self._scored(prior, old[self._places]))[0]
        shares = np.zeros((rows.count, len(self.labels)))
        for some, said in self._batches(prior, len(firsts)):
            for label in range(len(self.labels)):
                shares[:, label] += posterior[some] @ (said[:, new] == label)
        return shares

    def _beyond_the_cap(self, evidence: float) -> Iterator[str]:
        """A short search for one longer program that outweighs all that were counted."""
        code, table, noise = self._language.code, self._table, self._noise
        right, wrong = 1 - noise, noise / (len(self.labels) - 1)
        if self._likelihood or family_of(code.grammar) is not RULES or wrong >= right:
            return
        rate = 1 / (table.rows.count * log2(right / wrong)) if wrong else None
        settings = Settings("linear" if rate else "consistent", rate=rate, effort=_SEARCH_EFFORT)
        for point in self._language.search(table, settings).frontier:
            errors = int(mistakes(point.program, table, code.grammar).sum())
            fit = xlogy(table.rows.count - errors, right) + xlogy(errors, wrong)
            if point.bits > self._max_bits and fit - point.bits * np.log(2) > evidence:
                yield (
                    f"A program of {point.bits} bits outweighs all those of up to {self._max_bits} "
                    f"together, so these chances may be far off: "
                    + code.grammar.format(point.program)
                )
                return


def _normalised(prior: Prior, log_likelihoods: Floats) -> tuple[Floats, float]:
    """The posterior, and the natural logarithm of the evidence."""
    logs = np.log(prior.masses) + log_likelihoods
    if (top := logs.max()) == -inf:
        raise MdlError("every program has given probability 0 to the rows; allow for noise")
    weights = np.exp(logs - top)
    return weights / weights.sum(), float(top + np.log(weights.sum()))
