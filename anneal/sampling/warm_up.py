"""The warm-up, which holds all that adapts. A chain that adapted to its draws would be biased."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from anneal import statistics
from anneal.kernels import Floats
from anneal.sampling.chains import Chains

#: A run is believed if each chain spans this many autocorrelation times.
SETTLED_TIMES = 20
_MOST_STAGES = 60
#: A stage must be long enough for its acceptance to mean something.
_FEWEST_STEPS_A_STAGE = 16
_MOST_PILOT_DRAWS = 200
#: In machine code, over all blocks of replicas. Plain Python takes a pilot one draw at a time.
_STEPS_A_PIECE = 2**20
_SAVED = ("time", "is_done", "_stage", "_pilot", "_is_settled")


class WarmUp:
    """Tunes the moves in stages, and then runs pilots of doubling length until the chains settle.

    Between two calls of `advance`, it can be saved together with its chains.

    Args:
        chains: They have made no step yet.
        watch: `watch(draws, thin)` reads the chains, and returns by name the series that must
            settle. A pilot is read in pieces, whose lengths never depend on the clock. A series
            that some piece lacks is left out.
        tuning: The steps of all stages together.
        pilot: The steps of the first pilot.
        most: The steps of the whole warm-up, if the chains don't settle sooner.
        thin: The fewest steps between two readings.
        hottest: If it is given, the first half of the stages cools from here.
        fewest: The steps of the whole warm-up, however soon the chains settle.
    """

    def __init__(
        self,
        chains: Chains,
        watch: Callable[[int, int], Mapping[Any, Floats]],
        *,
        tuning: int,
        pilot: int,
        most: int,
        thin: int,
        hottest: float | None = None,
        fewest: int = 0,
    ) -> None:
        self._chains, self._watch, self._hottest = chains, watch, hottest
        self._most, self._fewest, self._thin = most, fewest, thin
        self._tuning = tuning - tuning % chains.unit
        self._stages = min(_MOST_STAGES, math.ceil(self._tuning / max(thin, _FEWEST_STEPS_A_STAGE)))
        #: The autocorrelation time, in steps, of the slowest series that was watched. It is a lower
        #: bound if the chains never settled, and 0 if there was no room for a pilot.
        self.time = 0.0
        self.is_done = self._is_settled = False
        self._stage, self._pilot = 0, pilot
        #: Of the pilot that is under way: the draws of each piece, and what was read.
        self._pieces: list[tuple[int, dict[Any, Floats]]] = []

    @property
    def is_tuning(self) -> bool:
        return self._stage < self._stages

    def advance(self) -> None:
        """Do a short piece of work. Nothing depends on where the pauses fall."""
        chains = self._chains
        if self.is_tuning:
            self._tune()
        elif self._is_settled:
            self.is_done = chains.approach(self._fewest)
        elif self._pieces or self._thin <= self._pilot <= self._most - chains.steps:
            self._run_pilot()
        else:
            self.is_done = chains.approach(self._most)

    def finish(self) -> None:
        while not self.is_done:
            self.advance()

    def _tune(self) -> None:
        heat, hottest = 0.0, self._hottest or 1.0
        if self._hottest:  # The first few stay hot, which parts chains that started together.
            heat = min(max(1.25 * (1 - 2 * self._stage / self._stages), 0.0), 1.0)
        if self._chains.approach(self._tuning * (self._stage + 1) // self._stages, heat, hottest):
            self._chains.adapt(heat, hottest)
            self._stage += 1

    def _run_pilot(self) -> None:
        chains, kernel = self._chains, self._chains.kernel
        if not self._pieces:
            if self.time:  # The chains have changed since the moves were fitted to them.
                chains.adapt()
            chains.reset_counts()
        gap = self._thin * math.ceil(self._pilot / self._thin / _MOST_PILOT_DRAWS)
        left = self._pilot // gap - sum(draws for draws, _ in self._pieces)
        room = _STEPS_A_PIECE // (gap * len(kernel.block_slices)) if kernel.compiled else 0
        draws = (left - 1) % max(room, 1) + 1
        self._pieces.append((draws, dict(self._watch(draws, gap))))
        if draws >= left:
            self.time = gap * max(map(_autocorrelation_time, self._watched()))
            kernel.verify()
            self._is_settled = self._pilot >= SETTLED_TIMES * self.time and not chains.doubt()
            self._pilot, self._pieces = 2 * self._pilot, []

    def _watched(self) -> list[Floats]:
        pieces = [piece for _, piece in self._pieces]
        names = [name for name in pieces[0] if all(name in piece for piece in pieces)]
        return [np.concatenate([piece[name] for piece in pieces], axis=1) for name in names]

    def export(self) -> dict[str, Any]:
        """Return how far it has come, as plain data. The chains are exported apart."""
        return {"pieces": list(self._pieces), **{name: getattr(self, name) for name in _SAVED}}

    def restore(self, data: dict[str, Any]) -> None:
        """Take up an `export` of a warm-up that was built with the same arguments."""
        self._pieces = list(data["pieces"])
        for name in _SAVED:
            setattr(self, name, data[name])


def _autocorrelation_time(series: Floats) -> float:
    """A chain that is still in a forbidden state has not settled at all."""
    if not np.isfinite(series).all():
        return series.shape[1]
    # Sums round by the layout in memory, which a file doesn't keep.
    return statistics.autocorrelation_time(np.ascontiguousarray(series))
