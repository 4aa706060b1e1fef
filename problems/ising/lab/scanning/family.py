"""The models of a scan: one for each field, size and realization of the disorder."""

import functools
import inspect
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from anneal import InputError, Problem
from anneal.errors import whole_number
from anneal.files import digest
from anneal.jobs import identify
from anneal.native import streams
from problems.ising.lab.lattice import UnitCell
from problems.ising.lab.measuring.traits import Traits
from problems.ising.lab.model import (
    LatticeIsing,
    count_sites,
    has_stencil,
    interactions_of,
    is_spin_graph,
    require_spins,
)
from problems.ising.lab.scanning.sites import require_countable
from problems.ising.lab.scanning.stored import Place
from problems.ising.model import stencil_of
from problems.ising.views import Ising

MOST_SITES = 2**28
_DEFAULT_REALIZATIONS = 32
#: A field, or None if the scan is not over the field, and a size.
Member = tuple[float | None, int]


class Family:
    """What the arguments of `scan` with these names come to. `seed` is the scan's."""

    def __init__(
        self,
        model: Any,
        sizes: Any,
        fields: Sequence[float | None],
        realizations: int | None,
        seed: int,
    ) -> None:
        count = None if realizations is None else whole_number("realizations", realizations, 1)
        self._seed, self.fields = seed, fields
        self.maker, self.sizes = _maker(model, sizes)
        #: The first realization of each.
        self.models = self._first_models(has_sides=sizes is not None)
        draws_itself = any(map(_draws_itself, self.models.values()))
        # A seed with a default is ours to give only if nothing else makes the realizations.
        if (count or 1) > 1 and not (draws_itself or self.maker.is_seeded):
            if "seed" not in self.maker.parameters:
                raise _no_disorder()
            self.maker.seed_name = "seed"
            self.models = self._first_models(has_sides=True)
        #: Whether the results are averages over realizations.
        self.is_random = self.maker.is_seeded or draws_itself
        self.realizations = count or (_DEFAULT_REALIZATIONS if self.is_random else 1)

    def _first_models(self, has_sides: bool) -> dict[Member, Any]:
        """The largest is refused before any other is built."""
        models, sites = {}, 0
        for size, field in itertools.product(self.sizes, self.fields):
            models[field, size] = made = self._build(field, size, 0)
            require_countable(made, size if has_sides else None)
            if (sites := sites + count_sites(made)) > MOST_SITES:
                raise InputError(
                    "these models together would not fit in memory; scan fewer at a time"
                )
        return models

    def seed_of(self, size: int, realization: int) -> int | None:
        """Return what the user's function is given. Its 32 bits suit any random generator."""
        if not self.maker.is_seeded:
            return None
        return (int(streams(self._seed, 1, size)[0][0]) + realization) % 2**32

    def _build(self, field: float | None, size: int, realization: int) -> Any:
        return self.maker(size, field, self.seed_of(size, realization))

    def source(self, place: Place) -> Problem | Callable[[], Problem]:
        """Return what a job gets its model from, so that realizations are built where they run."""
        if self.maker.is_seeded:
            seed = self.seed_of(place.size, place.realization)
            return functools.partial(self.maker, place.size, place.field, seed)
        return self.models[place.field, place.size]

    def traits(self, noted: Mapping[str, list[str]]) -> dict[int, Traits]:
        """Return those of each size, with any that a folder has `noted` of its earlier models.

        This builds, and so checks, all that a function makes.
        """
        over_field = Traits(has_field=self.fields[0] is not None)
        found = {
            size: over_field | Traits(**dict.fromkeys(noted.get(str(size), ()), True))
            for size in self.sizes
        }
        differs = self.realizations == 1 or not self.maker.is_seeded
        for (field, size), first in self.models.items():
            found[size] |= Traits.of(first)
            for other in self._other_realizations(field, size):
                differs = differs or _fingerprint(other) != _fingerprint(first)
                found[size] |= Traits.of(other)
        if not differs:
            raise _no_disorder()
        return found

    def _other_realizations(self, field: float | None, size: int) -> Iterator[Any]:
        if not self.maker.is_seeded:
            return
        first = self.models[field, size]
        if _fingerprint(self._build(field, size, 0)) != _fingerprint(first):
            raise InputError(
                "the function made two different models from one size and seed; draw all of its "
                "random numbers from the seed, as with np.random.default_rng(seed)"
            )
        for number in range(1, self.realizations):
            other = self._build(field, size, number)
            # By name, since the function may define the class anew for each seed.
            if (kind := type(other).__name__) != type(first).__name__:
                raise InputError(
                    f"the function must make one kind of problem, and has made both "
                    f"{type(first).__name__} and {kind}"
                )
            yield other


