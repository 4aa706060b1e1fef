"""What a scan's readings cost, and whether their error bars cover the exact values."""

import functools
import itertools
import math
import time
import warnings
from typing import Any

import numpy as np
from scipy.special import softmax

import anneal
from benchmarks.common import Table, spread
from examples.potts import Potts
from problems.ising import lab
from problems.ising.model import stencil_of

SIZES, SWEEPS = (8, 32), 4096
RUNS, REALIZATIONS = 100, 12
STRIPES = (lambda x, y: (-1) ** x, lambda x, y: (-1) ** y)


class Magnet(lab.LatticeIsing):
    def order_parameter(self, state: np.ndarray) -> float:
        return state.sum() / len(state)


class MagnetInPython(Magnet):
    def order_parameter(self, state: np.ndarray) -> float:
        return np.add.reduce(state) / len(state)  # Numba lacks `reduce`.


class PottsInPython(Potts):
    def order_parameter(self, state: np.ndarray) -> float:
        return np.add.reduce(super().order_parameter(state))


class PottsWithoutOrder(Potts):
    order_parameter = None


def speeds(seeds: int) -> Table:
    square = functools.partial(lab.LatticeIsing, "square")
    spins = {
        "Ising: magnetisation": (square, None),
        "Ising: a pattern of signs": (square, STRIPES[0]),
        "Ising: stripes, two rows": (square, STRIPES),
        "Ising: three sublattices, two rows": (
            square,
            lambda x, y: np.exp(2j * np.pi * (x + y) / 3),
        ),
        "Ising: own order parameter, compiled": (functools.partial(Magnet, "square"), None),
        "Ising: own order parameter, in Python": (
            functools.partial(MagnetInPython, "square"),
            None,
        ),
    }
    potts = {
        "Potts: no order parameter": PottsWithoutOrder,
        "Potts: compiled": Potts,
        "Potts: in Python": PottsInPython,
    }
    cases = [(name, make, 2.27, pattern) for name, (make, pattern) in spins.items()]
    cases += [(name, make, 1.0, None) for name, make in potts.items()]
    rows = [
        [name, *(_milliseconds(make(size), *rest, seeds) for size in SIZES)]
        for name, make, *rest in cases
    ]
    method = (
        f"Milliseconds of processor time for one point of a scan near Tc, with {SWEEPS:,} sweeps "
        "on the default kernel, warm-up and statistics included. Spins run as 64 chains, and the "
        "Potts model as 4. A pattern is read after every sweep, as the magnetisation is, and an "
        "order parameter of one's own after every 16 sweeps at L = 8 and every 4 at L = 32."
    )
    header = ["What is read", *(f"L = {size}" for size in SIZES)]
    return Table("Ising lab: cost of the readings", method, header, rows)


def _milliseconds(model: Any, temperature: float, pattern: Any, seeds: int) -> str:
    times = []
    for seed in range(seeds + 1):  # The first run compiles.
        began = time.process_time()
        _point(model, temperature, sweeps=SWEEPS, pattern=pattern, seed=seed)
        times.append(1000 * (time.process_time() - began))
    return spread(times[1:])


def _point(model: Any, temperature: float, **options: Any) -> lab.Point:
    with warnings.catch_warnings(action="ignore", category=anneal.AnnealWarning):
        return lab.scan(model, temperatures=[temperature], **options).points[0]


