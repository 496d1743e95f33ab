import pickle
import re
from dataclasses import replace

import numpy as np
import pytest

import mdl
from mdl.evaluation.frontier import FrontierPoint, Pick
from mdl.evaluation.guarantees import Holdout
from mdl.evaluation.sample import Counted
from mdl.evaluation.text.wording import percent_up
from mdl.language.lines import Line, branch_lines
from mdl.options import SearchOptions
from mdl.reading.sources import read_table

NESTED = 'if x > 9 then if x > 29 then "c" else "b" else if x > 4 then "b" else "a"'


@pytest.fixture
def model():
    """A nested program on 40 rows; it misses the five "a" from 5 to 9."""
    table = read_table({"x": range(40)}, ["a"] * 10 + ["b"] * 20 + ["c"] * 10)
    record = mdl.score(NESTED, table)
    return mdl.Model(
        grammar=mdl.Grammar.load("classifier"),
        schema=table.schema,
        objective="two-part",
        picks={"two-part": Pick(record, 70.0, False, 12.345678)},
        frontier=(FrontierPoint(3, 20, '"b"', 0.5), FrontierPoint(record.bits, 5, NESTED, 0.125)),
        proved_bits=9,
        stopped="time",
    )


def test_printed_program_is_indented_and_parses_back(model):
    printed = str(model).split("\n\n")[0]
    assert printed.splitlines() == [
        "if x > 9 then",
        '    if x > 29 then "c"    10 rows, 0 wrong',
        '    else "b"              20 rows, 0 wrong',
        'else if x > 4 then "b"     5 rows, 5 wrong',
        'else "a"                   5 rows, 0 wrong',
    ]
    assert model.grammar.parse(re.sub(r"\d+ rows, \d+ wrong", "", printed)) == model.tree


def test_a_program_is_laid_out_to_the_terminals_width(model, monkeypatch):
    tests = " or ".join(f"x > {n} and x <= {n + 1}" for n in range(10, 30, 2))
    record = mdl.score(f'if {tests} then "b" else "a"', {"x": range(40)}, [*"abc", *"b" * 37])
    for width in (40, 100):
        monkeypatch.setenv("COLUMNS", str(width))
        printed = str(record).split("\n\n")[0]
        assert max(map(len, printed.splitlines())) <= width
        assert model.grammar.parse(re.sub(r"\d+ rows, \d+ wrong", "", printed)) == record.tree
    assert "\n" not in record.program


def test_the_frontiers_short_programs_are_shown(model):
    assert model.summary(verbose=True).endswith('bits  program\n   3  "b"')


def test_layout_follows_a_grammars_own_keywords():
    grammar = mdl.Grammar("""
        ?start: tree
        ?tree: LABEL -> label | "when" test "?" tree ":" tree "end" -> if_
        test: COLUMN ">" THRESHOLD -> above
    """)
    program = grammar.parse('when x > 1 ? "a" : when x > 0 ? "a" : "a" end end')
    assert branch_lines(program, grammar) == [
        Line('when x > 1 ? "a"', 0),
        Line(': when x > 0 ? "a"', 1),
        Line(': "a" end end', 2),
    ]


def test_claims_appear_only_when_proved(model):
    assert "No proof that this is best: the search ran out of time" in str(model)
    assert not re.search("at least|of up to", model.summary(verbose=True))
    near = {"two-part": replace(model.picks["two-part"], lower_bound=42.345678)}
    assert "the best is at least 42.345)\n" in replace(model, picks=near).summary(verbose=True)
    assert "of up to 19 bits" in replace(model, proved_bits=19).summary(verbose=True)
    assert not re.search("optimal|shortest", model.summary(verbose=True))
    proved = {"two-part": replace(model.picks["two-part"], optimal=True)}
    assert "Proved optimal: no program has" in str(replace(model, picks=proved))
    assert "no program within the caps has" in str(
        replace(model, picks=proved, options=SearchOptions(max_depth=2))
    )


def test_a_proved_value_is_rounded_down(model):
    proved = {"two-part": Pick(model.training, 70.12399, True, 70.12399)}
    assert "a lower two-part value than 70.123\n" in replace(model, picks=proved).summary(
        verbose=True
    )


