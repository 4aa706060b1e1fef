"""Finds the user's own problems and schedules, given as FILE:NAME or MODULE:NAME."""

import collections
import importlib
import importlib.util
import os
import re
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from anneal import schedules
from anneal.cli.collector import collect_as_usual
from anneal.cli.reading import Reading
from anneal.errors import InputError, can_take
from anneal.problem import Problem
from anneal.storage import Instance, read
from anneal.storage.options import OptionDoesNotApply, flag

_REFERENCE = re.compile(r"(?P<place>.+):(?P<name>[^\W\d]\w*)")


def is_reference(text: str) -> bool:
    return bool(_REFERENCE.fullmatch(text)) and not os.path.exists(text)


def load_object(reference: str) -> Any:
    """Import a Python file or a module, and return one of its names."""
    parts = _REFERENCE.fullmatch(reference)
    if not parts:
        raise InputError(f"expected FILE:NAME or MODULE:NAME, not {reference!r}")
    place, name = parts["place"], parts["name"]
    module = _import(place)
    if not hasattr(module, name):
        public = ", ".join(key for key in vars(module) if not key.startswith("_"))
        raise InputError(f"{place} has no {name!r}; it has {public or 'no names'}")
    return getattr(module, name)


def _import(place: str) -> ModuleType:
    collect_as_usual()
    path = Path(place).resolve()
    is_file = path.suffix == ".py"
    if is_file and not path.is_file():
        raise InputError(f"{place}: no such file")
    # As under `python FILE` or `python -m MODULE`, the user's other modules can be imported.
    folder = str(path.parent) if is_file else os.getcwd()
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        return _import_file(path) if is_file else importlib.import_module(place)
    except InputError:
        raise
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        where = f"{place}, line {frames[-1].lineno}" if frames else place
        raise InputError(f"{where}: {type(error).__name__}: {error}") from None


def _import_file(path: Path) -> ModuleType:
    name = path.stem.replace(".", "_")
    while (known := sys.modules.get(name)) or importlib.util.find_spec(name):
        spec = None if known else importlib.util.find_spec(name)
        if known and getattr(known, "__file__", None) == str(path):
            return known
        if spec and spec.origin == str(path):
            break
        name += "_"  # A file called problems.py must not replace the package.
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    try:
        # From the source: Python's own cache misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    import cloudpickle

    cloudpickle.register_pickle_by_value(module)  # Workers elsewhere may not have the file.
    return module


def load_instance(text: str, reading: Reading | None = None) -> Instance:
    """Read a data file, or take a problem, or a class or function that makes one, from code."""
    options: dict[str, Any] = reading or {}
    if not is_reference(text):
        if text.endswith(".py"):
            raise InputError(f"{text}: name the problem in it, as in {text}:NAME")
        return read(text, **options)
    for name in options:
        option = flag("problem" if name == "kind" else name)
        raise OptionDoesNotApply(name, f"{option} applies to data files, not to {text}")
    problem = load_object(text)
    if not isinstance(problem, Problem) and callable(problem):
        if not can_take(problem):
            raise InputError(
                f"{text} needs arguments; make an instance in that file and give its name"
            )
        problem = problem()
    if not isinstance(problem, Problem):
        raise InputError(f"{text} is a {type(problem).__name__}, not an anneal.Problem")
    name = type(problem).__name__
    return Instance(problem, name, f"the problem {name}", "energy")


def load_instances(
    texts: Sequence[str], reading: Reading, own: Sequence[Reading] | None = None
) -> list[Instance]:
    """Apply each option to the files that have a use for it. One that none can use is refused.

    `own` has further options for each file, which it must be able to use.
    """
    instances, refusals = [], collections.defaultdict(list)
    for text, required in zip(texts, own or [Reading({})] * len(texts), strict=True):
        options = Reading(dict(reading))
        while True:
            try:
                instances.append(load_instance(text, Reading(options | required)))
                break
            except OptionDoesNotApply as refusal:
                refusals[refusal.name].append(refusal)
                if (
                    len(refusals[refusal.name]) == len(texts)
                    or refusal.name not in options.keys() - required.keys()
                ):
                    raise
                del options[refusal.name]
    return instances


def load_problem(text: str, reading: Reading | None = None) -> Problem:
    return load_instance(text, reading).problem


def load_schedule(text: str) -> schedules.Schedule:
    """Return the schedule for a name, a name with parameters, or FILE:NAME."""
    return schedules.resolve(load_object(text) if is_reference(text) else text)
