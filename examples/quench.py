"""Drop a hot magnet below Tc and watch its domains grow, as about the root of the time."""

import numpy as np
from matplotlib.figure import Figure

from problems.ising import lab
from problems.ising.lab.plot import animate, plot_snapshot

TIMES = np.unique(np.geomspace(1, 256, 25).round().astype(int)).tolist()

if __name__ == "__main__":
    model = lab.LatticeIsing("square", 256)
    states = dict(zip(TIMES, lab.evolve(model, 1.2, TIMES, seed=0), strict=True))
    animate(model, [(f"Sweep {time}", state) for time, state in states.items()], "quench.gif")
    figure = Figure((11, 3), layout="constrained")
    for time, ax in zip([4, 16, 64, 256], figure.subplots(1, 4), strict=True):
        broken = (model.energy(states[time]) / len(model.lattice.bonds) + 1) / 2
        print(f"After {time} sweeps, a wall comes every {1 / broken:.1f} sites")
        plot_snapshot(model, states[time], ax)
        ax.set_title(f"Sweep {time}")
    figure.savefig("quench.png")
