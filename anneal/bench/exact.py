"""A schedule's chances on a small problem, from its exact chain and so with no sampling noise."""

from __future__ import annotations

import dataclasses
import math
from typing import TYPE_CHECKING, Any, NoReturn, cast

import numpy as np
from numpy.typing import NDArray

from anneal import contract
from anneal.bench.racing.contestants import named_schedules
from anneal.drivers.solve.timetable import Timetable
from anneal.errors import InputError, whole_number
from anneal.kernels import Floats, MetropolisKernel
from anneal.problem import Problem
from anneal.schedules import Schedule
from anneal.search.calibration import find_end_points
from anneal.search.settings import Settings
from anneal.search.thermostat import PastStage, Thermostat, given_ends, settle_ends
from anneal.statistics.comparisons import ROUNDING

if TYPE_CHECKING:
    from anneal.drivers.exact import ProposalTable

#: Multiplications for one schedule: a few minutes.
_MOST_WORK = 2e11
#: What a call costs besides its arithmetic, and how much faster a dense product multiplies.
_CALL_WORK, _DENSE_GAIN = 5000, 20


@dataclasses.dataclass(frozen=True, eq=False)
class Chances:
    """How a run of the textbook kernel, with one replica, turns out."""

    #: The probability that its final state is a ground state.
    ends_in_ground: float
    #: The probability that it ever visits one, which makes that its best state.
    visits_ground: float
    states: list[Any] = dataclasses.field(repr=False)
    #: The probability of ending in each of `states`.
    final: Floats = dataclasses.field(repr=False)
    #: With these as its `temperatures`, `solve` makes the runs that are described here.
    end_points: tuple[float, float] = dataclasses.field(repr=False)


def compare_exactly(
    problem: Problem,
    schedules: Any,
    *,
    steps: int,
    temperatures: tuple[float, float] | None = None,
    seed: int = 0,
) -> dict[str, Chances]:
    """Propagate the distribution of the start through each schedule, which must not be adaptive.

    A ground state is a feasible state of the lowest energy that the moves can reach. `seed` serves
    only to find the end points, if `temperatures` is left out.
    """
    from anneal.drivers.exact import explore  # It needs SciPy, which workers can do without.

    named, steps = named_schedules(schedules), whole_number("steps", steps, 1)
    if contract.defines(contract.require_problem(problem), "tune"):
        raise InputError(
            "a problem with `tune` changes its moves as it runs, so it has no one chain"
        )
    if contract.Description(problem).is_incremental:
        raise InputError(
            "a problem with a space or rules adapts its moves and its penalties as it runs, so it "
            "has no one chain; use anneal.compare"
        )
    table = explore(problem)
    ends = temperatures or find_end_points(problem, "metropolis", seed)
    sweep = MetropolisKernel.sweep_size(problem)
    timetable = Timetable.for_budget(Settings(seed, steps=steps), None, sweep, steps, 1, 0.0)
    counts = np.diff([0, *map(timetable.last_step, range(timetable.slots))]).tolist()
    courses = {name: _temperatures(name, each, timetable, ends) for name, each in named.items()}
    if (work := sum(min(_by_steps(table, n), _by_squaring(table, n)) for n in counts)) > _MOST_WORK:
        raise InputError(
            f"{steps:,} steps over {len(table):,} states take {work:.1g} operations, and the limit "
            f"is {_MOST_WORK:.1g}; use fewer steps, or anneal.compare"
        )
    ground = _ground_states(problem, table)
    # A run that meets its lower bound stops there.
    stops = table.energies[ground].min() <= contract.Description(problem).lower_bound + _rounding(
        table
    )
    chances = {}
    for name, course in courses.items():
        stages = list(zip(course, counts, strict=True))
        visited = _propagate(table, stages, absorbing=ground)
        final = visited if stops else _propagate(table, stages, np.zeros_like(ground))
        at_the_end, ever = (min(1.0, float(law[ground].sum())) for law in (final, visited))
        chances[name] = Chances(at_the_end, ever, table.states, final, ends)
    return chances


def _rounding(table: ProposalTable) -> float:
    return ROUNDING * abs(float(table.energies.min()))


def _ground_states(problem: Problem, table: ProposalTable) -> NDArray[np.bool_]:
    energies = table.energies
    if contract.Description(problem).constrained:
        feasible = [contract.is_feasible(problem, state) for state in table.states]
        energies = np.where(feasible, energies, math.inf)
    if energies.min() == math.inf:
        raise InputError("no feasible state can be reached, so there is no ground state")
    return energies <= energies.min() + _rounding(table)


def _by_steps(table: ProposalTable, steps: int) -> float:
    return steps * (len(table.source) + _CALL_WORK)


def _by_squaring(table: ProposalTable, steps: int) -> float:
    return 2 * math.log2(steps + 1) * (len(table) ** 3 / _DENSE_GAIN + _CALL_WORK)


def _propagate(
    table: ProposalTable, stages: list[tuple[float, int]], absorbing: NDArray[np.bool_]
) -> Floats:
    from scipy import sparse

    stay, move = (sparse.diags_array(mask.astype(float)) for mask in (absorbing, ~absorbing))
    law = table.start
    for temperature, steps in stages:
        forward = (stay + move @ table.transition_matrix(temperature)).T.tocsr()
        if _by_squaring(table, steps) < _by_steps(table, steps):
            law = np.linalg.matrix_power(forward.toarray(), steps) @ law
        else:
            for _ in range(steps):
                law = forward @ law
        law = law / law.sum()
    return law


def _temperatures(
    name: str, schedule: Schedule, timetable: Timetable, ends: tuple[float, float]
) -> list[float]:
    """Return the schedule's temperatures, if they are the same whatever it is told of a run."""
    blind = _ask(name, schedule, timetable, ends, cast(float, _Unmeasured()))
    if blind is None or blind != _ask(name, schedule, timetable, ends, 0.37):
        raise InputError(
            f"{name} is adaptive or random: its temperatures differ from run to run, as when it "
            "reads the energy or the acceptance; use anneal.compare"
        )
    return blind


def _ask(
    name: str, schedule: Schedule, timetable: Timetable, ends: tuple[float, float], unknown: float
) -> list[float] | None:
    """Ask as a run would, with `unknown` for each measurement. None means that it used one."""
    thermostat = Thermostat(schedule, settle_ends(given_ends(schedule), ends, refine=False))
    for slot in range(timetable.slots):
        progress, steps = timetable.progress(slot), int(timetable.last_step(slot))
        try:
            temperature = thermostat.temperature(progress)
        except (TypeError, AttributeError, InputError) as error:
            if _Unmeasured.__name__ in str(error):
                return None
            if isinstance(error, InputError):
                raise InputError(f"{name}: {error}") from None
            raise
        thermostat.history.append(PastStage(progress, steps, temperature, *[unknown] * 3))
    return [stage.temperature for stage in thermostat.history]


class _Unmeasured:
    """Stands for a figure that only a real run has. Any use of it raises an error."""

    def __bool__(self, *_: Any) -> NoReturn:
        raise TypeError(type(self).__name__)

    __eq__ = __bool__
