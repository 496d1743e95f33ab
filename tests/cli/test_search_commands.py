import errno
import re
from pathlib import Path
from unittest.mock import Mock

import pytest
from typer import Abort

from mdl import families
from mdl.search.outcome import Outcome

QUICK = ("--effort", "0.02")
KEYS = {
    *("program", "bits", "code", "rows", "errors", "tests", "objective", "value", "certificate"),
    *("optimal", "proved_bits", "stopped", "seconds", "frontier", "lower_bound"),
}


def test_learn_prints_program_certificate_and_frontier(mdl):
    result = mdl("learn", "penguins.csv", "--target", "species", "--verbose", *QUICK)
    assert result.status == 0
    assert re.search(r"^\d+ bits, \d+ of 344 rows wrong", result.out, re.MULTILINE)
    assert re.search(r"at most [\d.]+%, with 95% confidence \(inferred schema\)", result.out)
    assert re.search(r"^ +\d+ +\d+  linear", result.out, re.MULTILINE)
    assert "\x1b" not in result.out + result.err


@pytest.mark.parametrize("command", ["learn", "risk"])
@pytest.mark.parametrize("test", [(), ("--test", "0.3")])
def test_the_summary_is_short_and_has_one_bound_which_is_the_holdouts_if_any(mdl, command, test):
    words = command, str(Path(__file__).parents[2] / "corpora/biopsies.csv"), *test, *QUICK
    text, record = mdl(*words).out, mdl(*words, "--json").json
    (shown,) = re.findall(r"at most ([\d.]+)%", text)
    bound = record["test"]["holdout_bound"] if test else record["certificate"]
    assert 0 <= float(shown) - 100 * bound < 0.1
    assert len(text.splitlines()) <= 36
    assert ("The objective linear" in text, "chosen by" in text) == (True, False)
    if command == "risk":
        judged = record["test"] or record
        assert f"AUC {judged['auc']:.3f}" in text
        assert f"slope {judged['calibration_slope']:.3f}" in text


def test_the_list_of_commands_has_whole_sentences(mdl):
    text = " ".join(mdl("--help").out.partition("Commands:")[2].split())
    assert "gives each row a chance." in text
    assert "..." not in text


def test_json_agrees_with_score_and_decode(mdl):
    learned = mdl("learn", "penguins.csv", "--json", *QUICK).json
    assert learned.keys() >= KEYS
    point = {key: learned[key] for key in ("bits", "errors", "program")}
    point |= dict.fromkeys(["log_loss", "test_error", "test_log_loss"])
    assert point | {"weighted_error": learned["errors"] / 344} in learned["frontier"]
    scored = mdl("score", learned["program"], "penguins.csv", "--json").json
    assert all(scored[key] == learned[key] for key in KEYS & scored.keys())
    assert mdl("decode", learned["code"], "penguins.csv").out == learned["program"] + "\n"


def test_shortest_says_that_it_has_a_proof(mdl):
    result = mdl("shortest", "steps.csv", "--grammar", "trees")
    assert "0 of 40 rows wrong" in result.out
    assert "Proved shortest" in result.out


def test_shortest_exits_1_on_rows_that_disagree(mdl):
    Path("clash.csv").write_text("x,y\n1,a\n2,a\n1,b\n")
    result = mdl("shortest", "clash.csv", "--json")
    assert (result.status, result.json["program"], result.json["stopped"]) == (1, None, "proved")
    assert "rows 1 and 3" in result.err


def test_shortest_exits_3_without_program_or_proof(mdl, monkeypatch):
    monkeypatch.setattr(families, "search", lambda *_: Outcome((), {}, 7, "time", 1.0, 1.0))
    result = mdl("shortest", "steps.csv", "--output", "model.json")
    assert (result.status, result.out) == (3, "")
    assert "up to 7 bits" in result.err
    assert not Path("model.json").exists()


def test_a_crash_does_not_exit_as_a_proof(mdl, monkeypatch):
    monkeypatch.setattr(families, "search", lambda *_: 1 / 0)
    result = mdl("shortest", "steps.csv")
    assert result.status == 70
    assert "ZeroDivisionError" in result.err


