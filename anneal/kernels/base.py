"""The kernel interface: replicas of a problem, and a way to move them at a temperature."""

import contextlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any, ClassVar, Generic, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from anneal import contract
from anneal.errors import InputError, ProblemError
from anneal.kernels.allowance import Allowance
from anneal.kernels.starts import checked_start
from anneal.native import Rng, Streams
from anneal.problem import ProblemT
from anneal.states import copy_state, state_size

Floats = NDArray[np.float64]
ALL = slice(0, None)

_SAVED = (
    "streams",
    "energies",
    "best_energies",
    "best_is_feasible",
    "proposed",
    "accepted",
    "moments",
)


class Summary(NamedTuple):
    """What the replicas did since the last summary."""

    energy: float
    spread: float
    acceptance: float
    acceptance_by_move: dict[str, float]
    #: The share of uphill proposals that were accepted, or NaN if the kernel doesn't count them.
    uphill_acceptance: float = math.nan


def mean_and_spread(
    count: float, origin: float, total: float, squares: float
) -> tuple[float, float]:
    """Read one replica's `moments`."""
    shift = total / count
    return _reported(origin + shift, squares / count - shift * shift)


def _reported(mean: float, variance: float) -> tuple[float, float]:
    spread = math.sqrt(variance) if 0 < variance < math.inf else 0.0
    return math.inf if math.isnan(mean) else mean, spread


def _pooled(moments: Floats, energies: Floats) -> tuple[float, float]:
    """Return the mean and the spread of all that replicas have observed, or of their energies."""
    if len(moments) == 1 and (row := moments.tolist()[0])[0]:  # NumPy is slow on a few numbers.
        return mean_and_spread(*row)
    count, origin, total, squares = moments.T
    with np.errstate(all="ignore"):  # A forbidden start has an infinite energy.
        if count.all():
            shift = total / count
            means, within = origin + shift, (squares / count - shift * shift).sum() / len(count)
        else:
            means, within = energies, 0.0
        mean = float(means.sum()) / len(means)
        return _reported(mean, float(within + np.square(means - mean).sum() / len(means)))


def totals(counts: np.ndarray) -> list[Any]:
    """Add up the replicas' rows."""
    return counts.tolist()[0] if len(counts) == 1 else counts.sum(axis=0).tolist()


