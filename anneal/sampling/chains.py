"""Markov chains to draw from: a kernel's replicas, or chosen rungs of tempering ladders."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anneal.kernels import Floats, Kernel
from anneal.native import Rng
from anneal.search.ladder import Ladder
from anneal.search.slices import Slicer
from anneal.search.strategy import version_of

#: By name, each indexed [chain, draw].
Readings = dict[str, Floats]
#: By name, a value for each chain.
Draw = Mapping[str, ArrayLike]

#: A kernel that measures holds a reading of each sweep until it returns.
_MOST_SWEEPS_A_CALL = 1024
#: For each ladder, on average. With fewer, the cold end has seen too few fresh states.
_FEWEST_ROUND_TRIPS = 2


class Chains:
    """Independent chains at one temperature, one on each replica of a new kernel."""

    ladder: Ladder | None = None

    def __init__(self, kernel: Kernel, temperature: float) -> None:
        self.kernel, self.temperature = kernel, temperature
        #: The steps that each replica has made.
        self.steps = 0
        self.ever_moved = False
        #: A kernel that has a `measure` of its own takes the readings, at the ends of its sweeps.
        self._kernel_measures = type(kernel).measure is not Kernel.measure
        self._sweep = kernel.sweep_size(kernel.problem)
        self._slicer, self._sweep_slicer, self._piece_slicer = Slicer(), Slicer(), Slicer()

    @property
    def unit(self) -> int:
        """A `thin` is best a multiple of these steps."""
        return self._sweep if self._kernel_measures else 1

    def kernel_measures(self, thin: int) -> bool:
        """Return whether the kernel itself takes the readings at this thinning."""
        return self._kernel_measures and thin % self._sweep == 0

    def replicas(self) -> NDArray[np.intp]:
        """Return the replica that each chain is on."""
        return np.arange(self.kernel.replicas)

    def energies(self) -> Floats:
        return self.kernel.energies[self.replicas()]

    def states(self) -> Sequence[Any]:
        return self.kernel.get_states()

    def advance(self, steps: int) -> None:
        self._run(partial(self.kernel.advance, self.temperature), steps)

    def moments(self, thin: int, rng: Rng | None = None, since: int | None = None) -> Iterator[int]:
        """Yield the counts of steps at which to draw: one in each window of `thin`.

        The windows begin now, or at the count `since`. Without `rng`, the moment is a window's end.
        With it, it is random and blind to the states, so that a chain with a period can't fall into
        step with it.
        """
        unit = self._sweep if self.kernel_measures(thin) else 1
        since = self.steps if since is None else since
        for start in itertools.count(since + -since % unit, thin):
            yield start + (unit * (1 + rng.integers(thin // unit)) if rng else thin)

    def measure(self, moments: Sequence[int]) -> Readings:
        """Return the kernel's "energy" and `observables` at moments that each end a sweep."""
        self.advance(-self.steps % self._sweep)
        measure = partial(self.kernel.measure, self.temperature, thin=self._sweep)
        wanted, kept = (np.array(moments) - self.steps) // self._sweep - 1, []
        while len(wanted):
            readings = self._sweep_slicer.run(measure, min(wanted[-1] + 1, _MOST_SWEEPS_A_CALL))
            made = readings.shape[2]
            self.steps += made * self._sweep
            kept.append(readings[..., wanted[wanted < made]])
            wanted = wanted[wanted >= made] - made
        names = "energy", *self.kernel.observables
        return dict(zip(names, np.concatenate(kept, axis=2), strict=True))

    def read(self, draws: int, thin: int, look: Callable[[], Draw] | None = None) -> Readings:
        """Draw every `thin` steps: the energy or all that the kernel measures, and `look()`."""
        moments = list(itertools.islice(self.moments(thin), draws))
        if (is_measured := self.kernel_measures(thin)) and not look:
            return self.measure(moments)
        found = []
        for moment in moments:
            if is_measured:
                draw = {name: row[:, 0] for name, row in self.measure([moment]).items()}
            else:
                self.advance(moment - self.steps)
                draw = {"energy": self.energies()}
            found.append({**draw, **look()} if look else draw)
        return stacked(found)

    def approach(self, end: int, heat: float = 0.0, hottest: float = 1.0) -> bool:
        """Make a slice of the steps up to the count `end`, and return whether it is reached.

        The slices together are one `advance`. `heat` is 1 at `hottest`, and 0 at home.
        """
        left, grain = end - self.steps, self.ladder.interval if self.ladder else 1

        def move(fewest: int) -> int:
            steps = left - (left - fewest) // grain * grain  # Whole rounds of swaps are left.
            if heat:
                self._run(partial(self.kernel.advance, self._heated(heat, hottest)), steps)
            else:
                self.advance(steps)
            return steps

        if left > self._piece_slicer.room():
            self._piece_slicer.run(move, left)
        elif left > 0:  # Timing a short draw would slow it.
            move(left)
        return self.steps >= end

    def _heated(self, heat: float, hottest: float) -> Any:
        home = self.ladder.by_replica() if self.ladder else self.temperature
        return home ** (1 - heat) * hottest**heat

    def adapt(self, heat: float = 0.0, hottest: float = 1.0) -> None:
        """Fit the moves to a stage of the warm-up that has ended."""
        self.kernel.verify()
        self.kernel.adapt(self._heated(heat, hottest), self.acceptance())

    def acceptance(self) -> float:
        """Return the share of proposals accepted since the last call."""
        share = self.kernel.summarise().acceptance
        self.ever_moved |= share > 0
        return share

    def reset_counts(self) -> None:
        self.acceptance()

    def doubt(self) -> str | None:
        """Say what has gone wrong since `reset_counts` that the readings may not show."""
        return None

    def _run(self, advance: Callable[[int], int], steps: int) -> None:
        """Go in slices, since Ctrl-C can't reach into machine code."""
        end = self.steps + steps
        while self.steps < end:
            self.steps += self._slicer.run(advance, end - self.steps)

    def export(self) -> dict[str, Any]:
        """Return a copy of all that a run changes, as plain data."""
        return {
            "version": self._version(),
            "kernel": self.kernel.export(),
            "ladder": self.ladder and (self.ladder.export(), self.ladder.rng.stream),
            "counts": (self.steps, self.ever_moved),
        }

    def restore(self, data: dict[str, Any]) -> bool:
        """Take up an `export` of chains that were built alike, before any `spread_over`.

        Return False, with nothing changed, if the kernel is no longer the one that made it.
        """
        if data["version"] != self._version():
            return False
        before = self.export()
        try:
            self._take_up(data)
        except (LookupError, AttributeError, TypeError, ValueError):
            self._take_up(before)  # The kernel has changed, but has kept its version.
            return False
        return True

    def _take_up(self, data: dict[str, Any]) -> None:
        self.kernel.restore(data["kernel"])
        self.steps, self.ever_moved = data["counts"]
        if self.ladder:
            arrays, self.ladder.rng.stream = data["ladder"]
            self.ladder.restore(arrays)

    def _version(self) -> str:
        kernel, shape = self.kernel, self.ladder and self.ladder.occupants.shape
        return f"{type(kernel).__name__} {version_of(kernel)} {kernel.replicas} {shape}"


