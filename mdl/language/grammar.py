"""A grammar: the one source of a language's parser, printer, code and enumerator."""

from collections.abc import Collection, Iterable
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, Self

from mdl.errors import GrammarError, ProgramError, check_type, suggestion
from mdl.language.fitting import fitted_source
from mdl.language.primitives import BUILT_IN, COLUMN_KINDS, NARROWER, RESERVED, Primitive
from mdl.language.primitives_file import Primitives, functions_of
from mdl.language.program import HEADINGS, IF, QUANTIFIERS, SCALED_ODDS, Program, check_nesting
from mdl.language.rules import Alternative, read_rules
from mdl.language.syntax import Syntax
from mdl.language.tokens import COLUMN_TERMINALS, CONSTANT_TERMINALS, TERMINALS
from mdl.language.user_primitives import adopt

STRUCTURED = "structured"
"""The default grammar of rules for a table with dates, stand-in codes or lists."""

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the grammars inside the package; a checkout keeps them beside it.
_SHIPPED = (
    _PACKAGE / "grammars" if (_PACKAGE / "grammars").is_dir() else _PACKAGE.parent / "grammars"
)
_PREFERRED_KINDS = (
    "truth",
    "label",
    "number",
    "whole",
    "string",
    "text",
    "tally",
    "list",
    "object",
)
_TERMINAL_KINDS = {
    "COLUMN": set(COLUMN_KINDS),
    "FEATURE": set(COLUMN_KINDS),
    "NUMBER_COLUMN": {"number", "whole", "flag", "optional"},
    "TEXT_COLUMN": {"string", "category", "text", "flag", "optional"},
    "LABEL": {"label"},
}


