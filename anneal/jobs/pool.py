"""Runs independent jobs: here, on local cores, on Dask, or on any executor."""

import collections
import concurrent.futures as futures
import contextlib
import queue
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any, Self

from anneal.errors import InputError, whole_number
from anneal.jobs.cluster import Cluster, connect
from anneal.jobs.outcome import DIED, Finished, Paused, attempt, open_and_attempt
from anneal.problem import Problem
from anneal.workers import Broadcast, CannotSend, Payload, ProcessPool, warn_of_one_process

Jobs = Mapping[Any, Sequence[Any]]

#: Jobs in flight on an executor whose size we don't know.
_UNKNOWN_WINDOW = 512
#: A worker holds so many problems, in case their jobs take turns.
_PROBLEMS_KEPT = 4
#: On Windows, Ctrl-C is noticed only between two waits.
_WAIT_SECONDS = 0.25
#: Long enough for Dask to restart a worker that died.
_SECONDS_WITHOUT_WORKERS = 30


class Pool:
    """Somewhere to run jobs, for as long as a `with` block lasts.

    Args:
        executor: A `concurrent.futures` executor or a Dask client, which is left running, or the
            address of a Dask scheduler. Without one, processes are started on this machine.
        workers: How many of those, by default one a core. With 1, jobs run in this process.
    """

    def __init__(self, executor: Any = None, workers: int | None = None) -> None:
        if executor is not None and workers is not None:
            raise InputError(
                "give workers, for this machine, or an executor or scheduler: not both"
            )
        known = isinstance(executor, str) or hasattr(executor, "submit")
        if executor is not None and not known:
            raise InputError(f"executor must be an Executor or a Dask address, not {executor!r}")
        self._given = executor
        self._workers = None if workers is None else whole_number("workers", workers, 1)
        self._executor: Any = None
        self._window = _UNKNOWN_WINDOW
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        given = self._given
        if isinstance(given, str):
            given = self._stack.enter_context(connect(given))
        if hasattr(given, "get_executor"):
            given = Cluster(given)
            # Each job in flight holds a copy of its problem on the scheduler.
            self._window = max(32, 4 * sum(given.threads().values()))
        self._executor = given
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(self, function: Callable[..., Any], jobs: Jobs) -> Generator[Finished, None, None]:
        """Call `function(*jobs[key])` for each key, and yield the outcomes as they come.

        Jobs that run side by side get copies of the function and its arguments. A `Problem`
        among these is copied once for each process or thread, and all else once for each job.

        A job that has `Paused` is called again. Its arguments are looked up as it is sent off, so
        the caller can change them, and need not hold those of all jobs at once.
        """
        left = dict.fromkeys(jobs)
        try:
            if self._given is not None or self._start_processes(len(left)):
                yield from self._spread(function, jobs, left, self._window)
                # A worker may die of another job's fault. Alone, each shows if it is to blame.
                yield from self._spread(function, jobs, left, 1)
        except CannotSend as error:
            if self._given is not None:
                raise
            self._stack.close()
            self._workers = 1
            warn_of_one_process(error)
        for key in left:
            while isinstance((finished := attempt(key, function, *jobs[key])).value, Paused):
                yield finished
            yield finished

    def _start_processes(self, jobs: int) -> bool:
        """Have enough of them for so many jobs, or return False if this process is enough."""
        from loky import cpu_count

        size = min(self._workers or cpu_count(), jobs)
        if size > 1 and (self._executor is None or self._executor.size < size):
            self._stack.close()
            self._executor, self._window = ProcessPool(size), 2 * size
            self._stack.callback(self._executor.close)
            self._stack.callback(setattr, self, "_executor", None)
        return size > 1

    def _spread(
        self, function: Callable[..., Any], jobs: Jobs, left: dict[Any, None], window: int
    ) -> Iterator[Finished]:
        """Keep `window` jobs in flight, and take each out of `left` as it ends.

        One whose worker died stays there, unless it ran alone.
        """
        problems: dict[int, Broadcast] = {}

        def packed(value: Any) -> Payload:
            if not isinstance(value, Problem):
                return Payload(value)
            return problems.setdefault(id(value), Broadcast(value, _PROBLEMS_KEPT))

        waiting = collections.deque(left)
        flying: dict[futures.Future[Finished], Any] = {}
        landed: queue.SimpleQueue[futures.Future[Finished]] = queue.SimpleQueue()
        try:
            while waiting or flying:
                while waiting and len(flying) < window:
                    key = waiting.popleft()
                    payloads = map(packed, (function, *jobs[key]))
                    future = self._executor.submit(open_and_attempt, *payloads)
                    flying[future] = key
                    future.add_done_callback(landed.put)
                key = flying.pop(future := self._next_to_land(landed))
                finished = self._outcome(future)
                if finished and isinstance(finished.value, Paused):
                    waiting.appendleft(key)
                    yield finished._replace(key=key)
                elif finished or window == 1:
                    del left[key]
                    yield (finished or DIED)._replace(key=key)
        finally:
            for future in flying:
                future.cancel()

    def _next_to_land(
        self, landed: queue.SimpleQueue[futures.Future[Finished]]
    ) -> futures.Future[Finished]:
        had_workers_at = time.monotonic()
        while time.monotonic() - had_workers_at < _SECONDS_WITHOUT_WORKERS:
            with contextlib.suppress(queue.Empty):
                return landed.get(timeout=_WAIT_SECONDS)
            if not isinstance(self._executor, Cluster) or self._executor.has_workers():
                had_workers_at = time.monotonic()
        raise InputError(
            f"the Dask cluster has had no workers for {_SECONDS_WITHOUT_WORKERS} seconds; start "
            "some and try again, which resumes from the output folder if there is one"
        )

    def _outcome(self, future: futures.Future[Finished]) -> Finished | None:
        """Return how a job ended, or None if its worker died."""
        try:
            return future.result()
        except Exception as error:
            is_ours, name = self._given is None, type(error).__name__
            if name == "KilledWorker" or (is_ours and isinstance(error, futures.BrokenExecutor)):
                return None
            if is_ours or isinstance(error, CannotSend):
                raise
            raise InputError(f"the executor failed: {name}: {error}") from error
