"""Whether some codewords are prefix-free, be they ours or anyone's."""

from collections.abc import Iterable
from itertools import pairwise

from bitarray import bitarray

from mdl.errors import InvalidCodeword


def find_clash(codewords: Iterable[str | bitarray]) -> tuple[str, str] | None:
    """A codeword and another that it begins, if there is such a pair."""
    texts = [word if isinstance(word, str) else word.to01() for word in codewords]
    for text in texts:
        if text.strip("01"):
            raise InvalidCodeword(f"{text!r} is no codeword: it may hold only the digits 0 and 1")
    # In sorted order, all the words that one begins follow it at once.
    return next((pair for pair in pairwise(sorted(texts)) if pair[1].startswith(pair[0])), None)


def is_prefix_free(codewords: Iterable[str | bitarray]) -> bool:
    return find_clash(codewords) is None
