"""The quadratic assignment problem: place facilities so that heavy flows travel short ways.

Run it as it is, or on a QAPLIB file: python qap.py nug30.dat
"""

import sys
from pathlib import Path

import numpy as np

import anneal


@anneal.compiled
class QAP(anneal.Problem):
    """The cost is the sum over i and j of flow[i, j] · distance[place[i], place[j]]."""

    def __init__(self, flow, distance):
        self.flow, self.distance = np.array(flow), np.array(distance)
        self.n = len(self.flow)

    @classmethod
    def from_qaplib(cls, path):
        n, *numbers = map(int, Path(path).read_text().split())
        return cls(*np.reshape(numbers, (2, n, n)))

    def initial_state(self, rng):
        return rng.permutation(self.n)

    def energy(self, place):
        return (self.flow * self.distance[place][:, place]).sum()

    def propose(self, place, rng):
        return rng.integers(self.n), rng.integers(self.n)

    def delta(self, place, move):
        i, j = move
        f, d, a, b = self.flow, self.distance, place[i], place[j]
        change = (f[i, i] - f[j, j]) * (d[b, b] - d[a, a])
        change += (f[i, j] - f[j, i]) * (d[b, a] - d[a, b])
        for k in range(self.n):
            if k != i and k != j:
                c = place[k]
                change += (f[i, k] - f[j, k]) * (d[b, c] - d[a, c])
                change += (f[k, i] - f[k, j]) * (d[c, b] - d[c, a])
        return change

    def apply(self, place, move):
        i, j = move
        place[i], place[j] = place[j], place[i]


def workshop(rows=4, columns=5):
    """Machines on a grid of bays, with random flows between them."""
    bays = np.indices((rows, columns)).reshape(2, -1).T
    flow = np.random.default_rng(0).integers(10, size=(len(bays), len(bays)))
    return QAP(flow, np.abs(bays[:, None] - bays).sum(axis=2))


problem = workshop()

if __name__ == "__main__":
    if len(sys.argv) > 1:
        result = anneal.solve(QAP.from_qaplib(sys.argv[1]), time_limit=10)
    else:
        result = anneal.solve(problem, steps=2_000_000, seed=1)
    print(result)
    print(result.solution)
