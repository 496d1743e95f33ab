"""A grammar fitted to a schema: the choices that a program makes, and what each one costs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple, TypeAlias

from mdl.coding.constants import has_values
from mdl.coding.prefix import Listed, Uniform, lengths_for
from mdl.data.schema import FIELD, Schema, with_fields
from mdl.language.grammar import Grammar
from mdl.language.primitives import COLUMN_KINDS, kinds_of
from mdl.language.program import HEADINGS, IF, QUANTIFIERS, Argument, ColumnRef, Program
from mdl.language.rules import Alternative
from mdl.language.tokens import ANCHORED_TERMINALS, COLUMN_TERMINALS, TERMINALS


class Sort(NamedTuple):
    """The expressions of one type of the grammar that give one kind of value."""

    type: str
    kind: str
    computed: bool = False
    """Whether a bare column is left out."""
    scope: str = ""
    """The list whose items the expressions are about, if they are not about rows."""


@dataclass(frozen=True, eq=False)
class Columns:
    """A slot that one column fills. All that can fill it cost the same."""

    names: tuple[str, ...]
    code: Uniform
    """Over the arguments that name those columns, in the same order."""


class Terminal(NamedTuple):
    """A slot that a constant or a label fills."""

    name: str
    anchor: int | None = None
    """The position of the column slot on which the constant's code depends."""
    left_kind: str = ""
    """The kind of the value on its left, where that is no column."""


Slot: TypeAlias = Sort | Columns | Terminal


@dataclass(frozen=True, eq=False)
class Option:
    """One way to fill a sort: an alternative, with the kinds of its arguments settled."""

    op: str
    slots: tuple[Slot, ...]
    bits: int
    share: float = 1.0
    """What its weight, or the cost that it states, asks for as its part of the sort's prior."""

    @property
    def is_if(self) -> bool:
        return self.op == IF


@lru_cache(maxsize=4)
def fit(grammar: Grammar, schema: Schema) -> tuple[Sort, dict[Sort, list[Option]]]:
    """The start sort, and the options of every sort that it needs and the schema can fill.

    One run asks for the same code many times, so callers share the result and must not change it.
    """
    fitter = _Fitter(grammar, schema)
    start = Sort(grammar.type_of["start"], "label")
    weighted: dict[Sort, list[_Weighted]] = {}
    pending = [start]
    while pending:
        if (sort := pending.pop()) not in weighted:
            weighted[sort] = list(fitter.weighted(sort))
            pending += [s for each in weighted[sort] for s in each.slots if isinstance(s, Sort)]

    fillable: set[Sort] = set()

    def usable(sort: Sort) -> list[_Weighted]:
        needs = ((w, {s for s in w.slots if isinstance(s, Sort)}) for w in weighted[sort])
        return [each for each, needed in needs if needed <= fillable]

    while added := [sort for sort in weighted if sort not in fillable and usable(sort)]:
        fillable.update(added)

    options: dict[Sort, list[Option]] = {}
    pending = [start]
    while pending:
        if (sort := pending.pop()) not in options:
            kept = usable(sort)
            options[sort] = _with_lengths(kept, grammar.alternatives[sort.type])
            pending += [slot for each in kept for slot in each.slots if isinstance(slot, Sort)]
    return start, options


class _Weighted(NamedTuple):
    """An option before its length is known."""

    op: str
    slots: tuple[Slot, ...]
    weight: Fraction


def _with_lengths(kept: list[_Weighted], alternatives: Mapping[str, Alternative]) -> list[Option]:
    """An alternative that states its bits has that part of the code, and the others the rest."""
    groups: dict[str | None, list[int]] = defaultdict(list)
    for at, each in enumerate(kept):
        groups[None if alternatives[each.op].bits is None else each.op].append(at)
    parts = {op: Fraction(1, 1 << (alternatives[op].bits or 0)) for op in groups if op}
    options = {}
    for op, places in groups.items():
        part = parts[op] if op else 1 - sum(parts.values(), Fraction())
        weights = [kept[at].weight for at in places]
        unit = float(part / sum(weights))
        for at, bits in zip(places, lengths_for(weights, part), strict=True):
            options[at] = Option(kept[at].op, kept[at].slots, bits, unit * float(kept[at].weight))
    return [options[at] for at in range(len(kept))]


