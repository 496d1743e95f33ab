"""The command that checks Kraft's inequality."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any

import typer

from mdl.cli import options
from mdl.cli.codes import code_for
from mdl.cli.options import argument, option
from mdl.cli.terminal import emit, emit_json
from mdl.errors import MdlError
from mdl.evaluation.text.wording import aligned

_NOT_PREFIX_FREE = 1
_USUAL_BITS = 32
_MOST_COUNTED_BITS = 256
_MOST_COMPARED_CODEWORDS = 5_000


@options.takes(*options.TABLE, *options.LANGUAGE)
def kraft(
    data: Annotated[str | None, argument("[DATA]", options.DATA_HELP)] = None,
    max_bits: Annotated[
        int | None,
        option("--max-bits", "N", "Count up to here. Default: 32.", min=0, max=_MOST_COUNTED_BITS),
    ] = None,
    codewords: Annotated[
        str | None, option("--codewords", "FILE", "Check these codewords instead, one a line.")
    ] = None,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Check Kraft's inequality exactly, for our code or for yours."""
    from mdl.bounds import kraft_sum
    from mdl.coding.census import count_programs, enumerate_programs
    from mdl.coding.costs import costs_of
    from mdl.coding.kraft import find_clash
    from mdl.coding.notices import grammar_notices
    from mdl.data.notices import notify

    if data is not None and codewords is None:
        code = code_for(data, **keywords)
        costs = costs_of(code)
        notify(*grammar_notices(code))
        max_bits = _USUAL_BITS if max_bits is None else max_bits
        counts = count_programs(code, max_bits)
        totals = zip(counts, accumulate(counts.values()), strict=True)
        compared = next(
            (n - 1 for n, total in totals if total > _MOST_COMPARED_CODEWORDS), max_bits
        )
        words = [code.encode(tree).to01() for tree in enumerate_programs(code, compared)]
    elif data is None and codewords is not None and max_bits is None and not keywords:
        words, costs = _read_codewords(codewords), []
        counts = dict(sorted(Counter(map(len, words)).items()))
        compared = max(counts)
    else:
        raise MdlError("give either DATA with its options, or --codewords FILE alone")
    total, clash = Fraction(kraft_sum(counts)), find_clash(words)
    prefix_free = clash is None and total <= 1
    if as_json:
        verdict = {"prefix_free": prefix_free, "clash": clash, "compared_bits": compared}
        emit_json({"sum": _exact(total), "counts": counts, "costs": costs} | verdict)
    else:
        emit([*_costs_table(costs), ""] if costs else [])
        emit([*_sums_table(counts), "", f"Kraft sum: {_exact(total)}"])
        emit([_verdict(total, clash, compared, len(words) == sum(counts.values()))])
    if not prefix_free:
        raise typer.Exit(_NOT_PREFIX_FREE)


def _read_codewords(path: str) -> list[str]:
    try:
        content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except OSError as error:
        raise MdlError(f"cannot read {path!r}: {error.strerror}") from None
    if words := content.decode("utf-8-sig", errors="replace").split():
        return words
    raise MdlError(f"{path!r} holds no codeword")


def _exact(fraction: Fraction) -> str:
    # Decimal spells whole numbers of any size, where str refuses those past 4,300 digits.
    return "/".join(str(Decimal(part)) for part in fraction.as_integer_ratio())


def _costs_table(costs: Sequence[Any]) -> list[str]:
    rows = [
        [rule, alias, " to ".join(map(str, sorted({bits, most}))), f"{asked:.1f}"]
        for rule, alias, bits, most, asked in costs
    ]
    return aligned([["rule", "alternative", "bits", "its weight asks"], *rows], "<<>>")


def _sums_table(counts: Mapping[int, int]) -> list[str]:
    sums = accumulate(Fraction(count, 1 << length) for length, count in counts.items())
    rows = [[str(n), str(counts[n]), f"{float(x):.9f}"] for n, x in zip(counts, sums, strict=True)]
    return aligned([["bits", "codewords", "sum so far"], *rows], ">>>")


def _verdict(total: Fraction, clash: tuple[str, str] | None, compared: int, whole: bool) -> str:
    if clash:
        fault = "occurs twice" if clash[0] == clash[1] else f"begins {clash[1]}"
        return f"Not prefix-free: {clash[0]} {fault}"
    if total > 1:
        return "Not prefix-free: the sum is above 1"
    scope = "" if whole else f" (those of up to {compared} bits were compared, the rest counted)"
    return f"Prefix-free: the sum is at most 1, and no codeword begins another{scope}"
