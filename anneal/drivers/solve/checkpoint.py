"""Ties a checkpoint file to one problem and one set of settings."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from anneal import contract, schedules
from anneal.errors import InputError, warn
from anneal.files import archive
from anneal.files.atomic import require_writable
from anneal.files.lock import locked
from anneal.native import Rng
from anneal.problem import Problem
from anneal.search.settings import Settings
from anneal.search.strategy import describe

KIND, VERSION = "checkpoint", 2


@contextlib.contextmanager
def opened(
    path: str | os.PathLike[str], problem: Problem, settings: Settings, any_seed: bool
) -> Iterator["Checkpoint"]:
    """Hold the file for one run. With `any_seed`, its seed replaces that of `settings`."""
    path = require_writable(path)
    target = path.resolve()
    with locked(target.with_name(f".{target.name}.lock"), path):
        yield Checkpoint(path, problem, settings, any_seed)


#: The settings whose names can't follow "another".
_NOUNS = {name: f"number of {name}" for name in ("steps", "replicas", "stages")}
_NOUNS |= {"temperatures": "pair of temperatures", "refine": "value of refine"}


class Checkpoint:
    def __init__(self, path: Path, problem: Problem, settings: Settings, any_seed: bool) -> None:
        from anneal.identity import identify  # Most runs have no checkpoint.

        self.path = path
        _require_storable(problem)
        self.seed = settings.seed
        identity = self._problem = identify(problem)
        self._identity = {"problem": str(identity), **_describe(problem, settings)}
        self.saved: dict[str, Any] | None = None
        if not self.path.exists():
            return
        _, self.saved = archive.read(self.path, KIND, VERSION)
        with self.reading():
            self.seed = self.saved["seed"] if any_seed else self.seed
            theirs = {**self.saved["identity"], "seed": self.saved["seed"]}
            stored = str(theirs["problem"])
        ours = {**self._identity, "seed": self.seed}
        del ours["problem"]
        differing = [name for name in ours if ours[name] != theirs.get(name)]
        changes = identity.changes_since(stored, mended=self.saved.get("raised", False))
        if changes or differing:
            what = ", ".join(["problem"] * bool(changes) + [_NOUNS.get(x, x) for x in differing])
            detail = f". What differs in the problem is {changes}" if changes else ""
            raise InputError(
                f"{self.path}: this checkpoint is of a run with another {what}; "
                f"repeat that run's call, or name another file{detail}"
            )
        self._identity["problem"] = identity.succeeding(stored)

    def note_caches(self) -> None:
        """Call this before the last save, so that the same call on the same object is accepted."""
        self._identity["problem"] = self._problem.after_a_run(self._identity["problem"])

    def save(self, data: dict[str, Any]) -> None:
        whole = {"identity": self._identity, "seed": self.seed, **data}
        try:
            archive.write(self.path, KIND, VERSION, whole)
        except InputError as error:  # A full disk must not cost the run as well.
            warn(f"the checkpoint was not saved: {error}")

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{self.path}: this checkpoint doesn't fit the run: {error}"
            ) from error


def _require_storable(problem: Problem) -> None:
    advice = (
        f"give {type(problem).__name__} methods state_to_data(state) and state_from_data(data), "
        "which convert to and from numbers, strings, arrays, lists, tuples and dicts"
    )
    if contract.defines(problem, "state_to_data") != contract.defines(problem, "state_from_data"):
        raise InputError(f"a checkpoint needs both conversions: {advice}")
    try:
        archive.digest(
            contract.to_data(problem, contract.drawn_start(problem, Rng(0))), nested_classes=False
        )
    except archive.NotStorable as error:
        raise InputError(f"a checkpoint can't hold this state ({error}): {advice}") from None


def _describe(problem: Problem, settings: Settings) -> dict[str, str]:
    """Return the settings that shape a run, under the names that the user knows."""
    schedule, starts = settings.schedule, settings.starts
    plain = ("steps", "time_limit", "target", "refine", "temperatures", "kernel")
    return {
        **{name: repr(getattr(settings, name)) for name in (*plain, "replicas", "stages")},
        "method": describe(settings.method),
        "initial_state": archive.digest(starts and [contract.to_data(problem, s) for s in starts]),
        "schedule": "None" if schedule is None else schedules.describe(schedule),
    }
