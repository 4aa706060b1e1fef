"""A stand-in for dwave-samplers' `SimulatedAnnealingSampler`, and our models in dimod's terms."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import dimod
import numpy as np

import anneal
from anneal.errors import InputError, attach_result, look_up, real_number, whole_number
from anneal.kernels import Floats
from anneal.native import resolve_seed, streams, working_time
from anneal.native.vectors import LANES
from problems.ising.graph import GraphSpinModel
from problems.ising.kernels.lanes import landscape_of
from problems.ising.kernels.reads import anneal_reads
from problems.ising.kernels.rules import CRITERIA
from problems.ising.terms import Terms
from problems.ising.views import QUBO, Ising

_SPACINGS: dict[str, Any] = {"linear": np.linspace, "geometric": np.geomspace, "custom": None}


class AnnealSampler(dimod.Sampler, dimod.Initialized):
    """Simulated annealing of a binary quadratic model, 64 independent reads at a time."""

    @property
    def parameters(self) -> dict[str, list[str]]:
        plain = (
            *("beta_range", "beta_schedule", "num_reads", "num_sweeps", "num_sweeps_per_beta"),
            *("seed", "interrupt_function", "initial_states", "initial_states_generator"),
            *("randomize_order", "proposal_acceptance_criteria", "time_limit"),
        )
        return {**{name: [] for name in plain}, "beta_schedule_type": ["beta_schedule_options"]}

    @property
    def properties(self) -> dict[str, Any]:
        return {"beta_schedule_options": tuple(_SPACINGS)}

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        beta_range: Sequence[float] | None = None,
        num_reads: int | None = None,
        num_sweeps: int | None = None,
        num_sweeps_per_beta: int = 1,
        beta_schedule_type: str = "geometric",
        seed: int | None = None,
        interrupt_function: Callable[[], object] | None = None,
        beta_schedule: Sequence[float] | Floats | None = None,
        initial_states: Any = None,
        initial_states_generator: Any = "random",
        randomize_order: bool = False,
        proposal_acceptance_criteria: str = "Metropolis",
        time_limit: float | None = None,
        **unknown: Any,
    ) -> dimod.SampleSet:
        """Anneal each read, and return the states in which they end.

        Args:
            bqm: The model, of either vartype and with any labels.
            beta_range: The first and last inverse temperature. By default, found from the model.
            num_reads: One for each of `initial_states` by default, or else 1.
            num_sweeps: For each read. 1000 by default.
            num_sweeps_per_beta: How long each inverse temperature is held.
            beta_schedule_type: `"geometric"` or `"linear"` in beta, or `"custom"`.
            seed: Fixes the result. `info["seed"]` records it.
            interrupt_function: Asked after each read. If it returns True or raises, that read is
                the last, and `info["interrupt_error"]` describes any exception.
            beta_schedule: The inverse temperatures of a `"custom"` schedule.
            initial_states: Where reads start.
            initial_states_generator: `"random"`, `"tile"` or `"none"`, if there are too few.
            randomize_order: Pick the sites at random, one read at a time and slowly.
            proposal_acceptance_criteria: `"Metropolis"`, or `"Gibbs"` for the heat bath.
            time_limit: Seconds for `anneal.solve`, which then takes the place of the anneals. The
                reads are its best state and its lowest replicas, so they are not independent.
        """
        began = working_time()
        self.remove_unknown_kwargs(**unknown)
        if interrupt_function is not None and not callable(interrupt_function):
            raise InputError(f"interrupt_function must be a function, not {interrupt_function!r}")
        name = str(proposal_acceptance_criteria).lower()
        criterion = look_up("proposal_acceptance_criteria", name, CRITERIA)
        seed, hold = resolve_seed(seed), whole_number("num_sweeps_per_beta", num_sweeps_per_beta, 1)
        starts = self.parse_initial_states(
            bqm, initial_states, initial_states_generator, num_reads, seed % 2**32
        ).initial_states
        model = _model(bqm, starts.variables)
        if time_limit is not None:
            given = {
                "beta_range": beta_range is not None,
                "beta_schedule": beta_schedule is not None,
                "beta_schedule_type": beta_schedule_type != "geometric",
                "num_sweeps": num_sweeps is not None,
                "num_sweeps_per_beta": hold != 1,
                "randomize_order": randomize_order,
                "proposal_acceptance_criteria": name != "metropolis",
            }
            if any(given.values()):
                names = " and ".join(filter(given.get, given))
                raise InputError(f"time_limit plans its own sweeps, so leave out {names}")
            seconds = max(real_number("time_limit", time_limit, 0) - (working_time() - began), 0)
            return _solved(bqm, model, starts, seconds, seed, interrupt_function)
        if beta_range is None and beta_schedule is None:
            landscape = landscape_of(model)
            # Without hops, nothing would move at a walled landscape's own cold end.
            cold = max(landscape.cold, landscape.frozen / 10 * landscape.is_walled)
            beta_range = [1 / landscape.hot, 1 / cold]
            # If every tie flipped, a sweep would carry a chain's domain walls along, never to meet.
            criterion = criterion._replace(tie_chance=min(criterion.tie_chance, 0.99))
        betas = _betas(beta_schedule_type, beta_range, beta_schedule, num_sweeps, hold)
        temperatures = [1 / beta if beta else np.inf for beta in betas.tolist()]
        plan = temperatures, hold, criterion, randomize_order

        states = [model.validate_state(start) for start in starts.record.sample]
        generators, count = streams(seed, len(states)), 0
        info = {"beta_range": beta_range, "beta_schedule_type": beta_schedule_type, "seed": seed}

        def reads() -> dimod.SampleSet:
            samples = np.array(states[:count], np.int8).reshape(count, model.size)
            return dimod.SampleSet.from_samples_bqm((samples, starts.variables), bqm, info=info)

        try:
            for read in range(len(states)):
                if read % LANES == 0:
                    batch = slice(read, read + LANES)
                    states[batch] = anneal_reads(model, generators[batch], states[batch], *plan)
                count = read + 1
                if interrupt_function and _interrupts(interrupt_function, info):
                    break
        except BaseException as error:
            attach_result(error, reads(), "the reads that were finished")
            raise
        return reads()


def _solved(
    bqm: Any,
    model: GraphSpinModel,
    starts: dimod.SampleSet,
    seconds: float,
    seed: int,
    interrupt_function: Callable[[], object] | None,
) -> dimod.SampleSet:
    """Return a read for each start. A cooling would melt the starts, so they only compete."""
    info: dict[str, Any] = {"seed": seed}

    def is_interrupted(_: anneal.Progress) -> bool:
        return interrupt_function is not None and _interrupts(interrupt_function, info)

    result = anneal.solve(model, time_limit=seconds, seed=seed, callback=is_interrupted)
    # With fewer replicas than reads, starts that were drawn at random would fill the rest.
    finals = list(result.final_states) * math.ceil(len(starts) / len(result.final_states))
    found = [result.best_state, *finals, *starts.record.sample]
    samples = np.array(found, np.int8).reshape(len(found), model.size), starts.variables
    info["algorithms"] = result.algorithms
    reads = dimod.SampleSet.from_samples_bqm(samples, bqm, info=info).truncate(len(starts))
    if result.stop_reason == "interrupted":
        attach_result(error := KeyboardInterrupt(), reads, "the best reads so far")
        raise error
    return reads


def _interrupts(function: Callable[[], object], info: dict[str, Any]) -> bool:
    """As in dwave-samplers, an exception is one more way to ask for the reads so far."""
    try:
        return bool(function())
    except Exception as error:
        info["interrupt_error"] = f"{type(error).__name__}: {error}"
        return True


def to_bqm(model: Any) -> dimod.BinaryQuadraticModel:
    """Return an `Ising`, `QUBO`, `MaxCut` or lattice with the same labels and energies."""
    if not isinstance(model, GraphSpinModel):
        if not hasattr(model, "to_ising"):
            raise InputError(f"to_bqm takes a spin model, not a {type(model).__name__}")
        model = model.to_ising()
    once = model.pairs.select(model.pairs.rows < model.pairs.columns)
    return dimod.BinaryQuadraticModel.from_numpy_vectors(
        model.linear,
        (once.rows, once.columns, once.weights),
        model.constant - model.pair_offset * once.weights.sum(),
        dimod.SPIN if model.low == -1 else dimod.BINARY,
        variable_order=model.labels,
    )


def _model(bqm: Any, order: Any) -> GraphSpinModel:
    linear, (rows, columns, quadratic), _ = bqm.to_numpy_vectors(order)
    sites, rows, columns = np.arange(len(linear)), rows.astype(np.int64), columns.astype(np.int64)
    if bqm.vartype is dimod.SPIN:
        return Ising(Terms(len(sites), rows, columns, -quadratic), -linear)
    rows, columns = np.append(sites, rows), np.append(sites, columns)
    return QUBO(Terms(len(sites), rows, columns, np.append(linear, quadratic)))


def _betas(kind: str, ends: Any, custom: Any, sweeps: int | None, hold: int) -> Floats:
    """Return the inverse temperatures, each of which lasts for `hold` sweeps."""
    spacing = look_up("beta_schedule_type", kind, _SPACINGS)
    if (custom is None) == (spacing is None):
        raise InputError('beta_schedule and beta_schedule_type="custom" go together')
    if ends is not None:
        if np.shape(ends) != (2,):
            raise InputError(f"beta_range must be a pair of numbers, not {ends!r}")
        ends = [real_number("each of beta_range", beta, 0, finite=False) for beta in ends]
    if spacing is None:
        betas = [real_number("each of beta_schedule", b, 0, finite=False) for b in np.ravel(custom)]
        if sweeps not in (None, len(betas) * hold):
            raise InputError(f"beta_schedule makes {len(betas) * hold} sweeps, not {sweeps}")
        if ends not in (None, betas[:1] + betas[-1:]):
            raise InputError(
                f"beta_schedule does not run from {ends[0]} to {ends[1]}, as beta_range does"
            )
        return np.array(betas)
    count, left = divmod(whole_number("num_sweeps", 1000 if sweeps is None else sweeps), hold)
    if left:
        raise InputError(f"num_sweeps must be a multiple of num_sweeps_per_beta, which is {hold}")
    if count <= 2:
        return np.array(ends[2 - count :])
    if np.inf in ends:
        raise InputError(
            "no schedule can be spaced over an infinite beta_range; list the values in "
            'beta_schedule, with beta_schedule_type="custom"'
        )
    if kind == "geometric" and min(ends) == 0:
        raise InputError('a geometric beta_range must be above zero; "linear" can start there')
    return spacing(*ends, count)
