"""`anneal tune`."""

import functools
from pathlib import Path
from typing import Annotated

from typer import Option

from anneal import bench
from anneal.cli import race_options as shared
from anneal.cli.delivery import deliver
from anneal.cli.experiment import run_experiment
from anneal.cli.race_texts import RANGE_FORMS, load_contestant, load_range, split_at_commas
from anneal.cli.reading import Reading
from anneal.errors import InputError


def tune(
    files: shared.Files,
    reading: Reading,
    vary: Annotated[
        list[str] | None,
        Option(metavar="NAME=RANGE", help=f"A parameter, and {RANGE_FORMS}. Repeat it."),
    ] = None,
    contestant: Annotated[
        str | None,
        Option(metavar="NAME", help="A schedule, a method or FILE.py:NAME. Default: geometric."),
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
        held_back=None if held_back is None else split_at_commas(held_back),
        kernel=kernel,
        replicas=replicas,
        seed=seed,
        output=output,
        workers=workers,
        scheduler=scheduler,
    )
    in_file, output = settings.pop("vary", {}), settings.pop("output", None)
    flagged = [(name.strip(), text) for name, _, text in (v.partition("=") for v in vary or ())]
    if not (in_file or flagged):
        raise InputError("say what to vary, as in --vary start=1:100, or under [vary] in a file")
    if len(dict(flagged)) < len(flagged):
        raise InputError("--vary names a parameter twice")
    ranges = in_file | {name: load_range(name, text) for name, text in flagged}
    for name in settings.keys() & {"sizes", "best_known"}:
        del settings[name]  # So that one table of problems can serve both commands.
    if isinstance(held := settings.get("held_back"), list):  # A file's path stands for its name.
        known = settings["problems"]
        settings["held_back"] = [n if str(n) in known else Path(str(n)).name for n in held]
    settings.setdefault("contestant", "geometric")
    tuning, error = run_experiment(
        "Tuning",
        functools.partial(bench.tune, ranges=ranges, **settings),
        output,
        as_text=str,
    )
    tested = tuning.comparison
    status = 1 if tested and len(tested.failures) == len(tested.runs) else 0
    remarks = [shared.closing_remark(tuning.seed, output, error)]
    deliver(str(tuning), remarks, saved=output is not None, status=status, error=error)
