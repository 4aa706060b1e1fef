"""One job's attempt, and how it ended."""

import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from anneal.errors import Terminated
from anneal.workers import Payload


class Finished(NamedTuple):
    """How a job ended: with a value, or with an error."""

    key: Any
    value: Any = None
    #: The exception's type and message.
    error: str | None = None
    traceback: str = ""
    #: The job ran out of memory or its process died, so another try may end otherwise.
    lost: bool = False


class Paused(NamedTuple):
    """What a long job returns between two legs. It is run again, and goes on from `checkpoint`."""

    checkpoint: Any


DIED = Finished(None, error="its process died", lost=True)


def attempt(key: Any, function: Callable[..., Any], *arguments: Any) -> Finished:
    """Call a function, and record what it raises. Only a signal to stop gets through."""
    try:
        return Finished(key, function(*arguments))
    except Terminated:
        raise
    except (Exception, SystemExit) as error:
        message = f"{type(error).__name__}: {error}"
        machines_fault = isinstance(error, MemoryError | ImportError)
        return Finished(key, None, message, traceback.format_exc(), machines_fault)


def open_and_attempt(*payloads: Payload) -> Finished:
    """What a worker runs. The key stays at home."""
    return attempt(None, *(payload.open() for payload in payloads))
