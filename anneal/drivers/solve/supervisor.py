"""What a run attends to between slices: the clock, signals, the callback and the checkpoint."""

import contextlib
import signal
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from anneal import signals
from anneal.drivers.checkpoint import Checkpoint
from anneal.drivers.solve.result import StopReason
from anneal.errors import ProblemError
from anneal.native import working_time

_CALLBACK_SECONDS = 0.1


@dataclass(frozen=True)
class Progress:
    """What a callback is told. It stops the run by returning True."""

    #: Of the budget, from 0 to 1.
    fraction: float
    steps: int
    seconds: float
    temperature: float
    #: The lowest of the replicas' current energies.
    energy: float
    best_energy: float
    _get_best_state: Callable[[], Any] = field(repr=False)

    @property
    def best_state(self) -> Any:
        """Fetched only if asked for, so read it before the callback returns."""
        return self._get_best_state()


class Job(Protocol):
    def progress(self) -> Progress: ...

    def export(self) -> dict[str, Any] | None: ...


class Supervisor:
    def __init__(
        self, callback: Callable[[Progress], object] | None = None, file: Checkpoint | None = None
    ) -> None:
        #: The outermost job, which speaks for any run inside it.
        self.job: Job
        self._stop_reason: StopReason | None = None
        self._signals: list[int] = []
        #: The exception that stopped the run.
        self.error: BaseException | None = None
        self._callback, self._file = callback, file
        self.set_elapsed(0.0)

    @property
    def stop_reason(self) -> StopReason | None:
        return "error" if self.error else "interrupted" if self._signals else self._stop_reason

    @property
    def terminated_by(self) -> int | None:
        """The SIGTERM or SIGHUP that stopped the run, if one did."""
        return next((number for number in self._signals if number in signals.TERMINATING), None)

    def set_elapsed(self, seconds: float) -> None:
        self._began = working_time() - seconds
        self._last_callback = seconds

    def elapsed(self) -> float:
        return working_time() - self._began

    @property
    def is_idle(self) -> bool:
        """Nobody needs to hear that a stage has ended."""
        return not (self._callback or self._file)

    def attend(self, stage_ended: bool) -> None:
        """Call this only where the job could be exported and resumed."""
        if self.is_idle:
            return
        now = self.elapsed()
        if self._callback and (stage_ended or now - self._last_callback >= _CALLBACK_SECONDS):
            self._last_callback = now
            try:
                if self._callback(self.job.progress()):
                    self._stop_reason = self._stop_reason or "callback"
            except KeyboardInterrupt:
                self._stop_reason = "interrupted"
        if self._file:
            self._file.attend(self.export)

    def stop_for(self, error: BaseException) -> StopReason:
        """Note what ended the job, and return the reason to report. The first error is kept."""
        # A signal to the whole group also kills any program that the problem has started.
        is_fallout = self._signals and not isinstance(error, ProblemError)
        if not (is_fallout or isinstance(error, KeyboardInterrupt)):
            self.error = self.error or error
        self._stop_reason = "interrupted"
        return "error" if self.error else "interrupted"

    def export(self) -> dict[str, Any] | None:
        data = self.job.export()
        return None if data is None else {"elapsed": self.elapsed(), "job": data}

    @contextlib.contextmanager
    def deferring_signals(self) -> Iterator[None]:
        """Let the slice in hand finish before a signal takes effect, so no move is half made."""
        must_die = signals.is_in_a_pool() and not self._file
        with signals.deferring([signal.SIGINT] if must_die else signals.STOPPING) as self._signals:
            yield
