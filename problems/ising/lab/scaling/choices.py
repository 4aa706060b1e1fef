"""Checks what a user has chosen for a fit, and gives the curves that follow from it."""

from collections.abc import Iterable, Mapping
from typing import Any

from anneal.errors import InputError, look_up, real_number, whole_number
from problems.ising.lab.scaling.curves import Curves, curves_through


def chosen_sizes(known: list[int], sizes: Any) -> list[int]:
    listed = sizes if isinstance(sizes, Iterable) and not isinstance(sizes, str) else [sizes]
    wanted = sorted({whole_number("a size", size, 1) for size in listed})
    if len(wanted) < 2 or not set(wanted) <= set(known):
        raise InputError(f"sizes must be two or more of {known}, not {wanted}")
    return wanted


def chosen_curves(
    by_size: Mapping[int, Curves], sizes: list[int], window: Any
) -> dict[int, Curves]:
    """Return the curves of those sizes that have any, through their points within a window."""
    found = {size: curves for size, curves in by_size.items() if size in sizes}
    if window is None:
        return found
    ends = [real_number("window", end) for end in window] if isinstance(window, Iterable) else []
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise InputError(f"window must be a low and a high temperature, not {window!r}")
    within = (
        curves_through([point for point in one.points if ends[0] <= point.temperature <= ends[1]])
        for one in found.values()
    )
    return {one.size: one for one in within if one}


def chosen_ratio(by_size: Mapping[int, Curves], name: str | None) -> str:
    """By default it is ξ/L where every size has it, since a glass's cumulants hardly cross."""
    has_lengths = all(one.has_correlation_ratio for one in by_size.values())
    known = ["binder", *["correlation_ratio"] * has_lengths]
    return known[-1] if name is None else look_up("observable", name, {key: key for key in known})
