import re
from pathlib import Path

import pytest

import mdl

ROOT = Path(__file__).parents[2]


def test_every_public_name_resolves():
    for name in mdl.__all__:
        assert getattr(mdl, name).__name__.removeprefix("mdl.") == name
    with pytest.raises(AttributeError):
        _ = mdl.lern


def test_the_references_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = re.findall(r"```python\n(.*?)```", Path("docs/reference.md").read_text(), re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})
