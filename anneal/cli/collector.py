"""Keeps Python's garbage collector from going through the compiler's many objects in vain."""

import atexit
import gc

#: So many new objects start a collection. Python's own figure is a few thousand at most.
_THRESHOLD = 1_000_000
_USUAL_THRESHOLDS = gc.get_threshold()


def collect_seldom() -> None:
    """For a process that runs one command. What is left at its end, the system frees at once."""
    gc.set_threshold(_THRESHOLD)
    atexit.register(gc.freeze)


def collect_as_usual() -> None:
    """A user's code may leave large arrays in cycles, or a file that only a collection flushes."""
    if gc.get_threshold()[0] == _THRESHOLD:
        gc.set_threshold(*_USUAL_THRESHOLDS)
    atexit.unregister(gc.freeze)
