"""The few lines on how a learned program does that a decision needs."""

from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.text.chances import shown_interval
from mdl.evaluation.text.summary import amount_lines, baseline, new_rows, target_line, wrong
from mdl.evaluation.text.wording import confidence, counted, percent_up
from mdl.language.program import ColumnRef
from mdl.language.tokens import spell


def rule_lines(training: Evaluation, test: Evaluation | None) -> list[str]:
    """A rule is judged by its errors."""
    lines = [target_line(training), *amount_lines(training)]
    lines.append(f"{counted(training.bits, 'bit')}, {wrong(training)}")
    if test:
        lines.append(f"On the held-out rows: {wrong(test)}; of these, {baseline(test)}")
    return [*lines, _bound_line(training, test)]


def card_lines(training: Evaluation, test: Evaluation | None) -> list[str]:
    """A card is judged by how it ranks the rows, and by whether its chances are true."""
    judged = test or training
    rows = counted(judged.rows, "held-out row" if test else "training row")
    lines = [
        *amount_lines(training),
        f"Target {spell(ColumnRef(training.schema.target))}: "
        f"{counted(training.bits, 'bit')}, judged on {rows}"
        + ", which flatter it" * (not test)
        + f", with intervals at {confidence(judged.delta)}" * bool(judged.intervals),
    ]
    figures = {
        "Ranking": {"auc": "AUC"},
        "Calibration": {"calibration_slope": "slope", "calibration_intercept": "intercept"},
        "Log loss": {"log_loss": ""},
    }
    for title, names in figures.items():
        if shown := [_figure(judged, *name) for name in names.items() if _has(judged, name[0])]:
            lines.append(f"  {title}: {', '.join(shown)}")
    lines.append(f"  Errors: {wrong(judged)}; {baseline(judged)}")
    return [*lines, _bound_line(training, test)]


def _has(evaluation: Evaluation, key: str) -> bool:
    return getattr(evaluation, key) is not None


def _figure(evaluation: Evaluation, key: str, name: str) -> str:
    text = f"{name} {getattr(evaluation, key):z.3f}".lstrip()
    if interval := (evaluation.intervals or {}).get(key):
        text += f" ({shown_interval(interval)})"
    return text


def _bound_line(training: Evaluation, test: Evaluation | None) -> str:
    """The choice does not look at the two values, as the lower of two bounds fails more often."""
    bound = training.certificate
    source = "declared schema" if training.declared else "inferred schema"
    if test and test.holdout_bound is not None:
        bound, source = test.holdout_bound, "from the held-out rows"
    sure = confidence(training.delta)
    return f"Error on {new_rows(training)}: at most {percent_up(bound)}, with {sure} ({source})"
