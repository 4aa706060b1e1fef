"""`anneal bench`."""

import functools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from anneal.bench import compare, compare_exactly, design
from anneal.bench.best_known import read_best_known
from anneal.cli.delivery import deliver
from anneal.cli.experiment import run_experiment
from anneal.cli.loading import load_instances, load_schedule
from anneal.cli.reading import Reading
from anneal.cli.signals import interruptible
from anneal.errors import InputError
from anneal.printing import text_table
from anneal.schedules import Schedule
from anneal.storage import Instance
from anneal.storage.solutions import tidy


def bench(
    files: Annotated[list[str], typer.Argument(help="Problem files, or FILE.py:NAME for yours.")],
    reading: Reading,
    schedules: Annotated[
        str, Option(metavar="A,B", help="Each is NAME, 'NAME(start=10, end=0.1)' or FILE.py:NAME.")
    ] = "geometric,linear,lundy-mees",
    runs: Annotated[int, Option(metavar="N", help="For each problem, schedule and budget.")] = 20,
    steps: Annotated[
        str | None, Option(metavar="N,...", help="The budget of a run, or several budgets.")
    ] = None,
    sweeps: Annotated[str | None, Option(metavar="N,...", help="The same, in sweeps.")] = None,
    time: Annotated[str | None, Option(metavar="SECONDS,...", help="The same, in seconds.")] = None,
    best_known: Annotated[
        str | None,
        Option(
            metavar="FILE|X,...", help="A table of problem and value, or a value for each file."
        ),
    ] = None,
    tolerance: Annotated[
        float | None, Option(metavar="GAP", help="A run succeeds within this gap: 0.01 is 1%.")
    ] = None,
    kernel: Annotated[
        str | None, Option(metavar="NAME", help="Default: metropolis, or guided for rules.")
    ] = None,
    replicas: Annotated[int | None, Option(metavar="N", help="States side by side.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="With --steps, it fixes all.")] = None,
    output: Annotated[
        Path | None, Option(metavar="DIR", help="Save runs and the report here, or resume.")
    ] = None,
    workers: Annotated[int | None, Option(metavar="N", help="Cores to use. Default: all.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
    exact: Annotated[
        bool, Option("--exact", help="On a tiny problem, compute the chances instead of running.")
    ] = False,
) -> None:
    """Compare cooling schedules on paired runs, and say how sure the result is."""
    texts = _split(schedules)
    named = dict(zip(design.numbered(texts), map(load_schedule, texts), strict=True))
    budget = {
        "steps": _numbers("--steps", steps),
        "sweeps": _numbers("--sweeps", sweeps),
        "time_limit": _numbers("--time", time),
    }
    if sum(value is not None for value in budget.values()) != 1:
        raise InputError("give a budget with one of --steps, --sweeps and --time")
    instances = dict(zip(_names(files), load_instances(files, reading), strict=True))
    if exact:
        if not steps or output or scheduler or replicas or kernel not in (None, "metropolis"):
            raise InputError("--exact takes --steps, and no --output, --scheduler or other kernel")
        with interruptible():
            chances = _chances(instances, named, budget["steps"], seed or 0)
        deliver(chances)

    kept = f"Finished runs are in {output}; the same command resumes." if output else ""
    comparison, error = run_experiment(
        "Comparing",
        functools.partial(
            compare,
            instances,
            named,
            runs=runs,
            **budget,
            best_known=_best_known(best_known, list(instances)),
            tolerance=tolerance,
            kernel=kernel,
            replicas=replicas,
            seed=seed,
            workers=workers,
            executor=scheduler,
        ),
        output,
        as_text=str,
        if_interrupted=kept,
    )
    remarks = []
    if failures := comparison.failures:
        first = failures[0]
        count = f"{len(failures):,} of {len(comparison.runs):,} runs failed"
        remarks.append(f"warning: {count}; {first.schedule} on {first.problem}: {first.error}")
    where = f" The report is {output / 'report.html'}." if output and not error else ""
    remarks.append(f"Seed {comparison.seed}.{where}")
    status = 1 if len(failures) == len(comparison.runs) else 0
    deliver(str(comparison), remarks, saved=output is not None, status=status, error=error)


def _split(text: str) -> list[str]:
    """Split at commas, but not at those between a schedule's parameters."""
    parts = [""]
    for piece in text.split(","):
        parts[-1] += piece
        if parts[-1].count("(") > parts[-1].count(")"):
            parts[-1] += ","
        else:
            parts.append("")
    return [part.strip(" ,") for part in parts if part.strip()]


def _numbers(option: str, text: str | None) -> Any:
    if text is None:
        return None
    try:
        if re.search(r",0\d\d\b", text):  # As in 10,000.
            raise ValueError
        return [tidy(float(part)) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{option} takes numbers such as 10000,1e5, not {text!r}") from None


def _names(files: list[str]) -> list[str]:
    """Use a file's own name, so that a folder resumes from anywhere, unless two share it."""
    short = [Path(file).name for file in files]
    return design.numbered(
        name if short.count(name) == 1 else file for name, file in zip(short, files, strict=True)
    )


def _best_known(text: str | None, names: list[str]) -> dict[str, float] | None:
    if text is None:
        return None
    if not re.fullmatch(r"[-+\d.,eE ]+", text):
        return read_best_known(text, names)
    values = _numbers("--best-known", text)
    if len(values) != len(names):
        raise InputError(f"--best-known has {len(values)} values for {len(names)} problems")
    return dict(zip(names, values, strict=True))


def _chances(
    instances: Mapping[str, Instance], named: Mapping[str, Schedule], budgets: list[int], seed: int
) -> str:
    rows = [["problem", "steps", "schedule", "ends in a ground state", "visits one"]]
    for name, instance in instances.items():
        for steps in budgets:
            found = compare_exactly(instance.problem, named, steps=steps, seed=seed)
            rows += [
                [name, f"{steps:,}", label, f"{c.ends_in_ground:.6f}", f"{c.visits_ground:.6f}"]
                for label, c in found.items()
            ]
    return text_table(rows)
