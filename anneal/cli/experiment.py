"""What the commands that fill a folder of results have in common."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from anneal.cli.delivery import Delivery
from anneal.cli.signals import interruptible
from anneal.cli.terminal import progress_bar
from anneal.progress import runs_done

T = TypeVar("T")


def run_experiment(
    title: str,
    run: Callable[..., T],
    folder: Path | None,
    *,
    as_text: Callable[[T], str],
    if_interrupted: str | None = None,
) -> tuple[T, Exception | None]:
    """Call `run(output=folder, callback=...)` under a bar, and return its result and no error.

    If it fails late, return what it had finished and that error.
    """
    kept = f"Finished runs are in {folder}; the same command resumes." if folder else ""
    with interruptible(kept if if_interrupted is None else if_interrupted):
        try:
            with progress_bar(title) as update:
                found = run(output=folder, callback=lambda *counts: update(*runs_done(*counts)))
                return found, None
        except (Exception, KeyboardInterrupt) as error:
            finished = getattr(error, "result", None)
            if finished is not None and isinstance(error, Exception):
                return finished, error
            if finished is not None and not folder:
                delivery, text = Delivery(), as_text(finished)
                if not delivery.show(text):
                    delivery.keep_spare(text, ".txt")
            raise
