"""Finds a problem's space and its rules, and the parts that each rule is handed."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any

from anneal.errors import InputError, ProblemError
from anneal.rules.decorators import RuleSpec, spec_on
from anneal.spaces import Partition, Space
from anneal.spaces.partitions import UnassignedParts

#: The ways in which a problem writes a move of its own.
MOVE_FORMS = ("move_weights", "propose", "neighbour")

#: What means something on a `Problem` already, by the contract in its docstring.
_RESERVED = frozenset(
    {*MOVE_FORMS, "apply", "delta", "log_proposal_ratio", "neighbour_in_space", "tune"}
    | {"space", "initial_state", "validate_state", "decode", "plot", "order_parameter"}
    | {"energy", "is_feasible", "energy_is_penalty", "lower_bound", "sweep_size", "log_state_count"}
    | {"identity", "state_to_data", "state_from_data", "is_series", "solve_series"}
    | {"tuned_kernels", "default_kernel", "tuned_methods"}
)


def space_of(problem: object) -> Space | None:
    """Return `problem.space` if it is one of ours. A program may mean something else by it."""
    is_computed = hasattr(getattr(type(problem), "space", None), "__get__")
    if is_computed and any(getattr(problem, form, None) is not None for form in MOVE_FORMS):
        return None  # It may list every state, and nobody has asked for that.
    space = getattr(problem, "space", None)
    return space if isinstance(space, Space) else None


def has_rules(problem: object) -> bool:
    return bool(rules_of(type(problem)))


def rules_of(cls: type) -> list[RuleSpec]:
    """Return a class's rules in the order of definition, those of its bases first.

    An override keeps its place, and is that rule even without a decorator. None drops a rule.
    """
    rules: dict[str, RuleSpec] = {}
    for base in reversed(cls.__mro__[:-1]):
        for name, member in vars(base).items():
            if member is None:
                rules.pop(name, None)
            elif rule := spec_on(member):
                rules[name] = rule if rule.name == name else dataclasses.replace(rule, name=name)
    return list(rules.values())


def require_method(problem: object, rule: RuleSpec) -> None:
    """Refuse a rule that its name doesn't lead to, or that takes the place of something else."""
    owner = type(problem).__name__
    if rule.name in _RESERVED:
        raise ProblemError(
            f"{rule} needs another name, since {rule.name} means something else to a Problem"
        )
    if rule.name in getattr(problem, "__dict__", ()):
        raise ProblemError(
            f"the attribute self.{rule.name} hides {rule} of {owner}; rename one of them"
        )
    if not inspect.isfunction(inspect.getattr_static(problem, rule.name)):
        raise ProblemError(f"{rule} of {owner} must be an ordinary method, with self")


def partition_for(problem: object, space: Space | None, rule: RuleSpec) -> Partition | None:
    """Return the parts that `each` names, on an attribute or in the space."""
    if rule.each is None:
        return None
    if space is None:
        raise ProblemError(
            f"{rule} has each={rule.each!r}, but {type(problem).__name__} has no space to take "
            "parts from; set self.space to one of anneal.spaces, or leave each out"
        )
    if isinstance(held := getattr(problem, rule.each, None), Partition):
        if not any(held.space is own for own in (space, *getattr(space, "factors", {}).values())):
            raise ProblemError(
                f"{rule} has each={rule.each!r}, but self.{rule.each} was made from another "
                "space; make it with self.space.scopes or self.space.totals"
            )
        return held
    try:
        return space.partition(rule.each)
    except InputError as error:
        attributes = getattr(problem, "__dict__", {})
        names = [name for name, value in attributes.items() if isinstance(value, Partition)]
        others = f". The attributes with scopes or totals are {', '.join(names)}" * bool(names)
        if rule.each.endswith("unassigned"):
            others += '. Only Lists with optional=True leave items out, and so offer "unassigned"'
        raise ProblemError(f"in {rule}: {error}{others}") from None


def require_arguments(method: Callable[..., Any], rule: RuleSpec, parts: Partition | None) -> int:
    """Refuse a rule that can't take its arguments, and return how many they are."""
    wanted = ["state"] if parts is None else ["part", "number"]
    wanted = ["item"] if isinstance(parts, UnassignedParts) else wanted
    try:
        inspect.signature(method, follow_wrapped=False).bind(*wanted)
    except (TypeError, ValueError):  # The second is for a method without even `self`.
        each = "no each" if rule.each is None else f"each={rule.each!r}"
        raise ProblemError(
            f"{rule} has {each}, so it must take (self, {', '.join(wanted)})"
        ) from None
    return len(wanted)
