"""A base for problems whose kernels keep what they have worked out from the data."""

from collections.abc import Callable
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

import anneal

T = TypeVar("T")


class default_attribute(Generic[T]):  # noqa: N801
    """A property that gives way to a subclass's own attribute of the same name."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        return self if instance is None else self._compute(instance)  # type: ignore[return-value]


class FixedProblem(anneal.Problem[np.ndarray]):
    """Refuses a change to its data, which some parts of a run would see and others would not."""

    #: The attributes that are set once. An array among them becomes read-only.
    _fixed: ClassVar[tuple[str, ...]] = ()

    def _is_fixed(self, name: str) -> bool:
        return name in self._fixed

    def __setattr__(self, name: str, value: Any) -> None:
        if self._is_fixed(name):
            if name in vars(self) and not np.array_equal(value, vars(self)[name]):
                raise anneal.InputError(
                    f"the {name} of this {type(self).__name__} can't be changed; build a new one"
                )
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        super().__setattr__(name, value)

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        """A copy's arrays would be writable again."""
        vars(self).update(attributes)
        for name, value in attributes.items():
            if isinstance(value, np.ndarray) and self._is_fixed(name):
                value.flags.writeable = False
