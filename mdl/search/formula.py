"""A program as a Boolean formula over packed rows.

A condition's behaviour is where it is true, and a program's is where it is right. Then `if` is
one more connective, and what lies below the connectives is an atom.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdl.attributes import own_cache
from mdl.data.table import Words
from mdl.kernels.jit import FULL, ZERO, Bits
from mdl.language.evaluate import evaluate
from mdl.language.grammar import Grammar
from mdl.language.program import IF, Program
from mdl.search.layout import Layout, pack

_CACHE_WORDS = 1 << 22


class Site(NamedTuple):
    """A node in its place."""

    path: tuple[int, ...]
    node: Program
    answers: bool
    """Whether it gives a label rather than a truth."""
    behaviour: Bits
    matters: Bits
    """The rows on which the program is right or wrong according to this node's behaviour."""
    wanted: Bits
    """The behaviour that makes it right there."""

    def missed(self, behaviour: Bits) -> Bits:
        """The rows that the node would get wrong with this behaviour."""
        return self.matters & (behaviour ^ self.wanted)


def connectives(grammar: Grammar) -> dict[str, int]:
    """The truth table of each primitive from one or two truths to a truth, users' included.

    Bit 2a + b holds the result for (a, b); a unary one is read with b = a.
    """
    inputs = [np.array([False, False, True, True]), np.array([False, True, False, True])]
    tables = {}
    for op, primitive in grammar.primitives.items():
        takes, gives = primitive.signatures[0]
        if gives == "truth" and takes in (("truth",), ("truth", "truth")):
            results = np.asarray(primitive.function(*inputs[: len(takes)]))
            tables[op] = int(results @ [1, 2, 4, 8])
    return tables


def has_built_in(grammar: Grammar, *ops: str) -> bool:
    """Whether the grammar has these operators with their usual meaning, as a new node needs."""
    return all(
        grammar.is_built_in(op) and any(op in known for known in grammar.alternatives.values())
        for op in ops
    )


def replace_at(program: Program, path: tuple[int, ...], node: Program) -> Program:
    if not path:
        return node
    args = list(program.args)
    child = args[path[0]]
    assert isinstance(child, Program)
    args[path[0]] = replace_at(child, path[1:], node)
    return Program(program.op, tuple(args))


class Formulas:
    def __init__(self, layout: Layout, grammar: Grammar) -> None:
        self._layout = layout
        self._grammar = grammar
        self.tables = connectives(grammar)
        self._atom = own_cache(self._plain, max(64, min(4096, _CACHE_WORDS // layout.words)))

    def is_atom(self, node: Program) -> bool:
        return not node.is_if and node.op not in self.tables

    def _plain(self, node: Program) -> Bits:
        value = evaluate(node, self._layout.rows, self._grammar)
        return self._layout.correct(value) if isinstance(value, Words) else pack(value)

    def behaviour(self, node: Program, known: dict[int, Bits] | None = None) -> Bits:
        """The node's behaviour. `known` gains that of every node below, by identity."""
        if self.is_atom(node):
            result = self._atom(node)
        else:
            result = self._join(node.op, [self.behaviour(child, known) for child in node.children])
        if known is not None:
            known[id(node)] = result
        return result

    def _join(self, op: str, inputs: list[Bits]) -> Bits:
        if op == IF:
            return inputs[0] & inputs[1] | ~inputs[0] & inputs[2]
        a, b = inputs[0], inputs[-1]
        result = np.zeros_like(a)
        for case in range(4):
            if self.tables[op] >> case & 1:
                result |= (a if case & 2 else ~a) & (b if case & 1 else ~b)
        return result

    def sites(self, program: Program, rows: Bits | None = None) -> Iterator[Site]:
        """Every connective and atom in preorder, of a program or of a branch that gets `rows`."""
        known: dict[int, Bits] = {}
        real = self._layout.real if rows is None else rows
        never, always = np.full_like(real, ZERO), np.full_like(real, FULL)
        pending = [Site((), program, True, self.behaviour(program, known), real, always)]
        while pending:
            yield (site := pending.pop())
            if self.is_atom(site.node):
                continue
            op, inputs = site.node.op, [known[id(child)] for child in site.node.children]
            for at, child in reversed(list(enumerate(site.node.children))):
                low, high = (
                    self._join(op, [*inputs[:at], fixed, *inputs[at + 1 :]])
                    for fixed in (never, always)
                )
                matters, wanted = site.matters & (low ^ high), ~(high ^ site.wanted)
                answers = site.node.is_if and at > 0
                pending.append(Site((*site.path, at), child, answers, inputs[at], matters, wanted))
