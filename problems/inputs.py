"""Checks on what several of the problems are built from."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from anneal.errors import InputError, distinct_labels
from anneal.kernels import Floats


def checked_labels(labels: Iterable[Hashable] | None, count: int, what: str) -> Sequence[Hashable]:
    """Return a label for each of `count` things, which are numbered if none is given."""
    names = distinct_labels(range(count) if labels is None else labels)
    if len(names) != count:
        raise InputError(f"there are {len(names)} labels for {count} {what}")
    return names


def as_floats(name: str, values: Any, **options: Any) -> Floats:
    """Return an array of float64. Options go to `np.asarray`."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        return np.asarray(values, np.float64, **options)
    except (TypeError, ValueError, OverflowError) as error:
        need = "an array of real numbers, with any rows of one length"
        raise InputError(f"{name} must be {need}: {error}") from None


def weighted_edges(graph: Any, weight: str | None) -> Iterable[tuple[Any, Any, Any]]:
    """Return a NetworkX graph's edges. As there, one without the attribute weighs 1."""
    if not hasattr(graph, "is_directed"):
        raise InputError(f"expected a NetworkX graph, not a {type(graph).__name__}")
    if weight not in (None, "weight") and graph.number_of_edges():
        names = {name for *_, attributes in graph.edges(data=True) for name in attributes}
        if weight not in names:
            found = ", ".join(sorted(map(repr, names))) or "none"
            raise InputError(f"no edge has the attribute {weight!r}; found {found}")
    return graph.edges(data=weight, default=1)
