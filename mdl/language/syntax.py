"""Text to tree and back."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import lark

from mdl.data.schema import FIELD
from mdl.errors import GrammarError, ProgramError
from mdl.language.program import QUANTIFIERS, Argument, ColumnRef, Program, check_nesting, column_of
from mdl.language.rules import Alternative, Keyword
from mdl.language.syntax_hints import advice
from mdl.language.tokens import TERMINALS, read_token, spell

MAX_PROGRAM_CHARACTERS = 2_000_000
_REMEMBERED_CHARACTERS = 4_000_000
_WITHIN_WORD = re.compile(r"(?<=[^\W\d])\w")


class Syntax:
    def __init__(
        self, parser: lark.Lark, aliased: dict[str, Alternative], plain: list[Alternative]
    ) -> None:
        self._parser = parser
        self._aliased = aliased
        every = [*aliased.values(), *plain]
        symbols = (symbol for found in every for symbol in found.symbols)
        self.keywords = {symbol.text for symbol in symbols if isinstance(symbol, Keyword)}
        rules = dict.fromkeys(str(rule.origin.name) for rule in parser.rules)
        self._routes = {rule: _routes_from(rule, plain) for rule in rules}
        self.alternatives = {rule: self._derivable(rule) for rule in rules}
        self._texts: dict[tuple[int, str], tuple[Program, str]] = {}
        """By a node's identity, which holding the node keeps from being used again."""
        self._room = _REMEMBERED_CHARACTERS

    def _derivable(self, rule: str) -> dict[str, Alternative]:
        found: dict[str, Alternative] = {}
        for alternative in self._aliased.values():
            if alternative.rule in self._routes[rule]:
                # With each alias once in a type, a tree of aliases has exactly one derivation.
                if alternative.op in found:
                    raise GrammarError(
                        f"rule {alternative.rule!r} uses the alias {alternative.op!r} where it "
                        "has another form already; give each alternative its own"
                    )
                found[str(alternative.op)] = alternative
        return found

    def parse(self, text: str, before: str = "", after: str = "") -> Program:
        """The text stands between `before` and `after`, which no message shows."""
        own, text = text, before + text + after
        if len(text) > MAX_PROGRAM_CHARACTERS:
            raise ProgramError(f"the program is longer than {MAX_PROGRAM_CHARACTERS:,} characters")
        try:
            tree = self._parser.parse(text)
        except lark.UnexpectedInput as error:
            raise ProgramError(self._syntax_error(own, len(before), error)) from None
        built: dict[int, Program] = {}
        for node in tree.iter_subtrees():
            # Where no column may stand, the lexer would read `order` as `or der`.
            for part in node.children:
                if isinstance(part, lark.Token) and _WITHIN_WORD.match(text, part.end_pos or 0):
                    position = (part.start_pos or 0) - len(before)
                    raise ProgramError(_with_caret("syntax error", "", own, position))
            args: list[Argument] = [
                built[id(part)] if isinstance(part, lark.Tree) else read_token(part.type, str(part))
                for part in node.children
                if isinstance(part, lark.Tree) or part.type in TERMINALS
            ]
            if node.data in self._aliased:
                alternative = self._aliased[node.data]
                ordered = tuple([args[at] for at in alternative.order])
                if alternative.op in QUANTIFIERS and "FEATURE" in alternative.slots:
                    ordered = (*ordered[:-1], _within(ordered[-2], ordered[-1]))
                built[id(node)] = Program(str(alternative.op), ordered)
            else:
                assert isinstance(args[0], Program)
                built[id(node)] = args[0]
        return check_nesting(built[id(tree)])

    def _syntax_error(self, text: str, offset: int, error: lark.UnexpectedInput) -> str:
        position = (error.pos_in_stream or 0) - offset
        ended = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
        if ended := ended or position >= len(text):
            position = len(text.rstrip())
        names = getattr(error, "accepts", None) or getattr(error, "allowed", None) or ()
        expected = [
            name.replace("FEATURE", "COLUMN")
            if name in TERMINALS
            else self._parser.get_terminal(name).pattern.value
            for name in names
            if name not in ("$END", "<END-OF-FILE>")
        ]
        spelled = sorted(
            word.lower().replace("_", " ") if word in TERMINALS else f"'{word}'"
            for word in expected
        )
        problem = "the program ends too early" if ended else "syntax error"
        wanted = f"; expected {' or '.join(spelled)}" if 0 < len(spelled) <= 8 else ""
        if cure := advice(text, position, expected):
            wanted = f"; {cure}"
        return _with_caret(problem, wanted, text, position)

    def format(self, program: Program, rule: str) -> str:
        """The long programs of a frontier share most nodes, so recent texts are remembered."""
        if known := self._texts.get((id(program), rule)):
            return known[1]
        if program.op not in self.alternatives[rule]:
            raise ProgramError(f"the grammar's rule {rule!r} has no {program.op!r}")
        alternative = self.alternatives[rule][program.op]
        parts = []
        for arg, slot in zip(program.args, alternative.slots, strict=True):
            if isinstance(arg, Program):
                parts.append(self.format(arg, slot))
            else:
                parts.append(spell(arg, self.keywords, slot == "FEATURE"))
            if slot == "POINTS" and not parts[-1].startswith("-"):
                parts[-1] = "+" + parts[-1]
        if alternative.singular and program.args[alternative.slots.index("INTEGER")] == 1:
            alternative = replace(alternative, symbols=alternative.singular)
        # The order only swaps neighbours, so it is its own inverse.
        text = _fill(alternative, (parts[at] for at in alternative.order))
        for wrapper in reversed(self._routes[rule][alternative.rule]):
            text = _fill(wrapper, iter([text]))
        self._room -= len(text) + 100
        if self._room < 0:
            self._texts, self._room = {}, _REMEMBERED_CHARACTERS
        self._texts[id(program), rule] = program, text
        return text


