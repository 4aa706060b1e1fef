"""Which class each of a problem's members comes from, and which others its code leads to."""

import dis
import functools
import inspect
import math
import types
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from anneal.native.bytecode import names_used, nested_code, outside_values
from anneal.native.fingerprint import is_library
from anneal.native.hooks import python_function
from anneal.problem import Problem
from anneal.spaces import Partition, Space


def defines(problem: Problem, method: str) -> bool:
    return callable(getattr(problem, method, None))


def overrides(problem: Problem, method: str) -> bool:
    """Return whether a problem has its own version of a method that `Problem` has too."""
    return getattr(getattr(problem, method), "__func__", None) is not getattr(Problem, method)


def depth(problem: Problem, name: str) -> float:
    """Return how many classes up `name` is defined: -1 on the instance, inf if nowhere."""
    if name in vars(problem):
        return -1
    classes = type(problem).__mro__
    return next((level for level, cls in enumerate(classes) if name in vars(cls)), math.inf)


def owner(problem: Problem, name: str) -> type | None:
    """Return the class that defines `name`, or whose methods set it on the instance."""
    classes = type(problem).__mro__
    if name in vars(problem):
        return next((cls for cls in classes if _assigns(cls, name)), None)
    return next((cls for cls in classes if name in vars(cls)), None)


def _assigns(cls: type, name: str) -> bool:
    return any(
        step.opname == "STORE_ATTR" and step.argval == name
        for member in vars(cls).values()
        for function in functions_in(member)
        for code in nested_code(function.__code__)
        if name in code.co_names
        for step in dis.get_instructions(code)
    )


def functions_in(member: object) -> Iterator[types.FunctionType]:
    """Yield the Python code behind a method, a property or a decorated function."""
    member = python_function(member)
    is_descriptor = hasattr(type(member), "__get__")
    if isinstance(member, types.FunctionType):
        if not is_library(member):
            yield member
    elif is_descriptor or isinstance(member, functools.partial | types.MethodType):
        for name in ("__func__", "__wrapped__", "fget", "func"):
            if (inner := getattr(member, name, None)) is not None:
                yield from functions_in(inner)


def reached(problem: Problem, roots: Iterable[str], within: list[type] | None = None) -> set[str]:
    """Return these names, and the attributes that their code mentions, through any helpers.

    Every class's version of a name is followed, since `super()` may lead to it, unless the search
    is to stay `within` some of the classes.
    """
    spaces = [vars(problem), *map(vars, type(problem).__mro__ if within is None else within)]
    names, seen = set(roots), dict[int, Any]()
    pending = [space[name] for name in names for space in spaces if name in space]
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        for space in _spaces_of(value, problem):  # Its methods may be handed the problem.
            spaces.append(space)
            pending += [space[name] for name in names if name in space]
        for function in functions_in(value):
            if function.__module__ == Problem.__module__:  # Its defaults are nobody's own code.
                continue
            new = names_used(function.__code__)[1] - names
            names |= new
            pending += [space[name] for name in new for space in spaces if name in space]
            pending += outside_values(function).values()
    return names


def _spaces_of(value: object, problem: Problem) -> list[Mapping[str, Any]]:
    """Return where the members of a helper are kept, be it a module, a class or an object."""
    if inspect.ismodule(value):
        return [] if is_library(value) else [vars(value)]
    cls = value if isinstance(value, type) else type(value)
    if is_library(cls) or isinstance(problem, cls) or issubclass(cls, Space | Partition):
        return []
    return [getattr(value, "__dict__", {}), *map(vars, cls.__mro__)]


def replaced_since(problem: Problem, base: type, roots: Iterable[str]) -> list[str]:
    """Return the methods of `base` that the roots call, and that the problem has other code for."""
    if not (others := {name for name in _added_since(problem, base) if _has_method(base, name)}):
        return []
    return sorted(others & reached(problem, roots))


def changed_since(problem: Problem, base: type, roots: Iterable[str]) -> list[str]:
    """As `replaced_since`, with any of the roots that `base` lacks."""
    new = _added_since(problem, base).intersection(roots)
    return sorted(new.union(replaced_since(problem, base, roots)))


def _added_since(problem: Problem, base: type) -> set[str]:
    """Return the names whose value is not the one that an instance of `base` would have."""
    classes, own = type(problem).__mro__, vars(problem)
    later = [cls for cls in classes if cls not in base.__mro__]
    names = {name for cls in later for name in vars(cls) if not name.startswith("__")}
    names |= {name for name, value in own.items() if callable(value)}
    mine, inherited = [own, *map(vars, classes)], list(map(vars, base.__mro__))
    return {name for name in names if _look_up(name, mine) is not _look_up(name, inherited)}


def _look_up(name: str, spaces: Iterable[Mapping[str, Any]]) -> Any:
    return next((space[name] for space in spaces if name in space), None)


def _has_method(cls: type, name: str) -> bool:
    """`Problem`'s own methods are placeholders, which nobody's code was written for."""
    method = getattr(cls, name, None)
    is_code = callable(method) or any(functions_in(method))
    return is_code and method is not getattr(Problem, name, None)
