"""From the text of a grammar to plain records, refusing all that would make a program ambiguous."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import combinations, count, pairwise, product

import lark
from lark.common import ParserConf
from lark.grammar import Symbol
from lark.lexer import PatternStr
from lark.parsers.lalr_analysis import LALR_Analyzer

from mdl.errors import GrammarError
from mdl.language.tokens import (
    ANCHORED_TERMINALS,
    COLUMN_TERMINALS,
    DEFINITIONS,
    PATTERNS,
    TERMINALS,
)

# Literals and comments are matched only so that nothing inside them is taken for an alias.
_ALIAS = re.compile(
    r'"(?:\\.|[^"\\\n])*"|(?P<stray>(?://|#)[ \t]*(?i:weight)\W+[0-9]+)|(?://|#).*'
    r"|(?P<directive>%\w+)"
    r"|->\s*(?P<op>\w+)(?:[ \t]*\[[ \t]*(?P<bits>\d{1,3})[ \t]*bits?[ \t]*\])?"
    r"(?:[ \t]*(?://|#)[ \t]*(?i:weight)\b[ \t]*(?P<weight>\S*).*)?"
)


@dataclass(frozen=True)
class Keyword:
    text: str


@dataclass(frozen=True, eq=False)
class Alternative:
    rule: str
    op: str | None
    """The alias. One without is a unit or a bracket: it passes on its one child."""
    symbols: tuple[Keyword | str, ...]
    weight: Fraction
    singular: tuple[Keyword | str, ...] | None = None
    """The symbols to print if its INTEGER is 1, where the grammar has a form for that."""
    bits: int | None = None
    """Its cost, if the grammar states one in place of a weight."""

    @cached_property
    def written(self) -> tuple[str, ...]:
        """The rules and reserved terminals, in the order of the text."""
        return tuple(symbol for symbol in self.symbols if isinstance(symbol, str))

    @cached_property
    def order(self) -> tuple[int, ...]:
        """For each argument, its place in `written`.

        In `per STEP of COLUMN` the column goes first, since the step's code depends on it.
        """
        order = list(range(len(self.written)))
        for at, (step, value) in enumerate(pairwise(self.written)):
            if step == "STEP" and (value in COLUMN_TERMINALS or value not in TERMINALS):
                order[at], order[at + 1] = at + 1, at
        return tuple(order)

    @cached_property
    def slots(self) -> tuple[str, ...]:
        """What fills each argument."""
        return tuple(self.written[at] for at in self.order)

    @cached_property
    def anchors(self) -> tuple[int | None, ...]:
        """For each slot that takes its constants from the value on its left, that value's place."""
        anchors: list[int | None] = []
        left = None
        for place, slot in enumerate(self.slots):
            anchors.append(left if slot in ANCHORED_TERMINALS else None)
            if slot in COLUMN_TERMINALS or slot not in TERMINALS:
                left = place
        return tuple(anchors)


@lru_cache(maxsize=16)
def read_rules(source: str) -> tuple[lark.Lark, dict[str, Alternative], list[Alternative]]:
    """The parser, the aliased alternatives by the name that it gives them, and the others.

    Every model file brings its grammar's source, so grammars of one source share these.
    """
    aliases: dict[str, tuple[str, str | None, str | None]] = {}

    def number_alias(match: re.Match[str]) -> str:
        # A model file embeds its grammar, and %import would let that read other files.
        if match["directive"]:
            raise GrammarError(
                f"{match['directive']} is not supported; spaces are ignored already, "
                f"and these terminals are defined: {', '.join(TERMINALS)}"
            )
        if match["stray"]:
            line = source.count("\n", 0, match.start()) + 1
            raise GrammarError(f"the weight on line {line} must follow an alias (-> name)")
        if not match["op"]:
            return match[0]
        name = f"{match['op']}__{len(aliases)}"
        if match["bits"] and match["weight"] is not None:
            raise GrammarError(f"{match['op']!r} states both its bits and a weight; give one")
        aliases[name] = match["op"], match["weight"], match["bits"]
        return f"-> {name}"

    try:
        parser = lark.Lark(
            _ALIAS.sub(number_alias, _with_own_terminals_renamed(source)) + DEFINITIONS,
            parser="lalr",
            keep_all_tokens=True,
            maybe_placeholders=False,
        )
        # This class is internal to lark, so the tests of grammar loading guard its use.
        analyzer = LALR_Analyzer(ParserConf(parser.rules, {}, ["start"]), strict=True)
        analyzer.compute_lalr()  # type: ignore[no-untyped-call]
    except (lark.LarkError, re.error, RecursionError) as error:
        cause = re.sub(r"__\d+| \[strict-mode\]", "", str(error)).strip().split("\n\n")[0]
        if "Reduce" in cause:
            raise GrammarError(
                f"a parser conflict (write precedence as layers of rules): {cause}"
            ) from None
        raise GrammarError(f"the grammar does not load: {cause}") from None

    forms: dict[str, list[Alternative]] = {}
    plain = []
    for rule in parser.rules:
        op, weight, bits = aliases.get(rule.alias or "", (None, None, None))
        name = str(rule.origin.name)
        symbols = tuple(_symbol(parser, name, symbol) for symbol in rule.expansion)
        alternative = Alternative(
            name, op, symbols, _weight(name, weight), bits=int(bits) if bits else None
        )
        if rule.options and rule.options.priority:
            raise GrammarError(f"rule {name!r} has a priority; write precedence as layers of rules")
        if rule.alias:
            forms.setdefault(rule.alias, []).append(alternative)
        else:
            plain.append(alternative)
    aliased = {alias: _printed(some) for alias, some in forms.items()}
    for alternative in plain:
        if len(alternative.slots) != 1 or alternative.slots[0] in TERMINALS:
            raise GrammarError(
                f"an alternative of rule {alternative.rule!r} needs an alias (-> name); "
                "only one that wraps a single rule may go without"
            )
    for expected in sorted(map(sorted, analyzer.parse_table.states.values())):
        _refuse_lookalikes(parser, expected, [*aliased.values(), *plain])
    return parser, aliased, plain


