"""New atoms of a user's own functions of cells, by annealing over their trees.

Nothing is known of what those functions mean, so a move replaces a part, wraps it or unwraps it.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from math import log
from typing import Any

import numpy as np

from mdl.attributes import own_cache
from mdl.coding.sorts import Option, Sort
from mdl.data.table import Objects
from mdl.language.evaluate import evaluate
from mdl.language.program import Argument, ColumnRef, Program
from mdl.search import estimates
from mdl.search.atoms.target import SplitTarget, information
from mdl.search.bank.bank import Bank
from mdl.search.budget import MILLISECOND, Resumable
from mdl.search.formula import replace_at
from mdl.search.task import Task

_MOST_NODES = 40
_WORK_PER_EFFORT = 20 * MILLISECOND
_REMEMBERED = 40
_CACHED_CELLS = 1 << 22


class Mutations:
    def __init__(self, task: Task, bank: Bank, sorts: Sequence[Sort]) -> None:
        self._task, self._bank = task, bank
        primitives = task.code.grammar.primitives
        own = (s for s in sorts if any(primitives[o.op].is_of_cells for o in bank.options[s]))
        self.sort = next(own, None)
        self._value = own_cache(
            self._evaluate, max(64, _CACHED_CELLS // task.layout.rows.count // 8)
        )
        self._known: dict[Hashable, Any] = {}
        self._calls = 0
        self._best: list[Program] = []
        """Of the earlier runs, from which later ones may start."""

    def invent(self, target: SplitTarget, effort: int) -> Resumable[list[Program]]:
        if not (sort := self.sort):
            return []
        random, kept = target.random, self._bank.kept[sort]
        starts = [
            *self._best,
            *[target.hint] * bool(target.hint and self._task.code.bits(target.hint, sort)),
        ]
        if starts and random.integers(3):
            current = starts[random.integers(len(starts))]
        elif kept.complete_size:
            current = kept.program(int(random.integers(kept.complete_size)))
        else:
            return []
        assert current
        cost = self._cost(target, current, sort)
        best, work, limit = (cost, current), 0, effort * _WORK_PER_EFFORT
        heat = target.evidence * 0.03 * random.random() + 1
        while work < limit:
            self._calls = 0
            if tried := self._mutated(current, sort, random):
                tried_cost = self._cost(target, tried, sort)
                if tried_cost - cost < -heat * (1 - work / limit) * log(1 - random.random()):
                    current, cost = tried, tried_cost
                    best = min(best, (cost, current), key=lambda pair: pair[0])
            spent = estimates.MUTATE(
                self._calls, estimates.ROWS_PER_CALL * target.layout.rows.count
            )
            work += spent
            yield spent
        self._best = [*dict.fromkeys([*self._best, best[1]])][-_REMEMBERED:]
        return [best[1]]

    def _evaluate(self, node: Argument) -> Any:
        rows, grammar = self._task.layout.rows, self._task.code.grammar
        if not isinstance(node, Program) or grammar.is_built_in(node.op):
            return evaluate(node, rows, grammar)
        values = [*map(self._value, node.args)]
        # Parts that have one value for all rows are known by it, so that like ones share the work.
        keys = [
            value.values if isinstance(value, Objects) and _is_constant(value) else arg
            for arg, value in zip(node.args, values, strict=True)
        ]
        if (key := (node.op, *keys)) not in self._known:
            if len(self._known) * rows.count > _CACHED_CELLS:
                self._known.clear()
            self._calls += any(isinstance(each, Program | ColumnRef) for each in keys)
            self._known[key] = grammar.primitives[node.op].on(values, rows.count)
        return self._known[key]

    def _cost(self, target: SplitTarget, atom: Program, sort: Sort) -> float:
        """The bits of the atom, and of the classes given the atom."""
        if (bits := self._task.code.bits(atom, sort)) is None:
            return np.inf
        counts = target.counts_by(self._value(atom)[target.slots].astype(np.int64), 2)
        return bits + float(information(counts * target.evidence / target.totals.sum()).sum())

    def _sites(self, node: Program, sort: Sort, path: tuple[int, ...] = ()) -> Iterator[Any]:
        yield path, node, sort
        for option in self._task.code.options[sort]:
            if option.op == node.op and not self._task.code.grammar.is_built_in(node.op):
                for at, (slot, arg) in enumerate(zip(option.slots, node.args, strict=True)):
                    if isinstance(slot, Sort) and isinstance(arg, Program):
                        yield from self._sites(arg, slot, (*path, at))
                break

    def _mutated(self, atom: Program, sort: Sort, random: np.random.Generator) -> Program | None:
        sites = [*self._sites(atom, sort)]
        path, node, own = sites[random.integers(len(sites))]
        below = [(part, of) for _, part, of in self._sites(node, own)]
        move, new = random.integers(4), None
        if move == 0:
            alike = [part for part, of in below[1:] if of == own]
            alike += [part for _, part, of in sites if of == own and part is not node]
            new = alike[random.integers(len(alike))] if alike else None
        elif options := self._bank.options[own]:
            # The new node takes the old one as a part, or the old one's parts, or only new ones.
            children = [(part, of) for at, part, of in self._sites(node, own) if len(at) == 1]
            spare = {1: [(node, own)], 2: children, 3: []}[int(move)]
            new = self._grown(options[random.integers(len(options))], spare, random)
        if new is None or new == node or len(sites) - len(below) + len([*new.walk()]) > _MOST_NODES:
            return None
        return replace_at(atom, path, new)

    def _grown(
        self, option: Option, spare: list[tuple[Program, Sort]], random: np.random.Generator
    ) -> Program | None:
        reused: dict[int, Program] = {}
        for part, sort in spare:
            places = [
                at for at, slot in enumerate(option.slots) if slot == sort and at not in reused
            ]
            if places:
                reused[places[random.integers(len(places))]] = part
        args: list[Argument] = []
        for at, slot in enumerate(option.slots):
            if at in reused:
                args.append(reused[at])
            elif not isinstance(slot, Sort):
                code = self._task.code.slot_code(slot, args)
                lengths = [*islice((bits for bits in range(64) if code.count(bits)), 4)]
                values = [*islice(code.values(lengths[_short(len(lengths), random)]), 256)]
                args.append(values[random.integers(len(values))])
            elif size := self._bank.kept[slot].complete_size:
                args.append(self._bank.kept[slot].program(_short(size, random)))
            else:
                return None
        return Program(option.op, tuple(args))


def _is_constant(value: Objects) -> bool:
    return len(value.values) == 1 and not value.codes.any()


def _short(size: int, random: np.random.Generator) -> int:
    """A place among entries that go from short to long, with every order of size alike."""
    return min(int((size + 1) ** random.random()) - 1, size - 1)
