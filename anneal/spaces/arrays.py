"""Turning what a user gave into checked arrays, and keeping those unchanged."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from anneal.errors import InputError

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


def frozen(values: ArrayLike, dtype: DTypeLike = np.int64) -> NDArray[Any]:
    """Return a contiguous, read-only copy."""
    array = np.array(values, dtype, order="C")
    array.flags.writeable = False
    return array


class HoldsFrozenArrays:
    """Keeps its arrays read-only through pickling and copying, which would make them writable."""

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        for value in attributes.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False


def is_sparse(given: object) -> bool:
    return hasattr(given, "tocoo")


def is_many(given: Any) -> bool:
    """Return whether something is a collection. An array of no dimensions is one number."""
    return isinstance(given, Iterable) and getattr(given, "ndim", 1) > 0


def listed(what: str, given: Any) -> list[Any]:
    """Return the members of a collection. A string is one value, and so is refused."""
    if is_many(given) and not isinstance(given, str | bytes):
        return given.tolist() if hasattr(given, "tolist") else list(given)
    raise InputError(f"{what} must be a sequence, not {given!r:.60}")


def numeric(what: str, given: Any) -> NDArray[Any]:
    """Return an array of bools, integers or floats, without a copy if it is one already."""
    try:
        array = np.asarray(given)
        if array.dtype == object:  # As from a table whose columns differ in type.
            array = np.array(array.tolist())
        if array.dtype == object:
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers, in rows of one length: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{what} must hold real numbers, not {given!r:.60}")
    return array


def require(what: str, array: NDArray[Any], is_fine: Mask, need: str) -> None:
    """Refuse an array unless every entry is fine, and name the first that is not."""
    if not is_fine.all():
        place = np.unravel_index(is_fine.argmin(), array.shape)
        at = f" at {list(map(int, place))}" if place else ""
        raise InputError(f"{what} must hold {need}, but has {array[place].item()!r}{at}")


def numbers_below(what: str, array: NDArray[Any], count: int) -> Integers:
    """Return a copy of an array of numbers that count from 0."""
    is_fine = (array >= 0) & (array < count)
    if array.dtype.kind == "f":
        is_fine &= array == np.floor(array)
    require(what, array, is_fine, f"whole numbers from 0 to {count - 1}")
    return array.astype(np.int64, order="C")


def starts_of(lengths: ArrayLike) -> Integers:
    """Return where each of some runs starts when they are laid end to end, and where they end."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def transposed(starts: Integers, columns: Integers, count: int) -> tuple[Integers, Integers]:
    """Turn the columns of each row, in compressed form, into the rows of each column."""
    rows = np.repeat(np.arange(len(starts[1:])), np.diff(starts))
    sizes = np.bincount(columns, minlength=count)
    return frozen(starts_of(sizes)), frozen(rows[columns.argsort(kind="stable")])
