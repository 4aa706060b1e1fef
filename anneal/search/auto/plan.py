"""Decides, from what the coolings so far have reached, how the rest of a budget is spent."""

import math
import statistics
from typing import NamedTuple

#: A short pilot's least share of the budget, and the most that all pilots take.
PILOT, ALL_PILOTS = 0.01, 0.1
#: The pilots' lengths. The short ones show how far coolings scatter, the last what length gains.
_PILOTS = (1, 1, 1, 4)
#: The share of the trial cooling that settles whether length still pays, and of each leg after it.
TRIAL = 0.19
#: The last pilot or the trial may gain so many times the temperature. Then a cooling leaves so many
#: defects that luck evens out, and length pays.
MANY_DEFECTS = 50.0, 25.0
#: It also pays if the trial gains so many times the scatter of the short pilots, or two trials so
#: many times the difference between them.
GAIN, SECOND_GAIN = 0.7, 1.5
#: With fewer sweeps in the budget, length always pays. With the second, many replicas can be fed.
FEWEST_SWEEPS, SWEEPS_FOR_MANY = 3000, 300_000
#: A run with no budget stops when so many doublings in a row have ended at the best energy, or
#: so many have not improved on it.
CONFIRMATIONS, PATIENCE = 2, 4
#: Among real numbers, a gain counts if it is this share of all that was gained since the first leg.
_RESOLUTION = 1e-3
_WORSE, _LEVEL, _BETTER = range(3)

#: As `Best.rank`.
Rank = tuple[bool, float, float]


class Leg(NamedTuple):
    """A part of the run: one cooling, or a ladder, and the descent after it."""

    #: As in `CoolingRecord`.
    method: str
    share: float


class Plan:
    """`shortest` is the least share of the budget in which a cooling says anything.

    `replicas` is the user's own number of them, if any. Several are as good as restarts already.
    """

    def __init__(self, shortest: float, is_continuous: bool, replicas: int | None) -> None:
        self._pilot, self._is_continuous = max(PILOT, shortest), is_continuous
        self._may_split, self._may_multiply = (replicas or 1) == 1, replicas is None
        #: For each leg so far: its method, the energy of each of its coolings (inf if not
        #: feasible), and whether it did better than all before it, as well, or worse.
        self._legs: list[tuple[str, list[float], int]] = []
        self._temperature = math.inf
        #: The best so far, and the first that was as little broken.
        self._best = self._first = (True, math.inf, math.inf)

    def record(self, method: str, ranks: list[Rank], temperature: float) -> None:
        """A leg has ended, with these ranks of its coolings' best states, around a temperature."""
        self._temperature = temperature
        best, standing = min(ranks), self._standing(min(ranks))
        self._first = best if best[:2] < self._best[:2] else self._first
        self._best = min(self._best, best)
        energies = [math.inf if is_broken else energy for is_broken, _, energy in ranks]
        self._legs.append((method, energies, standing))

    def _standing(self, rank: Rank) -> int:
        gain, resolution = self._best[2] - rank[2], 1e-14 * abs(rank[2])
        if self._is_continuous:
            resolution = max(resolution, _RESOLUTION * (self._first[2] - self._best[2]))
        if rank[:2] == self._best[:2] and abs(gain) <= resolution:
            return _LEVEL
        return _BETTER if rank < self._best else _WORSE

    def next_leg(self, progress: float, sweeps: float) -> Leg:
        """`sweeps` is the whole budget, over all replicas."""
        done, rest = len(self._legs), Leg("annealing", 1 - progress)
        if done < len(_PILOTS):
            share = self._pilot * _PILOTS[done]
            return Leg("pilot", share) if progress + share <= ALL_PILOTS else rest
        has_many = self._may_multiply and sweeps >= SWEEPS_FOR_MANY
        if not self._may_split or sweeps < FEWEST_SWEEPS or self._length_pays(has_many):
            return rest
        share = rest.share / max(1, round(rest.share / TRIAL))
        return Leg(self._next_method(has_many), share)

    def _length_pays(self, has_many: bool) -> bool:
        """Whether longer coolings have gained more than the best of several short ones would."""
        short = [energy for _, energies, _ in self._legs[: len(_PILOTS) - 1] for energy in energies]
        pilot, *trials = (statistics.median(leg[1]) for leg in self._legs[len(_PILOTS) - 1 :])
        if math.inf in (*short, pilot):
            return True
        scatter, best = statistics.stdev(short), min(*short, pilot)
        match trials:
            case []:
                return min(short) - pilot > MANY_DEFECTS[0] * self._temperature
            case [trial] if best - trial > MANY_DEFECTS[1] * self._temperature:
                return True
            case [trial]:
                return not has_many and best - trial > GAIN * scatter
            case [trial, ladder] if self._legs[-1][0] == "tempering":
                return trial < ladder and best - trial > GAIN * scatter
            case [one, other]:
                return best - max(one, other) > SECOND_GAIN * abs(one - other)
        return False

    def _next_method(self, has_many: bool) -> str:
        """A method goes on while it finds better states, and otherwise the next has its turn."""
        methods = ["tempering", "population"] * has_many + ["restarts", "reheating"]
        if len(self._legs) <= len(_PILOTS) + 1:
            return methods[0] if len(self._legs) > len(_PILOTS) else "restarts"
        method, _, standing = self._legs[-1]
        if standing == _BETTER or method not in methods:
            return method
        return methods[(methods.index(method) + 1) % len(methods)]

    @property
    def has_converged(self) -> bool:
        return False


class OpenPlan(Plan):
    """For a run with no budget. Coolings double until that stops paying, or the cap is reached.

    It spends the share `least` of the cap, or a quarter of that if the coolings agree.
    """

    def __init__(self, shortest: float, is_continuous: bool, least: float) -> None:
        super().__init__(shortest, is_continuous, 1)
        self._pilot, self._least, self._spent = max(shortest, PILOT * least), least, 0.0

    def next_leg(self, progress: float, sweeps: float) -> Leg:
        is_pilot = len(self._legs) < len(_PILOTS) - 1
        share = self._pilot if is_pilot else progress
        if progress + 2.5 * share > 1:  # Too little would be left for a longer one.
            is_pilot, share = False, 1 - progress
        self._spent = progress + share
        return Leg("pilot" if is_pilot else "annealing", share)

    @property
    def has_converged(self) -> bool:
        standings = [standing for method, _, standing in self._legs if method != "pilot"]
        # A few ties after many gains may be a plateau, such as the last violations in a count.
        ties = max(CONFIRMATIONS, len(standings) // 2)
        is_confirmed = not self._best[0] and standings[-ties:] == [_LEVEL] * ties
        is_stalled = len(standings) >= PATIENCE and _BETTER not in standings[-PATIENCE:]
        least = self._least / 4 if is_confirmed else self._least
        return (is_confirmed or is_stalled) and self._spent >= least
