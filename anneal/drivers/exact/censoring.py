"""The chain on the feasible states alone, for a problem with constraints.

Let Q be the random walk that ignores the costs. Watched only on the feasible states F, and not on
the rest I, it is Q_FF + Q_FI (I − Q_II)⁻¹ Q_IF. That is symmetric if Q is, and joins any two
feasible states that an excursion does. As a proposal, it makes exp(−cost/T) stationary on F.
"""

import math
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from anneal.drivers.exact.errors import TooLargeError, TooManyStatesError
from anneal.drivers.exact.moves import key_of
from anneal.drivers.exact.table import ProposalTable
from anneal.errors import InputError
from anneal.kernels import Floats
from anneal.markov.steps import Indices
from anneal.native import Rng
from anneal.problem import Problem
from anneal.rules import Rulebook

#: They are eliminated by a dense solve, which then takes seconds.
_MOST_INFEASIBLE = 4096
_TOO_MANY = f"it has more than {_MOST_INFEASIBLE:,} infeasible states"
#: A share of infeasible states is estimated from so many draws, and believed after so many hits.
_DRAWS, _ENOUGH_HITS = 200, 30


class Censor:
    """Is shown each state as it is found, so that too many are refused before any more work."""

    def __init__(self, problem: Problem, most_proposals: int) -> None:
        self._rulebook, self._most_proposals = Rulebook(problem), most_proposals
        self._is_feasible: list[bool] = []
        self._infeasible = 0

    def refuse_by_estimate(self) -> None:
        """Enumeration may meet all the feasible states first, which takes long."""
        space, rng = self._rulebook.space, Rng(0)
        if space is None or (log_count := space.log_state_count) is None:
            return
        log_limit = math.log(2 * _MOST_INFEASIBLE)
        draws = _DRAWS * (log_limit < log_count < math.log(self._most_proposals))
        hits = sum(self._rulebook.excess(space.random_state(rng)) > 0 for _ in range(draws))
        if hits >= _ENOUGH_HITS and log_count + math.log(hits / _DRAWS) > log_limit:
            raise TooManyStatesError(_TOO_MANY)

    def note(self, state: Any, energy: float) -> None:
        is_feasible = energy < math.inf and not self._rulebook.excess(state)
        self._infeasible += not is_feasible
        if self._infeasible > _MOST_INFEASIBLE:
            raise TooManyStatesError(_TOO_MANY)
        self._is_feasible.append(is_feasible)

    def censored(self, table: ProposalTable) -> ProposalTable:
        """Return the table of the feasible states, given that of all the states that were noted."""
        kept = np.flatnonzero(self._is_feasible)
        if len(kept) == len(table):
            return table
        if not len(kept):
            raise InputError(f"none of the {len(table):,} states that the moves reach is feasible")
        proposal, start = self._watched_on(kept, table.transition_matrix(math.inf), table.start)
        source, target = (index.astype(np.intp) for index in proposal.coords)
        states, energies = [table.states[number] for number in kept], table.energies[kept]
        return ProposalTable(
            states,
            energies,
            start / start.sum(),
            source,
            target,
            kind=np.zeros_like(source),
            probability=proposal.data,
            change=energies[target] - energies[source],
            log_proposal_ratio=np.zeros(len(source)),
            _numbers={key_of(state): number for number, state in enumerate(states)},
        )

    def _watched_on(
        self, kept: Indices, walk: sparse.csr_array, start: Floats
    ) -> tuple[sparse.coo_array, Floats]:
        """Return the censored walk, and where it first is. Excursions that never end stay put."""
        walk.eliminate_zeros()
        distances = csgraph.dijkstra(walk.T, indices=kept, unweighted=True, min_only=True)
        crossed = np.flatnonzero((distances > 0) & (distances < math.inf))
        out, back = walk[kept][:, crossed], walk[crossed][:, kept]
        if np.count_nonzero(out.sum(axis=1)) ** 2 > self._most_proposals:
            raise TooLargeError(
                f"its excursions through infeasible states may make more than "
                f"{self._most_proposals:,} proposals"
            )
        doors = np.flatnonzero(back.sum(axis=0))
        inside = np.eye(len(crossed)) - walk[crossed][:, crossed].toarray()
        arrivals = linalg.solve(inside, back[:, doors].toarray(), assume_a="general").clip(min=0)
        by_door = sparse.csr_array(arrivals) @ sparse.eye_array(len(kept), format="csr")[doors]
        proposal = walk[kept][:, kept] + out @ by_door
        lost = 1 - proposal.sum(axis=1)
        proposal = proposal + sparse.diags_array(np.where(lost > 1e-9, lost, 0.0))
        proposal.eliminate_zeros()
        return proposal.tocoo(), start[kept] + start[crossed] @ by_door
