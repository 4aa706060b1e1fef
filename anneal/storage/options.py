"""A reader's options, which are its keyword parameters."""

import contextlib
import enum
import inspect
import os
import types
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

from anneal.errors import FileError, InputError, look_up

_TRUTHS = {"true": True, "false": False}


class OptionDoesNotApply(FileError):
    """The file's format has no use for the option `name`."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, str(self))


class ReaderOption(NamedTuple):
    name: str
    #: Its annotation without `| None`, or else the type of its default.
    kind: Any
    default: Any
    #: The text in an annotation such as `Annotated[int, "Rows to skip."]`.
    help: str | None

    def value_of(self, text: str) -> Any:
        """Turn what was typed on a command line into what the reader expects."""
        try:
            return _converted(text, self.kind, flag(self.name))
        except InputError:
            raise
        except ValueError:
            need = "a whole number" if int in (self.kind, *get_args(self.kind)) else "a number"
            raise InputError(f"{flag(self.name)} takes {need}, not {text!r}") from None


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def options_of(read: Callable[..., Any]) -> dict[str, ReaderOption]:
    """Return the parameters that follow the file."""
    signature = inspect.signature(read)
    with contextlib.suppress(NameError):  # An annotation may name what only a type checker imports.
        signature = inspect.signature(read, eval_str=True)
    return {
        parameter.name: _option(parameter)
        for parameter in list(signature.parameters.values())[1:]
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def _option(parameter: inspect.Parameter) -> ReaderOption:
    kind, help = parameter.annotation, None
    if get_origin(kind) is Annotated:
        kind, *extras = get_args(kind)
        help = next((extra for extra in extras if isinstance(extra, str)), None)
    if isinstance(kind, str):
        kind = {"int": int, "float": float, "bool": bool}.get(kind.removesuffix(" | None"), Any)
    if get_origin(kind) in (Union, types.UnionType):
        kinds = [one for one in get_args(kind) if one is not types.NoneType]
        kind = next((widest for widest in (str, float) if widest in kinds), kinds[0])
        kind = next(filter(_is_path, kinds), kind)
    if kind in (parameter.empty, Any):
        kind = type(parameter.default)
    return ReaderOption(parameter.name, Path if _is_path(kind) else kind, parameter.default, help)


def _is_path(kind: Any) -> bool:
    kind = get_origin(kind) or kind
    return isinstance(kind, type) and issubclass(kind, os.PathLike)


def _converted(text: str, kind: Any, option: str) -> Any:
    if kind is bool:
        return look_up(f"value of {option}", text.lower(), _TRUTHS)
    if kind in (int, float, Path):
        return kind(text)
    if isinstance(kind, enum.EnumType):
        choices: list[Any] = list(kind)
        return look_up(f"value of {option}", text, {str(one.value): one for one in choices})
    if (container := get_origin(kind) or kind) in (list, tuple):
        item, *_ = *get_args(kind), str
        return container(_converted(part, item, option) for part in text.split(","))
    return text