def test_options_reach_the_search(mdl, monkeypatch):
    seen = []
    monkeypatch.setattr(families, "search", lambda table, code, settings, *_: seen.append(settings))
    Path("odd.csv").write_text('x,y\n0,low\n1,"a,b"\n2,>=5\n')
    mdl(
        *("learn", "odd.csv", "--rate", "0", "--max-depth", "2", "--max-bits", "50"),
        *("--delta", "0.1", "--threads", "2", "--memory", "0.5", "--time", "100"),
        *("--class-weight", "a,b=2, >=5=1e1", "--cluster", "scheduler", "--start", '"low"'),
    )
    (given,) = seen
    assert (given.objective, given.rate, given.max_depth, given.max_bits) == ("linear", 0, 2, 50)
    assert (given.delta, given.threads, given.memory, given.cluster) == (0.1, 2, 0.5, "scheduler")
    assert given.class_weight == {"a,b": 2, ">=5": 10, "low": 1}
    assert given.start.op == "label"
    assert 0 < given.time_limit <= 100


def test_class_weights_give_a_certificate_for_each_label(mdl):
    learned = mdl("learn", "penguins.csv", "--class-weight", "balanced", "--json", *QUICK).json
    assert list(learned["class_certificates"]) == ["Adelie", "Chinstrap", "Gentoo"]


def test_a_run_carries_on_in_its_own_file(mdl):
    common = ("penguins.csv", "--output", "model.json", "--json", *QUICK)
    first = mdl("learn", *common, "--target", "island", "--ignore", "year", "--grammar", "trees")
    second = mdl("learn", *common, "--start", "model.json")
    assert second.json["value"] <= first.json["value"]
    assert "changed" not in second.err


@pytest.mark.parametrize(("vouched", "kind"), [("false", "inferred"), ("true", "declared")])
def test_only_the_user_can_declare_a_schema(mdl, vouched, kind):
    written = mdl("schema", "steps.csv").out
    Path("schema.toml").write_text(written.replace("declared = false", f"declared = {vouched}"))
    assert f"({kind} schema)" in mdl("learn", "steps.csv", "--schema", "schema.toml", *QUICK).out


def test_own_grammar_and_primitives(mdl):
    Path("own.lark").write_text(
        '?start: leaf | "if" test "then" leaf "else" leaf -> if_\n'
        'leaf: LABEL -> label\ntest: "big" NUMBER_COLUMN -> big\n'
    )
    Path("own.py").write_text("def big(x):\n    return x >= 20\n")
    own = ("--grammar", "own.lark", "--primitives", "own.py")
    learned = mdl("shortest", "steps.csv", *own, "--output", "model.json", "--json", *QUICK)
    assert learned.json["program"] == 'if big x then "high" else "low"'
    assert "'big'" in mdl("predict", "model.json", "steps.csv").err
    assert mdl("predict", "model.json", "steps.csv", *own[2:]).out.count("high") == 20


@pytest.mark.parametrize("fault", [EOFError(), OSError(errno.EPIPE, ""), Abort(), GeneratorExit()])
def test_no_fault_exits_with_the_status_of_a_proof(mdl, monkeypatch, fault):
    monkeypatch.setattr(families, "search", Mock(side_effect=fault))
    ended = mdl("shortest", "steps.csv")
    assert (ended.status, "Aborted" in ended.err) == (70, False)
    assert type(fault).__name__ in ended.err


def test_a_card_is_kept_scaled_and_refitted(mdl):
    quick = ("steps.csv", "--effort", "0.01", "--json")
    first = mdl("risk", *quick, "--keep", "x", "--scale", "600,50,20", "--output", "m.json").json
    assert "50 to 1 at 600" in first["program"]
    for flag in ("--refit", "--refit-start"):
        again = mdl("risk", *quick, "--start", "m.json", flag).json
        assert (again["tests"], again["errors"]) == (first["tests"], first["errors"])
    assert "not both" in mdl("risk", *quick, "--refit", "--refit-start").err
    assert "as in 600,50,20" in mdl("risk", *quick, "--scale", "600;50").err
