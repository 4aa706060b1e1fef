"""A continuous target with two wells, and why the width of a step matters.

Small steps are nearly all accepted, but never leave the well where they start. Large ones are
nearly all rejected. `tune` finds a width in between during the warm-up.
"""

import math
import warnings

from matplotlib.figure import Figure

import anneal
from anneal.plot.chains import plot_traces


class TwoWells(anneal.Problem):
    def __init__(self, width):
        self.width = width

    def initial_state(self, rng):
        return rng.uniform(-2.0, 2.0)

    def neighbour(self, x, rng):
        return x + rng.uniform(-self.width, self.width)

    def energy(self, x):
        return 8 * (x * x - 1) ** 2


class TunedTwoWells(TwoWells):
    def tune(self, temperature, acceptance):
        # Aim as low as 10%: a step wide enough to reach the other well mostly misses both.
        self.width *= math.sqrt(max(acceptance, 0.01) / 0.1)


problem = TunedTwoWells(width=0.05)

if __name__ == "__main__":
    warnings.simplefilter("ignore", anneal.AnnealWarning)  # The notes are printed below instead.
    runs = {"Small steps": TwoWells(0.05), "Large steps": TwoWells(300.0), "Tuned": problem}
    figure = Figure(figsize=(13, 3.8), layout="constrained")
    for ax, (title, wells) in zip(figure.subplots(1, 3, sharey=True), runs.items(), strict=True):
        samples = anneal.sample(
            wells,
            temperature=1,
            draws=600,
            thin=50,
            observables={"x": float},
            initial_states=[-1.0, -1.0, 1.0, 1.0],
            seed=0,
        )
        outcome = f"{title}: {samples.acceptance:.1%} accepted, mean {samples.estimates['x']}"
        print(outcome, *samples.notes, sep="\n  ")
        plot_traces(samples, ax, "x")
        ax.set(title=outcome.replace(": ", "\n"), ylim=(-1.6, 2.1))
    figure.savefig("two_wells.png")
