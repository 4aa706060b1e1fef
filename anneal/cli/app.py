"""Finds the subcommand, runs it, and turns our errors into one message and exit status 2."""

import sys
import warnings
from collections.abc import Callable, Sequence
from importlib.metadata import EntryPoint, entry_points
from typing import Annotated, Any

import typer

import anneal
from anneal.cli.collector import collect_seldom
from anneal.cli.reading import with_reader_options
from anneal.cli.terminal import echo, spell_out_what_streams_lack
from anneal.errors import InputError
from anneal.native import on_first_compile
from anneal.plugins import load_plugins

_OWN_COMMANDS = ("solve", "check", "bench", "tune")


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None and sys.argv[1:2] == ["solve"]:  # Others may make garbage for hours.
        collect_seldom()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    announce = "Compiling to machine code. This happens once, and is not part of the time limit."
    spell_out_what_streams_lack()
    try:
        with warnings.catch_warnings(), on_first_compile(lambda: echo(announce, err=True)):
            warnings.showwarning = _show_warning
            _build_app(arguments)(arguments, prog_name="anneal")
    except InputError as error:
        echo(f"error: {error}", err=True)
        sys.exit(2)
    except MemoryError:
        echo("error: there is not enough memory for this problem", err=True)
        sys.exit(2)


def _build_app(arguments: list[str]) -> typer.Typer:
    wanted = arguments[0] if arguments else None
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_options)
    commands = {
        name: EntryPoint(name, f"anneal.cli.{name}:{name}", "anneal.commands")
        for name in _OWN_COMMANDS
    }
    if wanted not in commands:
        commands |= {entry.name: entry for entry in entry_points(group="anneal.commands")}

    def as_command(function: Callable[..., Any]) -> Callable[..., Any]:
        return with_reader_options(function, arguments if wanted in commands else [])

    # Import only the one that will run, since some need libraries that are slow to load.
    entries = [commands[wanted]] if wanted in commands else commands.values()
    loaded, failures = load_plugins(entries, as_command)
    for failure in failures:
        if wanted in commands:
            raise InputError(failure)
        echo(f"warning: {failure}", err=True)
    for entry, command in loaded.items():
        app.command(entry.name)(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        echo(f"anneal {anneal.__version__}")
        raise typer.Exit()


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Simulated annealing and Boltzmann sampling at compiled speed."""


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    echo(f"warning: {message}", err=True)
