"""Boils readings down to block means and histograms, whose size is the same for any run."""

import math
from typing import Any

import numpy as np

from anneal.kernels import Floats
from anneal.sampling import Observables, values_of
from anneal.statistics import autocorrelation_time, plain_jackknife, plain_mean
from problems.ising.lab.measurement import Measurement, binder
from problems.ising.lab.measuring.counter import GROUPS, Histograms
from problems.ising.lab.measuring.lengths import thermal_lengths
from problems.ising.lab.measuring.raw import NO_RAW_DATA, RawData, RawRequest
from problems.ising.lab.measuring.simulation import Simulation
from problems.ising.lab.model import LatticeIsing

#: A run has this many blocks, or up to twice as many.
_BLOCKS = 32
_DRAWS_A_LOOK = 256


class Tally:
    """The readings at one temperature, for so many sweeps.

    `sample` is some earlier energies, near which the later ones will lie.
    """

    def __init__(
        self,
        simulation: Simulation,
        temperature: float,
        sweeps: int,
        sample: Floats,
        request: RawRequest = NO_RAW_DATA,
    ) -> None:
        self.simulation, self.temperature = simulation, temperature
        #: The blocks, and each chain's draws in one.
        self.blocks, self.draws = _divided(math.ceil(sweeps / simulation.stride))
        #: The draws that each chain has given so far.
        self.count = 0
        #: Energies are counted from here, so that their variance keeps its digits.
        self.origin = float(np.quantile(sample, 0.5, method="lower"))
        #: Sums by name, each with the block as its last axis.
        self._by_block: dict[str, Floats] = {}
        self._histograms = Histograms(simulation, temperature, self.origin)
        self._group_blocks(0)
        self.raw = RawData(simulation, request)
        self.raw.plan(self.blocks * self.draws)

    def _group_blocks(self, first: int) -> None:
        """Share out the blocks from `first` on, of all chains, evenly among the groups."""
        cells = np.arange(self.simulation.chains * (self.blocks - first))
        groups = (cells * GROUPS // cells.size).reshape(self.simulation.chains, -1)
        self._groups = np.pad(groups, ((0, 0), (first, 0)))

    @property
    def sweeps(self) -> int:
        """Those of each chain, once the tally is full."""
        return self.blocks * self.draws * self.simulation.stride

    @property
    def draws_due(self) -> int:
        """The draws that `add` takes next, or 0 if the tally is full."""
        if self.count == self.blocks * self.draws:
            return 0
        return min(self.draws - self.count % self.draws, _DRAWS_A_LOOK)

    @property
    def stops_due(self) -> range:
        """Those of the draws, counted from 1, after which `raw` takes the states."""
        return self.raw.stops(self.count, self.draws_due)

    def lengthen(self, sweeps: int) -> None:
        """Make room for so many sweeps in all, by joining neighbouring blocks if need be."""
        needed = math.ceil(sweeps / self.simulation.stride / self.draws)
        if needed <= self.blocks:
            return
        self.blocks, joined = _divided(needed)
        self.draws *= joined
        for name, sums in self._by_block.items():
            self._by_block[name] = room = np.zeros((*sums.shape[:-1], self.blocks))
            np.add.at(room.T, np.arange(sums.shape[-1]) // joined, sums.T)
        self._group_blocks(self.count // self.draws)
        self.raw.plan(self.blocks * self.draws)

    def export(self) -> dict[str, Any]:
        """Return plain data, from which `restored` goes on."""
        data = {name: value for name, value in vars(self).items() if name != "simulation"}
        return data | {"_histograms": self._histograms.export(), "raw": self.raw.export()}

    @classmethod
    def restored(cls, simulation: Simulation, data: dict[str, Any]) -> "Tally":
        tally = cls.__new__(cls)
        vars(tally).update(data, simulation=simulation)
        tally._histograms = Histograms(simulation, tally.temperature, tally.origin)
        tally._histograms.restore(data["_histograms"])
        tally.raw = RawData.restored(simulation, data["raw"])
        return tally

    def add(self, readings: Floats, states: Any, observables: Observables) -> None:
        """Take the draws that are due, indexed [column, chain, draw], and the states after them."""
        block = self.count // self.draws
        self.raw.add_readings(self.count, readings)
        self.count += readings.shape[2]
        self._histograms.add(readings, self._groups[:, block])
        self._count_readings(block, self.simulation.folded(readings))
        self._look(block, states, observables)

    def _accumulate(self, name: str, block: int, values: Any) -> None:
        if name not in self._by_block:
            self._by_block[name] = np.zeros((*np.shape(values), self.blocks))
        self._by_block[name][..., block] += values

    def _count_readings(self, block: int, readings: Floats) -> None:
        readings[0] -= self.origin
        squares = readings * readings
        order = self.simulation.columns.index(self.simulation.slow_columns[1])
        fourths = squares[order] * squares[order]
        powers = np.zeros((len(readings), 3, self.simulation.chains))
        powers[:, 0], powers[:, 1] = readings.sum(axis=2), squares.sum(axis=2)
        powers[order, 2] = fourths.sum(axis=1)
        self._accumulate("powers", block, powers)

    def _look(self, block: int, states: Any, observables: Observables) -> None:
        """Measure what costs too much for every sweep."""
        self._accumulate("looks", block, 1)
        for name, function in observables.items():
            self._accumulate(f"own {name}", block, values_of(function, states, name))
        if self.simulation.lattice:
            # Through the class, since a subclass may mean something else by the name.
            found = LatticeIsing.correlation(self.simulation.model, states)
            self._accumulate("correlation", block, found)

    def record(self, states: Any) -> dict[str, Any]:
        """Return what a folder keeps of a full tally. `states` are the chains' last."""
        simulation, values = self.simulation, self.observables()
        record = {
            "temperature": self.temperature,
            "sites": simulation.sites,
            "chains": simulation.chains,
            "sweeps": self.sweeps,
            "order": simulation.order,
            "values": {name: tuple(map(float, value)) for name, value in values.items()},
            "origin": self.origin,
            **self._histograms.record(),
            **self.raw.record(),
        }
        if simulation.lattice:
            record["correlation"] = self.correlation()
            record["snapshot"] = LatticeIsing.snapshot(simulation.model, states[0])
        if simulation.wave_of:
            record["waves"], record["layers"] = self._waves_by_group(), self._layers()
        if "own correlation_ratio" in self._by_block:  # A user's observable keeps its name.
            record.pop("waves", None)
        return record

    def _looked(self, name: str) -> Floats:
        return self._by_block[name] / self._by_block["looks"]

    def correlation(self) -> Floats:
        """Return a row for each of the lattice's distances: itself, the value and the error."""
        rows = self._looked("correlation")  # Vacancies may leave a distance with no pair of spins.
        means = [(math.nan, math.nan) if np.isnan(row).any() else plain_mean(row) for row in rows]
        return np.column_stack([self.simulation.model.lattice.distances, means])

    def of(self, column: str) -> Floats:
        """Return the mean of x, x² and x⁴, indexed [power, chain, block]."""
        return self._by_block["powers"][self.simulation.columns.index(column)] / self.draws

    def autocorrelation_time(self) -> Measurement:
        """Return τ = 1 + 2Σρ in sweeps, of the energy or the order, whichever is slower."""
        return max(map(self._time, set(self.simulation.slow_columns)))

    def _time(self, column: str) -> Measurement:
        """τ is the variance of the mean, over what independent draws would give."""
        blocks, squares, _ = self.of(column)
        variance, tau = squares.mean() - blocks.mean() ** 2, 1.0
        slowness = autocorrelation_time(blocks)
        if variance > 1e-14 * squares.mean():
            tau = self.draws * slowness * blocks.var() / variance
        tau *= self.simulation.stride
        # Madras and Sokal's (1988) error, for a sum over lags that is cut at about twice the time.
        return Measurement(float(tau), float(tau * math.sqrt((8 * slowness + 2) / blocks.size)))

    def mean(self, column: str) -> Measurement:
        value, error = plain_mean(self.of(column)[0])
        return Measurement(value + self.origin * (column == "energy"), error)

    def observables(self) -> dict[str, Measurement]:
        sites, temperature = self.simulation.sites, self.temperature
        values = {name: self.mean(name) for name in self.simulation.columns if name != "wave"}
        values["specific_heat"] = self._variance("energy", sites / temperature, temperature)
        if responding := self.simulation.responding:
            values["susceptibility"] = self._variance(responding, sites, temperature)
        if (staggered := "staggered_magnetization") in values:
            values["staggered_susceptibility"] = self._variance(staggered, sites, temperature)
        if self.simulation.order:
            _, squares, fourths = self.of(self.simulation.order)
            values["binder"] = _binder(squares, fourths)
        if "overlap" in values:
            values["glass_susceptibility"] = plain_mean(sites * self.of("overlap")[1])
        if self.simulation.wave_of:
            values |= thermal_lengths(self._waves(), *self._layers())
        values["autocorrelation_time"] = self.autocorrelation_time()
        for name in self._by_block:
            if name.startswith("own "):
                values[name.removeprefix("own ")] = plain_mean(self._looked(name))
        return values

    def _variance(self, column: str, factor: float, divisor: float) -> Measurement:
        found = plain_jackknife(lambda x, square: square - x * x, *self.of(column)[:2])
        return Measurement(max(found.value, 0) * factor / divisor, found.error * factor / divisor)

    def _waves(self) -> Floats:
        """Return the mean squares of the order and of its wave, indexed [which, chain, block]."""
        return np.array([self.of(name)[1] for name in (str(self.simulation.wave_of), "wave")])

    def _layers(self) -> tuple[int, float]:
        lattice = self.simulation.model.lattice
        return lattice.size, lattice.layer_spacing

    def _waves_by_group(self) -> Floats:
        """Return each group's share of the two means, indexed [group, which]."""
        waves = self._waves().reshape(2, -1)
        groups = np.arange(cells := waves.shape[1]) * GROUPS // cells
        return np.column_stack([np.bincount(groups, row, GROUPS) for row in waves]) / cells


def _divided(total: int) -> tuple[int, int]:
    """Return the number of blocks and their one length, which overshoot the total least."""
    blocks = min(total, min(range(_BLOCKS, 2 * _BLOCKS), key=lambda count: -total % count))
    return blocks, math.ceil(total / blocks)


def _binder(squares: Floats, fourths: Floats) -> Measurement:
    if not squares.any():
        return Measurement(math.nan, math.nan)
    return plain_jackknife(binder, squares, fourths)
