"""The progress bar: in a notebook, or on standard error."""

import contextlib
import datetime
import html
import math
import os
import sys
import time
import unicodedata
from collections.abc import Callable
from typing import Any

from anneal.printing import encodable, printable

__all__ = ["ProgressBar", "runs_done"]

_REDRAW_SECONDS = 0.1
_LENGTH = 20


def _to_stderr(text: str) -> None:
    with contextlib.suppress(OSError):  # A terminal that hangs up must not end the run.
        print(text, end="", file=sys.stderr, flush=True)


def runs_done(done: int, total: int) -> tuple[float, str]:
    """Return the fraction and the status of a batch."""
    return done / total, f"{done:,} of {total:,} runs"


def run_counter(
    callback: Callable[[int, int], object] | None, *, with_bar: bool
) -> Callable[[int, int], None]:
    """Return a function that tells the callback, and any bar, the runs done and those in all."""
    bar = ProgressBar() if with_bar else None

    def tell(done: int, total: int) -> None:
        if bar:
            bar.update(*runs_done(done, total), last=done == total)
        if callback:
            callback(done, total)

    return tell


class ProgressBar:
    """One line, drawn over itself, with the share that is done and the time that is left."""

    def __init__(self, title: str = "", write: Callable[[str], None] = _to_stderr) -> None:
        self._title, self._write = title, write
        self._drawn_at, self._drawn, self._drawn_width = -math.inf, 0.0, 0
        #: The time and the fraction of the first update, since resumed work doesn't start at 0.
        self._began: tuple[float, float] | None = None
        self._display: Any = None
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        self._in_notebook = hasattr(shell, "kernel")

    def update(self, fraction: float, status: str, last: bool = False) -> None:
        now = time.perf_counter()
        began, done_before = self._began = self._began or (now, fraction)
        # No later update may come to put a stale share right, so a new one is always drawn.
        if not last and now - self._drawn_at < _REDRAW_SECONDS and fraction < self._drawn + 0.01:
            return
        self._drawn = fraction
        self._drawn_at, text = now, f"{fraction:4.0%}  {status}"
        if not last and fraction > done_before + 1e-6:
            seconds = (now - began) * max(0, 1 - fraction) / (fraction - done_before)
            text += f"  {datetime.timedelta(seconds=round(seconds))} left"
        self.draw(fraction, text, last)

    def draw(self, fraction: float, text: str, last: bool = False) -> None:
        if self._in_notebook:
            self._show_in_notebook(fraction, text)
            return
        bar = "#" * int(_LENGTH * fraction)
        line = _clipped(f"{self._title} [{bar:<{_LENGTH}}] {text}".lstrip())
        padding = " " * (self._drawn_width - _width(line))
        self._write(f"\r{line}{padding}" + "\n" * last)
        self._drawn_width = 0 if last else _width(line)

    def erase(self) -> None:
        """Leave the line empty, until the next update."""
        if self._drawn_width:
            self._write(f"\r{' ' * self._drawn_width}\r")
            self._drawn_width = 0

    def _show_in_notebook(self, fraction: float, text: str) -> None:
        from IPython.display import DisplayHandle

        markup = f'<progress value="{fraction:.3f}"></progress> {html.escape(text)}'
        show = self._display.update if self._display else None
        self._display = self._display or DisplayHandle()
        (show or self._display.display)({"text/html": markup, "text/plain": text}, raw=True)


def _clipped(line: str) -> str:
    """Drop the start of a line that would wrap, since it could then not be drawn over."""
    line = encodable(printable(" ".join(line.splitlines())), getattr(sys.stderr, "encoding", None))
    try:
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
    except (AttributeError, OSError, ValueError):  # It is no terminal.
        return line
    while _width(line) >= columns:
        line = line[1:]
    return line


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(c) in ("W", "F")) for c in text)
