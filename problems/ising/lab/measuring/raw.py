"""The series and configurations that a scan keeps on request, evenly spaced over each run."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from anneal import InputError, Rng
from anneal.contract import to_data
from anneal.errors import whole_number
from anneal.files import NotStorable, digest
from anneal.jobs import ResultFolder
from anneal.kernels import Floats
from problems.ising.lab.measuring.simulation import Simulation
from problems.ising.lab.model import LatticeIsing
from problems.ising.lab.named_values import NamedValues

#: What Python needs for an object besides its data.
_BYTES_AN_OBJECT = 128
#: A run holds up to twice what was asked for, and then its result too.
_COPIES = 3


class RawRequest(NamedTuple):
    """How many draws of each chain to keep."""

    series: int = 0
    configurations: int = 0

    @staticmethod
    def checked(series: int, configurations: int) -> "RawRequest":
        return RawRequest(
            whole_number("series", series), whole_number("configurations", configurations)
        )

    def require_room(
        self, simulations: Iterable[Simulation], runs: int, sweeps: int | None, limit: int
    ) -> None:
        """Each simulation makes so many runs, of at most so many sweeps if that is known."""
        need = _COPIES * runs * sum(self._bytes_a_run(one, sweeps) for one in simulations)
        if need > limit:
            raise InputError(
                f"{self} would not fit in memory: they take {need / 2**30:,.1f} GiB, and the limit "
                f"is {limit // 2**30}; ask for fewer, or scan fewer points at a time"
            )

    def require_as_before(self, folder: ResultFolder) -> None:
        """What a run did not keep can't be had without running it again."""
        before = RawRequest(*folder.settings.get("raw data", ()))
        if folder.settings and before != self:
            raise InputError(
                f"{folder.path}: its points were run with {before}, and this scan asks for {self}; "
                "ask for the same, or name another folder"
            )

    def __str__(self) -> str:
        return f"series={self.series} and configurations={self.configurations}"

    def _bytes_a_run(self, simulation: Simulation, sweeps: int | None) -> int:
        most = math.ceil(sweeps / simulation.stride) if sweeps else math.inf
        state = _bytes_of(_first_state(simulation), simulation.sites) if self.configurations else 0
        reading = 8 * len(simulation.columns) * simulation.chains + _BYTES_AN_OBJECT
        states = simulation.chains * (state + _BYTES_AN_OBJECT)
        return int(min(self.series, most) * reading + min(self.configurations, most) * states)

    def require_storable(self, simulation: Simulation) -> None:
        try:
            digest(_first_state(simulation) if self.configurations else None)
        except NotStorable as reason:
            raise InputError(
                f"configurations can't be saved in a folder, as a state is not plain data "
                f"({reason}); give the problem a method state_to_data(state), or leave out output"
            ) from None


NO_RAW_DATA = RawRequest()


def _first_state(simulation: Simulation) -> Any:
    return _configuration(simulation.model, simulation.model.initial_state(Rng(0)))


def _configuration(model: Any, state: Any) -> Any:
    if isinstance(model, LatticeIsing):  # A subclass may decode a state into something else.
        return LatticeIsing.decode(model, np.array(state))
    return to_data(model, state)


def _bytes_of(state: Any, sites: int) -> int:
    return state.nbytes if isinstance(state, np.ndarray) else 32 * sites


class _EvenDraws:
    """Every `gap`-th draw. That is at least as many as are wanted, and fewer than twice as many."""

    def __init__(self, wanted: int, gap: int = 1, kept: Any = ()) -> None:
        self.wanted, self.gap, self.kept = wanted, gap, list(kept)

    def plan(self, total: int) -> None:
        """Space the draws over so many. The new gap is a multiple of the old one."""
        factor = max(total // (self.wanted * self.gap), 1) if self.wanted else 1
        self.gap, self.kept = self.gap * factor, self.kept[factor - 1 :: factor]

    def due(self, made: int, draws: int) -> range:
        """Return which of the next draws to keep, counting them from 1."""
        return range(self.gap - made % self.gap, draws + 1 if self.wanted else 0, self.gap)

    def last(self, stride: int) -> tuple[np.ndarray, list[Any]]:
        """Return the sweeps of as many draws as are wanted, and those draws."""
        sweeps = stride * self.gap * np.arange(1, len(self.kept) + 1)
        return sweeps[-self.wanted :], self.kept[-self.wanted :]


class RawData:
    """What a tally keeps of its readings and states."""

    def __init__(self, simulation: Simulation, request: RawRequest) -> None:
        self.simulation = simulation
        self._readings, self._states = map(_EvenDraws, request)

    def plan(self, total: int) -> None:
        self._readings.plan(total)
        self._states.plan(total)

    def add_readings(self, made: int, readings: Floats) -> None:
        """Take the draws that follow those that were made, indexed [column, chain, draw]."""
        due = [draw - 1 for draw in self._readings.due(made, readings.shape[2])]
        self._readings.kept += list(np.moveaxis(readings, 2, 0)[due])

    def stops(self, made: int, draws: int) -> range:
        """Return after which of the next draws `add_states` is due."""
        return self._states.due(made, draws)

    def add_states(self, states: Sequence[Any]) -> None:
        self._states.kept.append([_configuration(self.simulation.model, one) for one in states])

    def record(self) -> dict[str, Any]:
        record: dict[str, Any] = {}
        if self._readings.wanted:
            sweeps, draws = self._readings.last(self.simulation.stride)
            columns = zip(self.simulation.columns, np.stack(draws, axis=2), strict=True)
            record["series"] = sweeps, {name: rows for name, rows in columns if name != "wave"}
        if self._states.wanted:
            sweeps, draws = self._states.last(self.simulation.stride)
            record["configurations"] = sweeps, _packed(list(map(list, zip(*draws, strict=True))))
        return record

    def export(self) -> list[Any]:
        readings, states = self._readings, self._states
        return [
            (readings.wanted, readings.gap, np.array(readings.kept)),
            (states.wanted, states.gap, _packed(states.kept)),
        ]

    @classmethod
    def restored(cls, simulation: Simulation, data: list[Any]) -> "RawData":
        raw = cls(simulation, NO_RAW_DATA)
        raw._readings, raw._states = (_EvenDraws(*part) for part in data)
        return raw


def _packed(rows: list[Any]) -> Any:
    """Return rows of states as one array, if they are all arrays of one shape."""
    states = [state for row in rows for state in row]
    if all(isinstance(state, np.ndarray) for state in states):
        return np.array(rows) if len({state.shape for state in states}) == 1 else list(rows)
    return list(rows)


class TimeSeries(NamedValues[Floats]):
    """Readings by name, for one site and with their signs, each indexed [chain, draw]."""

    _noun = "series"

    def __init__(self, sweeps: np.ndarray, readings: Mapping[str, Floats]) -> None:
        #: The sweep of each draw, counted from the end of the warm-up.
        self.sweeps = sweeps
        self._values = readings

    def __repr__(self) -> str:
        chains, draws = self["energy"].shape
        return f"<series of {', '.join(self)}: {chains} chains of {draws:,} draws>"


def raw_part(records: Sequence[Mapping[str, Any]], name: str) -> tuple[np.ndarray, Any]:
    """Return the sweeps and the contents of a point's "series" or "configurations"."""
    if name not in records[0]:
        raise InputError(f"the scan kept no {name}; ask for them, as in scan(..., {name}=100)")
    if len(records) > 1:
        raise InputError(f"each realization has its own {name}, in point.realizations[i].{name}")
    return records[0][name]
