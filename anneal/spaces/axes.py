"""Cells, items, values, groups and lists: each a count, or labels that stand for numbers."""

import functools
import itertools
import numbers
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anneal.errors import InputError, distinct_labels, whole_number
from anneal.sets import in_order
from anneal.spaces.arrays import Integers, is_many, listed

_MOST_NAMED = 6


class UnknownLabel(InputError):
    """Something names a cell, an item, a value, a group or a list that the space doesn't have."""


def is_pandas(given: object) -> bool:
    return hasattr(given, "iloc")


def some(labels: Iterable[Any]) -> str:
    """Name the first few labels."""
    first = [repr(label) for label in itertools.islice(labels, _MOST_NAMED + 1)]
    return ", ".join(first[:_MOST_NAMED] + ["..."] * (len(first) > _MOST_NAMED))


class Axis:
    """The things of one kind, numbered from 0. Given a count, their numbers are their labels."""

    def __init__(self, noun: str, given: Any) -> None:
        self.noun = noun
        self.is_labelled = is_many(given)
        if self.is_labelled:
            self.labels = _checked_labels(f"{noun}s", given)
        else:
            self.labels = range(whole_number(f"{noun}s, unless they are labels,", given, 1))
        self.count = len(self.labels)
        self.shape: tuple[int, ...] = (self.count,)

    def __repr__(self) -> str:
        return f"{self.count} {self.noun}{'s' * (self.count != 1)}"

    @property
    def sides(self) -> tuple["Axis", ...]:
        """An axis for each dimension of the shape."""
        return (self,)

    def identity(self) -> Any:
        return list(self.labels) if self.is_labelled else self.count

    @functools.cached_property
    def _number_of(self) -> dict[Hashable, int]:
        return {label: number for number, label in enumerate(self.labels)}

    @functools.cached_property
    def label_array(self) -> NDArray[Any] | None:
        """The labels, as numbers or else as objects, or None if each is its own number."""
        if not all(isinstance(label, int | float) for label in self.labels):
            return np.fromiter(self.labels, object)
        labels = np.array(self.labels)
        is_plain = labels.dtype.kind == "i" and (labels == np.arange(self.count)).all()
        return None if is_plain else labels

    def __contains__(self, label: object) -> bool:
        try:
            return label in self._number_of
        except TypeError:
            return False

    def label(self, number: int) -> Any:
        return self.labels[number]

    def labels_of(self, numbers: Integers) -> list[Any]:
        return [self.labels[number] for number in numbers.tolist()]

    def name(self, number: Any) -> str:
        """Return such as "item 'Ann'", for a message."""
        return f"{self.noun} {self.label(int(number))!r}"

    def number(self, what: str, label: Any) -> int:
        try:
            return self._number_of[label]
        except (KeyError, TypeError):
            known = some(self.labels) if self.is_labelled else f"0 to {self.count - 1}"
            shown = label.item() if isinstance(label, np.generic) else label
            raise UnknownLabel(
                f"unknown {self.noun} {shown!r:.60} in {what}; the {self.noun}s are {known}"
            ) from None

    def numbers(self, what: str, labels: Any) -> Integers:
        is_flat = isinstance(labels, np.ndarray) and labels.ndim == len(self.shape) == 1
        are_numbers = is_flat and labels.dtype.kind in "iu" and not self.is_labelled
        if are_numbers and ((labels >= 0) & (labels < self.count)).all():
            return labels.astype(np.int64)
        if isinstance(labels, Mapping):  # Its values would be ignored.
            raise InputError(f"{what} must list the {self.noun}s, and not be a dict")
        members = listed(f"the {self.noun}s in {what}", labels)
        return np.array([self.number(what, label) for label in members], np.int64)

    def keyed(self, values: list[Any]) -> Any:
        """Return a value for each as a solution shows them: a dict by label, or else a list."""
        return dict(zip(self.labels, values, strict=True)) if self.is_labelled else values

    def one_each(self, what: str, given: Any, default: Any = None) -> list[Any]:
        """Return a value for each, from a sequence, a Series, or a dict by label.

        A dict may leave some out if there is a `default`.
        """
        if isinstance(given, Mapping):
            found = {self.number(what, label): value for label, value in given.items()}
            if default is None and len(found) < self.count:
                lacking = (self.label(n) for n in range(self.count) if n not in found)
                raise InputError(f"{what} has nothing for the {self.noun} {some(lacking)}")
            return [found.get(number, default) for number in range(self.count)]
        if is_pandas(given):
            given = np.asarray(self.aligned(what, given), object)
        values = listed(what, given)
        if len(values) != self.count:
            raise InputError(f"{what} needs one entry for each of {self}, but has {len(values)}")
        return values

    def aligned(self, what: str, table: Any, side: int = 0) -> Any:
        """Put the rows (side 0) or columns (1) of a Series or a DataFrame in this axis's order.

        They are taken as they stand if the axis is a count, or if their index only numbers them.
        """
        if not (is_pandas(table) and side < table.ndim):
            return table
        index = table.axes[side].tolist()
        if index == list(self.labels):
            return table
        place_of = {label: place for place, label in enumerate(index)}
        lacking = [label for label in self.labels if label not in place_of]
        is_default = index == list(range(self.count))
        where = f"the {('index', 'columns')[side]} of {what}"
        if len(index) == self.count and not lacking and (is_default or not self.is_labelled):
            raise InputError(
                f"{where} has the {self.noun}s' numbers in another order than the space, so it "
                "is not plain which order is meant; put it in the space's order, and pass its "
                ".to_numpy()"
            )
        if not self.is_labelled:
            return table
        if not lacking:
            if sum(label in self for label in index) > self.count:
                raise InputError(f"{where} names the same {self.noun} more than once")
            return table.take([place_of[label] for label in self.labels], axis=side)
        is_foreign = {*map(str, index)}.isdisjoint(map(str, self.labels))
        if is_default or (is_foreign and table.axes[side].dtype.kind in "iu"):
            return table
        raise InputError(
            f"{where} has {some(index)} but lacks the {self.noun} {some(lacking)}; "
            "to go by position, pass its .to_numpy()"
        )


