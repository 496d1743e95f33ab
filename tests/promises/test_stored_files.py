"""What users stored with a release opens whole. The files of each version are never rewritten.

All rows are made up. The codewords between them use every alternative of the shipped grammars.
"""

import json
from pathlib import Path

import pytest

import mdl
from mdl.cli.records import model_record
from mdl.cli.terminal import emit_json
from mdl.language.program import LIST_TESTS

FOLDER = Path(__file__).with_name("version1")
EXPECTED = {"models": {}, "codewords": {}}
for path in sorted(FOLDER.parent.glob("version*/expected.json")):
    stored = json.loads(path.read_text(encoding="utf-8"))
    EXPECTED["models"] |= {f"../{path.parent.name}/{k}": v for k, v in stored["models"].items()}
    EXPECTED["codewords"] |= stored["codewords"]
FIGURES = {
    f"../{path.parent.name}/{name}": figures
    for path in sorted(FOLDER.parent.glob("version*/figures.json"))
    for name, figures in json.loads(path.read_text(encoding="utf-8")).items()
}


@pytest.fixture(autouse=True)
def in_folder(monkeypatch):
    monkeypatch.chdir(FOLDER)


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_stored_model_predicts_and_claims_the_same(name):
    for objective, expected in EXPECTED["models"][name].items():
        model = mdl.load(name, "primitives.py").choose(objective)
        assert {
            **{key: getattr(model, key) for key in ("program", "bits", "errors", "optimal")},
            "certificate": pytest.approx(model.certificate, rel=1e-9),
            "predictions": "".join(label[0] for label in model.predict("rows.csv")),
            "first_probabilities": pytest.approx(model.predict_proba("rows.csv")[0].tolist()),
        } == expected
        assert mdl.score(model, "rows.csv").certificate == pytest.approx(model.certificate)


def assert_holds(found, expected, where=""):
    """A later version may add keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        for at, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{where}[{at}]")
    else:
        assert found == (pytest.approx(expected) if type(expected) is float else expected), where


@pytest.mark.parametrize("name", FIGURES)
def test_a_stored_model_gives_every_figure_that_it_gave(name, capsys):
    expected = FIGURES[name]
    model, rows = mdl.load(name, expected.get("primitives")), expected["rows"]
    emit_json(model_record(model))
    assert_holds(json.loads(capsys.readouterr().out), expected["json"])
    assert [*model.labels] == expected["labels"]
    assert model.predict_proba(rows).mean(axis=0) == pytest.approx(expected["mean_chances"])
    for cutoff, answers in expected["predictions"]:
        assert "".join(str(label)[0] for label in model.predict(rows, cutoff=cutoff)) == answers


@pytest.mark.parametrize("name", [*EXPECTED["models"], *FIGURES])
def test_saving_a_stored_model_again_loses_nothing(name, tmp_path):
    mdl.load(name, FIGURES.get(name, {}).get("primitives", "primitives.py")).save(tmp_path / "m")
    before, after = (json.loads(path.read_text()) for path in (FOLDER / name, tmp_path / "m"))
    kept = before.keys() - {"version", "checksum"}
    assert {key: after[key] for key in kept} == {key: before[key] for key in kept}


def test_a_stored_model_knows_its_rows(caplog):
    mdl.learn("rows.csv", start="classifier.json", effort=0.001)
    assert "has changed" not in caplog.text


@pytest.mark.parametrize(
    ("rows", "has_changed"), [(slice(None, None, -1), False), (slice(99), True)]
)
def test_a_stored_score_knows_its_rows_in_any_order(caplog, tmp_path, rows, has_changed):
    header, *lines = Path("rows.csv").read_text().splitlines(True)
    (tmp_path / "rows.csv").write_text("".join([header, *lines[rows]]))
    mdl.risk(tmp_path / "rows.csv", start="../version2/points.json", effort=0.001)
    assert ("has changed" in caplog.text) == has_changed


def test_a_stored_model_knows_other_rows(caplog, tmp_path):
    (tmp_path / "fewer.csv").write_text("".join(Path("rows.csv").read_text().splitlines(True)[:-1]))
    mdl.learn(tmp_path / "fewer.csv", start="classifier.json", effort=0.001)
    assert "has changed" in caplog.text


@pytest.mark.parametrize("name", EXPECTED["codewords"])
def test_a_stored_codeword_stands_for_the_same_program(name):
    expected = EXPECTED["codewords"][name]
    grammar = mdl.Grammar.load(name, "primitives.py")
    table = mdl.read_table("rows.csv", schema="schema.toml")
    program = mdl.decode(expected["code"], table.schema, grammar)
    assert grammar.format(program) == expected["program"]
    assert mdl.encode(expected["program"], table.schema, grammar).to01() == expected["code"]
    assert mdl.score(program, table, grammar=grammar).errors == expected["errors"]
    assert {node.op for node in program.walk()} == set(grammar.primitives) - {
        "scaled_odds",
        *LIST_TESTS,
    }


@pytest.mark.parametrize("path", ["../version2/points.txt", "../version3/scorecard.txt"])
def test_points_steps_and_scales_keep_their_codewords(path):
    schema = mdl.read_table("rows.csv", schema="schema.toml").schema
    grammar = mdl.Grammar.load(Path(path).stem)
    for line in Path(path).read_text(encoding="utf-8").splitlines():
        code, program = line.split(" ", 1)
        assert mdl.encode(program, schema, grammar).to01() == code
        assert mdl.decode(code, schema, grammar) == grammar.parse(program)


def test_lists_parts_and_stand_ins_keep_their_codewords():
    folder = FOLDER.parent / "version3"
    table = mdl.read_table(folder / "nested.jsonl", schema=folder / "nested.toml")
    for line in (folder / "nested.txt").read_text(encoding="utf-8").splitlines():
        grammar, errors, code, program = line.split(" ", 3)
        assert mdl.encode(program, table.schema, grammar).to01() == code
        assert mdl.decode(code, table.schema, grammar) == mdl.Grammar.load(grammar).parse(program)
        assert mdl.score(program, table, grammar=grammar).errors == int(errors)
    assert mdl.score(folder / "nested.json", folder / "nested.jsonl").errors == 0


def test_a_codeword_also_outlasts_inferring_the_schema_again():
    expected = EXPECTED["codewords"]["classifier"]
    assert mdl.score(expected["program"], "rows.csv").code == expected["code"]


def test_every_shipped_grammar_is_pinned():
    for path in (FOLDER.parents[2] / "grammars").iterdir():
        assert path.stem in EXPECTED["codewords"]
        assert path.stem in [Path(name).stem for name in EXPECTED["models"]]


def test_a_stored_partial_schema_is_completed():
    schema = mdl.read_table("rows.csv", schema="draft.toml").schema
    assert (schema.ignored, schema.column("n").kind, schema.declared) == (
        ("word",),
        "category",
        False,
    )
