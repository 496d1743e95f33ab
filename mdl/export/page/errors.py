"""A record's errors, and the bounds on them."""

from collections.abc import Iterator

from mdl.export.page.markup import Markup, element, grid
from mdl.language.tokens import spell
from mdl.model.measure import Score
from mdl.model.text.record import WIDEST_MATRIX, new_rows
from mdl.model.text.wording import confidence, percent_up


def certificate(record: Score) -> Iterator[Markup]:
    yield element(
        "p",
        f"With {confidence(record.delta)}, the error on {new_rows(record)} is ",
        element("strong", f"at most {percent_up(record.certificate)}"),
        f", provided that the new and the present {'groups' if record.groups else 'rows'} are "
        "independent draws from one source.",
    )
    held_out = record.class_holdout_bounds
    if record.holdout_bound is not None:
        yield element(
            "p",
            "If the program was fixed without these rows, it is ",
            element("strong", f"at most {percent_up(record.holdout_bound)}"),
            ", with the same confidence. Choose one of the two bounds before you look.",
        )
    rows = (
        element(
            "tr",
            element("th", spell(label), scope="row"),
            element("td", f"{record.confusion[label].total():,}"),
            element("td", f"{record.class_errors[label]:,}"),
            element("td", f"at most {percent_up(bound)}"),
            element("td", f"at most {percent_up(held_out[label])}") if held_out else "",
        )
        for label, bound in record.class_certificates.items()
    )
    yield grid(
        "table",
        ["true label", "rows", "wrong", "on new rows", *["if held out"] * bool(held_out)],
        rows,
    )
    schema = (
        "The schema was declared, so the bounds trust that it was fixed without seeing the rows."
        if record.declared
        else "The schema was inferred from rows, and the bounds pay for that."
    )
    yield element("p.note", "The labels' bounds hold together, at the same confidence. ", schema)


def confusion(record: Score) -> Iterator[Markup]:
    matrix = record.confusion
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
