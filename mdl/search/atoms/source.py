"""Fills the pool: with the bank's shortest atoms, and with those invented for a split target."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from mdl.coding.sorts import Sort
from mdl.language.chains import VOTE_OPS
from mdl.language.program import Program
from mdl.search import estimates
from mdl.search.atoms.arithmetic import ArithmeticSearch
from mdl.search.atoms.lists import ListSearch
from mdl.search.atoms.mutations import Mutations
from mdl.search.atoms.parity import invent_parity
from mdl.search.atoms.pool import Pool, PoolArrays
from mdl.search.atoms.target import SplitTarget
from mdl.search.atoms.texts import invent_on_texts
from mdl.search.atoms.vote_annealing import anneal_vote
from mdl.search.atoms.vote_beam import beam_votes
from mdl.search.bank.bank import Bank, leaves_of
from mdl.search.budget import MILLISECOND, Resumable
from mdl.search.formula import has_built_in
from mdl.search.task import Task

_CORE_PER_COLUMN = 40
_OWN_WORK, _OWN_ATOMS = 20, 100
_RECENT = 500
_CORE_WORDS = 1 << 21


class AtomSource:
    def __init__(self, task: Task, root: Sort) -> None:
        """For trees of the sort `root`, which may be that of a program or of a condition."""
        self._task = task
        self._root = root
        self._bank = Bank(task, task.settings.bytes(estimates.ATOM_BANK_SHARE), atoms_only=True)
        self._restart_pool()
        self._sorts = [sort for sort in self.pool.sorts if sort.kind == "truth"]
        self._leaf_sorts = [leaves_of(sort) for sort in self.pool.sorts if sort.kind == "label"]
        self._open = [sort for sort in self._sorts + self._leaf_sorts if self._bank.options[sort]]
        options = [option for sort in self._sorts for option in task.code.options[sort]]
        self._tests = [option for option in options if task.code.grammar.is_built_in(option.op)]
        self._ops = {option.op for option in self._tests}
        self._values = ArithmeticSearch(task, self._bank, self._tests)
        self._lists = ListSearch(task, self._tests)
        self._mutations = Mutations(task, self._bank, self._sorts)

    def _restart_pool(self) -> None:
        self.pool = Pool(self._task, self._root)
        self._core: dict[int, None] = {}
        self._two_valued: dict[str, int] = {}
        """One atom for each column that has only one way to be split."""
        self._per_column: Counter[str] = Counter()
        self._seen: Counter[Sort] = Counter()
        self._recent: dict[int, None] = {}

    def arrays(self, in_use: Iterable[int] = ()) -> PoolArrays:
        return self.pool.arrays(np.unique([*self._core, *self._recent, *in_use]).astype(np.int64))

    def widen(self, work: int, factor: int) -> Resumable[None]:
        """Grow the bank of atoms for about `work`, to at most `factor` times its usual size."""
        task, bank = self._task, self._bank
        usual = _CORE_PER_COLUMN * min(len(task.code.schema.columns), 50) // 2
        wanted = factor * min(max(100, usual), _CORE_WORDS // 8 // task.layout.words)
        if self._mutations.sort:
            # No inventor knows a user's functions, so listing is the surest way to good atoms.
            work, wanted = _OWN_WORK * work, _OWN_ATOMS * wanted
        try:
            while self._open and (size := sum(len(bank.kept[s]) for s in self._sorts)) < wanted:
                if work < 0 and size:
                    break
                sort = min(self._open, key=self._excess)
                for spent in bank.build(sort, bank.kept[sort].built + 1):
                    work -= spent
                    yield spent
                if bank.limits.is_closed(sort):
                    self._open.remove(sort)
        except MemoryError:
            self._open = []
        yield from self._fill_core()

    def _excess(self, sort: Sort) -> int:
        return self._bank.kept[sort].built - self._task.code.least(sort._replace(computed=False))

    def renew_if_full(self) -> Resumable[None]:
        if len(self.pool) > self.pool.capacity - 600:
            self._restart_pool()
            yield from self._fill_core()

    def _fill_core(self) -> Resumable[None]:
        """The core, tests of one column, is always scanned; other atoms only while recent."""
        layout, core = self._task.layout, self._core
        room = min(self.pool.capacity // 3, max(256, _CORE_WORDS // layout.words))
        for sort in self._sorts:
            kept = self._bank.conditions(sort)
            lengths = kept.bits.tolist()
            for entry in self._unseen(sort, 4 * room):
                if len(core) >= room:
                    break
                program = kept.program(entry)
                names = program.columns
                plain = len(names) == 1 and all(c.op == "column" for c in program.children)
                if len(core) < 16 or (plain and self._per_column[names[0]] < _CORE_PER_COLUMN):
                    self._per_column.update(names[:1])
                    rows, known = kept.store.sets[entry], {sort: lengths[entry]}
                    if atom := self.pool.add(program, rows=rows, known=known):
                        core[atom] = None
                        self._note_if_two_valued(atom)
                yield estimates.POOL_LISTED(layout.words)
        for sort in self._leaf_sorts:
            for entry in self._unseen(sort, 256):
                self.pool.add(self._bank.kept[sort].program(entry), answers=True)
                yield estimates.POOL_NEW(layout.rows.count)

    def _unseen(self, sort: Sort, most: int) -> range:
        entries = range(self._seen[sort], min(self._bank.kept[sort].complete_size, most))
        self._seen[sort] = entries.stop
        return entries

    def invent(
        self, target: SplitTarget, arrays: PoolArrays, effort: int, thorough: bool = False
    ) -> Resumable[list[int]]:
        """Add the best new atoms for a target to the pool, and return their indices.

        `effort` is about the milliseconds to spend. Unless `thorough`, the slowest inventor runs
        one time in six.
        """
        found = yield from self._from_bank(target)
        found += yield from self._values.invent(target, 12 * effort)
        found += yield from invent_on_texts(target, self._tests)
        found += yield from self._lists.invent(target)
        found += yield from self._mutations.invent(target, effort)
        votes = [op for op in VOTE_OPS if op in self._ops]
        can_list = has_built_in(self._task.code.grammar, "two_votes", "more_votes")
        if votes and can_list and len(arrays.order):
            work = effort * MILLISECOND // 3
            found += anneal_vote(target, self.pool, arrays, votes[0], work)
            yield work
            if effort > 8 and (thorough or not target.random.integers(6)):
                found += yield from beam_votes(target, self.pool, np.array([*self._core]), votes)
        if "xor" in self._ops and len(inputs := [*self._two_valued.values()]) > 2:
            found += yield from invent_parity(target, self.pool, inputs, effort // 2)
        added = []
        for program in found:
            if atom := self.pool.add(program):
                added.append(atom)
                self._recent.pop(atom, None)
                self._recent[atom] = None
            yield estimates.POOL_NEW(target.layout.rows.count)
        self._recent = dict.fromkeys(list(self._recent)[-_RECENT:])
        return added

    def _from_bank(self, target: SplitTarget) -> Resumable[list[Program]]:
        layout, found = target.layout, []
        classes = [target.class_rows(which) for which in range(target.class_count)]
        for sort in self._sorts:
            kept = self._bank.conditions(sort)
            size = max(16, _CORE_WORDS // layout.words // len(classes))
            start = int(target.random.integers(max(1, kept.complete_size // size + 1))) * size
            sets = kept.store.sets[: kept.complete_size][start : start + size]
            inside = [np.bitwise_count(sets & rows) @ layout.weight for rows in classes]
            bits = kept.bits[start : start + size]
            best = target.best_of(np.column_stack(inside).astype(float), bits, 3)
            found += [kept.program(start + at) for at in best]
            yield estimates.RANK_LISTED(len(sets) * len(classes), layout.words)
        return found

    def _note_if_two_valued(self, atom: int) -> None:
        task = self._task
        for name in self.pool.programs[atom].columns[:1]:
            column = task.code.schema.column(name)
            two_numbers = column.is_flag
            splits = 0 < task.layout.weigh(self.pool.sets[atom]) < task.layout.total
            if splits and (two_numbers or len(column.categories) == 2):
                self._two_valued.setdefault(name, atom)
