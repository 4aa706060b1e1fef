"""Writes a solution to a file, and reads one back as a start."""

import json
from pathlib import Path
from typing import Any

from anneal.drivers.solve import Result
from anneal.errors import InputError
from anneal.files import replacing, to_json
from anneal.kernels import checked_start
from anneal.storage.instance import Instance
from anneal.storage.source import Source
from anneal.storage.tables import read_table

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def tidy(number: float) -> float:
    """Return a whole number as an int, so that a tour of 7542 is not shown as 7542.0."""
    return int(number) if float(number).is_integer() and abs(number) < 2**63 else float(number)


def report(instance: Instance, result: Result) -> dict[str, Any]:
    """Return what `--json` prints."""
    return {
        "problem": instance.kind,
        "objective": tidy(instance.objective(result.best_energy)),
        "solution": result.solution,
        "feasible": result.feasible,
        "stop_reason": result.stop_reason,
        "steps": result.steps,
        "seconds": result.seconds,
        "seed": result.seed,
    }


def require_format(instance: Instance, path: Path) -> None:
    known = (".json", *_DELIMITERS, *instance.own_suffixes)
    if path.suffix.lower() not in known:
        raise InputError(f"{path}: the name of a solution must end in one of {', '.join(known)}")


def write(instance: Instance, result: Result, path: Path) -> None:
    """Write the best state in the format that the extension names."""
    require_format(instance, path)
    suffix = path.suffix.lower()
    if suffix in _DELIMITERS:
        instance.write_table(result.best_state, path, _DELIMITERS[suffix])
    elif suffix in instance.own_suffixes:
        instance.write_own(result.best_state, path)
    else:
        with replacing(path) as scratch:
            scratch.write_text(to_json(report(instance, result), indent=1) + "\n", "utf-8")


def read_state(instance: Instance, path: Path) -> Any:
    """Return the state in a file that `write` made, or that someone has edited since."""
    source = Source(path)
    with source.blamed():
        if source.suffix in instance.own_suffixes:
            state = instance.read_own(path)
        elif source.suffix == ".json":
            state = instance.state_from_solution(_solution_in(source))
        else:
            state = instance.state_from_table(read_table(source))
        return checked_start(instance.problem, state)


def _solution_in(source: Source) -> Any:
    try:
        content = json.loads(source.data)
    except (ValueError, RecursionError) as error:
        raise source.error(getattr(error, "lineno", None), f"this is not JSON: {error}") from None
    return content.get("solution", content) if isinstance(content, dict) else content
