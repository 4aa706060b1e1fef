"""Finds the kernel, the strategy and the budget of a run."""

import dataclasses
from typing import NamedTuple

from anneal.contract import Description
from anneal.kernels import Kernel, choose_kernel
from anneal.problem import Problem
from anneal.search.annealing import Annealing, ParallelTempering, PopulationAnnealing
from anneal.search.combinations import Method, Portfolio, Restarts
from anneal.search.settings import Settings
from anneal.search.strategy import Strategy, chosen, describe, version_of


def available_methods(problem: Problem, kernel: str) -> dict[str, Strategy]:
    """Return every strategy for a problem on one of its kernels, by name. The default is first."""
    tuned = dict(problem.tuned_methods(kernel))
    general: dict[str, Strategy] = {
        "annealing": Annealing(),
        "population": PopulationAnnealing(),
        "tempering": ParallelTempering(),
        "restarts": Restarts(),
        "portfolio": Portfolio(["annealing", "tempering"]),
    }
    if kernel == "guided" and Description(problem).is_incremental:
        from anneal.search.guided import GuidedAnnealing

        general["annealing"] = GuidedAnnealing()
    return tuned | {name: each for name, each in general.items() if name not in tuned}


class Solver(NamedTuple):
    """What a run is made of, once the defaults are filled in."""

    kernel_name: str
    method: Method
    settings: Settings
    kernel_class: type[Kernel]
    methods: dict[str, Strategy]

    @classmethod
    def of(cls, problem: Problem, settings: Settings) -> "Solver":
        name, kernel_class = choose_kernel(problem, settings.kernel, "solve")
        methods = available_methods(problem, name)
        default = next(iter(methods))
        if settings.steps is None and settings.time_limit is None:
            steps = methods[default].default_steps(problem, kernel_class.sweep_size(problem))
            settings = dataclasses.replace(settings, steps=steps)
        method = default if settings.method is None else settings.method
        chosen(method, methods)  # A series would find a wrong name only in its first part.
        return cls(name, method, settings, kernel_class, methods)


def solver_version(problem: Problem, kernel: str | None, method: Method | None) -> str:
    """Return a text that changes whenever the same seed would give another run."""
    solver = Solver.of(problem, Settings(0, steps=0, kernel=kernel, method=method))

    def versions(method: Method) -> str:
        strategy = chosen(method, solver.methods)
        members = ", ".join(map(versions, getattr(strategy, "methods", ())))
        return version_of(strategy) + f" ({members})" * bool(members)

    name = solver.method if isinstance(solver.method, str) else describe(solver.method)
    kernel_version = version_of(solver.kernel_class)
    return f"{solver.kernel_name} {kernel_version}, {name} {versions(solver.method)}"
