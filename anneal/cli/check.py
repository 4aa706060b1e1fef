"""`anneal check`."""

from typing import Annotated, cast

from typer import Argument, Option

import anneal
from anneal.cli.delivery import deliver
from anneal.cli.loading import load_problem
from anneal.cli.reading import Reading
from anneal.cli.signals import interruptible
from anneal.problem import Purpose


def check(
    file: Annotated[str, Argument(help="FILE.py:NAME, MODULE:NAME or a problem file.")],
    reading: Reading,
    purpose: Annotated[
        str,
        Option(metavar="sample|solve", help="With solve, allow faults that only spoil sampling."),
    ] = "sample",
    seed: Annotated[int, Option(metavar="N", help="Another seed makes other spot checks.")] = 0,
    time: Annotated[float, Option(metavar="SECONDS", help="Stop after about this long.")] = 10.0,
) -> None:
    """Look for faults in a problem's energy and moves. Exit with status 1 if there are any."""
    problem = load_problem(file, reading)
    with interruptible():
        report = anneal.check(problem, purpose=cast(Purpose, purpose), seed=seed, time_limit=time)
    deliver(str(report), status=0 if report.ok else 1)
