"""What a word is, in terms that Python and every SQL engine can agree on.

Engines differ in what they call a letter and in which letters they fold, so a pattern spells out
both: the characters of a word as ranges, and each letter in its two cases.
"""

import re
from collections.abc import Callable
from functools import lru_cache

WORD_CHARACTERS = "0-9A-Za-z\u00c0-\u1ffc\u3041-\ud7a3"
"""Digits and the letters of most scripts, without the blocks of punctuation and symbols."""

_WORD = re.compile(f"[{WORD_CHARACTERS}]+")
words_in = _WORD.findall


def word_pattern(word: str, escape: Callable[[str], str] = re.escape) -> str:
    """Finds the word in a text that has been given a space at each end."""
    return f"[^{WORD_CHARACTERS}]{_letters(word, escape)}[^{WORD_CHARACTERS}]"


def _letters(word: str, escape: Callable[[str], str]) -> str:
    def either_case(character: str) -> str:
        cases = sorted(c for c in {character, character.lower(), character.upper()} if len(c) == 1)
        return f"[{''.join(cases)}]" if len(cases) > 1 else escape(character)

    return "".join(map(either_case, word))


@lru_cache(maxsize=4096)
def _compiled(word: str) -> re.Pattern[str]:
    return re.compile(_letters(word, re.escape))


def has_word(text: str, word: str) -> bool:
    # A pattern with the word characters in it takes milliseconds to compile, for each word.
    letters, at = _compiled(word), 0
    while at <= len(text) and (found := letters.search(text, at)):
        start, stop = found.span()
        if not (start and _WORD.match(text, start - 1, start)) and not _WORD.match(text, stop):
            return True
        at = start + 1
    return False
