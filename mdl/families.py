"""The two families of programs, and the choice between them."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from mdl.coding.code import Code
from mdl.data.table import Table
from mdl.errors import MdlError
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.frontier import Loss, Pick
from mdl.language.grammar import Grammar
from mdl.language.program import HEADINGS, Program
from mdl.rules.family import Rules
from mdl.scorecards.family import Scorecards
from mdl.search.objectives import Objectives
from mdl.search.outcome import Outcome, Search
from mdl.search.settings import Settings

if TYPE_CHECKING:
    from mdl.search.budget import Budget


class Recount(Protocol):
    """Counts a search's programs again, by the plain evaluator and under the true weights."""

    def loss(self, evaluation: Evaluation) -> float: ...
    def loss_and_errors(self, program: Program) -> tuple[int, int]: ...
    def wrong_rows(self, program: Program) -> int: ...


class Family(Protocol):
    grammar: str
    objective: str
    """These two are the defaults."""
    log_loss_objectives: tuple[str, ...]
    """Those whose value is the bits and the log loss. If there are any, only they are sought."""
    evaluation: type[Evaluation]

    def loss(self, is_weighted: bool, /) -> Loss: ...
    def recount(self, table: Table, code: Code, weights: Any, evaluate: Any, /) -> Recount: ...

    def configured(
        self, settings: Settings, table: Table, grammar: Grammar, scale: Any
    ) -> Settings:
        """With the options that are the family's own. Those of the other are refused."""

    def as_start(
        self, start: Program, table: Table, grammar: Grammar, positive: str | None
    ) -> Program: ...

    def search(self, table: Table, code: Code, settings: Settings, budget: "Budget") -> Search: ...

    def unsearched(
        self, objective: str, picks: Mapping[str, Pick], objectives: Objectives
    ) -> tuple[str, ...]:
        """The objectives whose pick may be only where a search for `objective` stopped looking."""


RULES: Family = Rules()
SCORECARDS: Family = Scorecards()


def family_of(subject: Grammar | Program) -> Family:
    ops = [subject.op] if isinstance(subject, Program) else subject.alternatives["start"]
    return SCORECARDS if any(op in HEADINGS for op in ops) else RULES


def default_grammar(program: Program | str | None) -> str:
    if isinstance(program, Program):
        return family_of(program).grammar
    is_card = isinstance(program, str) and program.lstrip().startswith("Points")
    return (SCORECARDS if is_card else RULES).grammar


def scorecard_grammar(found: Grammar, asked: Any) -> Any:
    """The grammar that was asked for, or else that of the program to start from or the default."""
    if family_of(found) is SCORECARDS:
        return found if asked is None else asked
    if asked is not None:
        raise MdlError("the programs of this grammar are rules; use learn, or leave it out")
    return SCORECARDS.grammar


def needs_conversion(program: Program | str | None, grammar: Grammar) -> bool:
    """Whether a rule is given under a grammar of scorecards, and so is read by its own."""
    is_rule = isinstance(program, str) and program.lstrip().startswith(("if", '"'))
    is_rule |= isinstance(program, Program) and family_of(program) is RULES
    return is_rule and family_of(grammar) is SCORECARDS


def search(
    table: Table,
    code: Code,
    settings: Settings,
    watch: Callable[[Outcome], None] = lambda _: None,
    deadline: float | None = None,
) -> Outcome:
    """`watch` is called a few times a second, from the thread that started the search.

    A caller that needs part of the time limit for itself gives a `deadline` on `time.monotonic`.
    """
    from mdl.search.run import started  # Only a search needs numba, which is slow to import.

    with started(table, settings, deadline) as budget:
        running = family_of(code.grammar).search(table, code, settings, budget)
        with budget.reporting(lambda: watch(running.outcome([settings.objective]))):
            budget.stop(running.run())
        outcome = running.finish()
    if settings.objective not in outcome.picks and settings.objective != "consistent":
        found = "exists" if outcome.stopped == "proved" else "was found"
        raise MdlError(f"no program as good as the best constant {found} within the caps")
    return outcome
