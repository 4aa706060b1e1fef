"""The arguments that say what may go where: `fixed`, `allowed` and sizes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from anneal.errors import InputError, whole_number
from anneal.spaces.arrays import (
    Integers,
    Mask,
    frozen,
    is_many,
    is_sparse,
    numeric,
    require,
    starts_of,
)
from anneal.spaces.axes import Axis, is_pandas

if TYPE_CHECKING:
    from anneal.native import Rng


def read_mask(allowed: Any, cells: Axis, values: Axis) -> Mask | None:
    """Return `allowed` as cells x values, or None if it rules nothing out."""
    if allowed is None:
        return None
    if is_sparse(allowed):
        allowed = (allowed != 0).toarray()
    need = f"a mask of {cells} by {values}"
    if isinstance(allowed, Mapping):
        raise InputError(f"allowed must be {need}, not a dict")
    mask = numeric("allowed", values.aligned("allowed", cells.aligned("allowed", allowed), 1))
    shape = *cells.shape, values.count
    if mask.shape not in (shape, (cells.count, values.count)):
        raise InputError(f"allowed must be {need}, of shape {shape}, not {mask.shape}")
    if mask.dtype != bool:
        require("allowed", mask, (mask == 0) | (mask == 1), "only True and False")
    return None if mask.all() else frozen(mask.reshape(cells.count, values.count), bool)


def read_pins(fixed: Any, cells: Axis, values: Axis, mask: Mask | None) -> Integers:
    """Return the value to which `fixed` pins each cell, or -1."""
    pins = np.full(cells.count, -1)
    if not (fixed is None or isinstance(fixed, Mapping) or (is_pandas(fixed) and fixed.ndim == 1)):
        raise InputError(
            f"fixed must be a dict from {cells.noun} to {values.noun}, not {fixed!r:.60}"
        )
    for cell_label, value_label in () if fixed is None else fixed.items():
        cell, value = cells.number("fixed", cell_label), values.number("fixed", value_label)
        pin = f"fixed pins {cells.name(cell)} to {values.name(value)}"
        if pins[cell] not in (-1, value):
            raise InputError(f"{pin}, and also to {values.name(pins[cell])}")
        if mask is not None and not mask[cell, value]:
            raise InputError(f"{pin}, which allowed rules out; drop the pin or allow it")
        pins[cell] = value
    return frozen(pins)


def require_a_value_for_each(mask: Mask | None, cells: Axis, values: Axis, hint: str = "") -> None:
    if mask is not None and not (has_one := mask.any(axis=1)).all():
        raise InputError(f"allowed leaves {cells.name(has_one.argmin())} no {values.noun}{hint}")


def read_range(what: str, given: Any, ceiling: int) -> tuple[int, int]:
    """Read a number, or (least, most). None leaves an end open, and `most` is capped."""
    if not is_many(given):
        given = (given, given)
    elif isinstance(given, str) or len(given := tuple(given)) != 2:
        raise InputError(f"{what} must be a number or (least, most), not {given!r:.60}")
    least = 0 if given[0] is None else whole_number(what, given[0])
    most = math.inf if given[1] in (None, math.inf) else whole_number(what, given[1])
    if least > most:
        raise InputError(f"{what} is (least, most), but {least} is more than {most}")
    if least > ceiling:
        raise InputError(f"{what} asks for {least} items, but there are only {ceiling}")
    return least, int(min(most, ceiling))


def draw_allowed(rng: Rng, pins: Integers, mask: Mask | None, value_count: int) -> Integers:
    """Return each cell's pin, or else one of its allowed values with equal chances."""
    values, free = pins.copy(), np.flatnonzero(pins < 0)
    if not len(free):
        return values
    if mask is None:
        values[free] = rng.integers(value_count, size=len(free))
    else:
        options = mask[free]
        counts = options.sum(axis=1)
        picks = starts_of(counts)[:-1] + rng.integers(counts)
        values[free] = np.flatnonzero(options)[picks] % value_count
    return values


def fill_in(
    values: Integers, pins: Integers, mask: Mask | None, least: Integers, most: Integers
) -> Integers:
    """Replace each -1 by the pin, or else by the rarest allowed value, and return those cells.

    A value that is short of `least` comes first, and one that has reached `most` comes last.
    """
    lacking = np.flatnonzero(values < 0)
    values[lacking] = pins[lacking]
    counts = np.bincount(values[values >= 0], minlength=len(least))
    for cell in np.flatnonzero(values < 0):
        rank = counts + len(values) * ((counts >= least) + 2 * (counts >= most))
        options = np.arange(len(least)) if mask is None else np.flatnonzero(mask[cell])
        values[cell] = options[rank[options].argmin()]
        counts[values[cell]] += 1
    return lacking


def misplaced(values: Integers, pins: Integers, mask: Mask | None) -> Mask:
    """Return which cells break a pin or the mask. A value of -1 breaks only a pin."""
    is_wrong = (pins >= 0) & (values != pins)
    if mask is not None:
        is_wrong |= (values >= 0) & ~mask[np.arange(len(values)), values]
    return is_wrong
