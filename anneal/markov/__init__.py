"""Finite Markov chains as matrices: the Metropolis construction, and what a chain does."""

from anneal.markov.chain import Imbalance, MarkovChain, MixingTime, ReducibleChainError
from anneal.markov.construction import metropolis_matrix
from anneal.markov.spectrum import SpectralGap
from anneal.markov.steps import Steps

__all__ = [
    "Imbalance",
    "MarkovChain",
    "MixingTime",
    "ReducibleChainError",
    "SpectralGap",
    "Steps",
    "metropolis_matrix",
]
