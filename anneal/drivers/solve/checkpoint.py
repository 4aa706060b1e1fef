"""Ties a checkpoint file to one problem and one set of settings."""

import contextlib
import hashlib
import itertools
import os
import warnings
from collections.abc import Iterator
from typing import Any

from anneal import contract, schedules
from anneal.drivers.solve.settings import Settings
from anneal.errors import AnnealWarning, InputError
from anneal.files import archive
from anneal.files.atomic import require_writable
from anneal.native import Rng
from anneal.problem import Problem
from anneal.states import copy_state

KIND, VERSION = "checkpoint", 1


class Checkpoint:
    def __init__(
        self, path: str | os.PathLike[str], problem: Problem, settings: Settings, any_seed: bool
    ) -> None:
        """Read the file if there is one. With `any_seed`, its seed replaces that of `settings`."""
        self.path = require_writable(path)
        _require_storable(problem)
        self.seed = settings.seed
        self._identity = {"problem": _identify(problem), **_describe(problem, settings)}
        self.saved: dict[str, Any] | None = None
        if not self.path.exists():
            return
        self.saved = archive.read(self.path, KIND, VERSION)
        with self.reading():
            self.seed = self.saved["seed"] if any_seed else self.seed
            theirs = {**self.saved["identity"], "seed": self.saved["seed"]}
        ours = {**self._identity, "seed": self.seed}
        if differing := [name for name in ours if ours[name] != theirs.get(name)]:
            raise InputError(
                f"{self.path}: this checkpoint is of a run with another {', '.join(differing)}; "
                "repeat that run's call, or name another file"
            )

    def save(self, data: dict[str, Any]) -> None:
        whole = {"identity": self._identity, "seed": self.seed, **data}
        try:
            archive.write(self.path, KIND, VERSION, whole)
        except InputError as error:  # A full disk must not cost the run as well.
            warnings.warn(f"the checkpoint was not saved: {error}", AnnealWarning, stacklevel=2)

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
            contract.to_data(problem, problem.initial_state(Rng(0))), nested_classes=False
        )
    except archive.NotStorable as error:
        raise InputError(f"a checkpoint can't hold this state ({error}): {advice}") from None


def _identify(problem: Problem) -> str:
    """Digest a problem's data and behaviour. Its code may be reformatted or upgraded meanwhile."""
    is_own = contract.depth(problem, "identity") <= contract.depth(problem, "energy")
    if contract.defines(problem, "identity") and (is_own or contract.keeps_tuned_kernels(problem)):
        facts = problem.identity()  # type: ignore[attr-defined]
    else:
        before, energies, after = _attributes(problem), _behaviour(problem), _attributes(problem)
        # What changes as the methods run is a counter or a cache, and no part of the problem.
        facts = ({name: data for name, data in before.items() if after.get(name) == data}, energies)
    return hashlib.sha256((type(problem).__name__ + archive.digest(facts)).encode()).hexdigest()


def _attributes(problem: Problem) -> dict[str, str]:
    digests = {}
    for name, value in sorted(vars(problem).items()):
        with contextlib.suppress(archive.NotStorable, RecursionError):
            digests[name] = archive.digest(value)
    return digests


def _behaviour(problem: Problem) -> list[str]:
    """Return the energies along a seeded walk, which show what no attribute holds."""
    rng = Rng(0)
    state = copy_state(problem.initial_state(rng))
    kinds, energies = [] if problem.is_series else contract.move_kinds(problem), []
    for step, kind in zip(range(24), itertools.cycle(kinds)):
        move = getattr(problem, kind.propose)(state, rng)
        if move is not None and kind.apply:
            getattr(problem, kind.apply)(state, move)
        elif move is not None:
            state = move
        if step % 4 == 3:
            energies.append(f"{float(problem.energy(state)):.9g}")
    return energies


def _describe(problem: Problem, settings: Settings) -> dict[str, str]:
    """Return the settings that shape a run, under the names that the user knows."""
    schedule, starts = settings.schedule, settings.starts
    plain = ("steps", "time_limit", "target", "refine", "temperatures", "method", "kernel")
    return {
        **{name: repr(getattr(settings, name)) for name in (*plain, "replicas", "stages")},
        "initial_state": archive.digest(starts and [contract.to_data(problem, s) for s in starts]),
        "schedule": "None" if schedule is None else schedules.describe(schedule),
    }
