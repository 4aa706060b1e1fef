"""The order of the contestants, by the paired runs that they won."""

import collections
from collections.abc import Sequence
from typing import NamedTuple

from anneal.bench.findings.verdicts import Contest, Verdict
from anneal.printing import fits_stdout


@fits_stdout
class Standing(NamedTuple):
    """A contestant's place in a ranking."""

    contestant: str
    #: The share of its paired runs that it won, against all others. A tie counts as half.
    won: float
    #: Those that it was shown to beat.
    beats: list[str]


def rank(verdict: Verdict, contests: Sequence[Contest]) -> list[Standing]:
    """Return the standings in a verdict's question, with the best first."""
    at_budget = [c for c in contests if c.budget == verdict.budget]
    tested = [c for c in at_budget if c.problem == verdict.problem]
    pairs = {(c.first, c.second) for c in tested}
    won: dict[str, float] = collections.defaultdict(float)
    played: dict[str, int] = collections.defaultdict(int)
    for c in at_budget:
        if c.problem is not None and (c.first, c.second) in pairs:
            for name, wins in ((c.first, c.test.wins), (c.second, c.test.losses)):
                won[name] += wins + c.test.ties / 2
                played[name] += c.pairs
    standings = [
        Standing(name, won[name] / played[name], [str(c.loser) for c in tested if c.winner == name])
        for name in played
    ]
    return sorted(standings, key=lambda each: (each.contestant != verdict.winner, -each.won))
