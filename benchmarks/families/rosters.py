"""The rosters of Curtois and Qu: the example's class, and four more rules of their contracts."""

import collections
import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

import anneal
from anneal.spaces import Choices
from benchmarks.families import cp_sat
from benchmarks.families.case import Case, require
from examples.roster import Roster

SATURDAY = 5


@anneal.compiled
class FullRoster(Roster):
    def __init__(self, *roster, limits, most_of):
        super().__init__(*roster)
        self.shortest_run, self.shortest_break, self.most_weekends = limits.T
        self.most_of = most_of

    def days_lacking(self, shifts, working, shortest):
        """Runs that touch the first or the last day are exempt."""
        lacking = began = 0
        for day in range(1, len(shifts)):
            if (shifts[day] > 0) != (shifts[day - 1] > 0):
                if began > 0 and (shifts[began] > 0) == working:
                    lacking += max(shortest - (day - began), 0)
                began = day
        return lacking

    @anneal.constraint(each="row")
    def short_runs(self, shifts, nurse):
        return self.days_lacking(shifts, True, self.shortest_run[nurse])

    @anneal.constraint(each="row")
    def short_breaks(self, shifts, nurse):
        return self.days_lacking(shifts, False, self.shortest_break[nurse])

    @anneal.constraint(each="row")
    def weekends(self, shifts, nurse):
        worked = 0
        for day in range(SATURDAY, len(shifts) - 1, 7):
            worked += int(shifts[day] > 0 or shifts[day + 1] > 0)
        return worked - self.most_weekends[nurse]

    @anneal.constraint(each="row")
    def too_many_of_a_kind(self, shifts, nurse):
        left, extra = self.most_of[nurse].copy(), 0
        for shift in shifts:
            left[shift] -= 1
            extra += int(left[shift] < 0)
        return extra


class Employee(NamedTuple):
    """Shifts are numbered from 1, since 0 is a day off. A request is (day, shift, weight)."""

    most_of: dict[int, int]
    most_minutes: int
    least_minutes: int
    longest_run: int
    shortest_run: int
    shortest_break: int
    most_weekends: int
    days_off: list[int]
    wanted: list[tuple[int, int, int]]
    unwanted: list[tuple[int, int, int]]


def _sections(path: Path) -> dict[str, list[list[str]]]:
    _, *parts = re.split(r"SECTION_(\w+)", re.sub("#.*", "", path.read_text()))
    return {
        name: [line.split(",") for line in text.split()]
        for name, text in zip(parts[::2], parts[1::2], strict=True)
    }


