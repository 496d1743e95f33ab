"""Grammars that users write, and their faults."""

from pathlib import Path

import pytest
from strategies import SHIPPED

from mdl.errors import GrammarError
from mdl.language.grammar import Grammar

TREE = """
?start: tree
tree: LABEL -> label | "if" check "then" tree "else" tree -> if_
"""
ABOVE = 'COLUMN ">" THRESHOLD -> above'


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ('COLUMN ">" THRESHOLD -> abov', "needs the primitive 'abov'.*did you mean 'above'"),
        ('COLUMN ">" -> above', "wrong arity"),
        ('"not" check -> not_', "never ends"),
        ('"(" check ")"', "never ends"),
        (f'{ABOVE} | check "and" check -> and_', "conflict"),
        (f'{ABOVE} | COLUMN ">" THRESHOLD "!" -> below | check "!" -> not_', "conflict"),
        (f"{ABOVE} | other\nother: check", "conflict"),
        (f'{ABOVE} | COLUMN ">" NUMBER -> below', "look alike"),
        ('COLUMN A NUMBER -> above | COLUMN B NUMBER -> below\nA: ">"\nB: ">"', 'both ">"'),
        (f'{ABOVE} | TEXT_COLUMN "has" TEXT -> contains', "use COLUMN for both"),
        (f'{ABOVE} | "it is false that" check -> not_', "quote each word"),
        (f'{ABOVE} | "not"i check -> not_', "flag"),
        (f'{ABOVE} | NOT check -> not_\nNOT.2: "not"', "priority"),
        ("COLUMN /[<>]/ THRESHOLD -> above", "pattern"),
        ('COLUMN ">" THRESHOLD+ -> above', "repeats"),
        ('COLUMN ">" [THRESHOLD] -> above', "optional parts"),
        ('COLUMN (">" | "gt") THRESHOLD -> above', "optional parts"),
        (f'{ABOVE} | COLUMN "gt" THRESHOLD -> above', "another form"),
        ('COLUMN ">" THRESHOLD', "needs an alias"),
        (f"{ABOVE}  // weight 0", "positive decimal"),
        (f"{ABOVE}  // weight: 2", "positive decimal"),
        ('"not" COLUMN -> not_', r"it takes \(truth\)"),
        ('COLUMN ">" NUMBER -> greater', "NUMBER is a constant"),
        ('TEXT_COLUMN ">" THRESHOLD -> above', "of a kind"),
        ('COLUMN ">" TEXT -> above', "takes THRESHOLD or NUMBER or INTEGER"),
        ('COLUMN "has" NUMBER -> contains', "takes TEXT"),
        ('COLUMN "in" CATEGORY -> one_of', "takes CATEGORIES"),
        ('COLUMN "==" CATEGORIES -> equals', "takes CATEGORY"),
    ],
)
def test_a_fault_is_reported_with_its_rule(check: str, message: str) -> None:
    with pytest.raises(GrammarError, match=message) as caught:
        Grammar(f"{TREE}check: {check}")
    assert "check" in str(caught.value)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "start"),
        ("start: (", "does not load"),
        ("start: " + "(" * 2000 + "LABEL" + ")" * 2000 + " -> label", "does not load"),
        (TREE, "check"),
        (f"{TREE}check.2: {ABOVE}", "'check' has a priority"),
        (f"{TREE}check: {ABOVE}\n%import common.WS", "%import is not supported"),
        (f"{TREE}check: inner  // weight 2\ninner: {ABOVE}", "weight on line 4"),
        (f"start: {ABOVE}", "'start' must give a label"),
        (f'start: "if" c "then" LABEL "else" LABEL -> if_\nc: {ABOVE}', "'start'.*bare LABEL"),
        ('start: "say" leaf -> label\nleaf: LABEL -> label', "'start'.*takes LABEL"),
    ],
    ids=lambda text: text[-16:],
)
def test_faults_of_the_whole_grammar(source: str, message: str) -> None:
    with pytest.raises(GrammarError, match=message):
        Grammar(source)


def test_layers_joined_by_brackets_are_one_type() -> None:
    type_of = SHIPPED["classifier"].type_of
    assert type_of["condition"] == type_of["conjunction"] == type_of["test"] != type_of["value"]
    assert SHIPPED["lists"].type_of["conjunction"] != SHIPPED["lists"].type_of["test"]


@pytest.mark.parametrize("comment", ["// weight 2.5", "# Weight 2.5 since -> this is common\r"])
def test_weights_are_read_from_comments(comment: str) -> None:
    grammar = Grammar(f'{TREE}check: {ABOVE} {comment}\n | COLUMN "->%" THRESHOLD -> below // -> x')
    weights = {op: found.weight for op, found in grammar.alternatives["check"].items()}
    assert weights == {"above": 2.5, "below": 1}


def test_the_conveniences_of_lark_work() -> None:
    grammar = Grammar(f"""{TREE}
check: _wrapped | versus{{GREATER}}
_wrapped: "[" check "]"
versus{{sign}}: COLUMN sign THRESHOLD -> above
GREATER: ">"
""")
    program = grammar.parse('if [x > 1] then "p" else "q"')
    assert grammar.format(program) == 'if x > 1 then "p" else "q"'


def test_loading_by_name_and_by_path(tmp_path: Path) -> None:
    path = tmp_path / "mine.lark"
    with pytest.raises(GrammarError, match="neither a file nor one of the grammars boolean"):
        Grammar.load(path)
    path.write_text(f"{TREE}check: {ABOVE}", encoding="utf-8-sig")
    assert Grammar.load(path).name == "mine"
    path.write_bytes(b"\xff")
    with pytest.raises(GrammarError, match="not UTF-8"):
        Grammar.load(path)
