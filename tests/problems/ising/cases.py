"""Spin problems that call for each of the lane kernels' layouts."""

import itertools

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


def sparse_model(view, size, degree, weights, seed=0, fields=0.0):
    """A random graph, whose weights are drawn from a list, or else are normal."""
    rng = np.random.default_rng(seed)
    edges = list(nx.gnm_random_graph(size, int(size * degree / 2), seed=seed).edges)
    sites = np.flatnonzero(rng.random(size) < fields).tolist()
    count = len(edges) + len(sites)
    values = (rng.choice(weights, count) if weights else rng.normal(size=count)).tolist()
    pairs, own = (
        dict(zip(edges, values, strict=False)),
        dict(zip(sites, values[::-1], strict=False)),
    )
    if view is Ising:
        return Ising.from_edges(pairs, range(size), fields=own, constant=0.5)
    return view.from_edges(pairs | {(site, site): own[site] for site in own}, range(size))


def lowest_energy(model):
    """By enumeration, with none of the model's own code but its arrays."""
    states = np.array(list(itertools.product((model.low, 1), repeat=model.size)))
    _, rows, columns, weights = model.pairs
    products = states[:, rows] * states[:, columns] - model.pair_offset
    return (model.constant + states @ model.linear + products @ weights / 2).min()
