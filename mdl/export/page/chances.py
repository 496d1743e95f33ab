"""With two labels: how well the chances rank the rows, how true they are, and where to cut."""

from collections.abc import Iterator

from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.text.chances import bands, chance_source, cutoff_table, merged
from mdl.evaluation.text.wording import confidence, counted
from mdl.export.page.axes import Axis, frame
from mdl.export.page.markup import Content, Markup, element, text_grid
from mdl.language.tokens import spell

_WIDTH, _HEIGHT = 360, 290
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 340, 12, 248


def roc_curve(evaluation: Evaluation, source: str) -> Iterator[Markup]:
    """The evaluation has rows of both labels."""
    label = spell(str(evaluation.positive))
    positives = evaluation.label_counts[str(evaluation.positive)]
    x = Axis.up_to("other rows flagged", 100, _LEFT, _RIGHT, "%")
    y = Axis.up_to("recall", 100, _BOTTOM, _TOP, "%")

    def spot(caught: int, false_alarms: int) -> tuple[float, float]:
        negatives = evaluation.rows - positives
        return x.at(100 * false_alarms / negatives), y.at(100 * caught / positives)

    spots, caught, flagged = [spot(0, 0)], 0, 0
    for level in reversed(evaluation.fit.levels):
        caught, flagged = caught + level.positives, flagged + level.rows
        spots.append(spot(caught, flagged - caught))
    answered = {k: row[str(evaluation.positive)] for k, row in evaluation.confusion.items()}
    px, py = spot(answered.pop(str(evaluation.positive)), sum(answered.values()))
    curve = element("path.curve", d="M" + "L".join(f"{a} {b}" for a, b in dict.fromkeys(spots)))
    yield _chart("ROC curve", x, y, [curve, element("circle.mark", cx=px, cy=py, r=4.5)])
    answers = "the cut-off" if evaluation.cutoff else "the program's own answers"
    yield element(
        "p.note", f"AUC {evaluation.auc:.3f} for {label}, on {source}. The dot marks {answers}."
    )


def calibration_plot(evaluation: Evaluation, source: str) -> Iterator[Markup]:
    found = [*map(merged, bands(evaluation.fit.levels))]
    most = 100 * max(0.01, *(max(band.chance, band.positives / band.rows) for band in found))
    x = Axis.up_to("chance given", most, _LEFT, _RIGHT, "%")
    y = Axis.up_to("share observed", most, _BOTTOM, _TOP, "%")
    marks = (
        element(
            "circle.mark",
            element("title", f"{chance:.1%} given; {positives:,} of {counted(rows, 'row')}"),
            cx=x.at(100 * chance),
            cy=y.at(100 * positives / rows),
            r=2.5 + 6 * (rows / evaluation.rows) ** 0.5,
        )
        for chance, rows, positives, _ in found
    )
    yield _chart("Calibration plot", x, y, marks)
    yield element(
        "p.note",
        f"Bands of {source}{chance_source(evaluation)}. True chances lie near the diagonal. ",
        "Weights shift them off it on purpose." if evaluation.is_weighted else "",
    )


def cutoffs(evaluation: Evaluation, source: str) -> Iterator[Markup]:
    yield text_grid(cutoff_table(evaluation))
    yield element(
        "p.note",
        f"Answering {spell(str(evaluation.positive))} from that chance upward, on {source}. ",
        f"The bounds on recall pay for the choice, and hold with {confidence(evaluation.delta)}."
        if evaluation.holdout
        else "",
    )


def _chart(name: str, x: Axis, y: Axis, marks: Content) -> Markup:
    diagonal = element("path.diagonal", d=f"M{_LEFT} {_BOTTOM}L{_RIGHT} {_TOP}")
    box = f"0 0 {_WIDTH} {_HEIGHT}"
    return element(
        "svg.square", frame(x, y), diagonal, marks, viewBox=box, role="img", aria_label=name
    )
