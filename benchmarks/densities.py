"""`density_of_states` against exact values."""

import itertools
import math

import numpy as np
from scipy import optimize, signal

import anneal
from benchmarks.common import Table, spread, timed
from examples.potts import Potts
from problems import TSP
from problems.ising import lab

WORKERS, SECONDS = 2, 58
TEMPERATURES = (1.5, 2.0, 2.2, 2 / math.log(1 + math.sqrt(2)), 2.4, 2.6, 3.0, 4.0)
#: The states of the 4 x 4 torus at each level up to 0. Those above mirror them.
LOWER_HALF = (2, 32, 64, 424, 1728, 6688, 13568, 20524)
TORUS = np.log([*LOWER_HALF, *LOWER_HALF[-2::-1]])
WANNIER = 0.323066
RUNS = 100


def square_lattices(seeds: int) -> Table:
    """The large lattice has one seed, whatever `seeds` is."""
    rows = []
    for size, time_limit in ((4, None), (16, None), (32, SECONDS)):
        model, found = lab.LatticeIsing("square", size), []
        for seed in range(1 if size == 32 else seeds):
            density, seconds = _run(model, time_limit=time_limit, seed=seed)
            values, errors, exact = density.log_g, density.errors, TORUS
            if size > 4:
                values, errors = np.array([density.at(t)["log_z"] for t in TEMPERATURES]).T
                exact = np.array([_log_z(size, t) for t in TEMPERATURES])
            found.append((seconds, errors.max(), (abs(values - exact) / errors).max()))
        times, errors, misses = zip(*found, strict=True)
        what = "ln g at 15 levels" if size == 4 else "ln Z at 8 temperatures"
        figures = spread(times, ".1f"), spread(errors, ".3f"), spread(misses, ".1f")
        rows.append([f"{size} x {size}", what, *figures])
    method = (
        f"The Ising model on a torus, on {WORKERS} workers. ln Z is that of the whole lattice, "
        "from T = 1.5 to 4, against Kaufman's formula. The largest lattice has one run of "
        f"{SECONDS} s, and the others {seeds} seeds with no budget. The targets are errors under "
        "0.05, and misses under 4 errors."
    )
    header = ["Lattice", "Quantity", "Seconds", "Largest error", "Largest miss, in errors"]
    return Table("Density of states: square lattices", method, header, rows)


def triangular_entropy(seeds: int) -> Table:
    sizes, rows, measured = (6, 9, 12, 15, 18), [], []
    for size in sizes:
        model = lab.LatticeIsing("triangular", size, coupling=-1)
        density, _ = _run(model, steps=size**2 * 2_000_000, seed=0)
        measured.append(entropy := density.at(0, per=size**2)["entropy"])
        rows.append([f"{size} x {size}", entropy])
    values, errors = np.array(measured).T
    # The smallest lattice shows the next order, so it is left out.
    line, covariance = np.polyfit(
        1 / np.square(sizes[1:]), values[1:], 1, w=1 / errors[1:], cov="unscaled"
    )
    rows.append(["Extrapolated in 1/N", lab.Measurement(line[1], math.sqrt(covariance[1, 1]))])
    rows.append(["Exact (Wannier)", WANNIER])
    method = (
        "The entropy of the triangular antiferromagnet's ground states, for each site, from two "
        "million sweeps of each lattice. The line goes through the sizes from 9 up. The target is "
        "to come within 0.001."
    )
    return Table("Density of states: frustration", method, ["Lattice", "Entropy"], rows)


def potts(seeds: int) -> Table:
    exact, rows = 1 / math.log(1 + math.sqrt(10)), []
    for seed in range(seeds):
        density, seconds = _run(Potts(16, 10), seed=seed)
        found = optimize.minimize_scalar(
            lambda t, density=density: -density.at(t)["specific_heat"].value, bounds=(0.6, 0.8)
        ).x
        shares, _ = density.distribution(found)
        smooth = np.convolve(shares, np.ones(8) / 8, "same")  # The lowest levels alternate.
        peaks, _ = signal.find_peaks(smooth, prominence=smooth.max() / 5)
        where = " and ".join(f"{energy / 256:.2f}" for energy in density.energies[peaks])
        rows.append([seed, f"{seconds:.1f}", where, f"{found:.5f}", f"{found / exact - 1:+.2%}"])
    method = (
        "The Potts model with 10 colours on a 16 x 16 torus, from `examples/potts.py`, with no "
        f"budget. Tc is where the specific heat peaks, and is {exact:.5f} on an infinite lattice. "
        "The targets are two peaks in P(E) there, and Tc within 1%."
    )
    header = ["Seed", "Seconds", "Peaks of P(E), per site", "Tc", "Off by"]
    return Table("Density of states: a first-order transition", method, header, rows)


def coverage(seeds: int) -> Table:
    """The study has `RUNS` seeds whatever `seeds` is, since a share needs so many."""
    tsp = TSP.random(8, seed=0)
    lengths = np.array([tsp.energy(np.array(tour)) for tour in itertools.permutations(range(8))])
    levels = np.array([-32, *range(-24, 25, 4), 32])
    cases = [
        ("4 x 4 Ising, by level, T = 2.5", lab.LatticeIsing("square", 4), levels, TORUS, 2.5),
        ("8 cities, in bins, T = 0.2", tsp, lengths, np.zeros(len(lengths)), 0.2),
    ]
    rows = []
    for name, problem, energies, log_g, temperature in cases:
        runs = [anneal.density_of_states(problem, steps=1e6, seed=seed) for seed in range(RUNS)]
        exact = thermodynamics(energies, log_g, temperature)
        misses = {
            key: [abs((m := run.at(temperature)[key]).value - value) / m.error for run in runs]
            for key, value in exact.items()
        }
        misses["log_g"] = np.concatenate([_misses_of_log_g(r, energies, log_g) for r in runs])
        rows.append([name, *(f"{np.mean(np.less(each, 1)):.0%}" for each in misses.values())])
    method = (
        f"The share of {RUNS} seeds, each of a million steps, in which one error covers the exact "
        "value. For ln g it is over all levels or bins. The target is 58% to 85%."
    )
    header = ["Case", "ln Z", "Free energy", "Energy", "Entropy", "Specific heat", "ln g"]
    return Table("Density of states: error bars", method, header, rows)


def _run(problem: anneal.Problem, **options: object) -> tuple[anneal.DensityOfStates, float]:
    return timed(lambda: anneal.density_of_states(problem, workers=WORKERS, **options))


def _log_z(size: int, temperature: float) -> float:
    return size**2 * lab.exact.square_torus(size, temperature)["ln_z"]


def thermodynamics(energies: np.ndarray, log_g: np.ndarray, temperature: float) -> dict:
    log_z = np.logaddexp.reduce(logs := log_g - energies / temperature)
    mean = (shares := np.exp(logs - log_z)) @ energies
    return {
        "log_z": log_z,
        "free_energy": -temperature * log_z,
        "energy": mean,
        "entropy": log_z + mean / temperature,
        "specific_heat": shares @ (energies - mean) ** 2 / temperature**2,
    }


def _misses_of_log_g(
    run: anneal.DensityOfStates, energies: np.ndarray, log_g: np.ndarray
) -> np.ndarray:
    counts = np.exp(log_g)
    if run.edges is not None:
        counts, _ = np.histogram(energies.round(9).clip(run.edges[0]), run.edges, weights=counts)
    seen = (counts > 0) & np.isfinite(run.errors)
    return abs(run.log_g[seen] - np.log(counts[seen])) / run.errors[seen]


TABLES = [square_lattices, triangular_entropy, potts, coverage]
