"""Scans that are killed, lengthened, or averaged over a user's own disorder."""

import multiprocessing
import random
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy.integrate import quad

from benchmarks.common import Table, timed
from problems import Ising
from problems.ising import lab
from problems.ising.lab.plot import report

SEEDS = 100
KILLED = {
    "Square, L = 64, at Tc": (lab.LatticeIsing("square", 64), [2.269], 16_000),
    "Cubic ±J glass, L = 6, four temperatures": (
        partial(lab.LatticeIsing, "cubic", disorder="bimodal"),
        [1.0, 1.2, 1.5, 2.0],
        200_000,
    ),
}


def _without_figures() -> None:
    report.save_figures = lambda *_: None


def _scan(case: str, output: str | None) -> lab.Scan:
    model, temperatures, sweeps = KILLED[case]
    options = {"sizes": [6], "realizations": 1} if callable(model) else {}
    options |= {"sweeps": sweeps, "seed": 0, "output": output, "checkpoint_interval": 0.1}
    return lab.scan(model, temperatures=temperatures, **options)


def killed(seeds: int) -> Table:
    _without_figures()
    rows = []
    for case in KILLED:
        # The children inherit what a first use of a folder works out, as they do compiled code.
        with tempfile.TemporaryDirectory() as folder:
            _scan(case, folder)
        whole, seconds = timed(partial(_scan, case, None))
        kills, same = 0, 0
        for seed in range(seeds):
            rng = random.Random(seed)
            with tempfile.TemporaryDirectory() as folder:
                while True:
                    child = multiprocessing.get_context("fork").Process(
                        None, _scan, None, (case, folder)
                    )
                    child.start()
                    child.join(rng.uniform(0, 0.2 + seconds / 3))
                    child.kill()
                    child.join()
                    if child.exitcode >= 0:
                        break
                    kills += 1
                same += lab.load_scan(folder).as_json() == whole.as_json()
        rows.append([case, kills, f"{same} of {seeds}"])
    return Table(
        "Scans that are killed",
        "A scan saves every 0.1 s. It gets SIGKILL at a random moment and is called again, until "
        "it ends. Every value and error is then compared with those of an unbroken run.",
        ["Point", "Kills in all", "Runs with exactly the unbroken numbers"],
        rows,
    )


def _random_chain(size: int, seed: int) -> Ising:
    couplings = np.random.default_rng(seed).uniform(0, 2, size - 1)
    return Ising.from_edges([(i, i + 1, j) for i, j in enumerate(couplings)])


def _averaged(seed: int) -> dict[str, float]:
    found = lab.scan(_random_chain, sizes=8, temperatures=1, sweeps=200, realizations=16, seed=seed)
    # The bonds of an open chain are independent.
    terms = {
        "energy": lambda j: -j * np.tanh(j),
        "specific_heat": lambda j: (j / np.cosh(j)) ** 2,
    }
    exact = {name: 7 / 8 * quad(term, 0, 2)[0] / 2 for name, term in terms.items()}
    return _misses(found.points[0], exact)


def _lengthened(seed: int) -> dict[str, float]:
    _without_figures()
    with tempfile.TemporaryDirectory() as folder:
        for sweeps in (300, 500, 1700):
            found = lab.scan(
                "square", sizes=4, temperatures=2.3, sweeps=sweeps, seed=seed, output=folder
            )
    exact = lab.exact.enumeration(found.models[4], 2.3)
    return _misses(found.points[0], {n: exact[n] for n in ("energy", "specific_heat", "binder")})


def _misses(point: lab.Point, exact: dict[str, float]) -> dict[str, float]:
    return {name: (point[name].value - value) / point[name].error for name, value in exact.items()}


def coverage(seeds: int) -> Table:
    cases = {
        "16 realizations of a chain of 8 with random bonds, from a function": _averaged,
        "The 4 × 4 torus, lengthened twice": _lengthened,
    }
    rows = []
    with ProcessPoolExecutor(2) as pool:
        for case, misses in cases.items():
            each = list(pool.map(misses, range(SEEDS)))
            for name in each[0]:
                rows.append([case, f"`{name}`", f"{np.mean([abs(m[name]) < 1 for m in each]):.0%}"])
    return Table(
        "Error bars of averaged and lengthened points",
        f"The share of {SEEDS} seeds in which one error covers the exact value. Honest errors give "
        "about 68%, and the target is 58% to 85%.",
        ["Case", "Observable", "Covered"],
        rows,
    )


TABLES = (killed, coverage)
