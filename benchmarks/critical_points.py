"""Critical temperatures against the exact ones, and how often their errors cover the truth."""

import json
import statistics
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks.common import Table, spread, timed
from problems.ising import lab

CRITICAL = lab.exact.CRITICAL_TEMPERATURES
COMMAND = "ising --lattice square --sizes 8,16,32 --temperatures 2.0:2.6:13"
EXPONENTS = {"nu": 1, "beta_over_nu": 0.125, "gamma_over_nu": 1.75}
WORKERS, SEEDS, REALIZATIONS = 2, 100, 1600


class Magnet(NamedTuple):
    title: str
    model: Any
    sizes: list[int]
    temperatures: list[float]
    truth: float

    def scan(self, **options: Any) -> lab.Scan:
        return lab.scan(self.model, sizes=self.sizes, temperatures=self.temperatures, **options)

    @property
    def label(self) -> str:
        return f"{self.title}, L = {', '.join(map(str, self.sizes))}"


def magnet(lattice: str, sizes: list[int], temperatures: Any) -> Magnet:
    return Magnet(lattice.title(), lattice, sizes, list(temperatures), CRITICAL[lattice])


UNEQUAL = partial(lab.LatticeIsing, "square", coupling=(1, 0.5))
OPEN = partial(lab.LatticeIsing, "square", periodic=False)
#: Each with its sweeps.
PRECISE = [
    (magnet("square", [8, 16, 32, 64], [2.26, 2.28]), 72_000),
    (magnet("kagome", [4, 8, 16, 32], [2.13, 2.16]), 48_000),
    (
        Magnet("Square, couplings (1, 0.5)", UNEQUAL, [8, 16, 32, 64], [1.63, 1.65], 1.641018),
        48_000,
    ),
]
DEFAULTS = [
    magnet("triangular", [8, 16, 32], np.linspace(3.4, 3.9, 6)),
    magnet("honeycomb", [8, 16, 32], np.linspace(1.4, 1.65, 6)),
    magnet("cubic", [4, 8, 16], np.linspace(4.3, 4.7, 5)),
]
SMALL = [
    magnet("square", [4, 8, 16], [2.15, 2.35]),
    magnet("cubic", [3, 4, 6, 8], [4.3, 4.65]),
    Magnet("Square, open edges", OPEN, [4, 8, 16], [2.0, 2.35], CRITICAL["square"]),
]


def precise(seeds: int) -> Table:
    rows = []
    for case, sweeps in PRECISE:
        case.scan(sweeps=400, seed=0)  # It compiles.
        runs = [partial(case.scan, sweeps=sweeps, seed=s, workers=WORKERS) for s in range(seeds)]
        scans, seconds = zip(*map(timed, runs), strict=True)
        found = [scan.critical_temperature for scan in scans]
        errors = spread((error / case.truth for _, error in found), ".3%")
        chances = spread((scan.transition.p_value for scan in scans), ".2f")
        title = f"{case.label}, {sweeps:,} sweeps"
        rows.append([title, *_compared(found, case.truth), errors, chances, spread(seconds)])
    method = (
        f"Two temperatures, one on each side of Tc, {WORKERS} workers and {seeds} seeds. The value "
        "is the first seed's. The error is to be under 0.02% on the square lattice, and the others "
        "within 0.1%; each within 3 errors, and in a minute."
    )
    header = ["Model", "Tc", "Exact", "Worst deviation", "Error", "p", "Seconds"]
    return Table("Critical points: in a minute", method, header, rows)


