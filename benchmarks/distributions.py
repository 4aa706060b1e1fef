"""A scan's distributions: a first-order transition, honest errors, and false alarms."""

import functools
import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

import anneal
from anneal.kernels import Floats
from benchmarks.common import Table, timed
from examples.potts import Potts
from problems.ising import lab

RUNS = 100
POTTS_TC = 1 / math.log(1 + math.sqrt(10))


def _scan(model: Any, **options: Any) -> lab.Scan:
    with warnings.catch_warnings(action="ignore", category=anneal.AnnealWarning):
        return lab.scan(model, **options)


def potts(seeds: int) -> Table:
    ten = functools.partial(Potts, q=10)
    options = {"sizes": [16], "temperatures": [0.704, 0.71], "sweeps": 600_000, "workers": 2}
    rows = []
    for seed in range(seeds):
        scan, seconds = timed(functools.partial(_scan, ten, seed=seed, **options))
        found = [scan.equal_weight_temperature(16, ratio) for ratio in (1, 10)]
        cells = [cell for t in found for cell in (t, f"{t.value / POTTS_TC - 1:+.2%}")]
        peaked = sum(point.has_two_peaks for point in scan.points)
        rows.append([seed, f"{peaked} of 2", *cells, f"{seconds:.0f}"])
    method = (
        "The Potts model of `examples/potts.py` with q = 10 and L = 16, at T = 0.704 and 0.71, "
        f"for 600,000 sweeps on two cores. The exact Tc is {POTTS_TC:.5f}, and the target is 1%."
    )
    header = ["Seed", "Points with two peaks", "T of equal weights", "From Tc"]
    header += ["T of weights 10 : 1", "From Tc", "Seconds"]
    return Table("Ising lab: a first-order transition", method, header, rows)


@anneal.compiled
class TwoHumps(anneal.Problem):
    """A state is an energy. The proposal ratio stands in for the number of states that have it."""

    sweep_size = 1

    def __init__(self) -> None:
        self.levels = levels = np.arange(100)
        self.log_g = levels + np.logaddexp(-((levels - 25) ** 2) / 150, -((levels - 65) ** 2) / 200)

    def initial_state(self, rng: anneal.Rng) -> Any:
        return rng.integers(0, 100, 1)

    def propose(self, state: Any, rng: anneal.Rng) -> Any:
        return (state[0] + rng.integers(-10, 11)) % 100

    def delta(self, state: Any, level: int) -> Any:
        return level - state[0]

    def log_proposal_ratio(self, state: Any, level: int) -> Any:
        return self.log_g[level] - self.log_g[state[0]]

    def apply(self, state: Any, level: int) -> None:
        state[0] = level

    def energy(self, state: Any) -> Any:
        return state[0]

    def equal_weight_temperature(self) -> float:
        """A parabola through its three lowest levels places the dip."""

        def excess(temperature: float) -> float:
            weights = softmax(self.log_g - self.levels / temperature)
            dip = 30 + int(weights[30:60].argmin())
            left, middle, right = weights[dip - 1 : dip + 2]
            share = 0.5 + (left - right) / (2 * (left - 2 * middle + right))
            return weights[:dip].sum() + share * middle - 0.5

        return float(brentq(excess, 0.95, 1.05))


def _enumerated(model: lab.LatticeIsing, temperature: float) -> dict[str, tuple[Floats, Floats]]:
    """Return each quantity's value and probability in every state, or in every pair of states."""
    sites = model.lattice.sites
    spins = 1 - 2 * (np.arange(2**sites)[:, None] >> np.arange(sites) & 1).astype(np.int8)
    energies = np.array([model.energy(state) for state in spins])
    weights = softmax(-energies / temperature)
    found = {"energy": (energies / sites, weights), "magnetization": (spins.mean(axis=1), weights)}
    if sites < 10:
        overlaps, places = np.unique(spins @ spins.T / sites, return_inverse=True)
        found["overlap"] = overlaps, np.bincount(places.ravel(), np.outer(weights, weights).ravel())
    return found


def _covered(points: Sequence[lab.Point], name: str, values: Floats, weights: Floats) -> list[bool]:
    hits = []
    for point in points:
        found = point.distribution(name)
        exact = (abs(found.values[:, None] - values) < (found.width / 2 or 1e-9)) @ weights
        hits += (abs(found.probabilities - exact) <= found.errors)[exact > 0.01].tolist()
    return hits


