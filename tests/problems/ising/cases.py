"""Spin problems that call for each of the lane kernels' layouts."""

import networkx as nx
import numpy as np

from problems import QUBO, Ising

#: The range of whole weights that calls for each type. None stands for real weights.
RANGES = {np.int8: 3, np.int16: 300, np.int32: 10**6, np.float64: None}


def random_matrix(size, largest, seed=0):
    rng = np.random.default_rng(seed)
    shape = size, size
    values = rng.integers(-largest, largest + 1, shape) if largest else rng.normal(size=shape)
    return np.triu(values * (rng.random(shape) < 0.6))


def glass(size, largest=3, seed=0):
    matrix = random_matrix(size, largest, seed)
    return Ising(np.triu(matrix, 1), np.diag(matrix), constant=0.5)


def plane_glass(side):
    edges = nx.grid_2d_graph(side, side, periodic=True).edges
    signs = np.random.default_rng(0).choice([-1, 1], len(edges))
    return Ising.from_edges(dict(zip(edges, signs, strict=True)))


def choose(count, size):
    """A QUBO whose penalty allows only states with `count` ones."""
    penalty = 10**4 * (np.ones((size, size)) - 2 * count * np.eye(size))
    return QUBO(random_matrix(size, 9) + penalty, 10**4 * count**2)
