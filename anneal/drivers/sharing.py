"""Keeps two of a program's threads from running one problem object at once."""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from anneal.copies import private_copy

F = TypeVar("F", bound=Callable[..., Any])

#: By the id of each problem that is being run, the thread that runs it.
_users: dict[int, int] = {}


def for_this_thread(driver: F) -> F:
    """Give a driver a copy of a problem that another thread is running, and may be writing to."""

    @functools.wraps(driver)
    def run(problem: Any, *arguments: Any, **options: Any) -> Any:
        key, thread = id(problem), threading.get_ident()
        if _users.get(key) == thread:  # A run within a run, as from a callback.
            return driver(problem, *arguments, **options)
        if _users.setdefault(key, thread) != thread:
            return driver(private_copy(problem), *arguments, **options)
        try:
            return driver(problem, *arguments, **options)
        finally:
            del _users[key]

    return cast(F, run)
