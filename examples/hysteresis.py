"""Sweep the field down and up again. Below Tc, the magnetisation lags behind it."""

import numpy as np
from matplotlib.figure import Figure

from problems.ising import lab

SIZE, SWEEPS_A_FIELD = 64, 20
FIELDS = np.concatenate([np.linspace(1, -1, 61), np.linspace(-1, 1, 61)[1:]])


def loop(temperature):
    state, magnetizations = np.ones(SIZE * SIZE), []
    for seed, field in enumerate(FIELDS):
        model = lab.LatticeIsing("square", SIZE, field=field)
        (state,) = lab.evolve(model, temperature, [SWEEPS_A_FIELD], start=state, seed=seed)
        magnetizations.append(state.mean())
    return magnetizations


if __name__ == "__main__":
    figure = Figure(layout="constrained")
    ax = figure.add_subplot(xlabel="Field $h$", ylabel="Magnetisation $m$", title="Hysteresis")
    for temperature in (1.4, 2.0, 3.5):
        magnetizations = loop(temperature)
        print(f"T = {temperature}: the loop's area is {-np.trapezoid(magnetizations, FIELDS):.2f}")
        ax.plot(FIELDS, magnetizations, label=f"$T$ = {temperature}")
    ax.legend()
    figure.savefig("hysteresis.png")
