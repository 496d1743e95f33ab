from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from mdl import bounds


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    monkeypatch.setattr("sys.argv", ["guarantees.py", "--quick"])
    return import_module("guarantees")


def test_every_claim_holds_on_a_few_samples(benchmark, capsys):
    assert benchmark.main() == 0, capsys.readouterr().out


def test_a_false_certificate_fails_the_run(benchmark, monkeypatch, capsys):
    coverage = import_module("guarantee_coverage")
    monkeypatch.setattr(coverage, "_TRIALS", coverage._TRIALS[:1])
    monkeypatch.setattr(bounds, "certificate", lambda errors, m, *_: errors / m / 2)
    assert benchmark.main() == 1
    assert capsys.readouterr().out.count("FAILS") == 1


@pytest.mark.usefixtures("benchmark")
def test_true_risks_match_those_worked_by_hand():
    rule = import_module("guarantee_populations").noisy_rule()
    best = np.where((rule.inputs["a"] > 12) & (rule.inputs["b"] <= 30), "yes", "no")
    assert rule.risk(best) == pytest.approx(0.1)
    assert rule.class_risks(np.full(2500, "no")) == pytest.approx([0, 1])
    # A third of the square lies under the parabola, and 1/24 of it in the lower left quarter.
    costs = import_module("guarantee_rates")._costs
    assert costs(1)[0] == pytest.approx([0.8 * 2 / 3, 0.8 / 3])
    assert costs(2)[:2, 1] == pytest.approx([0.8 / 24, 0])
