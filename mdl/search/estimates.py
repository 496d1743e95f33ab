"""The work that each job counts for, and the shares of memory. A change here changes results."""

from typing import NamedTuple

from mdl.kernels.jit import step


class Work(NamedTuple):
    """The work on `count` things of some `size`. A comment below names the two."""

    fixed: int
    each: int = 0
    per_size: int = 0
    divisor: int = 1

    def __call__(self, count: int, size: int = 0) -> int:
        return self.fixed + count * (self.each + self.per_size * size // self.divisor)


work_of = step(Work.__call__)
"""The same call, for kernels."""

PROOF_BANK_SHARE, ATOM_BANK_SHARE, MEMO_SHARE, CUT_SETS_SHARE = 0.4, 0.15, 0.2, 0.04

# The bank
CLOSE_LEVEL = Work(0, 1000)  # options
LIST_VALUE = Work(12_000, 5)  # rows
LIST_TESTS = Work(30_000, 20_000, 2)  # tests, rows
ROWS_PER_CALL = 200
"""A call of a user's function on one cell takes as long as a test of so many rows."""
LIST_MATCHES = Work(30_000, 2000, 1, 2)  # values, rows
LIST_JOINS = Work(10_000, 40, 5)  # pairs, words
LIST_CUTS = Work(0, 100, 8)  # cuts, words
VISIT_LADDER = 3000
READ_LADDER = Work(30_000, 2)  # rows
COLUMN_LADDER = Work(150_000, 50)  # rows
VALUE_LADDER = Work(100_000, 30)  # rows

# Atoms
POOL_LISTED = Work(40_000, 1)  # words
POOL_NEW = Work(100_000, 10)  # rows
RANK_LISTED = Work(600_000, 300, 8)  # conditions x classes, words
RANK_VALUES = Work(50_000, 35_000, 45)  # values, sampled rows
TEST_VALUE = Work(1_200_000, 250)  # rows
COUNT_CATEGORIES = Work(100_000, 30)  # rows
ORDER_CATEGORIES = 700_000
COUNT_PIECES = Work(1_000_000, 1500)  # pieces of text
TEST_ITEMS = Work(50_000, 25_000, 2)  # tests, items
EXTEND_ITEM_TESTS = Work(400_000, 3000, 4)  # tests, items
MUTATE = Work(200_000, 20_000, 5)  # calls on whole columns, ROWS_PER_CALL x rows
SOLVE_PARITY = Work(250_000, 0, 3)  # inputs, words + 40 x inputs
EXTEND_VOTES = Work(500_000, 60, 3)  # counts, words
COUNT_VOTES = Work(200, 8, 1, 2)  # voters x levels, words
SCAN_VOTERS = Work(0, 14, 1)  # atoms, words

SORT_COLUMNS = Work(100_000, 3000, 20)  # columns, rows
SWEEP_COLUMNS = Work(20_000, 30, 6)  # columns, rows

# The greedy tree
CHOOSE_SPLIT = Work(200_000, 15_000, 20)  # tests, words
TRY_THRESHOLDS = Work(0, 15)  # cuts + rows
PRUNE_BRANCH = Work(0, 30_000, 5)  # 1, words
JOIN_PRUNINGS = Work(0, 50, 2)  # those of one branch, those of the other
RANK_PRUNINGS = Work(100_000, 5000)  # prunings

# The improver
ANNEAL_WINDOW = Work(0, 200_000, 3200)  # nodes, words
FIND_SITES = Work(0, 15_000, 20)  # sites, words
NARROW_POOL = Work(600_000, 100, 2)  # atoms, words
PREPARE_ROUND = Work(2_000_000, 300)  # atoms
READ_TREES = Work(0, 1000)  # nodes
MEASURE_TREES = Work(0, 50_000)  # nodes
RECOUNT = Work(0, 0, 1, 4)  # bits, rows
PROPOSE = 250
EVALUATE_TREE = Work(0, 25, 1, 5)  # nodes, words
SCAN_ATOMS = Work(0, 8, 1, 2)  # atoms, words
CHECK_CONSTRAINTS = Work(0, 15, 1)  # nodes, words
FILL_HOLE = Work(200, 2)  # nodes + 3 x words

# The prover
SETTLE_LENGTH = 50_000
TRY_PROGRAM = Work(150_000, 50)  # words
MAKE_PLAN = Work(500_000, 100)  # conditions
ENTER_OR_SPLIT = Work(100, 3)  # words
COUNT_LABELS = Work(30, 1)  # words
SIFT_TALLIED = 10
GATHER = Work(0, 10, 2)  # candidates, words
INHERIT = Work(60, 6, 1, 4)  # lines, columns
TALLY = Work(10, 1, 1, 16)  # columns, lines
BOUND_CANDIDATES = Work(30, 15)  # splits
COUNT_PAIRS = Work(40, 2, 3, 4)  # candidates, lines + 4 x planes
COUNT_CUT = Work(40, 4)  # words
LIST_STOPS = Work(20, 2)  # rows
SWEEP = Work(100, 4)  # rows

# The search for a scorecard
FIT_PASS = Work(40_000, 0, 1)  # rows, arithmetic on each
SUM_BINS = Work(150_000, 2, 1, 5)  # cells, sums
RANK_FORMS = Work(300_000, 40, 1, 4)  # forms, terms squared
TRY_FORM = Work(150_000, 3, 1, 4)  # rows, terms
ROUND_TERMS = Work(100_000, 40_000)  # terms
NEWTON_STEP = Work(200_000, 0, 1, 40)  # rows + features, features squared + 3,000 x labels
MEASURE_SCORECARD = Work(100_000, 0, 4)  # terms, rows + 20,000
