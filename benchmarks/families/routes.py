"""Vehicle routing with capacities, and with time windows too, from VRPLIB files.

With windows, lengths and times are in tenths and each arc is rounded down, as DIMACS has it.
"""

import itertools
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.families.case import Case, require, require_each_once
from examples.deliveries import Deliveries, TimedDeliveries

Plan = list[list[int]]


@dataclass(eq=False)
class RoutesCase(Case):
    """Row 0 of each array is the depot. A plan numbers the customers from 0."""

    path: Path
    points: np.ndarray
    demand: np.ndarray
    capacity: int
    fleet: int | None
    windows: np.ndarray | None
    service: int

    @classmethod
    def read(cls, path: Path) -> Self:
        head, *rest = re.split(r"(\w+)_SECTION", path.read_text().replace("EOF", ""))
        keys = {key: int(value) for key, value in re.findall(r"(\w+)\s*:\s*(\d+)\b", head)}
        tables = {
            name: np.array(text.split(), int).reshape(keys["DIMENSION"], -1)[:, 1:]
            for name, text in zip(rest[::2], rest[1::2], strict=True)
            if name != "DEPOT"
        }
        return cls(
            path,
            tables["NODE_COORD"],
            tables["DEMAND"][:, 0],
            keys["CAPACITY"],
            keys.get("VEHICLES"),
            10 * tables["TIME_WINDOW"] if "TIME_WINDOW" in tables else None,
            10 * keys.get("SERVICE_TIME", 0),
        )

    @property
    def vans(self) -> int:
        """An unlimited fleet is a tenth more vans than the demand fills, and two to spare."""
        return self.fleet or math.ceil(1.1 * self.demand.sum() / self.capacity) + 2

    def distances(self) -> np.ndarray:
        exact = cdist(self.points, self.points)
        return (exact + 0.5 if self.windows is None else 10 * exact).astype(np.int64)

    def build(self, unit: float = 1) -> Deliveries:
        demand, capacity = unit * self.demand[1:], unit * self.capacity
        common = len(demand), self.vans, self.distances(), demand, capacity
        if self.windows is None:
            return Deliveries(*common)
        opens, closes = self.windows.T.copy()
        return TimedDeliveries(*common, opens=opens, closes=closes, service=self.service)

    def score(self, solution: Plan) -> float:
        require_each_once(solution, len(self.points) - 1)
        tours = [[0, *(stop + 1 for stop in stops), 0] for stops in solution if len(stops)]
        require(len(tours) <= (self.fleet or math.inf), "the size of the fleet")
        for tour in tours:
            require(self.demand[tour].sum() <= self.capacity, "capacity")
            require(self.windows is None or self._is_on_time(tour), "time windows")
        length = sum(self._arc(a, b) for tour in tours for a, b in itertools.pairwise(tour))
        return length if self.windows is None else length / 10

    def _arc(self, a: int, b: int) -> int:
        square = int(((self.points[a] - self.points[b]) ** 2).sum())
        return round(math.sqrt(square)) if self.windows is None else math.isqrt(100 * square)

    def _is_on_time(self, tour: list[int]) -> bool:
        leaves = self.windows[0, 0]
        for a, b in itertools.pairwise(tour):
            early, late = self.windows[b]
            begins = max(leaves + self._arc(a, b), early)
            if begins > late:
                return False
            leaves = begins + self.service
        return True

    def pyvrp(self, seconds: float) -> Plan:
        import pyvrp

        data = pyvrp.read(self.path, round_func="round" if self.windows is None else "dimacs")
        best = pyvrp.solve(data, pyvrp.stop.MaxRuntime(seconds), display=False).best
        return [[visit.idx for visit in route if visit.is_client()] for route in best.routes()]

    def or_tools(self, seconds: float) -> Plan | None:
        """Use the routing solver: savings, and then guided local search."""
        from ortools.constraint_solver import pywrapcp
        from ortools.constraint_solver import routing_enums_pb2 as options

        nodes = pywrapcp.RoutingIndexManager(len(self.points), self.vans, 0)
        model, distances = pywrapcp.RoutingModel(nodes), self.distances()
        model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(distances.tolist()))
        model.AddVectorDimension(self.demand.tolist(), self.capacity, True, "load")
        if self.windows is not None:
            distances[1:] += self.service
            times, horizon = model.RegisterTransitMatrix(distances.tolist()), self.windows[0, 1]
            model.AddDimension(times, int(horizon), int(horizon), False, "time")
            for node, window in enumerate(self.windows[1:].tolist(), 1):
                model.GetDimensionOrDie("time").CumulVar(nodes.NodeToIndex(node)).SetRange(*window)
        search = pywrapcp.DefaultRoutingSearchParameters()
        search.first_solution_strategy = options.FirstSolutionStrategy.SAVINGS
        search.local_search_metaheuristic = options.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
        search.time_limit.FromMilliseconds(round(1000 * seconds))
        if (found := model.SolveWithParameters(search)) is None:
            return None
        plan: Plan = [[] for _ in range(self.vans)]
        for van, stops in enumerate(plan):
            at = model.Start(van)
            while not model.IsEnd(at := found.Value(model.NextVar(at))):
                stops.append(nodes.IndexToNode(at) - 1)
        return plan
