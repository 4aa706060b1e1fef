"""File formats, which problems plug in through the `anneal.formats` entry points."""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from anneal.errors import InputError, look_up
from anneal.problem import Problem
from anneal.storage.source import Source


@dataclass
class Instance:
    """A problem that came from a file, and how to speak of its results in the file's terms."""

    problem: Problem
    #: The name that `--problem` takes: "tsp", "coloring", "maxcut", "qubo", "ising".
    kind: str
    #: What was read, in a phrase: "a Max-Cut graph of 800 vertices and 19,176 edges".
    description: str
    #: "tour length", "cut weight".
    objective_name: str
    #: The objective is minus the energy.
    maximize: bool = False

    def objective(self, energy: float) -> float:
        """Turn an energy into the file's own terms. It also turns a target back into an energy."""
        return 0 - energy if self.maximize else energy


@dataclass(frozen=True)
class Format:
    """One way to read a file. An entry point names a sequence of these."""

    #: As listed to the user: "TSPLIB".
    name: str
    #: The kind of problem that it gives.
    kind: str
    #: Says from a quick look, without raising, whether the file is in this format.
    recognises: Callable[[Source], bool]
    #: `read(source, *, ...)`. Its keyword parameters are the options that apply to the format.
    read: Callable[..., Instance]
    #: Says whether the file could be read this way if `--problem` asked. By default, `recognises`.
    could_be: Callable[[Source], bool] | None = None


def installed_formats() -> list[Format]:
    return [format for entry in entry_points(group="anneal.formats") for format in entry.load()]


def read(path: str | os.PathLike[str], kind: str | None = None, **options: Any) -> Instance:
    """Read a problem from a file, in whichever installed format recognises it.

    `kind` settles what the file holds where formats look alike. Options go to the reader.
    """
    formats = installed_formats()
    if kind is not None:
        look_up("problem", kind, {format.kind: format for format in formats})
        formats = [format for format in formats if format.kind == kind]
    expected = ", ".join(dict.fromkeys(format.name for format in formats))
    if Path(path).is_dir():
        raise InputError(f"{path}: this is a folder; give a file in one of: {expected}")
    source = Source(path)
    format = next((format for format in formats if format.recognises(source)), None)
    if format is None and kind is not None:
        format = next((f for f in formats if f.could_be and f.could_be(source)), None)
    if format is None:
        found = "not a problem that we can read" if source.head else "the file is empty"
        raise source.error(None, f"{found}; the formats are: {expected}")
    for option in options.keys() - inspect.signature(format.read).parameters.keys():
        flag = option.replace("_", "-")
        raise source.error(None, f"--{flag} does not apply to a {format.name} file")
    return format.read(source, **options)
