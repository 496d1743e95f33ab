"""From a grammar's rules and the bank's complete levels to the arrays that the solver reads."""

from collections.abc import Hashable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from mdl.coding.code import Code
from mdl.coding.sorts import Option, Sort
from mdl.data.table import Words
from mdl.kernels.jit import NEVER, Bits, Ints, Records
from mdl.language.program import IF, Program
from mdl.rules.exact.arrays import CONDITION, KEY_LIMIT, PLANE, RULE, Plan
from mdl.rules.exact.ladders import arrange, store_cheapest, worth_sweeping
from mdl.rules.exact.pruning import ALL_PRUNING
from mdl.rules.task import RuleTask
from mdl.search.bank.bank import Bank, leaves_of
from mdl.search.bank.expressions import Cuts, Expressions
from mdl.search.estimates import CUT_SETS_SHARE
from mdl.search.layout import Layout


class ForkOption(NamedTuple):
    bits: int
    condition: Sort
    then: Sort
    otherwise: Sort


class Skeleton:
    """The part of a grammar that lies above its conditions."""

    def __init__(self, code: Code) -> None:
        self.sorts = [code.start]
        self.forks: dict[Sort, ForkOption] = {}
        self.label_bits: dict[Sort, int] = {}
        for sort in self.sorts:
            for option in code.options[sort]:
                children = [slot for slot in option.slots if isinstance(slot, Sort)]
                if option.is_if:
                    self.forks[sort] = ForkOption(option.bits, *children)
                    self.sorts += [s for s in dict.fromkeys(children[1:]) if s not in self.sorts]
                elif option.op == "label":
                    self.label_bits[sort] = option.bits + code.least(option.slots[0])
        self.condition_sorts = list(dict.fromkeys(fork.condition for fork in self.forks.values()))
        self.leaf_sorts = [
            leaves_of(sort)
            for sort in self.sorts
            if any(option.op not in (IF, "label") for option in code.options[sort])
        ]


_Parts: TypeAlias = list[tuple[int, Expressions | Cuts]]


class Planned(NamedTuple):
    """A plan, with the way back from its indices to programs."""

    plan: Plan
    conditions: _Parts
    leaves: _Parts
    """The first index of each part, and its expressions."""


def program_at(parts: _Parts, index: int) -> Program:
    offset, kept = next(pair for pair in reversed(parts) if pair[0] <= index)
    return kept.program(index - offset)


