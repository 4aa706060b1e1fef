"""The Ising lab against exact answers, against mcising, and its kernels against each other."""

import csv
import functools
import math
import statistics
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from anneal.native import streams
from anneal.statistics import effective_sample_size
from benchmarks.common import DATA, Table, spread, timed
from problems.ising import lab
from problems.ising.kernels import SAMPLERS
from problems.ising.lab.measuring.simulation import Simulation
from problems.ising.lab.measuring.traits import Traits
from problems.ising.lab.scanning.goal import PointGoal
from problems.ising.lab.scanning.job import ScanOptions, Task, run_job
from problems.ising.lab.scanning.stored import Place

CRITICAL = lab.exact.CRITICAL_TEMPERATURES
TC = CRITICAL["square"]
GLASS = lab.LatticeIsing("cubic", 8, disorder="bimodal")
#: By kernel: the replicas, and the sweeps of each on 64 × 64 sites.
RUNS = {
    "hybrid": (64, 1000),
    "heat-bath": (64, 12_000),
    "metropolis-lanes": (64, 12_000),
    "wolff": (4, 1500),
    "swendsen-wang": (4, 1500),
}
#: By title: the lattice, its size and options, and a temperature.
KINDS: dict[str, tuple[str, Any, dict[str, Any], float]] = {
    "Square": ("square", 64, {}, TC),
    "128 × 32": ("square", (128, 32), {}, TC),
    "Kagome": ("kagome", 36, {}, CRITICAL["kagome"]),
    "Couplings (1, 0.5)": ("square", 64, {"coupling": (1, 0.5)}, 1.641),
    "Couplings (1, 0.7)": ("square", 64, {"coupling": (1, 0.7)}, 1.911),
    "Second coupling 0.5": ("square", 64, {"second_coupling": 0.5}, 3.8),
    "Dilution 0.2": ("square", 64, {"dilution": 0.2}, 1.51),
    "Random field 1": ("square", 64, {"random_field": 1.0}, 2.0),
}
KIND_RUNS = [
    *[("heat-bath", 64), ("heat-bath", 1), ("metropolis-lanes", 64), ("metropolis-lanes", 1)],
    *[("hybrid", 64), ("swendsen-wang", 4)],
]
PEAK_MEMORY = r"""
import re, time, warnings
from problems.ising import lab
warnings.simplefilter("ignore")
began = time.perf_counter()
lab.scan("square", sizes=[4096], temperatures=[2.269], sweeps=4, seed=0)
# Unlike ru_maxrss, this peak is not inherited from the parent.
peak = re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1]
print(int(peak) * 1024 / 1e6, time.perf_counter() - began)
"""


def accuracy(seeds: int) -> Table:
    rows = [*_against_kaufman(seeds), _coverage()]
    method = (
        f"Default settings, {seeds} seeds. Deviations from Kaufman's exact values are counted in "
        "error bars."
    )
    return Table("Ising lab: accuracy", method, ["Quantity", "Found", "Exact or expected"], rows)


def _against_kaufman(seeds: int) -> list[list[object]]:
    with (DATA.parent / "reference" / "ising_square_exact.csv").open() as file:
        table = [row for row in csv.DictReader(file) if int(row["L"]) <= 64]
    sizes, temperatures = {int(r["L"]) for r in table}, sorted({float(r["T"]) for r in table})
    deviations = []
    for seed in range(seeds):
        scan = lab.scan("square", sizes=sizes, temperatures=temperatures, seed=seed)
        for row in table:
            for name in ("energy", "specific_heat"):
                value, error = scan.point(int(row["L"]), float(row["T"]))[name]
                deviations.append((value - float(row[name])) / error)
    worst, scatter = max(map(abs, deviations)), statistics.stdev(deviations)
    what = f"{len(deviations)} energies and specific heats, L up to 64"
    return [
        [f"{what}: largest deviation", f"{worst:.2f} errors", ""],
        ["Their standard deviation", f"{scatter:.2f}", "1"],
    ]


