"""Output: plain text that can't steer the terminal, JSON, and a progress bar."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from anneal.files.text import to_json

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out the control characters that a file's name or contents may hold."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def echo(text: str = "", err: bool = False) -> None:
    stream = sys.stderr if err else sys.stdout
    encoding = stream.encoding or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), file=stream)


def print_json(value: Any) -> None:
    print(to_json(value))


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """Yield `update(fraction, status)`, which draws on standard error if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda fraction, status: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(printable(title), total=1, status="")
        yield lambda fraction, status: bar.update(
            task, completed=fraction, status=printable(status)
        )
