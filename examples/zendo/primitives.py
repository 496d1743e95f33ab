"""The meaning of zendo.lark. A piece is a named tuple, and a property is a function of one."""

from collections.abc import Hashable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

_identity = attrgetter("x", "y", "size", "colour", "pose")


@dataclass(frozen=True)
class Property:
    """Holds of a piece whose attribute is among some values. Equal properties count as one."""

    attribute: str
    values: frozenset[Hashable] | range

    def __call__(self, piece: Any) -> bool:
        if self.attribute == "touches":
            return any(not self.values or _identity(p) in self.values for p in piece.touches)
        return getattr(piece, self.attribute) in self.values


def nonempty(pieces: tuple[Any, ...]) -> bool:
    return bool(pieces)


def such_that(pieces: tuple[Any, ...], holds: Property) -> tuple[Any, ...]:
    return tuple(filter(holds, pieces))


def from_size(least: int) -> Property:
    return Property("size", range(least, 2**62))


def up_to_size(most: int) -> Property:
    return Property("size", range(most + 1))


def touching(pieces: tuple[Any, ...]) -> Property:
    return Property("touches", frozenset([None, *map(_identity, pieces)]))


def sharing(attribute: str, pieces: tuple[Any, ...]) -> Property:
    return Property(attribute, frozenset(getattr(piece, attribute) for piece in pieces))


def _named(value: Hashable) -> Any:
    return lambda: value


red, green, blue = (_named(Property("colour", frozenset([c]))) for c in ("red", "green", "blue"))
lhs, rhs, upright, strange = (
    _named(Property("pose", frozenset([pose]))) for pose in ("lhs", "rhs", "upright", "strange")
)
touched = _named(Property("touches", frozenset()))
x, y, size, colour = map(_named, ("x", "y", "size", "colour"))
