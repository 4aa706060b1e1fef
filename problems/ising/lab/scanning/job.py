"""One job of a scan: warm up, measure for as long as is needed, and judge the result."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from anneal.errors import InputError
from anneal.kernels import Floats, Kernel
from anneal.native import streams
from anneal.sampling import SETTLED_TIMES, Observables, WarmUp
from problems.ising.lab.scanning.points import PointData
from problems.ising.lab.scanning.simulation import Simulation
from problems.ising.lab.scanning.tally import Tally
from problems.ising.lab.scanning.traits import Traits

#: In autocorrelation times: the least for a warm-up, and for all chains together.
_WARM_TIMES, _TOTAL_TIMES = 5, 100
#: How far a run may outgrow its default length, to equilibrate and to reach a precision.
_MOST_GROWTH, _MOST_GROWTH_FOR_PRECISION = 16, 4096
#: In readings: the tuning and the first pilot of a warm-up, and those that give a tally its origin.
_TUNING_DRAWS, _PILOT_DRAWS, _DRAWS_TO_CENTRE = 16, 64, 16


class ScanOptions(NamedTuple):
    """The arguments of `scan` that all of its jobs share."""

    seed: int
    sweeps: int | None
    precision: float | None
    observables: Observables


def run_job(
    model: Any,
    kernel: type[Kernel],
    size: int,
    realization: int,
    temperatures: Sequence[float],
    options: ScanOptions,
) -> list[PointData]:
    model = model.realization(realization) if realization else model
    simulation = Simulation(model, kernel, temperatures, Traits.of(model))
    # A point's random numbers depend on nothing else in the scan, which can thus be extended.
    place = np.array(temperatures[:1], "<f8").view("<u4").tolist()
    simulation.start(streams(options.seed, simulation.replicas + 1, size, realization, *place))
    job, default = _ScanJob(simulation, options), simulation.default_sweeps
    job.equilibrate(options.sweeps or _MOST_GROWTH * default)
    growth = _MOST_GROWTH_FOR_PRECISION if options.precision else _MOST_GROWTH
    most = options.sweeps or growth * default
    sweeps = most if options.sweeps and not options.precision else min(default, most)
    while True:
        # Each try starts afresh, since to stop a run when it looks good would bias it.
        job.measure(sweeps)
        wanted = min(job.sweeps_wanted(), most)
        if sweeps >= wanted:
            return job.points()
        sweeps = min(max(2 * sweeps, math.ceil(1.2 * wanted)), most)


class _ScanJob:
    #: The latest try, with a tally for each temperature, and the sweeps before it.
    tallies: list[Tally]
    discarded: int

    def __init__(self, simulation: Simulation, options: ScanOptions) -> None:
        self.simulation, self.sampler, self.options = simulation, simulation.sampler, options
        self.thin = simulation.stride * simulation.sites
        #: The latest energies at each temperature, from which a tally takes its origin.
        self.energies: Floats | None = None
        #: The autocorrelation times that each chain must span.
        self.times = max(SETTLED_TIMES, _TOTAL_TIMES / simulation.chains)

    def equilibrate(self, most_sweeps: int) -> None:
        simulation, most = self.simulation, most_sweeps * self.simulation.sites
        columns = list(set(map(simulation.columns.index, simulation.slow_columns)))

        def watch(draws: int, thin: int) -> dict[int, Floats]:
            return dict(
                enumerate(np.concatenate(simulation.folded(self._read(draws, thin))[:, columns]))
            )

        tuning, pilot = min(_TUNING_DRAWS * self.thin, most // 4), _PILOT_DRAWS * self.thin
        WarmUp(self.sampler, watch, tuning=tuning, pilot=pilot, most=most, thin=self.thin).finish()

    def _read(self, draws: int, thin: int) -> Floats:
        readings = self.simulation.read(draws, thin)
        if not np.isfinite(readings).all():
            raise InputError("the energy or the order parameter is not finite")
        self.energies = readings[:, 0, :, -_DRAWS_TO_CENTRE:].copy()
        return readings

    def measure(self, sweeps: int) -> None:
        simulation = self.simulation
        if self.energies is None:  # There was no room for a pilot.
            self.energies = simulation.by_temperature(self.sampler.energies()) / simulation.sites
        self.discarded = self.sampler.steps // simulation.sites
        self.tallies = [
            Tally(simulation, temperature, sweeps, energies)
            for temperature, energies in zip(simulation.temperatures, self.energies, strict=True)
        ]
        self.sampler.reset_counts()
        while draws := self.tallies[0].draws_due:
            readings = self._read(draws, self.thin)
            each = zip(self.tallies, readings, simulation.states(), strict=True)
            for tally, values, states in each:
                tally.add(values, states, self.options.observables)

    def sweeps_wanted(self) -> float:
        made, most = self.tallies[0].sweeps, _MOST_GROWTH * self.simulation.default_sweeps
        slowest = max(tally.autocorrelation_time().value for tally in self.tallies)
        to_equilibrate = 2 * made if self.sampler.doubt() else self.times * slowest
        shortfall = max(map(self._shortfall, self.tallies))
        return max(min(to_equilibrate, most), made * shortfall * shortfall)

    def _shortfall(self, tally: Tally) -> float:
        """Return the larger error of the energy and the order, over the precision asked for."""
        if not self.options.precision:
            return 0.0
        errors = [tally.mean(name).error for name in ("energy", self.simulation.order or "energy")]
        return max(errors) / self.options.precision

    def points(self) -> list[PointData]:
        return list(map(self._point, self.tallies, self.simulation.states()))

    def _point(self, tally: Tally, states: Sequence[Any]) -> PointData:
        record = tally.record(states)
        tau = record["values"]["autocorrelation_time"][0]
        return record | {
            "warm_up": self.discarded,
            "doubts": list(filter(None, [self.sampler.doubt(), self._doubt(tally.sweeps, tau)])),
            "is_precise": self._shortfall(tally) <= 1,
        }

    def _doubt(self, sweeps: int, tau: float) -> str | None:
        if sweeps < self.times * tau:
            return f"the run spans {sweeps / tau:.0f} autocorrelation times, not {self.times:.0f}"
        if self.discarded < _WARM_TIMES * tau:
            return f"the warm-up spans under {_WARM_TIMES} autocorrelation times"
        return None
