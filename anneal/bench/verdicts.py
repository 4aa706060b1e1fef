"""Paired tests between schedules, and the sentences that they support."""

import collections
import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from anneal.bench.cells import Cell
from anneal.bench.design import Budget
from anneal.printing import fits_stdout
from anneal.statistics import PairedTest, holm, paired_test
from anneal.statistics.comparisons import ALPHA, paired_differences


@fits_stdout
class Contest(NamedTuple):
    """Two schedules on one problem or, where `problem` is None, across them all.

    On a problem, the test's difference is how much worse the first did, in the objective's units.
    Across problems, it is a seed's losses less its wins.
    """

    problem: str | None
    budget: Budget
    first: str
    second: str
    test: PairedTest
    #: After Holm's correction for every contest in the comparison.
    p: float = 1.0

    @property
    def winner(self) -> str | None:
        if self.p > ALPHA:
            return None
        return self.first if self.test.effect > 0 else self.second

    @property
    def loser(self) -> str | None:
        return self.winner and (self.second if self.winner == self.first else self.first)

    @property
    def pairs(self) -> int:
        return self.test.wins + self.test.ties + self.test.losses


@fits_stdout
class Verdict(NamedTuple):
    #: None for the verdict across problems.
    problem: str | None
    budget: Budget
    #: The schedule that was shown to beat every other, if there is one.
    winner: str | None
    sentence: str

    def __str__(self) -> str:
        return self.sentence


def hold_contests(groups: dict[tuple[str, Budget], list[Cell]]) -> list[Contest]:
    """Test each pair of schedules in each group of cells, then across the problems."""
    contests = []
    # Problems share their seeds, so the seed is the independent unit across them too.
    tallies: dict[tuple[Budget, str, str], list[dict[int, float]]] = collections.defaultdict(list)
    for (problem, budget), cells in groups.items():
        for one, other in itertools.combinations(cells, 2):
            if runs := sorted(one.scores.keys() & other.scores.keys()):
                scores = [[cell.scores[run] for run in runs] for cell in (one, other)]
                pair = (budget, one.schedule, other.schedule)
                contests.append(Contest(problem, *pair, paired_test(*scores)))
                signs = np.sign(paired_differences(*scores))
                tallies[pair].append(dict(zip(runs, signs, strict=True)))
    problems = {problem for problem, _ in groups}
    for pair, by_problem in tallies.items():
        runs = sorted(set.intersection(*map(set, by_problem)))
        if len(by_problem) == len(problems) > 1 and runs:
            net = [sum(signs[run] for signs in by_problem) for run in runs]
            contests.append(Contest(None, *pair, paired_test(net, np.zeros(len(net)))))
    corrected = holm([contest.test.p for contest in contests])
    return [c._replace(p=float(p)) for c, p in zip(contests, corrected, strict=True)]


def judge(problem: str | None, budget: Budget, cells: list[Cell], every: list[Contest]) -> Verdict:
    """Say what was shown about these cells. `every` holds all of the comparison's contests."""
    contests = [c for c in every if (c.problem, c.budget) == (problem, budget)]
    # One that was not run on every problem is in no contest.
    schedules = list(dict.fromkeys(name for c in contests for name in (c.first, c.second)))
    winner, finding = _finding(schedules, contests, len(every))
    if problem is None:
        finding += _exceptions(winner, [c for c in every if c.budget == budget and c.problem])
    failed = collections.Counter(r.schedule for cell in cells for r in cell.records if r.error)
    if failed:
        counts = _listed(f"{count:,} of {name}" for name, count in failed.items())
        finding += f"; failed runs count as the worst ({counts})"
    if problem and any(cell.beats_best_known for cell in cells):
        finding += "; some runs beat the best known value, so check that value and its sign"
    where = "Across these problems" if problem is None else f"On {problem}"
    return Verdict(problem, budget, winner, f"{where} at {budget}, {finding}.")


def _finding(schedules: list[str], contests: list[Contest], family: int) -> tuple[str | None, str]:
    if not contests:
        return None, "no difference shown, since no two schedules have runs to compare"
    if not any(contest.winner for contest in contests):
        pairs = max(contest.pairs for contest in contests)
        finding = f"no difference shown between {_listed(schedules)} in {pairs:,} paired run"
        finding += "s" * (pairs > 1)
        # Even a clean sweep of n pairs has p = 2 / 2ⁿ.
        needed = int(np.ceil(np.log2(2 * family / ALPHA)))
        return None, finding + (f" (it takes {needed} to show any)" if pairs < needed else "")
    leader = max(schedules, key=lambda name: _standing(name, contests))
    beaten = [c.loser for c in contests if c.winner == leader]
    if len(beaten) == len(schedules) - 1:
        closest = max((c for c in contests if c.winner == leader), key=lambda c: c.p)
        evidence = f"p = {closest.p:.2g}, effect {abs(closest.test.effect):.2f}"
        if len(beaten) == 1:
            return leader, f"{leader} beats {closest.loser} ({evidence})"
        return leader, f"{leader} beats every other schedule (against {closest.loser}, {evidence})"
    finding = f"{leader} beats {_listed(beaten)}"
    if above := [c.winner for c in contests if c.loser == leader]:
        finding += f" but loses to {_listed(above)}"
    if level := [name for name in schedules if name not in (leader, *beaten, *above)]:
        finding += f"; no difference shown between {leader} and {_listed(level, 'or')}"
    return None, finding


def _standing(name: str, contests: list[Contest]) -> tuple[int, float]:
    wins = sum(c.winner == name for c in contests)
    effect = sum(c.test.effect * ((c.first == name) - (c.second == name)) for c in contests)
    return wins, effect


def _exceptions(winner: str | None, contests: Sequence[Contest]) -> str:
    """An overall result must not hide that single problems went the other way."""
    if winner:
        lost_on = dict.fromkeys(c.problem for c in contests if c.loser == winner)
        return f", though it is beaten on {_listed(lost_on)}" if lost_on else ""
    outcomes = {(c.winner, c.loser) for c in contests if c.winner}
    disagree = any((loser, winner) in outcomes for winner, loser in outcomes)
    return "; the order depends on the problem" if disagree else ""


def _listed(names: Iterable[str | None], word: str = "and") -> str:
    *most, last = map(str, names)
    return f"{', '.join(most)} {word} {last}" if most else last
