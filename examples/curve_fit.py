"""Fit two peaks and a ripple to noisy data, from bounds alone, with no first guess."""

import numpy as np
from matplotlib.figure import Figure

import anneal
from anneal.spaces import Box

BOUNDS = {
    "baseline": (0, 200),
    "height 1": (0, 1000),
    "centre 1": (0, 100),
    "width 1": (0.5, 20),
    "height 2": (0, 1000),
    "centre 2": (0, 100),
    "width 2": (0.5, 20),
    "amplitude": (0, 100),
    "frequency": (0.01, 2),
    "phase": (-np.pi, np.pi),
}


def peak(x, height, centre, width):
    return height * np.exp(-0.5 * ((x - centre) / width) ** 2)


def curve(x, p):
    ripple = p[7] * np.sin(p[8] * x + p[9])
    return p[0] + peak(x, p[1], p[2], p[3]) + peak(x, p[4], p[5], p[6]) + ripple


@anneal.compiled
class CurveFit(anneal.Problem):
    def __init__(self, x, y):
        self.x, self.y = x, y
        self.space = Box(*np.transpose(list(BOUNDS.values())))

    @anneal.cost
    def squares(self, parameters):
        total = 0.0
        for i in range(len(self.x)):
            total += (curve(self.x[i], parameters) - self.y[i]) ** 2
        return total


x = np.linspace(0, 100, 120)
y = curve(x, [80, 300, 25, 6, 450, 70, 3, 30, 0.5, -1]) + np.random.default_rng(1).normal(0, 8, 120)
problem = CurveFit(x, y)

if __name__ == "__main__":
    result = anneal.solve(problem, steps=200_000, seed=1)
    print(result)
    for name, value in zip(BOUNDS, result.solution, strict=True):
        print(f"{name}: {value:.4g}")
    ax = Figure(figsize=(8, 4), layout="constrained").subplots()
    ax.plot(x, y, ".", label="data")
    ax.plot(x, curve(x, result.solution), label="fit")
    ax.legend()
    ax.figure.savefig("curve_fit.png")
