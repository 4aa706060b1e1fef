"""The fitted constants of the guided search. Raise the kernel's `version` with any change."""

LISTS_SHARES = 1, 0, 0, 30, 35, 30, 1.0
OPTIONAL_SHARE = 10
ANY_LIST = 32
MOST_REMOVED, STRING, RUIN_REACH, PLACES = 15, 10, 20, 16
CELL_SHARES = 25.0, 30.0, 15.0, 2.0
RUN_SHARES = 15, 60, 25
LONGEST_RUN = 7
AIMED = 0.3
REPAIRS, CANDIDATES = 8, 8
ORDER_SHARES = 25, 55, 5, 15
BLOCK, SHORT = 5, 0.5
RISE, LEVEL, CLIP, TOLERATED = 0.02, 0.005, 3, 1.0
SWEEPS = 2


def interval(sweep: int, terms: int) -> int:
    return int(max(SWEEPS * sweep, terms // 2, 50))
