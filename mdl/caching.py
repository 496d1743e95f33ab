"""A cache that an object keeps of its own method."""

from collections.abc import Callable
from functools import lru_cache, partial
from types import MethodType
from typing import TypeVar
from weakref import proxy

_T = TypeVar("_T")


def own_cache(method: Callable[..., _T], size: int | None = None) -> Callable[..., _T]:
    """Like `lru_cache`, but it holds the method's object weakly, and so must not outlive it.

    A strong hold would be a cycle, whose arrays stay until Python's rare full collection.
    """
    assert isinstance(method, MethodType)
    return lru_cache(size)(partial(method.__func__, proxy(method.__self__)))
