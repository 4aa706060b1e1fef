"""The jobs that a scan's folder still lacks, and the extra sweeps that Tc's precision needs."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from anneal import InputError
from anneal.jobs import Finished, Jobs, ResultFolder
from problems.ising.lab.measuring.simulation import Simulation
from problems.ising.lab.scanning.family import Family
from problems.ising.lab.scanning.goal import PointGoal
from problems.ising.lab.scanning.job import ScanOptions, Task
from problems.ising.lab.scanning.points import PointData, describe
from problems.ising.lab.scanning.result import Scan
from problems.ising.lab.scanning.stored import Place, latest, results_in

#: The factors by which one round lengthens a point. Tc is found anew after each, as it may move.
_LEAST_GROWTH, _MOST_GROWTH = 1.5, 4


class Agenda:
    """`simulations` has one that is like all the others of its size."""

    def __init__(
        self,
        folder: ResultFolder,
        family: Family,
        simulations: Mapping[int, Simulation],
        options: ScanOptions,
    ) -> None:
        self._folder, self._family, self._simulations = folder, family, simulations
        self._options, self._precision = options, options.precision
        # The plan is in the folder, since a round that was cut short would else be planned anew.
        precision, rows = folder.notes.get("plan", (None, []))
        #: Sweeps by field, size and temperature.
        self._plan = {tuple(row[:3]): row[3] for row in rows if precision == self._precision}

    def jobs(self) -> Jobs:
        """Return what is missing or too short, the largest first, to keep every core busy."""
        stored = results_in(self._folder)
        tasks = {}
        for place in self._places(stored):
            simulation, results = self._simulations[place.size], stored.get(place, {})
            goal = self._goal(place)
            if not (results and goal.is_met_by(latest(results))):
                runs = max(results, default=-1) + 1
                kernel, traits = simulation.kernel, simulation.traits
                tasks[place] = Task(place, kernel, traits, goal, self._options, runs)
        return _Jobs(tasks, self._family, self._folder)

    def _places(self, stored: Mapping[Place, Any]) -> Iterator[Place]:
        groups = defaultdict(list)
        for field, size, number, temperatures in stored:
            groups[field, size, number].append(temperatures)
        for field, size in self._family.models:
            simulation = self._simulations[size]
            wanted = set(simulation.temperatures)
            for number in range(self._family.realizations):
                known = groups[field, size, number]
                missing = tuple(sorted(wanted.difference(*known)))
                new = [missing] if simulation.is_tempered else [(t,) for t in missing]
                for group in (*known, *new):
                    place = Place(field, size, number, group)
                    if wanted.intersection(group) or self._planned(place):
                        yield place

    def _planned(self, place: Place) -> int:
        each = (self._plan.get((place.field, place.size, t), 0) for t in place.temperatures)
        return max(each, default=0)

    def _goal(self, place: Place) -> PointGoal:
        default = self._simulations[place.size].default_sweeps
        return PointGoal(self._options.sweeps, self._precision, default, self._planned(place))

    def further_jobs(self, whole: Scan) -> Jobs:
        """Lengthen the points that Tc rests on, if it is less precise than was asked."""
        if not self._precision or self._family.is_random:  # Only realizations help an average.
            return {}
        before = dict(self._plan)
        for scan in whole.by_field():
            if not scan.transition or scan.transition.statistical_error <= self._precision:
                continue
            # No sweeps at these sizes would make up for another, which only its own call can build.
            field = scan.points[0].field
            if any((field, size) not in self._family.models for size in scan.transition.sizes):
                continue
            shortfall = scan.transition.statistical_error / self._precision
            growth = min(max(1.2 * shortfall**2, _LEAST_GROWTH), _MOST_GROWTH)
            low, high = scan.transition.window
            for point in scan.points:
                if low <= point.temperature <= high:
                    where = point.field, point.size, point.temperature
                    self._plan[where] = math.ceil(growth * point.sweeps)
        if self._plan == before or not (jobs := self.jobs()):
            return {}
        rows = [[*where, sweeps] for where, sweeps in self._plan.items()]
        self._folder.notes["plan"] = self._precision, rows
        self._folder.record({})
        return jobs

    def take(self, finished: Finished) -> dict[int, list[PointData]]:
        """Return what the folder is to hold at a finished job's place."""
        place, result = finished.key, finished.value
        if finished.error is not None:
            where = describe(place.size, place.temperatures[0], place.field)
            error = InputError(f"the point of {where} failed: {finished.error}")
            error.add_note(finished.traceback)
            raise error
        if result.checkpoint:  # It goes first, since the result can be made from it again.
            self._folder.save_checkpoint(place, result.checkpoint)
        seed = self._family.seed_of(place.size, place.realization)
        label = {"field": place.field, "realization": place.realization, "seed": seed}
        records = [record | label for record in result.records]
        return {**self._folder.get(place, {}), result.run: records}


class _Jobs(Mapping[Place, Any]):
    """Reads a job's latest checkpoint as the job is sent off."""

    def __init__(self, tasks: Mapping[Place, Task], family: Family, folder: ResultFolder) -> None:
        self._tasks, self._family, self._folder = tasks, family, folder

    def __getitem__(self, place: Place) -> tuple[Any, ...]:
        return self._family.source(place), self._tasks[place], self._folder.checkpoint(place)

    def __iter__(self) -> Iterator[Place]:
        return iter(self._tasks)

    def __len__(self) -> int:
        return len(self._tasks)
