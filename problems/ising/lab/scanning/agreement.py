"""A folder takes new points only if they can be drawn and averaged with those that it holds."""

from collections.abc import Mapping

from anneal import InputError
from anneal.jobs import ResultFolder
from problems.ising.lab.measuring.simulation import Simulation
from problems.ising.lab.scanning.about import note
from problems.ising.lab.scanning.family import Family
from problems.ising.lab.scanning.identities import identities, model_name
from problems.ising.lab.scanning.job import ScanOptions
from problems.ising.lab.scanning.stored import latest, results_in


def agree(
    folder: ResultFolder,
    family: Family,
    simulations: Mapping[int, Simulation],
    options: ScanOptions,
    kernel: str | None,
) -> None:
    """Refuse a scan that doesn't fit the folder, or else record its settings there."""
    options.raw.require_as_before(folder)
    _require_same_use(folder, options.pattern is not None)
    _require_alike(folder, family, simulations[max(simulations)].order)
    settings = {"model": model_name(family), "seed": options.seed, "kernel": kernel}
    settings["list of observables"] = sorted(options.observables)
    if folder.path is not None:
        settings |= identities(family, options.observables, options.pattern)
    folder.require(settings)
    note(family, folder.notes)
    _agree_on_traits(folder, simulations)
    lengths = {"sweeps": options.sweeps, "precision": options.precision}
    folder.record(settings | lengths | {"raw data": options.raw})


def _require_same_use(folder: ResultFolder, has_pattern: bool) -> None:
    if folder.settings and ("pattern" in folder.settings) != has_pattern:
        had, advice = ("no", "leave it out") if has_pattern else ("a", "give it again")
        raise InputError(
            f"{folder.path}: its scan has {had} pattern; {advice}, or name another folder"
        )


def _require_alike(folder: ResultFolder, family: Family, order: str | None) -> None:
    """Refuse new points that would not measure what the folder's do, which identities can miss."""
    for place, results in results_in(folder).items():
        if (place.field is None) != (family.fields[0] is None):
            kind, advice = ("not ", "leave out") if place.field is None else ("", "give")
            raise InputError(
                f"{folder.path}: its scan is {kind}over the field; {advice} fields, or name "
                "another folder"
            )
        # The bonds of an `Ising` are known again whether or not its class has an order parameter.
        theirs = latest(results)[0]["order"]
        if theirs != order and "order_parameter" in (theirs, order):
            raise InputError(
                f"{folder.path}: its points are of the {theirs or 'energy alone'}, and "
                f"this scan measures the {order or 'energy alone'}; name another folder"
            )


def _agree_on_traits(folder: ResultFolder, simulations: Mapping[int, Simulation]) -> None:
    """Later realizations and fields must be run and read as the first were."""
    noted = folder.notes.setdefault("traits", {})
    for size, simulation in simulations.items():
        ours = [name for name, holds in simulation.traits._asdict().items() if holds]
        if new := set(ours) - set(noted.setdefault(str(size), ours)):
            raise InputError(
                f"{folder.path}: a new model of size {size} {min(new).replace('_', ' ')}, unlike "
                "those that it holds, so they can't be measured alike; name another folder"
            )
