"""High powers of a transition matrix, by squaring. No step subtracts, so rare moves survive."""

from collections import deque

from anneal.markov.steps import Floats

MAX_STATES = 1024
MAX_DOUBLINGS = 128
_SIGNIFICANT_BITS = 44


def advance(rows: Floats, matrix: Floats, steps: int) -> Floats:
    """Return the distributions in `rows` after so many steps."""
    while steps:
        steps, odd = divmod(steps, 2)
        rows = _product(rows, matrix) if odd else rows
        matrix = _product(matrix, matrix) if steps else matrix
    return rows


def worst_distance(rows: Floats, pi: Floats) -> float:
    """Return the largest total variation distance of any row from π."""
    return float(abs(rows - pi).sum(axis=-1).max() / 2)


def steps_to_mix(matrix: Floats, pi: Floats, epsilon: float) -> int | None:
    """Return the first t at which every start is within `epsilon` of π, or None if out of range."""
    if 1 - pi.min() <= epsilon:
        return 0
    too_short: deque[tuple[int, Floats]] = deque(maxlen=_SIGNIFICANT_BITS)
    length = 1
    while worst_distance(matrix, pi) > epsilon:
        if length >> MAX_DOUBLINGS:
            return None
        too_short.append((length, matrix))
        length, matrix = 2 * length, _product(matrix, matrix)
    if not too_short:
        return 1
    # The distance never grows, so the last t that is too short can be found bit by bit.
    steps, rows = too_short.pop()
    for length, power in reversed(too_short):
        further = _product(rows, power)
        if worst_distance(further, pi) > epsilon:
            steps, rows = steps + length, further
    return steps + 1


def _product(left: Floats, right: Floats) -> Floats:
    product = left @ right
    return product / product.sum(axis=-1, keepdims=True)  # Or a row's error would double too.
