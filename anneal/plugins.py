"""Imports what installed packages plug in, so that a broken one harms no other."""

import importlib.util
from collections.abc import Callable, Iterable
from importlib.metadata import EntryPoint
from typing import Any, TypeVar

T = TypeVar("T")


def load_plugins(
    entries: Iterable[EntryPoint], accept: Callable[[Any], T]
) -> tuple[dict[EntryPoint, T], list[str]]:
    """Return what `accept` makes of each entry point, and a sentence for each cause of failure."""
    loaded: dict[EntryPoint, T] = {}
    failed: dict[str, list[str]] = {}
    for entry in entries:
        try:
            loaded[entry] = accept(_load(entry))
        except (Exception, SystemExit) as error:
            failed.setdefault(f"{type(error).__name__}: {error}", []).append(entry.name)
    return loaded, [
        f"the plug-in{'s' * (len(names) > 1)} {', '.join(names)} could not be loaded: {cause}"
        for cause, names in failed.items()
    ]


def _load(entry: EntryPoint) -> Any:
    """Python looks beside the script first, where a namesake of the plug-in's package may lie."""
    package, *inner = entry.module.split(".")
    found = importlib.util.find_spec(package)
    if not (found and found.origin and inner):
        return entry.load()
    if found.submodule_search_locations is not None:  # Otherwise, don't even run it.
        try:
            return entry.load()
        except ModuleNotFoundError as error:
            if error.name != f"{package}.{inner[0]}":
                raise
    raise ImportError(
        f"{found.origin} is imported as {package!r} and lacks the plug-in's code; if it is yours, "
        "rename it, since it hides the installed package"
    )
