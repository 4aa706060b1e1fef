"""`anneal solve`."""

import itertools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import anneal
from anneal.cli.loading import load_instance, load_schedule
from anneal.cli.terminal import echo, print_json, progress_bar
from anneal.drivers.solve import Progress, Result
from anneal.errors import InputError, Terminated, real_number, whole_number
from anneal.files import require_writable
from anneal.storage import Instance, solutions
from anneal.storage.solutions import tidy

_SHOWN_ITEMS = 12


def solve(
    file: Annotated[str, typer.Argument(help="A problem file, or FILE.py:NAME for your own.")],
    problem: Annotated[
        str | None, Option(metavar="KIND", help="tsp, coloring, maxcut, qubo or ising.")
    ] = None,
    time: Annotated[float | None, Option(metavar="SECONDS", help="Cool over this long.")] = None,
    steps: Annotated[float | None, Option(metavar="N", help="Make this many proposals.")] = None,
    target: Annotated[
        float | None, Option(metavar="X", help="Stop at this objective, or a better one.")
    ] = None,
    schedule: Annotated[
        str | None, Option(metavar="NAME", help="NAME, 'NAME(start=10, end=0.1)' or FILE.py:NAME.")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="annealing, population or tempering.")
    ] = None,
    kernel: Annotated[
        str | None, Option(metavar="NAME", help="metropolis, or one of the problem's own.")
    ] = None,
    replicas: Annotated[int | None, Option(metavar="N", help="States side by side.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="With --steps, it fixes the run.")] = None,
    workers: Annotated[int | None, Option(metavar="N", help="Cores to use. Default: 1.")] = None,
    maximize: Annotated[bool, Option("--maximize", help="Maximise a QUBO.")] = False,
    colors: Annotated[
        int | None, Option(metavar="K", help="Find the fewest conflicts with K colours.")
    ] = None,
    given: Annotated[
        Path | None, Option(metavar="FILE", help="A table of vertices whose colour is given.")
    ] = None,
    start: Annotated[str | None, Option(metavar="LABEL", help="An open path from here.")] = None,
    end: Annotated[str | None, Option(metavar="LABEL", help="An open path to here.")] = None,
    open_path: Annotated[
        bool, Option("--open-path", help="An open path between any two places.")
    ] = False,
    columns: Annotated[
        str | None, Option(metavar="ROLE=NAME,...", help="Columns to use, as in x=East,y=North.")
    ] = None,
    decimal: Annotated[
        str | None, Option(metavar="MARK", help="A table's decimal mark: . or ,")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="A table's text encoding. Default: UTF-8.")
    ] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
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
    _refuse_overwriting(file, initial, given, output=output, plot=plot, checkpoint=checkpoint)
    options = {
        "maximize": maximize or None,
        "open_path": open_path or None,
        **{"colors": colors, "given": given, "start": start, "end": end},
        **{"columns": columns, "decimal": decimal, "encoding": encoding, "sheet": sheet},
    }
    instance = load_instance(file, problem, **{k: v for k, v in options.items() if v is not None})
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

    with progress_bar(Path(file).name) as update:

        def show(now: Progress) -> None:
            best = tidy(instance.objective(now.best_energy))
            update(now.fraction, f"{instance.objective_name} {best:.10g}  T {now.temperature:.3g}")

        try:
            result = anneal.solve(
                instance.problem,
                method=method,
                kernel=kernel,
                callback=show,
                checkpoint=checkpoint,
                checkpoint_interval=checkpoint_interval,
                **settings,
            )
            status = 130 if result.stop_reason == "interrupted" else 0
        except Terminated as terminated:
            result, status = terminated.result, 143

    # Printed first, so that the answer is not lost if a file can't be written after all.
    if json:
        print_json(solutions.report(instance, result))
    else:
        _summarise(instance, result, complete=output is not None)
    for note in result.notes:
        echo(note, err=True)
    if output:
        solutions.write(instance, result, output)
    if plot:
        from anneal.plot.run import save_run

        objective = tidy(instance.objective(result.best_energy))
        save_run(result, plot, f"{Path(file).name}: {instance.objective_name} {objective:.10g}")
    raise typer.Exit(status)


def _refuse_overwriting(
    file: str, initial: Path | None, given: Path | None, **written: Path | None
) -> None:
    read = {"--initial": initial, "--given": given, "the problem": file}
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


def _summarise(instance: Instance, result: Result, complete: bool) -> None:
    objective = f"{tidy(instance.objective(result.best_energy)):.15g}"
    facts = {
        instance.objective_name: objective + ("" if result.feasible else " (not feasible)"),
        "solution": _preview(result.solution, hint=not complete),
        **result.describe_run(),
    }
    width = max(map(len, facts))
    for name, value in facts.items():
        echo(f"{name:<{width}}  {value}")


def _preview(solution: Any, hint: bool) -> str:
    solution = solution.tolist() if hasattr(solution, "tolist") else solution
    if isinstance(solution, Mapping):
        items = (f"{label}={value}" for label, value in solution.items())
    elif isinstance(solution, list):
        items = (str(item) for item in solution)
    else:
        return str(solution)
    shown = ", ".join(itertools.islice(items, _SHOWN_ITEMS)).replace("\n", " ")
    if len(solution) <= _SHOWN_ITEMS:
        return shown
    return f"{shown}, ... ({len(solution):,} in all{'; --output saves them' if hint else ''})"
