"""The two kinds of proof: the best program at one rate, and the frontier length by length.

The solver knows no cap on tests and no direction. It answers for more programs than obey those, so
its bounds hold, and are attained unless its answer disobeys.
"""

from collections.abc import Callable
from fractions import Fraction
from math import inf

from mdl.coding.census import Census
from mdl.coding.sorts import Sort
from mdl.kernels.jit import NEVER
from mdl.language.program import IF, Program
from mdl.rules.exact.arrays import FINISHED, FIRST_LEAF, INFINITE, LABEL, PAUSED, Plan
from mdl.rules.exact.engine import Query, Shape
from mdl.rules.exact.lower_bounds import BeyondBank, Inequality, LowerBounds
from mdl.rules.exact.plan import Planned, Skeleton, make_plan, program_at, whole_rate
from mdl.rules.exact.threads import SolverThreads
from mdl.rules.task import RuleTask
from mdl.search import estimates
from mdl.search.bank.bank import Bank
from mdl.search.budget import MILLISECOND, Budget, Resumable

_FIRST_SLICE = 20 * MILLISECOND


class Prover:
    def __init__(
        self, task: RuleTask, budget: Budget, solver: Callable[[Plan], SolverThreads]
    ) -> None:
        self._task = task
        self._budget = budget
        self._new_solver = solver
        self.bounds = LowerBounds(task)
        self._skeleton = Skeleton(task.code)
        self._bank = Bank(task, task.settings.bytes(estimates.PROOF_BANK_SHARE), budget=budget)
        self._open = [*self._skeleton.condition_sorts, *self._skeleton.leaf_sorts]
        """The sorts of which longer expressions may behave in new ways."""
        self._growth = self._grow()
        self._census = Census(task.code)

    def close(self) -> None:
        """End the bank's growth, whose frame would keep this prover and its bank alive."""
        self._growth.close()

    def at_rate(self, rate: float, most_errors: float = inf) -> Resumable[None]:
        """Prove the least of errors / rows + rate x bits, among programs with few enough errors."""
        task = self._task
        total, per_bit = task.layout.total, Fraction(rate) * task.layout.total
        per_bit = min(per_bit, Fraction(total + 1))
        shortest = task.frontier.points[0].bits if task.frontier.points else NEVER
        longest = min(task.max_bits, shortest + int(total / per_bit) + 1 if per_bit else NEVER)
        price, unit = whole_rate(per_bit, max(longest, 1))

        def upper() -> int:
            costs = [unit * point.loss + price * point.bits for point in task.frontier.points]
            beyond_all = unit * int(min(most_errors, total) + 1) + price * longest * bool(rate)
            return min([beyond_all, *costs])

        def bank_suffices() -> bool:
            outside = self._beyond_bank().outside
            return all(b > longest or unit * e + price * b >= upper() for b, e in outside)

        yield from self._grow_until(bank_suffices)
        beyond = self._beyond_bank()
        planned = make_plan(task, self._skeleton, self._bank, price, unit)
        if (least := (yield from self._solve(planned, longest, upper))) is not None:
            self.bounds.add(Inequality(unit, price, least, longest, beyond))

    def by_length(self) -> Resumable[None]:
        """Prove the fewest errors at each length in turn, for as long as the bank can grow."""
        task, bounds = self._task, self.bounds
        price, unit = whole_rate(Fraction(0), NEVER)

        def errors() -> float:
            return task.frontier.loss_within(bounds.settled + 1)

        def upper() -> int:
            return unit * int(min(errors(), task.layout.total + 1))

        while (cap := bounds.settled + 1) <= task.max_bits:
            if bounds.floor(cap) < errors():
                if not (
                    yield from self._grow_until(lambda: self._beyond_bank().floor(cap) >= errors())
                ):
                    return
                planned = make_plan(task, self._skeleton, self._bank, price, unit)
                if (least := (yield from self._solve(planned, cap, upper))) is None:
                    return
                if least < upper():
                    yield from self._try_each(cap, least // unit)
            elif errors() <= bounds.unavoidable:
                bounds.settle_next_length()
                return
            bounds.settle_next_length()
            yield estimates.SETTLE_LENGTH

    def _try_each(self, bits: int, floor: int) -> Resumable[None]:
        """Offer every program of this length, until one has as few errors as any can."""
        task = self._task
        for program in self._census.listed(task.code.start, bits):
            if task.frontier.loss_within(bits) <= floor:
                return
            task.offer(program)
            yield estimates.TRY_PROGRAM(task.layout.words)

    def _solve(self, planned: Planned, cap: int, upper: Callable[[], int]) -> Resumable[int | None]:
        """Search in ever longer slices. Returns a cost below which nothing is left, if proved.

        That is `upper`, unless the solver found a cheaper program that the task refused.
        """
        task, solver, work = self._task, self._new_solver(planned.plan), _FIRST_SLICE
        # A cap that no program reaches would still keep the lookahead from settling a branch.
        refused, cap = INFINITE, cap if cap + 1 < NEVER else NEVER
        yield estimates.MAKE_PLAN(len(planned.plan.conditions))
        while True:
            query = Query(task.layout.real, 0, cap, task.max_depth, min(upper(), refused))
            state, spent, cost, shape = solver.search(query, self._budget.allow(work))
            if shape and not task.offer(self._program(planned, shape)):
                refused = cost
            self._budget.spend(spent)
            if state != PAUSED:
                return min(upper(), refused) if state == FINISHED else None
            work *= 2
            yield from solver.give_way(query._replace(upper=min(upper(), refused)), work)

    def _program(self, planned: Planned, shape: Shape) -> Program:
        if shape.branches:
            branches = (self._program(planned, branch) for branch in shape.branches)
            return Program(IF, (program_at(planned.conditions, shape.choice), *branches))
        if shape.choice == LABEL:
            return self._task.constants[shape.label]
        return program_at(planned.leaves, FIRST_LEAF - shape.choice)

    def _grow_until(self, enough: Callable[[], bool]) -> Resumable[bool]:
        """All proofs drive one growth of the bank, so none finds a level half done by another."""
        while not enough():
            # A pause without work marks the end of a level.
            while work := next(self._growth, None):
                yield work
            if work is None:
                return enough()
        return True

    def _grow(self) -> Resumable[None]:
        try:
            while self._open:
                sort = min(self._open, key=self._excess)
                yield from self._bank.build(sort, self._bank.kept[sort].built + 1)
                self._open = [sort for sort in self._open if not self._bank.limits.is_closed(sort)]
                yield 0
        except MemoryError:
            return

    def _least(self, sort: Sort) -> int:
        kept = self._bank.kept[sort]
        return min(kept.lengths, default=kept.built + 1)

    def _excess(self, sort: Sort) -> int:
        """How much longer than the sort's shortest expression is the first that the bank lacks."""
        return self._bank.kept[sort].built + 1 - self._least(sort)

    def _beyond_bank(self) -> BeyondBank:
        skeleton, bounds = self._skeleton, self.bounds
        leaf = min([*skeleton.label_bits.values(), *map(self._least, skeleton.leaf_sorts)])
        fork = min(
            (f.bits + self._least(f.condition) for f in skeleton.forks.values()), default=NEVER
        )
        # A program with n leaves gives at most n labels, if its leaves are bare labels.
        floors = [bounds.unavoidable] if skeleton.leaf_sorts else [*bounds.with_labels]
        floors.append(bounds.unavoidable)
        outside = [
            (leaves * leaf + (leaves - 1) * fork + self._excess(sort), errors)
            for sort in self._open
            for leaves, errors in enumerate(floors, 1)
            if (leaves > 1 or sort.kind == "label")
            and (leaves - 1).bit_length() <= self._task.max_depth
        ]
        return BeyondBank(tuple(outside))
