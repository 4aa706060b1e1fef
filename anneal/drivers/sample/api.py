"""The `sample` function: checks its arguments, runs the chains, and says what it doubts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from anneal import contract, signals, statistics
from anneal.drivers.sample.burn_in import burn_in_and_thin, steps_between_pauses
from anneal.drivers.sample.draws import Draws, require_room
from anneal.drivers.sample.samples import Samples
from anneal.drivers.sharing import for_this_thread
from anneal.errors import (
    InputError,
    attach_result,
    look_up,
    real_number,
    warn,
    whole_number,
)
from anneal.kernels import Kernel, build_kernel, checked_starts, choose_kernel
from anneal.kernels.starts import repair_notes
from anneal.native import Rng, resolve_seed, streams
from anneal.problem import Problem
from anneal.sampling import Chains, Observables, TemperedChains, checked_observables, stacked
from anneal.search import calibration
from anneal.search.ladder import Ladder, rungs_for

MOST_CHAINS = 100_000
#: Each use of the seed has its own streams.
_REPLICAS, _CALIBRATION, _SWAPS, _THINNING = range(4)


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
    """
    name, kernel_class = choose_kernel(contract.require_one_chain(problem), kernel, "sample")
    temperature = real_number("temperature", temperature)
    if temperature <= 0:
        raise InputError(
            f"temperature must be above zero, not {temperature:g}; anneal.solve finds the minimum"
        )
    methods = {"independent": False, "tempering": True}
    tempered = method is not None and look_up("method", method, methods)
    seed, draws = resolve_seed(seed), whole_number("draws", draws, 1)
    burn_in = None if burn_in is None else whole_number("burn_in", burn_in)
    thin = None if thin is None else whole_number("thin", thin, 1)
    workers = 1 if workers is None else whole_number("workers", workers, 1)
    hottest = None if hottest is None else real_number("hottest", hottest, temperature)
    observables = checked_observables(observables, ["energy"])
    count, starts = _starts(problem, chains, initial_state, initial_states)

    first = build_kernel(
        kernel_class, problem, streams(seed, 1, _CALIBRATION), starts and starts[:1]
    )
    quantities = len(observables) + len(first.observables)
    require_room(first.state(0), count * draws, quantities, keep_states)
    cool = starts is None
    if hottest is None:
        hottest = max(temperature, _hot(first, seed) if cool or tempered else 0.0)
        hottest = 2 * max(hottest, 2 * temperature) if tempered else hottest
    rungs = rungs_for(first.sweep_size(problem), temperature, hottest) if tempered else 1
    starts = starts and [start for start in starts for _ in range(rungs)]
    replicas = build_kernel(kernel_class, problem, streams(seed, count * rungs, _REPLICAS), starts)
    sampler = Chains(replicas, temperature)
    if tempered:
        swaps, interval = Rng(streams(seed, 1, _SWAPS)[0]), steps_between_pauses(replicas)
        sampler = TemperedChains(Ladder(replicas, temperature, hottest, swaps, count, interval))

    drawn, failure = Draws(sampler, draws, observables, keep_states), None
    try:
        with replicas.spread_over(workers), signals.raising_terminated():
            chosen, notes = burn_in_and_thin(sampler, burn_in, hottest if cool else None)
            burn_in = sampler.steps
            thin, notes = (chosen, notes) if thin is None else (thin, [])
            sampler.reset_counts()
            drawn.take(thin, Rng(streams(seed, 1, _THINNING)[0]))
            replicas.recounted_best(replicas.best_replica())
    except BaseException as error:
        if burn_in is None or thin is None or not drawn.count:
            raise
        failure = None if isinstance(error, KeyboardInterrupt) else error
    series = drawn.series()
    samples = Samples(
        problem=problem,
        temperature=temperature,
        energies=series.pop("energy"),
        states=drawn.states(),
        observables={name: series.pop(name) for name in observables},
        kernel_observables=series,
        burn_in=burn_in,
        thin=thin,
        acceptance=sampler.acceptance(),
        kernel=name,
        seed=seed,
        compiled=replicas.compiled,
        dropped=contract.Description(problem).dropped(replicas.textbook, bounded=False),
        interrupted=drawn.count < draws,
        tempering=sampler.ladder.report() if sampler.ladder else None,
    )
    doubts = _doubts(samples, drawn) + notes
    samples.notes.extend(repair_notes(problem, initial_state, initial_states) + doubts)
    if failure:
        attach_result(failure, samples, f"the {drawn.count:,} draws that each chain had made")
        raise failure
    if doubts:
        warn(" ".join(doubts))
    return samples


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


def _hot(kernel: Kernel, seed: int) -> float:
    """Return a temperature at which the problem's typical step is easily climbed."""
    return calibration.natural_range(kernel, streams(seed, 1, _CALIBRATION, 1))[0]


def _doubts(samples: Samples, drawn: Draws) -> list[str]:
    watched = stacked(drawn.positions).items()
    places = {name: statistics.mean(x) for name, x in watched if np.isfinite(x).all()}
    doubted = {name: e for name, e in {**places, **samples.estimates}.items() if e.doubt}
    notes = [samples.advise(doubted)] if doubted else []
    if doubt := drawn.chains.doubt():
        notes.append(
            f"The {doubt}, so the draws may miss whole wells; try more draws or a larger thin."
        )
    if not drawn.chains.ever_moved:
        notes.append(
            "No move was ever accepted, so the draws show only the starts; try smaller moves, or "
            "look for a fault with anneal.check(problem)."
        )
    return notes
