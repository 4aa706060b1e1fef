"""Spin problems beside dwave-samplers and OpenJij."""

import math
import os
import statistics
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from scipy.optimize import linear_sum_assignment

import anneal
from anneal.native.vectors import LANES
from benchmarks.common import DATA, Table, best_known, per_cent, spread, timed
from problems import MaxCut
from problems.ising.dimod import AnnealSampler
from problems.ising.graph import GraphSpinModel
from problems.ising.terms import Terms

os.environ.setdefault("OMP_NUM_THREADS", "1")  # OpenJij reads it as it is imported.


#: The peers take ten times our time, so they get fewer seeds.
MOST_PEER_SEEDS = 3


def dwave(bqm: Any, sweeps: int, reads: int, seed: int) -> tuple[np.ndarray, float]:
    """Return each read's energy, and the seconds that the annealing alone took."""
    found = SimulatedAnnealingSampler().sample(bqm, num_sweeps=sweeps, num_reads=reads, seed=seed)
    return found.record.energy, found.info["timing"]["sampling_ns"] * 1e-9


def jij(bqm: Any, sweeps: int, reads: int, seed: int) -> tuple[np.ndarray, float]:
    import openjij

    # Given a seed, it makes every read the same.
    seeded = {"seed": seed + 1} if reads == 1 else {}
    found = openjij.SASampler().sample(bqm, num_sweeps=sweeps, num_reads=reads, **seeded)
    return bqm.energies(found), float(np.sum(found.info["list_exec_times"])) * 1e-6


PEERS = {"dwave-samplers": dwave, "OpenJij": jij}


@cache
def instance(file: str) -> Any:
    """Read a published file, and compile what it needs."""
    found = anneal.read(DATA / file, **({"maximize": True} if file.endswith(".qubo") else {}))
    anneal.solve(found.problem, steps=200 * found.problem.size, seed=0)
    return found


def graph(name: str) -> GraphSpinModel:
    return instance(f"maxcut/{name}.txt").problem


def edges(model: GraphSpinModel) -> Terms:
    pairs = model.pairs
    return pairs.select(pairs.rows < pairs.columns)


def as_bqm(cut: GraphSpinModel) -> Any:
    """Return a Max-Cut problem as a dimod model with the same energies."""
    size, rows, columns, weights = edges(cut)
    quadratic = rows, columns, weights
    return dimod.BQM.from_numpy_vectors(np.zeros(size), quadratic, -weights.sum(), "SPIN")


def update_rates(seeds: int) -> Table:
    rows = []
    for name in ("G1", "G22", "G55"):
        terms = edges(graph(name))
        normal = np.random.default_rng(0).normal(size=len(terms.rows))
        gaussian = MaxCut(terms._replace(weights=normal))
        for weights, model in (("unit", graph(name)), ("Gaussian", gaussian)):
            ours, theirs, bqm = [], [], as_bqm(model)
            for seed in range(seeds):
                result = anneal.solve(model, steps=LANES * 3000 * model.size, seed=seed)
                ours.append(1e9 * result.seconds / result.steps)
                theirs.append(1e9 * dwave(bqm, 3000, 1, seed)[1] / (3000 * model.size))
            ratio = statistics.median(theirs) / statistics.median(ours)
            times = spread(ours, ".2f"), spread(theirs, ".1f")
            rows.append((name, weights, *times, f"{ratio:.0f}"))
    return Table(
        "Spin updates",
        "Nanoseconds an update over a whole anneal: 3,000 sweeps of 64 replicas in `solve`, "
        "set-up included, and 3,000 sweeps of one read in dwave-samplers, set-up left out.",
        ("Graph", "Weights", "anneal", "dwave-samplers", "Ratio"),
        rows,
    )


def cuts_in_a_second(seeds: int) -> Table:
    rows = []
    for name in ("G14", "G22", "G32", "G55", "G70"):
        model, bqm = graph(name), as_bqm(graph(name))
        cuts = [[-anneal.solve(model, time_limit=1, seed=s).best_energy for s in range(seeds)]]
        for peer in PEERS.values():
            trial = 10_000_000 // model.size
            sweeps = round(10 * trial / peer(bqm, trial, 1, 0)[1])
            cuts.append(
                [-peer(bqm, sweeps, 1, s)[0][0] for s in range(min(seeds, MOST_PEER_SEEDS))]
            )
        known = f"{best_known(f'maxcut/{name}.txt'):,.0f}"
        rows.append((name, known, *map(spread, cuts)))
    return Table(
        "Max-Cut: one second against ten",
        "The cut from `solve(time_limit=1)`, and from one read of each peer with as many sweeps "
        "as fill 10 s.",
        ("Graph", "Best known", "anneal, 1 s", *(f"{peer}, 10 s" for peer in PEERS)),
        rows,
    )


