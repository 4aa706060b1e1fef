"""A user's own problem: beside simanneal, and beside a hand-written loop, and in short runs."""

import functools
import math
import random
import signal
import statistics
import time
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

import anneal
from anneal.spaces import Subset
from benchmarks.common import Table, spread, timed
from examples.queens import Board, Queens, change
from problems import Ising

N, HOT, COLD = 100, 2.5, 0.1


@anneal.compiled
class EndlessQueens(Queens):
    lower_bound = None


class PlainQueens(anneal.Problem):
    """The same methods in the interpreter, on lists, which it indexes faster than arrays."""

    n = sweep_size = N
    propose, delta, apply = Queens.propose, Queens.delta, Queens.apply

    def initial_state(self, rng: anneal.Rng) -> Board:
        return Board(*(part.tolist() for part in Queens(N).initial_state(rng)))

    def energy(self, board: Board) -> int:
        return sum(count * (count - 1) // 2 for count in board.rising + board.falling)


def _simanneal(steps: int, seed: int) -> None:
    from simanneal import Annealer

    class Peer(Annealer):
        """One flat list, so that its fastest way to copy a state applies."""

        copy_strategy, Tmax, Tmin, updates = "slice", HOT, COLD, 0

        def move(self) -> int:
            state, i, j = self.state, random.randrange(N), random.randrange(N)
            if i == j:
                return 0
            a, b = state[i], state[j]
            rising = N + i + a, N + j + b, N + i + b, N + j + a
            falling = 4 * N + i - a, 4 * N + j - b, 4 * N + i - b, 4 * N + j - a
            delta = change(state, *rising) + change(state, *falling)
            state[i], state[j] = b, a
            for old, other_old, new, other_new in (rising, falling):
                state[old] -= 1
                state[other_old] -= 1
                state[new] += 1
                state[other_new] += 1
            return delta

        def energy(self) -> int:
            return sum(count * (count - 1) // 2 for count in self.state[N:])

    random.seed(seed)
    handler = signal.getsignal(signal.SIGINT)
    peer = Peer(np.concatenate(Queens(N).initial_state(anneal.Rng(seed))).tolist())
    signal.signal(signal.SIGINT, handler)
    peer.steps = steps
    peer.anneal()


_change = numba.njit(change, inline="always")


@numba.njit
def _hand_written(column: Any, rising: Any, falling: Any, steps: int, seed: int) -> int:
    """No bounds checks, no trace and no best state, and an inlined xorshift generator."""
    x, energy, n = np.uint64(2 * seed + 88172645463325253), 0, len(column)
    for stage in range(200):
        temperature = HOT * (COLD / HOT) ** (stage / 199)
        for _ in range(steps // 200):
            x ^= x << np.uint64(13)
            x ^= x >> np.uint64(7)
            x ^= x << np.uint64(17)
            i = np.int64(x & np.uint64(0xFFFFF)) * n >> 20
            j = np.int64(x >> np.uint64(20) & np.uint64(0xFFFFF)) * n >> 20
            if i == j:
                continue
            a, b = column[i], column[j]
            delta = _change(rising, i + a, j + b, i + b, j + a)
            delta += _change(falling, n + i - a, n + j - b, n + i - b, n + j - a)
            if delta <= 0 or (x >> np.uint64(40)) * 2.0**-24 < math.exp(-delta / temperature):
                for row, old, new in ((i, a, b), (j, b, a)):
                    column[row] = new
                    rising[row + old] -= 1
                    rising[row + new] += 1
                    falling[n + row - old] -= 1
                    falling[n + row - new] += 1
                energy += delta
    return energy


def _ours(problem: anneal.Problem) -> Callable[[int, int], Any]:
    schedule = anneal.schedules.Geometric(HOT, COLD)
    return lambda steps, seed: anneal.solve(problem, schedule, steps=steps, seed=seed)


def queens(seeds: int) -> Table:
    def by_hand(steps: int, seed: int) -> int:
        return _hand_written(*Queens(N).initial_state(anneal.Rng(seed)), steps, seed)

    runners = {
        "simanneal": (_simanneal, 500_000),
        "anneal, plain Python": (_ours(PlainQueens()), 500_000),
        "anneal, compiled": (_ours(EndlessQueens(N)), 50_000_000),
        "hand-written Numba": (by_hand, 50_000_000),
    }
    times: dict[str, list[float]] = {name: [] for name in runners}
    for seed in range(seeds):
        for name, (run, steps) in runners.items():
            times[name].append(timed(lambda: run(steps, seed))[1] / steps * 1e9)  # noqa: B023
    peer, plain, compiled, hand = (statistics.median(times[name]) for name in runners)
    ratios = [
        "",
        f"{peer / plain:.2f} × simanneal's speed",
        f"{peer / compiled:.0f} × simanneal's speed",
        f"ours takes {compiled / hand:.2f} × as long",
    ]
    return Table(
        "100 queens",
        "The problem of `examples/queens.py`, with the same constant-time delta and the same "
        f"geometric cooling from {HOT} to {COLD} everywhere. The hand-written loop has no bounds "
        "checks, keeps no best state, and takes one xorshift word a step.",
        ["Code", "ns a step", "Ratio"],
        [[name, spread(times[name], ",.1f"), r] for name, r in zip(runners, ratios, strict=True)],
    )


@anneal.compiled
class Knapsack(anneal.Problem):
    def __init__(self, items: int) -> None:
        self.worth, weights = np.random.default_rng(0).integers(1, 100, (2, items))
        self.capacity, self.space = weights.sum() // 3, Subset(items)
        self.load = self.space.totals(weights[None])

    @anneal.cost(each="cell")
    def loss(self, is_taken: int, item: int) -> int:
        return -self.worth[item] * is_taken

    @anneal.constraint(each="load")
    def overload(self, load: int, _: int) -> int:
        return load - self.capacity


class TunedKnapsack(Knapsack):
    def tune(self, temperature: float, acceptance: float) -> None:
        self.width = temperature


def _cubic_glass(side: int) -> Ising:
    sites = np.arange(side**3).reshape(side, side, side)
    ends = np.concatenate([np.roll(sites, 1, axis).ravel() for axis in range(3)])
    signs = np.random.default_rng(0).choice([-1, 1], len(ends))
    return Ising.from_edges(zip([*range(side**3)] * 3, ends.tolist(), signs.tolist(), strict=True))


def short_runs(seeds: int) -> Table:
    glass, textbook = _cubic_glass(5), {"kernel": "metropolis", "steps": 300 * 125}
    cases: dict[str, tuple[anneal.Problem, dict[str, Any]]] = {
        "125 spins, 300 sweeps of the textbook kernel": (glass, textbook),
        'The same, `method="annealing"`': (glass, {**textbook, "method": "annealing"}),
        'The same, `schedule="linear"`': (glass, {**textbook, "schedule": "linear"}),
        'The same, `method="auto"`': (glass, {**textbook, "method": "auto"}),
        "125 spins, 1,000 sweeps of 64 lanes": (glass, {"steps": 64 * 1000 * 125}),
        "A knapsack of 60 items by rules, 100 steps": (Knapsack(60), {"steps": 100}),
        "The same, 10,000 steps": (Knapsack(60), {"steps": 10_000}),
        "The same, with a `tune`": (TunedKnapsack(60), {"steps": 10_000}),
    }
    rows = []
    for name, (problem, options) in cases.items():
        run, times = functools.partial(anneal.solve, problem, **options), []
        stages = len(run(seed=0).trace)
        for seed in range(10 * seeds):
            began = time.perf_counter()  # The comparison of machine code with Python counts too.
            run(seed=seed)
            times.append(1000 * (time.perf_counter() - began))
        rows.append([name, stages, spread(times, ".1f")])
    return Table(
        "Short runs",
        "The whole of a call to `solve`, once the code is compiled, over "
        f"{10 * seeds} seeds. The spins are a ±J glass on a 5 × 5 × 5 lattice. `compare` runs each "
        "schedule as the third row does, but calibrates only once for all its runs.",
        ["Run", "Stages", "Milliseconds"],
        rows,
    )


TABLES = [queens, short_runs]
