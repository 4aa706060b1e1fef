"""A checkpoint of `solve` or `sample`: whose run it holds, and when it is saved."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from anneal import contract
from anneal.errors import InputError, warn
from anneal.files import archive
from anneal.files.atomic import require_writable
from anneal.files.lock import locked
from anneal.native import Rng, resolve_seed, working_time
from anneal.problem import Problem

KIND, VERSION = "checkpoint", 2
#: Copies for a save after an exception may take so many seconds, and this share of a run besides.
_SNAPSHOT_SECONDS, _SNAPSHOT_SHARE = 0.05, 0.02
#: A file may grow with its run. So what a save takes beyond these seconds delays the next by so
#: many times as long, and saving never has more than a share of the time.
_QUICK_SAVE_SECONDS, _REST = 0.05, 10
#: The settings whose names can't follow "another".
_NOUNS = {name: f"number of {name}" for name in ("steps", "replicas", "stages", "chains")}
_NOUNS |= {name: f"value of {name}" for name in ("refine", "keep_states", "hottest")}
_NOUNS |= {"temperatures": "pair of temperatures", "observables": "set of observables"}

#: Returns what to save, or None if the run can't go on from where it is.
Export = Callable[[], dict[str, Any] | None]


class Call(NamedTuple):
    """What a call must repeat to go on from a checkpoint."""

    driver: str
    problem: Problem
    #: As text, under the names that the user knows.
    settings: dict[str, str]
    #: Without one, the file's will do.
    seed: int | None
    starts: Sequence[Any] | None = None
    observables: Mapping[str, Any] | None = None


@contextlib.contextmanager
def opened(path: str | os.PathLike[str], call: Call, interval: float) -> Iterator["Checkpoint"]:
    """Hold the file for one run, which is to be saved every `interval` seconds."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f'checkpoint must be the name of a file, such as "run.npz", not {path!r}')
    path = require_writable(path)
    target = path.resolve()
    with locked(target.with_name(f".{target.name}.lock"), path):
        yield Checkpoint(path, call, interval)


class Checkpoint:
    def __init__(self, path: Path, call: Call, interval: float) -> None:
        from anneal.identity import identify  # Most runs have no checkpoint.

        require_storable(call.problem)
        self.path, self._driver, self._interval = path, call.driver, interval
        self._known = {"problem": identify(call.problem)}
        if call.observables is not None:
            self._known["observables"] = identify(dict(sorted(call.observables.items())))
        starts = call.starts and [contract.to_data(call.problem, start) for start in call.starts]
        call = call._replace(settings=call.settings | {"initial_state": archive.digest(starts)})
        self._identity = {name: str(each) for name, each in self._known.items()} | call.settings
        self.seed = resolve_seed(call.seed)
        self.saved: dict[str, Any] | None = None
        if path.exists():
            _, self.saved = archive.read(path, KIND, VERSION)
            self._accept(call, self.saved)
        #: A recent export, since an exception leaves a run half way through a slice.
        self._snapshot: dict[str, Any] | None = None
        self._snapshot_seconds, self._began = 0.0, working_time()
        self._due = self._began + interval

    def _accept(self, call: Call, saved: dict[str, Any]) -> None:
        """Refuse the file unless this is the call that made it."""
        with self.reading():
            theirs = {**saved["identity"], "seed": saved["seed"]}
            driver = saved.get("driver", "solve")
            stored = {name: str(theirs[name]) for name in self._known if driver == call.driver}
        if driver != call.driver:
            raise InputError(
                f"{self.path}: this is a checkpoint of {driver}, from which {call.driver} can't "
                "go on; name another file"
            )
        self.seed = theirs["seed"] if call.seed is None else self.seed
        ours, mended = {**call.settings, "seed": self.seed}, saved.get("raised", False)
        changes = {
            name: parts
            if name == "problem"
            else parts.removeprefix("self, ").replace("self[", f"{name}[")
            for name, identity in self._known.items()
            if (parts := identity.changes_since(stored[name], mended=mended))
        }
        if differing := [*changes, *(name for name in ours if ours[name] != theirs.get(name))]:
            what = ", ".join(_NOUNS.get(name, name) for name in differing)
            details = "".join(f". What differs in the {n} is {x}" for n, x in changes.items())
            raise InputError(
                f"{self.path}: this checkpoint is of a run with another {what}; "
                f"repeat that run's call, or name another file{details}"
            )
        for name, identity in self._known.items():
            self._identity[name] = identity.succeeding(stored[name])

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{self.path}: this checkpoint doesn't fit the run: {error}"
            ) from error

    def attend(self, export: Export) -> None:
        """Call this at every pause from which the run could go on."""
        if (now := working_time()) >= self._due:
            self._save(export, raised=False)
        elif self._snapshot_seconds < _SNAPSHOT_SECONDS + _SNAPSHOT_SHARE * (now - self._began):
            self._snapshot = export() or self._snapshot
            self._snapshot_seconds += working_time() - now

    def save_last(self, export: Export, raised: bool) -> None:
        """Note what the run has changed, so that the same call on the same objects is accepted."""
        for name, identity in self._known.items():
            with contextlib.suppress(Exception):  # Nothing may stand in the way of the save.
                self._identity[name] = identity.after_a_run(self._identity[name])
        self._save(export, raised)

    def _save(self, export: Export, raised: bool) -> None:
        began, self._snapshot = working_time(), export() or self._snapshot
        if self._snapshot:
            whose = {"driver": self._driver, "identity": self._identity, "seed": self.seed}
            try:
                archive.write(self.path, KIND, VERSION, whose | self._snapshot | {"raised": raised})
            except InputError as error:  # A full disk must not cost the run as well.
                warn(f"the checkpoint was not saved: {error}")
        now = working_time()
        self._due = now + max(self._interval, _REST * (now - began - _QUICK_SAVE_SECONDS))


def require_storable(problem: Problem) -> None:
    """Refuse a problem whose states a checkpoint could not hold and give back."""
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
