"""The forms in which a user may hand over a program, and what a model then brings with it."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from mdl.coding.widening import with_codes_as_quantities
from mdl.data.features import extended, has_features
from mdl.data.schema import PartialSchema, Schema
from mdl.data.schema_file import reading_entry
from mdl.data.table import Table
from mdl.errors import MdlError, ProgramError
from mdl.families import default_grammar, needs_conversion
from mdl.language.grammar import STRUCTURED, Grammar
from mdl.language.primitives_file import Functions, Primitives, functions_of
from mdl.language.program import LIST_TESTS, Program
from mdl.model.files.storage import refuse_table
from mdl.model.model import Model, load

ProgramSource: TypeAlias = Model | Program | str | Path
_FEATURE_WORDS = re.compile(r"\b(have|has|(hour|weekday|month|code|number|sum|greatest) of)\b")


class Given(NamedTuple):
    grammar: Grammar
    tree: Program | None
    model: Model | None
    is_default: bool = False
    """Whether nobody chose the grammar."""

    def for_table(self, schema: Schema, will_search: bool) -> "Given":
        """A default grammar of rules gives way to `structured` where the table calls for that."""
        # Ignoring a declared column must not change the grammar, as no bound pays for that.
        if not self.is_default or self.grammar.has_features or not has_features(schema.as_declared):
            return self
        given = self._replace(grammar=Grammar.load(STRUCTURED))
        if not (tree := self.tree):
            return given
        seen = extended(schema)
        used = [*map(seen.column, tree.columns)]
        as_quantities = with_codes_as_quantities(seen, tree, given.grammar)
        needs = any(column.origin and column.name not in as_quantities for column in used)
        return given if needs or will_search else self

    def schema_for(
        self, X: Any, target: str | None, schema: Schema | str | Path | None
    ) -> Schema | PartialSchema | str | Path | None:
        """The schema that was asked for; failing that, what a model of the same target supplies.

        Of an inferred schema that is only what the user may have chosen, as the rows may differ.
        """
        if self.model is None or schema is not None or isinstance(X, Table):
            return schema
        learned = self.model.schema
        if target not in (None, learned.target):
            return None
        if learned.declared:
            return learned
        entries = {
            column.name: reading_entry(column) | {"optional": True} for column in learned.columns
        }
        return PartialSchema(learned.target, (), learned.ignored, entries)


def resolve(
    program: ProgramSource | None, grammar: Grammar | str | Path | None, primitives: Primitives
) -> Given:
    """The program under the grammar that was asked for, or else a model's own or the default.

    Under a grammar of scorecards, a rule stays a rule.
    """
    functions = functions_of(primitives)
    return _given(_read(program, functions), grammar, functions, takes_rules=True)


def resolve_unchanged(
    program: ProgramSource,
    grammar: Grammar | str | Path | None,
    schema: Schema | str | Path | None,
    primitives: Primitives,
) -> Given:
    """As `resolve`, for a job in which a model must keep its own grammar and schema."""
    functions = functions_of(primitives)
    found = _read(program, functions)
    if isinstance(found, Model) and (grammar is not None or schema is not None):
        raise MdlError("a model brings its own schema and grammar; leave out those options")
    return _given(found, grammar, functions)


def _given(
    found: Model | Program | str | None,
    grammar: Grammar | str | Path | None,
    functions: Functions,
    takes_rules: bool = False,
) -> Given:
    if isinstance(found, Model) and grammar is None:
        return Given(found.grammar, found.tree, found)
    program = found.tree if isinstance(found, Model) else found
    language = Grammar.load(default_grammar(program) if grammar is None else grammar, functions)
    if takes_rules and needs_conversion(program, language):
        return _given(found, None, functions)._replace(grammar=language)
    if not isinstance(found, Model):
        if grammar is None and found is not None:
            return Given(*_in_default_grammar(found, language, functions), None, is_default=True)
        return Given(
            language, None if found is None else language.tree_of(found), None, grammar is None
        )
    try:
        return Given(language, language.parse(found.program), found)
    except ProgramError as error:
        raise ProgramError(f"the model's program is not in this grammar: {error}") from None


def _in_default_grammar(
    program: Program | str, usual: Grammar, functions: Functions
) -> tuple[Grammar, Program]:
    """A rule may name a feature or a list. A card may name a column like a word of such tests."""
    other = Grammar.load("points" if usual.has_features else STRUCTURED, functions)
    try:
        tree = usual.tree_of(program)
    except ProgramError as error:
        try:
            return other, other.tree_of(program)
        except ProgramError as second:
            is_about_features = not usual.has_features and _FEATURE_WORDS.search(str(program))
            raise (second if is_about_features else error) from None
    has_list_test = any(node.op in LIST_TESTS for node in tree.walk())
    return other if has_list_test and not usual.has_features else usual, tree


def _read(source: ProgramSource | None, functions: Functions) -> Model | Program | str | None:
    """The model or the text in the file that `source` names, or else `source` itself."""
    if not isinstance(source, str | Path):
        return source
    # Every program holds a quoted label, so a single bare word was meant as a file's name.
    if isinstance(source, str) and not os.path.exists(source) and re.search(r'["\s]|^$', source):
        return source
    refuse_table(source)
    try:
        text = Path(source).read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise ProgramError(
            f"there is no file {str(source)!r}; in a program's text, labels go in double quotes"
        ) from None
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise ProgramError(f"cannot read {str(source)!r}: {cause}") from None
    is_model = text.lstrip().startswith("{") or Path(source).suffix == ".json"
    return load(source, functions) if is_model else text
