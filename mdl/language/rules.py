"""From the text of a grammar to plain records, refusing all that would make a program ambiguous."""

import re
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import Any

import lark
from lark.common import ParserConf
from lark.lexer import PatternStr
from lark.parsers.lalr_analysis import LALR_Analyzer

from mdl.errors import GrammarError
from mdl.language.tokens import DEFINITIONS, TERMINALS

# Literals and comments are matched only so that nothing inside them is taken for an alias.
_ALIAS = re.compile(
    r'"(?:\\.|[^"\\\n])*"|(?://|#).*|(?P<directive>%\w+)'
    r"|->\s*(?P<op>\w+)(?:[ \t]*//[ \t]*weight\b[ \t]*(?P<weight>\S*).*)?"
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

    @property
    def slots(self) -> tuple[str, ...]:
        """The rules and reserved terminals, which are the arguments."""
        return tuple(symbol for symbol in self.symbols if isinstance(symbol, str))


def read_rules(source: str) -> tuple[lark.Lark, dict[str, Alternative], list[Alternative]]:
    """The parser, the aliased alternatives by the name that it gives them, and the others."""
    aliases: dict[str, tuple[str, str | None]] = {}

    def number_alias(match: re.Match[str]) -> str:
        # A model file embeds its grammar, and %import would let that read other files.
        if match["directive"]:
            raise GrammarError(f"{match['directive']} is not supported; spaces are ignored already")
        if not match["op"]:
            return match[0]
        name = f"{match['op']}__{len(aliases)}"
        aliases[name] = match["op"], match["weight"]
        return f"-> {name}"

    try:
        parser = lark.Lark(
            _ALIAS.sub(number_alias, source) + DEFINITIONS,
            parser="lalr",
            keep_all_tokens=True,
            maybe_placeholders=False,
        )
        analyzer = LALR_Analyzer(ParserConf(parser.rules, {}, ["start"]), strict=True)  # type: ignore[no-untyped-call]
        analyzer.compute_lalr()  # type: ignore[no-untyped-call]
    except (lark.LarkError, re.error) as error:
        cause = re.sub(r"__\d+| \[strict-mode\]", "", str(error)).strip().split("\n\n")[0]
        kind = "a parser conflict" if "Reduce" in cause else "the grammar does not load"
        raise GrammarError(f"{kind}: {cause}") from None

    aliased, plain = {}, []
    for rule in parser.rules:
        op, weight = aliases.get(rule.alias or "", (None, None))
        name = str(rule.origin.name)
        symbols = tuple(_symbol(parser, name, str(symbol.name)) for symbol in rule.expansion)
        alternative = Alternative(name, op, symbols, _weight(name, weight))
        if rule.options and rule.options.priority:
            raise GrammarError(f"rule {name!r} has a priority; write precedence as layers of rules")
        if rule.alias in aliased:
            raise GrammarError(f"rule {name!r} gives {op!r} optional parts; write each form out")
        if rule.alias:
            aliased[rule.alias] = alternative
        else:
            plain.append(alternative)
    for alternative in plain:
        if len(alternative.slots) != 1 or alternative.slots[0] in TERMINALS:
            raise GrammarError(
                f"an alternative of rule {alternative.rule!r} needs an alias (-> name); "
                "only one that wraps a single rule may go without"
            )
    _refuse_lookalikes(analyzer.parse_table.states.values(), [*aliased.values()])
    return parser, aliased, plain


def _symbol(parser: lark.Lark, rule: str, name: str) -> Keyword | str:
    if name.startswith("__") and name.islower():
        raise GrammarError(f"rule {rule!r} repeats with + or *; write a recursive rule instead")
    if name in TERMINALS or name.islower():
        return name
    pattern = parser.get_terminal(name).pattern
    if not isinstance(pattern, PatternStr) or pattern.value != pattern.value.strip():
        raise GrammarError(
            f"rule {rule!r} uses a pattern as a terminal; "
            f"use quoted words and the reserved terminals {', '.join(TERMINALS)}"
        )
    return Keyword(pattern.value)


def _weight(rule: str, text: str | None) -> Fraction:
    if text is None:
        return Fraction(1)
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9})?", text) or not Fraction(text):
        raise GrammarError(f"rule {rule!r} has the weight {text!r}; give a positive decimal")
    return Fraction(text)


def _refuse_lookalikes(states: Any, alternatives: list[Alternative]) -> None:
    """The lexer cannot choose between two terminals of one form that may stand in one place."""
    for expected in states:
        for first, second in combinations(sorted(TERMINALS.keys() & expected.keys()), 2):
            if set(TERMINALS[first]) & set(TERMINALS[second]):
                rules = sorted({a.rule for a in alternatives if {first, second} & set(a.slots)})
                raise GrammarError(
                    f"a parser conflict: {first} and {second} look alike and may stand in the "
                    f"same place (see {', '.join(map(repr, rules))})"
                )
