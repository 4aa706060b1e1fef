"""The `density_of_states` function: checks its arguments, and runs each phase in turn."""

import math
import signal
from collections.abc import Sequence
from typing import Any

import numpy as np

from anneal import contract, signals
from anneal.contract import Description
from anneal.drivers.density.counting import Census, count_states
from anneal.drivers.density.doubts import compare_with_draws, find_doubts
from anneal.drivers.density.learning import FrozenWeights, learn
from anneal.drivers.density.result import DensityOfStates
from anneal.drivers.density.spectrum import Spectrum
from anneal.drivers.density.survey import Overview, survey
from anneal.drivers.density.walks import Visits, Walks
from anneal.drivers.sharing import for_this_thread
from anneal.drivers.solve import solve
from anneal.errors import InputError, Terminated, real_number, warn, whole_number
from anneal.kernels import Floats, build_kernel, checked_starts
from anneal.kernels.registry import weighted_kernel
from anneal.kernels.starts import repair_notes
from anneal.native import Rng, resolve_seed, streams, working_time
from anneal.printing import figure
from anneal.problem import Problem

FEWEST_CHAINS, MOST_CHAINS = 4, 1024
FEWEST_STEPS_A_CHAIN = 1000
MOST_BINS, USUAL_BINS = 10_000, 100
#: With no budget, the measurement ends after so many round trips, for errors of about 0.02.
USUAL_ROUND_TRIPS = 5000
#: The search for lower energies gets this share of the budget.
_SEARCH = 0.02
#: Each use of the seed has its own streams.
_CHAINS, _DRIVER = range(2)


@for_this_thread
def density_of_states(
    problem: Problem,
    *,
    steps: int | None = None,
    time_limit: float | None = None,
    energy_range: tuple[float, float] | None = None,
    bins: int | Sequence[float] | Floats | None = None,
    log_state_count: float | None = None,
    chains: int = 16,
    initial_state: Any = None,
    seed: int | None = None,
    workers: int | None = None,
) -> DensityOfStates:
    """Estimate how many states have each energy, which gives the thermodynamics at any temperature.

    It learns weights under which the chains visit all energies alike, freezes them, and measures.
    Ctrl-C returns what has been measured. Before the weights are frozen, it is raised as usual.

    Args:
        problem: Its moves must be symmetric or have a `log_proposal_ratio`, as for `sample`.
        steps: Over all chains. With neither this nor `time_limit`, it goes on until the chains have
            made enough round trips, or up to a cap on the steps.
        time_limit: Seconds, compilation left out.
        energy_range: The chains stay within (low, high), and either may be infinite. By default
            they cover the energies up to those of T = inf, and all of them if there are few.
        bins: A number of equal bins, or their edges, in which to report ln g. By default it is by
            level, or in 100 bins if there are too many. The thermodynamics use finer ones.
        log_state_count: ln of the number of allowed states in range that the moves can reach. By
            default it is found from the problem's own, if that is known.
        chains: Independent walks, whose scatter gives the errors.
        initial_state: Where every chain starts.
        seed: It fixes the result, unless there is a `time_limit`.
        workers: Threads, or processes for plain Python. It never changes a seeded result.
    """
    began, description = working_time(), Description(contract.require_one_chain(problem))
    seed, chains = resolve_seed(seed), whole_number("chains", chains, FEWEST_CHAINS)
    if chains > MOST_CHAINS:
        raise InputError(f"chains must be at most {MOST_CHAINS:,}, not {chains:,}")
    workers = 1 if workers is None else whole_number("workers", workers, 1)
    is_open_ended = steps is None and time_limit is None
    budget = _budget(description, steps, time_limit, chains)
    energy_range, wanted = _checked_range(energy_range), _checked_bins(bins)
    if log_state_count is not None:
        log_state_count = real_number("log_state_count", log_state_count)
    starts = checked_starts(problem, initial_state, None)
    kernel = build_kernel(
        weighted_kernel(problem),
        problem,
        streams(seed, chains, _CHAINS),
        starts and starts * chains,
    )
    walks = Walks(kernel, *budget, began)
    is_counted = log_state_count is not None and not energy_range
    is_finite = is_counted or description.log_state_count is not None
    rng = Rng(streams(seed, 1, _DRIVER)[0])
    with kernel.spread_over(workers):
        overview = survey(walks, energy_range, is_finite, rng)
        extent = overview.binning.extent
        frozen = learn(walks, overview)
        if log_state_count is None:
            census = count_states(description, walks, extent, rng)
        else:
            census = Census(np.full(chains + 1, log_state_count))
        solved = _search(description, walks, frozen, seed, budget[1])
        if (edges := _edges(frozen, wanted)) is not None and frozen.binning.levels is None:
            frozen = frozen.divided(edges if edges is wanted else edges[1:-1])
        with signals.deferring() as walks.signals:
            visits = _measure(walks, frozen, USUAL_ROUND_TRIPS if is_open_ended else math.inf)

    spectrum = Spectrum.of(visits, frozen.log_weights, census.log_totals)
    doubts = find_doubts(visits, overview, frozen, solved)
    doubts.sentences.extend(compare_with_draws(spectrum, visits.binning, census.drawn))
    energies = spectrum.energies[spectrum.energies <= extent.ceiling + extent.tolerance]
    if edges is not None:
        if edges is not wanted:  # Rounding, or a new extreme, must not fall outside.
            edges[0], edges[-1] = energies.min(initial=edges[0]), energies.max(initial=edges[-1])
        energies = (edges[:-1] + edges[1:]) / 2
    notes = repair_notes(problem, initial_state, None)
    notes += _remarks(description, overview, energy_range, visits, census.why_unknown)
    result = DensityOfStates(
        problem=problem,
        energies=energies,
        edges=edges,
        is_absolute=census.why_unknown is None,
        round_trips=visits.round_trips,
        chains=chains,
        steps=walks.made * chains,
        seed=seed,
        compiled=kernel.compiled,
        interrupted=bool(walks.signals),
        notes=notes + doubts.sentences,
        _spectrum=spectrum,
        _doubts=doubts,
    )
    for number in set(walks.signals) - {signal.SIGINT}:
        raise Terminated(result, number)
    if doubts.sentences:
        warn(" ".join(doubts.sentences))
    return result