class Grid(Axis):
    """Cells in rows and columns, numbered row by row. A cell's label is (row, column)."""

    def __init__(self, rows: Any, columns: Any) -> None:
        self.noun = "cell"
        self.rows, self.columns = Axis("row", rows), Axis("column", columns)
        self.is_labelled = self.rows.is_labelled or self.columns.is_labelled
        self.shape = self.rows.count, self.columns.count
        self.count = self.rows.count * self.columns.count

    def __repr__(self) -> str:
        return f"{self.shape[0]} x {self.shape[1]} cells"

    @property
    def sides(self) -> tuple[Axis, ...]:
        return self.rows, self.columns

    def identity(self) -> Any:
        return {"rows": self.rows.identity(), "columns": self.columns.identity()}

    @functools.cached_property
    def labels(self) -> Sequence[Hashable]:  # type: ignore[override]
        return list(itertools.product(self.rows.labels, self.columns.labels))

    def number(self, what: str, label: Any) -> int:
        if not (isinstance(label, tuple | list) and len(label) == 2):
            raise InputError(f"a grid's cell is (row, column), but {what} has {label!r:.60}")
        row, column = label
        return self.rows.number(what, row) * self.shape[1] + self.columns.number(what, column)

    def keyed(self, values: list[Any]) -> Any:
        if self.is_labelled:
            return super().keyed(values)
        width = self.shape[1]
        return [values[start : start + width] for start in range(0, self.count, width)]

    def one_each(self, what: str, given: Any, default: Any = None) -> list[Any]:
        """Take the values by (row, column), or else row by row, as a DataFrame has them."""
        if is_pandas(given) and given.ndim == 1 and given.index.nlevels == 2:
            given = given.to_dict()
        if isinstance(given, Mapping) and not all(key in self.rows for key in given):
            return super().one_each(what, given, default)
        no_row = None if default is None else dict[Any, Any]()
        rows = self.rows.one_each(what, self.columns.aligned(what, given, 1), no_row)
        return [
            value
            for number, row in enumerate(rows)
            for value in self.columns.one_each(f"{self.rows.name(number)} of {what}", row, default)
        ]


def cells_from(given: Any) -> Axis:
    """Return a grid for a tuple of counts or sequences. Anything else is a count or labels."""

    def is_axis(member: object) -> bool:
        return isinstance(member, numbers.Real | Iterable) and not isinstance(member, str)

    if not (isinstance(given, tuple) and given and any(map(is_axis, given))):
        return Axis("cell", given)
    if len(given) != 2:
        raise InputError(
            f"cells is a tuple of {len(given)}, but a grid is (rows, columns); "
            "if these are the cells' labels, give them as a list"
        )
    return Grid(*given)


def _checked_labels(what: str, given: Any) -> Sequence[Hashable]:
    if getattr(given, "ndim", 1) > 1:
        raise InputError(f"{what} must be a count or labels, not a table of shape {given.shape}")
    if isinstance(given, set | frozenset):
        given = in_order(given)
    elif isinstance(given, np.ndarray) and given.dtype == "datetime64[ns]":
        given = given.astype("datetime64[us]")  # Python would get nanoseconds as plain integers.
    elif isinstance(given, list | tuple):
        given = [x.item() if isinstance(x, np.number | np.str_) else x for x in given]
    try:
        labels = distinct_labels(given)
    except InputError as error:
        raise InputError(f"{what}: {error}") from None
    if not labels:
        raise InputError(f"{what} is empty, and a space needs at least one")
    for place, label in enumerate(labels):
        if (label == label) is not True and repr(label) in ("nan", "NaT", "<NA>"):
            raise InputError(f"{what}: the label at [{place}] is missing ({label!r})")
    return labels
