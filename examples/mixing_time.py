"""How long a 3 × 3 Ising magnet takes to forget its start, worked out exactly.

At a low temperature the slowest thing that the chain must do is to turn the whole magnet over. So
the mixing time grows as exp(barrier / T), and is nearly a straight line against 1/T.
"""

import networkx as nx
import numpy as np
from matplotlib.figure import Figure

import anneal
from problems import Ising

if __name__ == "__main__":
    magnet = Ising.from_networkx(nx.grid_2d_graph(3, 3, periodic=True))
    chain = anneal.exact(magnet, temperature=1.0)
    coldness = np.linspace(0.1, 1.3, 7)
    times = [chain.at(1 / beta).mixing_time() for beta in coldness]

    print(f"{'T':>6} {'lower bound':>14} {'mixing time':>14} {'upper bound':>14}")
    for beta, (steps, lower, upper) in zip(coldness, times, strict=True):
        print(f"{1 / beta:6.2f} {lower:14,.0f} {steps:14,} {upper:14,}")

    steps, lower, upper = np.array(times).T
    figure = Figure(figsize=(6, 4), layout="constrained")
    ax = figure.subplots()
    ax.fill_between(coldness, lower, upper, alpha=0.2, label="bounds from the spectral gap")
    ax.semilogy(coldness, steps, "o-", label="exact, from the worst start")
    ax.set(xlabel="1 / T", ylabel="proposals", title="Mixing time of a 3 × 3 Ising torus")
    ax.legend()
    figure.savefig("mixing_time.png", dpi=150)
