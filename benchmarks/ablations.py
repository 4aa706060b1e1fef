"""What each part of the solvers gains: the same runs, with it and without it."""

import functools
import math
import multiprocessing
import statistics
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

import anneal
from anneal.incremental import tuning
from benchmarks import planning
from benchmarks.common import DATA, Table, best_known
from problems import QUBO, TSP
from problems.tsp.metrics import full_matrix

#: Takes a seed and options of `solve`, and returns a score for which lower is better.
Case = Callable[..., float]
#: The differences are small, so each case gets this many times the usual seeds.
_MORE_SEEDS = 2


class Ablation(NamedTuple):
    part: str
    cases: dict[str, Case]
    #: What takes the part out: options of `solve`, and values by their dotted names.
    options: dict[str, Any] = {}
    patches: dict[str, Any] = {}
    #: A small gain takes so many times the seeds to show.
    repeats: int = 1


_family_case = functools.cache(planning.load)


@functools.cache
def _read(file: str, **options: Any) -> Any:
    return anneal.read(DATA / file, **options)


def _excess(problem: Any, best: float, seconds: float, seed: int, **options: Any) -> float:
    """Return by how many parts in 10,000 a run misses the best known energy."""
    result = anneal.solve(problem, time_limit=seconds, target=best, seed=seed, **options)
    return 1e4 * (result.best_energy - best) / abs(best)


def _published(file: str, seconds: float, seed: int, **options: Any) -> float:
    instance = _read(file)
    return _excess(instance.problem, instance.objective(best_known(file)), seconds, seed, **options)


def _hilly(file: str, seconds: float, seed: int, **options: Any) -> float:
    """A toll for climbing that is refunded going down makes legs one-way, but changes no tour."""
    matrix = full_matrix(_read(file).problem._distances)
    heights = np.random.default_rng(0).integers(0, 30, len(matrix))
    problem = TSP.from_matrix(matrix + heights[:, None] - heights)
    return _excess(problem, best_known(file), seconds, seed, **options)


def _knapsack(items: str, seconds: float, seed: int, **options: Any) -> float:
    """A knapsack as a QUBO, with a penalty on its load and its slack."""
    values, sizes = np.random.default_rng(seed).integers(1, 50, (2, int(items.split()[0])))
    capacity, best = 255, np.zeros(256)
    for value, size in zip(values, sizes, strict=True):
        best[size:] = np.maximum(best[size:], best[:-size] + value)
    load = np.append(sizes, 2 ** np.arange(8))
    matrix = 100 * (np.outer(load, load) - 2 * capacity * np.diag(load))
    problem = QUBO(matrix - np.diag(np.pad(values, (0, 8))), 100 * capacity**2)
    return _excess(problem, -best[capacity], seconds, seed, **options)


def _colouring(file: str, seconds: float, seed: int, **options: Any) -> float:
    """Return the seconds that it takes to colour a graph with the colours after its name."""
    name, colours = file.split()
    result = anneal.solve(_read(name, colors=int(colours)).problem, time_limit=seconds, seed=seed)
    return min(result.seconds, seconds)


def _cases(score: Any, folder: str, seconds: float, *names: str) -> dict[str, Case]:
    return {f"{n}, {seconds:g} s": functools.partial(score, folder + n, seconds) for n in names}


def _scores(ablation: Ablation, seeds: int) -> list[float]:
    warnings.simplefilter("ignore", anneal.AnnealWarning)
    for name, value in ablation.patches.items():
        mock.patch(name, value).start()
    for case in ablation.cases.values():  # What is done only once is left out.
        case(seeds, **ablation.options)
    return [case(s, **ablation.options) for case in ablation.cases.values() for s in range(seeds)]


def _table(title: str, score: str, ablations: Sequence[Ablation], seeds: int) -> Table:
    rows, whole = [], {}
    # Each gets a new process, since machine code keeps the constants that it was compiled with.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for ablation in ablations:
            names, count = "; ".join(ablation.cases), _MORE_SEEDS * seeds * ablation.repeats
            if (names, count) not in whole:
                whole[names, count] = pool.apply(_scores, (Ablation("", ablation.cases), count))
            with_it, without = whole[names, count], pool.apply(_scores, (ablation, count))
            losses = np.subtract(without, with_it)
            error = losses.std(ddof=1) / math.sqrt(len(losses))
            means = (f"{statistics.fmean(scores):.3g}" for scores in (with_it, without))
            rows.append([ablation.part, names, count, *means, f"{losses.mean():.3g} ± {error:.2g}"])
            print(rows[-1], flush=True)
    method = f"{score}, as the mean over the cases and the seeds. ± is one standard error."
    return Table(title, method, ["Part", "Cases", "Seeds", "With", "Without", "Gain"], rows)


