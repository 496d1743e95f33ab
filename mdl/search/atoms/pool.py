"""The atoms found so far, with their behaviours and lengths, and programs as arrays of them."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np

from mdl.coding.sorts import Sort
from mdl.kernels.jit import FULL, NEVER, ZERO, Bits, Ints
from mdl.language.program import IF, Label, Program
from mdl.search.layout import pack
from mdl.search.task import Task

FALSE, TRUE, FIRST_LABEL = 0, 1, 2
"""Atoms with fixed places. The two constants only hold the place of an atom still to be chosen."""

FORK, AND, OR, XOR, NOT = range(5)
_FIXED_OPS = (IF, "and_", "or_", "xor", "not_")

RISES, FALLS, FIRST_TEST, MOST_ATOM_TESTS = 1, 2, 2, 60
"""An atom's traits are bits: its direction, and then, if tests are capped, one for each test."""

_MAX_WORDS = 1 << 24
_MAX_ATOMS = 1 << 16


class PoolArrays(NamedTuple):
    """A pool as kernels see it. A tree is a preorder array of atoms, and of ~op for connectives."""

    sets: Bits
    bits: Ints
    """By sort and atom; NEVER where the atom cannot stand."""
    opposite: Ints
    """The atom with the complementary set, or -1."""
    order: Ints
    """The conditions that scans try. A family, the tests of one value, stands together."""
    family: Ints
    """For each atom, where its family begins and ends in `order`."""
    leaves: Ints
    arity: Ints
    tables: Ints
    op_bits: Ints
    op_children: Ints
    """By sort and op, the sorts of the children."""
    answers: Ints
    """Which sorts are programs. The root is the first."""
    binary_ops: Ints
    real: Bits
    weight: Ints
    copies: Ints
    word_label: Ints
    labels: int
    traits: Ints
    max_tests: int
    positive: int
    """The label of which directions speak, or -1 if there are none."""


