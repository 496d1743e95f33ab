import csv
import json
import sqlite3
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import pytest

from mdl import Grammar

RULE = 'if flipper_length_mm > 205 then "Gentoo" else "Adelie"'


def test_predict_matches_columns_by_name(mdl, model):
    Path("new.csv").write_text("other,x\nu,100\nv,-3\n")
    assert mdl("predict", model, "new.csv").out == "prediction\nhigh\nlow\n"
    rows = list(csv.DictReader(mdl("predict", model, "new.csv", "--explain").out.splitlines()))
    assert {row["branch"] for row in rows} == {"1", "2"}
    assert all(row["rule"].endswith(f'"{row["prediction"]}"') for row in rows)


def test_predict_gives_a_cards_chances_and_reasons(mdl):
    card = 'Points for "high"; every 1 point doubles the odds against "low": -2 to start'
    mdl("score", card + ", +1 per 10 of x", "steps.csv", "--output", "card.json")
    Path("new.csv").write_text("x\n10\n30\n")
    asked = ("predict", "card.json", "new.csv", "--probabilities", "--explain")
    low, high = csv.DictReader(mdl(*asked).out.splitlines())
    assert (low["prediction"], high["prediction"]) == ("low", "high")
    assert [float(low["p_high"]), float(low["p_low"])] == pytest.approx([1 / 3, 2 / 3])
    assert high["rule"] == 'per 10 of x (x is 30): +3; to start: -2; +1 in all; so "high"'
    assert mdl(*asked[:3], "--cutoff", "high=0.3").out == "prediction\nhigh\nhigh\n"
    assert mdl(*asked[:3], "--cutoff", "high=30%").out == "prediction\nhigh\nhigh\n"
    assert mdl(*asked[:3], "--cutoff", "high=35%").out == "prediction\nlow\nhigh\n"
    for wrong in ("0.3", "high=3%0"):
        assert "LABEL=CHANCE" in mdl(*asked, "--cutoff", wrong).err


def test_users_text_stays_text(mdl):
    labels = ["=1+1", "-2", "[red]a,\x1b[2Jb"]
    with open("odd.csv", "w", newline="") as file:
        csv.writer(file).writerows([("[b]x", "y"), *[*enumerate(labels)] * 5])
    learned = mdl("shortest", "odd.csv", "--grammar", "trees", "--output", "model.json")
    scored = mdl("score", "model.json", "odd.csv")
    assert "`[b]x`" in learned.out
    assert "\x1b" not in learned.out + learned.err + scored.out
    predicted = list(csv.reader(mdl("predict", "model.json", "odd.csv").out.splitlines()))
    assert predicted[1:4] == [["'=1+1"], ["-2"], [labels[2]]]


def test_score_shows_the_confusion_matrix(mdl):
    Path("rule.txt").write_text(RULE)
    result = mdl("score", "rule.txt", "penguins.csv")
    assert "72 of 344 rows wrong (20.9%)" in result.out
    assert result.out.splitlines()[-2].split() == ['"Chinstrap"', "62", "0", "6"]


def test_score_of_a_model_takes_unseen_labels(mdl, model):
    Path("new.csv").write_text("size,x\nhuge,900\nlow,1\n")
    result = mdl("score", model, "new.csv", "--json")
    assert result.json["confusion"] == {"huge": {"high": 1}, "low": {"low": 1}}
    assert "'huge'" in result.err


def test_a_long_program_is_laid_out_but_stays_one_line_in_json(mdl):
    text = f'if {" or ".join(f"x == {x}" for x in range(20, 40, 2))} then "high" else "low"'
    assert mdl("score", text, "steps.csv").out.startswith("if    x == 20\n   or x == 22\n")
    assert mdl("score", text, "steps.csv", "--json").json["program"] == text


def test_encode_accounts_for_every_bit(mdl):
    encoded = mdl("encode", RULE, "penguins.csv", "--json").json
    assert "".join(piece["code"] for piece in encoded["pieces"]) == encoded["code"]
    assert {"flipper_length_mm", "205"} <= {piece["text"] for piece in encoded["pieces"]}
    assert mdl("encode", RULE, "penguins.csv").out.splitlines()[0] == encoded["code"]
    assert mdl("decode", encoded["code"], "penguins.csv", "--json").json["program"] == RULE


