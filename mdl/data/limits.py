"""Sizes beyond which a table is refused, or a float is no longer exact."""

MAX_COLUMNS = 100_000
MAX_LABELS = 1_000
MAX_CELL_CHARACTERS = 100_000
MAX_ITEMS = 10_000
"""In one list."""
MAX_FIELDS = 1_000
MAX_LIST_DEPTH, MAX_RECORD_DEPTH = 2, 8
MAX_ROWS = 10**10
"""That counts or copies may stand for."""
MAX_TOTAL_WEIGHT = 1 << 35
"""Keeps every cost of the solver within 64 bits."""
EXACT_TOTAL_WEIGHT = 1 << 52
"""Keeps every sum of a table's own weights exact in a float."""

SMALLEST_NUMBER, LARGEST_NUMBER = 1e-307, 1e308
"""Zero apart, a program can spell only numbers of a size between these."""

EXACT_DIGITS = 15
EXACT_WHOLE_LIMIT = 2**53
EXACT_FLOAT32_LIMIT = 2**24
