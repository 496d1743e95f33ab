"""A program as one SQL expression."""

from decimal import Decimal

from mdl.data.features import sources_of
from mdl.data.schema import Schema
from mdl.errors import ProgramError, check_name
from mdl.export.dialects import DIALECTS
from mdl.export.sql_parts import Translator
from mdl.export.sql_scorecards import scorecard_sql
from mdl.export.translation import PREDICTION, Wanted, end_of, refuse_lists, require_built_in
from mdl.export.transpiled import TRANSPILED, transpiled
from mdl.families import RULES, SCORECARDS, family_of
from mdl.language.grammar import Grammar
from mdl.language.program import Argument, Program

_DIALECTS = DIALECTS | TRANSPILED


def to_sql(
    program: Program,
    schema: Schema,
    grammar: Grammar,
    dialect: str = "sqlite",
    wanted: Wanted = PREDICTION,
) -> str:
    check_name("SQL dialect", dialect, _DIALECTS)
    require_built_in(program, grammar, "SQL")
    if dialect != "duckdb":
        refuse_lists(program, schema, dialect)
    _refuse_namesakes(program, schema, dialect)
    sql = Translator(schema, _DIALECTS[dialect])
    write = {RULES: _rule_sql, SCORECARDS: scorecard_sql}[family_of(program)]
    text = write(program, sql, schema.labels, wanted)
    return transpiled(text, sql.dialect) if sql.dialect.is_transpiled else text


def _rule_sql(program: Program, sql: Translator, _: tuple[str, ...], wanted: Wanted) -> str:
    def constant(branch: Argument, _: str) -> str:
        end = end_of(branch)
        return sql.dialect.number(end) if isinstance(end, Decimal) else sql.dialect.text(end)

    text = sql.cases(program, constant)
    return text if wanted.probability is None else sql.dialect.double.format(text)


def _refuse_namesakes(program: Program, schema: Schema, dialect: str) -> None:
    header = [*(column.name for column in schema.as_read.columns), *schema.ignored, schema.target]
    as_read = _DIALECTS[dialect].name_as_read
    used = {as_read(name): name for name in sources_of(schema, program.columns)}
    for other in header:
        if (name := used.get(as_read(other), other)) != other:
            raise ProgramError(f"{dialect} cannot tell the columns {name!r} and {other!r} apart")
