"""Integer and other exact energies that are too large for the floats that a search compares."""

import itertools
from typing import Any

from anneal.contract import Description, checked_energy, moved
from anneal.contract.description import LARGEST_EXACT
from anneal.errors import ProblemError
from anneal.native import Rng

_TRIAL_MOVES = 32
_ADVICE = "Subtract a constant from the energy, or scale it down."


def precision_notes(description: Description, state: Any, energy: float) -> list[str]:
    """Say if the best energy is such a one, and raise if that hid a difference near it."""
    if isinstance(energy, float) or abs(energy) < LARGEST_EXACT:
        return []
    limit = "The search compares energies as floats, whose precision ends at 2**53"
    problem, rng = description.problem, Rng(0)
    for kind in itertools.islice(itertools.cycle(description.moves), _TRIAL_MOVES):
        other = checked_energy(problem.energy(moved(problem, kind, state, rng)))
        if float(other) == float(energy) and other != energy:
            raise ProblemError(f"{limit}, so it can't tell {energy} from {other}. {_ADVICE}")
    return [f"{limit}, so the last digits of this energy were not minimised. {_ADVICE}"]
