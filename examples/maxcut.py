"""Split 30 radio masts between two channels, so that the least interference is left."""

from pathlib import Path

from matplotlib.figure import Figure

import anneal

if __name__ == "__main__":
    # Each line of the file is two masts, and how much they interfere when they share a channel.
    network = anneal.read(Path(__file__).parent / "data" / "network.txt").problem
    result = anneal.solve(network, seed=1)

    print(f"Interference avoided: {-result.best_energy:g}")
    for channel, side in (("A", 1), ("B", -1)):
        masts = [mast for mast, value in result.solution.items() if value == side]
        print(f"Channel {channel}: {masts}")

    figure = Figure(layout="constrained")
    network.plot(result.best_state, figure.add_subplot())
    figure.savefig("maxcut.png", dpi=150)
