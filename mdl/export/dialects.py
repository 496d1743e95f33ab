"""Where the databases differ, and how each spells names and constants."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import groupby

from mdl.data.limits import EXACT_DIGITS
from mdl.errors import ProgramError
from mdl.export.translation import number_literal


@dataclass(frozen=True)
class Dialect:
    """In a template, each `{}` stands for an operand."""

    name: str
    name_quote: str
    folds_case: bool
    """Whether quoted names that differ only in the case of ASCII letters are the same."""
    name_bytes: int | None
    """A longer name is cut to this many bytes."""
    false: str
    double: str
    float32: str | None
    """The shortest decimal of a 32-bit float, however that was widened, if the engine has it."""
    character: str
    find: str
    suffix: str
    matches: str | None
    """Whether a regular expression is found in a text. None where `pattern_match` must do."""
    day: str
    date: str
    day_number: str
    """Of a day, a value whose differences count days."""
    truth_word: str
    """The text `true` or `false` of a true/false column, however that is stored."""
    greatest: str
    least: str
    """Each takes a list of operands."""
    floor_mod: str
    is_finite: str | None
    """None where an overflow stops the query."""
    finite_or_null: str
    normalised: str
    """A text with its accents composed, where the database can do that."""
    divisor: str
    """Keeps a quotient from being finite if its divisor is zero or has overflowed."""
    negated: str = "NOT COALESCE({}, FALSE)"
    weekday: str = "extract(dow FROM {})"
    """Of a day, with 0 for Sunday."""
    month: str = "extract(month FROM {})"
    hour: str = "extract(hour FROM CAST({} AS TIMESTAMP))"
    literal: str = "'{}'"
    length: str = "length({})"
    trimmed: str = "trim({}, {})"
    pattern_match: str = "({}) GLOB {}"
    wildcard: str = "*"
    exact: str = "{}"
    """A text in a form that is compared by its characters, whatever its column's collation."""
    ignores_trailing_spaces: bool = False
    is_transpiled: bool = False

    def identifier(self, name: str) -> str:
        _refuse_nul(name)
        return (
            self.name_quote + name.replace(self.name_quote, 2 * self.name_quote) + self.name_quote
        )

    def name_as_read(self, name: str) -> str:
        """Names that the database takes for one are equal in this form."""
        kept = name.encode()[: self.name_bytes]
        return (kept.lower() if self.folds_case else kept).decode(errors="ignore")

    def text(self, text: str) -> str:
        _refuse_nul(text)
        parts = []
        for is_plain, run in groupby(text, self._is_plain):
            if is_plain:
                parts.append(self.literal.format("".join(run).replace("'", "''")))
            else:
                parts += [self.character.format(ord(character)) for character in run]
        return f"({' || '.join(parts)})" if len(parts) > 1 else "".join(parts) or "''"

    def _is_plain(self, character: str) -> bool:
        if self.is_transpiled:
            return True
        # In Postgres a setting decides whether a backslash escapes the quote after it.
        return character.isprintable() and (character, self.name) != ("\\", "postgres")

    def number(self, number: Decimal) -> str:
        literal, value = number_literal(number), float(number)
        if self.name == "sqlite":
            # SQLite can misread a decimal that lies almost midway between two floats.
            offset = abs(Fraction(literal) - Fraction(value)) / Fraction(math.ulp(value))
            return f"{value:.17e}" if offset > 0.49 else literal
        # An exponent makes the engine read a float, not a decimal that it must round once more.
        is_long = "." in literal and "e" not in literal and len(literal) > EXACT_DIGITS
        return literal + "e0" if is_long else literal


def _refuse_nul(text: str) -> None:
    if "\0" in text:
        raise ProgramError(f"cannot export to SQL: {text!r} holds a NUL character")


_SQLITE = Dialect(
    name="sqlite",
    # SQLite would take a double-quoted name that matches no column for a string.
    name_quote="`",
    folds_case=True,
    name_bytes=None,
    # And it would take FALSE for a column, if one had that name.
    false="0",
    negated="NOT COALESCE({}, 0)",
    double="CAST({} AS REAL)",
    # SQLite has no such floats, but 2^29 times one is a double with the same last place.
    float32="CASE {0} * 536870912.0 "
    + "".join(
        f"WHEN {{0}} * 536870912.0 + (printf('%.{n}g', {{0}}) - {{0}}) "
        f"THEN 0.0 + printf('%.{n}g', {{0}}) "
        for n in (6, 7, 8, 9)
    )
    + "END",
    character="char({})",
    find="instr({}, {})",
    suffix="substr({}, -{})",
    matches=None,
    day="date({})",
    date="'{}'",
    day_number="julianday({})",
    weekday="CAST(strftime('%w', {}) AS INTEGER)",
    month="CAST(strftime('%m', {}) AS INTEGER)",
    hour="CAST(strftime('%H', {}) AS INTEGER)",
    truth_word="CASE WHEN {0} IN (1, '1', '1.0') THEN 'true' "
    "WHEN {0} IN (0, '0', '0.0') THEN 'false' ELSE lower({0}) END",
    greatest="max({})",
    least="min({})",
    floor_mod="mod(mod({0}, {1}) + {1}, {1})",
    is_finite="abs({}) < 9e999",
    finite_or_null="CASE WHEN abs({0}) < 9e999 THEN {0} END",
    normalised="{}",
    divisor="NULLIF(NULLIF({}, 9e999), -9e999)",
)
_DUCKDB = Dialect(
    name="duckdb",
    name_quote='"',
    folds_case=True,
    name_bytes=None,
    false="FALSE",
    double="CAST({} AS DOUBLE)",
    float32="CAST(CAST(CAST({} AS REAL) AS TEXT) AS FLOAT8)",
    character="chr({})",
    find="strpos({}, {})",
    suffix="right({}, {})",
    matches="regexp_matches({}, {})",
    day="CAST({} AS DATE)",
    date="DATE '{}'",
    day_number="{}",
    truth_word="CASE WHEN CAST({0} AS TEXT) IN ('1', '1.0') THEN 'true' "
    "WHEN CAST({0} AS TEXT) IN ('0', '0.0') THEN 'false' ELSE lower(CAST({0} AS TEXT)) END",
    greatest="greatest({})",
    least="least({})",
    floor_mod=_SQLITE.floor_mod,
    is_finite="isfinite({})",
    finite_or_null="CASE WHEN isfinite(CAST({0} AS DOUBLE)) THEN {0} END",
    normalised="nfc_normalize({})",
    # This turns only infinities into NaN. DuckDB expands NULLIF by copying its operand, which
    # would double the work at every level of a nested quotient.
    divisor="mod({}, CAST('inf' AS DOUBLE))",
)
_POSTGRES = replace(
    _DUCKDB,
    name="postgres",
    folds_case=False,
    name_bytes=63,
    double="CAST({} AS FLOAT8)",
    matches="({}) ~ {}",
    # Floats have no mod here, and a cast to NUMERIC would keep only 15 digits.
    floor_mod="CAST(mod(mod(CAST({0} AS BIGINT), {1}) + {1}, {1}) AS FLOAT8)",
    is_finite=None,
    finite_or_null="CASE WHEN abs(CAST({0} AS FLOAT8)) < 'Infinity' THEN {0} END",
    normalised="normalize({})",
    divisor="NULLIF({}, 0)",
)

DIALECTS = {dialect.name: dialect for dialect in (_SQLITE, _DUCKDB, _POSTGRES)}