def test_encode_widens_with_a_notice(mdl):
    result = mdl("encode", '"Adele"', "penguins.csv")
    assert result.status == 0
    assert 'did you mean "Adelie"?' in result.err


def test_kraft_counts_what_enumerate_lists(mdl):
    common = ("penguins.csv", "--max-bits", "15", "--json")
    lengths = [json.loads(line)["bits"] for line in mdl("enumerate", *common).out.splitlines()]
    counted = mdl("kraft", *common).json
    assert lengths == sorted(lengths)
    assert counted["counts"] == {str(n): lengths.count(n) for n in lengths}
    assert Fraction(counted["sum"]) == sum(Fraction(1, 2**n) for n in lengths)
    assert counted["prefix_free"]


@pytest.mark.parametrize(
    ("words", "total", "status", "verdict"),
    [
        ("0\n10\n11\n", "1/1", 0, "Prefix-free"),
        ("011\n10\n01\n", "5/8", 1, "01 begins 011"),
        ("1\n1\n0\n", "3/2", 1, "1 occurs twice"),
    ],
)
def test_kraft_checks_anyones_code(mdl, words, total, status, verdict):
    Path("code.txt").write_text(words)
    assert verdict in mdl("kraft", "--codewords", "code.txt").out
    result = mdl("kraft", "--codewords", "code.txt", "--json")
    assert (result.status, result.json["sum"]) == (status, total)
    assert result.json["prefix_free"] == (status == 0)


def test_srm_prints_and_plots(mdl):
    result = mdl("srm", "steps.csv", "--family", "histogram", "--json", "--plot", "srm.svg").json
    assert result["chosen"] == "2 cells"
    assert [each["loss"] for each in result["trials"][:2]] == [0.5, 0]
    assert "<svg" in Path("srm.svg").read_text()
    assert "Chosen: 2 cells" in mdl("srm", "steps.csv", "--family", "histogram").out


def test_export_and_report(mdl, model):
    expression = mdl("export", model, "--to", "sql").out
    query = f"SELECT {expression} FROM (SELECT 30 AS x)"
    with closing(sqlite3.connect(":memory:")) as database:
        assert database.execute(query).fetchall() == [("high",)]
    assert mdl("report", model, "steps.csv", "--output", "report.html").status == 0
    assert "</html>" in Path("report.html").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("learn absent.csv", "cannot read 'absent.csv'"),
        ("learn empty.csv --output model.json", "empty"),
        ("learn penguins.csv --target specis", "did you mean 'species'?"),
        ("learn steps.csv --output ./steps.csv", "an input"),
        ("learn steps.csv --start low.txt --output low.txt", "an input"),
        ("risk steps.csv --grammar own.lark --output own.lark", "an input"),
        ("learn steps.csv --start absent.json", "no file 'absent.json'"),
        ("learn steps.csv --objective liner", "did you mean 'linear'?"),
        ("learn steps.csv --delta 1", "delta"),
        ("learn steps.csv --time soon", "--time"),
        ("learn steps.csv --rate 0", "cap"),
        ("learn steps.csv --max-bits 0", "caps"),
        ("learn steps.csv --class-weight low", "LABEL=WEIGHT"),
        ("learn steps.csv --class-weight lo=2", "'lo'"),
        ("learn steps.csv --grammar tree", "trees"),
        ("learn steps.csv --primitives broken.py", "ZeroDivisionError"),
        ("score rule.txt steps.csv", "^"),
        ("score model.json steps.csv --grammar trees", "its own"),
        ("score cut.json steps.csv", "damaged"),
        ("predict cut.json steps.csv", "damaged"),
        ("predict model.json penguins.csv", "no column 'x'"),
        ("decode 1 steps.csv", "cut off"),
        ("decode 12 steps.csv", "0 and 1"),
        ("kraft", "either"),
        ("kraft --codewords steps.csv", "0 and 1"),
        ("srm steps.csv --family histogam", "did you mean 'histogram'?"),
        ("srm steps.csv --family histogram --plot steps.csv", "an input"),
        ("export model.json --to java", "sql"),
        ("export model.json --to sql --output model.json", "an input"),
    ],
)
def test_bad_input_gets_one_message_and_changes_no_file(mdl, model, command, message):
    Path("empty.csv").write_text("")
    Path("rule.txt").write_text('if x > > 3 then "low" else "high"')
    Path("low.txt").write_text('"low"')
    Path("own.lark").write_text(Grammar.load("points").source)
    Path("broken.py").write_text("1 / 0")
    Path("cut.json").write_text(Path(model).read_text()[:200])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = mdl(*command.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert result.err.count("Error: ") == 1 + ("ZeroDivision" in message)
    assert "Traceback" not in result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["score", "steps.csv", "model.json"], "comes before it"),
        (["predict", "steps.csv", "model.json"], "comes before it"),
        (["export", 'if x > 1 then "high" else "low"', "--to", "sql"], "--output FILE"),
        (["learn", "penguins.csv", "--ignore", "sex,year"], "repeat the option"),
        (["score", "model.json", "steps.csv", "--output", "new.json"], "a model already"),
        (["score", "model.json", "steps.csv", "--ignore", "x"], "the program uses 'x'"),
        (["encode", "model.json", "steps.csv", "--grammar", "lists"], "brings its own"),
        (["export", "model.json", "--to", "python", "--dialect", "duckdb"], "only SQL"),
        (["kraft", "--codewords", "steps.csv", "--target", "x"], "FILE alone"),
        (["schema", "steps.csv", "--output", "-"], "name a file"),
    ],
)
def test_slips_are_told_their_cure(mdl, model, arguments, cure):
    run = mdl(*arguments)
    assert (run.status, run.out) == (2, "")
    assert cure in run.err


