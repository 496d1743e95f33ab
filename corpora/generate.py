"""Writes the tables that follow from a definition: `python corpora/generate.py [FOLDER]`."""

import csv
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path

Rows = Iterator[Sequence[object]]

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def balance_scale() -> Rows:
    yield "left_weight", "left_distance", "right_weight", "right_distance", "tips"
    for row in product(range(1, 6), repeat=4):
        left, right = row[0] * row[1], row[2] * row[3]
        yield *row, "left" if left > right else "right" if left < right else "level"


def wins(board: str, player: str) -> bool:
    return any(all(board[square] == player for square in line) for line in LINES)


def tic_tac_toe() -> Rows:
    squares = product(("top", "middle", "bottom"), ("left", "middle", "right"))
    yield *map("_".join, squares), "x_wins"
    playing, finished = {"b" * 9}, set[str]()
    for player in "xoxoxoxox":
        moved = {b[:at] + player + b[at + 1 :] for b in playing for at in range(9) if b[at] == "b"}
        finished |= {board for board in moved if wins(board, player) or "b" not in board}
        playing = moved - finished
    for board in sorted(finished):
        yield *board, "yes" if wins(board, "x") else "no"


def monks(concept: Callable[[Sequence[int]], bool]) -> Rows:
    yield "head_shape", "body_shape", "is_smiling", "holding", "jacket_color", "has_tie", "monk"
    for row in product(*(range(1, values + 1) for values in (3, 3, 2, 3, 4, 2))):
        yield *row, int(concept(row))


def multiplexer() -> Rows:
    yield "a0", "a1", "d0", "d1", "d2", "d3", "output"
    for a0, a1, *data in product((0, 1), repeat=6):
        yield a0, a1, *data, data[2 * a0 + a1]


def main(folder: Path) -> None:
    tables = {
        "balance-scale": balance_scale(),
        "tic-tac-toe": tic_tac_toe(),
        "monks-1": monks(lambda a: a[0] == a[1] or a[4] == 1),
        "monks-2": monks(lambda a: a.count(1) == 2),
        "monks-3": monks(lambda a: (a[4] == 3 and a[3] == 1) or (a[4] != 4 and a[1] != 3)),
        "multiplexer": multiplexer(),
    }
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
