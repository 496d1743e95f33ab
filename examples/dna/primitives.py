"""The meanings of the aliases in dna.lark that are not built in."""

import numpy as np
from numpy.typing import NDArray

Strands = NDArray[np.str_]


def binds(strands: Strands, motif: str) -> NDArray[np.bool_]:
    """Whether the motif occurs on either side of the double helix."""
    opposite = motif[::-1].translate(str.maketrans("ACGT", "TGCA"))
    return (np.strings.find(strands, motif) >= 0) | (np.strings.find(strands, opposite) >= 0)


def gc_share(strands: Strands) -> NDArray[np.float64]:
    strong = np.strings.count(strands, "G") + np.strings.count(strands, "C")
    return strong / np.strings.str_len(strands)


def first(strands: Strands, bases: int) -> list[str]:
    return [strand[:bases] for strand in strands]
