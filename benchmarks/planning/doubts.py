"""Whether the runs that have a note are the ones that ended badly."""

from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.common import Table
from benchmarks.planning.cases import NAMES, load
from benchmarks.planning.runs import repeat

WITH_RULES = ("X-n101", "R101", "ft10", "tai20_20", "c10200", "scp41", "Instance4", "seating")
BUDGETS = (10_000, 100_000, 1_000_000)
#: Gaps in per cent. A continuous problem never meets its best known value exactly.
REACHED, POOR = 0.01, 5


class Answer(NamedTuple):
    name: str
    steps: int
    gap: float
    has_note: bool


def _share(answers: Sequence[Answer]) -> str:
    noted = sum(answer.has_note for answer in answers)
    return f"{noted} of {len(answers)} ({noted / len(answers):.0%})" if answers else ""


def shares_with_a_note(answers: Sequence[Answer]) -> list[str]:
    poor = [answer for answer in answers if answer.gap > POOR]
    between = [answer for answer in answers if REACHED < answer.gap <= POOR]
    reached = [answer for answer in answers if answer.gap <= REACHED]
    return [_share(poor), _share(between), _share(reached)]


def notes(
    seeds: int, names: Sequence[str] = NAMES + WITH_RULES, budgets: Sequence[int] = BUDGETS
) -> Table:
    seeds, answers = 2 * seeds, []
    for name in names:
        case = load(name)
        for steps in budgets:
            runs = repeat(case.problem, seeds, steps=steps)
            answers += [Answer(name, steps, case.gap(run), bool(run.notes)) for run in runs]
    groups = {name: [a for a in answers if a.name == name] for name in names}
    groups |= {f"{steps:,} steps": [a for a in answers if a.steps == steps] for steps in budgets}
    return Table(
        "Which runs have a note",
        f"The share of runs with a note, by how far above the best known value they end. Each case "
        f"has {seeds} seeds at each of {len(budgets)} budgets. A run with no feasible plan counts "
        f"as over {POOR}%, and one within {REACHED}% has reached the value.",
        ["Runs", f"Over {POOR}%", "In between", "Reached it"],
        [
            [label, *shares_with_a_note(group)]
            for label, group in (groups | {"all": answers}).items()
        ],
    )


TABLES = [notes]
