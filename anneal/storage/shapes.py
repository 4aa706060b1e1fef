"""Reads millions of numbers without checking the spelling of each.

Whether a text spells a number doesn't depend on which digits it has, but for a leading zero. Texts
that differ only in other digits, as 31.07 and 58.02 do, have one shape, and one stands for all.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from anneal.errors import FileError

#: So many records are worth one call of `read_numbers`, and take little room as strings.
RECORDS_A_BATCH = 2**14


def new_shapes(texts: str, separator: str, seen: set[bytes]) -> list[int]:
    """Return which of some joined texts are the first of their shape, and add those to `seen`."""
    codes = np.frombuffer(texts.encode(errors="surrogatepass"), np.uint8)
    is_digit = (codes >= ord("0")) & (codes <= ord("9"))
    is_ordinary = is_digit & ((codes != ord("0")) | np.append(False, is_digit[:-1]))
    shaped = codes + is_ordinary * (ord("9") - codes)
    shapes, found = shaped.tobytes().split(separator.encode()), []
    for index, shape in () if seen.issuperset(shapes) else enumerate(shapes):
        if shape not in seen:
            seen.add(shape)
            found.append(index)
    return found


def read_numbers(records: Sequence[str], check: Callable[[int], object]) -> NDArray[np.float64]:
    """Return a row for each record, which is a line or a word of numbers with spaces between.

    `check(index)` raises the error for a record that is misspelt, or has a number out of range. It
    is asked about each shape and each column's extremes, and after a fault about every record.
    """
    if not records:
        return np.empty((0, 0))
    try:
        for index in new_shapes("\n".join(records), "\n", set()):
            check(index)
        values = np.loadtxt(records, ndmin=2)
        for index in [*values.argmin(axis=0).tolist(), *values.argmax(axis=0).tolist()]:
            check(index)
        return values
    except FileError as error:
        fault = error
    for index in range(len(records)):  # An earlier fault comes first.
        check(index)
    raise fault
