"""At Tc, single flips need about L² sweeps to forget a state. Cluster flips need a few."""

import numpy as np
from matplotlib.figure import Figure

from problems.ising import lab

SIZES = [4, 8, 16, 24]
CRITICAL = lab.exact.CRITICAL_TEMPERATURES["square"]

if __name__ == "__main__":
    figure = Figure(layout="constrained")
    ax = figure.add_subplot(xscale="log", yscale="log", title="Critical slowing down")
    for kernel, sweeps in (("metropolis", 30_000), ("wolff", 5_000)):
        scan = lab.scan(
            "square", sizes=SIZES, temperatures=CRITICAL, kernel=kernel, sweeps=sweeps, seed=0
        )
        times, errors = np.transpose([point["autocorrelation_time"] for point in scan.points])
        z = np.polyfit(np.log(SIZES), np.log(times), 1)[0]
        print(f"{kernel}: tau from {times[0]:.1f} to {times[-1]:.1f} sweeps, as L^{z:.2f}")
        ax.errorbar(SIZES, times, errors, fmt="o-", label=f"{kernel.title()}, $z$ = {z:.2f}")
    ax.set(xlabel="Size $L$", ylabel=r"Autocorrelation time $\tau$ (sweeps)")
    ax.set_xticks(SIZES, map(str, SIZES))
    ax.set_xticks([], minor=True)
    ax.legend()
    figure.savefig("critical_slowing.png")
