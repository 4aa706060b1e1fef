"""The options that `anneal bench` and `anneal tune` share. A flag overrules a .toml file."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from anneal.cli.experiment_file import names_of, read_experiment
from anneal.cli.loading import load_instances
from anneal.cli.reading import Reading, named_files
from anneal.errors import InputError
from anneal.storage.options import flag
from anneal.storage.solutions import tidy

Files = Annotated[
    list[str],
    typer.Argument(
        help="Problem files, FILE.py:NAME for yours, or one .toml file of an experiment."
    ),
]
KernelName = Annotated[
    str | None, Option(metavar="NAME", help="Default: metropolis, or guided for rules.")
]
Replicas = Annotated[int | None, Option(metavar="N", help="States side by side.")]
Seed = Annotated[int | None, Option(metavar="N", help="With --steps, it fixes all.")]
Output = Annotated[
    Path | None, Option(metavar="DIR", help="Save runs and the report here, or resume.")
]
Workers = Annotated[int | None, Option(metavar="N", help="Cores to use. Default: all.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
]
#: A flag for one of a group overrules the file's choice among them all.
_BUDGETS, _PLACES = {"steps", "sweeps", "time_limit"}, {"workers", "scheduler"}


def gathered(command: str, files: list[str], reading: Reading, **flags: Any) -> dict[str, Any]:
    """Return the problems, and each setting that the flags or the experiment's file give."""
    given = {name: value for name, value in flags.items() if value is not None}
    for name in _BUDGETS & given.keys():
        given[name] = numbers(flag(name.removesuffix("_limit")), given[name])
    settings: dict[str, Any] = {}
    if is_experiment := any(file.lower().endswith(".toml") for file in files):
        if len(files) > 1:
            raise InputError("give an experiment's .toml file alone, and name the problems in it")
        paths = named_files(reading)
        here = {k: os.path.abspath(v) if flag(k) in paths else v for k, v in reading.items()}
        settings = read_experiment(files[0], command, Reading(here))
    for group in (_BUDGETS, _PLACES):
        if group & given.keys():
            settings = {name: value for name, value in settings.items() if name not in group}
    settings |= given
    if len(_BUDGETS & settings.keys()) != 1:
        in_file = ", or with one of steps, sweeps and time_limit in the file" * is_experiment
        raise InputError(f"give a budget with one of --steps, --sweeps and --time{in_file}")
    if not is_experiment:
        settings["problems"] = dict(
            zip(names_of(files), load_instances(files, reading), strict=True)
        )
    settings["executor"] = settings.pop("scheduler", None)
    return settings


def closing_remark(seed: int, output: Path | None, error: Exception | None) -> str:
    where = f" The report is {output / 'report.html'}." if output and not error else ""
    return f"Seed {seed}.{where}"


def numbers(option: str, text: str) -> list[Any]:
    try:
        if re.search(r",0\d\d\b", text):  # As in 10,000.
            raise ValueError
        return [tidy(float(part)) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{option} takes numbers such as 10000,1e5, not {text!r}") from None
