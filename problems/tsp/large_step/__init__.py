"""The large-step kernel: Lin-Kernighan descents, crossover between tours, and annealed kicks."""

from problems.tsp.large_step.kernel import LargeStepKernel

__all__ = ["LargeStepKernel"]
