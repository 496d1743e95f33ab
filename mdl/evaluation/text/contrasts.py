"""Subgroups and a challenger as tables."""

from collections.abc import Callable

from mdl.evaluation.calibration import Band
from mdl.evaluation.comparison import COMPARED
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.text.chances import FIGURE_NAMES, shown_interval
from mdl.evaluation.text.wording import aligned, confidence, counted, percent, tabled
from mdl.language.tokens import spell

_LONGEST_NAME = 60


def subgroup_table(evaluation: Evaluation) -> list[list[str]]:
    if not (by := evaluation.by):
        return []
    positive = evaluation.positive

    def figure(key: str) -> Callable[[str], str]:
        return lambda name: "-" if (value := getattr(by[name], key)) is None else f"{value:z.3f}"

    def auc_interval(name: str) -> str:
        return shown_interval((by[name].intervals or {}).get("auc"))

    def mean_chance(name: str) -> str:
        return percent(Band.of(levels).chance if (levels := by[name].fit.levels) else None)

    columns: dict[str, Callable[[str], str] | None] = {
        f"by {evaluation.by_column}": lambda name: spell(name)[1:-1].replace('\\"', '"'),
        "rows": lambda name: f"{by[name].rows:,}",
        spell(str(positive)): (
            (lambda name: percent(by[name].label_counts[positive] / by[name].rows))
            if positive
            else None
        ),
        "mean chance": mean_chance if positive else None,
        "AUC": figure("auc"),
        "AUC's interval": auc_interval if evaluation.intervals else None,
        "log loss": figure("log_loss"),
        "slope": figure("calibration_slope") if positive else None,
        "wrong": lambda name: percent(by[name].errors / by[name].rows),
    }
    return tabled(columns, by)


def comparison_table(evaluation: Evaluation) -> list[list[str]]:
    if not (against := evaluation.against):
        return []
    found = {key: each for key in COMPARED if (each := getattr(against, key))}
    has_intervals = any(each.interval for each in found.values())
    columns: dict[str, Callable[[str], str] | None] = {
        "figure": lambda key: FIGURE_NAMES.get(key, "error rate"),
        "program": lambda key: f"{found[key].program:.3f}",
        "challenger": lambda key: f"{found[key].challenger:.3f}",
        "difference": lambda key: f"{found[key].difference:+z.3f}",
        f"{confidence(evaluation.delta)} interval": (
            (lambda key: shown_interval(found[key].interval, "+z.3f")) if has_intervals else None
        ),
    }
    return tabled(columns, found)


def comparison_note(evaluation: Evaluation) -> str:
    assert evaluation.against
    name, rows, *_ = evaluation.against
    name = name if len(name) <= _LONGEST_NAME else "the other model"
    return f"Against {name}, on {counted(rows, 'row')}; this is fair if neither was fitted to them"


def contrast_paragraphs(evaluation: Evaluation) -> list[list[str]]:
    paragraphs = [aligned(subgroup_table(evaluation), "<" + ">" * 8)]
    if table := comparison_table(evaluation):
        paragraphs.append([f"{comparison_note(evaluation)}:", *aligned(table, "<>>>>")])
    return paragraphs
