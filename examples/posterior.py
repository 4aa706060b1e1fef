"""Sample a distribution from its log-probability: when did a help desk get busier?

Tickets arrive at one daily rate until some day, and at another from then on. With Poisson counts,
a flat prior on the day and broad gamma priors on the rates, the rates integrate out, which leaves
the posterior of the day. Its energy is minus the log-probability, and the temperature is 1.
"""

import math

from matplotlib.figure import Figure

import anneal
from anneal.plot.chains import plot_autocorrelation, plot_frequencies, plot_traces

TICKETS = [4, 6, 3, 5, 4, 7, 2, 5, 6, 4, 5, 7, 6, 8, 6, 9, 7, 10, 8, 7, 11, 8, 9, 7]
SHAPE, RATE = 1.0, 0.1  # Of the gamma prior.


def log_evidence(counts):
    """Return the log-probability of counts that share one unknown rate, less a constant."""
    shape = SHAPE + sum(counts)
    return math.lgamma(shape) - shape * math.log(RATE + len(counts))


class ChangePoint(anneal.Problem):
    def __init__(self, counts):
        self.counts = counts

    def initial_state(self, rng):
        return rng.integers(1, len(self.counts))

    def neighbour(self, day, rng):
        return day + rng.integers(-4, 5)

    def energy(self, day):
        if not 1 <= day < len(self.counts):
            return math.inf
        return -log_evidence(self.counts[:day]) - log_evidence(self.counts[day:])

    def rate_before(self, day):
        return (SHAPE + sum(self.counts[:day])) / (RATE + day)

    def rate_after(self, day):
        return (SHAPE + sum(self.counts[day:])) / (RATE + len(self.counts) - day)


problem = ChangePoint(TICKETS)

if __name__ == "__main__":
    observables = {"day": float, "before": problem.rate_before, "after": problem.rate_after}
    samples = anneal.sample(problem, temperature=1, draws=2500, observables=observables, seed=0)
    print(samples)  # Each ± is the error of a mean, not the width of the posterior.
    print("Chance of a change before day 12:", samples.mean(lambda day: day < 12))
    print("Ratio of the mean rates:", samples.jackknife(lambda a, b: a / b, "after", "before"))

    figure = Figure(figsize=(13, 3.8), layout="constrained")
    traces, correlation, frequencies = figure.subplots(1, 3)
    plot_traces(samples, traces, "day")
    plot_autocorrelation(samples, correlation, "day")
    plot_frequencies(samples, anneal.exact(problem, temperature=1), frequencies)
    figure.savefig("posterior.png")
