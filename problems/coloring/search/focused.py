"""Focused Metropolis search (Seitz, Alava and Orponen, 2005) visits only vertices in conflict."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from anneal.kernels import Allowance, Floats, Kernel, observe
from anneal.native import Streams, borrow, jit, load_rng, store_rng
from problems.coloring import tuning
from problems.coloring.construct import CutShort, first_fit
from problems.coloring.graph import Integers
from problems.coloring.search.tracked import (
    BEST_ENERGY,
    CONFLICTED,
    ENERGY,
    TrackedColoring,
    recolour,
    set_colours,
    track,
)

if TYPE_CHECKING:
    from problems.coloring.model import Coloring


class FocusedKernel(Kernel["Coloring"]):
    """A step tries all colours on one vertex, against a single draw of the Metropolis threshold.

    Since it ignores the vertices that have no conflict, it is not for sampling.
    """

    boltzmann = False
    saved = ("_earlier_bests", "_earlier_records")

    def __init__(
        self, problem: Coloring, streams: Streams, starts: Sequence[Integers] | None = None
    ) -> None:
        super().__init__(problem, streams)
        self.graph, self.k = problem.graph, problem.require_k()
        starts = starts or [problem.greedy_state] * self.replicas
        self.tracked = [track(self.graph, problem.given, start) for start in starts]
        #: Each replica's best colouring from before it was last placed, and its conflicts.
        self._earlier_bests = np.zeros((self.replicas, problem.n), np.uint32)
        self._earlier_records = np.full(self.replicas, math.inf)
        self._tallies = [np.zeros(self.k, np.int32) for _ in starts]
        for r in range(self.replicas):
            self.publish(r)

    @classmethod
    def with_allowance(
        cls,
        problem: Coloring,
        streams: Streams,
        starts: Sequence[Integers] | None,
        allowance: Allowance,
    ) -> Self:
        try:
            if not starts:  # On a large graph, no search gains as much in the time that it takes.
                problem.prepare_greedy_state(allowance.is_over)
        except CutShort as cut:
            starts = [first_fit(problem.graph, cut.partial, problem.require_k())] * len(streams)
        return cls(problem, streams, starts)

    def end_points(self) -> tuple[float, float]:
        return tuning.END_POINTS

    def advance_block(self, block: slice, temperatures: Floats, steps: int, stop_at: float) -> int:
        r = block.start
        if self.best_energies[r] <= stop_at:
            return 0
        made = _anneal(
            self.tracked[r], self.graph.offsets, self.graph.neighbours, self._tallies[r],
            self.moments[r], self.proposed[r], self.accepted[r], self.streams[r],
            float(temperatures[r]), steps, float(stop_at),
        )  # fmt: skip
        self.publish(r)
        return made

    def publish(self, r: int) -> None:
        """Bring a replica's energies up to date, after its colouring has been moved."""
        counts = self.tracked[r].counts
        self.energies[r] = counts[ENERGY]
        self.best_energies[r] = min(counts[BEST_ENERGY], self._earlier_records[r])

    def place(self, r: int, colours: Integers) -> None:
        """Put a replica on a colouring. Its tracked best is then the best since."""
        self._earlier_bests[r], self._earlier_records[r] = self.best_state(r), self.best_energies[r]
        set_colours(self.tracked[r], self.graph, self.problem.given, colours)
        self.publish(r)

    def state(self, replica: int) -> Integers:
        return self.tracked[replica].colours.astype(np.int32)

    def best_state(self, replica: int) -> Integers:
        tracked = self.tracked[replica]
        is_earlier = self._earlier_records[replica] < tracked.counts[BEST_ENERGY]
        return (self._earlier_bests[replica] if is_earlier else tracked.best).astype(np.int32)

    def set_states(self, states: Sequence[Integers]) -> None:
        for r, colours in enumerate(self.checked_states(states)):
            if not np.array_equal(colours, self.tracked[r].colours):
                self.place(r, colours)

    def export(self) -> dict[str, Any]:
        return super().export() | {"tracked": [[a.copy() for a in each] for each in self.tracked]}

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        self.tracked = [TrackedColoring(*(a.copy() for a in each)) for each in data["tracked"]]

    @classmethod
    def from_format_1(cls, problem: Coloring, data: dict[str, Any]) -> tuple[list[Any], list[Any]]:
        """Each replica had up to 43 arrays of four searches. Colourings stood at fixed places."""
        size, states, bests = len(data["walks"]) // len(data["streams"]), [], []
        for first in range(0, len(data["walks"]), size):
            arrays = data["walks"][first : first + size]
            states.append(arrays[0].astype(np.int32))
            found = [arrays[place] for place in (4, 8, 16, 30) if place < size]
            found += [family[-1] for family in arrays[40:41]]
            # One may be partial, with the colour k for a vertex that has none.
            bests += [one.astype(np.int32) for one in found if (one < problem.require_k()).all()]
        return states, bests


@jit
def _anneal(
    tracked: TrackedColoring,
    offsets: Integers,
    neighbours: Integers,
    tally: Integers,
    moments: Floats,
    proposed: Integers,
    accepted: Integers,
    stream: np.ndarray,
    temperature: float,
    steps: int,
    stop_at: float,
) -> int:
    tracked, offsets, neighbours, moments = borrow((tracked, offsets, neighbours, moments))
    rng, counts, made = load_rng(stream), tracked.counts, 0
    odds = math.exp(-1 / temperature)
    while made < steps and counts[BEST_ENERGY] > stop_at:
        made += 1
        observe(moments, counts[ENERGY])
        if counts[CONFLICTED] == 0:
            continue
        vertex = tracked.conflicted[rng.integers(counts[CONFLICTED])]
        first, last = offsets[vertex], offsets[vertex + 1]
        for arc in range(np.uint64(first), np.uint64(last)):
            tally[tracked.colours[neighbours[arc]]] += 1
        # The vertex may gain d conflicts with probability exp(−d/T).
        most, draw, chance = tracked.clashes[vertex], rng.random(), odds
        while draw < chance and most < last - first:
            most, chance = most + 1, chance * odds
        tally[tracked.colours[vertex]] = most + 1
        # The colours that pass are gathered at the front of the tally.
        passed = 0
        for colour in range(len(tally)):
            passes, tally[colour] = tally[colour] <= most, 0
            tally[passed] = colour
            passed += passes
        colour = tally[rng.integers(max(1, passed))]
        for index in range(passed + 1):
            tally[index] = 0
        if passed:
            recolour(tracked, offsets, neighbours, vertex, colour, None)
            accepted[0] += 1
    proposed[0] += made
    store_rng(rng, stream)
    return made