def _coverage() -> list[object]:
    true = lab.exact.square_torus(4, 2.5)["specific_heat"]
    scans = (lab.scan("square", sizes=4, temperatures=2.5, sweeps=256, seed=s) for s in range(200))
    found = [scan.points[0]["specific_heat"] for scan in scans]
    share = statistics.fmean(abs(value - true) < error for value, error in found)
    title = "Specific heat, 4 × 4, T = 2.5, 200 runs of 256 sweeps: within one error"
    return [title, f"{share:.1%}", "68%"]


def speed(seeds: int) -> Table:
    def compare(title: str, ours: Callable, theirs: Callable) -> list[object]:
        mine, peer = zip(*((ours(seed), theirs(seed)) for seed in range(seeds)), strict=True)
        ratio = statistics.median(mine) / statistics.median(peer)
        return [title, spread(mine), spread(peer), f"{ratio:.1f}"]

    rows = [
        compare(
            f"Million updates a second, L = {size}, {what}",
            functools.partial(ours, size),
            functools.partial(_peer_updates, size),
        )
        for size, what, ours in [
            (64, "heat bath, 64 replicas", functools.partial(_updates, 64)),
            (4096, "heat bath, one lattice", functools.partial(_updates, 1)),
            (256, "`evolve` at random sites", _evolved),
        ]
    ]
    rows.append(
        compare(
            "Independent samples of the magnetisation a second, L = 64",
            lambda seed: _samples("hybrid", 64, TC, seed),
            _peer_samples,
        )
    )
    for title, rate in ("the kernel alone", _glass_kernel), ("a whole scan", _glass_scan):
        title = f"Million updates a second, cubic ±J glass, L = 8, tempering: {title}"
        rows.append([title, spread(map(rate, range(seeds))), "", ""])
    megabytes, seconds = map(float, _python("-c", PEAK_MEMORY).split())
    shown = f"{megabytes:.0f} MB, {seconds:.0f} s"
    title = "A scan of 4096 × 4096, 4 sweeps after 4 of warm-up"
    rows.append([title, shown, "", ""])
    method = (
        "The square lattice at Tc, on one core. Our updates are summed over the replicas, and "
        "mcising's are Metropolis flips. `evolve` is timed with its set-up. Samples are our "
        "default kernel and the best of mcising's three, each measuring in machine code, after a "
        "warm-up. The glass's scan has 8,192 sweeps at four temperatures from 1 to 2, and its time "
        "includes every swap, reading and error bar."
    )
    header = ["Work", "anneal", "mcising", "Ratio"]
    return Table("Ising lab: speed", method, header, rows)


