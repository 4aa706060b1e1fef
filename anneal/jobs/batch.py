"""Fills a folder from a pool, so that no signal or exception costs a finished job."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

from anneal.errors import attach_result
from anneal.jobs.folder import ResultFolder
from anneal.jobs.outcome import Finished, Paused
from anneal.jobs.pool import Jobs, Pool
from anneal.progress import run_counter
from anneal.signals import raising_terminated

T = TypeVar("T")


def run_batch(
    function: Callable[..., Any],
    jobs: Jobs,
    pool: Pool,
    folder: ResultFolder,
    *,
    value_of: Callable[[Finished], Any],
    collect: Callable[[ResultFolder], T],
    report: Callable[[T], object],
    more: Callable[[T], Jobs] | None = None,
    total: int | None = None,
    callback: Callable[[int, int], object] | None = None,
    progress: bool = False,
) -> T:
    """Call `function(*jobs[key])` for each key, save what comes of it, and return the whole.

    A job that has `Paused` leaves its checkpoint in the folder, where `jobs` should look for it.

    Args:
        value_of: Returns what to keep of a job, failed or not, or raises to end the batch. A job
            that was lost is kept in memory only, so that the next batch tries it again.
        collect: Makes the result from the folder. An exception that ends the batch carries one,
            unless it is None.
        report: Given the result at the end, to write its tables.
        more: Given the result when no job is left, it returns further jobs, or none to end.
        total: With this, the count includes earlier batches, and is also told before the first job.
        callback: Given the jobs done and the jobs in all, after each job.
        progress: Show a bar.
    """
    tell, in_all = run_counter(callback, with_bar=progress), total or len(jobs)
    done = in_all - len(jobs)

    def run(jobs: Jobs) -> None:
        nonlocal done
        with raising_terminated(), contextlib.closing(pool.run(function, jobs)) as outcomes:
            if total:
                tell(done, in_all)
            for outcome in outcomes:
                if isinstance(outcome.value, Paused):
                    folder.save_checkpoint(outcome.key, outcome.value.checkpoint)
                    continue
                folder.save(outcome.key, value_of(outcome), to_disk=not outcome.lost)
                done += 1
                tell(done, in_all)

    try:
        run(jobs)
        result = collect(folder)
        while more and (jobs := more(result)):
            in_all += len(jobs)
            run(jobs)
            result = collect(folder)
        report(result)
    except BaseException as error:
        if folder and (finished := collect(folder)) is not None:
            attach_result(error, finished, "the runs that were finished")
        raise
    return result
