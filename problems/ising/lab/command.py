"""`anneal ising`."""

import functools
import math
import os
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from anneal.cli import Reading, deliver, load_problem, run_experiment
from anneal.errors import InputError
from anneal.storage import to_json
from problems.ising import lab
from problems.ising.lab.scanning.api import MOST_TEMPERATURES


def ising(
    temperatures: Annotated[
        str, Option(metavar="FROM:TO:COUNT,...", help="Ranges or single values: 2.0:2.6:13,3.")
    ],
    reading: Reading,
    lattice: Annotated[
        str | None,
        Option(metavar="NAME", help="chain, square (the default), triangular, honeycomb or cubic."),
    ] = None,
    sizes: Annotated[
        str | None, Option(metavar="L,...", help="Sites along each axis. Default: 8,16,32.")
    ] = None,
    open_edges: Annotated[bool, Option("--open", help="Open edges, not periodic ones.")] = False,
    coupling: Annotated[
        float | None, Option(metavar="J", help="Negative for an antiferromagnet. Default: 1.")
    ] = None,
    field: Annotated[float | None, Option(metavar="H", help="A uniform field.")] = None,
    disorder: Annotated[
        str | None, Option(metavar="NAME", help="A glass: bimodal (±J) or gaussian.")
    ] = None,
    disorder_seed: Annotated[
        int | None, Option(metavar="N", help="It fixes the couplings. Default: 0.")
    ] = None,
    realizations: Annotated[
        int | None, Option(metavar="N", help="Of the disorder, to average over. Default: 32.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="FILE", help="A problem file or FILE.py:NAME, and no lattice.")
    ] = None,
    sweeps: Annotated[
        float | None, Option(metavar="N", help="For each chain, after its warm-up.")
    ] = None,
    precision: Annotated[
        float | None, Option(metavar="X", help="The error wanted in energy and magnetisation.")
    ] = None,
    kernel: Annotated[
        str | None,
        Option(metavar="NAME", help="hybrid, heat-bath, metropolis, wolff or swendsen-wang."),
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="It fixes every point.")] = None,
    output: Annotated[
        Path | None, Option(metavar="DIR", help="Save tables and figures here, or resume.")
    ] = None,
    workers: Annotated[int | None, Option(metavar="N", help="Cores to use. Default: all.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Scan the Ising model over sizes and temperatures, and find its critical point."""
    from loky import cpu_count

    given: dict[str, Any] = {
        **{"periodic": False if open_edges else None, "coupling": coupling, "field": field},
        **{"disorder": disorder, "seed": disorder_seed},
    }
    given = {name: value for name, value in given.items() if value is not None}
    if model and (given or lattice or sizes):
        raise InputError("--model is a whole problem, so it takes none of a lattice's options")
    if reading and not model:
        raise InputError("options for reading a file need that file, as --model FILE")
    if disorder_seed is not None and disorder is None:
        raise InputError("--disorder-seed needs --disorder")
    make = functools.partial(lab.LatticeIsing, "square" if lattice is None else lattice, **given)
    advice = f"The same command resumes from {output}." if output else "--output saves points."

    def as_text(scan: lab.Scan) -> str:
        return to_json(scan.as_json()) if json else str(scan)

    result, error = run_experiment(
        "Scanning",
        functools.partial(
            lab.scan,
            load_problem(model, reading) if model else make,
            temperatures=_temperatures(temperatures),
            sizes=None if model else _sizes("8,16,32" if sizes is None else sizes),
            sweeps=sweeps,  # type: ignore[arg-type]
            precision=precision,
            kernel=kernel,
            realizations=realizations,
            seed=seed,
            workers=cpu_count() if workers is None and not scheduler else workers,
            executor=scheduler,
        ),
        output,
        as_text=as_text,
        if_interrupted=advice,
    )
    where = f" Tables and figures are in {output}{os.sep}." if output and not error else ""
    notes = result.notes[len(result.doubts) :] if json else []
    deliver(
        as_text(result),
        [*notes, f"Seed {result.seed}.{where}"],
        saved=output is not None,
        error=error,
    )


def _sizes(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"--sizes takes whole numbers such as 8,16,32, not {text!r}") from None


def _temperatures(text: str) -> list[float]:
    found = []
    try:
        for part in text.split(","):
            if ":" not in part:
                found.append(float(part))
                continue
            first, last, steps = part.split(":")
            low, high, count = float(first), float(last), int(steps)
            if not (2 <= count <= MOST_TEMPERATURES and math.isfinite(high - low)):
                raise ValueError
            found += [low + (high - low) * index / (count - 1) for index in range(count)]
    except ValueError:
        raise InputError(
            "--temperatures takes numbers, or ranges such as 2.0:2.6:13, which end in a count "
            f"from 2 to {MOST_TEMPERATURES}; not {text!r}"
        ) from None
    return found
