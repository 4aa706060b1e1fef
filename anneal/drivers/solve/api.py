"""The `solve` function: checks its arguments and sets a run going."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Sequence
from typing import Any

from anneal import schedules
from anneal.drivers.checkpoint import Call, Checkpoint, opened
from anneal.drivers.sharing import for_this_thread
from anneal.drivers.solve.arguments import checked_settings
from anneal.drivers.solve.notes import way_to_feasibility
from anneal.drivers.solve.result import Result
from anneal.drivers.solve.resumable import ResumableRun, describe_settings
from anneal.drivers.solve.series import Series
from anneal.drivers.solve.supervisor import Progress, Supervisor
from anneal.errors import InputError, Terminated, attach_result, real_number, warn
from anneal.kernels.starts import repair_notes
from anneal.problem import Problem
from anneal.progress import ProgressBar
from anneal.search import Strategy
from anneal.search.settings import Settings

Callback = Callable[[Progress], object]


@for_this_thread
def solve(
    problem: Problem,
    schedule: schedules.Schedule | str | None = None,
    *,
    steps: int | None = None,
    time_limit: float | None = None,
    target: float | None = None,
    initial_state: Any = None,
    initial_states: Sequence[Any] | None = None,
    refine: bool = False,
    temperatures: tuple[float, float] | None = None,
    method: str | Strategy | type[Strategy] | None = None,
    kernel: str | None = None,
    replicas: int | None = None,
    stages: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    callback: Callback | None = None,
    progress: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    checkpoint_interval: float = 60.0,
) -> Result:
    """Search for the state of lowest energy, and return the best one seen.

    An exception that ends the search carries the best so far, as its `result`.

    Args:
        problem: What to solve.
        schedule: A callable from a `Stage` to a temperature, or a name such as `"linear"`.
        steps: The number of proposals, over all replicas and with calibration. With neither this
            nor `time_limit`, `"auto"` stops by itself, and other methods go by the problem's size.
        time_limit: Seconds, set-up included and compilation left out. It paces the cooling.
        target: Stop at this energy or below.
        initial_state: Where every replica starts.
        initial_states: A start for each replica. It sets `replicas` if that is left out.
        refine: Begin cool, to improve on the start instead of melting it.
        temperatures: The end points (hot, cold), which spares calibration.
        method: A `Strategy`, or the name of one: `"auto"`, `"annealing"`, `"population"`,
            `"tempering"`, `"restarts"`, `"portfolio"`, or one of the problem's own. For your own
            problem it is `"auto"`, unless you give a schedule, `temperatures` or `stages`.
        kernel: `"metropolis"`, or one of the problem's tuned kernels.
        replicas: How many states are annealed side by side.
        stages: How many temperatures the schedule is asked for.
        seed: With `steps`, it fixes the result.
        workers: Threads, or processes for plain Python, over which replicas are spread. One by
            default. It never changes a result under a step budget.
        callback: Given a `Progress` after each stage and ten times a second. True stops the run.
        progress: Show a bar, in a notebook or on standard error.
        checkpoint: A file to save to, and to resume from if it exists.
        checkpoint_interval: Seconds between saves.
    """
    settings = checked_settings(
        problem,
        schedule,
        steps=steps,
        time_limit=time_limit,
        target=target,
        initial_state=initial_state,
        initial_states=initial_states,
        refine=refine,
        temperatures=temperatures,
        method=method,
        kernel=kernel,
        replicas=replicas,
        stages=stages,
        seed=seed,
        workers=workers,
    )
    repairs = repair_notes(problem, initial_state, initial_states)
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function that takes a Progress, not {callback!r}")
    interval = real_number("checkpoint_interval", checkpoint_interval, 0, finite=False)
    bar = ProgressBar() if progress else None
    with contextlib.ExitStack() as stack:
        file = None
        if checkpoint is not None:
            call = Call("solve", problem, describe_settings(settings), seed, settings.starts)
            file = stack.enter_context(opened(checkpoint, call, interval))
            settings = dataclasses.replace(settings, seed=file.seed)
        supervisor = Supervisor(_with_bar(callback, bar) if bar else callback, file)
        stack.enter_context(supervisor.deferring_signals())
        job = supervisor.job = _job(problem, settings, supervisor, file)
        result = job.execute()
        result = dataclasses.replace(result, notes=repairs + result.notes)
        try:
            if file:
                file.save_last(supervisor.export, raised=supervisor.error is not None)
            result.recount()  # Now, since the caller may go on to change the problem's data.
            if bar:
                cut_short = result.stop_reason in ("callback", "interrupted", "error")
                used = job.settings.fraction_used(result.steps, result.seconds) if cut_short else 1
                bar.update(used, f"best {float(result.best_energy):.10g}", last=True)
        except BaseException as error:
            supervisor.stop_for(error)
    if failure := supervisor.error:
        attach_result(failure, result, f"the best so far, of energy {float(result.best_energy):g}")
        raise failure
    if supervisor.terminated_by:
        raise Terminated(result, supervisor.terminated_by)
    if not result.feasible:
        warn(_infeasibility(result))
    return result


def _infeasibility(result: Result) -> str:
    message = f"no feasible state was found; {way_to_feasibility(result.problem).lower()}"
    if explanation := result.recount():
        names = ", ".join(dict.fromkeys(violation.rule for violation in explanation.violations))
        return f"{message}. The best state breaks {names}"
    return message


def _job(
    problem: Problem, settings: Settings, supervisor: Supervisor, file: Checkpoint | None
) -> ResumableRun | Series:
    job_class = Series if problem.is_series else ResumableRun
    if not (file and file.saved):
        return job_class(problem, settings, supervisor)
    with file.reading():
        supervisor.set_elapsed(file.saved["elapsed"])
        job = job_class.resume(problem, settings, supervisor, file.saved["job"])
        supervisor.set_elapsed(file.saved["elapsed"])  # Set-up has been paid for once.
    return job


def _with_bar(callback: Callback | None, bar: ProgressBar) -> Callback:
    def draw_and_call(now: Progress) -> object:
        bar.update(now.fraction, f"best {now.best_energy:.10g}  T {now.temperature:.3g}")
        return callback and callback(now)

    return draw_and_call
