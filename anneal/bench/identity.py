"""How a folder knows a problem or a schedule again."""

import dataclasses
from typing import Any

from anneal.files import archive
from anneal.native.deep_fingerprint import deep_fingerprint, is_ours
from anneal.native.fingerprint import names_used
from anneal.problem import Problem


def identify(thing: Any) -> str:
    """Return a digest for `ResultFolder.agree`, of a problem, a schedule or any function.

    Ours are known by their data alone, so that a folder outlives an upgrade. The user's are known
    by their code as well.
    """
    if is_ours(type(thing)) and (data := _own_data(thing)) is not None:
        try:
            return "#" + archive.digest((type(thing).__name__, _spelt_out(data)))[:32]
        except archive.NotStorable:  # It holds something of the user's, as Reheating may.
            pass
    return "#" + deep_fingerprint(thing, _own_data)


def _own_data(thing: Any) -> Any:
    """Return what defines one of our schedules, or a problem that says so, without its caches."""
    if dataclasses.is_dataclass(thing) and is_ours(type(thing)):
        # A field left at its default is left out, so that a later release may add fields.
        values = {field: getattr(thing, field.name) for field in dataclasses.fields(thing)}
        return {
            field.name: float(value) if isinstance(value, int | float) else value
            for field, value in values.items()
            if value != field.default
        }
    if not (isinstance(thing, Problem) and hasattr(thing, "identity")):
        return None
    if is_ours(type(thing)) or not is_ours(thing.identity):
        return thing.identity()
    added = _attribute_names(type(thing))
    return thing.identity(), {k: v for k, v in sorted(vars(thing).items()) if k in added}


def _attribute_names(cls: type) -> set[str]:
    """Return the attributes that the user's own methods mention."""
    members = [m for base in cls.__mro__ if not is_ours(base) for m in vars(base).values()]
    functions = [getattr(m, "fget", None) or getattr(m, "func", m) for m in members]
    return {name for f in functions if hasattr(f, "__code__") for name in names_used(f.__code__)[1]}


def _spelt_out(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _spelt_out(value) for name, value in data.items()}
    return identify(data) if dataclasses.is_dataclass(data) and is_ours(type(data)) else data
