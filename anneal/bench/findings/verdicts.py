"""Paired tests between contestants, and the sentences that they support."""

import collections
import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from anneal.bench.findings.cells import Cell
from anneal.bench.findings.wording import counted, listed, p_value, roughly
from anneal.bench.racing.design import Budget
from anneal.bench.racing.runs import Record
from anneal.printing import fits_stdout
from anneal.statistics import PairedTest, holm, paired_test
from anneal.statistics.comparisons import ALPHA, paired_differences

_MOST_UPSETS = 3
#: A problem, or None for all of them, and a budget. Tests are corrected within each.
Question = tuple[str | None, Budget]


@fits_stdout
class Contest(NamedTuple):
    """Two contestants on one problem or, where `problem` is None, across them all.

    On a problem, the test's difference is how much worse the first did, in the objective's units.
    Across problems, it is a seed's losses less its wins.
    """

    problem: str | None
    budget: Budget
    first: str
    second: str
    test: PairedTest
    #: After Holm's correction for the contests on the same problem at the same budget.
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
    #: The contestant that was shown to beat every other, if there is one.
    winner: str | None
    sentence: str

    def __str__(self) -> str:
        return self.sentence


def hold_contests(groups: dict[tuple[str, Budget], list[Cell]]) -> dict[Question, list[Contest]]:
    """Test each pair of contestants in each group of cells, then across the problems."""
    held: dict[Question, list[Contest]] = {question: [] for question in groups}
    # Problems share their seeds, so the seed is the independent unit across them too.
    tallies: dict[tuple[Budget, str, str], list[dict[int, float]]] = collections.defaultdict(list)
    for (problem, budget), cells in groups.items():
        for one, other in itertools.combinations(cells, 2):
            if runs := sorted(one.scores.keys() & other.scores.keys()):
                scores = [[cell.scores[run] for run in runs] for cell in (one, other)]
                pair = (budget, one.schedule, other.schedule)
                held[problem, budget].append(Contest(problem, *pair, paired_test(*scores)))
                signs = np.sign(paired_differences(*scores))
                tallies[pair].append(dict(zip(runs, signs, strict=True)))
    if len(problems := {problem for problem, _ in groups}) > 1:
        held |= {(None, budget): [] for budget in sorted({budget for _, budget in groups})}
        for pair, by_problem in tallies.items():
            runs = sorted(set.intersection(*map(set, by_problem)))
            if len(by_problem) == len(problems) and runs:
                net = [sum(signs[run] for signs in by_problem) for run in runs]
                test = paired_test(net, np.zeros(len(net)))
                held[None, pair[0]].append(Contest(None, *pair, test))
    return {question: _corrected(contests) for question, contests in held.items()}


def _corrected(family: Sequence[Contest]) -> list[Contest]:
    corrected = holm([contest.test.p for contest in family])
    return [c._replace(p=float(p)) for c, p in zip(family, corrected, strict=True)]


def judge(question: Question, cells: list[Cell], held: dict[Question, list[Contest]]) -> Verdict:
    """Say what was shown about a question's cells."""
    problem, budget = question
    winner, finding = _finding(held[question])
    if len(names := {cell.schedule for cell in cells}) == 1:
        finding = f"only {names.pop()} ran, so no difference is shown"
    if problem is None:
        single = (c for (name, at), each in held.items() if name and at == budget for c in each)
        finding += _exceptions(winner, _corrected(list(single)))
    records = [record for cell in cells for record in cell.records]
    if failed := collections.Counter(record.schedule for record in records if record.error):
        counts = listed(f"{count:,} of {name}" for name, count in failed.items())
        finding += f"; failed runs count as the worst ({counts})"
    if late := overruns(records):
        finding += f"; {late}"
    if beaten := dict.fromkeys(cell.problem for cell in cells if cell.beats_best_known):
        which = "" if problem else f" of {listed(beaten)}"
        finding += f"; some runs beat the best known value{which}, so check that value and its sign"
    where = "Across these problems" if problem is None else f"On {problem}"
    return Verdict(problem, budget, winner, f"{where} at {budget}, {finding}.")