def _within(owner: Argument, node: Argument) -> Argument:
    """The condition with each name taken for a field of the list `owner`."""
    if isinstance(node, Program):
        return Program(node.op, tuple([_within(owner, arg) for arg in check_nesting(node).args]))
    return (
        ColumnRef(f"{column_of(owner)}{FIELD}{node.name}") if isinstance(node, ColumnRef) else node
    )


def _with_caret(problem: str, advice: str, text: str, position: int) -> str:
    before = text[:position].rsplit("\n", 1)[-1][-60:]
    after = text[position:].split("\n", 1)[0][:30]
    line = "".join(c if c.isprintable() else " " for c in before + after)
    number = text.count("\n", 0, position) + 1
    return f"{problem} on line {number}{advice}\n  {line}\n  {' ' * len(before)}^"


def _routes_from(rule: str, plain: list[Alternative]) -> dict[str, tuple[Alternative, ...]]:
    """For each rule in reach through units and brackets, the way with the fewest brackets."""
    routes: dict[str, tuple[Alternative, ...]] = {}
    pending: deque[tuple[str, tuple[Alternative, ...]]] = deque([(rule, ())])
    while pending:
        reached, route = pending.popleft()
        if reached not in routes:
            routes[reached] = route
            for step in plain:
                if step.rule == reached:
                    push = pending.appendleft if len(step.symbols) == 1 else pending.append
                    push((step.slots[0], (*route, step)))
    return routes


def _fill(alternative: Alternative, parts: Iterator[str]) -> str:
    text, hugs = "", True
    for position, symbol in enumerate(alternative.symbols):
        keyword = symbol.text if isinstance(symbol, Keyword) else None
        is_call = keyword == "(" and position == 1 and isinstance(alternative.symbols[0], Keyword)
        space = "" if hugs or is_call or keyword in (")", "]", ",", ":", ";") else " "
        text += space + (keyword or next(parts))
        hugs = keyword in ("(", "[")
    return text
