"""Find a short round trip through 60 cities, then an open path between two of them."""

from pathlib import Path

from matplotlib.figure import Figure

import anneal
from problems import TSP

if __name__ == "__main__":
    tour = anneal.read(Path(__file__).parent / "data" / "cities.tsp").problem
    path = TSP(tour.coordinates, metric="EUC_2D", labels=tour.labels, start=1, end=2)

    figure = Figure(figsize=(12, 4.5), layout="constrained")
    for problem, ax in zip((tour, path), figure.subplots(1, 2), strict=True):
        result = anneal.solve(problem, seed=1)
        print(f"{problem}\n  length {result.best_energy:g}: {result.solution}")
        problem.plot(result.best_state, ax)
    figure.savefig("tsp.png")
