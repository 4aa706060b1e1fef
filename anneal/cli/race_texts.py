"""Contestants and ranges, as they are typed in a flag or in an experiment's file."""

import functools
import re
from collections.abc import Sequence
from typing import Any

from anneal.bench import Solver
from anneal.bench.racing.contestants import as_contestant
from anneal.bench.racing.design import numbered
from anneal.cli.loading import is_reference, load_object
from anneal.errors import InputError, can_take
from anneal.storage.solutions import tidy

RANGE_FORMS = "LOW:HIGH for real numbers, LOW..HIGH for whole ones, or choices such as A,B"


def load_contestant(given: Any) -> Any:
    """Replace each FILE.py:NAME with what it names. A table with a `solver` is an outside one."""
    if not isinstance(given, dict):
        return load_object(given) if isinstance(given, str) and is_reference(given) else given
    loaded = {name: load_contestant(value) for name, value in given.items()}
    if "solver" not in loaded:
        return loaded
    if isinstance(solver := loaded.pop("solver"), str):
        raise InputError(f"give the solver as FILE.py:NAME, not {solver!r}")
    function, version = (
        (solver.function, solver.version) if isinstance(solver, Solver) else (solver, "")
    )
    version = str(loaded.pop("version", version))
    if loaded and not can_take(function, "problem", "budget", "seed", **loaded):
        raise InputError(f"the solver {given['solver']} can't take {', '.join(loaded)}")
    return Solver(functools.partial(function, **loaded) if loaded else function, version)


def load_contestants(listed: Sequence[Any]) -> dict[str, Any]:
    """Load each, and name it as it was typed."""
    loaded = list(map(load_contestant, listed))
    pairs = zip(listed, loaded, strict=True)
    names = (typed if isinstance(typed, str) else str(as_contestant(it)) for typed, it in pairs)
    return dict(zip(numbered(names), loaded, strict=True))


def split_at_commas(text: str) -> list[str]:
    """Those between a schedule's parameters don't count."""
    parts = [""]
    for piece in text.split(","):
        parts[-1] += piece
        if parts[-1].count("(") > parts[-1].count(")"):
            parts[-1] += ","
        else:
            parts.append("")
    return [part.strip(" ,") for part in parts if part.strip()]


def load_range(name: str, given: Any) -> Any:
    """Return a range as `anneal.tune` takes it. In a file, an array is a list of choices."""
    if isinstance(given, list) and len(given) == 2 and {*map(type, given)} <= {int, float}:
        low, high = given
        raise InputError(
            f'{name} = {given} could mean two things: write "{low}:{high}" for all numbers '
            f'between, or "{low},{high}" for those two alone'
        )
    if isinstance(given, list):
        return list(map(load_contestant, given))
    text = str(given).strip()
    if whole := re.fullmatch(r"([-+]?\d{1,15})\s*\.\.\s*([-+]?\d{1,15})", text):
        return range(int(whole[1]), int(whole[2]) + 1)
    ends, choices = [*map(_value, text.split(":"))], [*map(_value, split_at_commas(text))]
    if len(ends) == 2 and not any(isinstance(end, str) for end in ends):
        return tuple(ends)
    is_muddled = any(isinstance(c, str) and re.match(r"[-+.\d].*(:|\.\.)", c) for c in choices)
    if len(choices) < 2 or is_muddled or text[:1] in "[({" or re.search(r"\d,0\d\d\b", text):
        raise InputError(f"the range of {name} must be {RANGE_FORMS}, not {text!r}")
    choices = [load_contestant(choice) for choice in choices]
    return set(choices) if all(isinstance(c, int | float) for c in choices) else choices


def _value(text: str) -> Any:
    try:
        return tidy(float(text))
    except ValueError:
        return {"true": True, "false": False}.get(text.strip().lower(), text.strip())
