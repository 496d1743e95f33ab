"""An evaluation's errors, and the bounds on them."""

from collections.abc import Iterator

from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.text.summary import WIDEST_MATRIX, new_rows
from mdl.evaluation.text.wording import confidence, percent_up
from mdl.export.page.markup import Markup, element, grid
from mdl.language.tokens import spell


def certificate(evaluation: Evaluation) -> Iterator[Markup]:
    yield element(
        "p",
        f"With {confidence(evaluation.delta)}, the error on {new_rows(evaluation)} is ",
        element("strong", f"at most {percent_up(evaluation.certificate)}"),
        f", provided that the new and the present {'groups' if evaluation.groups else 'rows'} are "
        "independent draws from one source.",
    )
    held_out = evaluation.class_holdout_bounds
    if evaluation.holdout_bound is not None:
        yield element(
            "p",
            "If the program was fixed without these rows, it is ",
            element("strong", f"at most {percent_up(evaluation.holdout_bound)}"),
            ", with the same confidence. Choose one of the two bounds before you look.",
        )
    rows = (
        element(
            "tr",
            element("th", spell(label), scope="row"),
            element("td", f"{evaluation.confusion[label].total():,}"),
            element("td", f"{evaluation.class_errors[label]:,}"),
            element("td", f"at most {percent_up(bound)}"),
            element("td", f"at most {percent_up(held_out[label])}") if held_out else "",
        )
        for label, bound in evaluation.class_certificates.items()
    )
    titles = ["true label", "rows", "wrong", "on new rows", *["if held out"] * bool(held_out)]
    yield grid("table", titles, rows)
    schema = (
        "The schema was declared, so the bounds trust that it was fixed without seeing the rows."
        if evaluation.declared
        else "The schema was inferred from rows, and the bounds pay for that."
    )
    yield element("p.note", "The labels' bounds hold together, at the same confidence. ", schema)


def confusion(evaluation: Evaluation) -> Iterator[Markup]:
    matrix = evaluation.confusion
    answers = sorted(set(matrix).union(*matrix.values()))

    def cell(label: str, answer: str) -> Markup:
        rows = matrix[label][answer]
        kind = "none" if not rows else "right" if label == answer else "wrong"
        share = f"--share:{rows / matrix[label].total():.2f}"
        return element(f"td.{kind}", f"{rows:,}", style=share)

    if len(answers) <= WIDEST_MATRIX:
        rows = (
            element("tr", element("th", spell(k), scope="row"), (cell(k, a) for a in answers))
            for k in matrix
        )
        yield grid("table.matrix", ["", *map(spell, answers)], rows)
        yield element("p.note", "A row for each true label, a column for each answer.")
    else:
        pairs = (
            element("tr", element("th", spell(k)), element("td", spell(a)), cell(k, a))
            for k in matrix
            for a in sorted(matrix[k])
        )
        yield grid("table", ["true label", "answer", "rows"], pairs)
