"""What every spin kernel shares: replicas packed into bits, and their bookkeeping."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from anneal.kernels import Floats, Kernel
from anneal.native import Streams, jit
from anneal.native.vectors import LANES, aligned, lane_streams
from problems.ising.kernels.bits import (
    copy_lanes,
    lane_bits,
    pack,
    pack_strips,
    random_bits,
    strip_bits,
    unpacked,
)
from problems.ising.kernels.loop import LaneBlock, Updater, sweeper
from problems.ising.kernels.rows import fill_fields
from problems.ising.model import SpinModel, stencil_of
from problems.ising.stencil import State

#: Takes a block's index, a number of steps and a running energy to pause at. It makes at least one
#: step, and returns the steps and the flips.
LaneMove = Callable[[int, int, float], tuple[int, int]]

_compiled = functools.cache(jit)


class SpinKernel(Kernel):
    """Single flips by an updater. A step updates one site in every replica.

    A block keeps one best state, under its first replica, and looks for it as a sweep ends. If the
    updater works on strips, each replica is a block.
    """

    problem: SpinModel
    boltzmann = False
    lanes = LANES
    move_names = ("flip",)
    saved: ClassVar[tuple[str, ...]] = (
        "spins",
        "generators",
        "settled",
        "changes",
        "bests",
        "records",
        "clocks",
        "fields",
    )
    #: The energy that ends the run. It is kept, since a best may be found between moves too.
    _stop_at = -math.inf

    def __init__(
        self, problem: SpinModel, streams: Streams, starts: Sequence[State] | None, updater: Updater
    ) -> None:
        self.lanes = 1 if updater.strip else LANES
        super().__init__(problem, streams)
        self.updater, self.stencil = updater, stencil_of(problem)
        size, count = self.stencil.size, len(self.block_slices)
        self.spins = np.zeros((count, updater.strip or size), np.uint64)
        for words, among in zip(self.spins, self.block_slices, strict=True):
            states = random_bits(self.streams[among], size) if starts is None else starts[among]
            self._pack(states, words)
        each_lanes = self.streams.repeat(LANES // self.lanes, axis=0)
        self.generators = lane_streams(each_lanes, updater.word_type)
        self.settled, self.bond_sums, self.spin_sums = aligned(np.zeros((3, count * LANES)))
        self.changes = aligned(np.zeros(count * LANES, updater.total_type))
        self.bests = np.zeros(self.spins.shape, np.uint64 if updater.strip else np.int8)
        self.records = np.full(count, math.inf)
        # An odd number of cache lines a lane, or one site's fields would compete for a place.
        width = 0 if updater.field_type is None else (math.ceil(size / 64) | 1) * 64
        self.fields = aligned(np.zeros((self.replicas, width), updater.field_type))
        #: The steps that each block has made.
        self.clocks = np.zeros(count, np.int64)
        self.blocks = [self._block(index) for index in range(count)]
        self._count_afresh()

    @classmethod
    def sweep_size(cls, problem: SpinModel) -> int:
        """The loops sweep over every site, whatever `sweep_size` a subclass has."""
        return max(stencil_of(problem).size, 1)

    def _block(self, index: int) -> LaneBlock:
        among, lanes = self.block_slices[index], slice(index * LANES, (index + 1) * LANES)
        return LaneBlock(
            self.spins[index],
            self.stencil.size,
            self.generators[index],
            self.settled[lanes],
            self.changes[lanes],
            self.bests[index],
            self.records[index : index + 1],
            self.bond_sums[lanes],
            self.spin_sums[lanes],
            self.streams[among],
            self.energies[among],
            self.moments[among],
            self.fields[among],
        )

    # Moving.

    def advance_block(self, block: slice, temperatures: Floats, steps: int, stop_at: float) -> int:
        move = functools.partial(self.sweep, in_lanes(temperatures[block]))
        return self.drive(move, block, steps, stop_at)

    def drive(self, move: LaneMove, block: slice, steps: int, stop_at: float) -> int:
        """Advance a block by `move`, and keep its counts and its best energy."""
        index, made, self._stop_at = block.start // self.lanes, 0, stop_at
        while made < steps and self.best_energies[block.start] > stop_at and self.spins.size:
            record = self.records[index]
            count, flips = move(index, steps - made, self._pause_at(index, stop_at))
            made += count
            self.clocks[index] += count
            self.proposed[block] += count
            self.accepted[block.start] += flips  # By block, since only the sum is reported.
            if self.records[index] != record:
                self._publish_record(index)
        return made if self.best_energies[block.start] <= stop_at else steps

    def _pause_at(self, index: int, stop_at: float) -> float:
        """A loop pauses for any energy that might be low enough, and a true count decides."""
        return stop_at + self.updater.error

    def sweep(
        self, temperatures: Floats, index: int, steps: int, stop_at: float
    ) -> tuple[int, int]:
        """With a temperature for every lane, this is a `LaneMove`."""
        loop = sweeper(self.updater.update, self.updater.recount)
        return loop(*self._arguments(temperatures, index), steps, stop_at, None, None, 1)

    def _arguments(self, temperatures: Floats, index: int) -> tuple[Any, ...]:
        """Return the first four of a loop's arguments."""
        with np.errstate(over="ignore", divide="ignore"):
            heat = self.updater.heat(temperatures)
        return self.updater.terms, self.blocks[index], heat, self.clocks[index]

    # States.

    def _pack(self, states: Any, words: np.ndarray) -> None:
        if self.updater.strip:
            pack_strips(states[0], words)
        else:
            pack(states, words)

    def _in_strips(self, words: np.ndarray) -> State:
        return self.stencil.from_bits(strip_bits(words, self.stencil.size))

    def state(self, replica: int) -> State:
        index, lane = divmod(int(replica), self.lanes)
        if self.updater.strip:
            return self._in_strips(self.spins[index])
        return self.stencil.from_bits(lane_bits(self.spins[index], lane))

    def get_states(self) -> Any:
        """Return every replica's state as a row."""
        if self.updater.strip:
            return np.array(super().get_states())
        return self.stencil.from_bits(unpacked(self.spins, self.replicas))

    def best_state(self, replica: int) -> State:
        best = self.bests[replica // self.lanes]
        return self._in_strips(best) if self.updater.strip else self.stencil.from_bits(best)

    def set_states(self, states: Sequence[State]) -> None:
        states = self.checked_states(states)
        for words, among in zip(self.spins, self.block_slices, strict=True):
            self._pack(states[among], words)
        self._count_afresh()

    def copy_replicas(self, sources: NDArray[np.intp]) -> None:
        if self.updater.strip:
            self.spins[:] = self.spins[sources]
            self._count_afresh()
            return
        copy_lanes(self.spins.copy(), self.spins, np.ascontiguousarray(sources, np.intp))
        sums = self.settled, self.changes, self.bond_sums, self.spin_sums
        for values in (*sums, self.energies, self.fields):
            values[: self.replicas] = values[sources]

    @classmethod
    def from_format_1(cls, problem: Any, data: dict[str, Any]) -> tuple[list[State], list[State]]:
        """Format 1 had the same words, and best states as bits or as spins."""
        states = stencil_of(problem).from_bits(unpacked(data["spins"], len(data["streams"])))
        return list(states), list(stencil_of(problem).from_bits(data["bests"] == 1))

    # Energies.

    def verify(self) -> None:
        """Clear away the drift of float64 sums, and see if half a sweep has found a best."""
        if self.updater.drifts:
            self.records[:] = self._recounted_records()
        self._recount(is_stale=self.updater.drifts)

    def _count_afresh(self) -> None:
        for block in self.blocks if self.fields.size else ():
            fill_fields(self.updater.terms, block.spins, block.fields)
        self._recount(is_stale=True)

    def _recount(self, is_stale: bool) -> None:
        for index, block in enumerate(self.blocks):
            if is_stale:
                _compiled(self.updater.recount)(self.updater.terms, block)
                block.energies[:] = block.settled[: len(block.energies)]
            leader = int(block.energies.argmin())
            if block.energies[leader] < block.record[0]:
                block.record[0] = block.energies[leader]
                words = block.spins
                block.best[:] = words if self.updater.strip else lane_bits(words, leader)
                self._publish_record(index)

    def _recounted_records(self) -> Floats:
        return self.best_energies[:: self.lanes]

    @property
    def _has_inexact_records(self) -> bool:
        return self.updater.drifts

    def _publish_record(self, index: int) -> None:
        """Count the best state afresh if its running energy drifts, or if it may end the run."""
        first, record = index * self.lanes, self.records[index]
        recounts = self._has_inexact_records or record <= self._stop_at + self.updater.error
        self.best_energies[first] = self.recounted_best(first)[1] if recounts else record


def in_lanes(temperatures: Floats) -> Floats:
    """Return a block's temperatures, with zeros for the lanes that are not in use."""
    each = np.zeros(LANES)
    each[: len(temperatures)] = temperatures
    return each
