"""`@cost` and `@constraint`, which mark a method as a rule and leave it as it is."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, overload

from anneal.errors import ProblemError, real_number, redirects

F = TypeVar("F", bound=Callable[..., Any])
Combine = Literal["sum", "max"]

_MARK = "__rule__"
_NO_PENALTY = "the search finds the penalty. If the rule may be broken at a price, make it a cost"


@dataclass(frozen=True)
class RuleSpec:
    """What a decorator said of a rule."""

    name: str
    is_constraint: bool
    #: The kind of part that it is handed, or None for the whole state.
    each: str | None = None
    combine: Combine = "sum"
    guide: bool = False
    tolerance: float = 0.0

    @property
    def is_energy(self) -> bool:
        """Whether it is a cost that counts toward the energy."""
        return not (self.is_constraint or self.guide)

    def __str__(self) -> str:
        return f"the {'constraint' if self.is_constraint else 'cost'} {self.name}"


@overload
def cost(method: F, /) -> F: ...
@overload
def cost(
    *, each: str | None = None, combine: Combine = "sum", guide: bool = False
) -> Callable[[F], F]: ...
@redirects(weight="multiply in the rule, as in return 3 * amount")
def cost(
    method: Any = None, /, *, each: str | None = None, combine: Combine = "sum", guide: bool = False
) -> Any:
    """Mark a method as a cost. A problem's energy is the sum of its costs.

    Args:
        method: `(self, part, number)`, or `(self, state)` if there is no `each`.
        each: A kind of part that the space offers, such as `"row"` or `"list"`, or the name of an
            attribute that holds scopes or totals.
        combine: The cost is the `"sum"` over its parts, or their `"max"`.
        guide: It steers `solve`, but is no part of the energy, the costs or sampling.
    """

    def decorate(method: F) -> F:
        rule = RuleSpec(_name_of(method, "cost"), False, each, combine, guide)
        if not isinstance(combine, str) or combine not in ("sum", "max"):
            raise ProblemError(f'combine of {rule} must be "sum" or "max", not {combine!r}')
        if not isinstance(guide, bool):
            raise ProblemError(f"guide of {rule} must be True or False, not {guide!r}")
        return _marked(method, rule)

    return decorate if method is None else decorate(method)


@overload
def constraint(method: F, /) -> F: ...
@overload
def constraint(*, each: str | None = None, tolerance: float = 1e-9) -> Callable[[F], F]: ...
@redirects(weight=_NO_PENALTY, penalty=_NO_PENALTY)
def constraint(method: Any = None, /, *, each: str | None = None, tolerance: float = 1e-9) -> Any:
    """Mark a method as a constraint. It returns the amount by which it is broken, if above 0.

    Args:
        method: `(self, part, number)`, or `(self, state)` if there is no `each`.
        each: As for `cost`. The constraint must hold for every such part.
        tolerance: The largest amount at which it still holds.
    """

    def decorate(method: F) -> F:
        name = _name_of(method, "constraint")
        margin = real_number(f"tolerance of the constraint {name}", tolerance, 0)
        return _marked(method, RuleSpec(name, True, each, tolerance=margin))

    return decorate if method is None else decorate(method)


def spec_on(member: object) -> RuleSpec | None:
    """Return the mark on a member of a class, even from beneath another decorator."""
    if inspect.isfunction(member):
        return vars(member).get(_MARK)
    if hasattr(type(member), "__get__"):
        for name in ("__func__", "__wrapped__", "fget", "func"):
            if inspect.isfunction(inner := getattr(member, name, None)):
                return spec_on(inner)
    return None


def _name_of(method: object, decorator: str) -> str:
    if isinstance(method, str):
        raise ProblemError(f"write @anneal.{decorator}(each={method!r}), with the keyword")
    if not inspect.isfunction(method):
        raise ProblemError(
            f"@anneal.{decorator} goes on an ordinary method, with self, not on {method!r:.80}"
        )
    return method.__name__


def _marked(method: F, rule: RuleSpec) -> F:
    if not isinstance(rule.each, str | None):
        raise ProblemError(
            f'each of {rule} must be the name of a kind of part, such as "row", or of an '
            f"attribute that holds scopes or totals, not {rule.each!r:.80}"
        )
    if earlier := spec_on(method):
        raise ProblemError(f"{earlier} is a rule already; write a second method that calls it")
    vars(method)[_MARK] = rule
    return method
