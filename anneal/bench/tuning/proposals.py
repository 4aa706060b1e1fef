"""Asks Optuna's tree-structured Parzen estimator where to try next."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any

from anneal.bench.tuning.ranges import ChoiceRange, Point, Ranges
from anneal.errors import InputError

#: Trials are proposed so many at a time, however many workers there are.
BATCH = 10
#: A batch gives up after so many proposals that were refused, or had been tried.
_MOST_PROPOSALS = 20 * BATCH


def import_optuna() -> ModuleType:
    try:
        import optuna
    except ImportError:
        raise InputError(
            "tuning needs Optuna: install the extra anneal[tune], with "
            'pip install ".[tune]" in the project\'s folder, or run pip install optuna'
        ) from None
    return optuna


def proposals(
    ranges: Ranges, tried: Sequence[Point], order: Sequence[int], seed: int
) -> Iterator[Point]:
    """Yield new points, given those tried and their numbers from best to worst.

    The study is built anew each time, since a later batch changes the places of earlier trials.
    """
    optuna, places = import_optuna(), {number: place for place, number in enumerate(order)}
    laws = {name: _distribution(optuna.distributions, each) for name, each in ranges.items()}
    with _quiet(optuna):
        # The "liar" counts a point that is not yet judged as bad, which spreads a batch out.
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=1, seed=seed % 2**32, multivariate=True, constant_liar=True
        )
        study = optuna.create_study(sampler=sampler)
        study.add_trials(
            optuna.trial.create_trial(params=point, distributions=laws, value=places[number])
            for number, point in enumerate(tried)
        )
    seen = list(tried)
    for _ in range(_MOST_PROPOSALS):
        with _quiet(optuna):
            asked = study.ask(laws).params
        if (
            point := {name: each.rounded(asked[name]) for name, each in ranges.items()}
        ) not in seen:
            seen.append(point)
            yield point


def _distribution(laws: ModuleType, values: Any) -> Any:
    if isinstance(values, ChoiceRange):
        return laws.CategoricalDistribution(range(len(values.choices)))
    if values.step is None:
        return laws.FloatDistribution(values.low, values.high, log=values.is_log)
    return laws.IntDistribution(values.low, values.high, log=values.is_log, step=values.step)


@contextlib.contextmanager
def _quiet(optuna: ModuleType) -> Iterator[None]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        with warnings.catch_warnings(
            action="ignore", category=optuna.exceptions.ExperimentalWarning
        ):
            yield
    finally:
        optuna.logging.set_verbosity(before)
