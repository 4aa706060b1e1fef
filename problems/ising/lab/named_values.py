"""A mapping whose missing key gets a message that lists the names."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, TypeVar

from anneal.errors import look_up

T = TypeVar("T")


class NamedValues(Mapping[str, T]):
    """The inherited `in` and `get` wait for a `KeyError`, which this does not raise."""

    #: What a message calls one of the names.
    _noun: ClassVar[str]
    _values: Mapping[str, T]

    def __getitem__(self, name: str) -> T:
        return look_up(self._noun, name, self._values)

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def get(self, name: str, default: Any = None) -> Any:
        return self._values.get(name, default)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)
