"""The `sample` function: checks its arguments, runs the chains, and says what it doubts."""

import contextlib
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anneal import contract, signals, statistics
from anneal.drivers.checkpoint import Call, Checkpoint, opened
from anneal.drivers.sample.request import Request
from anneal.drivers.sample.run import SampleRun
from anneal.drivers.sample.samples import Samples
from anneal.drivers.sharing import for_this_thread
from anneal.errors import (
    InputError,
    ProblemError,
    Terminated,
    attach_result,
    look_up,
    real_number,
    warn,
    whole_number,
)
from anneal.kernels import checked_starts, choose_kernel
from anneal.kernels.starts import repair_notes
from anneal.native import resolve_seed
from anneal.problem import Problem
from anneal.sampling import Observables, checked_observables

MOST_CHAINS = 100_000


@for_this_thread
def sample(
    problem: Problem,
    temperature: float,
    *,
    draws: int = 10_000,
    chains: int | None = None,
    seed: int | None = None,
    observables: Observables | None = None,
    keep_states: bool = True,
    burn_in: int | None = None,
    thin: int | None = None,
    kernel: str | None = None,
    method: str | None = None,
    hottest: float | None = None,
    initial_state: Any = None,
    initial_states: Sequence[Any] | None = None,
    workers: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    checkpoint_interval: float = 60.0,
) -> Samples:
    """Draw states with probability proportional to exp(−energy / temperature).

    Ctrl-C returns the draws made so far. Before the first draw, it is raised as usual. Any other
    exception carries them, as its `result`.

    Args:
        problem: What to sample. For a distribution, its energy is minus the log-probability.
        temperature: Above zero. It is 1 for a distribution.
        draws: From each chain.
        chains: Independent runs, whose agreement is the evidence of mixing. Four by default.
        seed: It fixes the draws.
        observables: Functions of the state, by name, that are measured at each draw.
        keep_states: False saves their memory, and leaves the energies and the observables.
        burn_in: The steps of each chain's warm-up. By default it lasts until the chains settle.
        thin: The steps of each chain for a draw. By default, the autocorrelation time, capped.
        kernel: `"metropolis"`, or one of the problem's tuned kernels that samples.
        method: `"independent"`, or `"tempering"` to carry each chain over barriers.
        hottest: Where the warm-up starts and the ladder ends. By default, found from the problem.
        initial_state: Where every chain starts. The warm-up then doesn't heat it.
        initial_states: The same, with a start for each chain. It sets `chains` if that is left out.
        workers: Threads, or processes for plain Python. It never changes the draws.
        checkpoint: A file to save to, and to resume from if it exists. More `draws` extend it.
        checkpoint_interval: Seconds between saves.
    """
    choose_kernel(contract.require_one_chain(problem), kernel, "sample")
    temperature = real_number("temperature", temperature)
    if temperature <= 0:
        raise InputError(
            f"temperature must be above zero, not {temperature:g}; anneal.solve finds the minimum"
        )
    methods = {"independent": False, "tempering": True}
    tempered = method is not None and look_up("method", method, methods)
    count, starts = _starts(problem, chains, initial_state, initial_states)
    request = Request(
        temperature=temperature,
        draws=whole_number("draws", draws, 1),
        chains=count,
        seed=resolve_seed(seed),
        observables=checked_observables(observables, ["energy"]),
        keep_states=bool(keep_states),
        burn_in=None if burn_in is None else whole_number("burn_in", burn_in),
        thin=None if thin is None else whole_number("thin", thin, 1),
        kernel=kernel,
        is_tempered=tempered,
        hottest=None if hottest is None else real_number("hottest", hottest, temperature),
        starts=starts,
    )
    workers = 1 if workers is None else whole_number("workers", workers, 1)
    interval = real_number("checkpoint_interval", checkpoint_interval, 0, finite=False)
    if checkpoint is None:
        run = SampleRun(problem, request)
        stop = _execute(run, workers)
    else:
        call = Call("sample", problem, request.describe(), seed, starts, request.observables)
        with opened(checkpoint, call, interval) as file:
            with file.reading() if file.saved else contextlib.nullcontext():
                run = SampleRun(problem, request._replace(seed=file.seed), file.saved)
            stop = _execute_and_save(run, workers, file)
    if stop and not run.count:
        raise stop
    samples = run.samples()
    doubts = _doubts(samples, run) + run.thinning_notes
    samples.notes.extend(repair_notes(problem, initial_state, initial_states) + doubts + run.notes)
    if stop and not isinstance(stop, KeyboardInterrupt):
        attach_result(stop, samples, f"the {run.count:,} draws that each chain had made")
        raise stop
    if doubts:
        warn(" ".join(doubts))
    return samples


def _execute(
    run: SampleRun, workers: int, pause: Callable[[], None] = lambda: None
) -> BaseException | None:
    """Run to the end, or return the exception that stopped it."""
    try:
        with run.chains.kernel.spread_over(workers), signals.raising_terminated():
            while not run.is_done:
                run.advance()
                pause()
            run.verify()
    except BaseException as error:
        return error
    return None


def _execute_and_save(run: SampleRun, workers: int, file: Checkpoint) -> BaseException | None:
    """A signal waits for the next pause, so that all the work so far can be saved."""

    def signalled() -> BaseException | None:
        number = next((number for number in received if number in signals.TERMINATING), None)
        return Terminated(None, number) if number else KeyboardInterrupt() if received else None

    def pause() -> None:
        if stop := signalled():
            raise stop
        if run.is_done:
            run.freeze()
        else:
            file.attend(run.export)

    with signals.deferring() as received:
        was_done, error = run.is_done, _execute(run, workers, pause)
        # A signal to the whole group also kills any program that the problem has started.
        stop = error if isinstance(error, ProblemError) else signalled() or error
        try:
            if not was_done:
                file.save_last(run.export, raised=isinstance(stop, Exception))
        except BaseException as failure:  # Such as of `state_to_data`. The draws are still good.
            return stop or failure
        return stop or signalled()


def _starts(
    problem: Problem, chains: int | None, one: Any, each: Sequence[Any] | None
) -> tuple[int, list[Any] | None]:
    """Return the number of chains, and a start for each if any was given."""
    if chains is None:
        chains = 4 if each is None else max(1, len(each))
    if (chains := whole_number("chains", chains, 1)) > MOST_CHAINS:
        raise InputError(f"chains must be at most {MOST_CHAINS:,}, not {chains:,}")
    starts = checked_starts(problem, one, each)
    if each is not None and len(each) != chains:
        raise InputError(f"there are {len(each)} initial_states for {chains} chains")
    return chains, starts and starts * (chains // len(starts))


def _doubts(samples: Samples, run: SampleRun) -> list[str]:
    watched = run.drawn.positions(run.count).items()
    places = {name: statistics.mean(x) for name, x in watched if np.isfinite(x).all()}
    doubted = {name: e for name, e in {**places, **samples.estimates}.items() if e.doubt}
    notes = [samples.advise(doubted)] if doubted else []
    if doubt := run.report.doubt:
        notes.append(
            f"The {doubt}, so the draws may miss whole wells; try more draws or a larger thin."
        )
    if not run.report.ever_moved:
        notes.append(
            "No move was ever accepted, so the draws show only the starts; try smaller moves, or "
            "look for a fault with anneal.check(problem)."
        )
    return notes
