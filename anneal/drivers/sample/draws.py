"""Keeps the draws of `sample`, in memory and for a checkpoint."""

import itertools
import math
import sys
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from anneal import contract
from anneal.drivers.sample.coordinates import coordinates
from anneal.drivers.sample.packing import pack, unpack
from anneal.errors import InputError
from anneal.problem import Problem
from anneal.sampling import Readings
from anneal.states import state_size

MOST_BYTES = 4 * 2**30
#: Chains in different wells show in a part of the draws as well as in all.
_MOST_POSITIONS = 3000
#: States are packed for a checkpoint in blocks of at most this size, and a full block only once.
_DRAWS_A_BLOCK, _BYTES_A_BLOCK = 1024, 2**22


def _bytes_of(state: Any) -> int:
    is_array = isinstance(state, np.ndarray)
    return 120 + state.nbytes if is_array else sys.getsizeof(state) + 8 * state_size(state)


def require_room(state: Any, count: int, observables: int, keep_states: bool) -> None:
    """Refuse a run of `count` draws that would not fit in `MOST_BYTES`."""
    size = 8 * (1 + observables) + (_bytes_of(state) if keep_states else 0)
    if count * size > MOST_BYTES:
        way_out = ", or pass observables with keep_states=False" if keep_states else ""
        raise InputError(
            f"{count:,} draws would take {count * size / 2**30:,.1f} GiB, and the limit is "
            f"{MOST_BYTES // 2**30}; ask for fewer{way_out}"
        )


class Draws:
    """What was seen at each draw. The first `count` draws are whole at any moment."""

    def __init__(
        self, problem: Problem, model: Any, chains: int, room: int, keep_states: bool
    ) -> None:
        """`model` is any state of the problem."""
        self.problem, self._model, self.count = problem, model, 0
        self._series: Readings = defaultdict(lambda: np.empty((chains, room)))
        #: Indexed [draw][chain].
        self._states: list[Sequence[Any]] | None = [] if keep_states else None
        #: They hold the states of the first `_packed` draws.
        self._blocks: list[Any] = []
        self._packed = 0
        self._block_length = min(_DRAWS_A_BLOCK, 1 + _BYTES_A_BLOCK // (chains * _bytes_of(model)))
        #: The coordinates at every `_stride` draws, which doubles whenever they fill their room.
        self._stride, shape = 1, (chains, min(room, _MOST_POSITIONS))
        self._positions: Readings = defaultdict(lambda: np.full(shape, math.nan))

    def add(self, draw: Mapping[str, Sequence[float]], states: Sequence[Any]) -> None:
        for name in self._keep_only(draw):
            self._series[name][:, self.count] = draw[name]
        while self.count >= self._stride * _MOST_POSITIONS:
            self._place({name: x[:, ::2] for name, x in self._positions.items()}, 2 * self._stride)
        if self.count % self._stride == 0:
            for name, values in coordinates(states).items():
                self._positions[name][:, self.count // self._stride] = values
        if self._states is not None:
            self._states.append(states)
        self.count += 1

    def _place(self, positions: Readings, stride: int) -> None:
        """Fill new arrays, since an export may hold views of the old."""
        self._stride = stride
        self._positions.clear()
        for name, values in positions.items():
            self._positions[name][:, : values.shape[1]] = values

    def add_batch(self, readings: Readings) -> None:
        end = self.count + readings["energy"].shape[1]
        for name in self._keep_only(readings):
            self._series[name][:, self.count : end] = readings[name]
        self.count = end

    def _keep_only(self, names: Collection[str]) -> Collection[str]:
        """Drop the series that would have a gap, and return the names of the others."""
        if not self.count:
            return names
        for name in self._series.keys() - names:
            del self._series[name]
        return self._series

    def series(self, count: int) -> Readings:
        return {name: values[:, :count] for name, values in self._series.items()}

    def positions(self, count: int) -> Readings:
        """Return the coordinates at some of the draws, with NaN where a state had none."""
        kept = math.ceil(count / self._stride)
        if kept < min(count, _MOST_POSITIONS / 4):  # The start of a long run has too few to judge.
            return {}
        return {name: values[:, :kept] for name, values in self._positions.items()}

    def states(self, count: int) -> list[list[Any]] | None:
        if self._states is None:
            return None
        return [list(chain) for chain in zip(*self._states[:count], strict=True)]

    def export(self) -> dict[str, Any]:
        """Draws never change once they are made, so views of them will do."""
        states = self._states or []
        while (end := self._packed + self._block_length) <= len(states):
            block = self._pack(states[self._packed : end])
            self._blocks, self._packed = [*self._blocks, block], end
        return {
            "count": self.count,
            "series": self.series(self.count),
            "stride": self._stride,
            "positions": self.positions(self.count),
            "states": [*self._blocks, self._pack(states[self._packed :])],
        }

    def _pack(self, draws: list[Sequence[Any]]) -> Any:
        return pack([[contract.to_data(self.problem, state) for state in draw] for draw in draws])

    def restore(self, data: dict[str, Any]) -> None:
        if data["count"]:
            self.add_batch(data["series"])
        self._place(data["positions"], data["stride"])
        if self._states is not None:
            self._blocks, self._packed, model = data["states"], self.count, self._model
            draws = itertools.chain.from_iterable(map(unpack, self._blocks))
            self._states = [[contract.from_data(self.problem, x, model) for x in d] for d in draws]
