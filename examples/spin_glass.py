"""The ±J glass in three dimensions. On cooling, two copies come to agree without magnetising."""

from functools import partial

from matplotlib.figure import Figure

from problems.ising import lab
from problems.ising.lab.plot import plot_observable

if __name__ == "__main__":
    glass = partial(lab.LatticeIsing, "cubic", disorder="bimodal")
    temperatures = [1.2, 1.5, 1.9, 2.4]
    scan = lab.scan(glass, sizes=[3, 4], temperatures=temperatures, realizations=8, seed=0)
    print(scan)
    figure = Figure((11, 3.6), layout="constrained")
    for name, ax in zip(["magnetization", "overlap", "binder"], figure.subplots(1, 3), strict=True):
        plot_observable(scan, name, ax)
    figure.suptitle(scan.title)
    figure.savefig("spin_glass.png")