def coverage(seeds: int) -> Table:
    """The study has `RUNS` seeds whatever `seeds` is, since a share needs so many."""
    glass = functools.partial(lab.LatticeIsing, "square", (4, 3), disorder="gaussian")
    frustrated = lab.LatticeIsing("square", 4, second_coupling=-0.7)
    pinned = lab.LatticeIsing("square", (4, 3), random_field=1.0)
    many = np.mean([_glass_moments(glass(seed=10**6 + n), 1.0) for n in range(2000)], axis=0)
    stripes = np.array([row(*frustrated.coordinates) for row in STRIPES])
    one = {"realizations": 1, "sweeps": 2048}
    studies = {
        "One glass": (lambda _: glass(), 1.0, one, _glass_values(_glass_moments(glass(), 1.0))),
        f"{REALIZATIONS} realizations of a glass": (
            lambda seed: glass(seed=seed),
            1.0,
            {"realizations": REALIZATIONS, "sweeps": 128},
            _glass_values(many),
        ),
        "Stripes, J2 = −0.7": (
            lambda _: frustrated,
            1.5,
            {"pattern": STRIPES, "sweeps": 2048},
            _order_values(frustrated, 1.5, stripes, "order_parameter"),
        ),
        "One random-field magnet": (
            lambda _: pinned,
            2.0,
            one,
            _order_values(pinned, 2.0, np.ones((1, 12)), "magnetization"),
        ),
    }
    rows = []
    for title, (make, temperature, options, truths) in studies.items():
        points = [_point(make(seed), temperature, seed=seed, **options) for seed in range(RUNS)]
        for name, truth in truths.items():
            misses = np.array([abs(p[name].value - truth) / p[name].error for p in points])
            rows.append([title, f"`{name}`", *(f"{(misses < n).mean():.0%}" for n in (1, 2))])
    method = (
        f"{RUNS} seeds on square lattices of 12 or 16 spins, against sums over all states. The "
        "truth for an average over the disorder is the exact mean of 2,000 other realizations. "
        "One error should cover it in 68% of the runs, give or take 5 points, and two in 95%."
    )
    header = ["Case", "Estimate", "Within one error", "Within two"]
    return Table("Ising lab: error bars of lengths, links and patterns", method, header, rows)


@functools.cache
def _states(sites: int) -> np.ndarray:
    return np.array(list(itertools.product([-1.0, 1.0], repeat=sites)))


def _chances(model: Any, temperature: float) -> np.ndarray:
    stencil, states = stencil_of(model), _states(model.sweep_size)
    pairs, weights = stencil.pairs(), np.zeros((stencil.size, stencil.size))
    np.add.at(weights, (pairs.rows, pairs.columns), pairs.weights / 2)
    energies = ((states @ weights + stencil.linear[stencil.kinds]) * states).sum(axis=1)
    return softmax(-energies / temperature)


def _phases(model: Any) -> np.ndarray:
    return np.exp(2j * np.pi * model.coordinates[0] / model.lattice.size)


def _glass_moments(model: Any, temperature: float) -> list[float]:
    """Return S(0), S(k) and the link overlap, which all follow from ⟨sᵢ sⱼ⟩²."""
    states, pairs, phases = _states(model.sweep_size), stencil_of(model).pairs(), _phases(model)
    squares = (states.T * _chances(model, temperature) @ states) ** 2
    wave = (phases @ squares @ phases.conj()).real
    return [squares.sum(), wave, squares[pairs.rows, pairs.columns].mean()]


def _ratio(uniform: float, wave: float) -> float:
    """Return ξ/L for a first side of 4."""
    return math.sqrt(uniform / wave - 1) / (2 * math.sin(math.pi / 4)) / 4


def _glass_values(moments: Any) -> dict[str, float]:
    return {"correlation_ratio": _ratio(*moments[:2]), "link_overlap": moments[2]}


def _order_values(model: Any, temperature: float, rows: np.ndarray, name: str) -> dict[str, float]:
    states, chances = _states(model.sweep_size) / model.sweep_size, _chances(model, temperature)
    order = np.linalg.norm(states @ rows.T, axis=1)
    wave = np.linalg.norm(states @ (rows * _phases(model)).T, axis=1)
    return {
        name: chances @ order,
        "binder": 1 - chances @ order**4 / (3 * (chances @ order**2) ** 2),
        "correlation_ratio": _ratio(chances @ order**2, chances @ wave**2),
    }


TABLES = [speeds, coverage]
