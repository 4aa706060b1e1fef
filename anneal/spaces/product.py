"""Several spaces side by side."""

from __future__ import annotations

import collections
import functools
import keyword
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NoReturn

from anneal.errors import InputError
from anneal.spaces.axes import Axis
from anneal.spaces.base import Space
from anneal.spaces.partitions import Partition

if TYPE_CHECKING:
    from anneal.native import Rng


class Product(Space):
    """A state of each of the named spaces, its factors. States and solutions are NamedTuples.

    A factor is `space.name`, and a rule names its parts as in `each="name.cell"`.
    """

    def __init__(self, /, **spaces: Space) -> None:
        if not spaces:
            raise InputError("Product needs named spaces, as in Product(order=Permutation(5), ...)")
        self.factors: dict[str, Space] = {}
        self.size = 0
        for name, space in spaces.items():
            self._check_factor(name, space)
            self.factors[name] = space
            self.size += space.size
            setattr(self, name, space)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def _check_factor(self, name: str, space: Any) -> None:
        if not isinstance(space, Space):
            raise InputError(f"the factor {name} must be a space, not {space!r:.60}")
        if isinstance(space, Product):
            raise InputError(f"the factor {name} is a Product; give its factors directly")
        is_field = name.isidentifier() and not (keyword.iskeyword(name) or name.startswith("_"))
        if not is_field or name in dir(self):
            raise InputError(f"a factor can't be called {name!r}; choose another name")
        for other, factor in self.factors.items():
            if factor is space:
                raise InputError(
                    f"the factors {other} and {name} are one object, so their scopes and totals "
                    "could not be told apart; make a space for each"
                )

    def __repr__(self) -> str:
        return f"Product({', '.join(f'{name}={space!r}' for name, space in self.factors.items())})"

    def state_of(self, parts: Iterable[Any]) -> Any:
        """Return the NamedTuple that has these states of the factors, in their order."""
        return _named_tuple(tuple(self.factors), parts)

    def state_of_factor(self, state: Any, factor: Space) -> Any:
        for own, part in zip(self.factors.values(), state, strict=True):
            if own is factor:
                return part
        return super().state_of_factor(state, factor)

    def _of_each(self, method: str, parts: Any) -> Any:
        """Call a method of each factor on its part of a tuple, a list or a dict."""
        names = Axis("factor", list(self.factors))
        parts = parts._asdict() if hasattr(parts, "_asdict") else parts
        results = []
        for name, part in zip(self.factors, names.one_each("the solution", parts), strict=True):
            try:
                results.append(getattr(self.factors[name], method)(part))
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        return self.state_of(results)

    def random_state(self, rng: Rng) -> Any:
        return self.state_of([space.random_state(rng) for space in self.factors.values()])

    @property
    def log_state_count(self) -> float | None:
        logs: list[Any] = [space.log_state_count for space in self.factors.values()]
        return None if None in logs else math.fsum(logs)

    def decode(self, state: Any) -> Any:
        return self._of_each("decode", state)

    def encode(self, solution: Any) -> Any:
        return self._of_each("encode", solution)

    def as_state(self, given: Any) -> Any:
        return self._of_each("as_state", given)

    def _repair(self, state: Any) -> tuple[Any, str]:
        return self._with_words("_repair", state)

    def _complete(self, given: Any) -> tuple[Any, str]:
        return self._with_words("completed", given)

    def _with_words(self, method: str, parts: Any) -> tuple[Any, str]:
        states, changes = zip(*self._of_each(method, parts), strict=True)
        named = zip(self.factors, changes, strict=True)
        return self.state_of(states), " and ".join(f"{x} of {name}" for name, x in named if x)

    def partitions(self) -> dict[str, Partition]:
        return {
            f"{name}.{each}": partition
            for name, space in self.factors.items()
            for each, partition in space.partitions().items()
        }

    def scopes(self, rows: Any) -> NoReturn:
        raise InputError(f"scopes are of one factor, as in space.{[*self.factors][0]}.scopes(rows)")

    def totals(self, weights: Any) -> NoReturn:
        raise InputError(f"totals are of one factor, as in space.{[*self.factors][0]}.totals(...)")

    def identity(self) -> dict[str, Any]:
        factors = [[name, space.identity()] for name, space in self.factors.items()]
        return {"space": "Product", "factors": factors}


def _named_tuple(names: tuple[str, ...], parts: Iterable[Any]) -> Any:
    return _tuple_class(names)._make(parts)


@functools.cache
def _tuple_class(names: tuple[str, ...]) -> Any:
    cls: Any = collections.namedtuple("Factors", names)  # type: ignore[misc]
    # The class has no name by which another process could find it.
    cls.__reduce__ = _reduce  # type: ignore[assignment, method-assign]
    return cls


def _reduce(state: Any) -> tuple[Any, ...]:
    return _named_tuple, (state._fields, tuple(state))
