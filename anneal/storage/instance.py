"""A problem that came from a file."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from anneal.contract import validates_states
from anneal.errors import InputError
from anneal.files import from_cell, write_csv
from anneal.files.text import pandas_as_dict
from anneal.native import Rng
from anneal.printing import fits_stdout
from anneal.problem import Problem
from anneal.rules import space_of
from anneal.storage.labels import spelling
from anneal.storage.state_text import in_full, shaped_like
from anneal.storage.tables import Table, find_columns

_ASSIGNMENT = {
    "label": ("label", "name", "vertex", "node", "variable"),
    "value": ("value", "colour", "color", "side", "spin"),
}


@fits_stdout
@dataclass
class Instance:
    """A problem, and how to speak of its results in the file's own terms.

    A solution is taken to be a value for each of `problem.labels`. A subclass may say otherwise.
    """

    problem: Problem
    #: The name that `--problem` takes: "tsp", "coloring", "maxcut", "qubo", "ising".
    kind: str
    #: What was read, in a phrase: "a Max-Cut graph of 800 vertices and 19,176 edges".
    description: str
    #: "tour length", "cut weight".
    objective_name: str
    #: The objective is minus the energy.
    maximize: bool = False

    #: The extensions that `write_own` and `read_own` handle, besides JSON and tables.
    own_suffixes: ClassVar[tuple[str, ...]] = ()

    def objective(self, energy: float) -> float:
        """Turn an energy into the file's own terms. It also turns a target back into an energy."""
        return 0 - energy if self.maximize else energy

    def write_table(self, state: Any, path: Path, delimiter: str) -> None:
        write_csv(path, [("label", "value"), *solution_rows(self.problem.decode(state))], delimiter)

    def state_from_table(self, table: Table) -> Any:
        return self.state_from_solution(read_assignment(table))

    def state_from_solution(self, solution: Any) -> Any:
        """Return the state for a solution in which labels may have become text."""
        problem, labels = self.problem, getattr(self.problem, "labels", None)
        validates = validates_states(problem)
        # Only `validate_state` can turn values by label back into a state.
        if isinstance(solution, Mapping) and labels is not None and validates:
            return dict(zip(match_labels(solution, labels), solution.values(), strict=True))
        if type(problem).decode is Problem.decode and space_of(problem) is None:
            try:
                return shaped_like(problem.initial_state(Rng(0)), solution)
            except InputError:
                if not validates:
                    raise
                return list(solution.values()) if isinstance(solution, Mapping) else solution
        raise InputError(
            f"this is not a solution that {self.description} can start from; since its decode "
            "can't be undone, give a file just as --output wrote it"
        )

    def write_own(self, state: Any, path: Path) -> None:
        raise NotImplementedError

    def read_own(self, path: Path) -> Any:
        raise NotImplementedError


def solution_rows(solution: Any) -> list[tuple[str, str]]:
    """Return the label and the value of each part of a solution."""
    if not isinstance(solution := pandas_as_dict(solution), Mapping):
        is_sequence = isinstance(solution, Iterable) and not isinstance(solution, str)
        solution = dict(enumerate(solution if is_sequence else [solution]))
    return [(str(label), "" if v is None else in_full(v)) for label, v in solution.items()]


def match_labels(typed: Iterable[object], labels: Sequence[Hashable]) -> list[Hashable]:
    """Return the label that each text spells. Accents may be composed either way, and 2 is 2.0."""

    def spelt(label: Any) -> str:
        return spelling(str(label).strip())

    known = {spelt(label): label for label in labels} | {str(label): label for label in labels}
    matched = []
    for text in typed:
        key = str(text) if str(text) in known else spelt(text)
        if key not in known:
            examples = ", ".join(map(repr, labels[:5])) + ", ..." * (len(labels) > 5)
            raise InputError(f"{text!r} is not among the problem's labels, which are {examples}")
        matched.append(known[key])
    return matched


def read_assignment(table: Table) -> dict[str, int | str]:
    """Read a column of labels and a column of values. Plain whole numbers become integers."""
    columns = find_columns(table, _ASSIGNMENT)
    if columns is None:
        raise table.source.error(None, "expected a header with the columns label and value")
    assignment: dict[str, int | str] = {}
    for record, label in zip(columns.records, columns.filled("label"), strict=True):
        label, text = from_cell(label), from_cell(record.cell(columns.column("value")))
        if label in assignment:
            raise table.source.error(record.line, f"{label!r} is listed twice")
        if text:
            assignment[label] = cell_value(text)
    return assignment


def cell_value(text: str) -> int | str:
    is_integer = text.removeprefix("-").isdecimal() and len(text) < 19
    return int(text) if is_integer and str(int(text)) == text else text
