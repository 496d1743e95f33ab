"""All that has been proved, as one statement: for each length, a floor under the errors."""

from itertools import accumulate
from math import inf
from typing import NamedTuple

from mdl.rules.task import RuleTask


class BeyondBank(NamedTuple):
    """The programs with a part longer than the bank held, which the solver did not see."""

    outside: tuple[tuple[int, int], ...]
    """Each such program has at least the bits and the errors of one of these pairs."""

    def floor(self, bits: int) -> float:
        return min((errors for least, errors in self.outside if least <= bits), default=inf)


class Inequality(NamedTuple):
    """Every program of up to `cap` bits in the bank has unit x errors + rate x bits >= cost."""

    unit: int
    rate: int
    cost: int
    cap: int
    beyond: BeyondBank

    def floor(self, bits: int) -> float:
        if bits > self.cap:
            return 0
        return min(-((self.rate * bits - self.cost) // self.unit), self.beyond.floor(bits))


class LowerBounds:
    def __init__(self, task: RuleTask) -> None:
        self._task = task
        self.unavoidable = task.layout.weigh(task.layout.unavoidable)
        self._shortest = task.code.least(task.code.start)
        totals = sorted(task.layout.totals, reverse=True)
        self.with_labels = [
            max(self.unavoidable, sum(totals) - kept) for kept in accumulate(totals)
        ]
        """The fewest errors of a program that can give 1, 2, ... labels."""
        self._inequalities: list[Inequality] = []
        self._exact: list[float] = []

    @property
    def settled(self) -> int:
        """The length up to which the search by length has been."""
        return len(self._exact) - 1

    @property
    def size(self) -> int:
        """Grows with each thing proved."""
        return len(self._inequalities) + len(self._exact)

    def add(self, inequality: Inequality) -> None:
        self._inequalities.append(inequality)

    def settle_next_length(self) -> None:
        """Record that the frontier is exact one bit further."""
        self._exact.append(self._task.frontier.loss_within(len(self._exact)))

    def floor(self, bits: int) -> float:
        """No program of up to `bits` within the caps makes fewer errors."""
        if bits < len(self._exact):
            return self._exact[bits]
        if bits < self._shortest:
            return inf
        return max([self.unavoidable, *(each.floor(bits) for each in self._inequalities)])

    def proved_bits(self) -> int:
        frontier, bits = self._task.frontier, max(self.settled, 0)
        # A frontier that cannot fall further is exact for ever; claim no more than its last point.
        last = min(self._task.max_bits, frontier.points[-1].bits if frontier.points else 0)
        while bits < last and self.floor(bits + 1) >= frontier.loss_within(bits + 1):
            bits += 1
        return bits

    def lower_bound(self, objective: str, stop_below: bool = False) -> float:
        """No program has a lower value. `stop_below` settles for any value below the pick's."""
        task, value = self._task, self._task.frontier.value
        attained = least = task.frontier.least(objective)
        # Where bits are free, or no program is known, only the floor at the greatest length counts.
        if least == inf or (objective == "linear" and not task.objectives.rate):
            errors = self.floor(task.max_bits)
            return min(least, value(objective, int(errors), 0) if errors < inf else inf)
        # No program with a length in a span beats its shortest length at its lowest floor.
        spans = [(self._shortest, task.max_bits)] if self._shortest <= task.max_bits else []
        while spans and not (stop_below and least < attained):
            low, high = spans.pop()
            errors = self.floor(high)
            if errors == inf or (bound := value(objective, int(errors), low)) >= least:
                continue
            if self.floor(low) <= errors:
                least = bound
            else:
                middle = min((low + high) // 2, 2 * low)
                spans += [(middle + 1, high), (low, middle)]
        return least

    def is_settled(self, objective: str) -> bool:
        """Whether the pick is optimal, or no program competes."""
        attained = self._task.frontier.least(objective)
        return self.lower_bound(objective, stop_below=True) >= attained