class TemperedChains(Chains):
    """Parallel tempering (Geyer, 1991; Hukushima and Nemoto, 1996).

    Each ladder gives a chain at each of the rungs `drawn`. The chains are in order of rung.
    """

    ladder: Ladder

    def __init__(self, ladder: Ladder, drawn: ArrayLike = (0,)) -> None:
        super().__init__(ladder.kernel, ladder.temperatures[0])
        self.ladder, self._drawn, self._kernel_measures = ladder, np.array(drawn), False

    def replicas(self) -> NDArray[np.intp]:
        return self.ladder.occupants.T[self._drawn].ravel()

    def states(self) -> Sequence[Any]:
        return [self.kernel.state(replica) for replica in self.replicas().tolist()]

    def advance(self, steps: int) -> None:
        if steps:
            self.ladder.swap_after(steps)
            self._run(self.ladder.advance, steps)

    def adapt(self, heat: float = 0.0, hottest: float = 1.0) -> None:
        """No one width of move suits every rung, so only the inner temperatures adapt."""
        if not (heat or self._drawn.any()):  # A rung that is drawn from must stay where it is.
            self.ladder.adapt()
        self.kernel.verify()

    def reset_counts(self) -> None:
        super().reset_counts()
        self.ladder.forget()

    def doubt(self) -> str | None:
        if (trips := self.ladder.round_trips) >= _FEWEST_ROUND_TRIPS * len(self.ladder.occupants):
            return None
        return f"replicas made only {trips} round trips of the tempering ladders"


def stacked(draws: Sequence[Draw]) -> Readings:
    """Join single draws into series. A name that some of them lack is left out."""
    names = [name for first in draws[:1] for name in first if all(name in draw for draw in draws)]
    return {name: np.array([draw[name] for draw in draws], float).T for name in names}
