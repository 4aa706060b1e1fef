"""What a scan's folder knows its models by. No result may change, or stored scans are refused."""

from typing import Any

from anneal import Problem
from anneal.jobs import identify
from anneal.sampling import Observables
from problems.ising.format_1 import stencil_arrays
from problems.ising.lab.model import LatticeIsing, is_spin_graph, own_order_parameter
from problems.ising.lab.scanning.family import Family
from problems.ising.model import SpinModel, spin_constant


class SpinSystem(Problem):
    """A graph's bonds alone, under this class's name."""

    def __init__(self, model: SpinModel) -> None:
        self._definition = (*stencil_arrays(model), spin_constant(model))

    def identity(self) -> tuple[Any, ...]:
        return self._definition


def known_as(model: Problem) -> Problem:
    return SpinSystem(model) if is_spin_graph(model) else model


def _goes_by_function(family: Family) -> bool:
    """A user's function may do anything with a seed or a field, so no one model stands for it."""
    maker = family.maker
    is_ours = getattr(maker.function, "func", None) is LatticeIsing
    takes_field = family.fields[0] is not None and "field" in maker.parameters
    return maker.is_seeded or (takes_field and not is_ours)


def model_name(family: Family) -> Any:
    """Return what a message can show of the model. The seed and the field of a run are no part."""
    first = next(iter(family.models.values()))
    if type(first) is not LatticeIsing or _goes_by_function(family):
        return type(known_as(first)).__name__
    return first.options if family.fields[0] is None else first.options | {"field": "scanned"}


def identities(family: Family, observables: Observables, pattern: Any) -> dict[str, str]:
    found = {}
    for (field, size), model in family.models.items():
        where = f"of size {size}" + ("" if field is None else f" in the field {field}")
        found[f"model {where}"] = identify(known_as(model))
        if is_spin_graph(model) and own_order_parameter(model):
            found[f"order parameter {where}"] = identify(model)
    if _goes_by_function(family):
        found["function that makes the models"] = identify(family.maker.function)
    if pattern is not None:
        found["pattern"] = identify(pattern)
    return found | {f"observable {name}": identify(one) for name, one in observables.items()}
