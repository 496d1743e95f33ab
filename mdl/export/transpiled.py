"""The dialects that sqlglot spells out.

The expression is first written in sqlglot's own neutral SQL, by templates that keep our meaning
where an engine's habits would lose it: letter case, trailing spaces, NULL and whole division.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any

from mdl.errors import MdlError, ProgramError
from mdl.export.dialects import DIALECTS, Dialect

_MOST_NESTED_CASES = {"tsql": 10}

_INFINITY = "CAST('Infinity' AS DOUBLE)"
_NEUTRAL = replace(
    DIALECTS["duckdb"],
    is_transpiled=True,
    false="(1 = 0)",
    negated="CASE WHEN {} THEN 1 ELSE 0 END = 0",
    float32=None,
    find="STR_POSITION({}, {})",
    matches="REGEXP_LIKE({}, {})",
    day_number="DATEDIFF({}, CAST('1970-01-01' AS DATE), DAY)",
    weekday="mod(mod(DATEDIFF({}, CAST('1970-01-04' AS DATE), DAY), 7) + 7, 7)",
    is_finite=None,
    finite_or_null="{}",
    normalised="{}",
    trimmed="REGEXP_REPLACE({0}, '^[' || {1} || ']+|[' || {1} || ']+$', '')",
    divisor="NULLIF({}, 0)",
)
_WITH_INFINITY = replace(
    _NEUTRAL,
    # NaN is the largest number in these engines, so one comparison rules out both.
    is_finite=f"abs({{}}) < {_INFINITY}",
    finite_or_null=f"CASE WHEN abs(CAST({{0}} AS DOUBLE)) < {_INFINITY} THEN {{0}} END",
    divisor=f"NULLIF(NULLIF(NULLIF({{}}, 0), {_INFINITY}), -{_INFINITY})",
)
_WHOLE_MOD = "CAST(mod(mod(CAST({0} AS BIGINT), {1}) + {1}, {1}) AS DOUBLE)"

TRANSPILED = {
    dialect.name: dialect
    for dialect in (
        replace(
            _WITH_INFINITY,
            name="spark",
            float32="CAST(CAST(CAST({} AS FLOAT) AS TEXT) AS DOUBLE)",
        ),
        replace(
            _NEUTRAL,
            name="mysql",
            exact="(CAST({} AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin)",
            ignores_trailing_spaces=True,
            matches="REGEXP_INSTR({}, {}) > 0",
        ),
        replace(
            _WITH_INFINITY,
            name="bigquery",
            exact="CAST({} AS TEXT)",
            floor_mod=_WHOLE_MOD,
            normalised="NORMALIZE({})",
        ),
        replace(
            _WITH_INFINITY, name="snowflake", folds_case=False, matches="REGEXP_INSTR({}, {}) > 0"
        ),
        replace(
            _NEUTRAL,
            name="tsql",
            exact="(CAST({} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2)",
            ignores_trailing_spaces=True,
            literal="N'{}'",
            length="(length({} || '.') - 1)",
            matches=None,
            pattern_match="({}) LIKE {}",
            wildcard="%",
            trimmed="TRIM({1} FROM {0})",
            floor_mod=_WHOLE_MOD,
        ),
    )
}


def transpiled(neutral: str, dialect: Dialect) -> str:
    try:
        import sqlglot
    except ImportError:
        raise MdlError(f"the dialect {dialect.name} needs mdl's extra `sql`") from None
    try:
        tree = sqlglot.parse_one(neutral)
        cases = [*tree.find_all(sqlglot.exp.Case)]
        if (most := _MOST_NESTED_CASES.get(dialect.name)) and any(_depth(c) > most for c in cases):
            raise RecursionError
        text = tree.sql(dialect.name, unsupported_level=sqlglot.ErrorLevel.RAISE)
    except RecursionError:
        raise ProgramError(
            f"cannot export to {dialect.name}: the program is nested too deeply; learn a "
            "shallower one with --max-depth"
        ) from None
    return _in_lines(text, sqlglot.tokenize(text, dialect.name))


def _in_lines(text: str, tokens: Iterable[Any]) -> str:
    """With a line for each outer case and each term. sqlglot's own layout takes ten for a term."""
    starts, cases, brackets = [0], 0, 0
    for token in tokens:
        kind = token.token_type.name
        is_case = kind in ("WHEN", "ELSE") and cases == 1 and not brackets
        if is_case or (kind == "PLUS" and not cases and brackets == 1):
            starts.append(token.start)
        cases += (kind == "CASE") - (kind == "END")
        brackets += (kind == "L_PAREN") - (kind == "R_PAREN")
    return "\n  ".join(text[start:end].rstrip(" ") for start, end in pairwise([*starts, len(text)]))


def _depth(case: Any) -> int:
    above = case.find_ancestor(type(case))
    return 1 + _depth(above) if above else 1