def _budget(description: Description, steps: Any, seconds: Any, chains: int) -> tuple[float, float]:
    """Return the steps and the seconds. The usual cap goes by what a step is likely to cost."""
    if steps is not None:
        steps = whole_number("steps", steps, FEWEST_STEPS_A_CHAIN * chains)
    if seconds is not None:
        if (seconds := real_number("time_limit", seconds, 0)) == 0:
            raise InputError("time_limit must be above zero, not 0")
        return steps or math.inf, seconds
    is_priced = all(kind.delta for kind in description.moves)
    compiled = 4e9 if description.has_weighted_sweep else 1e9 if is_priced else 1e8
    return steps or (compiled if description.compiled else 4e6), math.inf


def _checked_range(pair: Any) -> tuple[float, float] | None:
    if pair is None:
        return None
    if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
        raise InputError(f"energy_range must be a pair (low, high), not {pair!r:.80}")
    low, high = (real_number("each end of energy_range", end, finite=False) for end in pair)
    if not low < high:
        raise InputError(f"energy_range must be (low, high), with low below high, not {pair!r}")
    return low, high


def _checked_bins(bins: Any) -> int | Floats | None:
    if bins is None:
        return None
    if isinstance(bins, Sequence | np.ndarray) and not isinstance(bins, str):
        edges = np.array([real_number("each edge in bins", edge) for edge in np.ravel(bins)])
        if not 1 < len(edges) <= MOST_BINS + 1 or (np.diff(edges) <= 0).any():
            raise InputError(f"bins needs 2 to {MOST_BINS + 1:,} edges that rise, not {bins!r:.80}")
        return edges
    if (count := whole_number("bins", bins, 1)) > MOST_BINS:
        raise InputError(f"bins must be at most {MOST_BINS:,}, not {count:,}")
    return count


def _search(
    description: Description, walks: Walks, frozen: FrozenWeights, seed: int, seconds: float
) -> float:
    """Return the lowest energy that `solve` finds, or inf if there is no call for a search."""
    extent = frozen.binning.extent
    if frozen.lowest <= description.lower_bound + extent.tolerance:
        return math.inf
    # A tuned kernel's steps are in a unit of its own, and so is its usual budget.
    steps = None if description.tuned_kernels else walks.made * walks.chains // 10
    time_limit = _SEARCH * seconds if seconds < math.inf else None
    start = walks.kernel.state(int(walks.kernel.energies.argmin()))
    result = solve(
        description.problem, steps=steps, time_limit=time_limit, initial_state=start, seed=seed
    )
    if result.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return float(result.best_energy) if result.feasible else math.inf


def _edges(frozen: FrozenWeights, wanted: int | Floats | None) -> Floats | None:
    """Return the edges of the bins in which to report, or None to report by level."""
    if isinstance(wanted, np.ndarray) or (wanted is None and frozen.binning.levels is not None):
        return wanted
    extent = frozen.binning.extent
    low = extent.low if extent.low > -math.inf else frozen.lowest
    high = extent.high if extent.high < math.inf else min(frozen.highest, extent.ceiling)
    return np.linspace(low, high if high > low else low + 1, (wanted or USUAL_BINS) + 1)


def _measure(walks: Walks, frozen: FrozenWeights, enough_trips: float) -> Visits:
    bottom, top = frozen.binning.of(frozen.ends).tolist()

    def run(steps: int) -> Visits:
        steps = min(steps, walks.steps_in(min(0.05, max(1 - walks.used, 0.001))))
        return walks.run(steps, frozen.binning, frozen.log_weights, bottom=bottom, top=top)

    visits = run(walks.made)
    has_range = len(frozen.binning) > 1 or enough_trips == math.inf
    while has_range and walks.used < 0.9999 and visits.round_trips < enough_trips:
        if walks.signals:
            break
        visits += run(walks.made // 4)
    return visits


def _remarks(
    description: Description,
    overview: Overview,
    energy_range: tuple[float, float] | None,
    visits: Visits,
    why_unknown: str | None,
) -> list[str]:
    """Return what a user must know to read the numbers, though nothing is wrong."""
    extent, notes = overview.binning.extent, []
    if why_unknown:
        notes.append(
            f"The number of states is unknown, since {why_unknown}. So g is a share of the "
            "states in range: ln g, ln Z and the entropy lack ln of their number, and the free "
            "energy -T times that. Give log_state_count to fix it."
        )
    if overview.is_unbounded and extent.high != (energy_range or (0, math.inf))[1]:
        notes.append(
            f"At T = inf the energy kept rising, so the range ends at {extent.high:.6g}. Give "
            "energy_range to choose the end."
        )
    if visits.highest - visits.lowest <= extent.tolerance:
        notes.append(
            "The chains saw only one energy. If rare states have another, nothing led to them."
        )
    if extent.low < description.lower_bound < visits.lowest - extent.tolerance:
        notes.append(
            f"The lowest energy that was measured, {figure(visits.lowest)}, is above the problem's "
            f"lower_bound, {figure(description.lower_bound)}, so there may be lower ones."
        )
    return notes
