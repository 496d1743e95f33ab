"""A program as a Mermaid flowchart."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from math import inf

from mdl.data.notices import notify
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.text.chances import cutoff_line
from mdl.evaluation.text.program import branch_notes, meaning_lines
from mdl.evaluation.text.wording import counted
from mdl.families import RULES, SCORECARDS, family_of
from mdl.language.cards import body_rule, card_lines, term_text, terms_of
from mdl.language.layout import broken
from mdl.language.plain import mentions, plain_meanings
from mdl.language.program import Program
from mdl.language.tokens import spell

# Mermaid reads a node's text as Markdown and as HTML, and acts on "direction" even within quotes.
_ACTIVE = re.compile(r"[^\w .,()=+/-]|(?<![^\W_])_|_(?![^\W_])|(?<=direction) ")
_ENTITIES = {'"': "quot", "<": "lt", ">": "gt", "&": "amp"}
_WIDTH = 60
_MOST_CHARACTERS, _MOST_ARROWS = 50_000, 500
_MONOSPACED = (
    '%%{init: {"fontFamily": "monospace", "themeVariables": {"fontFamily": "monospace"}, '
    '"flowchart": {"wrappingWidth": 1200}}}%%\n'
)
_BLANK, _JOINER = "\N{NO-BREAK SPACE}", "\N{WORD JOINER}"


def to_mermaid(training: Evaluation) -> str:
    """Within Mermaid's default limits, with as few branches folded as that takes."""
    if _fits(whole := _chart(training, inf, inf)):
        return whole
    depth = (
        bisect_left(
            range(training.tree.depth + 1), True, key=lambda n: not _fits(_chart(training, n, inf))
        )
        - 1
    )
    # Even a single node can be too large.
    lines = (2**power for power in range(10, -1, -1))
    charts = (_chart(training, max(depth, 1), most) for most in (inf, *lines))
    notify(
        f"Mermaid draws at most {_MOST_CHARACTERS:,} characters and {_MOST_ARROWS} arrows, so the "
        "deepest branches or the longest boxes are folded."
    )
    return next(filter(_fits, charts), None) or _chart(training, 0, 0)


def _fits(chart: str) -> bool:
    # JavaScript counts a character beyond U+FFFF as two.
    is_short = len(chart.encode("utf-16-le")) // 2 < _MOST_CHARACTERS
    return is_short and chart.count("-->") < _MOST_ARROWS


def _chart(training: Evaluation, most_depth: float, most_lines: float) -> str:
    tree, grammar, lines = training.exported(), training.grammar, ["flowchart TD"]
    numbers, notes = count(), zip(branch_notes(training), training.branch_counts, strict=True)
    meanings = dict(plain_meanings(tree, training.schema, grammar))

    def add(arrow: str, shape: str, text: list[str]) -> str:
        if len(text) > most_lines + 1:
            text = [
                *text[: int(most_lines)],
                f"and {len(text) - int(most_lines):,} more lines, folded",
            ]
        name, texts = f"n{next(numbers)}", [*map(_inert, text)]
        if len(text) > 1 and shape == '["{}"]':
            texts = [_padded(line, max(map(len, text))) for line in text]
        lines.append(arrow + name + shape.format("<br/>".join(texts)))
        return name

    def laid_out(texts: Iterable[str]) -> list[str]:
        shown = []
        for text in texts:
            shown += broken(text, _WIDTH)
            for test in (test for test in meanings if mentions(text, test)):
                shown += meaning_lines(test, meanings[test], _WIDTH)
        return shown

    def walk(
        node: Program, rule: str, arrow: str, leaf: Callable[..., str], depth: int = 0
    ) -> None:
        if not node.is_if:
            leaf(node, rule, arrow)
            return
        if depth >= most_depth:
            rows = sum(next(notes)[1].total() for _ in node.branches)
            add(
                arrow,
                '[["{}"]]',
                [f"{len(node.branches):,} branches, folded: {counted(rows, 'row')}"],
            )
            return
        condition, then, otherwise = node.fork
        condition_rule, then_rule, else_rule = grammar.alternatives[rule][node.op].slots
        name = add(arrow, '["{}"]', laid_out([grammar.format(condition, condition_rule)]))
        walk(then, then_rule, f"{name} -->|yes| ", leaf, depth + 1)
        walk(otherwise, else_rule, f"{name} -->|no| ", leaf, depth + 1)

    def label(node: Program, rule: str, arrow: str) -> str:
        return add(arrow, '(["{}"])', [grammar.format(node, rule), next(notes)[0]])

    def card(node: Program, _: str, arrow: str) -> str:
        return add(arrow, '["{}"]', [*laid_out(_card(node, training)), next(notes)[0]])

    def scorecard() -> None:
        heading = [card_lines(tree, grammar)[0].text]
        heading += [cutoff_line(training)] if training.cutoff else []
        name = add("", '(["{}"])', heading)
        walk(tree.body, body_rule(tree, grammar), f"{name} --> ", card)

    {RULES: lambda: walk(tree, "start", "", label), SCORECARDS: scorecard}[family_of(tree)]()
    text = "\n    ".join(lines)
    return _MONOSPACED * (_BLANK in text) + text


def _card(branch: Program, training: Evaluation) -> Iterator[str]:
    label = training.tree.heading.label
    for term in terms_of(branch, label):
        if term.label != label:
            label = term.label
            yield f"Points for {spell(label)}"
        yield term_text(term, training.grammar)


def _padded(line: str, width: int) -> str:
    """Mermaid trims and centres lines, so only those of one width, held at both ends, line up."""
    return _JOINER + (_inert(line) + " " * (width - len(line))).replace(" ", _BLANK) + _JOINER


def _inert(text: str) -> str:
    # Two dollar signs open a formula even as entities, so an invisible character parts them.
    text = re.sub(r"\$(?=\$)", f"${_JOINER}", text)
    return _ACTIVE.sub(lambda found: f"#{_ENTITIES.get(found[0], ord(found[0]))};", text)
