"""Experiments: comparing schedules, and running and saving many independent jobs."""

from anneal.bench.folder import ResultFolder
from anneal.bench.identity import identify
from anneal.bench.parcels import Finished
from anneal.bench.pool import Pool

__all__ = ["Finished", "Pool", "ResultFolder", "identify"]
