"""Running many independent jobs, anywhere, and saving each result as it comes."""

from anneal.drivers.checkpoint import require_storable
from anneal.identity import identify
from anneal.jobs.batch import run_batch
from anneal.jobs.folder import Key, ResultFolder
from anneal.jobs.outcome import Finished, Paused
from anneal.jobs.pool import Jobs, Pool

__all__ = [
    "Finished",
    "Jobs",
    "Key",
    "Paused",
    "Pool",
    "ResultFolder",
    "identify",
    "require_storable",
    "run_batch",
]
