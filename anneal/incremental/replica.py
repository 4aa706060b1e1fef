"""One replica: its state, its ledger and its best state, and the loop that moves it."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, ClassVar

import numpy as np

from anneal.incremental import tuning
from anneal.incremental.ledger import COST, FORBIDDEN, VIOLATION, Ledger
from anneal.incremental.moves.base import Mover
from anneal.incremental.penalties import Penalties
from anneal.incremental.touched import WHOLE
from anneal.incremental.trail import MOST_MOVES
from anneal.native import Rng
from anneal.native.objects import MemoryImage, NativeObject, export_objects, restore_objects
from anneal.native.sums import observe

#: Any hotter, and a move into a forbidden state might be allowed.
_HOTTEST = 2.0**400
_MENU_LENGTH = 2048


class Replica(NativeObject):
    """It searches: its energy holds penalties, whose weights change as it goes.

    A step is the pricing of one candidate. A move that tries many runs up a debt of steps, during
    which nothing happens, so that all steps take about as long.
    """

    saved: ClassVar[tuple[str, ...]] = (
        *("proposed", "accepted", "moments", "climbed", "best_cost", "best_violation"),
        *("cost", "violation", "_debt", "_until_tuning", "_tuning_interval"),
        *("travel", "effective", "steps", "_shares"),
    )

    def __init__(self, moves: Mover, ledger: Ledger, penalties: Penalties, sweep: int) -> None:
        self.moves, self.ledger, self.trail, self.penalties = moves, ledger, ledger.trail, penalties
        self.move_names, codes, shares, is_fitted = zip(*moves.menu(), strict=True)
        self._codes, self._shares, self._menu = np.array(codes), np.array(shares), _menu(shares)
        #: A move of fitted width climbs as often at any temperature, so its climbs aren't counted.
        self.is_fitted = np.array(is_fitted)
        self.proposed, self.accepted, self.climbed = np.zeros((3, len(codes)), np.int64)
        #: By kind: the sum of |change| over the moves that had an effect, how many those were, and
        #: the steps that all its proposals took.
        self.travel = np.zeros(len(codes))
        self.effective, self.steps = np.zeros((2, len(codes)), np.int64)
        self.moments = np.zeros(4)
        #: A violation of 0 means that it is feasible.
        self.cost = self.violation = self.best_cost = self.best_violation = math.inf
        # A fitting looks at every weight, which must not take longer than the steps between two.
        weights = len(ledger.amounts) - int(ledger.first[ledger.first_constraint])
        self._until_tuning = max(weights // 2, tuning.FEWEST_TUNING_STEPS)
        self._tuning_interval = float(self._until_tuning)
        self._longest_interval = max(tuning.TUNING_SWEEPS * sweep, self._until_tuning)
        self._debt = 0
        #: The state is the best, and is copied only when the chain leaves it.
        self._is_best = self._is_loaded = False
        #: Whether a proposal has been refused for its infinite cost.
        self.met_forbidden = False
        #: Where machine code finds it.
        self.image: MemoryImage | None = None

    def load(self, state: Any) -> None:
        """Take a state, which the next walk prices before its first step."""
        self.moves.load(state)
        self.ledger.forget()
        self._is_loaded = True

    def reset_counts(self) -> None:
        self.proposed[:] = self.accepted[:] = self.moments[:] = self.climbed[:] = 0
        self.travel[:] = self.effective[:] = self.steps[:] = 0

    def propose_with(self, shares: Sequence[float]) -> None:
        self._shares[:], self._menu[:] = shares, _menu(shares)

    def export(self) -> dict[str, Any]:
        states = [self.moves.state(), self.moves.best_state()]
        return {"states": states, "values": export_objects(self)}

    def restore(self, data: dict[str, Any]) -> None:
        state, best = data["states"]
        self.moves.load(best)
        self.moves.save_best()
        self.moves.load(state)
        restore_objects(self, data["values"])
        self.propose_with(self._shares.tolist())

    def adapt(self) -> None:
        """A stage has ended."""

    def walk(self, rng: Rng, temperature: float, steps: int, stop_at: float) -> int:
        self.rewind()  # An exception may have cut a move short.
        if self._is_loaded:
            self._is_loaded = False
            self.ledger.recount()
            self.commit()
        made, temperature = 0, min(temperature, _HOTTEST)
        while made < steps and not (self.best_violation == 0 and self.best_cost <= stop_at):
            paid = min(self._debt, steps - made)
            if not paid:  # A new best counts from a move's first step, however a run is sliced.
                self._debt, paid = self.step(rng, temperature), 1
                observe(self.moments, self.cost)
            self._debt -= paid
            made += paid
        if self._is_best:
            self._is_best = False
            self.moves.save_best()
        return made

    def step(self, rng: Rng, temperature: float) -> int:
        return self.search(rng, temperature)

    def search(self, rng: Rng, temperature: float) -> int:
        """Try a move, and return the steps that it took."""
        before = self.ledger.pricings
        if self.attempt(rng, temperature):
            self.commit()
        steps = max(1, self.ledger.pricings - before)
        self._until_tuning -= steps
        if self._until_tuning <= 0:
            longer = self._tuning_interval * (1 + tuning.TUNING_SHARE)
            self._tuning_interval = min(longer, self._longest_interval)
            self._until_tuning = int(self._tuning_interval)
            self.penalties.reweigh(self.best_violation)
            self.moves.tune()
        return steps

    def attempt(self, rng: Rng, temperature: float) -> bool:
        """Propose a move, and keep it if the Metropolis rule accepts."""
        ledger, mark, kind = self.ledger, self.trail.size, self._menu[rng.integers(_MENU_LENGTH)]
        before = ledger.pricings
        # Drawn first, so that pricing can stop as soon as the answer is no.
        allowance = -temperature * math.log(1.0 - rng.random())
        posted = change = self.moves.propose(self._codes[kind], rng, allowance, temperature)
        if posted < math.inf:
            ledger.touched.add(WHOLE, 0)
            change += ledger.price(allowance - posted)
        is_accepted = change <= allowance
        self.proposed[kind] += 1
        if is_accepted:
            ledger.post()
            self.accepted[kind] += 1
            self.climbed[kind] += change > 1e-9 * temperature and not self.is_fitted[kind]
            if 1e-9 * temperature < abs(change) < _HOTTEST:  # Any larger, and it was forbidden.
                self.travel[kind] += abs(change)
                self.effective[kind] += 1
        else:
            self.met_forbidden |= FORBIDDEN / 2 < change < math.inf
            self.trail.undo(mark)
            ledger.touched.clear()
        self.moves.conclude(self._codes[kind], is_accepted)
        self.steps[kind] += max(1, ledger.pricings - before)
        return is_accepted

    def commit(self) -> None:
        """Make all writes final, and see whether the state is a new best."""
        cost, violation = self.ledger.total(COST), 0.0
        if self.ledger.broken_count[0]:
            violation = max(self.ledger.total(VIOLATION), 1e-300)
        if cost > FORBIDDEN / 2:
            cost, violation = math.inf, violation + FORBIDDEN
        is_level = violation == self.best_violation
        if violation < self.best_violation or (is_level and cost < self.best_cost):
            self._is_best, self.best_cost, self.best_violation = True, cost, violation
        elif self._is_best:
            self._is_best = False
            self.trail.look_back(0)
            self.moves.save_best()
            self.trail.look_ahead()
        self.cost, self.violation, self.trail.size = cost, violation, 0
        self.moves.commit()

    def rewind(self) -> None:
        self.trail.undo(0)
        self.ledger.touched.clear()
        self.moves.rewind()


class SamplingReplica(Replica):
    """A Markov chain on the feasible states, with the Boltzmann distribution of their costs.

    A step is an excursion: moves under fixed penalties, until the state is feasible again. One that
    goes on too long is taken back whole. Both keep detailed balance, since an excursion run
    backwards is one of the same length.
    """

    saved = (*Replica.saved, "detours", "_excursions")

    def __init__(self, moves: Mover, ledger: Ledger, penalties: Penalties, sweep: int) -> None:
        super().__init__(moves, ledger, penalties, sweep)
        self._most_attempts = max(200, 10 * sweep)
        #: For each rule, about how many attempts were made from states that break it.
        self.detours = np.zeros(len(ledger.typical))
        self._excursions = 0

    def adapt(self) -> None:
        self.moves.tune()
        if self._excursions:
            self.penalties.fit(self.detours / self._excursions)
        self.detours[:] = self._excursions = 0

    def step(self, rng: Rng, temperature: float) -> int:
        self.make_excursion(rng, temperature)
        return 1

    def make_excursion(self, rng: Rng, temperature: float) -> None:
        ledger, moves = self.ledger, 0
        if not self.penalties.is_enforced:
            if self.attempt(rng, temperature):
                self.settle(rng)
            return
        # The hotter it is, the more a penalty must weigh to bring the chain back.
        ledger.severity = 1.0 + temperature / self.penalties.cost_step
        if self.violation:  # It has yet to find its first feasible state.
            self.search(rng, temperature)
            return
        self._excursions += 1
        for attempt in range(self._most_attempts):
            moves += self.attempt(rng, temperature)
            if not ledger.broken_count[0]:
                if moves:
                    self.settle(rng)
                return
            self.detours[ledger.rule_of[ledger.broken[attempt % ledger.broken_count[0]]]] += 1
            if moves == MOST_MOVES:
                break
        self.rewind()

    def settle(self, rng: Rng) -> None:
        """An excursion has come to its end."""
        self.commit()


def _menu(shares: Sequence[float]) -> np.ndarray:
    """Return a table in which each kind has its share of the entries, and at least one."""
    spare = _MENU_LENGTH - len(shares)
    ends = [round(total * spare) + kind for kind, total in enumerate(accumulate(shares), 1)]
    return np.arange(len(shares)).repeat([end - begin for begin, end in pairwise([0, *ends])])
