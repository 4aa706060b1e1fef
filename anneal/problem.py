"""The contract between a problem and everything that runs it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, cast

from anneal.errors import ProblemError
from anneal.rules import Rulebook, rules_of, space_of

if TYPE_CHECKING:
    import typing_extensions

    from anneal.kernels import Kernel
    from anneal.native import Rng
    from anneal.search import Strategy

    # The default lets a type checker take a bare `Problem`, and needs Python 3.13 to run.
    State = typing_extensions.TypeVar("State", default=Any)
    ProblemT = typing_extensions.TypeVar("ProblemT", bound="Problem", default=Any)
else:
    State, ProblemT = TypeVar("State"), TypeVar("ProblemT")

Purpose = Literal["solve", "sample"]


class Problem(Generic[State]):
    """A state, a way to change it, and an energy to lower.

    Set `self.space` to one of `anneal.spaces`, which supplies the state and its moves, and mark
    methods with `@anneal.cost` and `@anneal.constraint`, which supply the energy. Each is of use
    without the other.

    In place of rules, write `energy`. In place of a space, write `initial_state` and a move in one
    of three forms:

    - `neighbour(state, rng)` returns a new state and leaves its argument alone.
    - `propose(state, rng)` returns a move, and `apply(state, move)` makes it in place. The
      optional `delta(state, move)` returns the change in energy, which saves a copy and a recount.
    - `move_weights = {"swap": 3, "shift": 1}` names several kinds of move, each with its own
      `propose_swap`, `apply_swap` and `delta_swap`.

    A move of `None` stays put. An energy of `+inf` forbids a state. For a type checker, subclass
    `Problem[list[int]]`, or whatever the type of a state is.

    These take effect when a subclass defines them:

    - `log_proposal_ratio(state, move)`: ln q(y→x) − ln q(x→y), if proposals are not symmetric.
    - `is_feasible(state)`: the best state is then the best feasible one.
    - `lower_bound`, a number or a method: a run that meets it stops.
    - `tune(temperature, acceptance)`: called between stages, on the run's own copy of the problem.
    - `sweep_size`: the steps that touch each part of a state once. By default, the state's length.
    - `log_state_count`: ln of the number of states, which fixes the constant in ln Z.
    - `weighted_sweep(states, energies, tables, draws)`: tuned steps for `density_of_states`.
    - `plot(state, ax)`: draws a state on Matplotlib axes.
    - `state_to_data(state)` and `state_from_data(data)`: for a checkpoint of an unusual state.
    - `identity()`: the numbers and arrays by which a checkpoint knows its problem again.
    - `solve_series(series)`: solves other problems in turn, if `is_series`. See `Series`.
    """

    #: The energy is nothing but the penalty, so the lowest state is feasible if any is, and a
    #: search need not ask `is_feasible` as it goes.
    energy_is_penalty: bool = False

    #: `solve` hands its budget to `solve_series` instead of running a kernel on this problem.
    is_series: bool = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # For `native`. No other class is marked, since old checkpoints know it by its members.
        if rules_of(cls) or hasattr(cls, "__has_rules__"):
            cls.__has_rules__ = bool(rules_of(cls))  # type: ignore[attr-defined]
        # Not a method of every problem, since to have it is to say that there are constraints.
        if rules_of(cls) and not hasattr(cls, "is_feasible"):
            cls.is_feasible = meets_constraints  # type: ignore[attr-defined]

    def initial_state(self, rng: Rng) -> State:
        """Return a state to start from, drawing any random numbers from `rng`.

        Beside a space, it may return a solution instead.
        """
        if (space := space_of(self)) is None:
            raise ProblemError(
                f"{type(self).__name__} needs a method initial_state(self, rng), or one of "
                "anneal.spaces as self.space"
            )
        return space.random_state(rng)

    def energy(self, state: State) -> float:
        """Return the energy of a state. Lower is better. With rules, it is the sum of the costs."""
        if not (rulebook := Rulebook(self)).rules:
            raise ProblemError(
                f"{type(self).__name__} needs a method energy(self, state), or methods that are "
                "marked with @anneal.cost or @anneal.constraint"
            )
        return rulebook.energy(state)

    def neighbour_in_space(self, state: State, rng: Rng) -> State | None:
        """The move of a problem with a space, which is as likely as its reverse."""
        return cast(Any, space_of(self)).neighbour(state, rng)

    def decode(self, state: State) -> Any:
        """Return the state in the user's own labels, which becomes `result.solution`."""
        return state if (space := space_of(self)) is None else space.decode(state)

    def validate_state(self, state: Any) -> State:
        """Return a start that the user gave as a state, or raise `InputError` with the reason."""
        return state if (space := space_of(self)) is None else space.validate(state)

    def tuned_kernels(self) -> Mapping[str, type[Kernel]]:
        """Return, by name, the kernels that this problem offers besides `"metropolis"`."""
        return {}

    def default_kernel(self, purpose: Purpose) -> str:
        """Return the name of the kernel that `solve` or `sample` uses unless told otherwise."""
        return "metropolis"

    def tuned_methods(self, kernel: str) -> Mapping[str, Strategy]:
        """Return, by name, this problem's own strategies for a kernel. The first is the default."""
        return {}


def meets_constraints(self: Problem[State], state: State) -> bool:
    """Return whether every constraint holds. It is the `is_feasible` of a class with rules."""
    return not Rulebook(self).excess(state)
