"""`exact`: a problem's textbook chain at one temperature."""

from collections.abc import Iterable
from typing import Any, Generic

from anneal.drivers.exact.explorer import MAX_STATES, explore
from anneal.drivers.exact.table import ProposalTable
from anneal.errors import real_number
from anneal.kernels import Floats
from anneal.markov import MarkovChain
from anneal.printing import fits_stdout
from anneal.problem import Problem, State


@fits_stdout
class ExactChain(MarkovChain, Generic[State]):
    """A `MarkovChain` whose indices stand for `states`: those reached from the starts, no more."""

    def __init__(self, table: ProposalTable[State], temperature: float) -> None:
        super().__init__(table.steps(temperature))
        self.table, self.temperature = table, temperature
        self.states, self.energies, self.index = table.states, table.energies, table.index

    @property
    def boltzmann(self) -> Floats:
        """What π ought to be: exp(−E/T), normalised over `states`."""
        return self.table.boltzmann(self.temperature)

    def at(self, temperature: float) -> "ExactChain[State]":
        """Return the chain at another temperature, without exploring again."""
        return ExactChain(self.table, temperature)

    def __repr__(self) -> str:
        classes = len(self.closed_classes)
        reducible = f"; reducible, with {classes:,} closed classes" if classes > 1 else ""
        return (
            f"<ExactChain at T = {self.temperature:g}: pi covers only the {len(self):,} states "
            f"reached from {(self.table.start > 0).sum():,} starts{reducible}>"
        )


def exact(
    problem: Problem[State],
    temperature: float,
    *,
    starts: Iterable[Any] | None = None,
    max_states: int = MAX_STATES,
) -> ExactChain[State]:
    """Derive the transition matrix of the `"metropolis"` kernel from the problem's own code.

    The moves are run through every outcome of every draw, from every outcome of `initial_state` or
    from the states in `starts`. The result covers only the states that this reaches.

    With `@constraint` rules it covers only the feasible ones, and a proposal is a random walk from
    one to the next. The kernel's chain joins the same states and has the same π, but other rates.
    """
    temperature = real_number("temperature", temperature, 0, finite=False)
    return ExactChain(explore(problem, starts, max_states=max_states), temperature)