_EXCESS = "Parts in 10,000 by which a run misses the best known value"


def tours(seeds: int) -> Table:
    large = _cases(_published, "tsp/", 2, "pcb3038.tsp", "fl1577.tsp", "dsj1000.tsp")
    longer = _cases(_published, "tsp/", 5, "fnl4461.tsp", "usa13509.tsp")
    largest = _cases(_published, "tsp/", 2, "usa13509.tsp", "d18512.tsp")
    hilly = _cases(_hilly, "tsp/", 1, "lin318.tsp", "att532.tsp", "pr1002.tsp")
    step = "problems.tsp.large_step"
    ablations = [
        Ablation("Crossover", large, {"method": "annealing"}),
        Ablation("Held-Karp potentials", longer, {}, {"problems.tsp.tuning.ASCENT_SHARE": 0}),
        Ablation("Uphill kicks", largest, {"schedule": anneal.schedules.Constant(0)}, {}, 2),
        Ablation("Descents on the means", hilly, {}, {f"{step}.candidates.ROAD_LIKE": 1}),
    ]
    return _table("Parts of the TSP search", _EXCESS, ablations, seeds)


def colourings(seeds: int) -> Table:
    def cases(*names: str) -> dict[str, Case]:
        return _cases(_colouring, "coloring/", 5, *names)

    def without(share: str) -> dict[str, float]:
        return {f"problems.coloring.tuning.{share}_SHARE": 1e-6}

    dense = cases("DSJC250.5.col 28", "DSJC500.1.col 12")
    structured = cases("r250.5.col 65", "le450_15a.col 15", "le450_25c.col 26")
    ablations = [
        Ablation("HEAD", dense, patches=without("HEAD")),
        Ablation("The conflict optimizer", structured, patches=without("CONFLICT_OPTIMIZER")),
        Ablation("Tabu search alone", structured, patches=without("TABU")),
    ]
    score = "Seconds to a proper colouring with the colours after a graph's name, at most 5"
    return _table("Parts of the colouring search", score, ablations, seeds)


def _nothing(_: object) -> None:
    """Stands in for a function that offers a faster form."""


def spins(seeds: int) -> Table:
    sparse = _cases(_published, "maxcut/", 0.5, "G14.txt", "G55.txt", "G70.txt")
    hurried = _cases(_published, "maxcut/", 0.05, "G1.txt", "G14.txt", "G22.txt", "t3g7_5555")
    plane = _cases(_published, "maxcut/", 0.5, "G32.txt", "G81.txt")
    small = _cases(_published, "maxcut/", 1, "torusg3-8.dat.gz", "G14.txt", "G22.txt")
    knapsacks = _cases(_knapsack, "", 0.3, "30 items", "60 items")
    loose = _cases(_published, "maxcut/", 0.2, "G55.txt", "G70.txt")
    real = _cases(_published, "maxcut/", 0.02, "t3g7_5555", "torusg3-8.dat.gz")
    search, quick = "problems.ising.search.tuning.", "problems.ising.search.fleet.warm_rows"
    ablations = [
        Ablation("Resampling", sparse, {"method": "annealing"}),
        Ablation("The pace of the cooling", hurried, {"schedule": "geometric"}, {}, 5),
        Ablation("Elimination", loose, {}, {search + "SET_UPS_TO_ELIMINATE": math.inf}, 5),
        Ablation("Bundles", sparse, {}, {search + "TIMED_BUNDLE_SWEEPS": math.inf}),
        Ablation("Gentle resampling", small, {}, {search + "GENTLE_SELECTION": 1}, 3),
        Ablation("Quick lanes", real, {}, {quick: _nothing}, 10),
        Ablation("Recombination", plane, {"method": "restarts"}),
        Ablation("Restarts", small, {}, {search + "MOST_COOLINGS": 1}, 3),
        Ablation("Basin hopping", knapsacks, {"method": "restarts"}),
    ]
    return _table("Parts of the spin search", _EXCESS, ablations, seeds)


