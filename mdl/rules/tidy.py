"""Makes a program read well: no part that changes nothing, and the roundest thresholds."""

from collections.abc import Callable, Iterator
from datetime import date
from decimal import Decimal

import numpy as np

from mdl.coding.sorts import Sort
from mdl.kernels.jit import Bits
from mdl.language.chains import VOTE_OPS, vote, voters_of
from mdl.language.evaluate import evaluate
from mdl.language.program import IF, Argument, Program
from mdl.rules.task import RuleTask
from mdl.search.formula import Site, has_built_in, replace_at
from mdl.search.ladder import CUTS, cheapest_cut, cut_code
from mdl.search.layout import unpack
from mdl.search.negation import negated

_ARITHMETIC = ("add", "subtract", "multiply", "divide", "scale", "abs")
_LONG_TESTS = 40


def tidied(task: RuleTask, program: Program, is_late: Callable[[], bool]) -> Program:
    """The program after each change of one place that makes it shorter with no more errors."""
    return _tidied(task, program, task.layout.real, task.code.start, is_late)


def _tidied(
    task: RuleTask, node: Program, rows: Bits, sort: Sort, is_late: Callable[[], bool]
) -> Program:
    # A long program goes branch by branch, unless directions tie the branches together.
    is_long = len(node.columns) > _LONG_TESTS and not task.settings.directions
    while not is_late() and (shorter := _tidy_once(task, node, rows, sort, is_long)):
        node = shorter
    if not (is_long and node.is_if):
        return node
    condition, *branches = node.fork
    passing = task.formulas.behaviour(condition)
    sides = zip(branches, (rows & passing, rows & ~passing), _branch_sorts(task, sort), strict=True)
    return Program(IF, (condition, *(_tidied(task, *side, is_late) for side in sides)))


def _branch_sorts(task: RuleTask, sort: Sort) -> list[Sort]:
    slots = next(option.slots for option in task.code.options[sort] if option.is_if)
    return [slot for slot in slots[1:] if isinstance(slot, Sort)]


def _tidy_once(
    task: RuleTask, node: Program, rows: Bits, sort: Sort, skip_branches: bool
) -> Program | None:
    for site in task.formulas.sites(node, rows):
        if skip_branches and site.answers and site.path:
            break
        errors = task.layout.weigh(site.missed(site.behaviour))
        for simpler in (each for each in _simpler(task, site) if each != site.node):
            if task.layout.weigh(site.missed(task.formulas.behaviour(simpler))) <= errors:
                found = replace_at(node, site.path, simpler)
                bits, before = (task.code.bits(each, sort) for each in (found, node))
                if bits is not None and bits < (before or 0) and not task.disobeyed(found):
                    return found
    return None


def _simpler(task: RuleTask, site: Site) -> Iterator[Program]:
    node, grammar = site.node, task.code.grammar
    is_built_in, is_plain = grammar.is_built_in(node.op), not grammar.user_functions
    if task.formulas.is_atom(node) and is_plain:
        yield from _with_less_arithmetic(node)
    if node.is_if:
        yield from node.fork[1:]
        yield from task.constants[int(task.by_label(site.matters).argmax()) :][:1]
        if (condition := node.fork.condition).op == "not_":
            yield Program(IF, (*condition.args, *node.args[:0:-1]))
    elif not task.formulas.is_atom(node):
        yield from node.children
        yield from (inner for c in node.children if c.op == "not_" for inner in c.children)
    elif is_built_in and node.op in CUTS:
        for simpler in (node, *(_with_less_arithmetic(node) if is_plain else ())):
            yield from _cuts_alike(task, site, simpler.args[0])
    elif is_built_in and node.op in VOTE_OPS:
        k, voters = node.args[0], voters_of(node.children[0])
        assert isinstance(k, Decimal)
        for at in range(len(voters) if len(voters) > 2 else 0):
            for fewer in {int(k), max(1, int(k) - 1)}:
                yield vote(node.op, fewer, voters[:at] + voters[at + 1 :])
    elif is_built_in and node.op == "one_of" and isinstance(members := node.args[1], tuple):
        for at in range(len(members)):
            rest = members[:at] + members[at + 1 :]
            if len(rest) > 1:
                yield Program("one_of", (node.args[0], rest))
            elif has_built_in(grammar, "equals"):
                yield Program("equals", (node.args[0], rest[0]))


def _with_less_arithmetic(node: Program) -> Iterator[Program]:
    for at, arg in enumerate(node.args):
        if isinstance(arg, Program):
            operands = arg.children if arg.op in _ARITHMETIC else ()
            for part in (*operands, *_with_less_arithmetic(arg)):
                yield replace_at(node, (at,), part)


def _cuts_alike(task: RuleTask, site: Site, operand: Argument) -> Iterator[Program]:
    """The cheapest cuts of `operand` that split the rows on which the site matters as it does."""
    op, (code, is_date) = site.node.op, cut_code(task.code.schema, operand)
    matters = unpack(site.matters)
    values = evaluate(operand, task.layout.rows, task.code.grammar)[matters]
    values = np.nextafter(values, np.inf) if CUTS[op].strict else values
    passes, present = unpack(site.behaviour)[matters], ~np.isnan(values)
    for other, (upward, strict) in CUTS.items():
        if strict != CUTS[op].strict or not has_built_in(task.code.grammar, other):
            continue
        low = values[present & (passes != upward)].max(initial=-np.inf)
        high = values[present & (passes == upward)].min(initial=np.inf)
        if cut := cheapest_cut(code, low, high):
            yield Program(other, (operand, date.fromordinal(int(cut[1])) if is_date else cut[1]))


def flatten(task: RuleTask, program: Program) -> Program:
    """The program with each chain of one connective nested to the left, free of brackets."""
    if task.formulas.is_atom(program):
        return program
    children = [flatten(task, child) for child in program.children]
    associative = program.op in ("and_", "or_", "xor") and task.code.grammar.is_built_in(program.op)
    if associative and children[1].op == program.op:
        inner, last = children[1].children
        children = [flatten(task, Program(program.op, (children[0], inner))), last]
    return Program(program.op, tuple(children))


def unnested(task: RuleTask, node: Program, sort: Sort) -> Program:
    """The program with `if a and b` for each `if a then if b` that is as long and does the same.

    A chain of `else if` stays, because it reads well and each of its lines has its own counts.
    """
    if not (node.is_if and has_built_in(task.code.grammar, "and_")):
        return node
    condition, *branches = node.fork
    sides = zip(branches, _branch_sorts(task, sort), strict=True)
    then, otherwise = (unnested(task, *side) for side in sides)
    node = Program(IF, (condition, then, otherwise))
    if not (then.is_if and otherwise in then.fork[1:]):
        return node
    inner, answer, other = then.fork
    if other != otherwise:
        inner, answer = negated(inner, task.code), other
    joined = Program(IF, (Program("and_", (condition, inner)), answer, otherwise))
    if task.code.bits(joined, sort) != task.code.bits(node, sort):
        return node
    # A test and its opposite are both false of a missing cell.
    changed = task.formulas.behaviour(joined) ^ task.formulas.behaviour(node)
    return node if task.layout.weigh(changed) else unnested(task, joined, sort)