def defaults(seeds: int) -> Table:
    outputs, seconds = zip(*(timed(partial(_command, seed)) for seed in range(seeds)), strict=True)
    found = [lab.Measurement(**output["critical_temperature"]) for output in outputs]
    rows = [["Tc, square, by the command", *_compared(found, CRITICAL["square"])]]
    for name, truth in EXPONENTS.items():
        found = [lab.Measurement(**output["exponents"][name]) for output in outputs]
        rows.append([name.replace("_over_", "/"), *_compared(found, truth)])
    for case in DEFAULTS:
        found = [case.scan(seed=seed).critical_temperature for seed in range(seeds)]
        rows.append([case.label, *_compared(found, case.truth)])
    method = (
        f"Default settings, {seeds} seeds. The value is the first seed's. The command is "
        f"`anneal {COMMAND}`, which uses every core and took {spread(seconds)} seconds."
    )
    header = ["Quantity", "Found", "Exact", "Worst deviation"]
    return Table("Critical points: by default", method, header, rows)


def _command(seed: int) -> Any:
    line = [sys.executable, "-m", "anneal", *COMMAND.split(), "--json", "--seed", str(seed)]
    return json.loads(subprocess.check_output(line, text=True, stderr=subprocess.DEVNULL))


def _compared(found: list[Any], truth: float) -> list[object]:
    share = max(abs(value / truth - 1) for value, _ in found)
    errors = max(abs(value - truth) / error for value, error in found)
    return [found[0], f"{truth:.6g}", f"{share:.3%}, {errors:.1f} errors"]


def coverage(seeds: int) -> Table:
    rows = []
    with ProcessPoolExecutor(WORKERS) as pool:
        for case in SMALL:
            fits = [fit for fit in pool.map(partial(_short_fit, case), range(SEEDS)) if fit]
            pulls = [(fit.temperature.value - case.truth) / fit.temperature.error for fit in fits]
            shares = [sum(abs(pull) < width for pull in pulls) / len(fits) for width in (1, 2)]
            error = statistics.median(fit.temperature.error for fit in fits) / case.truth
            bad = sum(fit.p_value < 0.05 for fit in fits)
            shares.append(
                statistics.median(fit.statistical_error / fit.temperature.error for fit in fits)
            )
            rows.append([case.label, len(fits), *(f"{s:.0%}" for s in shares), f"{error:.2%}", bad])
    method = (
        f"{SEEDS} seeds of 512 sweeps at two temperatures. One error should cover the truth in 58% "
        "to 85% of them. Only the statistical share of the error scatters from seed to seed, so "
        "where that is under 70%, a true error may cover more. In far longer runs it covers the "
        "truth for nearly all seeds or for nearly none."
    )
    header = ["Model", "Fits", "Within one error", "Within two", "Statistical share"]
    header += ["Median error", "With p < 0.05"]
    return Table("Critical points: coverage", method, header, rows)


def _short_fit(case: Magnet, seed: int) -> lab.Transition | None:
    return case.scan(sweeps=512, seed=seed).transition


def glass(seeds: int) -> Table:
    model = partial(lab.LatticeIsing, "cubic", disorder="bimodal")
    case = Magnet("Cubic ±J glass", model, [4, 6, 8], [0.9, 1.1, 1.3, 1.5], 1.1)
    scan, seconds = timed(lambda: case.scan(realizations=REALIZATIONS, seed=0, workers=WORKERS))
    fit = scan.fit()
    rows = [
        ["Tc", fit.temperature],
        ["Its statistical error", f"{fit.statistical_error:.2g}"],
        *(["Sizes {} and {} cross at".format(*sizes), at] for sizes, at in fit.crossings),
        ["ξ/L at Tc", fit.limit],
        ["nu", fit.exponents["nu"]],
        ["p", f"{fit.p_value:.2f}"],
        ["Notes", " ".join(fit.notes) or "None"],
        ["Seconds", f"{seconds:.0f}"],
    ]
    method = (
        f"{case.label}, with {REALIZATIONS} realizations at four temperatures from 0.9 to 1.5, on "
        f"{WORKERS} workers, and one seed. Tc is about 1.1, and the target is 1.0 to 1.25."
    )
    return Table("Critical points: a spin glass", method, ["Quantity", "Found"], rows)


TABLES = [precise, defaults, coverage, glass]