def _points(model: Any, temperature: float, **options: Any) -> list[lab.Point]:
    return [
        _scan(model, temperatures=temperature, seed=s, **options).points[0] for s in range(RUNS)
    ]


def coverage(seeds: int) -> Table:
    """The study has `RUNS` seeds whatever `seeds` is, since a share needs so many."""
    magnet, glass = (
        lab.LatticeIsing("square", 4),
        lab.LatticeIsing("square", 3, disorder="gaussian"),
    )
    studies: dict[str, list[bool]] = {}
    points, exact = _points(magnet, 2.5, sweeps=256), _enumerated(magnet, 2.5)
    for name, truth in exact.items():
        studies[f"4 x 4 magnet, T = 2.5, {name}"] = _covered(points, name, *truth)
    points, exact = _points(glass, 1.5, sweeps=4096, realizations=1), _enumerated(glass, 1.5)
    for name, truth in exact.items():
        studies[f"One 3 x 3 Gaussian glass, T = 1.5, {name}"] = _covered(points, name, *truth)
    studies["Ring of 6 with ±J, T = 1, 16 realizations, energy"] = _covered_on_average()
    humps = TwoHumps()
    found = [
        _scan(humps, temperatures=1.01, sweeps=40_000, seed=seed).equal_weight_temperature(1)
        for seed in range(RUNS)
    ]
    truth = humps.equal_weight_temperature()
    studies["Two humps of 100 levels, T of equal weights"] = [abs(t - truth) <= e for t, e in found]
    method = (
        f"{RUNS} seeds against exact values. For a distribution, every level or bin counts whose "
        "probability is above 1%. One error should cover the truth in 58% to 85%."
    )
    rows = [[name, f"{len(hits):,}", f"{np.mean(hits):.0%}"] for name, hits in studies.items()]
    return Table(
        "Ising lab: errors of distributions", method, ["Case", "Estimates", "Covered"], rows
    )


def _covered_on_average() -> list[bool]:
    """Half of all rings must break an even number of bonds, and half an odd number."""
    broken = np.arange(7)
    weights = np.array([math.comb(6, k) for k in range(7)]) * np.exp(-2.0 * broken)
    weights /= 2 * np.bincount(broken % 2, weights)[broken % 2]
    rings = [lab.LatticeIsing("chain", 6, disorder="bimodal", seed=seed) for seed in range(RUNS)]
    options = {"temperatures": 1, "sweeps": 256, "realizations": 16}
    points = [_scan(ring, seed=ring.seed, **options).points[0] for ring in rings]
    return _covered(points, "energy", (2 * broken - 6) / 6, weights)


def false_alarms(seeds: int) -> Table:
    spread = np.array([0.3, 0.5, 0.7, 0.85, 1, 1.2, 1.5, 1.9, 2.1, 2.27, 2.4, 2.7, 3.2, 5])
    glassy = spread[:9:2]
    cases: list[tuple[str, dict[str, Any], list[int], Floats]] = [
        ("square", {}, [4, 6, 8, 16, 32], spread),
        ("square", {"periodic": False}, [4, 16], spread),
        ("square", {"field": 0.01}, [4, 16], spread),
        ("triangular", {}, [4, 6, 12], 1.6 * spread),
        ("cubic", {}, [3, 4, 6], 2 * spread),
        ("square", {"disorder": "gaussian"}, [4, 8], glassy),
        ("cubic", {"disorder": "bimodal"}, [3, 4], glassy),
    ]
    rows = []
    for lattice, options, sizes, temperatures in cases:
        make = functools.partial(lab.LatticeIsing, lattice, **options)
        scan = functools.partial(_scan, make, sizes=sizes, temperatures=temperatures, sweeps=2000)
        count = 8 if "disorder" in options else None
        points = [p for seed in range(seeds) for p in scan(realizations=count, seed=seed).points]
        runs = [one for point in points for one in point.realizations]
        label = ", ".join([lattice, *(f"{name}={value}" for name, value in options.items())])
        cells = ", ".join(map(str, sizes)), f"{temperatures[0]:g} to {temperatures[-1]:g}"
        rows.append([label, *cells, len(runs), sum(one.has_two_peaks for one in runs)])
    method = (
        f"Models with no first-order transition, for 2,000 sweeps and {seeds} seeds. Each "
        "realization of a glass counts as a run."
    )
    header = ["Model", "Sizes", "Temperatures", "Runs", "Said to have two peaks"]
    return Table("Ising lab: false alarms of two peaks", method, header, rows)


TABLES = [potts, coverage, false_alarms]
