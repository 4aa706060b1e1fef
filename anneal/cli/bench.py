"""`anneal bench`."""

import functools
import re
from typing import Annotated, Any

from typer import Option

from anneal.bench import Comparison, compare, compare_exactly
from anneal.bench.racing.best_known import read_best_known
from anneal.bench.racing.design import budgets_from
from anneal.cli import race_options as shared
from anneal.cli.delivery import deliver
from anneal.cli.experiment import run_experiment
from anneal.cli.race_texts import load_contestants, split_at_commas
from anneal.cli.reading import Reading
from anneal.cli.signals import interruptible
from anneal.errors import InputError
from anneal.printing import text_table

_USUAL_SCHEDULES = ("geometric", "linear", "lundy-mees")


def bench(
    files: shared.Files,
    reading: Reading,
    schedules: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="Each is a schedule or a method, 'NAME(start=10, end=0.1)' or FILE.py:NAME. "
            f"Default: {','.join(_USUAL_SCHEDULES)}.",
        ),
    ] = None,
    runs: Annotated[
        int | None,
        Option(metavar="N", help="For each problem, contestant and budget. Default: 20."),
    ] = None,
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
    kernel: shared.KernelName = None,
    replicas: shared.Replicas = None,
    seed: shared.Seed = None,
    output: shared.Output = None,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    details: Annotated[
        bool, Option("--details", help="Print a table for every problem and budget.")
    ] = False,
    exact: Annotated[
        bool, Option("--exact", help="On a tiny problem, compute the chances instead of running.")
    ] = False,
) -> None:
    """Compare schedules, methods or other solvers on paired runs, and say how sure that is."""
    settings = shared.gathered(
        "bench",
        files,
        reading,
        contestants=None if schedules is None else load_contestants(split_at_commas(schedules)),
        runs=runs,
        steps=steps,
        sweeps=sweeps,
        time_limit=time,
        tolerance=tolerance,
        kernel=kernel,
        replicas=replicas,
        seed=seed,
        output=output,
        workers=workers,
        scheduler=scheduler,
    )
    settings["schedules"] = settings.pop("contestants", _USUAL_SCHEDULES)
    if exact:
        with interruptible():
            chances = _chances(settings)
        deliver(chances)
    if best_known is not None:
        settings["best_known"] = _best_known(best_known, list(settings["problems"]))

    output, as_text = settings.pop("output", None), Comparison.details if details else str
    run = functools.partial(compare, **settings)
    comparison, error = run_experiment("Comparing", run, output, as_text=as_text)
    remarks = []
    if failures := comparison.failures:
        first = failures[0]
        count = f"{len(failures):,} of {len(comparison.runs):,} runs failed"
        remarks.append(f"warning: {count}; {first.schedule} on {first.problem}: {first.error}")
    remarks.append(shared.closing_remark(comparison.seed, output, error))
    status = 1 if len(failures) == len(comparison.runs) else 0
    deliver(as_text(comparison), remarks, saved=output is not None, status=status, error=error)


def _best_known(text: str, names: list[str]) -> dict[str, float]:
    if not re.fullmatch(r"[-+\d.,eE ]+", text):
        return read_best_known(text, names)
    values = shared.numbers("--best-known", text)
    if len(values) != len(names):
        raise InputError(f"--best-known has {len(values)} values for {len(names)} problems")
    return dict(zip(names, values, strict=True))


def _chances(settings: dict[str, Any]) -> str:
    has_others = any(settings.get(name) for name in ("output", "executor", "replicas"))
    if (
        "steps" not in settings
        or has_others
        or settings.get("kernel", "metropolis") != "metropolis"
    ):
        raise InputError("--exact takes --steps, and no --output, --scheduler or other kernel")
    rows = [["problem", "steps", "schedule", "ends in a ground state", "visits one"]]
    for name, instance in settings["problems"].items():
        for budget in budgets_from(settings["steps"], None, None):
            steps, seed = int(budget.amount), settings.get("seed", 0)
            found = compare_exactly(instance.problem, settings["schedules"], steps=steps, seed=seed)
            rows += [
                [name, f"{steps:,}", label, f"{c.ends_in_ground:.6f}", f"{c.visits_ground:.6f}"]
                for label, c in found.items()
            ]
    return text_table(rows)
