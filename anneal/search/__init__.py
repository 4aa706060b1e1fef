"""Strategies, which spend a budget on kernels and keep the best state. `method=` names one."""

from anneal.search.annealing import Annealing, ParallelTempering, PopulationAnnealing
from anneal.search.combinations import Combination, Portfolio, Restarts
from anneal.search.search import Search
from anneal.search.strategy import Strategy, parts
from anneal.search.trace import CoolingRecord

__all__ = [
    "Annealing",
    "Combination",
    "CoolingRecord",
    "ParallelTempering",
    "PopulationAnnealing",
    "Portfolio",
    "Restarts",
    "Search",
    "Strategy",
    "parts",
]