class Maker:
    """Calls the user's function with a size, and with the seed and the field if it takes them."""

    def __init__(self, function: Callable[..., Any]) -> None:
        try:
            self._signature = inspect.signature(function)
        except (ValueError, TypeError):  # One that is written in C may not tell.
            self._signature = inspect.signature(lambda size: None)
        self.function, parameters = function, self._signature.parameters
        self.parameters = list(parameters)
        variadic = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
        needed = [
            name
            for name, parameter in list(parameters.items())[1:]
            if parameter.default is parameter.empty and parameter.kind not in variadic
        ]
        self._needs_field, others = "field" in needed, [name for name in needed if name != "field"]
        if not parameters or len(others) > 1:
            raise InputError(
                "the function must take a size, and may need a seed and a field too, but it takes "
                f"({', '.join(parameters)})"
            )
        self.seed_name = others[0] if others else None

    @property
    def is_seeded(self) -> bool:
        return self.seed_name is not None

    def __call__(self, size: int, field: float | None, seed: int | None) -> Any:
        if field is None and self._needs_field:
            raise InputError("the function needs a field; give some, as in fields=[0, 0.5, 1]")
        given: dict[str, Any] = {self.seed_name: seed} if self.seed_name else {}
        if takes_field := field is not None and "field" in self.parameters:
            given["field"] = field
        by_position = [
            given.pop(name)
            for name, parameter in self._signature.parameters.items()
            if name in given and parameter.kind is parameter.POSITIONAL_ONLY
        ]
        if not isinstance(made := self.function(size, *by_position, **given), Problem):
            raise InputError(f"the function must return a problem, not a {type(made).__name__}")
        if is_spin_graph(made):
            require_spins(made)
        return made if field is None or takes_field else _in_field(made, field)


def _maker(model: Any, sizes: Any) -> tuple[Maker, list[int]]:
    """Return the function that makes the models, and their sizes in falling order."""
    if isinstance(model, Problem):
        if sizes is not None:
            raise InputError("one problem has one size; for sizes, pass a function that makes it")
        require_countable(model, None)
        size = model.lattice.size if isinstance(model, LatticeIsing) else count_sites(model)
        return Maker(lambda size: model), [size]
    function = (
        functools.partial(LatticeIsing, model) if isinstance(model, str | UnitCell) else model
    )
    if not callable(function):
        raise InputError(
            "model must be a lattice's name, a problem, or a function from a size to a problem, "
            f"not a {type(model).__name__}; for a graph, use Ising.from_networkx"
        )
    is_many = isinstance(sizes, Iterable) and not isinstance(sizes, str)
    listed: Any = sizes if is_many else [] if sizes is None else [sizes]
    if not (wanted := set(map(_checked_size, listed))):
        raise InputError("give one or more sizes, as in sizes=[8, 16, 32]")
    return Maker(function), sorted(wanted, reverse=True)


def _checked_size(size: Any) -> int:
    if isinstance(size, tuple | list) or np.ndim(size):
        raise InputError(
            f"each of sizes is one number, not {size!r:.60}; for unequal sides, scan a function "
            'such as lambda size: LatticeIsing("square", (size, size // 4))'
        )
    return whole_number("a size", size, 1)


def _in_field(model: Any, field: float) -> Problem:
    if isinstance(model, LatticeIsing):
        return LatticeIsing.with_field(model, field)
    if type(model) is not Ising:
        raise InputError(
            f"a scan can't put a {type(model).__name__} in a field; pass a function that does, "
            "with a parameter named field, as in lambda size, field: ..."
        )
    pairs = stencil_of(model).pairs()
    bonds = pairs._replace(weights=-pairs.weights).select(pairs.rows < pairs.columns)
    return Ising(bonds, field - model.linear, model.constant, model.labels)


def _draws_itself(model: Problem) -> bool:
    return isinstance(model, LatticeIsing) and interactions_of(model).is_random


def _fingerprint(model: Any) -> str:
    """A lattice's identity holds its seed, even if nothing was drawn from it."""
    return digest(tuple(stencil_of(model))) if has_stencil(model) else identify(model)


def _no_disorder() -> InputError:
    return InputError(
        "realizations are of a model's disorder, and this model has none; give a lattice some, or "
        "pass a function of (size, seed) that makes another model for each seed"
    )
