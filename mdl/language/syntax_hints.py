"""Advice for the syntax errors that people bring from SQL, spreadsheets and the shell."""

import re
from collections.abc import Collection

# What stands at the error, the terminal or keyword that must be acceptable there, and the cure.
_HINTS = (
    (r"=(?!=)", "==", "write == to compare"),
    (r"'", None, "labels, categories and text go in double quotes"),
    (r'"\d{4}-\d\d-\d\d"', "THRESHOLD", "a date takes no quotes"),
    (r"[(\[]", "CATEGORIES", "a set goes in braces"),
    (r"(IF|THEN|ELSE|AND|OR|NOT|IN|IS)\b", None, "keywords are in lower case"),
    (r"&", "and", "write `and`"),
    (r"\|", "or", "write `or`"),
    (r"\w", "LABEL", "a label goes in double quotes, so in a shell put the program in single ones"),
)


def advice(text: str, position: int, expected: Collection[str]) -> str | None:
    before, rest = text[:position], text[position:]
    if before.endswith("<") and rest.startswith(">"):
        return "write != for unequal"
    for pattern, needs, cure in _HINTS:
        if re.match(pattern, rest) and (needs is None or needs in expected):
            return cure
    if re.match(r"\.[^\W\d]", rest) and re.search(r"\w$", before):
        return "a name with a dot goes in backticks"
    if rest.startswith("(") and (name := re.search(r"\w+$", before)):
        return f"there is no function {name[0]!r}"
    return None
