"""Comparing and tuning contestants, and the means to run and save other experiments."""

from anneal.bench.api import compare, load
from anneal.bench.exact import Chances, compare_exactly
from anneal.bench.findings.cells import Cell
from anneal.bench.findings.comparison import Comparison
from anneal.bench.findings.growth import AtSize, Growth, GrowthFit
from anneal.bench.findings.lengths import BestLength
from anneal.bench.findings.ranking import Standing
from anneal.bench.findings.verdicts import Contest, Verdict
from anneal.bench.racing.contestants import Solver
from anneal.bench.racing.design import Budget
from anneal.bench.racing.runs import Record
from anneal.bench.tuning.api import tune
from anneal.bench.tuning.result import Candidate, Tuning
from anneal.jobs import Finished, Pool, ResultFolder, identify

__all__ = [
    "AtSize",
    "BestLength",
    "Budget",
    "Candidate",
    "Cell",
    "Chances",
    "Comparison",
    "Contest",
    "Finished",
    "Growth",
    "GrowthFit",
    "Pool",
    "Record",
    "ResultFolder",
    "Solver",
    "Standing",
    "Tuning",
    "Verdict",
    "compare",
    "compare_exactly",
    "identify",
    "load",
    "tune",
]
