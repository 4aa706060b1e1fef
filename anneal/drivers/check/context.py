"""What the parts of one check share: the problem's moves, the report and the time limit."""

import contextlib
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anneal
from anneal.contract import Description, MoveKind
from anneal.drivers.check.boundary_values import EndlessLoop
from anneal.drivers.check.report import Fault, Report
from anneal.drivers.check.tolerance import Tolerance
from anneal.drivers.exact import NotEnumerableError
from anneal.drivers.exact.errors import StateChangedError
from anneal.drivers.exact.moves import Moves
from anneal.native import working_time
from anneal.problem import Problem
from anneal.states import snapshot


@dataclass(frozen=True, eq=False)
class ObservedMove:
    """A move that was seen to lead from one allowed state to another."""

    kind: MoveKind
    state: Any
    move: Any
    after: Any


class OutOfTime(BaseException):
    """A part of the check has used its share. `except Exception` lets this through."""


class CheckContext:
    def __init__(self, problem: Problem, report: Report, time_limit: float) -> None:
        self.problem, self.report = problem, report
        self.description = Description(problem)
        self.moves, self.tolerance = Moves(problem), Tolerance(problem)
        #: Filled by the random walks, for the later parts to look at more closely.
        self.starts: list[Any] = []
        self.observed: list[ObservedMove] = []
        #: The proposals enumerated so far.
        self.attempts = 0
        self._end = self._deadline = working_time() + time_limit

    def allot(self, share: float) -> None:
        """Give the next part a share of the time that is left."""
        self._deadline = self._end - (1 - share) * (self._end - working_time())

    def is_late(self) -> bool:
        return working_time() > self._deadline

    def count_attempt(self) -> None:
        """Count a proposal of an enumeration, and end the enumeration if its time is up."""
        self.attempts += 1
        if self.is_late():
            raise OutOfTime

    @property
    def has_a_chain(self) -> bool:
        """False after a fault that leaves no Markov chain to analyse."""
        return not self.report.has("error", "endless", "mutation", "unrepeatable", "global-random")

    @property
    def has_own_moves(self) -> bool:
        """If not, they are a space's, in which there is no slip to look for."""
        return self.description.space is None

    def fault(self, *arguments: Any, **witnesses: Any) -> None:
        self.report.add(Fault(*arguments, **witnesses))

    def has_fault_in(self, method: str) -> bool:
        return any(fault.method == method for fault in self.report.faults)

    def failure(
        self, error: Exception | EndlessLoop, method: str, state: Any = None, move: Any = None
    ) -> None:
        """Report an exception from the problem's code, with the last line of it that ran."""
        if isinstance(error, EndlessLoop):
            self.fault("endless", method, f"{method} never stops drawing", state=state)
            return
        ours = Path(anneal.__file__).parent
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if not {"site-packages", "dist-packages"} & set(Path(frame.filename).parts)
            and ours not in Path(frame.filename).parents
        ]
        place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
        notes = "".join(f". {note.rstrip('.')}" for note in getattr(error, "__notes__", ()))
        message = f"{method} failed with {type(error).__name__}: {error}{place}{notes}"
        self.fault("error", method, message, state=state, move=move)

    @contextlib.contextmanager
    def enumerating(self) -> Iterator[list[str]]:
        """Yield a list that receives the reason if the block can't finish its enumeration."""
        reasons: list[str] = []
        try:
            yield reasons
        except OutOfTime:
            reasons.append("enumeration would take longer than time_limit")
        except EndlessLoop as error:
            self.failure(error, "a move")
            reasons.append("a move never stops drawing")
        except NotEnumerableError as error:
            reasons.append(str(error).partition(";")[0])
        except StateChangedError as error:
            reasons.append("a method does not put the state back exactly as it was")
            if not self.tolerance.snapshots_agree(snapshot(error.before), snapshot(error.after)):
                message = "a method changes this state, which it should only read"
                self.fault("mutation", "a move", message, state=error.before)
        except Exception as error:
            self.failure(error, "a move")
            reasons.append("a method failed")
