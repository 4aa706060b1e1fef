"""The strategy interface: what `solve` asks of a way to search."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic

import numpy as np

from anneal import schedules
from anneal.errors import InputError, can_take, look_up
from anneal.kernels import Kernel, Summary
from anneal.problem import Problem, ProblemT
from anneal.states import ATOMS, copy_state

if TYPE_CHECKING:
    from anneal.search.ladder import TemperingReport
    from anneal.search.search import Search
    from anneal.search.trace import CoolingRecord


class Strategy(Generic[ProblemT]):
    """A way to spend a budget. Each run works on its own copy of the object that it was given.

    `solve` calls `start`, and divides the budget into stages. For each it calls `begin_stage`, then
    `advance` until the stage's share is spent, then `end_stage`. Last it calls `finish`. The clock
    decides how a stage is split over calls to `advance`, so that must not change what happens.

    A checkpoint keeps every attribute that is made of numbers, strings, arrays, lists, tuples, sets
    and dicts. To keep any other, extend `export`, under the attribute's name, and `restore`.
    """

    #: What `result.method` says. By default, its name in `method=`, or else its class's.
    name: str = "Strategy"
    #: Raise it when the strategy or its attributes change. A checkpoint of another version then
    #: goes on from its states alone.
    version: ClassVar[int] = 1

    #: It has a use for a `schedule` that is given to `solve`.
    takes_schedule: ClassVar[bool] = True
    #: The attributes that hold objects of plain data. A checkpoint keeps their attributes too.
    saved_objects: ClassVar[tuple[str, ...]] = ()

    search: Search[ProblemT]
    #: The replicas that a result speaks of.
    kernel: Kernel[ProblemT]
    #: The strategies of which this one is built.
    members: Sequence[Strategy] = ()
    #: The temperature of the stage in hand, or NaN if the strategy has none.
    temperature: float = math.nan
    #: How many stages it would like. None leaves that to the budget.
    stages: int | None = None
    #: It sets the length of each stage itself, by `stage_end`, unless it is given `stages`.
    is_paced: ClassVar[bool] = False
    #: The share of the budget at which the stage in hand should end, if the strategy is paced.
    stage_end: float = 1.0
    #: It has no use for the rest of a budget that nobody gave.
    has_converged: bool = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.name = vars(cls).get("name", cls.__name__)

    def default_steps(self, problem: ProblemT, sweep: int) -> int:
        """Return the budget of a run with none. It is asked if it is the default, or is paced."""
        return max(200_000, 100 * sweep, min(1000 * sweep, 20_000_000))

    def default_replicas(self, search: Search[ProblemT]) -> int:
        """Under a budget of steps the workers must play no part in this, or in anything else."""
        return 1 if search.settings.steps is not None else search.settings.workers

    def start(self, search: Search[ProblemT]) -> None:
        """Build the kernels, and whatever else the run needs."""
        self.search, self.kernel = search, self.new_kernel(search)

    def new_kernel(self, search: Search[ProblemT]) -> Kernel[ProblemT]:
        return search.new_kernel(self.default_replicas(search))

    def begin_stage(self, progress: float) -> None:
        """`progress` is the share of the budget that is gone: 0 at first, and 1 at the last."""

    def advancing(self) -> int:
        """Return how many replicas the next `advance` moves. Each pays for its steps."""
        return self.kernel.replicas

    def advance(self, steps: int) -> int:
        """Move each replica by at least one step and at most `steps`, and return how many."""
        return self.search.advance(self.kernel, self.temperature, steps)

    def end_stage(self) -> Summary:
        """Return what the trace shows of the stage."""
        return self.summarise()

    def summarise(self) -> Summary:
        return self.kernel.summarise(self.search.contenders(self.kernel))

    def restart(self, states: Sequence[Any] | None) -> None:
        """Forget the stages so far, and go on from these states, or else from the present ones."""
        if states is not None:
            self.kernel.set_states([states[r % len(states)] for r in range(self.kernel.replicas)])

    def finish(self) -> None:
        """Improve on the best state, once the budget is spent."""

    def algorithms(self) -> list[str]:
        """Name all that has run, for `result.algorithms`."""
        return [self.name]

    def tempering(self) -> TemperingReport | None:
        return None

    def coolings(self) -> list[CoolingRecord]:
        """Return what each of its coolings reached, if it keeps count."""
        return []

    def export(self) -> dict[str, Any]:
        """Return a copy of everything that a run changes, apart from kernels and members."""
        data = {name: value for name, value in vars(self).items() if _is_data(value)}
        data |= {name: vars(getattr(self, name)) for name in self.saved_objects}
        return {name: copy_state(value) for name, value in data.items()}

    def restore(self, data: dict[str, Any]) -> None:
        """Take up an `export`. The strategy has been started, and its kernels restored."""
        for name, value in data.items():
            if name in self.saved_objects:
                vars(getattr(self, name)).update(copy_state(value))
            elif _is_data(vars(self).get(name)):  # Any other is left to a subclass.
                setattr(self, name, copy_state(value))

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            maker = {"kernel": "start", "search": "start", "methods": "__init__"}.get(name)
            hint = f", which super().{maker} sets" if maker else ""
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}{hint}")


def chosen(method: Any, methods: Mapping[str, Strategy]) -> Strategy:
    """Return the strategy that `method=` stands for, or say what is wrong with it."""
    if isinstance(method, str):
        return look_up("method", method, methods)
    if isinstance(method, type) and issubclass(method, Strategy):
        if not can_take(method):
            raise InputError(f"{method.__name__} needs arguments, so pass an instance")
        method = method()
    if not isinstance(method, Strategy):
        raise InputError(
            f"method must be an anneal.search.Strategy or one of {', '.join(methods)}, "
            f"not {method!r:.80}"
        )
    name = type(method).__name__
    if getattr(getattr(method, "__dataclass_params__", None), "frozen", False):
        raise InputError(f"{name} can't be frozen, since a run sets its attributes")
    for taken, member in vars(Strategy).items():
        if callable(member) and not taken.startswith("_") and not callable(getattr(method, taken)):
            raise InputError(f"{name}.{taken} hides a method of every Strategy; rename it")
    return method


def for_schedule(method: Any, methods: Mapping[str, Strategy], schedule: object) -> Any:
    """A schedule must be followed, so an "auto" that takes none gives way to the default."""
    is_unfit = method == "auto" and schedule is not None and not methods["auto"].takes_schedule
    return next(iter(methods)) if is_unfit else method


def parts(strategy: Strategy) -> Iterator[Strategy]:
    """Yield a strategy and its members, and theirs."""
    yield strategy
    for member in strategy.members:
        yield from parts(member)


def unsaved(strategy: Strategy, exported: dict[str, Any]) -> list[str]:
    """Name the attributes that may have changed in a run, and that an export lacks."""
    rebuilt = (Strategy, Kernel, Problem, type(strategy.search))
    return [
        f"{type(strategy).__name__}.{name}"
        for name, value in vars(strategy).items()
        if name not in (*exported, "members", "methods")
        if not (isinstance(value, rebuilt) or callable(value))
    ]


def version_of(maker: Strategy | Kernel | type[Kernel]) -> str:
    """A class's runs change with those of its bases, so their versions count too."""
    classes = (maker if isinstance(maker, type) else type(maker)).__mro__
    return ".".join(str(vars(cls)["version"]) for cls in classes if "version" in vars(cls))


def describe(value: Any) -> str:
    """Return a strategy that has not started with its options, the same in every process."""
    if isinstance(value, Strategy):
        options = (f"{name}={describe(option)}" for name, option in sorted(vars(value).items()))
        return f"{type(value).__name__}({', '.join(options)})"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(describe, value))}]"
    if isinstance(value, set | frozenset):
        return describe(sorted(map(describe, value)))
    return repr(value) if _is_data(value) else schedules.describe(value)


def _is_data(value: Any) -> bool:
    if type(value) in (list, tuple, set, frozenset, dict):
        return all(map(_is_data, value.items() if type(value) is dict else value))
    if isinstance(value, np.ndarray | np.number | np.bool_):
        return not value.dtype.hasobject
    return type(value) in ATOMS and type(value) is not bytes
