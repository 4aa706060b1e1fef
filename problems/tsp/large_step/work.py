"""Set-up comes in short pieces, so that it can be cut short, or spread over a run."""

from collections.abc import Callable, Generator, Iterator
from typing import TypeVar

from anneal.kernels import Floats

T = TypeVar("T")

#: It yields about how many steps of search each piece was worth, and returns its result.
Work = Generator[float, None, T]

#: About what a step is worth: in entries of a matrix read once, and in edges sorted and tried.
ENTRIES_A_STEP, EDGES_A_STEP = 20_000, 400
#: The entries in a block, whose temporary arrays stay in the processor's cache.
_BLOCK = 2**17


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Split the rows of a table into blocks."""
    size = 1 + _BLOCK // max(1, width)
    return (slice(first, min(first + size, rows)) for first in range(0, rows, size))


def in_blocks(rows: int, width: int, do: Callable[[slice], T], passes: int = 1) -> Work[list[T]]:
    """Return the results of `do` for each block of rows, which it reads about `passes` times."""
    results = []
    for block in blocks(rows, width):
        results.append(do(block))
        yield (block.stop - block.start) * width * passes / ENTRIES_A_STEP
    return results


def over_matrix(matrix: Floats, do: Callable[[slice], T]) -> Work[list[T]]:
    return in_blocks(len(matrix), len(matrix), do)


def finish(work: Work[T], is_over: Callable[[], bool] = lambda: False) -> T | None:
    """Return the result, or None if it must be left after some piece."""
    try:
        while True:
            next(work)
            if is_over():
                return None
    except StopIteration as end:
        return end.value
