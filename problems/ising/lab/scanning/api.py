"""The `scan` function: checks everything, then runs the jobs that its folder lacks."""

import math
import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from anneal import InputError, Problem
from anneal.errors import real_number, redirects, warn, whole_number
from anneal.jobs import Pool, require_storable, run_batch
from anneal.native import resolve_seed
from anneal.sampling import Observables, checked_observables
from problems.ising.lab.lattice.interactions import Interactions
from problems.ising.lab.measuring.raw import RawRequest
from problems.ising.lab.measuring.simulation import Simulation, sampling_kernel
from problems.ising.lab.measuring.traits import Traits
from problems.ising.lab.model import has_stencil
from problems.ising.lab.scanning.agenda import Agenda
from problems.ising.lab.scanning.agreement import agree
from problems.ising.lab.scanning.family import Family
from problems.ising.lab.scanning.job import ScanOptions, run_job
from problems.ising.lab.scanning.result import Scan
from problems.ising.lab.scanning.stored import rounded, scan_folder
from problems.ising.model import stencil_of
from problems.ising.terms import real_array

MOST_VALUES, MOST_RECORDS, MOST_BYTES = 500, 20_000, 4 * 2**30
#: For each stored weight: the model's own, and what it takes to draw and lay out a realization.
_BYTES_AN_ENTRY = 56
#: No observable of a user's may have these names. The set can't grow, as programs would break, so a
#: user's observable takes the place of any other built-in one that has its name.
_RESERVED = {
    *("energy", "specific_heat", "binder", "correlation_length", "autocorrelation_time"),
    *("magnetization", "signed_magnetization", "staggered_magnetization", "order_parameter"),
    *("susceptibility", "staggered_susceptibility", "overlap", "glass_susceptibility"),
    *("size", "temperature", "equilibrated", "sweeps", "realizations"),
}
#: Options of `LatticeIsing`, which are easily given to `scan` in its place.
_FOR_THE_MODEL = {
    name: f"scan a function, as in lambda size: LatticeIsing(lattice, size, {name}=...)"
    for name in ("periodic", *Interactions._fields)
}


