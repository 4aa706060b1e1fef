"""`explain`: the costs and the broken rules of any plan."""

import dataclasses
import math
from typing import Any

from anneal import contract
from anneal.drivers.solve import Result
from anneal.kernels import checked_start
from anneal.problem import Problem
from anneal.rules import Explanation, Rulebook, Violation, has_rules, space_of


def explain(problem: Problem, state_or_solution: Any) -> Explanation:
    """Return the `costs` and `violations` of a plan, which is read as `initial_state=` is.

    It is judged as it stands and never repaired. If it breaks the space's `fixed`, `allowed`, sizes
    or bounds, the first violation is of the rule `"space"`, and says what would have to change.
    A `Result` stands for its solution.
    """
    if isinstance(result := state_or_solution, Result):
        # Another problem may number the same labels otherwise.
        is_by_label = result.problem is not problem and space_of(result.problem) is not None
        is_by_label &= not contract.overrides(result.problem, "decode")
        state_or_solution = result.solution if is_by_label else result.best_state
    space = space_of(contract.require_problem(problem))
    if space is None or contract.overrides(problem, "validate_state"):
        return _of_state(problem, checked_start(problem, state_or_solution, "the state"))
    explanation = _of_state(problem, state := space.as_state(state_or_solution))
    if not (changes := space.changes_needed(state)):
        return explanation
    outside = Violation("space", changes, 1)
    return dataclasses.replace(explanation, violations=[outside, *explanation.violations])


def _of_state(problem: Problem, state: Any) -> Explanation:
    if has_rules(problem):
        return Rulebook(problem).explain(state)
    energy = contract.energy(problem, state)
    is_feasible = energy < math.inf and contract.is_feasible(problem, state)
    return Explanation.without_rules(energy, is_feasible)