class _Fitter:
    def __init__(self, grammar: Grammar, schema: Schema) -> None:
        self._grammar = grammar
        self._schema = schema
        # Sorted, so that the order of the columns in the file changes no codeword.
        self._kinds: dict[str, dict[str, set[str]]] = defaultdict(dict)
        for column in sorted(with_fields(schema.columns), key=lambda column: column.name):
            self._kinds[column.name.rpartition(FIELD)[0]][column.name] = kinds_of(column)
        self._columns = cache(self._columns_of)
        self._shares = cache(grammar.shares)

    def weighted(self, sort: Sort) -> Iterator[_Weighted]:
        for op, alternative in self._grammar.alternatives[sort.type].items():
            if sort.computed and op == "column":
                continue
            if op in QUANTIFIERS and self._grammar.is_built_in(op):
                yield from self._quantifiers(sort, alternative)
                continue
            for signature in self._grammar.primitives[op].giving(sort.kind):
                positions = range(len(alternative.slots))
                fillers = [
                    self._fillers(alternative, signature.takes, at, sort.scope) for at in positions
                ]
                for chosen in product(*fillers):
                    slots = _with_anchors(
                        [slot for slot, _ in chosen], alternative, signature.takes
                    )
                    weight = alternative.weight
                    for slot, share in chosen:
                        weight *= share
                        if isinstance(slot, Columns) and sort.kind == "truth":
                            # A test is as likely on one column as on another, whatever their kinds.
                            weight *= Fraction(len(slot.names), len(self._kinds[sort.scope]))
                    if all(self._can_fill(slot, slots) for slot in slots):
                        yield _Weighted(op, slots, weight)

    def _quantifiers(self, sort: Sort, alternative: Alternative) -> Iterator[_Weighted]:
        """Each list has an option of its own, as its fields decide the code of the condition."""
        *constants, _, condition = alternative.slots
        kinds = self._kinds[sort.scope] if sort.kind == "truth" else {}
        for name in (name for name in kinds if "list" in kinds[name]):
            owner = Columns((name,), Uniform(Listed([ColumnRef(name)])))
            inner = Sort(self._grammar.type_of[condition], "truth", scope=name)
            slots: tuple[Slot, ...] = (*map(Terminal, constants), owner, inner)
            yield _Weighted(str(alternative.op), slots, alternative.weight / len(kinds))

    def _fillers(
        self, alternative: Alternative, takes: tuple[str, ...], position: int, scope: str
    ) -> list[tuple[Slot, Fraction]]:
        """What may fill one slot, each with its share of the alternative's weight."""
        symbol, kind, whole = alternative.slots[position], takes[position], Fraction(1)
        if symbol in COLUMN_TERMINALS:
            columns = self._columns(kind, symbol, False, scope)
            return [(columns, whole)] if columns.names else []
        if symbol in TERMINALS:
            return [(Terminal(symbol), whole)]
        type_, found = self._grammar.type_of[symbol], self._grammar.alternatives[symbol]
        following = alternative.slots[position + 1 :]
        anchors = bool(following) and following[0] in ANCHORED_TERMINALS
        if "column" not in found or kind not in COLUMN_KINDS or not (anchors or kind == "optional"):
            return [(Sort(type_, kind, scope=scope), whole)]
        # Column or computed value is chosen with the operator, so plain tests save that bit.
        shares = self._shares(symbol)
        rivals = (op for op in found if self._grammar.primitives[op].giving(kind))
        share = shares["column"] / sum(shares[op] for op in rivals)
        columns = self._columns(kind, found["column"].slots[0], True, scope)
        fillers: list[tuple[Slot, Fraction]] = [(columns, share)] if columns.names else []
        return [*fillers, (Sort(type_, kind, True, scope), 1 - share)]

    def _columns_of(self, kind: str, terminal: str, wrapped: bool, scope: str) -> Columns:
        needed = {kind, {"NUMBER_COLUMN": "number", "TEXT_COLUMN": "string"}.get(terminal, kind)}
        names = tuple(name for name, kinds in self._kinds[scope].items() if needed <= kinds)
        arguments: list[Argument] = [
            Program("column", (ColumnRef(name),)) if wrapped else ColumnRef(name) for name in names
        ]
        return Columns(names, Uniform(Listed(arguments)))

    def _can_fill(self, slot: Slot, slots: tuple[Slot, ...]) -> bool:
        if not isinstance(slot, Terminal):
            return True
        columns = None if slot.anchor is None else slots[slot.anchor]
        if not isinstance(columns, Columns):
            return has_values(slot.name, slot.left_kind, self._schema)
        lefts = map(self._schema.column, columns.names)
        return any(has_values(slot.name, left, self._schema) for left in lefts)


def _with_anchors(
    slots: list[Slot], alternative: Alternative, takes: tuple[str, ...]
) -> tuple[Slot, ...]:
    for position, left in enumerate(alternative.anchors):
        if left is not None:
            anchor = left if isinstance(slots[left], Columns) else None
            slots[position] = Terminal(alternative.slots[position], anchor, takes[left])
    # A scorecard's second label is not its first, and a term's points have a card on their left.
    if alternative.op in HEADINGS and takes[-1] == "points":
        slots[2] = Terminal("LABEL", left_kind="label")
    elif alternative.slots[1:2] == ("POINTS",):
        slots[1] = Terminal("POINTS", left_kind=takes[0])
    return tuple(slots)