class Pool:
    def __init__(self, task: Task, root: Sort) -> None:
        """For trees of the sort `root`, which may be that of a program or of a condition."""
        self._task = task
        code, tables, layout = task.code, task.formulas.tables, task.layout
        self._ops = [*_FIXED_OPS, *(op for op in tables if op not in _FIXED_OPS)]
        self._arity = np.array([3, 2, 2, 2, 1, *[2] * (len(self._ops) - len(_FIXED_OPS))])
        self._op_bits = np.full((len(code.options), len(self._ops)), NEVER, dtype=np.int64)
        self._children = np.zeros((*self._op_bits.shape, 3), dtype=np.int64)
        self.sorts = [root]
        for number, sort in enumerate(self.sorts):
            for option in code.options[sort]:
                if option.is_if or option.op in tables:
                    op = self._ops.index(option.op)
                    slots = [slot for slot in option.slots if isinstance(slot, Sort)]
                    self.sorts += [s for s in dict.fromkeys(slots) if s not in self.sorts]
                    self._op_bits[number, op], self._arity[op] = option.bits, len(slots)
                    self._children[number, op, : len(slots)] = [*map(self.sorts.index, slots)]
        self.capacity = max(
            min(_MAX_ATOMS, _MAX_WORDS // layout.words), 4 * len(task.layout.sizes) + 1024
        )
        self._sets = np.empty((self.capacity, layout.words), dtype=np.uint64)
        self._bits = np.zeros((len(self.sorts), self.capacity), dtype=np.int64)
        self._opposite = np.full(self.capacity, -1, dtype=np.int64)
        self._traits = np.zeros(self.capacity, dtype=np.int64)
        self._sets[FALSE], self._sets[TRUE] = ZERO, FULL
        self.programs: list[Program] = [Program("", ())] * FIRST_LABEL
        self._index: dict[Program, int] = {}
        self._by_set: dict[bytes, int] = {}
        self._family_numbers: dict[Hashable, int] = {}
        self._families = [-1] * FIRST_LABEL
        self._leaves: list[int] = []
        for number, label in enumerate(code.schema.labels):
            rows = pack(layout.labels.codes == number)
            self.add(Program("label", (Label(label),)), True, rows)

    def __len__(self) -> int:
        return len(self.programs)

    @property
    def sets(self) -> Bits:
        return self._sets[: len(self)]

    def find(self, program: Program) -> int | None:
        return self._index.get(program)

    def add(
        self,
        program: Program,
        answers: bool = False,
        rows: Bits | None = None,
        known: Mapping[Sort, int] = {},
    ) -> int | None:
        """The index of this atom or of one as good; None if it has no place in the grammar.

        Its behaviour `rows` and its `known` lengths, if given, need not be found again.
        """
        if program in self._index or len(self) == self.capacity:
            return self._index.get(program)
        if (traits := self._traits_of(program)) is None:
            return None

        def length(sort: Sort) -> int:
            if sort in known:
                return known[sort]
            fits = (sort.kind == "label") == answers and program.op in code.grammar.primitives
            bits = code.bits(program, sort) if fits else None
            return NEVER if bits is None else bits

        code = self._task.code
        lengths, atom = [length(sort) for sort in self.sorts], len(self)
        if min(lengths) >= NEVER and program.op != "label":
            return None
        rows = self._task.formulas.behaviour(program) if rows is None else rows
        if answers:
            self._leaves.append(atom)
        else:
            duplicate = self._by_set.get(key := rows.tobytes())
            is_as_free = duplicate is not None and not self._traits[duplicate] & ~traits
            if duplicate is not None and is_as_free and all(self._bits[:, duplicate] <= lengths):
                return self._index.setdefault(program, duplicate)
            self._by_set[key] = atom
            if (opposite := self._by_set.get((~rows).tobytes())) is not None:
                self._opposite[atom], self._opposite[opposite] = opposite, atom
        self._sets[atom], self._bits[:, atom], self._traits[atom] = rows, lengths, traits
        self.programs.append(program)
        self._index[program] = atom
        numbers = self._family_numbers
        self._families.append(-1 if answers else numbers.setdefault(program.args[:1], len(numbers)))
        return atom

    def _traits_of(self, atom: Program) -> int | None:
        task = self._task
        tests = len(atom.columns) if task.max_tests < NEVER else 0
        if tests > min(task.max_tests, MOST_ATOM_TESTS) or (way := task.monotonicity(atom)) is None:
            return None
        return ((1 << tests) - 1) << FIRST_TEST | (0, RISES, FALLS)[way]

    def arrays(self, offered: Ints) -> PoolArrays:
        """The pool for kernels, whose scans will try the conditions among `offered`."""
        task, layout = self._task, self._task.layout
        families = np.array(self._families)
        order = offered[families[offered] >= 0]
        order = order[np.argsort(families[order], kind="stable")]
        spans = [np.searchsorted(families[order], families, side) for side in ("left", "right")]
        labels = layout.labels.values
        positive = task.settings.positive if task.settings.directions else None
        usable = (self._op_bits < NEVER).any(axis=0)
        return PoolArrays(
            sets=self.sets,
            bits=np.ascontiguousarray(self._bits[:, : len(self)]),
            opposite=self._opposite[: len(self)],
            order=order,
            family=np.column_stack(spans),
            leaves=np.array(self._leaves, dtype=np.int64),
            arity=self._arity,
            tables=np.array([task.formulas.tables.get(op, 0) for op in self._ops]),
            op_bits=self._op_bits,
            op_children=self._children,
            answers=np.array([sort.kind == "label" for sort in self.sorts], dtype=np.int64),
            binary_ops=np.flatnonzero(usable & (self._arity == 2)),
            real=layout.real,
            weight=layout.weight,
            copies=layout.copies,
            word_label=layout.word_label,
            labels=len(labels),
            traits=self._traits[: len(self)],
            max_tests=task.max_tests,
            positive=labels.index(positive) if positive in labels else -1,
        )

    def tree(self, program: Program, answers: bool = True) -> list[int] | None:
        """The program as an array, its atoms added as needed; None if the pool is full."""
        if self._task.formulas.is_atom(program):
            atom = self.add(program, answers)
            return None if atom is None else [atom]
        nodes = [~self._ops.index(program.op)]
        for place, child in enumerate(program.children):
            if (below := self.tree(child, program.is_if and place > 0)) is None:
                return None
            nodes += below
        return nodes

    def program(self, tree: Ints) -> Program:
        built: list[Program] = []
        for node in reversed(tree.tolist()):
            args = tuple(built.pop() for _ in range(self._arity[~node] if node < 0 else 0))
            built.append(Program(self._ops[~node], args) if node < 0 else self.programs[node])
        return built[0]
