"""What anneal raises and warns, and the checks on plain arguments that every layer shares."""

import functools
import inspect
import math
import numbers
import pickle
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

__all__ = [
    "AnnealWarning",
    "CompileError",
    "FileError",
    "InputError",
    "ProblemError",
    "Terminated",
    "attach_result",
    "can_take",
    "distinct_labels",
    "look_up",
    "real_number",
    "redirects",
    "warn",
    "whole_number",
]

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

#: Our packages, and those whose decorators stand between our functions.
_PASSED_OVER = ("anneal", "problems", "contextlib", "functools")


class InputError(ValueError):
    """An argument, an option or a file is wrong. The message gives the cause."""


class FileError(InputError):
    """An input file is wrong. The message names the file, and the line where there is one."""


class ProblemError(InputError):
    """A problem's own code breaks the contract of `Problem`."""


class CompileError(ProblemError):
    """A `@compiled` problem holds code that can't become machine code."""


class Terminated(SystemExit):
    """SIGTERM or SIGHUP ended a run, which saved any checkpoint first.

    `result` is the best so far, and `code` is the exit status that the signal would have given.
    """

    def __init__(self, result: Any, signal_number: int = signal.SIGTERM) -> None:
        super().__init__(128 + signal_number)
        self.result = result


class AnnealWarning(UserWarning):
    """A result should not be trusted as it stands."""


def warn(message: str) -> None:
    """Issue an `AnnealWarning` that points at the user's own line, however deep it arose."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _PASSED_OVER:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, AnnealWarning, stacklevel=level)


class _SendableAttributes(dict[str, Any]):
    """An exception must reach another process even if the result that it carries can't."""

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        sent = dict(self)
        for name in sent.keys() & {"result", "anneal_result"}:
            try:
                pickle.dumps(sent[name])
            except Exception:
                del sent[name]
        return dict, (sent,)


def attach_result(error: BaseException, result: Any, summary: str) -> None:
    """Let an exception carry what was found before it. An attribute of its own is left alone."""
    held = getattr(error, "result", None)
    is_ours = type(held).__module__.startswith(("anneal.", "problems."))
    name = "result" if held is None or is_ours else "anneal_result"
    error.__dict__ = _SendableAttributes(vars(error), **{name: result})
    error.add_note(f"This exception's `{name}` holds {summary}.")


def whole_number(name: str, value: Any, minimum: int = 0) -> int:
    """Return `value` as an int. A float such as 1e6 passes, since people write budgets so."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and minimum <= value < math.inf and value == int(value)):
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
    return int(value)


def real_number(name: str, value: Any, minimum: float = -math.inf, *, finite: bool = True) -> float:
    """Return `value` as a float, refusing NaN, anything below `minimum` and, if asked, infinity."""
    is_number = isinstance(value, (float, numbers.Real)) and not isinstance(value, bool)
    if not (is_number and value >= minimum and not (finite and math.isinf(value))):
        need = "a finite number" if finite else "a number"
        if minimum > -math.inf:
            need += f" of at least {minimum:g}"
        raise InputError(f"{name} must be {need}, not {value!r}")
    return float(value)


def look_up(what: str, name: Any, known: Mapping[str, T]) -> T:
    """Return `known[name]`, or list the names that would have worked."""
    if not isinstance(name, str) or name not in known:
        raise InputError(f"unknown {what} {name!r}; choose from {', '.join(known)}")
    return known[name]


def can_take(function: Any, /, *arguments: Any, **keywords: Any) -> bool:
    """Say whether something can be called with these arguments, without calling it."""
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    except ValueError:  # Some built-in callables don't say.
        pass
    return True


def redirects(**advice: str) -> Callable[[F], F]:
    """Have a function refuse keywords that people know from elsewhere, and say what to write."""

    def decorate(function: F) -> F:
        @functools.wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            if found := [f"no {name}=: {advice[name]}" for name in keywords if name in advice]:
                raise InputError(f"{function.__name__} takes {'. It takes '.join(found)}")
            return function(*arguments, **keywords)

        return cast(F, checked)

    return decorate


def distinct_labels(labels: Iterable[Hashable]) -> Sequence[Hashable]:
    """Return labels as a sequence of Python values, refusing any that is repeated."""
    if isinstance(labels, range):
        return labels
    try:
        listed = labels.tolist() if hasattr(labels, "tolist") else list(labels)
        counts = Counter(listed)
    except TypeError as error:
        raise InputError(f"labels must be a sequence of hashable values: {error}") from None
    if len(counts) < len(listed):
        raise InputError(f"labels must differ, but {counts.most_common(1)[0][0]!r} is repeated")
    return listed
