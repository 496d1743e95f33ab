"""With two labels: how well the chances rank the rows, how true they are, and where to cut."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from mdl.data.table import Floats
from mdl.evaluation.calibration import Band
from mdl.evaluation.cutoffs import net_benefit
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.text.chances import chance_source, cutoff_table
from mdl.evaluation.text.wording import confidence, counted
from mdl.export.page.axes import Axis, frame
from mdl.export.page.markup import Content, Markup, element, text_grid
from mdl.language.tokens import spell

_WIDTH, _HEIGHT = 360, 290
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 340, 12, 248
_DIAGONAL = element("path.diagonal", d=f"M{_LEFT} {_BOTTOM}L{_RIGHT} {_TOP}")
_CUTS = 100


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
    yield _chart("ROC curve", x, y, [_DIAGONAL, curve, element("circle.mark", cx=px, cy=py, r=4.5)])
    answers = "the cut-off" if evaluation.cutoff else "the program's own answers"
    yield element(
        "p.note", f"AUC {evaluation.auc:.3f} for {label}, on {source}. The dot marks {answers}."
    )


def calibration_plot(evaluation: Evaluation, source: str) -> Iterator[Markup]:
    bands = evaluation.bands
    shares = (n for band in bands for n in (band.chance, _observed(band), *(band.bounds or ())))
    most = 100 * max(0.01, *shares)
    x = Axis.up_to("chance given", most, _LEFT, _RIGHT, "%")
    y = Axis.up_to("share observed", most, _BOTTOM, _TOP, "%")

    def marks(band: Band) -> Iterator[Markup]:
        across = x.at(100 * band.chance)
        if band.bounds:
            low, high = (y.at(100 * end) for end in band.bounds)
            yield element("path.whisker", d=f"M{across} {low}V{high}")
        title = f"{band.chance:.1%} given; {band.positives:,} of {counted(band.rows, 'row')}"
        radius = 2.5 + 6 * (band.rows / evaluation.rows) ** 0.5
        up = y.at(100 * _observed(band))
        yield element("circle.mark", element("title", title), cx=across, cy=up, r=radius)

    yield _chart("Calibration plot", x, y, [_DIAGONAL, *map(marks, bands)])
    whole, worst = (
        Band.of(evaluation.fit.levels),
        max(bands, key=lambda b: abs(b.chance - _observed(b)) * b.rows**0.5),
    )
    yield element(
        "p.note",
        f"On {source}{chance_source(evaluation)}, the mean chance is {whole.chance:.1%} and the "
        f"share observed is {_observed(whole):.1%}. For its size, the gap is widest in a "
        f"band of {counted(worst.rows, 'row')}: {worst.chance:.1%} given, and "
        f"{_observed(worst):.1%} observed. ",
        _on_bounds(evaluation),
        "Weights shift the chances on purpose." if evaluation.is_weighted else "",
    )


def _observed(band: Band) -> float:
    return band.positives / band.rows


def _on_bounds(evaluation: Evaluation) -> str:
    bounded = [(band.chance, *band.bounds) for band in evaluation.bands if band.bounds]
    missed = sum(not low <= chance <= high for chance, low, high in bounded)
    sure = f"The lines bound the true chances, together with {confidence(evaluation.delta)}"
    return f"{sure}; {missed or 'none'} of the {len(bounded)} miss the diagonal. " * bool(bounded)


def decision_curve(evaluation: Evaluation, source: str) -> Iterator[Markup]:
    """The net benefit of flagging from each chance upward, beside flagging all rows or none."""
    levels, rows = evaluation.fit.levels, evaluation.rows
    positives = sum(level.positives for level in levels)
    x = Axis.up_to("cut-off", min(100, 115 * levels[-1].chance + 1), _LEFT, _RIGHT, "%")
    y = Axis.up_to("net benefit per 100 rows", 100 * positives / rows, _BOTTOM, _TOP)
    cuts = np.arange(1, _CUTS) / _CUTS * x.ticks[-1] / 100
    firsts = np.searchsorted([level.chance for level in levels], cuts)
    flagged, caught = (
        np.cumsum([0, *(e[at] for e in levels[::-1])])[::-1][firsts] for at in (1, 2)
    )
    own = np.array([*map(net_benefit, caught, flagged - caught, repeat(rows), cuts)])
    every = np.array([net_benefit(positives, rows - positives, rows, cut) for cut in cuts])

    def path(selector: str, benefits: Floats) -> Markup:
        spots = (
            f"{x.at(100 * c)} {y.at(100 * max(b, 0))}" for c, b in zip(cuts, benefits, strict=True)
        )
        return element(selector, d="M" + "L".join(spots))

    yield _chart("Decision curve", x, y, [path("path.tested", every), path("path.curve", own)])
    is_better = np.pad(own > np.maximum(every, 0) + 1e-12, 1)
    runs = np.flatnonzero(np.diff(is_better)).reshape(-1, 2)
    spans = [f"from {cuts[first]:.1%} to {cuts[stop - 1]:.1%}" for first, stop in runs]
    finding = "At no cut-off does the program beat both."
    if spans:
        finding = f"The program beats both at every cut-off {', and '.join(spans)}."
    yield element(
        "p.note",
        f"On {source}. The dashed line flags every row, and flagging none gives 0. {finding} ",
        "A net benefit below 0 is drawn at 0." if (own < 0).any() else "",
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
    box = f"0 0 {_WIDTH} {_HEIGHT}"
    return element("svg.square", frame(x, y), marks, viewBox=box, role="img", aria_label=name)
