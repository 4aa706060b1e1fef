"""Gives a command the options of every installed reader."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, NewType

from typer import Option

from anneal.cli.terminal import echo
from anneal.storage.formats import Format, load_formats
from anneal.storage.options import ReaderOption, flag, options_of
from anneal.storage.tables import TableOptions

#: A command's parameter of this type gets the readers' options that were given, by name.
Reading = NewType("Reading", dict[str, Any])

#: For options that several formats share: what stands for the value, and what it does.
_HELP = {
    "maximize": ("", "Maximise a QUBO."),
    "colors": ("K", "Find the fewest conflicts with K colours."),
    "given": ("FILE", "A table of vertices whose colour is given."),
    "start": ("LABEL", "An open path from here."),
    "end": ("LABEL", "An open path to here."),
    "open_path": ("", "An open path between any two places."),
    "columns": ("ROLE=NAME,...", "Columns to use, as in x=East,y=North."),
    "decimal": ("MARK", "A table's decimal mark: . or ,"),
    "encoding": ("NAME", "A table's text encoding. Default: UTF-8."),
    "sheet": ("NAME", "The sheet of a workbook."),
}


def with_reader_options(
    command: Callable[..., Any], arguments: Sequence[str]
) -> Callable[..., Any]:
    """Return the command with its `Reading` parameter, if it has one, spread out into options."""
    own = dict(inspect.signature(command, eval_str=True).parameters)
    slot = next((name for name, one in own.items() if one.annotation is Reading), None)
    if slot is None:
        return command
    del own[slot]
    others = {word.split("=")[0] for word in arguments if word[:2] == "--"} - set(map(flag, own))
    # The readers take a while to import, and a problem in the user's own code needs none.
    formats, failures = load_formats() if others else ([], [])
    offered = _declarations(formats, {*own, "help"})
    if others - {"--problem", *map(flag, offered)}:
        for failure in failures:
            echo(f"warning: some options may be missing, since {failure}", err=True)

    @functools.wraps(command)
    def run(**values: Any) -> Any:
        given = {name: values.pop(parameter.name) for name, parameter in offered.items()}
        return command(**values, **{slot: {k: v for k, v in given.items() if v is not None}})

    parameters = [
        one.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for one in (*own.values(), *offered.values())
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {
        one.name: one.annotation for one in parameters if one.annotation is not one.empty
    }
    return run


def named_files(reading: Reading) -> dict[str, str]:
    """Return, by flag, the options given that a reader declares as paths."""
    formats = load_formats()[0] if reading else []
    options = (option for format in formats for option in options_of(format.read).values())
    return {flag(o.name): reading[o.name] for o in options if o.kind is Path and o.name in reading}


def _declarations(formats: list[Format], taken: set[str]) -> dict[str, inspect.Parameter]:
    """Values stay text, since only the format that is chosen knows what type it wants."""
    uses: dict[str, dict[str, ReaderOption]] = {}
    for format in formats:
        for name, option in options_of(format.read).items():
            uses.setdefault(name, {})[format.name] = option
    for field in dataclasses.fields(TableOptions):
        uses.setdefault(field.name, {})["tables"] = ReaderOption(field.name, str, None, None)

    kinds = ", ".join(dict.fromkeys(format.kind for format in formats))
    problem = Option("--problem", metavar="KIND", help=f"What a file holds: {kinds}.")
    declared = {"kind": Annotated[str | None, problem]} if "problem" not in taken else {}
    for name, by_format in uses.items():
        spelt = f"read_{name}" if name in {*taken, "problem"} else name
        options = by_format.values()
        metavar, help = _HELP.get(name, ("VALUE", ""))
        helps = dict.fromkeys(filter(None, (help, *(option.help for option in options))))
        help = " ".join(helps) or f"For {', '.join(by_format)}."
        if all(option.kind is bool for option in options):
            undo = f"/{flag('no_' + spelt)}" * any(option.default is True for option in options)
            declared[name] = Annotated[bool | None, Option(flag(spelt) + undo, help=help)]
        else:
            declared[name] = Annotated[
                str | None, Option(flag(spelt), metavar=metavar or "VALUE", help=help)
            ]
    return {
        name: inspect.Parameter(
            f"reader_option_{name}", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint
        )
        for name, hint in declared.items()
    }
