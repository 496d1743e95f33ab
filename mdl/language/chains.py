"""Chains of one operator, and votes, as flat lists."""

from decimal import Decimal

from mdl.language.program import Argument, Program

VOTE_OPS = ("at_least_of", "exactly_of")


def operands(node: Argument, *ops: str) -> list[Program]:
    """The operands of a chain of associative operators, however it is bracketed."""
    assert isinstance(node, Program)
    if node.op not in ops:
        return [node]
    return [operand for arg in node.args for operand in operands(arg, *ops)]


def voters_of(tally: Argument) -> list[Program]:
    return operands(tally, "two_votes", "more_votes")


def vote(op: str, k: int, voters: list[Program]) -> Program:
    tally = Program("two_votes", tuple(voters[-2:]))
    for voter in reversed(voters[:-2]):
        tally = Program("more_votes", (voter, tally))
    return Program(op, (Decimal(k), tally))
