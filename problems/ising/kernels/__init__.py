"""The spin kernels. They fill the bits of a word with 64 replicas, or with strips of one."""

from problems.ising.kernels.base import SpinKernel
from problems.ising.kernels.lanes import SearchKernel
from problems.ising.kernels.samplers import SAMPLERS, SamplingKernel, fastest_sampler

__all__ = ["SAMPLERS", "SamplingKernel", "SearchKernel", "SpinKernel", "fastest_sampler"]
