"""What a run attends to between slices: the clock, signals, the callback and the checkpoint."""

import contextlib
import math
import signal
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from anneal.drivers.solve.result import StopReason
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
        self,
        callback: Callable[[Progress], object] | None = None,
        save: Callable[[dict[str, Any]], None] | None = None,
        save_interval: float = math.inf,
    ) -> None:
        #: The outermost job, which speaks for any run inside it.
        self.job: Job
        self.stop_reason: StopReason | None = None
        self.terminated = False
        self._callback, self._save, self._save_interval = callback, save, save_interval
        self.set_elapsed(0.0)

    def set_elapsed(self, seconds: float) -> None:
        self._began = working_time() - seconds
        self._last_callback = self._last_save = seconds

    def elapsed(self) -> float:
        return working_time() - self._began

    def attend(self, stage_ended: bool) -> None:
        """Call this only where the job could be exported and resumed."""
        now = self.elapsed()
        if self._callback and (stage_ended or now - self._last_callback >= _CALLBACK_SECONDS):
            self._last_callback = now
            try:
                if self._callback(self.job.progress()):
                    self.stop_reason = self.stop_reason or "callback"
            except KeyboardInterrupt:
                self.stop_reason = "interrupted"
        if now - self._last_save >= self._save_interval:
            self.save()

    def save(self) -> None:
        if self._save and (data := self.job.export()) is not None:
            self._save({"elapsed": self.elapsed(), "job": data})
            self._last_save = self.elapsed()

    @contextlib.contextmanager
    def deferring_signals(self) -> Iterator[None]:
        """Let the slice in hand finish before Ctrl-C takes effect, so that no move is half made.

        A handler that the program installed is left alone. A second Ctrl-C is not deferred.
        """
        defaults: dict[int, Any] = {signal.SIGINT: signal.default_int_handler}
        if self._save:
            defaults[signal.SIGTERM] = signal.SIG_DFL

        def defer(number: int, frame: Any) -> None:
            self.stop_reason = "interrupted"
            self.terminated |= number == signal.SIGTERM
            signal.signal(number, defaults[number])

        with contextlib.ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number, default in defaults.items():
                    if signal.getsignal(number) == default:
                        stack.callback(signal.signal, number, default)
                        signal.signal(number, defer)
            yield