@dataclass(eq=False)
class RosterCase(Case):
    """`cover` maps (day, shift) to the staff wanted and the weights of one short and one over."""

    days: int
    minutes: list[int]
    clashes: set[tuple[int, int]]
    staff: list[Employee]
    cover: dict[tuple[int, int], tuple[int, ...]]

    @classmethod
    def read(cls, path: Path) -> Self:
        found = _sections(path)
        number = {row[0]: shift for shift, row in enumerate(found["SHIFTS"], 1)}
        staff = {}
        for name, kinds, *limits in found["STAFF"]:
            most_of = {number[kind]: int(most) for kind, most in re.findall(r"(\w+)=(\d+)", kinds)}
            staff[name] = Employee(most_of, *map(int, limits), [], [], [])
        for name, *days in found["DAYS_OFF"]:
            staff[name].days_off.extend(map(int, days))
        for name, day, shift, weight in found["SHIFT_ON_REQUESTS"]:
            staff[name].wanted.append((int(day), number[shift], int(weight)))
        for name, day, shift, weight in found["SHIFT_OFF_REQUESTS"]:
            staff[name].unwanted.append((int(day), number[shift], int(weight)))
        return cls(
            int(found["HORIZON"][0][0]),
            [0, *(int(minutes) for _, minutes, _ in found["SHIFTS"])],
            {(number[a], number[b]) for a, _, ban in found["SHIFTS"] for b in ban.split("|") if b},
            list(staff.values()),
            {(int(day), number[s]): tuple(map(int, rest)) for day, s, *rest in found["COVER"]},
        )

    def build(self, unit: float = 1) -> FullRoster:
        shape = nurses, days, shifts = len(self.staff), self.days, len(self.minutes)
        most_of = np.array([[days, *map(e.most_of.get, range(1, shifts))] for e in self.staff])
        allowed, dislike = np.repeat(most_of[:, None] > 0, days, axis=1), np.zeros(shape, int)
        for nurse, employee in enumerate(self.staff):
            allowed[nurse, employee.days_off, 1:] = False
            for day, shift, weight in employee.wanted:
                dislike[nurse, day, np.arange(shifts) != shift] += weight
            for day, shift, weight in employee.unwanted:
                dislike[nurse, day, shift] += weight
        clash = np.array([[(a, b) in self.clashes for b in range(shifts)] for a in range(shifts)])
        cover = np.array([self.cover[day, s] for day in range(days) for s in range(1, shifts)])
        assert (cover[:, 1:] == (Roster.AGENCY, Roster.SPARE)).all()
        contracts = [
            (unit * e.least_minutes, unit * e.most_minutes, e.longest_run) for e in self.staff
        ]
        return FullRoster(
            Choices((nurses, days), shifts, allowed=allowed.reshape(-1, shifts)),
            dislike,
            cover[:, 0],
            clash,
            unit * np.array(self.minutes),
            np.array(contracts),
            limits=np.array(
                [(e.shortest_run, e.shortest_break, e.most_weekends) for e in self.staff]
            ),
            most_of=most_of,
        )

    def score(self, solution: Any) -> float:
        rows, total = np.reshape(solution, (len(self.staff), self.days)).tolist(), 0
        for employee, row in zip(self.staff, rows, strict=True):
            self._require_contract(employee, row)
            total += sum(weight for day, shift, weight in employee.wanted if row[day] != shift)
            total += sum(weight for day, shift, weight in employee.unwanted if row[day] == shift)
        present = collections.Counter(duty for row in rows for duty in enumerate(row))
        for duty, (wanted, short, over) in self.cover.items():
            total += (short if present[duty] < wanted else over) * abs(wanted - present[duty])
        return total

    def _require_contract(self, employee: Employee, row: list[int]) -> None:
        require(not any(row[day] for day in employee.days_off), "days off")
        require(self.clashes.isdisjoint(itertools.pairwise(row)), "successions")
        require(all(row.count(s) <= most for s, most in employee.most_of.items()), "most of each")
        minutes = sum(self.minutes[shift] for shift in row)
        require(employee.least_minutes <= minutes <= employee.most_minutes, "minutes")
        runs = [(works, len(list(run))) for works, run in itertools.groupby(row, bool)]
        require(all(days <= employee.longest_run for works, days in runs if works), "longest run")
        for works, days in runs[1:-1]:
            shortest = employee.shortest_run if works else employee.shortest_break
            require(days >= shortest, "shortest runs")
        weekends = {day // 7 for day, shift in enumerate(row) if shift and day % 7 >= SATURDAY}
        require(len(weekends) <= employee.most_weekends, "weekends")

    def or_tools(self, seconds: float) -> list[list[int]] | None:
        model, costs = cp_sat.new_model(), []
        rows = [self._model_contract(model, employee) for employee in self.staff]
        for employee, row in zip(self.staff, rows, strict=True):
            costs += [weight * (1 - row[day][shift]) for day, shift, weight in employee.wanted]
            costs += [weight * row[day][shift] for day, shift, weight in employee.unwanted]
        for (day, shift), (wanted, short, over) in self.cover.items():
            lacking, spare = model.new_int_var(0, wanted, ""), model.new_int_var(0, len(rows), "")
            model.add(sum(row[day][shift] for row in rows) + lacking - spare == wanted)
            costs.append(short * lacking + over * spare)
        model.minimize(sum(costs))
        solver = cp_sat.solved(model, seconds)
        return solver and [[cp_sat.true_ones(solver, day)[0] for day in row] for row in rows]

    def _model_contract(self, model: Any, employee: Employee) -> list[list[Any]]:
        """Return one employee's variables, by day and shift."""
        row = [[model.new_bool_var("") for _ in self.minutes] for _ in range(self.days)]
        off = [day[0] for day in row]
        for day in row:
            model.add_exactly_one(day)
        model.add_bool_and(off[day] for day in employee.days_off)
        for today, tomorrow in itertools.pairwise(row):
            for first in {a for a, _ in self.clashes}:
                banned = [tomorrow[b] for a, b in self.clashes if a == first]
                model.add_at_most_one([today[first], *banned])
        for shift, most in employee.most_of.items():
            model.add(sum(day[shift] for day in row) <= most)
        minutes = sum(length * day[s] for day in row for s, length in enumerate(self.minutes))
        model.add_linear_constraint(minutes, employee.least_minutes, employee.most_minutes)
        for day in range(self.days - employee.longest_run):
            model.add_bool_or(off[day : day + employee.longest_run + 1])
        works = [~day for day in off]
        for outside, shortest in ((off, employee.shortest_run), (works, employee.shortest_break)):
            for length in range(1, shortest):
                for day in range(self.days - length - 1):
                    before, *run, after = outside[day : day + length + 2]
                    model.add_bool_or([~before, *run, ~after])
        weekends = {day: model.new_bool_var("") for day in range(SATURDAY, self.days, 7)}
        for day, is_worked in weekends.items():
            model.add_max_equality(is_worked, works[day : day + 2])
        model.add(sum(weekends.values()) <= employee.most_weekends)
        return row
