"""Finds the kernel, the strategy and the budget of a run."""

import dataclasses
from typing import NamedTuple

from anneal import schedules
from anneal.contract import Description
from anneal.kernels import Kernel, available_kernels, choose_kernel
from anneal.problem import Problem
from anneal.search.annealing import Annealing, ParallelTempering, PopulationAnnealing
from anneal.search.auto import Auto
from anneal.search.combinations import Method, Portfolio, Restarts
from anneal.search.settings import Settings
from anneal.search.strategy import Strategy, chosen, describe, for_schedule, version_of


def general_methods() -> dict[str, Strategy]:
    """Return the strategies that run on any kernel, by name."""
    return {
        "annealing": Annealing(),
        "population": PopulationAnnealing(),
        "tempering": ParallelTempering(),
        "restarts": Restarts(),
        "portfolio": Portfolio(["annealing", "tempering"]),
    }


def available_methods(problem: Problem, kernel: str) -> dict[str, Strategy]:
    """Return every strategy for a problem on one of its kernels, by name.

    The first is the kernel's default, which follows a schedule if it is given one.
    """
    general = general_methods()
    if kernel == "guided" and Description.of(problem).is_incremental:
        from anneal.search.guided import GuidedAnnealing

        general["annealing"] = GuidedAnnealing()
    tuned = dict(problem.tuned_methods(kernel))
    methods = tuned | {name: each for name, each in general.items() if name not in tuned}
    is_textbook = getattr(available_kernels(problem).get(kernel), "textbook", False)
    return methods | {"auto": methods.get("auto", Auto() if is_textbook else _first(methods))}


def _first(methods: dict[str, Strategy]) -> Strategy:
    return next(iter(methods.values()))


def _default_method(problem: Problem, settings: Settings, kernel: str) -> str | None:
    """Return "auto", unless the user or the problem has a plan already."""
    given = (settings.schedule, settings.temperatures, settings.stages)
    if problem.is_series or problem.tuned_methods(kernel) or any(x is not None for x in given):
        return None
    kernels = (choose_kernel(problem, name, "solve")[1] for name in (kernel, None))
    return "auto" if all(each.textbook for each in kernels) else None


class Recipe(NamedTuple):
    """What a run is made of, once the defaults are filled in."""

    kernel_name: str
    method: Method
    settings: Settings
    kernel_class: type[Kernel]
    methods: dict[str, Strategy]

    @classmethod
    def of(cls, problem: Problem, settings: Settings) -> "Recipe":
        name, kernel_class = choose_kernel(problem, settings.kernel, "solve")
        methods = available_methods(problem, name)
        method = for_schedule(settings.method, methods, settings.schedule)
        if method is None:
            method = _default_method(problem, settings, name) or next(iter(methods))
        strategy = chosen(method, methods)  # A series would find a wrong name only in a part.
        if settings.steps is None and settings.time_limit is None:
            is_paced = strategy.is_paced and not (settings.stages or problem.is_series)
            planner = strategy if is_paced else _first(methods)
            steps = planner.default_steps(problem, kernel_class.sweep_size(problem))
            settings = dataclasses.replace(settings, steps=steps, is_open_ended=is_paced)
        return cls(name, method, settings, kernel_class, methods)

    @property
    def version(self) -> str:
        """A text that changes whenever the same seed and schedule would give another run."""

        def versions(method: Method) -> str:
            strategy = chosen(method, self.methods)
            members = ", ".join(map(versions, getattr(strategy, "methods", ())))
            return version_of(strategy) + f" ({members})" * bool(members)

        name = self.method if isinstance(self.method, str) else describe(self.method)
        return f"{self.kernel_name} {version_of(self.kernel_class)}, {name} {versions(self.method)}"


def solver_version(problem: Problem, kernel: str | None, method: Method | None) -> str:
    """Return the version of a run that follows a schedule."""
    settings = Settings(0, schedules.DEFAULT, steps=0, kernel=kernel, method=method)
    return Recipe.of(problem, settings).version