def _gap(name: str, millions: float, seed: int, **options: Any) -> float:
    """A run with no feasible plan counts as 100% above."""
    case = _family_case(name)
    gap = case.gap(anneal.solve(case.problem, steps=millions * 1e6, seed=seed, **options))
    return gap if gap < math.inf else 100


def _gaps(millions: float, *names: str) -> dict[str, Case]:
    return {name: functools.partial(_gap, name, millions) for name in names}


def rules(seeds: int) -> Table:
    cases = functools.partial(_gaps, 3)

    def without(part: str, cases: dict[str, Case], **values: Any) -> Ablation:
        patches = {f"anneal.incremental.tuning.{name}": value for name, value in values.items()}
        return Ablation(part, cases, patches=patches)

    routes, covers = cases("X-n101", "R101", "R1_2_1"), cases("scpa1", "scpnre1")
    assignments, rosters = cases("c10200", "d10200", "e20400"), cases("Instance4", "Instance8")
    tight = cases("X-n101", "X-n251")
    no_ruin = tuning.LISTS_SHARES | {"ruin and recreate": 0}
    ablations = [
        without("Ruin and recreate", routes, LISTS_SHARES=no_ruin),
        without("Falling gains", assignments, RULE_GAIN=(0.02, 1e9), PART_GAIN=(0.05, 1e9)),
        without("Penalties that steepen", _gaps(12, "X-n1001"), CONVEXITY=0),
        without("Links between items", routes, LINKED=0, NEAR_PLACES=22, LINKED_PLACES=0),
        without("Margins on totals", assignments, MARGIN=0),
        without("Recent choices", assignments, RECALLED=0, PAIRED=0),
        without("Correcting the temperature", assignments, FEEDBACK=0),
        without("Chains of repairs", covers, CELL_SHARES=tuning.CELL_SHARES | {"repair": 0}),
        without("Aiming at broken parts", rosters, AIMED=0),
        without("A weight for each part", rosters, PART_GAIN=(0.0, 0.0)),
        without("Smoothing the weights", rosters, SMOOTHING=0),
        without("Fewer broken parts toward the end", tight | assignments, TOLERATED=(1.0, 1.0)),
    ]
    score = (
        "Per cent above the best known after 3 million steps (X-n1001: 12), or 100 if infeasible"
    )
    return _table("Parts of the search on spaces and rules", score, ablations, seeds)


def plans(seeds: int) -> Table:
    def without(part: str, cases: dict[str, Case], repeats: int, **values: Any) -> Ablation:
        patches = {f"anneal.search.auto.{k.replace('__', '.')}": v for k, v in values.items()}
        return Ablation(part, cases, patches=patches, repeats=repeats)

    wide = _gaps(2, "tai50a", "tour-a280", "cover-scp41", "cut-G32")
    small = _gaps(1, "nug30", "bur26a", "shop-ft10")
    fixed_shares = {"anneal.kernels.textbook.TextbookKernel.learn_shares": _learn_nothing}
    ablations = [
        without("The window of temperatures", wide, 2, window__HEDGE=1),
        without(
            "Ending it where real numbers are decided",
            _gaps(0.5, "lj13-tuned"),
            8,
            window__DECIDED=0,
        ),
        without("A hotter start in a box", _gaps(0.5, "lj13-box"), 5, strategy__BOX_HEADROOM=1),
        without("Several coolings in place of one", small, 3, plan__FEWEST_SWEEPS=math.inf),
        without(
            "Tempering and a population", _gaps(10, "bur26a"), 2, plan__SWEEPS_FOR_MANY=math.inf
        ),
        Ablation(
            "Learning the shares of moves", _gaps(6, "X-n1001", "Instance13"), patches=fixed_shares
        ),
    ]
    score = "Per cent above the best known value after 0.5 to 10 million steps"
    return _table('Parts of the strategy "auto"', score, ablations, seeds)


def _learn_nothing(kernel: object) -> None:
    pass


TABLES = (tours, colourings, spins, rules, plans)
