"""The errors that bad input raises. Each message names the cause and stands on its own."""

import difflib
from collections.abc import Callable, Collection, Iterable
from typing import Any

__all__ = [
    "DataError",
    "GrammarError",
    "InvalidCodeword",
    "MdlError",
    "ModelError",
    "NoConsistentProgram",
    "ProgramError",
    "UnsavedModel",
]


class MdlError(ValueError):
    """The root of every error that a user's input can cause."""


class DataError(MdlError):
    """A table or a schema cannot be used."""


class GrammarError(MdlError):
    """A grammar or one of its primitives is faulty."""


class ProgramError(MdlError):
    """A program does not parse, or does not fit the grammar or the schema."""


class InvalidCodeword(MdlError):
    """A bit string is cut off, too long, or begins no codeword."""


class ModelError(MdlError):
    """A model file cannot be read."""


class UnsavedModel(MdlError):
    """The search ended, but `output` could not be written. `model` holds the result."""

    model: Any

    def __init__(self, message: str, model: Any = None) -> None:
        super().__init__(message)
        self.model = model


class NoConsistentProgram(MdlError):
    """No program without errors was found, and there is none of up to `proved_bits` bits."""

    stopped: str | None
    proved_bits: int

    def __init__(self, message: str, stopped: str | None = None, proved_bits: int = 0) -> None:
        super().__init__(message)
        self.stopped = stopped
        self.proved_bits = proved_bits

    @property
    def proved(self) -> bool:
        """Whether none exists within the caps."""
        return self.stopped == "proved"


def suggestion(name: str, known: Iterable[str], quote: Callable[[str], str] = repr) -> str:
    """The end of a message about an unknown name: the nearest known one, if any is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    return f"; did you mean {quote(by_folded[nearest[0]])}?" if nearest else ""


def check_name(what: str, name: str, known: Collection[str]) -> None:
    """Refuse a name that is not among a few known ones."""
    if name not in known:
        hint = suggestion(str(name), known) or f"; choose {', '.join(known)}"
        raise MdlError(f"there is no {what} {name!r}{hint}")


def check_type(name: str, value: object, kinds: Any, wanted: str) -> None:
    if not isinstance(value, kinds):
        raise MdlError(f"{name} must be {wanted}, not a {type(value).__name__}")
