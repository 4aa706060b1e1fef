"""What `sample` returns."""

import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from anneal import statistics
from anneal.drivers.sample.coordinates import coordinates
from anneal.errors import InputError, look_up, warn
from anneal.frames import import_pandas
from anneal.kernels import Floats, describe_kernel
from anneal.printing import Outline, Summarized
from anneal.problem import Problem
from anneal.sampling import Readings, values_of
from anneal.search.ladder import TemperingReport
from anneal.statistics import Estimate

#: "energy", the name of an observable, a function of the state, or a chains x draws array.
Quantity = str | Callable[[Any], float] | Floats

_NO_DOUBTS = "Nothing shows that the chains have not mixed."
#: Below this share of accepted moves, wider ones would only be refused more often.
_RARELY_ACCEPTED = 0.1


@dataclass(frozen=True, repr=False, eq=False)
class Samples(Summarized):
    """Draws from exp(−E/T), and estimates from them."""

    problem: Problem
    temperature: float
    #: Chains x draws. Each is the energy of its state.
    energies: Floats
    #: Indexed [chain][draw], or None if they were not kept.
    states: list[list[Any]] | None
    #: By name, chains x draws.
    observables: Readings
    #: The same for a tuned kernel's `observables`, if it took the readings.
    kernel_observables: Readings
    #: The steps that each chain made before its draws, and makes for each draw.
    burn_in: int
    thin: int
    #: Of the proposals after the burn-in. With tempering, over all temperatures.
    acceptance: float
    kernel: str
    seed: int
    #: Whether the chains ran as machine code.
    compiled: bool
    #: What the problem's class has that the chains could not use, each with the reason.
    dropped: list[str]
    #: A signal or an exception ended the run, and these are the draws until then.
    interrupted: bool = False
    tempering: TemperingReport | None = None
    #: A sentence for each sign that the draws can't be trusted, and what to do about it.
    notes: list[str] = field(default_factory=list)

    def series(self, quantity: Quantity = "energy") -> Floats:
        """Return a quantity at each draw, as chains x draws."""
        if isinstance(quantity, str):
            named = {"energy": self.energies, **self.observables, **self.kernel_observables}
            return look_up("observable", quantity, named)
        if not callable(quantity):
            if np.shape(quantity) != self.energies.shape:
                raise InputError(
                    "a quantity is a name, a function of the state or an array of shape "
                    f"{self.energies.shape}, not {quantity!r:.80}"
                )
            return np.asarray(quantity)
        if self.states is None:
            raise InputError(
                "the states were not kept; pass the function to sample in observables, "
                "or leave keep_states=True"
            )
        return np.array([values_of(quantity, chain, "the function") for chain in self.states])

    def mean(self, quantity: Quantity = "energy") -> Estimate:
        """Return a quantity's mean with its error, and warn if it can't be trusted."""
        return self._vetted(statistics.mean(self.series(quantity)))

    def jackknife(self, function: Callable[..., float], *quantities: Quantity) -> Estimate:
        """Return a function of the quantities' means with its error, and warn as `mean` does."""
        return self._vetted(statistics.jackknife(function, *map(self.series, quantities)))

    def to_dataframe(self) -> Any:
        """Return a pandas `DataFrame` with a row for each chain and draw.

        Its columns are "chain", "draw", "energy", the observables, and the coordinates of a state
        that is a number or a few floats.
        """
        pandas, (chain, draw) = import_pandas(), np.indices(self.energies.shape)
        states = [state for each in self.states or () for state in each]
        places = {name.removeprefix("the "): list(x) for name, x in coordinates(states).items()}
        if places and all(isinstance(state, numbers.Integral) for state in states):
            places = {"state": states}  # As floats, large ones would be rounded.
        columns: dict[str, Any] = {"chain": chain, "draw": draw, "energy": self.energies}
        for name, series in {**self.observables, **self.kernel_observables}.items():
            while name in columns or name in places:
                name += " (observable)"
            columns[name] = series
        return pandas.DataFrame({name: np.ravel(x) for name, x in columns.items()} | places)

    def _vetted(self, estimate: Estimate) -> Estimate:
        if estimate.doubt:
            warn(self.advise({"this estimate": estimate}))
        return estimate

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """The mean of the energy, and of each observable that was finite throughout."""
        named = {"energy": self.energies, **self.observables}
        return {
            name: statistics.mean(series)
            for name, series in named.items()
            if np.isfinite(series).all()
        }

    def advise(self, doubted: Mapping[str, Estimate]) -> str:
        """Say what is wrong with the worst of these estimates, and what to do."""
        name = min(doubted, key=lambda name: doubted[name].ess)
        worst = doubted[name]
        chains, draws = self.energies.shape
        if worst.r_hat > 1.1 and worst.error < np.inf:
            ladder = "a higher hottest" if self.tempering else 'method="tempering"'
            remedy = f"They may be stuck apart: try {ladder}, wider moves or a far larger thin"
            if self.acceptance < _RARELY_ACCEPTED:
                remedy = (
                    f"Only {self.acceptance:.2%} of moves were accepted, so they may be stuck: try "
                    f"smaller moves, {ladder} or a far larger thin"
                )
        else:
            # R-hat needs about 50 effective draws in each half of a chain to come under its bound.
            wanted = max(statistics.ENOUGH_DRAWS, 100 * chains)
            factor = max(2, 2 * wanted / worst.ess)
            remedy = f"Try draws={int(float(f'{factor * draws:.2g}')):_}, or a larger thin"
        return f"For {name}, {worst.doubt}. {remedy}."

    def _outline(self) -> Outline:
        chains, draws = self.energies.shape
        rows = [(name, repr(estimate)) for name, estimate in self.estimates.items()]
        kernel = describe_kernel(self.kernel, self.compiled)
        rows += [
            ("draws", f"{chains} x {draws:,}" + " (interrupted)" * self.interrupted),
            ("steps", f"burn-in {self.burn_in:,}, thin {self.thin:,}"),
            ("run", f"{kernel}, {self.acceptance:.1%} accepted, seed {self.seed}"),
            *(("dropped", line) for line in self.dropped),
        ]
        if self.tempering:
            rows.append(("tempering", str(self.tempering)))
        title = f"Samples of {type(self.problem).__name__} at T = {self.temperature:.6g}"
        return Outline(title, rows, self.notes or [_NO_DOUBTS])
