"""One job of a scan: warm up, measure for as long as is needed, and judge the result.

A long job runs in legs, and hands its checkpoint home after each, so a worker needs no files.
"""

import itertools
import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from anneal import InputError, Problem
from anneal.errors import warn
from anneal.jobs import Paused
from anneal.kernels import Floats, Kernel
from anneal.native import Streams, streams
from anneal.sampling import SETTLED_TIMES, Observables, WarmUp
from problems.ising.lab.measuring.raw import NO_RAW_DATA, RawRequest
from problems.ising.lab.measuring.simulation import Simulation
from problems.ising.lab.measuring.tally import Tally
from problems.ising.lab.measuring.traits import Traits
from problems.ising.lab.scanning.goal import MOST_GROWTH, PointGoal
from problems.ising.lab.scanning.points import PointData
from problems.ising.lab.scanning.stored import Place

#: A change to what a job or its tallies keep, or to how they go on, needs a higher one.
VERSION = 1
#: In autocorrelation times: the least for a warm-up, and for all chains together.
_WARM_TIMES, _TOTAL_TIMES = 5, 100
#: In readings: the tuning and the first pilot of a warm-up, and those that give a tally its origin.
_TUNING_DRAWS, _PILOT_DRAWS, _DRAWS_TO_CENTRE = 16, 64, 16
_SAVED = ("run", "most_warm_up", "energies", "asked", "discarded")


class ScanOptions(NamedTuple):
    """The arguments of `scan` that all of its jobs share."""

    seed: int
    observables: Observables
    sweeps: int | None = None
    precision: float | None = None
    #: The length of a leg.
    seconds: float = math.inf
    #: Whether a finished job may be wanted again, for more sweeps.
    keeps_checkpoints: bool = False
    raw: RawRequest = NO_RAW_DATA
    pattern: Any = None


class Task(NamedTuple):
    place: Place
    kernel: type[Kernel]
    traits: Traits
    goal: PointGoal
    options: ScanOptions
    #: The results that the place has had. One that replaces them gets this as its number.
    runs: int = 0


class JobResult(NamedTuple):
    #: The result's number. A run that was lengthened keeps its own.
    run: int
    #: One for each temperature.
    records: list[PointData]
    checkpoint: dict[str, Any] | None


def run_job(
    source: Any, task: Task, checkpoint: dict[str, Any] | None = None
) -> JobResult | Paused:
    """Run one leg. `source` makes the model, or is the model whose disorder is to be redrawn."""
    began = time.monotonic()
    model: Any = source if isinstance(source, Problem) else source()
    if model is source and task.place.realization:
        model = model.realization(task.place.realization)
    job = _ScanJob(model, task)
    if checkpoint and not job.restore(checkpoint):
        warn("a point starts again, as another version of its kernel or of anneal saved its chains")
    ready = time.monotonic()  # A leg that was shorter than its own start would hardly advance.
    deadline = ready + max(task.options.seconds, ready - began)
    while not (records := job.advance()):
        if time.monotonic() >= deadline:
            return Paused(job.export())
    return JobResult(job.run, records, job.export() if task.options.keeps_checkpoints else None)


def _streams(seed: int, place: Place, count: int) -> Streams:
    """A point's random numbers depend on nothing else in the scan, which can thus be extended."""
    where = [place.temperatures[0]] + ([] if place.field is None else [place.field])
    words = np.array(where, "<f8").view("<u4").tolist()
    return streams(seed, count, place.size, place.realization, *words)


