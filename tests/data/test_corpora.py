import runpy
from collections import Counter
from pathlib import Path

import pytest

from mdl.reading.sources import read_table

CORPORA = Path(__file__).parents[2] / "corpora"
LABEL_COUNTS = {
    "balance-scale": [49, 288, 288],
    "biopsies": [403, 427],
    "breast-cancer": [212, 357],
    "car": [65, 69, 384, 1210],
    "iris": [50, 50, 50],
    "monks-1": [216, 216],
    "monks-2": [142, 290],
    "monks-3": [204, 228],
    "multiplexer": [32, 32],
    "penguins": [68, 124, 152],
    "tic-tac-toe": [332, 626],
    "zoo": [4, 5, 8, 10, 13, 20, 41],
}


@pytest.mark.parametrize("name", LABEL_COUNTS)
def test_labels_have_their_published_counts(name):
    table = read_table(CORPORA / f"{name}.csv")
    assert sorted(Counter(table.labels.tolist()).values()) == LABEL_COUNTS[name]
    assert all(column.name.isidentifier() for column in table.schema.columns)
    assert not table.notices


def test_the_generator_writes_the_files_that_are_kept(tmp_path):
    runpy.run_path(str(CORPORA / "generate.py"))["main"](tmp_path)
    written = list(tmp_path.iterdir())
    assert len(written) == 6
    assert all(path.read_text() == (CORPORA / path.name).read_text() for path in written)
