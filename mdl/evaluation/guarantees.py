"""The bounds on new rows that follow from a program's counts, with or without groups."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from mdl import bounds
from mdl.attributes import Delegate
from mdl.coding.certificate import Charge
from mdl.evaluation.calibration import USUAL_EDGES, Band, band_edges, bands_between
from mdl.evaluation.cutoffs import Cutoff
from mdl.evaluation.figures import Figures
from mdl.evaluation.intervals import Intervals
from mdl.language.program import Program


class Holdout(NamedTuple):
    """The user's word, or the proof of a split, that the rows did not shape the program."""

    bits: float = 0
    """What the rows may still have chosen of it, such as how its columns are read."""
    is_searched: bool = True
    """Whether a search on other rows fixed the program's chances and labels."""
    intervals: Intervals | None = None


@dataclass(frozen=True)
class Guarantees(Figures):
    holdout: Holdout | None = None

    charge, declared = Delegate[Charge]("sample"), Delegate[bool]("schema")
    intervals = Delegate[Intervals | None]("holdout")

    @staticmethod
    @abstractmethod
    def cutoff_bits(program: Program, cutoff: Cutoff, is_searched: bool = False) -> float:
        """A prefix code for the answers that cut-offs can give, once the program is known."""

    @cached_property
    def certificate(self) -> float:
        """With probability 1 - delta, a bound on the error rate on new rows.

        With groups, it is that on a random row of a new group.
        """
        each = [self] if self.declared else self._independent
        bound = max(bounds.certificate(e.errors, e.rows, self.delta, *e._charged) for e in each)
        return self._by_groups(self._charged.fixed_bits, bound) if self.declared else bound

    @cached_property
    def class_certificates(self) -> dict[str, float]:
        """Bounds on the error rate within each label. With probability 1 - delta all hold."""
        return self._weakest(each._by_label(*each._charged) for each in self._independent)

    @property
    def holdout_bound(self) -> float | None:
        """On request: a tighter bound, which holds only for a program fixed without the rows."""
        if (bits := self._holdout_bits) is None:
            return None
        bound = bounds.binomial_upper(self.errors, self.rows, self.delta, bits)
        return self._by_groups(bits, bound)

    @property
    def class_holdout_bounds(self) -> dict[str, float] | None:
        """Likewise within each label. With probability 1 - delta all hold."""
        if (bits := self._holdout_bits) is None:
            return None
        return self._weakest(each._by_label(bits, []) for each in self._independent)

    @cached_property
    def bands(self) -> tuple[Band, ...]:
        """With two labels, the rows in a few ranges of their chance, from the lowest up.

        Bounds need ranges that were fixed without the rows, so held-out rows take the training's.
        """
        if not (holdout := self.holdout):
            return tuple(bands_between(band_edges(self.fit.levels), self.fit.levels).values())
        edges: Sequence[float] = USUAL_EDGES
        if self.training:
            edges = band_edges(self._recounted(self.training.counted).fit.levels)
        samples = [bands_between(edges, each.fit.levels) for each in self._independent]
        delta = self.delta / (2 * (len(edges) + 1))

        def upper(hits: int, rows: int) -> float:
            return bounds.binomial_upper(hits, rows, delta, holdout.bits)

        def bounded(place: int, band: Band) -> Band:
            seen = [(s[place].positives, s[place].rows) if place in s else (0, 0) for s in samples]
            low = 1 - max(upper(rows - hits, rows) for hits, rows in seen)
            return band._replace(bounds=(low, max(upper(*each) for each in seen)))

        found = bands_between(edges, self.fit.levels)
        return tuple(
            map(bounded, found, found.values()) if self.has_fixed_chances else found.values()
        )

    @property
    def has_fixed_chances(self) -> bool:
        """Whether the chances owe nothing to these rows' labels."""
        return True

    def _least_recall(self, cutoff: Cutoff, recall: float) -> float:
        """On held-out rows, a bound on the recall of a cut-off that these rows may have chosen."""
        bits = replace(self, cutoff=cutoff)._holdout_bits
        delta = self.delta / len(self.label_counts)
        most_missed = 0.0
        for each in self._independent:
            size = each.label_counts[cutoff.label]
            caught = round(recall * size)
            if each is not self:
                confusion = replace(each, cutoff=cutoff).confusion
                caught = confusion.get(cutoff.label, Counter())[cutoff.label]
            missed = bounds.binomial_upper(size - caught, size, delta, bits or 0)
            most_missed = max(most_missed, missed)
        return 1 - most_missed

    @cached_property
    def _independent(self) -> list[Self]:
        """The figures on independent rows, of whose bounds the weakest holds.

        Groups that were inferred may be coincidences, so then the plain rows are among them.
        """
        if not (grouping := self.sample.grouping):
            return [self]
        drawn = self._recounted(grouping.drawn)
        drawn = replace(drawn, sample=drawn.sample._replace(charge=grouping.drawn_charge))
        return [drawn, *[self] * grouping.is_inferred]

    def _by_groups(self, bits: float, by_rows: float) -> float:
        """A bound from each group's share of wrong rows, or without groups `by_rows`."""
        if not (grouping := self.sample.grouping):
            return by_rows
        shares = self._recounted(grouping.shares)
        bound = bounds.kl_upper(shares.errors / shares.rows, grouping.groups, self.delta, bits)
        return max(bound, by_rows * grouping.is_inferred)

    def _weakest(self, by_label: Iterable[dict[str, float]]) -> dict[str, float]:
        """Nothing is known of a label that no drawn row has."""
        found = [*by_label]
        return {label: max(each.get(label, 1.0) for each in found) for label in self.confusion}

    @property
    def _charged(self) -> Charge:
        bits = self.cutoff_bits(self.tree, self.cutoff) if self.cutoff else 0
        return Charge(self.charge.fixed_bits + bits, self.charge.counts)

    @property
    def _holdout_bits(self) -> float | None:
        if not (holdout := self.holdout):
            return None
        bits, is_searched, _ = holdout
        return bits + (self.cutoff_bits(self.tree, self.cutoff, is_searched) if self.cutoff else 0)

    def _by_label(self, fixed_bits: float, counts: list[int]) -> dict[str, float]:
        errors = list(self.class_errors.values())
        sizes = [row.total() for row in self.confusion.values()]
        found = bounds.class_certificates(errors, sizes, self.delta, fixed_bits, counts)
        return dict(zip(self.confusion, found, strict=True))