def whole_rate(rate: Fraction, longest: int) -> tuple[int, int]:
    """A fraction p / q that orders all programs of up to `longest` bits as `rate` does.

    It lies just above `rate`, so ties go to the shorter program. It is the mediant of the two
    nearest fractions with denominators up to `longest`, found by descent of the Stern-Brocot tree.
    """
    (a, b), (c, d) = (int(rate), 1), (int(rate) + 1, 1)
    while b + d <= longest:
        if Fraction(a + c, b + d) <= rate:
            times = min((rate * b - a) // (c - rate * d), (longest - b) // d)
            a, b = a + times * c, b + times * d
        else:
            times = (longest - d) // b
            if rate * b > a:
                times = min(times, -((rate * d - c) // (rate * b - a)) - 1)
            c, d = c + times * a, d + times * b
    return a + c, b + d


class _Conditions:
    """Those of every sort under one numbering: first all that stand alone, then the ladders."""

    def __init__(self, task: RuleTask, sorts: list[Sort], bank: Bank) -> None:
        self.parts: _Parts = []
        self.singles: dict[Sort, Ints] = {}
        self.swept: dict[Sort, list[tuple[int, Cuts]]] = {sort: [] for sort in sorts}
        self._bits = [np.zeros(0, dtype=np.int64)]
        self._size = 0
        sets, ladders = [], []
        for sort in sorts:
            kept, first, parts = bank.conditions(sort), self._size, len(self._bits)
            unlisted = kept.unlisted_cuts()
            sizes = [len(cuts) for cuts in unlisted]
            chosen = worth_sweeping(sizes, kept.complete_size, task.layout, task.max_depth)
            for cuts, is_swept in zip(unlisted, chosen, strict=True):
                if is_swept:
                    ladders.append((sort, cuts))
                else:
                    self._add(cuts)
                    sets.append(cuts.sets())
            self._add(kept)
            sets.append(kept.store.sets[: kept.complete_size])
            self.singles[sort] = first + np.concatenate(self._bits[parts:]).argsort(kind="stable")
        for sort, cuts in ladders:
            self.swept[sort].append((self._size, cuts))
            self._add(cuts)
        nothing = np.zeros((0, task.layout.words), dtype=np.uint64)
        self.sets: Bits = sets[0] if len(sets) == 1 else np.concatenate([nothing, *sets])
        self.bits: Ints = np.concatenate(self._bits)

    def _add(self, part: Expressions | Cuts) -> None:
        self.parts.append((self._size, part))
        self._bits.append(part.bits)
        self._size += len(self._bits[-1])


def _keys(bits: Ints, rate: int, unit: int) -> tuple[Ints, int, Ints]:
    """The key of each length's price, and the shift and remainders that read a key."""
    lengths = np.flatnonzero(np.bincount(bits))
    errors, left = np.divmod(rate * lengths, unit)
    remainders, ranks = np.unique(np.append(left, 0), return_inverse=True)
    shift, keys = (len(remainders) - 1).bit_length(), np.zeros(bits.max(initial=0) + 1, np.int64)
    keys[lengths] = np.minimum(errors << shift | ranks[:-1], KEY_LIMIT)
    return keys[bits], shift, np.resize(remainders, 1 << shift)


def make_plan(task: RuleTask, skeleton: Skeleton, bank: Bank, rate: int, unit: int) -> Planned:
    layout = task.layout
    rules = np.zeros(len(skeleton.sorts), dtype=RULE)
    found = _Conditions(task, skeleton.condition_sorts, bank)
    conditions = np.full(len(found.bits), -1, dtype=np.int64).astype(CONDITION)
    conditions["bits"] = found.bits
    conditions["key"], shift, remainders = _keys(found.bits, rate, unit)
    swept = [ladder for ladders in found.swept.values() for ladder in ladders]
    ladders, tops = arrange(swept, conditions, 64 * layout.words)
    spans, listed = {}, [np.zeros(0, dtype=np.int64)]
    for sort, singles in found.singles.items():
        own, tops = np.split(tops, [len(found.swept[sort])])
        spans[sort] = np.cumsum([sum(map(len, listed)), len(singles), len(own)])
        listed += [singles, own]

    leaves: list[Bits] = []
    leaf_bits: list[int] = []
    leaf_offsets: _Parts = []
    for rule, sort in zip(rules, skeleton.sorts, strict=True):
        values = bank.kept[leaves_of(sort)]
        leaf_offsets.append((len(leaves), values))
        rule["first_leaf"] = len(leaves)
        for entry, bits in enumerate(values.bits):
            answers = values.value(entry)
            assert isinstance(answers, Words)
            leaves.append(~layout.correct(answers))
            leaf_bits.append(bits)
        rule["leaf_stop"] = len(leaves)
        rule["label_bits"] = skeleton.label_bits.get(sort, NEVER)
        rule["fork_bits"] = NEVER
        if fork := skeleton.forks.get(sort):
            rule["fork_bits"] = fork.bits
            rule["then"], rule["otherwise"] = map(skeleton.sorts.index, (fork.then, fork.otherwise))
            rule["first"], rule["first_ladder"], rule["stop"] = spans[fork.condition]
    _add_least_lengths(rules, skeleton, bank)
    _add_savings(rules, skeleton, task.code)

    # Under a cap on depth, the sweeps find most cuts without their rows.
    room = task.settings.bytes(CUT_SETS_SHARE) if task.max_depth >= NEVER else 0
    plan = Plan(
        sets=found.sets,
        conditions=conditions,
        listed=np.concatenate(listed),
        **ladders._asdict(),
        cut_sets=store_cheapest(swept, conditions, layout.words, room),
        leaves=np.array(leaves, dtype=np.uint64).reshape(-1, layout.words),
        leaf_bits=np.array(leaf_bits, dtype=np.int64),
        rules=rules,
        weight=layout.weight,
        label_start=layout.label_start,
        word_label=layout.word_label.astype(np.int32),
        word_key=np.minimum(layout.weight << shift, KEY_LIMIT).astype(np.int32),
        planes=_planes(layout),
        unavoidable=layout.unavoidable,
        unit=unit,
        rate=rate,
        inverse=pow(rate, -1, unit),
        shift=shift,
        remainders=remainders,
        pruning=ALL_PRUNING,
    )
    return Planned(plan, found.parts, leaf_offsets)


def _add_least_lengths(rules: Records, skeleton: Skeleton, bank: Bank) -> None:
    def shortest(sort: Sort) -> int:
        return min(bank.kept[sort].lengths, default=NEVER)

    rules["least_forked"] = rules["least_twice_forked"] = NEVER
    rules["least"] = np.minimum(
        rules["label_bits"], [shortest(leaves_of(s)) for s in skeleton.sorts]
    )
    for _ in range(2 * len(rules) + 1):
        for rule, sort in zip(rules, skeleton.sorts, strict=True):
            if fork := skeleton.forks.get(sort):
                then, otherwise = rules[rule["then"]], rules[rule["otherwise"]]
                own = fork.bits + shortest(fork.condition)
                deeper = min(
                    then["least_forked"] + otherwise["least"],
                    then["least"] + otherwise["least_forked"],
                )
                rule["least_forked"] = min(NEVER, own + then["least"] + otherwise["least"])
                rule["least_twice_forked"] = min(NEVER, own + deeper)
                rule["least"] = min(rule["least"], rule["least_forked"])


def _add_savings(rules: Records, skeleton: Skeleton, code: Code) -> None:
    def promotion(branch: Sort, parent: Sort) -> int:
        """The most that a branch's program can cost more in its parent's place."""

        def forms(sort: Sort) -> dict[Hashable, Option]:
            return {(option.op, option.slots): option for option in code.options[sort]}

        above = forms(parent)
        return max(
            above[form].bits - option.bits if form in above else 2 * NEVER
            for form, option in forms(branch).items()
        )

    for rule, sort in zip(rules, skeleton.sorts, strict=True):
        if fork := skeleton.forks.get(sort):
            branches = rules[rule["then"]], rules[rule["otherwise"]]
            rule["plain"] = all(branch["first_leaf"] == branch["leaf_stop"] for branch in branches)
            then, otherwise = (fork.bits + branch["least"] for branch in branches)
            rule["then_saving"] = max(-NEVER, then - promotion(fork.otherwise, sort))
            rule["else_saving"] = max(-NEVER, otherwise - promotion(fork.then, sort))


def _planes(layout: Layout) -> Records:
    """The runs of words of one label and weight, in lines of 32 rows."""
    is_last = np.diff(layout.word_label, append=-1) != 0
    ends = np.flatnonzero(is_last | (np.diff(layout.weight, append=0) != 0))
    fields = 2 * ends + 2, layout.weight[ends], layout.word_label[ends], is_last[ends]
    return np.column_stack(fields).view(PLANE).ravel()
