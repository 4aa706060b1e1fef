"""How many workers `anneal solve` takes when it is not told."""

from anneal import contract
from anneal.kernels import choose_kernel
from anneal.native import Rng
from anneal.problem import Problem
from anneal.workers import Broadcast, Worker

#: Until processes have started, which takes about a second, their replicas share one core.
_SECONDS_FOR_PROCESSES = 5.0


def default_workers(
    problem: Problem, kernel: str | None, time_limit: float | None, steps: int | None
) -> int:
    """Under a time limit, every core, unless replicas would only take turns on one of them."""
    if time_limit is None:
        return 1
    from loky import cpu_count

    cores, (_, kernel_class) = cpu_count(), choose_kernel(problem, kernel, "solve")
    if not kernel_class.textbook:
        return cores if kernel_class.compiled else 1
    if contract.Description(problem).compiled:
        return cores
    is_long = steps is None and time_limit >= _SECONDS_FOR_PROCESSES  # Steps may run out at once.
    return cores if cores > 1 and is_long and _can_travel(problem) else 1


def _can_travel(problem: Problem) -> bool:
    """Only another process can tell, since what pickles here may still fail to load there."""
    try:
        load = Broadcast((problem, contract.drawn_start(problem, Rng(0))))
        load.pack()
        worker = Worker(load)
        try:
            worker.started.result()
        finally:
            worker.kill()
    except Exception:  # If the fault is the problem's own, the run will report it.
        return False
    return True
