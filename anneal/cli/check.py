"""`anneal check`."""

from typing import Annotated, cast

import typer
from typer import Option

import anneal
from anneal.cli.loading import load_problem
from anneal.cli.terminal import echo
from anneal.problem import Purpose


def check(
    problem: Annotated[str, typer.Argument(help="FILE.py:NAME, MODULE:NAME or a problem file.")],
    purpose: Annotated[
        str,
        Option(metavar="sample|solve", help="With solve, allow faults that only spoil sampling."),
    ] = "sample",
    seed: Annotated[int, Option(metavar="N", help="Another seed makes other spot checks.")] = 0,
    time: Annotated[float, Option(metavar="SECONDS", help="Stop after about this long.")] = 10.0,
) -> None:
    """Look for faults in a problem's energy and moves. Exit with status 1 if there are any."""
    report = anneal.check(
        load_problem(problem), purpose=cast(Purpose, purpose), seed=seed, time_limit=time
    )
    echo(str(report))
    raise typer.Exit(0 if report.ok else 1)
