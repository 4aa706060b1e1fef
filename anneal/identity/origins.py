"""Whose code something is: ours, an installed package's, or the user's."""

import inspect
import os
from pathlib import Path
from typing import Any

_OUR_FOLDERS = tuple(
    f"{Path(__file__).parents[2] / name}{os.sep}" for name in ("anneal", "problems")
)


def file_of(thing: Any) -> str:
    """Return the file of a module, or of the module that a class or a function is from."""
    return getattr(inspect.getmodule(thing), "__file__", None) or ""


def package_of(thing: Any) -> str:
    return getattr(inspect.getmodule(thing), "__name__", "").partition(".")[0]


def is_ours(thing: Any) -> bool:
    return file_of(thing).startswith(_OUR_FOLDERS)


def is_installed(thing: Any) -> bool:
    # Not by `site.getsitepackages()`, which on Windows lists the environment's own folder too.
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file_of(thing)).parts)
