import errno
import json
import os

import pytest

import mdl
from mdl.errors import ModelError
from mdl.language import grammar
from mdl.model.files import storage
from mdl.model.files.atomic import write_file


@pytest.fixture
def saved(penguin_model, tmp_path):
    penguin_model.save(tmp_path / "model.json")
    return tmp_path / "model.json"


def test_every_pick_survives_the_file(penguin_model, saved):
    loaded = mdl.load(saved)
    assert loaded.frontier == penguin_model.frontier
    assert loaded.picks == penguin_model.picks
    for name in loaded.picks:
        assert str(loaded.choose(name)) == str(penguin_model.choose(name))


def test_a_model_outlives_a_change_to_the_shipped_grammar(
    penguin_model, penguins, saved, monkeypatch
):
    other = mdl.Grammar(mdl.Grammar.load("trees").source, name="classifier")
    monkeypatch.setattr(grammar, "_shipped", lambda name: other)
    assert mdl.encode('if year > 2007 then "Adelie" else "Gentoo"', penguins.schema) != mdl.encode(
        'if year > 2007 then "Adelie" else "Gentoo"', penguins.schema, penguin_model.grammar
    )
    loaded = mdl.load(saved)
    assert str(loaded) == str(penguin_model)
    assert mdl.learn(penguins, start=saved, effort=0.01).grammar.source == loaded.grammar.source


def test_a_starting_model_supplies_target_and_ignored_columns_in_memory(steps):
    X, y = steps
    columns = {"y": y, "leak": y, **X}
    first = mdl.learn(columns, target="y", ignore=["leak"], effort=0.01)
    again = mdl.learn(columns, start=first, effort=0.01)
    assert (again.schema, again.fingerprint) == (first.schema, first.fingerprint)


def test_reformatting_is_no_damage(penguin_model, saved):
    saved.write_text(json.dumps(json.loads(saved.read_text()), indent=3, sort_keys=True))
    assert str(mdl.load(saved)) == str(penguin_model)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "not valid JSON"),
        (lambda text: "", "not valid JSON"),
        (lambda text: "[" * 100_000, "not valid JSON"),
        (lambda text: "[1]", "no model file"),
        (lambda text: text.replace('"version": 3', '"version": 4'), "version 4"),
        (lambda text: text.replace('"delta": 0.05', '"delta": 0.5'), "checksum"),
    ],
)
def test_a_damaged_file_is_refused(saved, damage, message):
    saved.write_text(damage(saved.read_text()))
    with pytest.raises(ModelError, match=message):
        mdl.load(saved)


def test_a_codeword_from_another_code_is_refused(saved):
    content = json.loads(saved.read_text())
    del content["checksum"]
    content["picks"]["linear"]["code"] += "0"
    saved.write_text(json.dumps(content | {"checksum": storage._checksum(content)}))
    with pytest.raises(ModelError, match="does not match its codeword"):
        mdl.load(saved)


def test_user_primitives_are_asked_for_by_name(own_grammar, tmp_path):
    functions = {"odd": lambda x: x % 2 == 1}
    X, y = {"x": range(30)}, [x % 2 for x in range(30)]
    path = tmp_path / "model.json"
    mdl.shortest(X, y, grammar=mdl.Grammar(own_grammar, functions), effort=0.02, output=path)
    with pytest.raises(ModelError, match="needs the primitives 'odd'"):
        mdl.load(path)
    assert mdl.load(path, functions).predict({"x": [101, 8]}).tolist() == [1, 0]


def test_a_full_disk_leaves_the_earlier_file_whole(saved, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(mdl.MdlError, match="No space left"):
        write_file(saved, "new")
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_the_whole_text_is_synced_while_the_earlier_file_still_stands(saved, monkeypatch):
    before, seen = saved.read_bytes(), []
    monkeypatch.setattr(
        os, "fsync", lambda file: seen.append((os.fstat(file).st_size, saved.read_bytes()))
    )
    write_file(saved, "new")
    assert (len("new"), before) in seen


@pytest.mark.skipif(os.name == "nt", reason="an open file cannot be replaced")
def test_a_reader_in_the_middle_of_the_earlier_file_gets_all_of_it(saved):
    before = saved.read_bytes()
    with saved.open("rb", buffering=0) as reader:
        start = reader.read(10)
        write_file(saved, "new")
        assert start + reader.read() == before
    assert saved.read_text() == "new"


def test_writing_keeps_links_and_permissions(saved):
    saved.chmod(0o640)
    link = saved.with_name("link.json")
    link.symlink_to(saved)
    write_file(link, "new")
    assert (saved.read_text(), saved.stat().st_mode & 0o777) == ("new", 0o640)
