"""The travelling salesman problem: closed tours and open paths, symmetric or one-way."""

from problems.tsp.graphs import networkx_method
from problems.tsp.model import TSP
from problems.tsp.tsplib import read_tour, write_tour

__all__ = ["TSP", "networkx_method", "read_tour", "write_tour"]
