"""What the commands that fill a folder of results have in common."""

import contextlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from anneal.cli.signals import interruptible
from anneal.cli.terminal import progress_bar
from anneal.errors import InputError
from anneal.files import require_writable

T = TypeVar("T")


def run_experiment(
    title: str,
    run: Callable[..., T],
    folder: Path | None,
    *,
    outputs: Iterable[str],
    load: Callable[[Path], T],
    if_interrupted: str,
) -> tuple[T, Exception | None]:
    """Call `run(output=folder, callback=...)` under a bar, and return its result and no error.

    If every run was saved and only the `outputs` failed, return `load(folder)` and that error.
    """
    if folder:
        _require_replaceable(folder / name for name in outputs)
    is_complete = False
    with interruptible(if_interrupted), progress_bar(title) as update:

        def tell(done: int, total: int) -> None:
            nonlocal is_complete
            is_complete = done == total
            update(done / total, f"{done:,} of {total:,} runs")

        try:
            return run(output=folder, callback=tell), None
        except Exception as error:
            if folder and is_complete:
                with contextlib.suppress(InputError):
                    return load(folder), error
            raise


def _require_replaceable(places: Iterable[Path]) -> None:
    """A table or a figure from an earlier call may well be open in another program."""
    for place in places:
        for file in place.iterdir() if place.is_dir() else [place]:
            if os.path.lexists(file) and not file.is_dir() and not file.name.startswith("."):
                require_writable(file)
