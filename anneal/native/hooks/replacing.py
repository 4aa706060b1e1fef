"""Stands in for a part of Numba, for a while."""

import contextlib
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def replaced(owner: Any, name: str, stand_in: Any) -> Iterator[None]:
    original = getattr(owner, name)
    try:
        setattr(owner, name, stand_in)
        yield
    finally:
        setattr(owner, name, original)
