"""The problem of examples/roster_by_hand.py stated as rules, beside its hand-written moves."""

import statistics

import numpy as np

import anneal
from anneal.spaces import Choices
from benchmarks.common import Table, spread
from examples import roster_by_hand
from examples.roster_by_hand import NIGHT, OFF

#: Time limits, from 10 ms to 10 s, each √2 times the last.
LIMITS = [0.01 * 2 ** (rung / 2) for rung in range(21)]


@anneal.compiled
class RosterAsRules(anneal.Problem):
    def __init__(self, ward):
        self.wants_off, self.fair_load = ward.wants_off, ward.fair_load
        self.needed, self.longest_run = np.tile(ward.cover[1:], ward.days), ward.LONGEST_RUN
        self.space = Choices((ward.nurses, ward.days), len(ward.cover))
        one_nurse = np.kron(np.eye(ward.days), np.eye(len(ward.cover))[1:])
        self.on_duty = self.space.totals(np.tile(one_nurse, ward.nurses))

    @anneal.cost(each="row")
    def discomfort(self, shifts, nurse):
        cost = load = run = 0
        for day in range(len(shifts)):
            works = shifts[day] != OFF
            run = run + 1 if works else 0
            load += int(works)
            cost += 3 * int(works and self.wants_off[nurse, day]) + int(run > self.longest_run)
        return cost + abs(load - self.fair_load)

    @anneal.constraint(each="on_duty")
    def missing(self, present, duty):
        return self.needed[duty] - present

    @anneal.constraint(each="row")
    def short_rests(self, shifts, nurse):
        total = 0
        for day in range(1, len(shifts)):
            total += int(shifts[day - 1] == NIGHT and OFF < shifts[day] < NIGHT)
        return total


def _time_to_zero(problem: anneal.Problem, seeds: int) -> tuple[float, list[float]]:
    """Return the shortest limit at which most runs reach a cost of 0, and their costs at it."""
    for limit in LIMITS:
        runs = [anneal.solve(problem, time_limit=limit, seed=seed) for seed in range(seeds)]
        costs = [roster_by_hand.problem.energy(run.best_state) for run in runs]
        if statistics.median(costs) == 0:
            break
    return limit, costs


def rules_or_moves(seeds: int) -> Table:
    """A median time takes 11 seeds to settle, however few the other benchmarks use."""
    seeds, ward = max(seeds, 11), roster_by_hand.problem
    found = {"Hand-written moves": _time_to_zero(ward, seeds)}
    found["Rules"] = _time_to_zero(RosterAsRules(ward), seeds)
    base, _ = found["Hand-written moves"]
    return Table(
        "Rules beside hand-written moves",
        "The problem of `examples/roster_by_hand.py`, whose least cost is 0, scored by that file's "
        f"`energy`. The time limit grows by √2 until most of {seeds} seeds reach 0, or to 10 s.",
        ["Stated with", "Time limit, s", "Ratio", "Cost"],
        [
            [name, f"{limit:.2g}", f"{limit / base:.2f}", spread(costs)]
            for name, (limit, costs) in found.items()
        ],
    )


TABLES = [rules_or_moves]
