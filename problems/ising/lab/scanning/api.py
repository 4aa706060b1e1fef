"""The `scan` function: checks everything, then runs the jobs that its folder lacks."""

import functools
import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from anneal import InputError, Problem
from anneal.errors import real_number, warn, whole_number
from anneal.jobs import Finished, Pool, ResultFolder, run_batch
from anneal.native import resolve_seed
from anneal.sampling import Observables, checked_observables
from problems.ising.lab.model import (
    LatticeIsing,
    count_sites,
    has_field,
    has_stencil,
    is_spin_graph,
    own_order_parameter,
    require_spins,
)
from problems.ising.lab.scanning.identities import identities, known_as
from problems.ising.lab.scanning.job import ScanOptions, run_job
from problems.ising.lab.scanning.result import KIND, OUTPUTS, Scan
from problems.ising.lab.scanning.simulation import Simulation, sampling_kernel
from problems.ising.lab.scanning.sites import require_countable
from problems.ising.lab.scanning.traits import Traits
from problems.ising.model import stencil_of
from problems.ising.terms import real_array

MOST_TEMPERATURES, MOST_RECORDS, MOST_BYTES = 500, 20_000, 4 * 2**30
_DEFAULT_REALIZATIONS = 32
#: For each stored weight: the model's own, and what it takes to draw and lay out a realization.
_BYTES_AN_ENTRY = 56
_BUILT_IN = {
    *("energy", "specific_heat", "binder", "correlation_length", "autocorrelation_time"),
    *("magnetization", "signed_magnetization", "staggered_magnetization", "order_parameter"),
    *("susceptibility", "staggered_susceptibility", "overlap", "glass_susceptibility"),
    *("size", "temperature", "equilibrated", "sweeps", "realizations"),
}


def scan(
    model: str | Problem | Callable[[int], Problem],
    *,
    temperatures: ArrayLike,
    sizes: Iterable[int] | None = None,
    sweeps: int | None = None,
    precision: float | None = None,
    kernel: str | None = None,
    realizations: int | None = None,
    observables: Observables | None = None,
    seed: int | None = None,
    output: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
    callback: Callable[[int, int], object] | None = None,
) -> Scan:
    """Measure a model in equilibrium at each size and temperature.

    Args:
        model: A lattice's name, a function from a size to a problem, or one problem.
        temperatures: Each above zero.
        sizes: Linear sizes. Leave them out for one problem.
        sweeps: For each chain, after a warm-up of at most as many. By default, the size decides,
            and a point that has not equilibrated runs longer.
        precision: Run until the energy and the order parameter, for one site, have errors this
            small. `sweeps` is then the most.
        kernel: By default, the problem's own choice for sampling.
        realizations: Of a lattice's disorder, to average over. 32 by default.
        observables: Functions of the state, by name.
        seed: It fixes every point, whatever the workers and the other points.
        output: A folder for the results, tables and figures. A later scan resumes or extends it,
            and returns all of its points.
        workers: Processes on this machine. One by default.
        executor: An executor, a Dask client or a scheduler's address, in place of `workers`.
        progress: Show a bar.
        callback: Called with the number of jobs done, and of all jobs.

    An exception that ends the scan, Ctrl-C included, has the finished points as its `result`.
    """
    temperatures = _checked_temperatures(temperatures)
    sweeps = None if sweeps is None else whole_number("sweeps", sweeps, 1)
    precision = None if precision is None else real_number("precision", precision, 1e-12)
    observables = checked_observables(observables, _BUILT_IN)
    pool = Pool(executor, 1 if executor is None and workers is None else workers)
    models = _models(model, sizes)
    first = next(iter(models.values()))
    realizations = _checked_realizations(first, realizations)
    if (count := len(models) * len(temperatures) * realizations) > MOST_RECORDS:
        raise InputError(
            f"{count:,} runs would not fit in memory; the limit on sizes × temperatures × "
            f"realizations is {MOST_RECORDS:,}"
        )
    simulations = {size: _simulation(one, kernel, temperatures) for size, one in models.items()}

    with ResultFolder(output, KIND, OUTPUTS) as folder, pool:
        seed = resolve_seed(folder.settings.get("seed") if seed is None else seed)
        is_polarised = all(map(_is_polarised, models.values()))
        folder.notes = _describe(first) | folder.notes | {"is_polarised": is_polarised}
        _require_same_order(folder, simulations[max(models)].order)
        name = type(known_as(first)).__name__
        folder.agree(
            {
                "model": first.options if type(first) is LatticeIsing else name,
                **{"seed": seed, "sweeps": sweeps, "precision": precision, "kernel": kernel},
                "list of observables": sorted(observables),
                **({} if output is None else identities(models, observables)),
            }
        )
        options = ScanOptions(seed, sweeps, precision, observables)
        done = {(key[0], key[1], temperature) for key in folder for temperature in key[2:]}
        jobs = {}
        for size in sorted(models, reverse=True):  # The longest first, to keep every core busy.
            is_tempered = simulations[size].is_tempered
            for number in range(realizations):
                missing = [t for t in temperatures if (size, number, t) not in done]
                for group in [missing] if is_tempered and missing else [[t] for t in missing]:
                    arguments = models[size], simulations[size].kernel, size, number, group, options
                    jobs[size, number, *group] = arguments
        return run_batch(
            run_job,
            jobs,
            pool,
            folder,
            value_of=_records_of,
            collect=lambda folder: Scan(folder, models),
            report=lambda result: _report(result, output),
            callback=callback,
            progress=progress,
        )