class Grammar:
    """A language of programs, from the text of a lark grammar.

    `primitives` maps each alias that is not built in to a function of whole columns, or to an
    annotated function of single cells. It may also be the path of a Python file that has them.
    """

    source: str
    name: str

    def __init__(self, source: str, primitives: Primitives = None, name: str = "") -> None:
        self.source = source
        self.name = name
        parser, aliased, plain = read_rules(source)
        self._syntax = Syntax(parser, aliased, plain)
        self.alternatives = self._syntax.alternatives
        """For each rule, the alternatives that it can derive, by alias."""
        self.keywords = self._syntax.keywords
        self.alias_numbers = {each: int(name.rpartition("__")[2]) for name, each in aliased.items()}
        """Each alternative's place among the aliases of the source."""
        first_with: dict[frozenset[Alternative], str] = {}
        self.type_of = {
            rule: first_with.setdefault(frozenset(found.values()), rule)
            for rule, found in self.alternatives.items()
        }
        """Rules that derive the same alternatives are one type, named by the first of them."""

        self.has_features = any("FEATURE" in each.slots for each in aliased.values())
        """Whether it sees the parts of dates and of lists, and sets stand-in codes apart."""

        given = functions_of(primitives)
        used = {alternative.op for alternative in aliased.values()}
        self.user_functions = {op: function for op, function in given.items() if op in used}
        self.primitives: dict[str, Primitive] = {}
        self._check_aliases([*aliased.values()])
        self._check_rules_end()
        self._check_stated_bits()
        self._infer_kinds([*aliased.values()])
        self._check_terminals([*aliased.values()])

    @classmethod
    def from_file(cls, path: str | Path, primitives: Primitives = None) -> Self:
        try:
            source = Path(path).read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
            raise GrammarError(f"cannot read the grammar {path}: {cause}") from None
        return cls(source, primitives, Path(path).stem)

    @staticmethod
    def load(grammar: "str | Path | Grammar", primitives: Primitives = None) -> "Grammar":
        """A shipped grammar by its name, or the one in a file."""
        if isinstance(grammar, Grammar):
            return grammar
        check_type("grammar", grammar, str | Path, "a Grammar, a name or a file's path")
        names = _shipped_names()
        if grammar in names:
            shipped, functions = _shipped(str(grammar)), functions_of(primitives)
            replaces = functions.keys() & shipped.primitives.keys()
            return Grammar(shipped.source, functions, shipped.name) if replaces else shipped
        if not Path(grammar).exists():
            raise GrammarError(
                f"{str(grammar)!r} is neither a file nor one of the grammars {', '.join(names)}"
            )
        return Grammar.from_file(grammar, primitives)

    def parse(self, text: str) -> Program:
        return self._syntax.parse(text)

    def parse_condition(self, text: str) -> Program:
        """Of a grammar whose rules may be `if CONDITION then LABEL else LABEL`."""
        return self._syntax.parse(text, "if ", ' then "" else ""').fork.condition

    def tree_of(self, program: Program | str) -> Program:
        if not isinstance(program, Program | str):
            raise ProgramError(f"expected a program or its text, not a {type(program).__name__}")
        return self.parse(program) if isinstance(program, str) else program

    def format(self, program: Program, rule: str = "start") -> str:
        """The program on one line, with no more brackets than `parse` needs."""
        return self._syntax.format(check_nesting(program), rule)

    def fit(self, programs: Iterable[Any]) -> "Grammar":
        """This grammar with weights under which programs like these are short.

        Each is a program, its text or a model. The result must only be used on rows that had no
        part in them, or its bounds are void.
        """
        is_one = isinstance(programs, str | Program) or hasattr(programs, "tree")
        given: list[Any] = [programs] if is_one else [*programs]
        trees = [self.tree_of(getattr(each, "tree", each)) for each in given]
        for tree in trees:
            self.format(tree)
        name = f"{self.name.removesuffix('-fitted')}-fitted"
        return Grammar(fitted_source(self, trees), self.user_functions, name)

    def shares(self, rule: str, without: Collection[str] = ()) -> dict[str, Fraction]:
        """The prior of each alias of a rule. Weights share what the stated costs leave."""
        found = {op: each for op, each in self.alternatives[rule].items() if op not in without}
        stated = {op: Fraction(1, 1 << a.bits) for op, a in found.items() if a.bits is not None}
        total = sum(each.weight for op, each in found.items() if op not in stated)
        room = 1 - sum(stated.values())
        return {op: stated.get(op) or room * each.weight / total for op, each in found.items()}

    @property
    def is_shipped(self) -> bool:
        return self.name in _shipped_names() and self.source == _shipped(self.name).source

    def is_built_in(self, op: str) -> bool:
        return op not in self.user_functions

    def gives_points(self, node: Program) -> bool:
        node = node.branches[0] if node.is_if else node
        return self.primitives[node.op].signatures[0].gives == "points"

    def __reduce__(self) -> tuple[Any, ...]:
        return Grammar, (self.source, self.user_functions, self.name)

    def __repr__(self) -> str:
        return f"<Grammar {self.name}>"

    def _check_aliases(self, alternatives: list[Alternative]) -> None:
        for alternative in alternatives:
            op, rule = str(alternative.op), alternative.rule
            if op in self.user_functions:
                if op in RESERVED:
                    raise GrammarError(f"the alias {op!r} of rule {rule!r} is reserved")
                continue
            if op not in BUILT_IN:
                raise GrammarError(
                    f"rule {rule!r} needs the primitive {op!r}, which is not built in and was "
                    f"not given (--primitives FILE, or primitives= in Python)"
                    + suggestion(op, BUILT_IN)
                )
            self.primitives[op] = BUILT_IN[op]
            arity = len(BUILT_IN[op].signatures[0].takes)
            if arity != len(alternative.slots):
                raise GrammarError(
                    f"primitive {op!r} of rule {rule!r} has the wrong arity: it takes {arity}, "
                    f"and the rule passes it {len(alternative.slots)}"
                )

    def _check_stated_bits(self) -> None:
        for rule, found in self.alternatives.items():
            stated = [
                Fraction(1, 1 << each.bits) for each in found.values() if each.bits is not None
            ]
            if sum(stated) > 1 or (sum(stated) == 1 and len(stated) < len(found)):
                rest = ", which leaves no room for the others" * (sum(stated) == 1)
                raise GrammarError(
                    f"the costs that rule {rule!r} states break Kraft's inequality: the sum of "
                    f"2^-bits is {sum(stated)}{rest}"
                )

    def _check_rules_end(self) -> None:
        ending = set(TERMINALS)
        for _ in self.alternatives:
            ending |= {
                rule
                for rule, found in self.alternatives.items()
                if any(ending.issuperset(alternative.slots) for alternative in found.values())
            }
        for rule in reversed(self.alternatives):
            if rule not in ending:
                raise GrammarError(f"rule {rule!r} never ends: every alternative needs another")

    def _infer_kinds(self, alternatives: list[Alternative]) -> None:
        """Find what each rule can give, and adopt users' functions as their arguments get known."""
        gives: dict[Alternative, set[str]] = {alternative: set() for alternative in alternatives}

        def kinds(slot: str) -> set[str]:
            if slot in TERMINALS:
                return _TERMINAL_KINDS.get(slot, {"_"})
            return set().union(*(gives[found] for found in self.alternatives[slot].values()))

        def fits(kind: str, slot: str) -> bool:
            return kind in kinds(slot) or NARROWER.get(kind) in kinds(slot)

        before = None
        while gives != before:
            before = dict(gives)
            for alternative in alternatives:
                op, slots = str(alternative.op), alternative.slots
                if op not in self.primitives and all(map(kinds, slots)):
                    offered = [_in_order_of_trial(kinds(slot), slots) for slot in slots]
                    self.primitives[op] = adopt(self.user_functions[op], alternative, offered)
                if op in self.primitives:
                    signatures = self.primitives[op].signatures
                    gives[alternative] = {
                        signature.gives
                        for signature in signatures
                        if len(signature.takes) == len(slots)
                        and all(map(fits, signature.takes, slots))
                    }
        if faulty := [alternative for alternative in alternatives if not gives[alternative]]:
            # One fault leaves the rules above it without a kind too; blame where it starts.
            alternative = next(found for found in faulty if all(map(kinds, found.slots)))
            signatures = self.primitives[str(alternative.op)].signatures
            wanted = dict.fromkeys(f"({', '.join(found.takes)})" for found in signatures)
            raise GrammarError(
                f"rule {alternative.rule!r} passes {alternative.op!r} arguments of a kind that it "
                f"does not take: it takes {' or '.join(wanted).replace('_', 'constant')}"
                + "".join(
                    f"; {slot} is a constant"
                    for slot in dict.fromkeys(alternative.slots)
                    if slot in CONSTANT_TERMINALS
                )
            )
        if kinds("start") != {"label"}:
            raise GrammarError(
                "rule 'start' must give a label; wrap a formula as in "
                '`start: "if" formula "then" leaf "else" leaf -> if_` with `leaf: LABEL -> label`'
            )

    def _check_terminals(self, alternatives: list[Alternative]) -> None:
        for alternative in alternatives:
            op, slots = str(alternative.op), alternative.slots
            where = f"rule {alternative.rule!r} passes {op!r}"
            starts, is_built_in = {*self.alternatives["start"]}, self.is_built_in(op)
            is_whole_start = is_built_in and op in starts and starts <= {*HEADINGS}
            if op in HEADINGS and (is_built_in or starts & {*HEADINGS}) and not is_whole_start:
                raise GrammarError(f"{op!r} opens a score, so it must be all of rule 'start'")
            labels = is_built_in * (2 if op in HEADINGS else op == "points_for")
            if slots.count("LABEL") < labels:
                raise GrammarError(f"{where} a rule where it takes a LABEL")
            allowed = self.primitives[op].constants
            constants = tuple(slot for slot in slots if slot in CONSTANT_TERMINALS)
            is_term = self.primitives[op].signatures[0].gives == "points"
            if constants and (is_term or op == SCALED_ODDS) and constants != allowed:
                raise GrammarError(f"{where} its constants out of order: {', '.join(allowed)}")
            if op in QUANTIFIERS and is_built_in and slots[-2] != "FEATURE":
                raise GrammarError(f"{where} {slots[-2]} where it takes a list as a FEATURE")
            # The search takes these three nodes apart, so each has one shape.
            if op == IF and "LABEL" in slots:
                raise GrammarError(f"{where} a bare LABEL; use a rule `leaf: LABEL -> label`")
            for alias, terminals in (("label", ("LABEL",)), ("column", COLUMN_TERMINALS)):
                if op == alias and slots[0] not in terminals:
                    raise GrammarError(f"{where} a rule, but it takes {terminals[0]}")
            for slot in constants:
                if slot not in allowed:
                    raise GrammarError(f"{where} {slot}, but it takes {' or '.join(allowed)}")


def _in_order_of_trial(kinds: set[str], slots: tuple[str, ...]) -> list[str]:
    order = [kind for kind in (*_PREFERRED_KINDS, "_") if kind in kinds]
    if {"TEXT", "CATEGORY", "CATEGORIES"} & set(slots):
        order.sort(key=lambda kind: kind not in ("string", "text"))
    return order


@cache
def _shipped_names() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.lark"))


@cache
def _shipped(name: str) -> Grammar:
    return Grammar.from_file(_SHIPPED / f"{name}.lark")
