"""The manual's examples run. A page's blocks share their names, as in one notebook."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from mdl.cli import main
from mdl.search.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EFFORT = 0.02
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
NEEDS_CLUSTER = re.compile(r"\bcluster\s*=|\bdistributed\b")


@pytest.fixture(autouse=True)
def quick_scratch_copy(tmp_path, monkeypatch):
    for folder in ("corpora", "examples", "grammars"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    check = Settings.__post_init__

    # Defaults are bound in several signatures, but every search passes through here.
    def check_and_shorten(settings):
        check(settings)
        object.__setattr__(settings, "effort", min(settings.effort, EFFORT))
        object.__setattr__(settings, "time_limit", None)

    monkeypatch.setattr(Settings, "__post_init__", check_and_shorten)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_blocks_run(page):
    text = page.read_text(encoding="utf-8")
    names = {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        if not NEEDS_CLUSTER.search(block[1]):
            lines_above = "\n" * text.count("\n", 0, block.start(1))
            exec(compile(lines_above + block[1], str(page), "exec"), names)


def test_the_commands_of_the_tutorial_run():
    text = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    commands = re.findall(r"^\$ mdl (.*)", text, re.MULTILINE)
    assert commands
    for command in commands:
        with pytest.raises(SystemExit) as caught:
            main(shlex.split(command))
        assert caught.value.code == 0, command
