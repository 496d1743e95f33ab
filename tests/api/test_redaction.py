"""A model's file holds no cell that its programs do not need."""

import json

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from strategies import codes, programs

import mdl
from mdl.coding.code import Code
from mdl.data.schema_file import schema_from_dict, schema_to_dict
from mdl.model.files.redaction import redacted

X = {
    "x": np.arange(300) % 10,
    "note": [f"secret note {at % 97}" for at in range(300)],
    "name": ["Ann Other", "Bo Jones", "Cy Smith"] * 100,
    "salary": [987654.25, *range(40001, 40300)],
    "born": np.datetime64("1961-03-07") + np.arange(300) % 13,
}
Y = X["x"] > 4


@pytest.mark.parametrize("find", [mdl.learn, mdl.risk])
def test_an_unused_column_leaves_no_cell(find, tmp_path):
    model = find(X, Y, effort=0.02, output=(path := tmp_path / "m.json"))
    day = str(np.datetime64("1961-03-07").item().toordinal())
    assert not [
        cell for cell in ("secret", "Jones", "987654", "40001", day) if cell in path.read_text()
    ]
    loaded = mdl.load(path)
    assert (loaded.bits, loaded.code, str(loaded)) == (model.bits, model.code, str(model))
    assert mdl.score(loaded, X, Y).certificate == model.certificate
    assert mdl.read_table(X, Y, schema=loaded.schema).schema == model.schema
    assert mdl.encode(loaded.program, loaded.schema, loaded.grammar).to01() == model.code
    with pytest.raises(mdl.MdlError, match="hides the values of 'salary'"):
        mdl.encode('if salary > 2 then "True" else "False"', loaded.schema)


def test_of_free_text_only_what_a_program_quotes_is_kept(tmp_path):
    test = 'note in {"secret note 5", "secret note 41"} or note contains "e 9"'
    rule = f'if {test} then "True" else "False"'
    record = mdl.score(rule, X, Y, output=(path := tmp_path / "m.json"))
    (note,) = (c for c in json.loads(path.read_text())["schema"]["columns"] if c["name"] == "note")
    assert note["categories"] == ["secret note 41", "secret note 5"]
    assert mdl.score(mdl.load(path), X, Y).code == record.code


@settings(max_examples=150)
@given(st.data())
def test_a_redacted_schema_gives_the_same_codeword(data):
    code = data.draw(codes())
    program = data.draw(programs(code))
    stored = json.dumps(schema_to_dict(redacted(code.schema, code.grammar, [program])))
    again = Code(code.grammar, schema_from_dict(json.loads(stored)))
    assert again.encode(program) == code.encode(program)