@redirects(**_FOR_THE_MODEL)
def scan(
    model: str | Problem | Callable[..., Problem],
    *,
    temperatures: ArrayLike,
    sizes: Iterable[int] | None = None,
    fields: ArrayLike | None = None,
    sweeps: int | None = None,
    precision: float | None = None,
    kernel: str | None = None,
    realizations: int | None = None,
    observables: Observables | None = None,
    series: int = 0,
    configurations: int = 0,
    pattern: Any = None,
    seed: int | None = None,
    output: str | os.PathLike[str] | None = None,
    checkpoint_interval: float = 60.0,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
    callback: Callable[[int, int], object] | None = None,
) -> Scan:
    """Measure a model in equilibrium at each size and temperature.

    Args:
        model: A lattice's name, one problem, or a function that makes a problem from a size, or
            from a size and a seed.
        temperatures: Each above zero.
        sizes: Linear sizes. Leave them out for one problem.
        fields: Uniform fields to scan over. A function is given each as `field`, if it takes that.
        sweeps: For each chain, after a warm-up of at most as many. By default, the size decides,
            and a point that has not equilibrated runs longer.
        precision: Run until the energy and the order parameter, for one site, have errors this
            small, and then near Tc until that has too. `sweeps` is then the most.
        kernel: By default, the problem's own choice for sampling.
        realizations: Of the disorder, to average over. 32 by default.
        observables: Functions of the state, by name.
        series: Keep this many evenly spaced readings of each chain.
        configurations: Keep this many evenly spaced states of each chain.
        pattern: A weight for each spin, or a function that gives it from a lattice's coordinates.
            The weighted magnetisation is then the order parameter. Several patterns give the root
            of the sum of their squares.
        seed: It fixes every point, whatever the workers and the other points.
        output: A folder for the results, tables and figures. A later scan resumes or extends it,
            and returns all of its points.
        checkpoint_interval: Seconds between two saves of a point that is under way.
        workers: Processes on this machine. One by default.
        executor: An executor, a Dask client or a scheduler's address, in place of `workers`.
        progress: Show a bar.
        callback: Called with the number of jobs done, and of all jobs.

    An exception that ends the scan, Ctrl-C included, has the finished points as its `result`.
    """
    temperatures = _checked_temperatures(temperatures)
    each_field = [None] if fields is None else _checked_values("fields", fields)
    sweeps = None if sweeps is None else whole_number("sweeps", sweeps, 1)
    precision = None if precision is None else real_number("precision", precision, 1e-12)
    interval = real_number("checkpoint_interval", checkpoint_interval, 0, finite=False)
    observables = checked_observables(
        observables, _RESERVED if fields is None else _RESERVED | {"field"}
    )
    raw = RawRequest.checked(series, configurations)
    pool = Pool(executor, 1 if executor is None and workers is None else workers)
    folder = scan_folder(output)
    earlier = folder.peek()
    seed = resolve_seed(earlier.get("seed") if seed is None else seed)
    family = Family(model, sizes, each_field, realizations, seed)
    if (count := len(family.models) * len(temperatures) * family.realizations) > MOST_RECORDS:
        raise InputError(
            f"{count:,} runs would not fit in memory; the limit on sizes × temperatures × fields × "
            f"realizations is {MOST_RECORDS:,}"
        )
    simulations = {
        size: _simulation(family.models[each_field[0], size], kernel, temperatures, traits, pattern)
        for size, traits in family.traits(folder.notes.get("traits", {})).items()
    }
    raw.require_room(simulations.values(), count // len(simulations), sweeps, MOST_BYTES)
    if output is not None:
        raw.require_storable(simulations[min(simulations)])
    may_go_on = output is not None or bool(precision and not family.is_random)
    may_go_on = may_go_on and _can_be_saved(simulations[min(simulations)].model, output)
    seconds = interval if may_go_on and output is not None else math.inf
    options = ScanOptions(seed, observables, sweeps, precision, seconds, may_go_on, raw, pattern)

    with folder, pool:
        agree(folder, family, simulations, options, kernel)
        agenda = Agenda(folder, family, simulations, options)
        return run_batch(
            run_job,
            agenda.jobs(),
            pool,
            folder,
            value_of=agenda.take,
            collect=lambda folder: Scan(folder, family.models),
            more=agenda.further_jobs,
            report=lambda result: _report(result, output),
            callback=callback,
            progress=progress,
        )


def _can_be_saved(model: Problem, output: str | os.PathLike[str] | None) -> bool:
    try:
        require_storable(model)
    except InputError as reason:
        if output is not None:
            warn(f"only finished points are saved, since {reason}")
        return False
    return True


def _report(result: Scan, output: str | os.PathLike[str] | None) -> None:
    if output is not None:
        result.write(output)
    if result.doubts:
        warn(" ".join(result.doubts))


def _checked_values(name: str, given: ArrayLike) -> list[Any]:
    values = np.ravel(real_array(name, given))
    if not 0 < len(values) <= MOST_VALUES:
        raise InputError(f"a scan takes 1 to {MOST_VALUES} {name}, not {len(values):,}")
    if name == "fields":  # A range through zero may miss it by a rounding error.
        values = np.where(abs(values) < 1e-12 * abs(values).max(), 0, values)
    return sorted(set(map(rounded, values)))


def _checked_temperatures(temperatures: ArrayLike) -> list[float]:
    values = _checked_values("temperatures", temperatures)
    if values[0] < 1e-100:
        raise InputError(
            f"a temperature must be above zero (1e-100 at least), not {values[0]:g}; "
            "anneal.solve finds a ground state"
        )
    return values


def _simulation(
    model: Problem, kernel: str | None, temperatures: list[float], traits: Traits, pattern: Any
) -> Simulation:
    simulation = Simulation(
        model, sampling_kernel(model, kernel, traits), temperatures, traits, pattern
    )
    replicas, sites = simulation.replicas, simulation.sites
    # A replica is unpacked to bytes now and then, and a site has its word, kind and cluster marks.
    need = sites * (4 * replicas + 24)
    if has_stencil(model):
        need += _BYTES_AN_ENTRY * len(stencil_of(model).weights)
    if need > MOST_BYTES:
        raise InputError(
            f"a run of {replicas} replicas of {sites:,} sites would not fit in memory: it takes "
            f"{need / 2**30:.1f} GiB, and the limit is {MOST_BYTES // 2**30}"
        )
    return simulation