def test_a_frontier_without_errors_is_complete_only_once_proved_to_its_end(model):
    perfect = replace(model, frontier=(*model.frontier, FrontierPoint(90, 0, "", 0.0)))
    assert "No program of up to 89 bits makes fewer" in replace(perfect, proved_bits=89).summary(
        verbose=True
    )
    assert "No program makes fewer" in replace(perfect, proved_bits=90).summary(verbose=True)


@pytest.mark.parametrize("delta", [0.01, 0.02, 0.05, 0.1, 0.2])
def test_every_printed_bound_is_at_least_the_bound(model, delta):
    tallies = tuple(tally._replace(rows=50 * tally.rows) for tally in model.training.tallies)
    weights = dict.fromkeys(model.labels, 1)
    sample = model.training.sample._replace(counted=Counted(tallies, None))
    record = replace(
        model.training, sample=sample, delta=delta, weights=weights, holdout=Holdout(0.5)
    )
    by_label = list(record.class_certificates.values())
    held_out = list(record.class_holdout_bounds.values())
    exact = [record.certificate, *by_label, np.mean(by_label)]
    exact += [record.holdout_bound, *held_out, np.mean(held_out)]
    printed = re.findall(r"at most ([\d.]+)%", str(record))
    for bound, text in zip(exact, printed, strict=True):
        assert 100 * bound <= float(text) < 100 * bound + 0.1


def test_bounds_are_rounded_up():
    assert [*map(percent_up, (0.21301, 0.25, 0.99991, 1e-9))] == [
        "21.4%",
        "25.0%",
        "100.0%",
        "0.1%",
    ]


def test_a_long_frontier_is_thinned_around_its_picks(model):
    longer = [FrontierPoint(model.bits + n, 4, "", 0.1) for n in range(1, 300)]
    text = replace(model, frontier=(*model.frontier, *longer), proved_bits=200).summary(
        verbose=True
    )
    table = text.split("\n\n")[-2].splitlines()
    assert len(table) == 15
    assert table[2].split() == [str(model.bits), "5", "two-part", "<", "shown", "above"]
    assert "14 of 301 programs" in table[0]
    assert "than the full frontier shows" in text


def test_probabilities_are_smoothed_branch_counts(model):
    expected = [[6 / 8, 1 / 8, 1 / 8], [1 / 23, 21 / 23, 1 / 23], [1 / 13, 1 / 13, 11 / 13]]
    assert model.predict_proba({"x": [0, 15, 35]}) == pytest.approx(np.array(expected))
    assert model.predict_proba({"x": []}).shape == (0, 3)


def test_weights_shift_probabilities_without_adding_evidence(steps):
    model = mdl.learn(*steps, class_weight={1: 3}, max_bits=3)
    assert model.predict_proba({"x": [0]})[0] == pytest.approx([11 / 42, 31 / 42])


def test_notebook_html_escapes_the_users_text(steps):
    X, y = steps
    html = mdl.shortest(X, [("<b>", "&")[label] for label in y], effort=0.02)._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html


@pytest.mark.parametrize(
    ("pair", "kind"), [((3, 10), "i"), ((False, True), "b"), ((0.5, 2.0), "f"), (("1", "x"), "O")]
)
def test_labels_keep_their_type_through_files_and_pickles(steps, tmp_path, pair, kind):
    X, y = steps[0], [pair[label] for label in steps[1]]
    model = mdl.shortest(X, y, effort=0.02, output=tmp_path / "model.json")
    for copy in (model, mdl.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert copy.predict(X).tolist() == y
        assert copy.predict(X).dtype.kind == kind
        assert [copy.labels[at] for at in copy.predict_proba(X).argmax(axis=1)] == y


def test_choosing_what_is_not_there(model):
    with pytest.raises(mdl.NoConsistentProgram):
        model.choose("consistent")
    with pytest.raises(mdl.MdlError, match="did you mean 'two-part'"):
        model.choose("twopart")


def test_the_summary_names_the_target_and_the_baseline(model):
    assert "Target label: the commonest label alone gets 50.0% wrong" in str(model)
