"""A plan as JSON: the space's solution, with a grid nested by row and a `Product` by factor."""

import json
from collections.abc import Mapping
from typing import Any

from anneal.errors import InputError
from anneal.files import to_json
from anneal.spaces import Choices, Groups, Lists, Permutation, Product, Space, Subset
from anneal.spaces.axes import Axis
from anneal.storage.plans.names import Names, as_start

#: What the keys are at each depth, or None for a plain list.
Levels = list[Names | None]


def plan_as_json(space: Space, state: Any) -> Any:
    """Return dicts and lists that `json` can write."""
    if isinstance(space, Product):
        factors = zip(space.factors.items(), state, strict=True)
        return {name: plan_as_json(factor, part) for (name, factor), part in factors}
    nesting = _Nesting(space)
    if isinstance(space, Choices) and state.ndim == 2:
        return nesting.written([space.values.labels_of(row) for row in state], nesting.levels)
    return nesting.written(space.decode(state), nesting.levels)


def plan_from_json(space: Space, data: Any) -> Any:
    """Return the start in such dicts and lists, which is not yet completed or repaired."""
    return as_start(space, _solution(space, data))


def _solution(space: Space, data: Any) -> Any:
    if isinstance(space, Product):
        parts = Axis("factor", list(space.factors)).one_each("the solution", data)
        return list(map(_solution, space.factors.values(), parts))
    nesting = _Nesting(space)
    return nesting.read(data, nesting.levels)


class _Nesting:
    """The levels of a solution, and the labels at the bottom, which a `Box` lacks."""

    def __init__(self, space: Any) -> None:
        self.levels: Levels
        leaves: Axis | None
        match space:
            case Choices():
                self.levels, leaves = [*map(Names, space.cells.sides)], space.values
            case Groups():
                self.levels, leaves = [Names(space.groups), None], space.items
            case Lists():
                self.levels, leaves = [Names(space.lists), None], space.items
            case Subset() | Permutation():
                self.levels, leaves = [None], space.items
            case _:
                self.levels, leaves = [Names(space.cells)], None
        self._leaves = None if leaves is None else Names(leaves)
        # A label that JSON has no type for is written as its text.
        self._form_of = {}
        if names := self._leaves:
            for label, text in zip(names.axis.labels, names.texts, strict=True):
                self._form_of[label] = (
                    label if isinstance(label, int | float | str | None) else text
                )
        self._label_of = {to_json(form): label for label, form in self._form_of.items()}

    def written(self, value: Any, levels: Levels) -> Any:
        if not levels:
            return self._form_of[value] if self._leaves else value
        members = value.values() if isinstance(value, Mapping) else value
        inner = [self.written(member, levels[1:]) for member in members]
        keys = levels[0]
        return (
            dict(zip(keys.texts, inner, strict=True)) if keys and keys.axis.is_labelled else inner
        )

    def read(self, value: Any, levels: Levels) -> Any:
        if not levels:
            if not self._leaves:
                return value
            if (form := json.dumps(value)) in self._label_of:
                return self._label_of[form]
            return _labels(self._leaves, [str(value)])[0]
        keys = levels[0]
        if isinstance(value, list):
            return [self.read(member, levels[1:]) for member in value]
        if not (keys and isinstance(value, dict)):
            wanted = f"an entry for each {keys.axis.noun}" if keys else "a list of items"
            raise InputError(f"expected {wanted}, not {json.dumps(value):.60}")
        inner = [self.read(member, levels[1:]) for member in value.values()]
        by_label = dict(zip(_labels(keys, list(value)), inner, strict=True))
        if len(by_label) < len(value):
            raise InputError(f"two keys spell the same {keys.axis.noun}")
        return by_label


def _labels(names: Names, typed: list[str]) -> list[Any]:
    return names.labels(typed, lambda _, cause: InputError(cause))
