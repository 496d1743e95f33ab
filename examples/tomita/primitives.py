"""The meaning of regex.lark.

An expression's value is its minimal automaton, so two expressions of one language count as one.
"""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, NamedTuple

_MOST_STATES = 64
_remembered = lru_cache(1 << 16)


class Automaton(NamedTuple):
    """State 0 is the start, and the others are numbered in the order in which they are reached."""

    moves: tuple[tuple[int, ...], ...]
    accepts: tuple[bool, ...]


def _explored(start: Hashable, move: Callable[..., Any], accepts: Callable[..., Any]) -> Any:
    """The automaton of the states in reach, or None if they are too many."""
    numbers, states, moves = {start: 0}, [start], []
    for state in states:
        targets = [move(state, digit) for digit in (0, 1)]
        for target in targets:
            if numbers.setdefault(target, len(states)) == len(states):
                states.append(target)
        moves.append(tuple(numbers[target] for target in targets))
        if len(states) > _MOST_STATES:
            return None
    return Automaton(tuple(moves), tuple(bool(accepts(state)) for state in states))


def _minimal(start: Hashable, move: Callable[..., Any], accepts: Callable[..., Any]) -> Any:
    """By Moore's refinement of the states into classes."""
    if (whole := _explored(start, move, accepts)) is None:
        return None
    classes: list[Any] = [*whole.accepts]
    is_stable = False
    while not is_stable:
        keys = [
            (own, classes[a], classes[b]) for own, (a, b) in zip(classes, whole.moves, strict=True)
        ]
        is_stable, classes = len({*keys}) == len({*classes}), [*map(keys.index, keys)]
    return _explored(0, lambda s, d: classes[whole.moves[s][d]], whole.accepts.__getitem__)


def _of_digits(*digits: int) -> Any:
    return _minimal(0, lambda state, digit: 1 if not state and digit in digits else 2, (1).__eq__)


def zero() -> Automaton:
    return _of_digits(0)


def one() -> Automaton:
    return _of_digits(1)


def either_digit() -> Automaton:
    return _of_digits(0, 1)


@_remembered
def either(left: Automaton, right: Automaton) -> Automaton | None:
    return _minimal(
        (0, 0),
        lambda state, digit: (left.moves[state[0]][digit], right.moves[state[1]][digit]),
        lambda state: left.accepts[state[0]] or right.accepts[state[1]],
    )


@_remembered
def then(left: Automaton, right: Automaton) -> Automaton | None:
    def entered(first: int, seconds: set[int]) -> tuple[int, frozenset[int]]:
        return first, frozenset(seconds | {0} if left.accepts[first] else seconds)

    return _minimal(
        entered(0, set()),
        lambda s, digit: entered(left.moves[s[0]][digit], {right.moves[t][digit] for t in s[1]}),
        lambda state: any(right.accepts[second] for second in state[1]),
    )


@_remembered
def star(inner: Automaton) -> Automaton | None:
    def move(states: frozenset[int], digit: int) -> frozenset[int]:
        reached = {inner.moves[state][digit] for state in states or [0]}
        return frozenset(reached | {0} if any(inner.accepts[s] for s in reached) else reached)

    return _minimal(frozenset(), move, lambda s: not s or any(inner.accepts[t] for t in s))


def optional(inner: Automaton) -> Automaton | None:
    return either(inner, _minimal(0, lambda *_: 1, (0).__eq__))


def matches(word: str, language: Automaton) -> bool:
    state, moves = 0, language.moves
    for digit in word:
        state = moves[state][digit == "1"]
    return language.accepts[state]
