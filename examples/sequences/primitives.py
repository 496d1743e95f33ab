"""The meaning of sequences.lark. Each function takes single cells, as its annotations say."""

import operator
from collections.abc import Callable

Numbers = tuple[int, ...]
Relation = Callable[[int, int], bool]


def same(left: Numbers, right: Numbers) -> bool:
    return left == right


def all_neighbours(numbers: Numbers, relation: Relation) -> bool:
    return all(map(relation, numbers, numbers[1:]))


def backwards(numbers: Numbers) -> Numbers:
    return numbers[::-1]


def distinct(numbers: Numbers) -> Numbers:
    return tuple(dict.fromkeys(numbers))


def tail(numbers: Numbers) -> Numbers:
    return numbers[1:]


def evens(numbers: Numbers) -> Numbers:
    return tuple(number for number in numbers if number % 2 == 0)


def size(numbers: Numbers) -> int:
    return len(numbers)


def first(numbers: Numbers) -> int | None:
    return numbers[0] if numbers else None


def total(numbers: Numbers) -> int:
    return sum(numbers)


def constant(number: int) -> int:
    return number


def lower() -> Relation:
    return operator.lt


def no_higher() -> Relation:
    return operator.le


def unequal() -> Relation:
    return operator.ne
