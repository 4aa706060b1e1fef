"""The kernel interface: all that a driver knows of a problem."""

import contextlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anneal.native import Rng, Streams, inline
from anneal.states import copy_state, state_size

Floats = NDArray[np.float64]


class Plan(NamedTuple):
    """What a kernel would do with a budget. The user's own choices come first."""

    replicas: int = 1
    method: str = "annealing"
    stages: int | None = None
    schedule: Callable[[Any], float] | None = None


class Summary(NamedTuple):
    """What the replicas did since the last summary."""

    energy: float
    spread: float
    acceptance: float
    acceptance_by_move: tuple[float, ...]
    #: The share of uphill proposals that were accepted, or NaN if the kernel doesn't count them.
    uphill_acceptance: float = math.nan


@inline
def observe(moments: Floats, energy: float) -> None:
    """Add an energy to one replica's row of `Kernel.moments`."""
    if moments[0] == 0:
        moments[1] = energy  # Sums are taken from here, so that a large constant can't swamp them.
    offset = energy - moments[1]
    moments[0] += 1
    moments[2] += offset
    moments[3] += offset * offset


class Kernel(ABC):
    """Replicas of one problem, each with its own random numbers.

    A subclass sets `energies` and `best_energies` when it is built, and keeps the arrays below up
    to date. Replicas are grouped into blocks of `lanes`, which threads advance independently.
    """

    #: At a fixed temperature the replicas sample exp(−E/T). `sample` refuses other kernels.
    boltzmann: ClassVar[bool]
    #: The subclass's own attributes that a run changes. `export` saves them with those below.
    saved: ClassVar[tuple[str, ...]] = ()

    #: An exception in `advance` leaves the best states whole, so a result may still use them.
    best_survives_errors: ClassVar[bool] = False

    #: It runs as machine code, which a result reports.
    compiled: bool = True
    lanes: int = 1
    move_names: tuple[str, ...] = ("move",)

    def __init__(self, problem: Any, streams: Streams, starts: Sequence[Any] | None = None) -> None:
        """`starts` has a valid state for each replica. Without it the kernel makes its own."""
        self.problem = problem
        self.replicas = len(streams)
        self.streams = streams.copy()
        self.energies = np.full(self.replicas, math.inf)
        #: The lowest that each replica has been. Only the lowest of each block need be true.
        self.best_energies = np.full(self.replicas, math.inf)
        self.best_is_feasible = np.ones(self.replicas, np.bool_)
        self.proposed = np.zeros((self.replicas, len(self.move_names)), np.int64)
        self.accepted = np.zeros_like(self.proposed)
        #: Filled by `observe`, every step or every sweep. If left empty, `energies` stands in.
        self.moments = np.zeros((self.replicas, 4))
        self._executor: Executor | None = None
        self._workers = 1
        #: The block that first reached `stop_at`, or -1.
        self.winner = -1
        #: Asked once there is a winner. If it returns a lower `stop_at`, the replicas go on.
        self.revise_stop: Callable[[], float] = lambda: math.inf
        self._is_warm = False

    @classmethod
    def sweep_size(cls, problem: Any) -> int:
        """Return the number of steps that touch each part of a state about once."""
        size = getattr(problem, "sweep_size", None)
        return max(1, state_size(problem.initial_state(Rng(0))) if size is None else int(size))

    @classmethod
    def default_steps(cls, problem: Any) -> int:
        """Return the budget of a run that was given none. It depends on the problem alone."""
        sweep = cls.sweep_size(problem)
        return max(200_000, 100 * sweep, min(1000 * sweep, 20_000_000))

    @classmethod
    def plan(cls, problem: Any, steps: int | None, time_limit: float | None, workers: int) -> Plan:
        """Choose how to spend a budget. If `steps` is given, `workers` must play no part."""
        return Plan(replicas=1 if steps is not None else workers)

    def end_points(self) -> tuple[float, float] | None:
        """Return a hot and a cold temperature, or None to have them found by trial moves."""
        return None

    @abstractmethod
    def advance_block(self, block: slice, temperatures: Floats, steps: int, stop_at: float) -> int:
        """Move each replica in `block` by `steps`, at its entry of `temperatures` (0 to inf).

        Stop early once a feasible best energy in the block is at most `stop_at`, and return the
        steps that each made. Two calls must leave exactly what one call for their sum would,
        so a kernel that sweeps remembers where in the sweep it is.
        """

    @abstractmethod
    def state(self, replica: int) -> Any:
        """Return a copy of a replica's current state."""

    @abstractmethod
    def best_state(self, replica: int) -> Any:
        """Return a copy of the state behind `best_energies[replica]`, the lowest of its block."""

    @abstractmethod
    def copy_replicas(self, sources: NDArray[np.intp]) -> None:
        """Give replica r the state and energy of `sources[r]`. Generators and bests stay put."""

    def evaluate(self, state: Any) -> float:
        """Return a fresh count of a state's energy."""
        return self.problem.energy(state)

    def confirm(self, state: Any, feasible: bool) -> float:
        """Return the energy to report for a state, which the kernel took to be `feasible`."""
        return self.evaluate(state)

    def recounted_best(self, replica: int) -> tuple[Any, float]:
        """Return a replica's best state and the energy to report for it."""
        state = self.best_state(replica)
        return state, self.confirm(state, bool(self.best_is_feasible[replica]))

    def end_stage(self, temperature: float, acceptance: float) -> None:  # noqa: B027
        """Adapt between stages. When sampling, this is called only in the warm-up."""

    def verify(self) -> None:  # noqa: B027
        """Recount running energies that could have drifted, and raise if they were wrong."""

    def polish(self) -> None:  # noqa: B027
        """Improve the best states once `solve` has spent its budget. Twice must equal once."""

    @contextlib.contextmanager
    def spread_over(self, workers: int) -> Iterator[None]:
        """Advance blocks side by side for as long as the `with` block lasts."""
        if workers == 1 or self.replicas <= self.lanes:
            yield
            return
        self._workers = workers
        with ThreadPoolExecutor(workers - 1) as self._executor:
            try:
                yield
            finally:
                self._executor, self._workers = None, 1

    def starting_states(self, starts: Sequence[Any] | None) -> list[Any]:
        """Return copies of `starts`, or draw each replica's start from its own stream."""
        if starts is not None:
            return [copy_state(start) for start in starts]
        rng, states = Rng(self.streams[0]), []
        for stream in self.streams:
            rng.stream = stream
            # A problem may hand out the same stored object every time.
            states.append(copy_state(self.problem.initial_state(rng)))
            stream[:] = rng.stream
        return states

    def advance(self, temperatures: Floats | float, steps: int, stop_at: float = -math.inf) -> int:
        """Move every replica by `steps`, or until one reaches `stop_at`. Return the steps made."""
        each = np.empty(self.replicas)
        each[:] = temperatures
        blocks = [
            slice(first, min(first + self.lanes, self.replicas))
            for first in range(0, self.replicas, self.lanes)
        ]
        made = self.advance_blocks(blocks, each, steps, stop_at)
        while self.has_reached(stop_at):
            # The first block to arrive wins. How far the others ran on depends on the clock.
            arrival, self.winner = min(
                (count, index)
                for index, count in enumerate(made)
                if self.has_reached(stop_at, blocks[index])
            )
            if (revised := self.revise_stop()) >= stop_at:
                return arrival
            stop_at, self.winner = revised, -1
            for index, block in enumerate(blocks):
                if left := steps - made[index]:
                    made[index] += self.advance_block(block, each, left, stop_at)
        return steps

    def advance_blocks(
        self, blocks: list[slice], temperatures: Floats, steps: int, stop_at: float
    ) -> list[int]:
        """Call `advance_block` for each, on as many threads as the kernel is spread over."""

        def work(share: list[slice]) -> list[int]:
            return [self.advance_block(block, temperatures, steps, stop_at) for block in share]

        # The first call may compile, which only the calling thread's clock would leave out.
        was_warm, self._is_warm = self._is_warm, True
        if not (self._executor and was_warm):
            return work(blocks)
        size = self.blocks_a_thread
        mine, *others = (blocks[first : first + size] for first in range(0, len(blocks), size))
        elsewhere = [self._executor.submit(work, share) for share in others]
        return work(mine) + [count for future in elsewhere for count in future.result()]

    @property
    def blocks_a_thread(self) -> int:
        """Each thread takes this many consecutive blocks."""
        return math.ceil(math.ceil(self.replicas / self.lanes) / self._workers)

    @property
    def contenders(self) -> slice:
        """The replicas that a result may speak of: all, or the winner's block once there is one."""
        first = max(self.winner, 0) * self.lanes
        return slice(first, self.replicas if self.winner < 0 else first + self.lanes)

    def has_reached(self, energy: float, block: slice = slice(None)) -> bool:
        if energy == -math.inf:
            return False
        return bool(((self.best_energies[block] <= energy) & self.best_is_feasible[block]).any())

    def best_replica(self) -> int:
        """Return the replica that holds the best state: feasible if any is, then lowest."""
        among = self.contenders
        order = np.lexsort((self.best_energies[among], ~self.best_is_feasible[among]))
        return among.start + int(order[0])

    def lowest_replica(self) -> int:
        """Return the replica whose current energy is lowest."""
        return self.contenders.start + int(self.energies[self.contenders].argmin())

    def summarise(self) -> Summary:
        """Return the mean energy, its spread and the acceptance, and start counting afresh."""
        among = self.contenders
        count, origin, total, squares = self.moments[among].T
        with np.errstate(all="ignore"):  # A forbidden start has an infinite energy.
            if count.all():
                shift = total / count
                means, within = origin + shift, (squares / count - shift * shift).sum() / len(count)
            else:
                means, within = self.energies[among], 0.0
            mean = float(means.sum()) / len(means)
            variance = float(within + np.square(means - mean).sum() / len(means))
        accepted = self.accepted[among].sum(axis=0).tolist()
        proposed = self.proposed[among].sum(axis=0).tolist()
        self.moments[:], self.accepted[:], self.proposed[:] = 0, 0, 0
        return Summary(
            math.inf if math.isnan(mean) else mean,
            math.sqrt(variance) if 0 < variance < math.inf else 0.0,
            sum(accepted) / max(1, sum(proposed)),
            tuple(a / p if p else math.nan for a, p in zip(accepted, proposed, strict=True)),
        )

    def export(self) -> dict[str, Any]:
        """Return a copy of everything that a run changes, generators included."""
        return {name: copy_state(getattr(self, name)) for name in _SAVED + self.saved}

    def restore(self, data: dict[str, Any]) -> None:
        """Take up an `export` of a kernel with the same problem and number of replicas."""
        for name in _SAVED + self.saved:
            current = getattr(self, name)
            if isinstance(current, np.ndarray):
                current[...] = data[name]  # In place, which keeps alignment and views.
            else:
                setattr(self, name, copy_state(data[name]))


_SAVED = (
    "streams",
    "energies",
    "best_energies",
    "best_is_feasible",
    "proposed",
    "accepted",
    "moments",
    "winner",
)
