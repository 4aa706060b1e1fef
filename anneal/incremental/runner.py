"""Walks a problem's replicas, in the interpreter or as machine code."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from anneal import contract
from anneal.contract import Description
from anneal.contract.adoption import Adopter
from anneal.errors import CompileError
from anneal.incremental import tuning
from anneal.incremental.assembly import Blueprint
from anneal.incremental.moves.base import MenuItem
from anneal.incremental.penalties import Survey
from anneal.incremental.pricing import LargestOf, OnState
from anneal.incremental.replica import Replica
from anneal.native import Rng, load_rng, store_rng, streams, working_time
from anneal.native.compiler import CompiledMethods, Program
from anneal.native.fingerprint import fingerprint, source_digest
from anneal.native.object_type import attacher, detach
from anneal.native.objects import MemoryImage, plan_digest
from anneal.problem import Problem
from anneal.states import copy_state

#: So many random moves show how much each rule typically changes.
_SURVEY_MOVES = 128
#: They are made in portions, which grow while they take less than this.
_QUICK_SECONDS = 0.002


@dataclass
class Journey:
    """One replica, whole, so that another process can take it further."""

    data: dict[str, Any]
    stream: np.ndarray
    made: int = 0

    def take_over(self, done: Self) -> None:
        self.data, self.stream[:], self.made = done.data, done.stream, done.made


class Runner:
    """For the interpreter."""

    is_single_precision = False

    def __init__(self, problem: Problem, replica_class: type[Replica], sweep: int) -> None:
        self._arguments = problem, replica_class, sweep
        self.description = Description.of(problem)
        self._adopt = Adopter(self.description)
        self.blueprint = Blueprint(self.description, replica_class, sweep)
        self._survey: Survey | None = None

    def refresh(self) -> bool:
        """Take up numbers that have changed on the problem, and return whether that will do."""
        self._survey = None
        return True

    @property
    def move_names(self) -> tuple[str, ...]:
        return tuple(item.name for item in self._menu)

    @property
    def shares(self) -> tuple[float, ...]:
        return tuple(item.probability for item in self._menu)

    @functools.cached_property
    def _menu(self) -> list[MenuItem]:
        return self.blueprint.replica().moves.menu()

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), self._arguments

    def replica(
        self, state: Any, is_weighted: bool = True, is_over: Callable[[], bool] = lambda: False
    ) -> Replica:
        """Return a new replica, with its first penalty weights unless told otherwise.

        The first needs a survey for those, which is cut short once the run `is_over`.
        """
        replica = self.blueprint.replica()
        if is_weighted and replica.penalties.is_enforced:
            self._survey = self._survey or self._surveyed(is_over)
            replica.penalties.begin(self._survey)
            if self.blueprint.guided:
                replica.penalties.shape(self._survey)
            if self.blueprint.guided and self.blueprint.is_continuous:
                replica.penalties.allow_for_real_numbers()
        self.place(replica, state)
        replica.ledger.forget_samples()  # They were amounts, and not changes.
        return replica

    def rebuilt(self, replica: Replica) -> Replica:
        """Return the twin of another runner's replica."""
        (twin := self.blueprint.replica()).restore(replica.export())
        return twin

    def _surveyed(self, is_over: Callable[[], bool]) -> Survey:
        """It belongs to no run, so that all runs measure how broken a state is in one unit."""
        start = contract.drawn_start(self.description.problem, Rng(0))
        replica, stream = self.replica(start, is_weighted=False), streams(0, 1)[0]
        replica.penalties.is_enforced = False
        portion = 2
        while (left := _SURVEY_MOVES - int(replica.proposed.sum())) > 0 and not is_over():
            began = working_time()
            self.advance(replica, stream, math.inf, min(left, portion), -math.inf)
            portion *= 8 if working_time() - began < _QUICK_SECONDS else 1
        return Survey(replica.ledger.typical, replica.ledger.smallest)

    def place(self, replica: Replica, state: Any) -> None:
        replica.load(self._adopt(state))
        self.advance(replica, np.zeros(4, np.uint64), 0.0, 0, -math.inf)

    def advance(
        self, replica: Replica, stream: np.ndarray, temperature: float, steps: int, stop_at: float
    ) -> int:
        rng = Rng(stream)
        made = replica.walk(rng, temperature, steps, stop_at)
        stream[:] = rng.stream
        return int(made)

    def walk(self, journey: Journey, temperature: float, steps: int, stop_at: float) -> None:
        (replica := self._traveller).restore(journey.data)
        try:
            journey.made = self.advance(replica, journey.stream, temperature, steps, stop_at)
        finally:
            self.advance(replica, journey.stream, 0.0, 0, -math.inf)
            journey.data = replica.export()

    @functools.cached_property
    def _traveller(self) -> Replica:
        return self.blueprint.replica()

    def twin(self) -> Self:
        return self


class CompiledRunner(CompiledMethods, Runner):
    def __init__(self, problem: Problem, replica_class: type[Replica], sweep: int) -> None:
        Runner.__init__(self, problem, replica_class, sweep)
        CompiledMethods.__init__(self, problem, self.description.search_methods)
        self._entry: Any = None

    def refresh(self) -> bool:
        program = self.program
        CompiledMethods.__init__(self, self.description.problem, self.description.search_methods)
        return super().refresh() and self.program is program

    def advance(
        self, replica: Replica, stream: np.ndarray, temperature: float, steps: int, stop_at: float
    ) -> int:
        if (image := replica.image) is None:
            image = replica.image = MemoryImage(replica)
        if self._entry is None:
            self._entry = self.program.entry(_build_walk, _digest(image), image=image)
        held = image.write()
        try:
            made, held = self._entry(
                self.fields, image.words, held, stream, temperature, steps, stop_at
            )
        except Exception as error:
            image.read(held)
            self._explain(replica, error)
            raise
        image.read(tuple(map(copy_state, held)))  # They may be views of borrowed arrays.
        return made

    def _explain(self, replica: Replica, error: Exception) -> None:
        """A space's state is still the one that raised, so Python can name the rule and part."""
        priced = replica.ledger.rules
        pairs = zip(self.blueprint.rules, priced, strict=True)
        suspects = [rule for (rule, *_), each in pairs if getattr(each, "is_unanswered", False)]
        for rule in sorted(priced, key=lambda rule: isinstance(rule, OnState)):
            each = rule.each if isinstance(rule, LargestOf) else rule
            for part in range(each.count):
                each.amount(part)
        if not isinstance(error, CompileError):
            self.note_origin(error, suspects)


def _digest(image: MemoryImage) -> str:
    """It covers all code that a replica runs, and the constants, which an ablation may patch."""
    constants = repr([item for item in vars(tuning).items() if item[0].isupper()])
    code = source_digest(
        "*.py", "../multicanonical.py", "../incremental/*.py", "../incremental/moves/*.py"
    )
    return fingerprint(plan_digest(image.plan), code, constants)


def _build_walk(program: Program, digest: str, image: MemoryImage) -> Any:
    """The digest stands for the image in the cache's key."""
    as_record, attach = program.as_record, attacher(image.plan)

    def walk(
        fields: Any,
        words: Any,
        held: Any,
        stream: Any,
        temperature: float,
        steps: int,
        stop_at: float,
    ) -> Any:
        rng, replica = load_rng(stream), attach(words, as_record(fields), held)
        made = replica.walk(rng, temperature, steps, stop_at)
        store_rng(rng, stream)
        return made, detach(replica)

    return walk
