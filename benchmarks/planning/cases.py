"""An instance for each first try, with a scorer that shares no code with it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist

import anneal
from benchmarks import families
from benchmarks.common import DATA, best_known
from benchmarks.families.case import Case, require, require_each_once
from benchmarks.families.packing import AssignmentCase, SetCoverCase
from benchmarks.families.routes import RoutesCase
from benchmarks.families.shops import JobShopCase
from benchmarks.planning import first_tries
from examples.qap import QAP

QAPLIB = ("nug12", "nug30", "bur26a", "sko42", "tai20a", "tai50a")


class GiantTourCase(RoutesCase):
    def build(self) -> first_tries.GiantTour:
        return first_tries.GiantTour(self.distances(), self.demand.copy(), self.capacity, self.vans)


class OperationOrderCase(JobShopCase):
    def build(self) -> first_tries.OperationOrder:
        return first_tries.OperationOrder(*np.moveaxis(self.jobs, 2, 0).copy())


class PenalisedCoverCase(SetCoverCase):
    def build(self) -> first_tries.PenalisedCover:
        covers = np.zeros((len(self.cost), len(self.rows)), np.int64)
        for row, columns in enumerate(self.rows):
            covers[columns, row] = 1
        return first_tries.PenalisedCover(np.array(self.cost), covers)


class PenalisedAssignmentCase(AssignmentCase):
    def build(self) -> first_tries.PenalisedAssignment:
        return first_tries.PenalisedAssignment(self.cost, self.use, self.capacity)


class QAPCase(Case):
    def __init__(self, name: str) -> None:
        super().__init__(best_known=best_known(f"qap/{name}.dat"))
        n, *numbers = map(int, (DATA / "qap" / f"{name}.dat").read_text().split())
        self.flow, self.distance = np.reshape(numbers, (2, n, n))

    def build(self) -> QAP:
        return QAP(self.flow, self.distance)

    def score(self, solution: np.ndarray) -> float:
        require_each_once([solution], len(self.flow))
        return np.vdot(self.flow, self.distance[np.ix_(solution, solution)])


class TourCase(Case):
    """A TSPLIB instance of type EUC_2D."""

    def __init__(self, name: str) -> None:
        super().__init__(best_known=best_known(f"tsp/{name}.tsp"))
        text = (DATA / "tsp" / f"{name}.tsp").read_text().replace("EOF", "")
        self.points = np.loadtxt(text.split("NODE_COORD_SECTION")[1].splitlines())[:, 1:]

    def build(self) -> first_tries.TwoOptTour:
        return first_tries.TwoOptTour((cdist(self.points, self.points) + 0.5).astype(np.int64))

    def score(self, solution: np.ndarray) -> float:
        require_each_once([solution], len(self.points))
        cities = self.points[solution]
        return sum(map(round, map(math.dist, cities, np.roll(cities, 1, axis=0))))


class CutCase(Case):
    """A graph of the Gset. Its value is the cut's negative, as the energy is."""

    def __init__(self, name: str) -> None:
        super().__init__(best_known=-best_known(f"maxcut/{name}.txt"))
        ends = np.loadtxt(DATA / "maxcut" / f"{name}.txt", skiprows=1, dtype=int).T
        self.ends, self.weights = ends[:2] - 1, ends[2]

    def build(self) -> first_tries.SignedCut:
        graph = csr_array((np.tile(self.weights, 2), np.c_[self.ends, self.ends[::-1]]))
        return first_tries.SignedCut(graph.indptr, graph.indices, graph.data)

    def score(self, solution: np.ndarray) -> float:
        return -self.weights[np.not_equal(*solution[self.ends])].sum()


class KnapsackCase(Case):
    """An item's value is close to its weight, which makes the choice hard."""

    def __init__(self, items: int = 100) -> None:
        rng = np.random.default_rng(0)
        self.weight = rng.integers(10, 100, items)
        self.value = self.weight + rng.integers(1, 30, items)
        self.capacity = int(self.weight.sum() // 2)
        most = np.zeros(self.capacity + 1, int)  # The most value within each weight.
        for value, weight in zip(self.value, self.weight, strict=True):
            most[weight:] = np.maximum(most[weight:], most[:-weight] + value)
        super().__init__(best_known=-float(most[-1]))

    def build(self) -> first_tries.Knapsack:
        return first_tries.Knapsack(self.value, self.weight, self.capacity)

    def score(self, solution: np.ndarray) -> float:
        require(self.weight @ solution <= self.capacity, "capacity")
        return -(self.value @ solution)


@dataclass(eq=False)
class AtomsCase(Case):
    """The best of 13 atoms is an icosahedron. The next minimum is 6.4% above it."""

    version: type[anneal.Problem]
    SIDE = 4.0

    def build(self) -> anneal.Problem:
        return self.version(13, self.SIDE)

    def score(self, solution: np.ndarray) -> float:
        require(solution.min() >= 0 and solution.max() <= self.SIDE, "the cube")
        r = pdist(solution)
        return round(4 * (r**-12 - r**-6).sum(), 4)


class RastriginCase(Case):
    def build(self) -> first_tries.Rastrigin:
        return first_tries.Rastrigin(10)

    def score(self, solution: np.ndarray) -> float:
        return round(10 + sum(x * x + 20 * math.sin(math.pi * x) ** 2 for x in solution), 4)


def _restated(kind: type[Case], name: str) -> Case:
    """Return one of the families' instances as a case of a subclass."""
    case = families.load(name)
    return kind(**{field.name: getattr(case, field.name) for field in fields(case)})


_LOADERS: dict[str, Callable[[], Case]] = {
    **{name: partial(QAPCase, name) for name in QAPLIB},
    "lj13": partial(AtomsCase, first_tries.Atoms, best_known=-44.3268),
    "lj13-tuned": partial(AtomsCase, first_tries.TunedAtoms, best_known=-44.3268),
    "lj13-box": partial(AtomsCase, first_tries.AtomsInABox, best_known=-44.3268),
    "route-X-n101": partial(_restated, GiantTourCase, "X-n101"),
    "route-X-n251": partial(_restated, GiantTourCase, "X-n251"),
    "shop-ft10": partial(_restated, OperationOrderCase, "ft10"),
    "shop-la21": partial(_restated, OperationOrderCase, "la21"),
    "tour-a280": partial(TourCase, "a280"),
    "cover-scp41": partial(_restated, PenalisedCoverCase, "scp41"),
    "assign-c10200": partial(_restated, PenalisedAssignmentCase, "c10200"),
    "cut-G14": partial(CutCase, "G14"),
    "cut-G32": partial(CutCase, "G32"),
    "knapsack": KnapsackCase,
    "rastrigin": partial(RastriginCase, best_known=10),
}
NAMES = tuple(_LOADERS)


def load(name: str) -> Case:
    """Return one of `NAMES`, or an instance of the families."""
    return _LOADERS[name]() if name in _LOADERS else families.load(name)
