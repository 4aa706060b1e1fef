"""A roster of nurses with pins, and a new plan after a sick call that keeps changes few."""

import numpy as np
from scipy import sparse

import anneal
from anneal.spaces import Choices


@anneal.compiled
class Roster(anneal.Problem):
    """`space` has a row for each nurse and a column for each day. Its value 0 is a day off."""

    AGENCY, SPARE = 100, 1  # What the ward pays for a nurse too few on a shift, and one too many.

    def __init__(self, space, dislike, wanted, clash, length, contracts):
        nurses, days, shifts = dislike.shape
        self.space, self.clash, self.length = space, clash, length
        self.dislike, self.wanted = dislike.reshape(-1, shifts), wanted.ravel()
        self.least, self.most, self.longest_run = contracts.T
        one_nurse = sparse.kron(sparse.eye(days), np.eye(shifts)[1:])
        self.on_duty = space.totals(sparse.hstack([one_nurse] * nurses))  # By day and shift.

    @anneal.cost(each="on_duty")
    def cover(self, present, duty):
        gap = self.wanted[duty] - present
        return self.AGENCY * max(gap, 0) + self.SPARE * max(-gap, 0)

    @anneal.cost(each="cell")
    def wishes(self, shift, cell):
        return self.dislike[cell, shift]

    @anneal.constraint(each="row")
    def short_rests(self, shifts, nurse):
        count = 0
        for day in range(1, len(shifts)):
            count += int(self.clash[shifts[day - 1], shifts[day]])
        return count

    @anneal.constraint(each="row")
    def long_runs(self, shifts, nurse):
        extra_days = run = 0
        for shift in shifts:
            run = run + 1 if shift else 0
            extra_days += int(run > self.longest_run[nurse])
        return extra_days

    @anneal.constraint(each="row")
    def working_time(self, shifts, nurse):
        worked = 0
        for shift in shifts:
            worked += self.length[shift]
        return max(self.least[nurse] - worked, worked - self.most[nurse])


NURSES, SHIFTS = ["Ada", "Ben", "Cleo", "Dev", "Eli", "Fay"], ["off", "early", "late", "night"]


def ward(pins, dislike):
    space = Choices((NURSES, range(14)), SHIFTS, fixed=pins)
    wanted, hours = np.tile([2, 1, 1], (14, 1)), np.array([0, 8, 8, 10])
    clash = np.array([[0, 0, 0, 0], [0, 0, 0, 0], [0, 1, 0, 0], [0, 1, 1, 0]])  # Today by tomorrow.
    return Roster(space, dislike, wanted, clash, hours, np.tile([64, 90, 5], (len(NURSES), 1)))


pins, dislike = {("Ada", 0): "night", ("Ben", 5): "off"}, np.zeros((len(NURSES), 14, 4), int)
dislike[2, 5:7, 1:] = dislike[3, :, 3] = 3  # Cleo would like a weekend off, and Dev no nights.
problem = ward(pins, dislike)

if __name__ == "__main__":
    plan = anneal.solve(problem, steps=300_000, seed=1)
    # Eli is ill on days 3 and 4. The past is pinned, and everyone dislikes a change of plan.
    pins = pins | {cell: shift for cell, shift in plan.solution.items() if cell[1] < 3}
    changes = plan.best_state[..., None] != np.arange(len(SHIFTS))
    sick = ward(pins | {("Eli", 3): "off", ("Eli", 4): "off"}, dislike + 5 * changes)
    new = anneal.solve(sick, initial_state=plan.solution, steps=300_000, seed=1)
    print(plan, new, sep="\n")
    for nurse, *rows in zip(NURSES, plan.best_state, new.best_state, strict=True):
        print(f"{nurse:5}", " becomes ".join("".join(".ELN"[s] for s in row) for row in rows))