class Kernel(ABC, Generic[ProblemT]):
    """Replicas of one problem, each with its own random numbers.

    A subclass sets `energies` and `best_energies` when it is built, and keeps the arrays below up
    to date. Replicas are grouped into blocks of `lanes`, which threads advance independently.
    """

    #: At a fixed temperature the replicas sample exp(−E/T). `sample` refuses other kernels.
    boltzmann: ClassVar[bool]
    #: It walks by the problem's own methods, and keeps its best states whole if one of them raises.
    textbook: ClassVar[bool] = False
    #: The subclass's own attributes that a run changes. `export` saves them with those below.
    saved: ClassVar[tuple[str, ...]] = ()
    #: Raise it when the steps or the saved attributes change. A checkpoint of another version then
    #: goes on from its states alone.
    version: ClassVar[int] = 1

    #: It runs as machine code, which a result reports.
    compiled: bool = True
    lanes: int = 1
    move_names: tuple[str, ...] = ("move",)
    #: What `measure` reads besides the energy.
    observables: tuple[str, ...] = ()

    def __init__(
        self, problem: ProblemT, streams: Streams, starts: Sequence[Any] | None = None
    ) -> None:
        """`starts` has a valid state for each replica. Without it the kernel makes its own."""
        self.problem = problem
        self._executor: Executor | None = None
        self._threads, self._is_warm = 1, False
        self._make_room(streams)

    @classmethod
    def with_allowance(
        cls, problem: ProblemT, streams: Streams, starts: Sequence[Any] | None, allowance: Allowance
    ) -> Self:
        """Build the kernel for a run. Override this to fit a costly set-up to the allowance."""
        return cls(problem, streams, starts)

    def _make_room(self, streams: Streams) -> None:
        self.replicas = count = len(streams)
        self.streams = streams.copy()
        self.energies = np.full(count, math.inf)
        #: The lowest that each replica has been. Only the lowest of each block need be true.
        self.best_energies = np.full(count, math.inf)
        self.best_is_feasible = np.ones(count, np.bool_)
        #: How broken each best state is, where the kernel can tell. It ranks those not feasible.
        self.best_violations = np.zeros(count)
        self.proposed = np.zeros((count, len(self.move_names)), np.int64)
        self.accepted = np.zeros_like(self.proposed)
        #: Filled by `observe`, every step or every sweep. If left empty, `energies` stands in.
        self.moments = np.zeros((count, 4))
        self.block_slices = [
            slice(first, min(first + self.lanes, count)) for first in range(0, count, self.lanes)
        ]

    @classmethod
    def sweep_size(cls, problem: ProblemT) -> int:
        """Return the number of steps that touch each part of a state about once."""
        size = (description := contract.Description.of(problem)).sweep_size
        return max(1, state_size(description.model_state) if size is None else int(size))

    def end_points(self) -> tuple[float, float] | None:
        """Return a hot and a cold temperature, or None to have them found by trial moves."""
        return None

    # Moving.

    @abstractmethod
    def advance_block(self, block: slice, temperatures: Floats, steps: int, stop_at: float) -> int:
        """Move each replica in `block` by `steps`, at its entry of `temperatures` (0 to inf).

        Return early once a feasible best energy in the block is at most `stop_at`, and return the
        steps that each made. Two calls must leave exactly what one call for their sum would,
        so a kernel that sweeps remembers where in the sweep it is.
        """

    def advance_blocks(self, temperatures: Floats, steps: int, stop_at: float) -> list[int]:
        return self.each_block(self.advance_block, temperatures, steps, stop_at)

    def advance(self, temperatures: Floats | float, steps: int) -> int:
        """Move every replica by `steps`, at one temperature or each at its own, and return them."""
        self.advance_blocks(np.full(self.replicas, temperatures, float), steps, -math.inf)
        return steps

    def measure(self, temperatures: Floats | float, draws: int, thin: int) -> Floats:
        """Read the energy and `observables` every `thin` steps, as [quantity, replica, draw]."""
        readings = np.empty((1, self.replicas, draws))
        for draw in range(draws):
            self.advance(temperatures, thin)
            readings[0, :, draw] = self.energies
        return readings

    def adapt(self, temperature: float, acceptance: float) -> None:  # noqa: B027
        """Fit the moves to a stage that has ended. A sampler calls this only in its warm-up."""

    @contextlib.contextmanager
    def spread_over(self, workers: int, may_outrun: bool = False) -> Iterator[None]:
        """Advance blocks side by side for as long as the `with` block lasts.

        A thread `may_outrun` its share of the steps, if the clock ends the run anyway.
        """
        if workers == 1:
            yield
            return
        with ThreadPoolExecutor(workers - 1) as self._executor:
            self._threads = workers
            try:
                yield
            finally:
                self._executor, self._threads = None, 1

    @property
    def _blocks_a_thread(self) -> int:
        return math.ceil(len(self.block_slices) / self._threads)

    def each_block(self, move: Callable[..., int], *arguments: Any) -> list[int]:
        """Call `move(block, *arguments)` for each, on the threads of `spread_over`."""
        if not self._executor:
            self._is_warm = True
            return [move(block, *arguments) for block in self.block_slices]
        return self._each_share(lambda share: [move(block, *arguments) for block in share])

    def _each_share(self, work: Callable[[list[slice]], list[int]]) -> list[int]:
        # The first call may compile, which only the calling thread's clock would leave out.
        was_warm, self._is_warm = self._is_warm, True
        blocks, size = self.block_slices, self._blocks_a_thread
        if not (self._executor and was_warm):
            return work(blocks)
        mine, *others = (blocks[first : first + size] for first in range(0, len(blocks), size))
        elsewhere = [self._executor.submit(work, share) for share in others]
        return work(mine) + [count for future in elsewhere for count in future.result()]

    # States.

    @abstractmethod
    def state(self, replica: int) -> Any:
        """Return a copy of a replica's current state."""

    @abstractmethod
    def best_state(self, replica: int) -> Any:
        """Return a copy of the state behind `best_energies[replica]`, the lowest of its block."""

    def get_states(self) -> Sequence[Any]:
        return [self.state(replica) for replica in range(self.replicas)]

    def set_states(self, states: Sequence[Any]) -> None:
        """Give each replica a copy of its entry. Generators stay put, and no best is lost."""
        raise ProblemError(f"{type(self).__name__} needs a method set_states(self, states)")

    def copy_replicas(self, sources: NDArray[np.intp]) -> None:
        """Give replica r the state of `sources[r]`."""
        self.set_states([self.state(source) for source in sources])

    def checked_states(self, states: Sequence[Any]) -> list[Any]:
        """Return copies of what `set_states` was given, since machine code would not check it."""
        if len(states) != self.replicas:
            raise InputError(f"set_states takes {self.replicas} states, not {len(states)}")
        with contract.Description.of(self.problem).shared():
            return [checked_start(self.problem, state, "a state to set") for state in states]

    def starting_states(self, starts: Sequence[Any] | None) -> list[Any]:
        """Return copies of `starts`, or draw each replica's start from its own stream."""
        return list(self._each_start(starts))

    def _each_start(self, starts: Sequence[Any] | None) -> Iterator[Any]:
        if starts is not None:
            yield from map(copy_state, starts)
            return
        rng = Rng(self.streams[0])
        for stream in self.streams:
            rng.stream = stream
            # A problem may hand out the same stored object every time.
            state = copy_state(contract.drawn_start(self.problem, rng))
            stream[:] = rng.stream
            yield state

    # Energies.

    def evaluate(self, state: Any) -> float:
        """Return a fresh count of a state's energy."""
        return contract.energy(self.problem, state)

    def violation(self, state: Any) -> float:
        """Return how broken a state is, in the unit of `best_violations`."""
        return 0.0

    def exchange_energies(self) -> Floats:
        """Return the energies by which replicas swap places or are resampled."""
        return self.energies

    def confirm(self, state: Any, feasible: bool) -> float:
        """Return the energy to report for a state, which the kernel took to be `feasible`."""
        return self.evaluate(state)

    def recounted_best(self, replica: int) -> tuple[Any, float]:
        """Return a replica's best state and the energy to report for it."""
        state = self.best_state(replica)
        return state, self.confirm(state, bool(self.best_is_feasible[replica]))

    def verify(self) -> None:  # noqa: B027
        """Recount running energies that could have drifted, and raise if they were wrong."""

    def has_reached(self, energy: float, among: slice = ALL) -> bool:
        if energy == -math.inf or min(self.best_energies[among].tolist()) > energy:
            return False  # It is asked at every slice, and NumPy is slow on a few numbers.
        return bool(((self.best_energies[among] <= energy) & self.best_is_feasible[among]).any())

    def best_replica(self, among: slice = ALL) -> int:
        """Return the replica that holds the best state: feasible or least broken, then lowest."""
        lowest = among.start + int(self.best_energies[among].argmin())
        if self.best_is_feasible[lowest] and not self.best_violations[lowest]:
            return lowest
        keys = self.best_energies, self.best_violations, ~self.best_is_feasible
        order = np.lexsort([key[among] for key in keys])
        return among.start + int(order[0])

    def summarise(self, among: slice = ALL) -> Summary:
        """Return the mean energy, its spread and the acceptance, and start counting afresh."""
        accepted, proposed = totals(self.accepted[among]), totals(self.proposed[among])
        by_move = zip(self.move_names, accepted, proposed, strict=True)
        summary = Summary(
            *_pooled(self.moments[among], self.energies[among]),
            sum(accepted) / (sum(proposed) or 1),
            {name: kept / tried if tried else math.nan for name, kept, tried in by_move},
            self._uphill_acceptance(among, accepted, proposed),
        )
        self._reset_counts()
        return summary

    def _uphill_acceptance(self, among: slice, accepted: list[int], proposed: list[int]) -> float:
        return math.nan

    def _reset_counts(self) -> None:
        self.moments.fill(0)
        self.accepted.fill(0)
        self.proposed.fill(0)

    # Saving.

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

    @classmethod
    def from_format_1(cls, problem: ProblemT, data: dict[str, Any]) -> tuple[list[Any], list[Any]]:
        """Return the replicas' states and the best states, which format 1 held only as an export.

        A kernel whose export has changed since must override this, to read the old one.
        """
        kernel = cls(problem, data["streams"], None)
        kernel.restore(data)
        return list(kernel.get_states()), [kernel.best_state(kernel.best_replica())]
