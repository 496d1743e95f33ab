"""Attributes that an object takes from one of its parts, or keeps in a cache of its own."""

from collections.abc import Callable
from functools import lru_cache, partial
from operator import attrgetter
from types import MethodType
from typing import Any, Generic, TypeVar, cast
from weakref import proxy

_T = TypeVar("_T")


class Delegate(Generic[_T]):
    """A typed, read-only attribute: that of the same name of `holder`, or None without a holder."""

    def __init__(self, holder: str = "training", name: str = "") -> None:
        self._holder, self._name = attrgetter(holder), name

    def __set_name__(self, _: type, name: str) -> None:
        self._name = self._name or name

    def __get__(self, owner: Any, _: type | None = None) -> _T:
        if owner is None:
            return cast(_T, self)
        holder = self._holder(owner)
        return cast(_T, None if holder is None else getattr(holder, self._name))


def own_cache(method: Callable[..., _T], size: int | None = None) -> Callable[..., _T]:
    """Like `lru_cache`, but it holds the method's object weakly, and so must not outlive it.

    A strong hold would be a cycle, whose arrays stay until Python's rare full collection.
    """
    assert isinstance(method, MethodType)
    return lru_cache(size)(partial(method.__func__, proxy(method.__self__)))
