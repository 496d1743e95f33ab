"""The few figures at the top of the report."""

from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.text.chances import chance_source, shown_interval
from mdl.evaluation.text.summary import new_rows
from mdl.evaluation.text.wording import confidence, percent, percent_up
from mdl.export.page.markup import Markup, element
from mdl.language.tokens import spell


def headline(evaluation: Evaluation, source: str) -> Markup:
    measure = "weighted error" if evaluation.is_weighted else "wrong"
    figures = [
        (f"{evaluation.weighted_error:.1%} {measure}", f"{evaluation.errors:,} wrong of {source}"),
        (
            f"{evaluation.baseline:.1%} {measure}",
            "the baseline: the best label alone, on those rows",
        ),
    ]
    if evaluation.cutoff:
        # A cut-off gives up errors for recall, so errors would make it look like a failure.
        label = evaluation.cutoff.label
        share = percent(evaluation.label_counts[label] / evaluation.rows)
        figures = [
            (f"{percent(evaluation.recall.get(label))} recall", f"of {spell(label)}, on {source}"),
            (f"{percent(evaluation.precision.get(label))} precision", f"the baseline is {share}"),
        ]
    intervals = evaluation.intervals or {}

    def with_interval(key: str) -> str:
        ends = intervals.get(key)
        return f"{confidence(evaluation.delta)} interval {shown_interval(ends, 'z.2f')}; " * bool(
            ends
        )

    fit = f"log loss {evaluation.log_loss:.3f}, Brier score {evaluation.brier:.3f}"
    if evaluation.chances_from != "program":
        if evaluation.auc is not None:
            figures.append(
                (
                    f"AUC {evaluation.auc:.3f}",
                    with_interval("auc") + fit + chance_source(evaluation),
                )
            )
    else:
        # A card is for ranking and for chances, so its errors come after those.
        lead = [(fit.capitalize().partition(",")[0], with_interval("log_loss") + f"on {source}")]
        if (slope := evaluation.calibration_slope) is not None:
            overall = f"the intercept is {evaluation.calibration_intercept:z.2f}; ideal are 1 and 0"
            lead = [
                (f"Calibration slope {slope:z.2f}", with_interval("calibration_slope") + overall)
            ]
        if evaluation.auc is not None:
            lead.insert(0, (f"AUC {evaluation.auc:.3f}", with_interval("auc") + f"on {source}"))
        (first, text), (second, _) = figures
        text += f"; {second}" + " with the best label alone" * (not evaluation.cutoff)
        figures = [*lead, (first, text)]
    bound, kind = evaluation.holdout_bound, "by the held-out rows"
    if bound is None:
        bound, kind = evaluation.certificate, "by the certificate; no rows were held out"
    sure = f"of {new_rows(evaluation)} wrong, with {confidence(evaluation.delta)}, {kind}"
    figures.append((f"at most {percent_up(bound)}", sure))
    tiles = (element("p", element("strong", figure), text) for figure, text in figures)
    return element("div.figures", tiles)
