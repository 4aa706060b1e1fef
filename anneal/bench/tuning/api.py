"""`tune`: checks its arguments, searches, and tests the best against the default."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from anneal.bench.api import hold_comparison
from anneal.bench.findings.comparison import Comparison
from anneal.bench.racing.contestants import Entrant, as_contestant
from anneal.bench.racing.design import Conditions, as_list, budgets_from, printable_name
from anneal.bench.racing.manifest import replicas_of_methods
from anneal.bench.racing.race import Race, require_callback, require_room
from anneal.bench.racing.runs import JUDGING_SEEDS, seed_of
from anneal.bench.reports import tuning as report
from anneal.bench.tuning.halving import runs_a_trial
from anneal.bench.tuning.proposals import import_optuna
from anneal.bench.tuning.ranges import ChoiceRange, checked_ranges
from anneal.bench.tuning.result import DEFAULT, TUNED, Tuning
from anneal.bench.tuning.search import ParameterSearch
from anneal.bench.tuning.variants import Variants
from anneal.errors import InputError, attach_result, look_up, whole_number
from anneal.identity import identify
from anneal.jobs import Pool, ResultFolder
from anneal.native import resolve_seed
from anneal.progress import run_counter

KIND = "tuning"
MOST_TRIALS = 1000
#: With so many problems, every third is held back.
_ENOUGH_PROBLEMS = 6
#: A paired test can show nothing with fewer.
_FEWEST_RUNS = 6


def tune(
    problems: Any,
    contestant: Any,
    ranges: Mapping[str, Any],
    *,
    trials: int = 60,
    steps: int | None = None,
    sweeps: int | None = None,
    time_limit: float | None = None,
    default: Any = None,
    runs: int = 40,
    held_back: Sequence[str] | None = None,
    kernel: str | None = None,
    replicas: int | None = None,
    seed: int | None = None,
    output: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    executor: Any = None,
    callback: Callable[[int, int], object] | None = None,
    progress: bool = False,
) -> Tuning:
    """Search for a contestant's best parameters, and test them against the default on fresh seeds.

    The arguments that are not listed here are those of `compare`, with a single budget.

    Args:
        contestant: A function from the parameters, as keywords, to a contestant of `compare`. Or a
            contestant, whose schedule's fields, options or solver's keywords are the parameters.
        ranges: For each parameter, a pair (low, high) of real numbers, a `range` of whole ones, or
            a list of choices.
        trials: How many sets of values to try.
        default: The contestant to beat. Left out, it is the same one without the parameters.
        runs: How many on each problem, for each side of the test.
        held_back: The names of the problems that only the test sees. Default: every third, if
            there are at least six.
        callback: Given the runs made and an estimate of the runs in all, after each run.
    """
    import_optuna()
    variants = Variants(contestant, checked_ranges(ranges))
    conditions = Conditions.checked(
        problems, budgets_from(steps, sweeps, time_limit), kernel, replicas
    )
    if len(conditions.budgets) > 1:
        raise InputError("give one budget, since the best parameters depend on it")
    if (trials := whole_number("trials", trials, 1)) > MOST_TRIALS:
        raise InputError(f"trials must be at most {MOST_TRIALS:,}, not {trials:,}")
    runs, held = whole_number("runs", runs, _FEWEST_RUNS), _held_back(held_back, conditions)
    searched = conditions.only([name for name in conditions.instances if name not in held])
    judged = conditions.only(held or conditions.instances)
    judging_runs = 2 * runs * len(judged.instances)
    require_room(trials * runs_a_trial(len(searched.instances)) + judging_runs)
    require_callback(callback)
    pool, folder = Pool(executor, workers), ResultFolder(output, KIND, report.OUTPUTS)

    stored, settings = folder.peek(), _settings(variants, searched, held) if folder.path else {}
    seed = resolve_seed(stored.get("seed") if seed is None else seed)
    folder.require(settings)  # Its first batch must fit these ranges.
    search = ParameterSearch(variants, conditions, seed)
    first = folder.notes["batches"][0] if folder.notes.get("batches") else search.first_batch()
    rival = (
        search.default(first)
        if default is None
        else Entrant.of(DEFAULT, as_contestant(default), judged)
    )
    identities = {}
    if folder.path:  # Before any run, since a solver may fill caches of its own.
        identities = {TUNED: settings["contestant"], DEFAULT: rival.contestant.identity()}
    tell = run_counter(callback, with_bar=progress)

    def result(comparison: Comparison | None) -> Tuning:
        best, found = search.entrants[search.order[0]], search.candidates(Comparison.of(folder))
        given = best.contestant.as_given()
        return Tuning(given, found, comparison, variants.ranges, held, seed, search.refusal)

    with pool, folder:
        race = Race(searched, folder, pool, seed, settings)
        folder.notes.setdefault("batches", [first])
        trials = max(trials, len(folder.notes.get("schedules", ())))  # None that began is dropped.
        search.refusal = folder.notes.get("refusal", search.refusal)
        tuning = None
        try:
            search.run(race, trials, lambda done, left: tell(done, done + left + judging_runs))
            best, before = search.order[0], search.runs_made
            # More trials may bring another winner, and a later call another default.
            name = f"trial-{best + 1}-{identities.get(DEFAULT, '')[1:7]}"
            judging = folder.path and folder.path / "judging" / name
            comparison = hold_comparison(
                judged,
                {TUNED: search.entrants[best], DEFAULT: rival},
                identities,
                runs,
                pool,
                seed_of(seed, best, JUDGING_SEEDS),
                judging,
                callback=lambda done, total: tell(before + done, before + total),
            )
            tuning = result(comparison)
            if folder.path and judging:
                report.write(tuning, folder.path, judging)
        except BaseException as error:
            if search.order:
                attach_result(error, tuning or result(None), "the trials that were judged")
            raise
    return tuning


def _held_back(given: Sequence[str] | None, conditions: Conditions) -> list[str]:
    names = list(conditions.instances)
    if given is None:
        return names[1::3] if len(names) >= _ENOUGH_PROBLEMS else []
    chosen = [printable_name(name) for name in (as_list(given, "name") if given else ())]
    for name in chosen:
        look_up("problem in held_back", name, conditions.instances)
    if set(chosen) == set(names):
        raise InputError("held_back must leave some problems for the search")
    return [name for name in names if name in chosen]


def _settings(variants: Variants, searched: Conditions, held: list[str]) -> dict[str, Any]:
    """Return what the proposals depend on, besides the conditions."""
    settings: dict[str, Any] = {
        "contestant": variants.identity(),
        "list of parameters": ", ".join(variants.ranges),
        "list of problems to search on": ", ".join(sorted(searched.instances)),
        "list of held-back problems": ", ".join(sorted(held)) or "empty",
        **replicas_of_methods(searched),
    }
    for name, each in variants.ranges.items():
        settings[f"range of {name}"] = f"[{each}]"
        if isinstance(each, ChoiceRange):
            settings[f"list of choices for {name}"] = identify(each.choices)
    return settings
