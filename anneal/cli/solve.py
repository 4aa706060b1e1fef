"""`anneal solve`."""

import contextlib
import os
from pathlib import Path
from typing import Annotated, Any, cast

import typer
from typer import Option

import anneal
from anneal.cli.answer import hand_over
from anneal.cli.cores import default_workers
from anneal.cli.delivery import Delivery, finish
from anneal.cli.loading import is_reference, load_instance, load_object, load_schedule
from anneal.cli.reading import Reading, named_files
from anneal.cli.signals import INTERRUPTED
from anneal.cli.terminal import echo, progress_bar
from anneal.drivers.solve import Progress, Result
from anneal.errors import InputError, Terminated, real_number, whole_number
from anneal.files import require_writable
from anneal.storage import solutions
from anneal.storage.solutions import tidy


def solve(
    file: Annotated[str, typer.Argument(help="A problem file, or FILE.py:NAME for your own.")],
    reading: Reading,
    time: Annotated[float | None, Option(metavar="SECONDS", help="Cool over this long.")] = None,
    steps: Annotated[float | None, Option(metavar="N", help="Make this many proposals.")] = None,
    target: Annotated[
        float | None, Option(metavar="X", help="Stop at this objective, or a better one.")
    ] = None,
    schedule: Annotated[
        str | None, Option(metavar="NAME", help="NAME, 'NAME(start=10, end=0.1)' or FILE.py:NAME.")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="tempering, restarts and so on, or FILE.py:NAME.")
    ] = None,
    kernel: Annotated[
        str | None, Option(metavar="NAME", help="metropolis, or one of the problem's own.")
    ] = None,
    replicas: Annotated[int | None, Option(metavar="N", help="States side by side.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="With --steps, it fixes the run.")] = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Cores to use. With --time, all that help; else 1.")
    ] = None,
    initial: Annotated[
        Path | None, Option(metavar="FILE", help="Improve on a solution from --output.")
    ] = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Write the solution: .json, .csv, .tsv or .tour.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the solution and the cooling: .png, .pdf.")
    ] = None,
    checkpoint: Annotated[
        Path | None, Option(metavar="FILE", help="Save here, and resume from here.")
    ] = None,
    checkpoint_interval: Annotated[
        float, Option(metavar="SECONDS", help="The time between saves.")
    ] = 60.0,
    json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Solve a problem from a file. No temperature need be chosen."""
    settings: dict[str, Any] = {
        "schedule": None if schedule is None else load_schedule(schedule),
        "time_limit": None if time is None else real_number("--time", time, 0),
        "steps": None if steps is None else whole_number("--steps", tidy(steps)),
        "seed": None if seed is None else whole_number("--seed", seed),
        "workers": None if workers is None else whole_number("--workers", workers, 1),
        "replicas": None if replicas is None else whole_number("--replicas", replicas, 1),
    }
    _refuse_overwriting(file, initial, reading, output=output, plot=plot, checkpoint=checkpoint)
    instance = load_instance(file, reading)
    if output:
        solutions.require_format(instance, output)
    if plot:
        from anneal.plot.run import require_picture_format

        require_picture_format(plot)
    if target is not None:
        settings["target"] = instance.objective(real_number("--target", target))
    if initial:
        settings |= {"initial_state": solutions.read_state(instance, initial), "refine": True}
    echo(f"Read {file}: {instance.description}.", err=True)
    if workers is None:
        settings["workers"] = default_workers(instance.problem, kernel, time, settings["steps"])

    error: BaseException | None = None
    with contextlib.ExitStack() as bar:
        update = bar.enter_context(progress_bar(Path(file).name))

        def show(now: Progress) -> None:
            best = tidy(instance.objective(now.best_energy))
            update(now.fraction, f"{instance.objective_name} {best:.10g}  T {now.temperature:.3g}")

        try:
            result = anneal.solve(
                instance.problem,
                method=load_object(method) if method and is_reference(method) else method,
                kernel=kernel,
                callback=show,
                checkpoint=checkpoint,
                checkpoint_interval=checkpoint_interval,
                **settings,
            )
            status = INTERRUPTED if result.stop_reason == "interrupted" else 0
        except Terminated as terminated:
            result, status = terminated.result, cast(int, terminated.code)
        except BaseException as escaped:
            if not isinstance(best_so_far := getattr(escaped, "result", None), Result):
                raise
            result, status, error = best_so_far, 0, escaped

        def steps_after(delivery: Delivery) -> None:
            bar.close()  # Only now, since that takes long enough for a signal to strike.
            answer = solutions.Answer(instance, result)
            hand_over(delivery, answer, Path(file).name, output, plot, json, error)

        finish(steps_after, status)


def _refuse_overwriting(
    file: str, initial: Path | None, reading: Reading, **written: Path | None
) -> None:
    read = named_files(reading) | {"--initial": str(initial or ""), "the problem": file}
    taken = {os.path.realpath(path): name for name, path in read.items() if path}
    for option, path in written.items():
        if path is None:
            continue
        place = os.path.realpath(require_writable(path))
        # A better solution may replace its start, unless a checkpoint needs that start to resume.
        improves = (option, taken.get(place), written["checkpoint"]) == (
            "output",
            "--initial",
            None,
        )
        if place in taken and not improves:
            raise InputError(f"{path}: --{option} would overwrite the file of {taken[place]}")
        taken[place] = f"--{option}"
