"""Treats a batch system's SIGTERM and a closing terminal's SIGHUP as Ctrl-C is treated."""

import contextlib
import signal
import sys
import threading
from collections.abc import Callable, Iterator

import typer

from anneal.cli.terminal import echo

_STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
INTERRUPTED = 128 + signal.SIGINT


@contextlib.contextmanager
def interruptible(advice: str = "") -> Iterator[None]:
    """Let any of the signals unwind the block, then say so and exit with the signal's status."""
    statuses: list[int] = []

    def interrupt(number: int) -> None:
        statuses.append(128 + number)
        # A signal often comes twice, to the process and to its group.
        if number == signal.SIGINT or not isinstance(sys.exception(), KeyboardInterrupt):
            raise KeyboardInterrupt

    try:
        with _handling(interrupt):
            yield
    except KeyboardInterrupt:
        echo(f"Interrupted. {advice}".strip(), err=True)
        raise typer.Exit(statuses[0] if statuses else INTERRUPTED) from None


@contextlib.contextmanager
def uninterrupted() -> Iterator[list[int]]:
    """Yield the exit statuses of the signals that come. Only a second Ctrl-C breaks in."""
    statuses: list[int] = []

    def note(number: int) -> None:
        if number == signal.SIGINT and INTERRUPTED in statuses:
            raise KeyboardInterrupt
        statuses.append(128 + number)

    with _handling(note):
        yield statuses


@contextlib.contextmanager
def _handling(handle: Callable[[int], None]) -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, or that the user's code handles, stays so."""
    with contextlib.ExitStack() as stack:
        for number in _STOPS if threading.current_thread() is threading.main_thread() else ():
            if (before := signal.getsignal(number)) in (signal.SIG_DFL, signal.default_int_handler):
                stack.callback(signal.signal, number, before)
                signal.signal(number, lambda number, frame: handle(number))
        yield
