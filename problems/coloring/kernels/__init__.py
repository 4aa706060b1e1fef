"""Tuned kernels for a colouring with k colours."""

from problems.coloring.kernels.kernel import FocusedKernel, HybridKernel

__all__ = ["FocusedKernel", "HybridKernel"]
