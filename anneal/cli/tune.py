"""`anneal tune`."""

import functools
import re
from typing import Annotated, Any

from typer import Option

from anneal import bench
from anneal.cli import race_options as shared
from anneal.cli.delivery import deliver
from anneal.cli.experiment import run_experiment
from anneal.cli.experiment_file import load_contestant
from anneal.cli.reading import Reading
from anneal.errors import InputError
from anneal.storage.solutions import tidy

_FORMS = "LOW:HIGH for real numbers, LOW..HIGH for whole ones, or choices such as A,B"


def tune(
    files: shared.Files,
    reading: Reading,
    vary: Annotated[
        list[str] | None,
        Option(metavar="NAME=RANGE", help=f"A parameter, and {_FORMS}. Repeat it."),
    ] = None,
    contestant: Annotated[
        str | None,
        Option(metavar="NAME", help="A schedule, or FILE.py:NAME. Default: geometric."),
    ] = None,
    default: Annotated[
        str | None, Option(metavar="NAME", help="The one to beat. Default: the same, untuned.")
    ] = None,
    trials: Annotated[int | None, Option(metavar="N", help="Sets of values. Default: 60.")] = None,
    steps: Annotated[str | None, Option(metavar="N", help="The budget of a run.")] = None,
    sweeps: Annotated[str | None, Option(metavar="N", help="The same, in sweeps.")] = None,
    time: Annotated[str | None, Option(metavar="SECONDS", help="The same, in seconds.")] = None,
    runs: Annotated[
        int | None, Option(metavar="N", help="For each side of the last test. Default: 40.")
    ] = None,
    held_back: Annotated[
        str | None, Option(metavar="A,B", help="Problems that only that test sees.")
    ] = None,
    kernel: shared.KernelName = None,
    replicas: shared.Replicas = None,
    seed: shared.Seed = None,
    output: shared.Output = None,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Search for a schedule's or another contestant's best parameters, and test the gain."""
    settings = shared.gathered(
        "tune",
        files,
        reading,
        contestant=load_contestant(contestant),
        default=load_contestant(default),
        trials=trials,
        steps=steps,
        sweeps=sweeps,
        time_limit=time,
        runs=runs,
        held_back=None if held_back is None else shared.split_at_commas(held_back),
        kernel=kernel,
        replicas=replicas,
        seed=seed,
        output=output,
        workers=workers,
        scheduler=scheduler,
    )
    in_file, output = settings.pop("vary", {}), settings.pop("output", None)
    flagged = [(name.strip(), text) for name, _, text in (v.partition("=") for v in vary or ())]
    if not isinstance(in_file, dict) or not (in_file or flagged):
        raise InputError("say what to vary, as in --vary start=1:100, or under [vary] in a file")
    if len(dict(flagged)) < len(flagged):
        raise InputError("--vary names a parameter twice")
    ranges = {name: _range(name, given) for name, given in (in_file | dict(flagged)).items()}
    for name in settings.keys() & {"sizes", "best_known"}:
        del settings[name]  # So that one table of problems can serve both commands.
    settings.setdefault("contestant", "geometric")
    tuning, error = run_experiment(
        "Tuning",
        functools.partial(bench.tune, ranges=ranges, **settings),
        output,
        as_text=str,
    )
    where = f" The report is {output / 'report.html'}." if output and not error else ""
    tested = tuning.comparison
    status = 1 if tested and len(tested.failures) == len(tested.runs) else 0
    remarks = [f"Seed {tuning.seed}.{where}"]
    deliver(str(tuning), remarks, saved=output is not None, status=status, error=error)


def _range(name: str, given: Any) -> Any:
    """Return a range as `anneal.tune` takes it. In a file, an array is a list of choices."""
    if isinstance(given, list) and len(given) == 2 and {*map(type, given)} <= {int, float}:
        low, high = given
        raise InputError(
            f'{name} = {given} could mean two things: write "{low}:{high}" for all numbers '
            f'between, or "{low},{high}" for those two alone'
        )
    if isinstance(given, list):
        return given
    text = str(given).strip()
    if whole := re.fullmatch(r"([-+]?\d{1,15})\s*\.\.\s*([-+]?\d{1,15})", text):
        return range(int(whole[1]), int(whole[2]) + 1)
    ends, choices = [*map(_value, text.split(":"))], [*map(_value, shared.split_at_commas(text))]
    if len(ends) == 2 and not any(isinstance(end, str) for end in ends):
        return tuple(ends)
    is_muddled = any(isinstance(c, str) and re.match(r"[-+.\d].*(:|\.\.)", c) for c in choices)
    if len(choices) < 2 or is_muddled or re.search(r"\d,0\d\d\b", text):
        raise InputError(f"the range of {name} must be {_FORMS}, not {text!r}")
    choices = [load_contestant(choice) for choice in choices]
    return set(choices) if all(isinstance(c, int | float) for c in choices) else choices


def _value(text: str) -> Any:
    try:
        return tidy(float(text))
    except ValueError:
        return {"true": True, "false": False}.get(text.strip().lower(), text.strip())
