"""Programs that differ only in the order of their operands."""

from collections import Counter
from collections.abc import Hashable, Iterator

from mdl.language.chains import operands, voters_of
from mdl.language.grammar import Grammar
from mdl.language.program import Argument, Program

_CHAINS = ("and_", "or_", "xor", "add", "multiply")
_SYMMETRIC = (*_CHAINS, "equal", "two_votes")


def unordered(node: Argument, grammar: Grammar) -> Hashable:
    """Equal for two programs exactly if they differ in no more than that order and its brackets."""
    if not isinstance(node, Program):
        return node
    if node.op not in (*_SYMMETRIC, "more_votes") or not grammar.is_built_in(node.op):
        return node.op, tuple(unordered(arg, grammar) for arg in node.args)
    parts = operands(node, node.op) if node.op in _CHAINS else node.args
    parts = voters_of(node) if node.op.endswith("_votes") else parts
    return node.op, frozenset(Counter(unordered(part, grammar) for part in parts).items())


def orderings(node: Program, grammar: Grammar) -> Iterator[Program]:
    """The program itself, and then with the two sides of some of its operators swapped."""

    def filled(args: tuple[Argument, ...]) -> Iterator[tuple[Argument, ...]]:
        if not args:
            yield ()
            return
        for first in orderings(args[0], grammar) if isinstance(args[0], Program) else args[:1]:
            yield from ((first, *rest) for rest in filled(args[1:]))

    for args in filled(node.args):
        yield Program(node.op, args)
        if node.op in _SYMMETRIC and grammar.is_built_in(node.op) and args[0] != args[1]:
            yield Program(node.op, args[::-1])