def _records_of(finished: Finished) -> Any:
    if finished.error is not None:
        size, _, temperature, *_ = finished.key
        error = InputError(f"size {size} at T = {temperature:g} failed: {finished.error}")
        error.add_note(finished.traceback)
        raise error
    return finished.value


def _report(result: Scan, output: str | os.PathLike[str] | None) -> None:
    if output is not None:
        result.write(output)
    if result.doubts:
        warn(" ".join(result.doubts))


def _checked_temperatures(temperatures: ArrayLike) -> list[float]:
    values = np.ravel(real_array("temperatures", temperatures))
    if not 0 < len(values) <= MOST_TEMPERATURES:
        raise InputError(f"a scan takes 1 to {MOST_TEMPERATURES} temperatures, not {len(values):,}")
    if values.min() < 1e-100:
        raise InputError(
            f"a temperature must be above zero (1e-100 at least), not {values.min():g}; "
            "anneal.solve finds a ground state"
        )
    # Rounded, so that two ranges which meet at 2.3 agree on it.
    return sorted({float(f"{value:.12g}") for value in values})


def _checked_realizations(model: Problem, realizations: int | None) -> int:
    has_disorder = isinstance(model, LatticeIsing) and model.is_random
    if realizations is None:
        return _DEFAULT_REALIZATIONS if has_disorder else 1
    if whole_number("realizations", realizations, 1) > 1 and not has_disorder:
        raise InputError("realizations are of a lattice's disorder, and this model has none")
    return int(realizations)


def _models(model: Any, sizes: Any) -> dict[int, Any]:
    if isinstance(model, Problem):
        if sizes is not None:
            raise InputError("one problem has one size; for sizes, pass a function that makes it")
        require_countable(model, None)
        lattice = model.lattice if isinstance(model, LatticeIsing) else None
        return {lattice.size if lattice else count_sites(model): model}
    make = functools.partial(LatticeIsing, model) if isinstance(model, str) else model
    if not callable(make):
        raise InputError(
            "model must be a lattice's name, a problem, or a function from a size to a problem, "
            f"not a {type(model).__name__}; for a graph, use Ising.from_networkx"
        )
    listed = sizes if isinstance(sizes, Iterable) else [] if sizes is None else [sizes]
    wanted = {whole_number("a size", size, 1) for size in listed}
    if not wanted:
        raise InputError("give one or more sizes, as in sizes=[8, 16, 32]")
    models = {}
    for size in sorted(wanted, reverse=True):  # The largest is refused before any other is built.
        if not isinstance(made := make(size), Problem):
            raise InputError(f"the function must return a problem, not a {type(made).__name__}")
        require_countable(made, size)
        models[size] = made
        if sum(map(count_sites, models.values())) > MOST_BYTES // 16:
            raise InputError("these sizes together would not fit in memory; scan fewer at a time")
    return models


def _simulation(model: Problem, kernel: str | None, temperatures: list[float]) -> Simulation:
    if is_spin_graph(model):
        require_spins(model)
    traits = Traits.of(model)
    simulation = Simulation(model, sampling_kernel(model, kernel, traits), temperatures, traits)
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


def _require_same_order(folder: Any, order: str | None) -> None:
    """The bonds of an `Ising` are known again whether or not its class has an order parameter."""
    for first, *_ in folder.values():
        if first["order"] != order and "order_parameter" in (first["order"], order):
            raise InputError(
                f"{folder.path}: its points are of the {first['order'] or 'energy alone'}, and "
                f"this scan measures the {order or 'energy alone'}; name another folder"
            )


def _is_polarised(model: Problem) -> bool:
    return has_stencil(model) and bool(abs(np.sign(stencil_of(model).linear).mean()) == 1)


def _describe(model: Any) -> dict[str, Any]:
    if type(model) is not LatticeIsing or own_order_parameter(model):
        title = "Ising model on a graph" if is_spin_graph(model) else type(model).__name__
        return {"title": title, "has_field": has_field(model)}
    return {"title": model.title, "has_field": has_field(model), "lattice": model.options}
