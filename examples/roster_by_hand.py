"""A compiled roster with hard and soft constraints, and three kinds of move."""

import numpy as np

import anneal

OFF, EARLY, LATE, NIGHT = range(4)


@anneal.compiled
class Roster(anneal.Problem):
    """`plan[nurse, day]` is a shift.

    Hard: each shift has its cover, and only a night or a day off follows a night.
    Soft: wishes for days off, at most five days in a row, and an even load.
    """

    HARD = 20  # A broken rule outweighs all that a move could gain by breaking it.
    LONGEST_RUN = 5
    move_weights = {"change": 2, "swap": 5, "swap_run": 3}

    def __init__(self, names, days, cover, wishes):
        self.names = names  # Compiled code never reads this, so it may be anything.
        self.nurses, self.days = len(names), days
        self.cover = np.array([0, *cover])
        self.fair_load = self.cover.sum() * days / self.nurses
        self.wants_off = np.zeros((self.nurses, days), dtype=bool)
        for name, wished in wishes.items():
            self.wants_off[names.index(name), wished] = True

    def initial_state(self, rng):
        return rng.integers(4, size=(self.nurses, self.days))

    def energy(self, plan):
        rows = sum(self.row_cost(plan, nurse) for nurse in range(self.nurses))
        return rows + self.HARD * sum(self.missing(plan, day) for day in range(self.days))

    def is_feasible(self, plan):
        gaps = sum(self.missing(plan, day) for day in range(self.days))
        return gaps + sum(self.short_rests(plan, nurse) for nurse in range(self.nurses)) == 0

    def missing(self, plan, day):
        total = 0
        for shift in (EARLY, LATE, NIGHT):
            present = 0
            for nurse in range(self.nurses):
                present += int(plan[nurse, day] == shift)
            total += max(0, self.cover[shift] - present)
        return total

    def short_rests(self, plan, nurse):
        total = 0
        for day in range(1, self.days):
            total += int(plan[nurse, day - 1] == NIGHT and OFF < plan[nurse, day] < NIGHT)
        return total

    def row_cost(self, plan, nurse):
        cost = load = run = 0
        for day in range(self.days):
            works = plan[nurse, day] != OFF
            run = run + 1 if works else 0
            load += int(works)
            cost += 3 * int(works and self.wants_off[nurse, day]) + int(run > self.LONGEST_RUN)
        return cost + abs(load - self.fair_load) + self.HARD * self.short_rests(plan, nurse)

    # Give one nurse any shift on one day. `delta` may edit the state if it puts it back.

    def propose_change(self, plan, rng):
        return rng.integers(self.nurses), rng.integers(self.days), rng.integers(4)

    def apply_change(self, plan, move):
        nurse, day, shift = move
        plan[nurse, day] = shift

    def delta_change(self, plan, move):
        nurse, day, shift = move
        before = self.row_cost(plan, nurse) + self.HARD * self.missing(plan, day)
        old, plan[nurse, day] = plan[nurse, day], shift
        after = self.row_cost(plan, nurse) + self.HARD * self.missing(plan, day)
        plan[nurse, day] = old
        return after - before

    # Two nurses trade one day, or a run of days. Neither changes the cover.

    def propose_swap(self, plan, rng):
        day = rng.integers(self.days)
        return rng.integers(self.nurses), rng.integers(self.nurses), day, day + 1

    def propose_swap_run(self, plan, rng):
        first = rng.integers(self.days)
        last = min(first + rng.integers(2, 6), self.days)
        return rng.integers(self.nurses), rng.integers(self.nurses), first, last

    def apply_swap(self, plan, move):
        a, b, first, last = move
        for day in range(first, last):
            plan[a, day], plan[b, day] = plan[b, day], plan[a, day]

    def delta_swap(self, plan, move):
        a, b, _, _ = move
        before = self.row_cost(plan, a) + self.row_cost(plan, b)
        self.apply_swap(plan, move)
        after = self.row_cost(plan, a) + self.row_cost(plan, b)
        self.apply_swap(plan, move)
        return after - before

    apply_swap_run, delta_swap_run = apply_swap, delta_swap

    def decode(self, plan):
        return {name: "".join(".ELN"[s] for s in plan[i]) for i, name in enumerate(self.names)}


problem = Roster(
    names=[f"nurse {letter}" for letter in "ABCDEFGH"],
    days=28,
    cover=(3, 2, 1),
    wishes={"nurse A": [5, 6], "nurse C": [5, 6, 7], "nurse D": [12, 13], "nurse G": [0, 27]},
)

if __name__ == "__main__":
    result = anneal.solve(problem, steps=3_000_000, seed=1)
    print(result)
    for name, shifts in result.solution.items():
        print(name, shifts)
    for move, rates in result.trace.acceptance_by_move.items():
        print(f"{move}: {rates[0]:.0%} accepted at first, {rates[-1]:.0%} at last")