def conclude(verdicts: Sequence[Verdict], held: dict[Question, list[Contest]]) -> Verdict:
    """Return the main verdict, with what those at other budgets add to it."""
    widest = [verdict for verdict in verdicts if verdict.problem == verdicts[-1].problem]
    # In a folder that was extended, the largest budget may lack some contestants.
    verdict = max(reversed(widest), key=lambda v: len(held[v.problem, v.budget]))
    contests = held[verdict.problem, verdict.budget]
    others = _corrected([c for v in widest if v != verdict for c in held[v.problem, v.budget]])
    if any(contest.winner for contest in contests):
        others = [c for c in others if c.loser == _leader(contests)]
    budgets: dict[tuple[str | None, str | None], list[Budget]] = collections.defaultdict(list)
    for contest in filter(lambda contest: contest.winner, others):
        budgets[contest.winner, contest.loser].append(contest.budget)
    if not budgets:
        return verdict
    upsets = (
        f"{winner} beats {loser} at {listed(f'{b.amount:,.12g}' for b in at)} {at[0].unit}"
        for (winner, loser), at in budgets.items()
    )
    text = "; ".join(itertools.islice(upsets, _MOST_UPSETS)) + "; and more" * (
        len(budgets) > _MOST_UPSETS
    )
    return verdict._replace(sentence=f"{verdict} At other budgets, {text}.")


def overruns(records: Iterable[Record]) -> str:
    """Say who took longer than the time limit, if any did."""
    by_contestant = collections.defaultdict(list)
    for record in records:
        by_contestant[record.schedule].append(record)
    clauses = []
    for name, runs in by_contestant.items():
        if late := [run.seconds / run.budget.amount for run in runs if run.overran]:
            clauses.append(
                f"{name} overran its time in {len(late):,} of {counted(len(runs), 'run')} "
                f"(taking up to {roughly(max(late))} times as long)"
            )
    return listed(clauses) if clauses else ""


def _finding(contests: list[Contest]) -> tuple[str | None, str]:
    if not contests:
        return None, "no difference shown, since no two contestants have runs to compare"
    names = _contestants(contests)
    if not any(contest.winner for contest in contests):
        pairs = max(contest.pairs for contest in contests)
        finding = f"no difference shown between {listed(names)} in {counted(pairs, 'paired run')}"
        # Even a clean sweep of n pairs has p = 2 / 2ⁿ.
        needed = int(np.ceil(np.log2(2 * len(contests) / ALPHA)))
        return None, finding + (f" (it takes {needed} to show any)" if pairs < needed else "")
    leader = _leader(contests)
    beaten = [c.loser for c in contests if c.winner == leader]
    if len(beaten) == len(names) - 1:
        closest = max((c for c in contests if c.winner == leader), key=lambda c: c.p)
        evidence = f"{p_value(closest.p, named=True)}, effect {abs(closest.test.effect):.2f}"
        if len(beaten) == 1:
            return leader, f"{leader} beats {closest.loser} ({evidence})"
        return leader, f"{leader} beats all others (against {closest.loser}, {evidence})"
    finding = f"{leader} beats {listed(beaten)}"
    if above := [c.winner for c in contests if c.loser == leader]:
        finding += f" but loses to {listed(above)}"
    if level := [name for name in names if name not in (leader, *beaten, *above)]:
        finding += f"; no difference shown between {leader} and {listed(level, 'or')}"
    return None, finding


def _contestants(contests: list[Contest]) -> list[str]:
    """One that was not run on every problem is in no contest across them."""
    return list(dict.fromkeys(name for c in contests for name in (c.first, c.second)))


def _leader(contests: list[Contest]) -> str:
    return max(_contestants(contests), key=lambda name: _standing(name, contests))


def _standing(name: str, contests: list[Contest]) -> tuple[int, float]:
    wins = sum(c.winner == name for c in contests)
    effect = sum(c.test.effect * ((c.first == name) - (c.second == name)) for c in contests)
    return wins, effect


def _exceptions(winner: str | None, contests: Sequence[Contest]) -> str:
    """An overall result must not hide that single problems went the other way."""
    if winner:
        lost_on = dict.fromkeys(c.problem for c in contests if c.loser == winner)
        return f", though it is beaten on {listed(lost_on)}" if lost_on else ""
    outcomes = {(c.winner, c.loser) for c in contests if c.winner}
    disagree = any((loser, winner) in outcomes for winner, loser in outcomes)
    return "; the order depends on the problem" if disagree else ""
