"""Rules see numbers and arrays. This says so to one that was written for labels or for pandas."""

from typing import Any

from anneal.errors import ProblemError
from anneal.native.frames import frames_read
from anneal.rules.comparisons import strings_compared
from anneal.rules.decorators import RuleSpec
from anneal.spaces import Space
from anneal.spaces.axes import Axis, some


def refuse_comparing_labels(method: Any, rule: RuleSpec, space: Space, arguments: int) -> None:
    """Such a comparison is always false, so the rule would vanish without a sign."""
    code = method.__func__.__code__
    given = frozenset(code.co_varnames[: code.co_argcount][1 : 1 + arguments])
    for label in sorted(strings_compared(code, given)):
        for axis in _axes(space):
            if label in axis:
                raise ProblemError(
                    f"{rule} compares a number with the label {label!r}, which it never equals. "
                    f"Rules see numbers, and the {axis.noun} {label!r} is number "
                    f"{axis.number('', label)}. Look that up in __init__, as in self.wanted = "
                    f"list({axis.noun}s).index({label!r}), and compare with self.wanted"
                )


def cause_of(error: Exception, method: Any, space: Space | None) -> str | None:
    """Return a sentence on why a rule raised, if it may have taken an array for something else."""
    frames = frames_read(method)
    if isinstance(error, AttributeError):
        frames = {name: array for name, array in frames.items() if array is error.obj}
    elif not (isinstance(error, IndexError) and str(error).startswith("only integers")):
        return None
    if frames:
        name = list(frames)[-1]
        return (
            f"A rule sees {' and '.join(f'self.{name}' for name in frames)} as a NumPy array, "
            "without pandas' labels, whether or not the class is compiled. Index it by position, "
            f"as in self.{name}[{', '.join('ij'[: frames[name].ndim])}]. In __init__, put the "
            "rows in the space's order with .loc, and keep each column that you need by name as "
            "an attribute of its own"
        )
    named = [axis for axis in _axes(space) if isinstance(axis.label(0), str)] if space else []
    if named and isinstance(error, IndexError):
        return (
            f"A state is an array that is indexed by position, even though the {named[0].noun}s "
            f"have names. They are numbered from 0 in the order {some(named[0].labels)}"
        )
    return None


def _axes(space: Space) -> list[Axis]:
    factors = getattr(space, "factors", {"": space}).values()
    held = (value for factor in factors for value in vars(factor).values())
    return [side for axis in held if isinstance(axis, Axis) for side in axis.sides]
