"""Small problems of every shape, and their optima by enumeration."""

import itertools

import numpy as np

from problems import TSP

ENDS = {
    "tour": {},
    "tour from a city": {"start": 1, "end": 1},
    "free path": {"closed": False},
    "start": {"start": 1},
    "end": {"end": 0},
    "both ends": {"start": 1, "end": 0},
}


def random_matrix(n, seed, symmetric):
    matrix = np.random.default_rng(seed).integers(0, 50, (n, n)).astype(float)
    return matrix + matrix.T if symmetric else matrix


def small_problem(n, seed, symmetric, ends):
    return TSP.from_matrix(random_matrix(n, seed, symmetric), **ENDS[ends])


def routes_and_lengths(matrix, start=None, end=None, closed=None):
    routes = np.array(list(itertools.permutations(range(len(matrix)))))
    closed = start == end if closed is None else closed
    if start is not None:
        routes = routes[routes[:, 0] == start]
    if end is not None and not closed:
        routes = routes[routes[:, -1] == end]
    lengths = matrix[routes[:, :-1], routes[:, 1:]].sum(axis=1)
    return routes, lengths + closed * matrix[routes[:, -1], routes[:, 0]]
