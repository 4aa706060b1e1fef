"""Writes a solution to a file, and reads one back as a start.

Where a solution would not lead back to its state, the file holds the state too. A checksum of the
solution goes before it, so that an edit to the solution is never overruled by a stale state.
A problem with a space needs none of that: its files hold a plan, whatever its `decode` does.
"""

import contextlib
import csv
import io
import itertools
import json
import re
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from anneal import contract
from anneal.drivers.solve import Result
from anneal.errors import InputError, warn
from anneal.files import from_cell, replacing, to_json, write_csv
from anneal.files.text import pandas_as_dict
from anneal.kernels import checked_start
from anneal.native import Rng
from anneal.problem import Problem, State
from anneal.rules import space_of
from anneal.spaces import Space
from anneal.states import copy_state
from anneal.storage.instance import Instance, cell_value, solution_rows
from anneal.storage.plans import plan_as_json, plan_from_json, plan_from_table, plan_rows
from anneal.storage.source import MAX_BYTES, Source
from anneal.storage.state_text import from_text, to_text
from anneal.storage.tables import read_table

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_HEADER_WITH_STATE = re.compile(r"label([,;\t])value\1state\r?\n")
#: A spreadsheet's cell holds 32,767 characters.
_CELL_LENGTH = 30_000


def tidy(number: float) -> float:
    """Return a whole number as an int, so that a tour of 7542 is not shown as 7542.0."""
    return int(number) if float(number).is_integer() and abs(number) < 2**63 else float(number)


def require_format(instance: Instance, path: Path) -> None:
    known = (".json", *_DELIMITERS, *instance.own_suffixes)
    if path.suffix.lower() not in known:
        raise InputError(f"{path}: the name of a solution must end in one of {', '.join(known)}")


class Answer:
    """A result in the terms of its file. If `decode` fails, the state stands for the solution."""

    def __init__(self, instance: Instance, result: Result) -> None:
        self.instance, self.result = instance, result
        self.objective = tidy(instance.objective(result.best_energy))
        self.decode_error: BaseException | None = None
        try:
            solution = pandas_as_dict(instance.problem.decode(copy_state(result.best_state)))
            self.solution = list(solution) if isinstance(solution, Iterator) else solution
            self._solution_json = to_json(self.solution)
        except (Exception, SystemExit) as error:
            self.solution, self.decode_error = result.best_state, error
            self._solution_json = to_json(self.solution)

    @cached_property
    def report(self) -> dict[str, Any]:
        """What `--json` prints."""
        result, plain = self.result, json.loads(self._solution_json)
        report = {
            "problem": self.instance.kind,
            "objective": self.objective,
            "solution": plain,
            "feasible": result.feasible,
            "stop_reason": result.stop_reason,
            "steps": result.steps,
            "seconds": result.seconds,
            "seed": result.seed,
            "kernel": result.kernel,
            "method": result.method,
            "algorithms": result.algorithms,
            "compiled": result.compiled,
            "dropped": result.dropped,
            "notes": result.notes,
            "agreement": result.agreement,
        }
        if explanation := result.recount():
            report["costs"] = explanation.costs
            report["violations"] = [violation._asdict() for violation in explanation.violations]
        if (space := space_of(self.instance.problem)) is not None:
            plan = plan_as_json(space, result.best_state)
            if contract.overrides(self.instance.problem, "decode"):
                report |= {"plan": plan, "checksum": _checksum(plain)}
            else:
                report["solution"] = plan
        elif not self._is_state_of(lambda: self.instance.state_from_solution(plain)):
            report["state"] = self._checksummed_state(plain)
        return report

    def write(self, path: Path) -> None:
        """Write the best state in the format that the extension names."""
        require_format(self.instance, path)
        suffix = path.suffix.lower()
        if suffix in _DELIMITERS:
            self._write_table(path, _DELIMITERS[suffix])
        elif suffix in self.instance.own_suffixes:
            self.instance.write_own(self.result.best_state, path)
        else:
            with replacing(path) as scratch:
                scratch.write_text(to_json(self.report, indent=1) + "\n", "utf-8")

    def _write_table(self, path: Path, delimiter: str) -> None:
        instance = self.instance
        if (space := _space_for_tables(instance)) is not None:
            write_csv(path, plan_rows(space, self.result.best_state), delimiter)
            return
        if not self.decode_error:
            instance.write_table(copy_state(self.result.best_state), path, delimiter)
            if _has_own_layout(instance) or self._is_state_of(
                lambda: _state_in(instance, Source(path))
            ):
                return
        rows = solution_rows(self.solution)
        stored = self._checksummed_state(_filled(rows)) or ""
        pieces = [stored[at : at + _CELL_LENGTH] for at in range(0, len(stored), _CELL_LENGTH)]
        cells = ((*(row or ("", "")), piece) for row, piece in itertools.zip_longest(rows, pieces))
        write_csv(path, [("label", "value", "state"), *cells], delimiter)

    def _is_state_of(self, read: Callable[[], Any]) -> bool:
        """Try reading back, since no rule foresees what a user's solutions and labels are like."""
        problem = self.instance.problem
        try:
            with warnings.catch_warnings(action="ignore"):
                one, other = (
                    to_text(contract.to_data(problem, checked_start(problem, state)))
                    for state in (read(), self.result.best_state)
                )
        except (Exception, SystemExit):
            return False
        return one == other

    def _checksummed_state(self, solution: object) -> str | None:
        problem, text = self.instance.problem, ""
        with contextlib.suppress(Exception, SystemExit):
            text = to_text(contract.to_data(problem, self.result.best_state))
        if not self._is_state_of(lambda: _restored(problem, text)):
            message = (
                f"--initial can't read this state back; give {type(problem).__name__} methods "
                "state_to_data(state) and state_from_data(data), which convert to and from "
                "numbers, strings, arrays, lists, tuples and dicts"
            )
            warn(message)
        return f"{_checksum(solution)}{text}" if text else None