class _ScanJob:
    def __init__(self, model: Problem, task: Task) -> None:
        self.task, self.goal, self.run = task, task.goal, task.runs
        simulation = Simulation(
            model, task.kernel, task.place.temperatures, task.traits, task.options.pattern
        )
        simulation.start(_streams(task.options.seed, task.place, simulation.replicas + 1))
        self.simulation, self.sampler = simulation, simulation.sampler
        self.thin = simulation.stride * simulation.sites
        #: The autocorrelation times that each chain must span.
        self.times = max(SETTLED_TIMES, _TOTAL_TIMES / simulation.chains)
        #: The limit on the warm-up's sweeps, in the call that ended it.
        self.most_warm_up = self.goal.most_warm_up
        self.warm_up = self._new_warm_up()
        #: The latest energies, indexed [temperature, chain, draw], which give tallies their origin.
        self.energies = np.zeros((len(task.place.temperatures), simulation.chains, 0))
        #: The latest try: a tally for each temperature, the sweeps asked of it and those before it.
        self.tallies: list[Tally] = []
        self.asked = self.discarded = 0

    def advance(self) -> list[PointData] | None:
        """Do a short piece of work, and return the results if none is left."""
        if not self.warm_up.is_done:
            self.warm_up.advance()
            self.most_warm_up = self.goal.most_warm_up
        elif not self.tallies or self._is_too_long():
            self._try(self.goal.first_try)
        elif draws := self.tallies[0].draws_due:
            readings = self._read(draws, self.thin, self.tallies[0].stops_due)
            each = zip(self.tallies, readings, self.simulation.states(), strict=True)
            for tally, values, states in each:
                tally.add(values, states, self.task.options.observables)
        else:
            records = list(map(self._record, self.tallies, self.simulation.states()))
            return None if self._go_further(records) else records
        return None

    def _new_warm_up(self) -> WarmUp:
        simulation, most = self.simulation, self.goal.most_warm_up * self.simulation.sites
        columns = sorted(set(map(simulation.columns.index, simulation.slow_columns)))

        def watch(draws: int, thin: int) -> dict[int, Floats]:
            return dict(
                enumerate(np.concatenate(simulation.folded(self._read(draws, thin))[:, columns]))
            )

        tuning, pilot = min(_TUNING_DRAWS * self.thin, most // 4), _PILOT_DRAWS * self.thin
        return WarmUp(self.sampler, watch, tuning=tuning, pilot=pilot, most=most, thin=self.thin)

    def _read(self, draws: int, thin: int, stops: Sequence[int] = ()) -> Floats:
        """After each of the draws in `stops`, counted from 1, the tallies keep the states."""
        parts = []
        for made, stop in itertools.pairwise(sorted({0, *stops, draws})):
            parts.append(self.simulation.read(stop - made, thin))
            if stop in stops:
                for tally, states in zip(self.tallies, self.simulation.states(), strict=True):
                    tally.raw.add_states(states)
        self.simulation.verify()
        readings = np.concatenate(parts, axis=3) if len(parts) > 1 else parts[0]
        if not np.isfinite(readings).all():
            raise InputError("the energy or the order parameter is not finite")
        latest = readings[:, 0, :, -_DRAWS_TO_CENTRE:]
        self.energies = np.concatenate([self.energies, latest], 2)[..., -_DRAWS_TO_CENTRE:].copy()
        return readings

    def _is_too_long(self) -> bool:
        """The call that began this try may have allowed more sweeps than the present one."""
        return self.asked > self.goal.most and self.tallies[0].draws_due > 0

    def _try(self, sweeps: int) -> None:
        """Begin to measure afresh. All sweeps so far become part of the warm-up."""
        simulation, sample = self.simulation, self.energies
        if not sample.size:  # There was no room for a pilot.
            sample = simulation.by_temperature(self.sampler.energies()) / simulation.sites
        self.tallies = [
            Tally(simulation, temperature, sweeps, energies, self.task.options.raw)
            for temperature, energies in zip(simulation.temperatures, sample, strict=True)
        ]
        self.run, self.asked = self.task.runs, sweeps
        self.discarded = self.sampler.steps // simulation.sites
        self.sampler.reset_counts()

    def _go_further(self, records: list[PointData]) -> bool:
        """Set up more sweeps, or return False if the try that has ended will do."""
        goal, made = self.goal, self.tallies[0].sweeps
        slowest = max(record["values"]["autocorrelation_time"][0] for record in records)
        to_equilibrate = 2 * made if self.sampler.doubt() else self.times * slowest
        to_equilibrate = min(to_equilibrate, MOST_GROWTH * goal.default, goal.most)
        wanted = max(goal.sweeps_for(records), to_equilibrate)
        is_warm = self.discarded >= _WARM_TIMES * slowest
        if made >= wanted:
            # A warm-up that an earlier call cut short is made up for, by this try's own sweeps.
            was_cut = self.task.runs or self.most_warm_up < goal.most_warm_up
            if is_warm or not was_cut or self.discarded >= made:
                return False
            sweeps = min(self.asked, goal.most)
        elif wanted == goal.fewest:
            sweeps = goal.fewest
        else:
            sweeps = min(max(2 * self.asked, math.ceil(1.2 * wanted)), goal.most)
        # A run that stopped as soon as it looked good would be biased, so only a run that was
        # asked for, or that has been a result, is made longer.
        if is_warm and (self.run < self.task.runs or wanted == goal.fewest):
            for tally in self.tallies:
                tally.lengthen(sweeps)
            self.asked = sweeps
        else:
            self._try(sweeps)
        return True

    def _record(self, tally: Tally, states: Any) -> PointData:
        record = tally.record(states)
        tau = record["values"]["autocorrelation_time"][0]
        doubts = list(filter(None, [self.sampler.doubt(), self._doubt(tally.sweeps, tau)]))
        return record | {"warm_up": self.discarded, "doubts": doubts}

    def _doubt(self, sweeps: int, tau: float) -> str | None:
        if sweeps < self.times * tau:
            return f"the run spans {sweeps / tau:.0f} autocorrelation times, not {self.times:.0f}"
        if self.discarded < _WARM_TIMES * tau:
            return f"the warm-up spans under {_WARM_TIMES} autocorrelation times"
        return None

    def export(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "chains": self.sampler.export(),
            "warm_up": self.warm_up.export(),
            "tallies": [tally.export() for tally in self.tallies],
            **{name: getattr(self, name) for name in _SAVED},
        }

    def restore(self, data: dict[str, Any]) -> bool:
        """Return False, with nothing changed, if the job can't go on from this `export`."""
        if data["version"] != VERSION or not self.sampler.restore(data["chains"]):
            return False
        for name in _SAVED:
            setattr(self, name, data[name])
        self.warm_up.restore(data["warm_up"])
        self.tallies = [Tally.restored(self.simulation, one) for one in data["tallies"]]
        return True
