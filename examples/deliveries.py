"""Deliveries with capacities and time windows: from a CSV file to a map and the drivers' sheets."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import anneal
from anneal.spaces import Lists


@anneal.compiled
class Deliveries(anneal.Problem):
    """Row 0 of `minutes`, the times of travel, is the depot. So stop k is row k + 1."""

    def __init__(self, stops, vans, minutes, demand, capacity):
        self.minutes, self.demand, self.capacity = minutes, demand, capacity
        self.space = Lists(stops, vans, near=minutes[1:, 1:])

    @anneal.cost(each="list")
    def driving(self, stops, van):
        total, at = 0, 0
        for stop in stops:
            total, at = total + self.minutes[at, stop + 1], stop + 1
        return total + self.minutes[at, 0]

    @anneal.constraint(each="list")
    def overload(self, stops, van):
        load = 0
        for stop in stops:
            load += self.demand[stop]
        return load - self.capacity


@anneal.compiled
class TimedDeliveries(Deliveries):
    """Service must begin between `opens` and `closes`, which start with the depot's hours."""

    def __init__(self, *deliveries, opens, closes, service):
        super().__init__(*deliveries)
        self.opens, self.closes, self.service = opens, closes, service

    @anneal.constraint(each="list")
    def lateness(self, stops, van):
        late, clock, at = 0, self.opens[0], 0
        for stop in stops:
            clock, at = max(clock + self.minutes[at, stop + 1], self.opens[stop + 1]), stop + 1
            late += max(clock - self.closes[at], 0)
            clock = min(clock, self.closes[at]) + self.service  # So that a delay counts only once.
        return late + max(clock + self.minutes[at, 0] - self.closes[0], 0)


FILE = Path(__file__).parent / "data" / "deliveries.csv"
places = np.genfromtxt(FILE, delimiter=",", names=True, dtype=None, encoding="utf-8")
names, x, y = places["name"].tolist(), places["x_km"], places["y_km"]
minutes = np.rint(2 * np.hypot(x[:, None] - x, y[:, None] - y)).astype(int)  # At 30 km/h.
drivers, capacity = ["Ana", "Bruno", "Chidi", "Dara"], 45
windows = {"opens": 60 * places["opens"], "closes": 60 * places["closes"], "service": 10}
problem = TimedDeliveries(names[1:], drivers, minutes, places["parcels"][1:], capacity, **windows)

if __name__ == "__main__":
    result = anneal.solve(problem, steps=200_000, seed=1)
    print(result)
    ax = Figure(figsize=(7, 7), layout="constrained").subplots(subplot_kw={"aspect": "equal"})
    for driver, stops in result.solution.items():
        route = places[[0, *map(names.index, stops), 0]]
        ax.plot(route["x_km"], route["y_km"], "o-", label=f"{driver}, {len(stops)} stops")
        with Path(f"sheet-{driver}.txt").open("w", encoding="utf-8") as sheet:
            print(f"{'Stop':22}Parcels  Window", file=sheet)
            for name, _, _, parcels, opens, closes in route[1:-1]:
                print(f"{name:22}{parcels:7}  {opens:02}:00 to {closes:02}:00", file=sheet)
    ax.plot(x[0], y[0], "ks", markersize=10, label="depot")
    ax.legend()
    ax.figure.savefig("deliveries.png")