def read_state(instance: Instance, path: Path) -> Any:
    """Return the state in a file that `Answer.write` made, or that someone has edited since."""
    source, problem = Source(path), instance.problem
    with source.blamed():
        state = checked_start(problem, found := _state_in(instance, source))
        if space_of(problem) is not None:
            return found  # The run repairs it, and so can say that it did.
        if isinstance(state, tuple) and not hasattr(problem, "neighbour"):
            _require_shapes(state, problem.initial_state(Rng(0)))
        return state


def _state_in(instance: Instance, source: Source) -> Any:
    if source.suffix in instance.own_suffixes:
        return instance.read_own(source.path)
    is_json = source.suffix == ".json"
    if is_json and (space := space_of(instance.problem)) is not None:
        return plan_from_json(space, _json_plan(source))
    if (space := _space_for_tables(instance)) is not None:
        return plan_from_table(space, source)
    solution, stored = _json_parts(source) if is_json else _table_parts(source)
    if isinstance(stored, str) and stored.startswith(checksum := _checksum(solution)):
        return _restored(instance.problem, stored.removeprefix(checksum))
    if is_json:
        return instance.state_from_solution(solution)
    if stored is None:
        return instance.state_from_table(read_table(source))
    return instance.state_from_solution({label: cell_value(value) for label, value in solution})


def _has_own_layout(instance: Instance) -> bool:
    return type(instance).write_table is not Instance.write_table


def _space_for_tables(instance: Instance) -> Space | None:
    return None if _has_own_layout(instance) else space_of(instance.problem)


def _json_content(source: Source) -> Any:
    try:
        return json.loads(source.data)
    except (ValueError, RecursionError) as error:
        raise source.error(getattr(error, "lineno", None), f"this is not JSON: {error}") from None


def _json_parts(source: Source) -> tuple[Any, Any]:
    content = _json_content(source)
    if isinstance(content, dict) and "solution" in content:
        return content["solution"], content.get("state")
    return content, None


def _json_plan(source: Source) -> Any:
    content = _json_content(source)
    if not (isinstance(content, dict) and "solution" in content):
        return content
    if "checksum" in content and content["checksum"] != _checksum(content["solution"]):
        raise InputError(
            "its \"solution\" was edited, but the problem's decode can't be undone; "
            'make the edit in "plan", and remove "checksum"'
        )
    return content.get("plan", content["solution"])


def _table_parts(source: Source) -> tuple[Any, str | None]:
    """Read our own layout to the letter. `read_table` would trim it, and guess at its delimiter."""
    text = source.data.decode("utf-8-sig", "replace")
    if not (header := _HEADER_WITH_STATE.match(text)):
        return None, None
    limit = csv.field_size_limit(MAX_BYTES)
    try:
        lines = csv.reader(io.StringIO(text[header.end() :], newline=""), delimiter=header[1])
        rows = [[*map(from_cell, row), "", "", ""] for row in lines]
    finally:
        csv.field_size_limit(limit)
    return _filled((row[0], row[1]) for row in rows), "".join(row[2] for row in rows)


def _filled(rows: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return sorted(row for row in rows if any(row))


def _checksum(solution: object) -> str:
    return f"#{zlib.crc32(json.dumps(solution, sort_keys=True).encode()):08x}:"


def _restored(problem: Problem[State], text: str) -> State:
    model = contract.drawn_start(problem, Rng(0))
    return contract.from_data(problem, from_text(text, contract.to_data(problem, model)), model)


def _require_shapes(state: Any, model: Any) -> None:
    """A move in place keeps every shape, and machine code would read past a shorter array."""
    if isinstance(model, tuple):
        if not isinstance(state, tuple) or len(state) != len(model):
            raise InputError(f"a state of this problem has {len(model)} parts, and this has not")
        for pair in zip(state, model, strict=True):
            _require_shapes(*pair)
    elif isinstance(model, np.ndarray) and np.shape(state) != model.shape:
        raise InputError(f"it has an array of shape {np.shape(state)} where {model.shape} belongs")
