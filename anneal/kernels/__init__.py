"""Kernels hold replicas and move them. They know nothing of stages or schedules."""

from anneal.kernels.acceptance import accepts, log_acceptance
from anneal.kernels.allowance import Allowance
from anneal.kernels.base import Floats, Kernel, Summary
from anneal.kernels.cross_check import as_real
from anneal.kernels.measuring import CompiledObservable
from anneal.kernels.metropolis import MetropolisKernel
from anneal.kernels.registry import (
    available_kernels,
    build_kernel,
    choose_kernel,
    describe_kernel,
)
from anneal.kernels.starts import checked_start, checked_starts
from anneal.native.sums import observe

__all__ = [
    "Allowance",
    "CompiledObservable",
    "Floats",
    "Kernel",
    "MetropolisKernel",
    "Summary",
    "accepts",
    "as_real",
    "available_kernels",
    "build_kernel",
    "checked_start",
    "checked_starts",
    "choose_kernel",
    "describe_kernel",
    "log_acceptance",
    "observe",
]
