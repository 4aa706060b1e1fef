"""The sampler under `sample` and the Ising lab: chains on a kernel, and their warm-up."""

from anneal.sampling.chains import Chains, Readings, TemperedChains, stacked
from anneal.sampling.observables import Observables, checked_observables, values_of
from anneal.sampling.warm_up import SETTLED_TIMES, WarmUp

__all__ = [
    "SETTLED_TIMES",
    "Chains",
    "Observables",
    "Readings",
    "TemperedChains",
    "WarmUp",
    "checked_observables",
    "stacked",
    "values_of",
]
