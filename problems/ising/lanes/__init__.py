"""Kernels that run 64 replicas of a spin model at once, one in each lane of a vector."""

from problems.ising.lanes.kernel import HeatBathKernel, LaneKernel
from problems.ising.lanes.search import SearchKernel

__all__ = ["HeatBathKernel", "LaneKernel", "SearchKernel"]
