"""The couplings and fields of a spin model on a lattice, and the drawing of what is random."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import anneal
from anneal.errors import InputError, look_up, real_number
from anneal.kernels import Floats
from anneal.native import streams
from problems.ising.lab.lattice.cell import Bond
from problems.ising.lab.lattice.grid import Lattice
from problems.ising.stencil import Stencil
from problems.ising.terms import real_array

#: Each has a mean of 0 and a variance of 1.
DISORDERS: dict[str, Callable[[anneal.Rng, tuple[int, ...]], Floats]] = {
    "bimodal": lambda rng, shape: 2.0 * rng.integers(0, 2, shape) - 1,
    "gaussian": lambda rng, shape: rng.normal(size=shape),
}
MOST_DISORDERED_SITES = 2**22

#: One for all bonds, or one for each direction.
Coupling = float | tuple[float, ...]


class Interactions(NamedTuple):
    """`LatticeIsing`'s arguments of the same names. Stored work knows none at its default."""

    coupling: Coupling
    field: float
    disorder: str | None
    second_coupling: Coupling = 0.0
    dilution: float = 0.0
    random_field: float = 0.0
    field_disorder: str = "gaussian"

    def checked(self, lattice: Lattice) -> "Interactions":
        cell = lattice.cell
        checked = self._replace(
            coupling=_coupling("coupling", self.coupling, cell.bonds),
            second_coupling=_coupling("second_coupling", self.second_coupling, cell.second_bonds),
            field=_weight("field", self.field),
            dilution=real_number("dilution", self.dilution, 0),
            random_field=_weight("random_field", self.random_field, 0),
        )
        if self.disorder is not None:
            look_up("disorder", self.disorder, DISORDERS)
        look_up("field_disorder", self.field_disorder, DISORDERS)
        if "field_disorder" in self.beyond_defaults() and not self.random_field:
            raise InputError("field_disorder says how random fields are drawn; give random_field")
        if checked._mean_vacancies(lattice) > lattice.sites - 1:
            raise InputError(
                f"dilution is the share of the sites that are vacant, and {self.dilution:g} may "
                f"leave no spin on these {lattice.sites:,}"
            )
        if checked.is_random and lattice.sites > MOST_DISORDERED_SITES:
            raise InputError(
                f"{lattice.sites:,} sites with disorder would not fit in memory; the limit is "
                f"{MOST_DISORDERED_SITES:,}"
            )
        return checked

    def _mean_vacancies(self, lattice: Lattice) -> float:
        return round(self.dilution * lattice.sites, 9)

    def beyond_defaults(self) -> dict[str, Any]:
        values = self._asdict()
        return {k: values[k] for k, default in self._field_defaults.items() if values[k] != default}

    @property
    def is_random(self) -> bool:
        return bool(self.disorder or self.dilution or self.random_field)

    def describe(self) -> str:
        parts = {
            f"J = {_shown(self.coupling)}": True,
            f"J2 = {_shown(self.second_coupling)}": self.second_coupling,
            f"h = {self.field:g}": self.field,
            f"{self.disorder} disorder": self.disorder,
            f"dilution {self.dilution:g}": self.dilution,
            f"{self.field_disorder} random field {self.random_field:g}": self.random_field,
        }
        return ", ".join(part for part, applies in parts.items() if applies)

    def uniform_stencil(self, lattice: Lattice) -> Stencil:
        """Leave out what is random, so that a few kinds of site serve a lattice of any size."""
        kinds, sites = lattice.kinds(bool(self.second_coupling))
        around, couplings = self._bonds(lattice, sites, None)
        return _stencil(lattice, kinds, sites, around, couplings, np.full(len(sites), self.field))

    def draw(self, lattice: Lattice, seed: int, number: int) -> tuple[Stencil, np.ndarray | None]:
        """Return a realization, and the site of each spin if some are vacant.

        Bonds, vacancies and fields each have a stream, so that none depends on the others.
        """
        if not self.is_random:
            return self.uniform_stencil(lattice), None
        keys = np.ravel(lattice.given_size).tolist()
        for_bonds, for_sites, for_fields = map(anneal.Rng, streams(seed, 3, *keys, number))
        spins = np.arange(lattice.sites)
        around, couplings = self._bonds(lattice, spins, for_bonds if self.disorder else None)
        fields = np.full(lattice.sites, self.field)
        if self.random_field:
            fields += self.random_field * DISORDERS[self.field_disorder](for_fields, fields.shape)
        # Rounding to the nearest would give each size its own share, and so its own Tc.
        if not (vacant := math.floor(self._mean_vacancies(lattice) + for_sites.random())):
            return _stencil(lattice, spins, spins, around, couplings, fields), None
        sites = np.sort(np.argsort(for_sites.random(lattice.sites), stable=True)[vacant:])
        numbers, spins = np.full(lattice.sites + 1, -1), spins[: len(sites)]
        numbers[sites] = spins
        parts = numbers[around[sites]], couplings[sites], fields[sites]
        return _stencil(lattice, spins, spins, *parts)._replace(has_vacancies=True), sites

    def _bonds(
        self, lattice: Lattice, sites: np.ndarray, rng: anneal.Rng | None
    ) -> tuple[np.ndarray, Floats]:
        """Return the sites' neighbours and couplings. Disorder, with an `rng`, needs all sites."""
        own, arounds, weights = lattice.in_cell(sites), [], []
        for second in (False, True)[: 1 + bool(self.second_coupling)]:
            table, around = lattice.steps(second), lattice.around(sites, second)
            given = self.second_coupling if second else self.coupling
            couplings = np.take(given, table.directions, mode="wrap")[own]
            if rng:
                drawn = look_up("disorder", self.disorder, DISORDERS)(
                    rng, (len(sites), table.ahead)
                )
                behind = np.s_[:, table.ahead :]
                couplings *= np.hstack([drawn, drawn[around[behind], table.origins[behind][own]]])
            arounds.append(around)
            weights.append(couplings)
        return np.hstack(arounds), np.hstack(weights)


def _stencil(
    lattice: Lattice,
    kinds: np.ndarray,
    spins: np.ndarray,
    around: np.ndarray,
    couplings: Floats,
    fields: Floats,
) -> Stencil:
    """`spins` has one of each kind, and the rest have a row for each of those."""
    exists = (around >= 0) & (couplings != 0)
    offsets = (around - spins[:, None])[exists]
    stencil = Stencil.of(kinds, exists.sum(axis=1), -fields, offsets, -couplings[exists])
    return stencil._replace(layer_count=lattice.size)


def _weight(name: str, value: Any, minimum: float = -np.inf) -> float:
    return float(real_array(name, real_number(name, value, minimum)))


def _coupling(name: str, given: Any, bonds: tuple[Bond, ...]) -> Coupling:
    """Equal couplings become one number, so that a model has one description."""
    if not (isinstance(given, tuple | list) or np.ndim(given) == 1):
        if (value := _weight(name, given)) and not bonds:
            raise InputError(f"{name} is {value:g}, but the cell has no such bonds; list some")
        return value
    if len(given) != (count := 1 + max((bond.direction for bond in bonds), default=0)):
        raise InputError(
            f"{name} must be one number, or a list of {count} with one for each direction of "
            f"this lattice's bonds, not {given!r:.60}"
        )
    values = tuple(_weight(name, value) for value in given)
    return values if len(set(values)) > 1 else _coupling(name, values[0], bonds)


def _shown(coupling: Coupling) -> str:
    text = ", ".join(f"{value:g}" for value in np.ravel(coupling))
    return f"({text})" if isinstance(coupling, tuple) else text