def large_graphs(seeds: int) -> Table:
    rows = []
    for name in ("G55", "G70", "G81"):
        known = best_known(f"maxcut/{name}.txt")
        solve = partial(anneal.solve, graph(name), target=-known)
        short, long = (
            [solve(time_limit=limit, seed=seed) for seed in range(count)]
            for limit, count in ((1, 3 * seeds), (60, seeds))
        )
        cuts = (spread(-result.best_energy for result in runs) for runs in (short, long))
        rows.append((name, f"{known:,.0f}", *cuts, spread((r.seconds for r in long), ".1f")))
    return Table(
        "Large sparse graphs",
        f"The cut from `solve` with a time limit of 1 s, over {3 * seeds} seeds, and of 60 s. "
        "A run stops if it meets the best known cut.",
        ("Graph", "Best known", "1 s", "60 s", "Seconds of the longer run"),
        rows,
    )


def time_to_solution(seeds: int) -> Table:
    model, bqm, optimum = graph("G1"), as_bqm(graph("G1")), -best_known("maxcut/G1.txt")

    def ours(bqm: Any, sweeps: int, runs: int, seed: int) -> tuple[np.ndarray, float]:
        steps = LANES * sweeps * model.size
        results = [anneal.solve(model, steps=steps, seed=seed + run) for run in range(runs)]
        return np.array([r.best_energy for r in results]), sum(r.seconds for r in results)

    def measure(solver: Callable[..., Any], sweeps: int, runs: int) -> tuple[float, int, float]:
        energies, seconds = solver(bqm, sweeps, runs, 0)
        share = float(np.mean(energies <= optimum))
        if share == 0:
            return math.inf, sweeps, share
        repeats = 1 if share >= 0.99 else math.log(0.01) / math.log(1 - share)
        return repeats * seconds / runs, sweeps, share

    best = {"anneal": min(measure(ours, sweeps, 60 * seeds) for sweeps in (100, 125, 160, 200))}
    for name, peer in PEERS.items():
        best[name] = min(measure(peer, n, 60_000 * seeds // n) for n in (300, 600, 1200, 2400))
    rows = [
        (name, f"{1000 * seconds:,.1f}", sweeps, f"{share:.0%}")
        for name, (seconds, sweeps, share) in best.items()
    ]
    return Table(
        "Time to the best known cut of G1",
        "TTS₉₉ is the time that repeated runs need to find the cut with a chance of 99%. Each "
        "solver is shown at the best of four run lengths. Ours is a whole `solve` call with 64 "
        "replicas. The peers' times leave out their set-up.",
        ("Solver", "TTS₉₉, ms", "Sweeps", "Runs that succeed"),
        rows,
    )


def best_known_values(seeds: int) -> Table:
    limits = {
        **dict.fromkeys(("maxcut/G1.txt", "qubo/bqp250-1.sparse", "maxcut/t3g7_5555"), 2),
        **dict.fromkeys(("qubo/bqp1000_1.qubo", "maxcut/torusg3-8.dat.gz"), 10),
        "maxcut/G14.txt": 5,
        "maxcut/G22.txt": 1,
    }
    rows = []
    for file, limit in limits.items():
        read, known = instance(file), best_known(file)
        solve = partial(anneal.solve, read.problem, time_limit=limit, target=read.objective(known))
        results = [solve(seed=seed) for seed in range(3 * seeds)]
        values = [read.objective(result.best_energy) for result in results]
        seconds = spread((result.seconds for result in results), ".2f")
        rows.append((file, limit, f"{known:,.0f}", spread(values), seconds))
    return Table(
        "Best known values of spin problems",
        f"`solve`, stopped by a time limit or the published value, over {3 * seeds} seeds.",
        ("File", "Limit, s", "Best known", "Found", "Seconds"),
        rows,
    )


def _gain_of_bare_threads(model: GraphSpinModel) -> float:
    """Return what two cores give here to two runs that never wait for each other."""
    run = partial(anneal.solve, model, steps=15 * 10**8, replicas=LANES)
    _, in_turn = timed(lambda: [run(seed=seed) for seed in range(2)])
    with ThreadPoolExecutor(2) as pool:
        return in_turn / timed(lambda: list(pool.map(lambda seed: run(seed=seed), range(2))))[1]


def two_workers(seeds: int) -> Table:
    model, gains, limits, same = graph("G22"), [], [], True
    solve = partial(anneal.solve, model, steps=3 * 10**9, replicas=2 * LANES)
    for seed in range(3 * seeds):
        one, two = (solve(seed=seed, workers=workers) for workers in (1, 2))
        gains.append(one.seconds / two.seconds)
        limits.append(_gain_of_bare_threads(model))
        same &= np.array_equal(one.best_state, two.best_state)
    return Table(
        "Two workers on G22",
        f"128 replicas and three billion steps, with one worker and with two, over {3 * seeds} "
        "seeds. Two separate runs of half the size, in two threads, show what the machine allows.",
        ("Speed-up", "Of separate runs", "Same answer"),
        [(spread(gains, ".2f"), spread(limits, ".2f"), "yes" if same else "no")],
    )


def dimod_sampler(seeds: int) -> Table:
    bqm, samplers = as_bqm(graph("G22")), (AnnealSampler(), SimulatedAnnealingSampler())
    seconds, energies = [], []
    for sampler in samplers:
        runs = [timed(partial(sampler.sample, bqm, num_reads=64, seed=s)) for s in range(seeds)]
        seconds.append([took for _, took in runs])
        energies.append([found.record.energy.mean() for found, _ in runs])
    ratio = statistics.median(seconds[1]) / statistics.median(seconds[0])
    speeds = f"{ratio:.0f}", 1
    return Table(
        "The dimod sampler on G22",
        "`sample(bqm, num_reads=64)`, conversions included.",
        ("Sampler", "Seconds", "Mean energy", "Speed"),
        [
            (type(each).__name__, spread(took, ".3f"), spread(energy, ",.1f"), speed)
            for each, took, energy, speed in zip(samplers, seconds, energies, speeds, strict=True)
        ],
    )


def _assignment(size: int, seed: int) -> tuple[Any, float]:
    """Return the cheapest assignment as a one-hot model, and its exact cost."""
    costs = np.random.default_rng(seed).integers(1, 100, (size, size))
    bqm = dimod.BQM(dict(np.ndenumerate(costs)), {}, 0, "BINARY")
    for i in range(size):
        for cells in ([(i, j) for j in range(size)], [(j, i) for j in range(size)]):
            bqm.add_linear_equality_constraint([(cell, 1) for cell in cells], 1000, -1)
    return bqm, costs[linear_sum_assignment(costs)].sum()


def one_hot_models(seeds: int) -> Table:
    samplers = (
        partial(AnnealSampler().sample, time_limit=1),
        partial(AnnealSampler().sample, num_reads=64),
        partial(SimulatedAnnealingSampler().sample, num_reads=64),
    )
    rows = []
    for size in (10, 15, 20):
        models = [_assignment(size, seed) for seed in range(seeds)]
        gaps = (
            per_cent(100 * (sample(bqm, seed=0).first.energy / least - 1) for bqm, least in models)
            for sample in samplers
        )
        rows.append((f"{size} × {size}", *gaps))
    return Table(
        "One-hot models",
        "Per cent above the cheapest assignment, on random costs from 1 to 99 with a penalty of "
        "1,000 for each row and column. Each seed has its own model.",
        ("Size", "`time_limit=1`", "`num_reads=64`", "dwave-samplers, `num_reads=64`"),
        rows,
    )


def scaling(seeds: int) -> Table:
    def set_up(size: int, seed: int) -> None:
        ends = np.random.default_rng(seed).integers(size, size=(2, 3 * size))
        anneal.solve(MaxCut(Terms(size, *ends, np.ones(3 * size))), steps=0, replicas=LANES)

    def peak_megabytes(size: int) -> float:
        tracemalloc.start()
        set_up(size, 0)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak / 1e6

    sizes, rows = (50_000, 500_000), []
    set_up(20_000, 0)
    times = [
        statistics.median(timed(partial(set_up, n, s))[1] for s in range(seeds)) for n in sizes
    ]
    costs = {"Set-up, s": times, "Peak memory, MB": map(peak_megabytes, sizes)}
    for name, (small, large) in costs.items():
        rows.append((name, f"{small:.3g}", f"{large:.3g}", f"{large / small:.1f}"))
    return Table(
        "Ten times the spins",
        "Building a random Max-Cut problem of mean degree 6, and starting 64 replicas on it.",
        ("Cost", *(f"{size:,} spins" for size in sizes), "Ratio"),
        rows,
    )


TABLES = (
    update_rates,
    cuts_in_a_second,
    large_graphs,
    time_to_solution,
    best_known_values,
    two_workers,
    dimod_sampler,
    one_hot_models,
    scaling,
)