def with_weights(source: str, weights: Mapping[int, float]) -> str:
    """The source with these weights for its aliases, which are numbered from 0."""
    numbers = count()

    def weighed(match: re.Match[str]) -> str:
        if not match["op"]:
            return match[0]
        weight = f"{max(weights.get(next(numbers), 1), 1e-6):.6f}".rstrip("0").rstrip(".")
        # The comment runs to the end of the line, so whatever follows moves to the next.
        is_last = not source[match.end() :].partition("\n")[0].strip()
        return f"-> {match['op']}  // weight {weight}" + "\n" * (not is_last)

    return _ALIAS.sub(weighed, source)


def _with_own_terminals_renamed(source: str) -> str:
    """A grammar that defines a terminal named like one of the newer ones keeps its meaning."""
    for name in re.findall(r"^\s*(POINTS|STEP|FEATURE)\s*:", source, re.MULTILINE):
        uses = rf'("(?:\\.|[^"\\\n])*")|\b({name})\b'
        source = re.sub(uses, lambda match: match[1] or f"{match[2]}_OF_THIS_GRAMMAR", source)
    return source


def _printed(forms: list[Alternative]) -> Alternative:
    """Of the forms of one alternative, that with the most punctuation, and its singular."""
    if any(_stems(form) != _stems(forms[0]) for form in forms):
        rule, op = forms[0].rule, forms[0].op
        raise GrammarError(f"rule {rule!r} gives {op!r} optional parts; write each form out")
    forms = sorted(forms, key=lambda form: (not _is_plural(form), -len(form.symbols)))
    singulars = (form.symbols for form in forms if _is_plural(forms[0]) > _is_plural(form))
    return replace(forms[0], singular=next(singulars, None))


def _is_plural(form: Alternative) -> bool:
    nouns = (after for symbol, after in pairwise(form.symbols) if symbol == "INTEGER")
    return any(isinstance(noun, Keyword) and noun.text.endswith("s") for noun in nouns)


def _stems(alternative: Alternative) -> list[Keyword | str]:
    """The symbols without punctuation or a final s, in which one alternative's forms may differ."""
    stems = (
        Keyword(symbol.text.rstrip(",:;s")) if isinstance(symbol, Keyword) else symbol
        for symbol in alternative.symbols
    )
    return [stem for stem in stems if stem != Keyword("")]


def _symbol(parser: lark.Lark, rule: str, symbol: Symbol) -> Keyword | str:
    name = str(symbol.name)
    if name.startswith("__") and not symbol.is_term:
        raise GrammarError(f"rule {rule!r} repeats with + or *; write a recursive rule instead")
    if name in TERMINALS or not symbol.is_term:
        return name
    terminal = parser.get_terminal(name)
    pattern = terminal.pattern
    is_word = isinstance(pattern, PatternStr) and pattern.value == pattern.value.strip()
    if not is_word or pattern.flags or terminal.priority:
        raise GrammarError(
            f"rule {rule!r} uses a pattern, a flag or a priority in a terminal; "
            f"use quoted words and the reserved terminals {', '.join(TERMINALS)}"
        )
    return Keyword(pattern.value)


def _weight(rule: str, text: str | None) -> Fraction:
    if text is None:
        return Fraction(1)
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9})?", text) or not Fraction(text):
        raise GrammarError(f"rule {rule!r} has the weight {text!r}; give a positive decimal")
    return Fraction(text)


def _refuse_lookalikes(
    parser: lark.Lark, expected: list[str], alternatives: list[Alternative]
) -> None:
    """The lexer cannot choose between terminals that begin alike and may stand in one place."""

    def conflict(problem: str, *symbols: Keyword | str) -> GrammarError:
        rules = sorted({a.rule for a in alternatives if set(symbols) & set(a.symbols)})
        return GrammarError(f"a parser conflict: {problem} (see {', '.join(map(repr, rules))})")

    reserved = [name for name in expected if name in TERMINALS]
    for first, second in combinations(reserved, 2):
        if set(TERMINALS[first]) & set(TERMINALS[second]):
            cure = "use COLUMN for both" if first in COLUMN_TERMINALS else "put a word before one"
            problem = f"{first} and {second} look alike and may stand in the same place; {cure}"
            raise conflict(problem, first, second)
    own = {*expected} - {*TERMINALS}
    words = [terminal.pattern.value for terminal in parser.terminals if terminal.name in own]
    for word in words:
        if words.count(word) > 1:
            problem = f'two terminals are both "{word}" and may stand in the same place'
            raise conflict(problem, Keyword(word))
    for name, word in product(reserved, words):
        # A column whose whole name is a keyword goes in backticks, so that overlap is harmless.
        match = re.match(PATTERNS[name], word)
        if match and not (name in COLUMN_TERMINALS and match[0] == word):
            problem = f'"{word}" begins like a {name} that may stand in its place'
            raise conflict(f"{problem}; quote each word by itself", Keyword(word))
