"""Sizes beyond which a table is refused."""

MAX_COLUMNS = 100_000
MAX_LABELS = 1_000
MAX_CELL_CHARACTERS = 100_000
