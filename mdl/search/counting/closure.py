"""The prior mass of each behaviour over programs of every length, where the behaviours are few.

The masses are the least solution of a system of polynomials, to which Newton's method rises.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import prod
from typing import Any, NamedTuple

import numpy as np

from mdl.coding.code import Code
from mdl.coding.sorts import Columns, Option, Sort, Terminal
from mdl.data.table import Floats
from mdl.language.program import Argument, Program
from mdl.search.counting.behaviours import (
    LONGEST_CONSTANT,
    Behaviours,
    Constants,
    OutOfReachError,
    Part,
)

MOST_BEHAVIOURS = 2500
_MOST_STEPS = 80


class _Terms(NamedTuple):
    """Each adds `weight` times the masses of its `parts` to the mass of its `result`."""

    op: str
    results: Any
    parts: list[Any]
    weight: float
    bits: int
    """Of the option and its constants."""
    constants: Sequence[Argument | None]
    """By slot, with None for a part."""


class Closure:
    def __init__(self, behaviours: Behaviours) -> None:
        self._behaviours, self._code = behaviours, behaviours.code
        self._places: dict[Sort, dict[int, int]] = {sort: {} for sort in self._code.options}
        self._size, before = 0, -1
        while self._size > before:
            before = self._size
            options = self._code.options.items()
            self._terms = [t for sort, own in options for o in own for t in self._of(sort, o)]
        masses = _least_solution(self._terms, self._size)
        self.masses = {key: float(masses[at]) for key, at in self._places[self._code.start].items()}
        self._bits, self._choices = self._shortest()

    def _place(self, sort: Sort, key: int) -> int:
        place = self._places[sort].setdefault(key, self._size)
        self._size += place == self._size
        if self._size > MOST_BEHAVIOURS:
            raise OutOfReachError
        return place

    def _of(self, sort: Sort, option: Option) -> Iterator[_Terms]:
        behaviours, weight = self._behaviours, 2.0**-option.bits
        if not behaviours.is_fork(sort, option) and option.op not in behaviours.tables:
            known: Callable[..., Any] = lambda own, _: [*self._places[own]]  # noqa: E731
            for key, args in behaviours.applications(sort, option, None, known):
                own = [arg for arg in args if isinstance(arg, Constants)]
                parts = [[self._places[a.sort][a.key]] for a in args if isinstance(a, Part)]
                share = prod(len(each.values) * 2.0**-each.bits for each in own)
                bits = option.bits + sum(each.bits for each in own)
                firsts = [arg.values[0] if isinstance(arg, Constants) else None for arg in args]
                yield _Terms(
                    option.op, [self._place(sort, key)], parts, weight * share, bits, firsts
                )
            return
        sides = [self._places[slot] for slot in option.slots if isinstance(slot, Sort)]
        behaviours.spend(prod(map(len, sides)))
        width = max(behaviours.size(sort), behaviours.every_label.bit_length() + behaviours.rows)
        kind = np.int64 if width < 63 else object
        keys = np.meshgrid(
            *(np.array([*side], dtype=kind) for side in sides), sparse=True, indexing="ij"
        )
        if option.is_if:
            mask = keys[0] * behaviours.every_label
            found = keys[1] & mask | keys[2] & ~mask
        else:
            found = behaviours.joined(sort, option.op, keys[0], keys[-1])
        distinct, codes = np.unique(found.ravel(), return_inverse=True)
        places = np.meshgrid(
            *(np.array([*s.values()], dtype=np.intp) for s in sides), indexing="ij"
        )
        results = np.array([self._place(sort, key) for key in distinct.tolist()], dtype=np.intp)
        flat = [each.ravel() for each in places]
        yield _Terms(option.op, results[codes], flat, weight, option.bits, [None] * len(sides))

    def _shortest(self) -> tuple[Floats, dict[int, tuple[_Terms, int]]]:
        """For each behaviour, the least length, and the term that gives it."""
        bits, choices = np.full(self._size, np.inf), dict[int, tuple[_Terms, int]]()
        while True:
            before = bits.copy()
            for terms in self._terms:
                results = np.asarray(terms.results)
                lengths = terms.bits + sum((bits[p] for p in terms.parts), np.zeros(len(results)))
                better = np.flatnonzero(lengths < bits[results])
                better = better[np.argsort(lengths[better], kind="stable")]
                for at in better[np.unique(results[better], return_index=True)[1]].tolist():
                    bits[results[at]], choices[int(results[at])] = lengths[at], (terms, at)
            if (bits == before).all():
                return bits, choices

    def bits(self, key: int) -> int:
        return int(self._bits[self._places[self._code.start][key]])

    def program(self, key: int) -> Program:
        """A shortest one."""

        def built(place: int) -> Program:
            terms, at = self._choices[place]
            parts = (built(int(part[at])) for part in terms.parts)
            return Program(
                terms.op, tuple(next(parts) if c is None else c for c in terms.constants)
            )

        return built(self._places[self._code.start][key])


def finite_mass(code: Code) -> float:
    """The sum of 2^-bits over all programs, which is the same system with one behaviour."""
    places = {sort: at for at, sort in enumerate(code.options)}

    @cache
    def mass(slot: Terminal, column: str | None) -> float:
        values = code.constants(slot, column)
        # Longer constants are too many to count, so they get all that the shorter ones leave.
        if values.longest > LONGEST_CONSTANT:
            return 1.0
        return sum(values.count(bits) / (1 << bits) for bits in range(values.longest + 1))

    def of_constants(option: Option) -> float:
        total = 1.0
        for at, slot in enumerate(option.slots):
            if isinstance(slot, Columns):
                own = [s for s in option.slots if isinstance(s, Terminal) and s.anchor == at]
                total *= (
                    sum(prod(mass(s, n) for s in own) for n in slot.names) / 2**slot.code.longest
                )
            elif isinstance(slot, Terminal) and slot.anchor is None:
                total *= mass(slot, None)
        return total

    terms = [
        _Terms("", [places[sort]], parts, of_constants(option) / 2**option.bits, 0, ())
        for sort, options in code.options.items()
        for option in options
        for parts in [[[places[slot]] for slot in option.slots if isinstance(slot, Sort)]]
    ]
    return float(_least_solution(terms, len(places))[places[code.start]])


def _least_solution(system: Sequence[_Terms], size: int) -> Floats:
    # Terms with as many parts go into one array, since there may be thousands of single ones.
    groups = []
    for count in {len(terms.parts) for terms in system}:
        own = [terms for terms in system if len(terms.parts) == count]
        columns = np.hstack([np.array([t.results, *t.parts], dtype=np.intp) for t in own])
        groups.append((np.repeat([t.weight for t in own], [len(t.results) for t in own]), columns))
    masses, last = np.zeros(size), np.inf
    for _ in range(_MOST_STEPS):
        values, slopes = np.zeros(size), np.zeros(size * size)
        for weights, (results, *parts) in groups:
            factors = [masses[part] for part in parts]
            values += np.bincount(results, prod(factors, start=weights), size)
            for at, part in enumerate(parts):
                others = prod(factors[:at] + factors[at + 1 :], start=weights)
                slopes += np.bincount(results * size + part, others, size * size)
        # The rarest behaviours need their own digits, so each mass is its own measure.
        gap = (abs(values - masses) / values.clip(1e-300)).max(initial=0)
        if values.all() and (gap < 1e-15 or last <= gap < 1e-11):
            break
        step = np.linalg.solve(np.eye(size) - slopes.reshape(size, size), values - masses)
        masses, last = np.maximum(masses + step, values), gap
    return masses
