"""Makes the runs that a folder lacks. `compare` and `tune` are both built on it."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from anneal.bench.racing import manifest
from anneal.bench.racing.contestants import Entrant
from anneal.bench.racing.design import Conditions
from anneal.bench.racing.runs import Record, run_once, seed_for, seed_of
from anneal.bench.racing.subject import Subject
from anneal.bench.racing.versions import stored_runs
from anneal.errors import InputError, can_take
from anneal.jobs import Finished, Key, Pool, ResultFolder, run_batch
from anneal.native import resolve_seed

T = TypeVar("T")

#: Each run's course stays in memory, at about 7 kB.
MOST_RUNS = 200_000


def require_room(runs: int) -> None:
    if runs > MOST_RUNS:
        raise InputError(f"this makes {runs:,} runs, and an experiment holds at most {MOST_RUNS:,}")


def require_callback(callback: Any) -> None:
    if callback is not None and not can_take(callback, 0, 0):
        raise InputError(f"callback must be a function of (done, total), not {callback!r:.80}")


class Race:
    """An open folder and a pool. It refuses a folder that was begun with other settings.

    Args:
        seed: Left out, it is the folder's or a new one.
        settings: What else the folder's runs depend on.
    """

    def __init__(
        self,
        conditions: Conditions,
        folder: ResultFolder,
        pool: Pool,
        seed: int | None,
        settings: Mapping[str, Any],
    ) -> None:
        self.conditions, self.folder, self.pool = conditions, folder, pool
        self.seed = resolve_seed(folder.settings.get("seed") if seed is None else seed)
        usual = manifest.settings_of(conditions, self.seed, identified=folder.path is not None)
        self._settings = {**usual, **settings}
        folder.require(self._settings)  # Before the end points are found, which may take a while.

    def admit(self, entrants: Mapping[str, Entrant]) -> None:
        """Take notes on the problems and on these contestants."""
        manifest.take_notes(self.folder, self.conditions, self.seed, entrants)

    def save(self) -> None:
        """Write the settings and the notes."""
        self.folder.record(self._settings)

    def missing(self, entrants: Mapping[str, Entrant], runs: int) -> dict[Key, tuple[Any, ...]]:
        """Return the jobs. Contestants take turns, so that a changing load falls on all alike."""
        jobs: dict[Key, tuple[Any, ...]] = {}
        stored, seeds = stored_runs(self.folder), [seed_of(self.seed, run) for run in range(runs)]
        for name, problem in self.conditions.copies.items():
            facts = self.folder.notes["problems"][name]
            ends = facts["end_points"] and tuple(facts["end_points"])
            sign = -1 if facts["maximize"] else 1
            for run, seed in enumerate(seeds):
                for budget in self.conditions.budgets:
                    for label, entrant in entrants.items():
                        entry = entrant.entries[name]
                        if (key := (name, label, budget.amount, run, entry.version)) not in stored:
                            jobs[key] = (problem, entry, budget, seed_for(entry, seed), ends, sign)
        return jobs

    def scores(self, label: str, entrant: Entrant, runs: int) -> list[float]:
        """Return the scores of a contestant's first runs, by problem, budget and run."""
        found = []
        for name, budget in itertools.product(self.conditions.instances, self.conditions.budgets):
            subject, version = (
                Subject(**self.folder.notes["problems"][name]),
                entrant.entries[name].version,
            )
            for run in range(runs):
                fields = self.folder[name, label, budget.amount, run, version]
                found.append(subject.score(Record(name, label, budget, run, **fields)))
        return found

    def run(
        self, jobs: Mapping[Key, tuple[Any, ...]], collect: Callable[[ResultFolder], T], **rest: Any
    ) -> T:
        """Make and save the runs. The other arguments are those of `run_batch`."""

        def fields_of(done: Finished) -> dict[str, Any]:
            fields = done.value or {"error": done.error, "traceback": done.traceback}
            return fields | {"seed": jobs[done.key][3]}

        return run_batch(
            run_once, jobs, self.pool, self.folder, value_of=fields_of, collect=collect, **rest
        )