def _rate(model: lab.LatticeIsing, replicas: int, temperatures: Any, seed: int) -> float:
    kernel = SAMPLERS["heat-bath"](model, streams(seed, replicas))
    kernel.advance(temperatures, 2**29 // replicas)
    return 2**32 / timed(lambda: kernel.advance(temperatures, 2**32 // replicas))[1] / 1e6


def _updates(replicas: int, size: int, seed: int) -> float:
    return _rate(lab.LatticeIsing("square", size), replicas, TC, seed)


def _evolved(size: int, seed: int) -> float:
    states = lab.evolve(lab.LatticeIsing("square", size), TC, [2**26 // size**2], seed=seed)
    return 2**26 / timed(lambda: next(states))[1] / 1e6


def _glass_kernel(seed: int) -> float:
    return _rate(GLASS, 64, np.geomspace(1, 2.5, 64), seed)


def _glass_scan(seed: int) -> float:
    kernel, temperatures = SAMPLERS["heat-bath"], [1.0, 1.2, 1.5, 2.0]
    place, goal = Place(None, 8, 0, tuple(temperatures)), PointGoal(8192, None, 8192)
    task = Task(place, kernel, Traits.of(GLASS), goal, ScanOptions(seed, {}))
    run_job(GLASS, task)  # It imports SciPy.
    delivery, seconds = timed(lambda: run_job(GLASS, task))
    point = delivery.records[0]
    replicas = Simulation(GLASS, kernel, temperatures, Traits.of(GLASS)).replicas
    return (point["sweeps"] + point["warm_up"]) * point["sites"] * replicas / seconds / 1e6


def _peer(size: int, algorithm: str, seed: int):
    import mcising

    lattice, chosen = mcising.LatticeConfig(size=size), mcising.Algorithm(algorithm)
    simulation = mcising.Simulation(mcising.SimulationConfig(lattice, chosen, seed))
    simulation.sweep(max(2**23 // size**2, 4), temperature=TC)
    return simulation


def _peer_updates(size: int, seed: int) -> float:
    simulation = _peer(size, "metropolis", seed)
    return 2**26 / timed(lambda: simulation.sweep(2**26 // size**2, temperature=TC))[1] / 1e6


def _peer_samples(seed: int) -> float:
    def rate(algorithm: str, sweeps: int) -> float:
        run = _peer(64, algorithm, seed)._core.production_sweeps
        found, seconds = timed(lambda: run(sweeps, 1, temperature=TC, store_configs=False))
        return effective_sample_size(np.abs(found["magnetizations"])) / seconds

    return max(rate("metropolis", 40_000), rate("wolff", 30_000), rate("swendsen_wang", 6000))


def _samples(name: str, size: int, temperature: float, seed: int) -> float:
    """Return the independent draws of |m| in a second."""
    model, (replicas, sweeps) = lab.LatticeIsing("square", size), RUNS[name]
    kernel = SAMPLERS[name](model, streams(seed, replicas), [model.ordered_state()] * replicas)
    sweeps = sweeps if temperature == TC else sweeps // 4
    for _ in range(10):
        kernel.advance(temperature, sweeps // 40 * size**2)
        kernel.adapt(temperature, 0)
    readings, seconds = timed(
        lambda: kernel.measure(temperature, sweeps, kernel.problem.sweep_size)
    )
    return effective_sample_size(np.abs(readings[1])) / seconds


def kernels(seeds: int) -> Table:
    cases = [(size, temperature) for size in (16, 64, 128) for temperature in (2.0, TC, 2.6)]
    rates = {
        name: [[_samples(name, *case, seed) for seed in range(seeds)] for case in cases]
        for name in RUNS
    }
    rows: list[list[object]] = [
        [f"L = {size}, T = {temperature:.3g}", *(spread(rates[name][i]) for name in RUNS)]
        for i, (size, temperature) in enumerate(cases)
    ]
    costs = {name: math.fsum(1 / statistics.median(r) for r in rates[name]) for name in RUNS}
    rows.append(["One sample of each case", *(f"{1 / costs[name]:,.0f}" for name in RUNS)])
    method = (
        "Independent samples of the magnetisation a second, on the square lattice from an ordered "
        "start. A scan needs every point, so the last row says how many times a second a kernel "
        "gives one sample of all nine cases. `hybrid` is the default. Single flips are flattered "
        "at Tc on the largest lattice, where these runs are shorter than their autocorrelation "
        "time, and they can't undo stripes."
    )
    return Table("Ising lab: kernels", method, ["Case", *RUNS], rows)


def lattices(seeds: int) -> Table:
    rows: list[list[object]] = []
    for title, (name, size, options, temperature) in KINDS.items():
        model = lab.LatticeIsing(name, size, **options)
        rates = [
            [_kind_rate(model, *run, temperature, seed) for seed in range(seeds)]
            for run in KIND_RUNS
        ]
        rows.append([title, *map(spread, rates)])
    method = (
        "Million updates a second, summed over the replicas, on about 4,096 sites at a temperature "
        "near the transition, from an ordered start and on one core. A column names the kernel and "
        "its number of replicas. Couplings of 1 and 0.5 run on bits, but not those of 1 and 0.7, "
        "nor random fields."
    )
    header = ["Lattice", *(f"{name}, {replicas}" for name, replicas in KIND_RUNS)]
    return Table("Ising lab: kinds of lattice", method, header, rows)


def _kind_rate(
    model: lab.LatticeIsing, name: str, replicas: int, temperature: float, seed: int
) -> float:
    kernel = SAMPLERS[name](model, streams(seed, replicas), [model.ordered_state()] * replicas)
    kernel.advance(temperature, steps := 16 * model.sweep_size)
    while (seconds := timed(functools.partial(kernel.advance, temperature, steps))[1]) < 0.05:
        steps *= 2
    return steps * replicas / seconds / 1e6


def _python(*arguments: str) -> str:
    return subprocess.check_output(
        [sys.executable, *arguments], text=True, stderr=subprocess.DEVNULL
    )


TABLES = [accuracy, speed, kernels, lattices]