def test_sqlite_is_told_the_types_that_it_needs(mdl, model):
    assert "'x': the SQL needs INTEGER or REAL" in mdl("export", model, "--to", "sql").err
    assert not mdl("export", model, "--to", "sql", "--dialect", "duckdb").err


def test_a_model_is_encoded_under_its_own_schema(mdl, model, steps_model):
    Path("other.csv").write_text("x,z,size\n5,1,low\n900,2,high\n")
    run = mdl("encode", model, "other.csv", "--json")
    assert run.json["code"] == steps_model.code
    assert "The schema is the model's" in run.err


@pytest.mark.parametrize(
    "command",
    [
        ["schema"],
        ["predict", "model.json"],
        ["report", "model.json"],
        ["score", "model.json"],
        ["score", '"low"'],
        ["encode", '"low"'],
        ["decode", "0"],
        ["enumerate", "--max-bits", "1"],
        ["srm", "--family", "histogram"],
    ],
    ids=" ".join,
)
def test_a_command_that_reads_a_table_passes_on_its_encoding_and_sheet(mdl, model, command):
    assert "no text encoding 'klingon'" in mdl(*command, "steps.csv", "--encoding", "klingon").err
    assert "no sheet 'two'" in mdl(*command, "steps.csv", "--sheet", "two").err


@pytest.mark.parametrize("command", ["learn", "risk"])
def test_a_last_column_that_is_no_target_points_to_the_option(mdl, command):
    Path("prices.csv").write_text("y,price\n" + "".join(f"a,{n}\n" for n in range(1001)))
    assert "--target" in mdl(command, "prices.csv").err


def test_help_does_not_take_every_model_for_a_rule(mdl):
    assert "classifier or structured (learn's default)" in " ".join(
        mdl("risk", "--help").out.split()
    )
    assert "learn or risk" in " ".join(mdl("predict", "--help").out.split())


def test_weighted_chances_are_called_so(mdl):
    mdl("learn", "steps.csv", "--class-weight", "high=3", "--max-bits", "3", "--output", "m.json")
    shifted, plain = (
        mdl("predict", "m.json", "steps.csv", flag) for flag in ("--probabilities", "--unweighted")
    )
    chances = [float(run.out.splitlines()[1].split(",")[1]) for run in (shifted, plain)]
    assert chances == pytest.approx([0.74, 0.5], abs=0.01)
    assert ("--unweighted" in shifted.err, plain.err) == (True, "")
