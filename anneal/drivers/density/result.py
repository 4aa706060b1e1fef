"""What `density_of_states` returns."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from anneal.drivers.density.doubts import Doubts
from anneal.drivers.density.spectrum import Spectrum, grouped, log_sum, normalised
from anneal.errors import InputError, real_number, warn
from anneal.kernels import Floats
from anneal.printing import Outline, Summarized
from anneal.problem import Problem
from anneal.statistics import Measurement, jackknife_error

#: So much of the probability may lie at an edge of the range that is in doubt.
_MOST_AT_AN_EDGE = 1e-3
#: In units of the temperature, so wide may the bins that matter be, and so far apart the energies
#: that were taken for one level.
_WIDEST_BIN, _WIDEST_LEVEL = 2.0, 0.1


@dataclass(frozen=True, repr=False, eq=False)
class DensityOfStates(Summarized):
    """How many states have each energy, and what follows from that at any temperature."""

    problem: Problem
    #: The levels, or the middles of the bins, in rising order.
    energies: Floats
    #: The edges of the bins, which are one more. It is None if the energies are levels.
    edges: Floats | None
    #: False if the number of states is unknown. Then g is each energy's share of the states.
    is_absolute: bool
    #: From the lowest energies to the highest and back, by all chains, under the frozen weights.
    round_trips: int
    chains: int
    #: Of all chains together, learning included.
    steps: int
    seed: int
    #: Whether the chains ran as machine code.
    compiled: bool
    #: A signal ended the measurement.
    interrupted: bool
    #: A sentence for each thing that the numbers leave out, and each sign that they are wrong.
    notes: list[str]
    _spectrum: Spectrum = field(kw_only=True)
    _doubts: Doubts = field(kw_only=True)

    @property
    def log_g(self) -> Floats:
        """ln of the number of states at each level, or in each bin. An empty bin has -inf."""
        return self._log_g[0]

    @property
    def errors(self) -> Floats:
        """The standard errors of `log_g`, which are inf where fewer than two chains came."""
        return _errors(self._log_g)

    def at(self, temperature: float, per: float = 1) -> dict[str, Measurement]:
        """Return "log_z", "free_energy", "energy", "entropy" and "specific_heat", with errors.

        Each is that of the whole system, divided by `per`: give the number of sites for values per
        site. The temperature may be 0 or inf. It warns if the range or the bins don't suit it.
        """
        logs, ground = self._log_weights(temperature), float(self._spectrum.energies[0])
        if (per := real_number("per", per, 0)) == 0:
            raise InputError("per must be above zero, such as the number of sites, not 0")
        log_z, shares, above = log_sum(logs), normalised(logs), self._spectrum.energies - ground
        mean = shares @ above
        variance = (shares * (above - mean[:, None]) ** 2).sum(axis=1)
        beta = 1 / temperature if temperature else 0.0  # At T = 0, nothing is above the ground.
        shift = ground * (beta if temperature or not ground else math.inf)
        with np.errstate(invalid="ignore"):
            parts = {
                "log_z": (-shift, log_z),
                "free_energy": (ground, -temperature * log_z),
                "energy": (ground, mean),
                "entropy": (0.0, log_z + beta * mean),
                "specific_heat": (0.0, variance * beta * beta),
            }
        return {
            name: Measurement(float(constant + samples[0]) / per, float(_errors(samples)) / per)
            for name, (constant, samples) in parts.items()
        }

    def distribution(self, temperature: float) -> tuple[Floats, Floats]:
        """Return the probability of each of `energies` at a temperature, and its error."""
        logs = self._log_weights(temperature)
        with np.errstate(invalid="ignore"):
            shares = np.exp(self._by_energy(logs) - log_sum(logs)[:, None])
        return shares[0], _errors(shares)

    def doubt_at(self, temperature: float) -> str | None:
        """Say what speaks against the estimates at a temperature. `at` gives it as a warning."""
        temperature = real_number("temperature", temperature, 0, finite=False)
        spectrum, doubts = self._spectrum, self._doubts
        shares = normalised(spectrum.log_weights(temperature)[0])
        cold = shares[spectrum.energies <= doubts.cold_edge].sum()
        hot = shares[spectrum.energies >= doubts.hot_edge].sum()
        if max(cold, hot) > _MOST_AT_AN_EDGE:
            way_out = "more steps or a wider energy_range" if cold > hot else "a wider energy_range"
            return (
                f"At T = {temperature:g}, {max(cold, hot):.1%} of the probability lies at the "
                f"{'lowest' if cold > hot else 'highest'} energies that were measured, and any "
                f"beyond them are missing; try {way_out}."
            )
        # Levels differ by rounding alone, as a rule, and that must not put T = 0 in doubt.
        widest = _WIDEST_LEVEL * temperature or math.inf
        if not spectrum.has_levels:
            widest = _WIDEST_BIN * temperature
        if (width := shares @ spectrum.widths) > widest:
            return (
                f"T = {temperature:g} is too low for the energies to be resolved, which were "
                f"measured in intervals of {width:.2g}; try an energy_range that ends lower."
            )
        return None

    def _log_weights(self, temperature: float) -> Floats:
        if doubt := self.doubt_at(temperature):
            warn(doubt)
        return self._spectrum.log_weights(temperature)

    @cached_property
    def _log_g(self) -> Floats:
        return self._by_energy(self._spectrum.log_g)

    def _by_energy(self, logs: Floats) -> Floats:
        lines = self._spectrum.energies
        groups: NDArray[np.intp] = np.searchsorted(self.energies, lines)
        if self.edges is not None:  # The first bin has its lower edge too.
            groups = np.searchsorted(self.edges, lines) - 1 + (lines == self.edges[0])
        return grouped(logs, groups, len(self.energies))

    def _outline(self) -> Outline:
        low, high = (self.energies if self.edges is None else self.edges)[[0, -1]]
        what = f"{len(self.energies):,} {'levels' if self.edges is None else 'bins'}"
        first = int(np.argmax(self.log_g > -math.inf))
        lowest = Measurement(self.log_g[first], self.errors[first])
        language = "compiled" if self.compiled else "plain Python"
        rows = [
            ("energies", f"{what} from {low:.8g} to {high:.8g}"),
            ("ln g", f"{lowest} at the lowest, and a median error of {np.median(self.errors):.2g}"),
            ("round trips", f"{self.round_trips:,} by {self.chains} chains"),
            (
                "run",
                f"{self.steps:,} steps ({language}), seed {self.seed}"
                + " (interrupted)" * self.interrupted,
            ),
        ]
        return Outline(f"Density of states of {type(self.problem).__name__}", rows, self.notes)


def _errors(samples: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(jackknife_error(samples), nan=math.inf, posinf=math.inf)
