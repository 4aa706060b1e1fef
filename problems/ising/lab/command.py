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
from problems.ising.lab.scanning.api import MOST_VALUES


def ising(
    temperatures: Annotated[
        str, Option(metavar="FROM:TO:COUNT,...", help="Ranges or single values: 2.0:2.6:13,3.")
    ],
    reading: Reading,
    lattice: Annotated[
        str | None,
        Option(metavar="NAME", help=f"{', '.join(lab.CELLS)}. Default: square."),
    ] = None,
    sizes: Annotated[
        str | None,
        Option(metavar="L,...", help="Each L, or sides such as 64x16. Default: 8,16,32."),
    ] = None,
    open_edges: Annotated[bool, Option("--open", help="Open edges, not periodic ones.")] = False,
    coupling: Annotated[
        str | None,
        Option(metavar="J,...", help="One, or one a direction. Negative anti-aligns. Default: 1."),
    ] = None,
    second_coupling: Annotated[
        str | None, Option(metavar="J,...", help="The same for second neighbours. Default: 0.")
    ] = None,
    field: Annotated[float | None, Option(metavar="H", help="A uniform field.")] = None,
    fields: Annotated[
        str | None, Option(metavar="FROM:TO:COUNT,...", help="Uniform fields to scan over.")
    ] = None,
    disorder: Annotated[
        str | None, Option(metavar="NAME", help="A glass: bimodal (±J) or gaussian.")
    ] = None,
    dilution: Annotated[
        float | None, Option(metavar="P", help="The share of the sites that are vacant.")
    ] = None,
    random_field: Annotated[
        float | None, Option(metavar="H", help="The standard deviation of a field at each site.")
    ] = None,
    field_disorder: Annotated[
        str | None, Option(metavar="NAME", help="That field: gaussian (the default) or bimodal.")
    ] = None,
    disorder_seed: Annotated[
        int | None, Option(metavar="N", help="It fixes all that is random. Default: 0.")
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
        float | None, Option(metavar="X", help="The error wanted in energy, order and Tc.")
    ] = None,
    kernel: Annotated[
        str | None,
        Option(metavar="NAME", help="hybrid, heat-bath, metropolis, wolff or swendsen-wang."),
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="It fixes every point.")] = None,
    output: Annotated[
        Path | None, Option(metavar="DIR", help="Save tables and figures here, or resume.")
    ] = None,
    checkpoint_interval: Annotated[
        float, Option(metavar="SECONDS", help="Between two saves of an unfinished point.")
    ] = 60.0,
    workers: Annotated[int | None, Option(metavar="N", help="Cores to use. Default: all.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Scan the Ising model over sizes and temperatures, and find its critical point."""
    from loky import cpu_count

    given: dict[str, Any] = {
        "periodic": False if open_edges else None,
        "coupling": _couplings("--coupling", coupling),
        "second_coupling": _couplings("--second-coupling", second_coupling),
        **{"field": field, "disorder": disorder, "dilution": dilution, "seed": disorder_seed},
        **{"random_field": random_field, "field_disorder": field_disorder},
    }
    given = {name: value for name, value in given.items() if value is not None}
    if model and (given or lattice or sizes):
        raise InputError("--model is a whole problem, so it takes none of a lattice's options")
    if field is not None and fields is not None:
        raise InputError("give --field for one field, or --fields to scan over several: not both")
    if reading and not model:
        raise InputError("options for reading a file need that file, as --model FILE")
    if disorder_seed is not None and not (disorder or dilution or random_field):
        raise InputError("--disorder-seed needs --disorder, --dilution or --random-field")
    sides = _sides("8,16,32" if sizes is None else sizes)

    def make(size: int) -> lab.LatticeIsing:
        return lab.LatticeIsing("square" if lattice is None else lattice, sides[size], **given)

    advice = f"The same command resumes from {output}." if output else "--output saves points."

    def as_text(scan: lab.Scan) -> str:
        return to_json(scan.as_json()) if json else str(scan)

    result, error = run_experiment(
        "Scanning",
        functools.partial(
            lab.scan,
            load_problem(model, reading) if model else make,
            temperatures=_values("--temperatures", temperatures),
            fields=None if fields is None else _values("--fields", fields),
            sizes=None if model else list(sides),
            sweeps=sweeps,  # type: ignore[arg-type]
            precision=precision,
            kernel=kernel,
            realizations=realizations,
            seed=seed,
            checkpoint_interval=checkpoint_interval,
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


def _sides(text: str) -> dict[int, Any]:
    """Return what was given for each size, by which a scan means the first side."""
    try:
        shapes = {tuple(map(int, part.replace("×", "x").split("x"))) for part in text.split(",")}
    except ValueError:
        raise InputError(
            f"--sizes takes whole numbers such as 8,16,32, or sides such as 64x16, not {text!r}"
        ) from None
    sides = {shape[0]: shape if shape[1:] else shape[0] for shape in shapes}
    if len(sides) < len(shapes):
        raise InputError(f"a scan knows each of --sizes by its first side, and {text} repeats one")
    return sides


def _couplings(option: str, text: str | None) -> float | list[float] | None:
    if text is None:
        return None
    try:
        return [float(part) for part in text.split(",")] if "," in text else float(text)
    except ValueError:
        raise InputError(
            f"{option} takes a number, or one for each direction as in 1,0.5, not {text!r}"
        ) from None


def _values(option: str, text: str) -> list[float]:
    found = []
    try:
        for part in text.split(","):
            if ":" not in part:
                found.append(float(part))
                continue
            first, last, steps = part.split(":")
            low, high, count = float(first), float(last), int(steps)
            if not (2 <= count <= MOST_VALUES and math.isfinite(high - low)):
                raise ValueError
            found += [low + (high - low) * index / (count - 1) for index in range(count)]
    except ValueError:
        raise InputError(
            f"{option} takes numbers, or ranges such as 2.0:2.6:13, which end in a count "
            f"from 2 to {MOST_VALUES}; not {text!r}"
        ) from None
    return found
