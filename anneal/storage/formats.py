"""File formats, which problems plug in through the `anneal.formats` entry points."""

import dataclasses
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from anneal.errors import InputError, look_up, warn
from anneal.garbage import without_collecting
from anneal.plugins import load_plugins
from anneal.storage.instance import Instance
from anneal.storage.options import OptionDoesNotApply, flag, options_of
from anneal.storage.source import Source
from anneal.storage.tables import Table, TableOptions, read_table, why_no_columns
from anneal.storage.tables.grid import TEXT_SUFFIXES, WORKBOOK_SUFFIXES


@dataclass(frozen=True)
class Format:
    """One way to read a file. An entry point names a sequence of these."""

    #: As listed to the user: "TSPLIB".
    name: str
    #: The kind of problem that it gives.
    kind: str
    #: Says from a quick look whether the file is in this format.
    recognises: Callable[[Any], bool]
    #: `read(source, *, ...)`. Its keyword parameters are the options that apply to the format.
    read: Callable[..., Instance]
    #: Says whether the file could be read this way if `--problem` asked. By default, `recognises`.
    could_be: Callable[[Any], bool] | None = None
    #: The functions above are given a `Table` in place of a `Source`.
    tabular: bool = False

    def unknown(self, options: dict[str, Any]) -> list[str]:
        return sorted(options.keys() - inspect.signature(self.read).parameters.keys())

    def arguments(self, options: dict[str, Any]) -> dict[str, Any]:
        """Return the options as `read` expects them. From a command line they come as text."""
        arguments = dict(options)
        for name, option in options_of(self.read).items():
            if isinstance(options.get(name), str):
                arguments[name] = option.value_of(options[name])
            elif name not in options and option.default is inspect.Parameter.empty:
                raise InputError(f"the format {self.name} needs {flag(name)}")
        return arguments


def load_formats() -> tuple[list[Format], list[str]]:
    """Return the formats, and the reasons why any plug-ins could not be loaded."""

    def as_formats(named: Any) -> list[Format]:
        formats = list(named)
        if not all(isinstance(format, Format) for format in formats):
            raise TypeError("its entry point must name a sequence of Format objects")
        return formats

    loaded, failures = load_plugins(entry_points(group="anneal.formats"), as_formats)
    return [format for formats in loaded.values() for format in formats], failures


def read(path: str | os.PathLike[str], kind: str | None = None, **options: Any) -> Instance:
    """Read a problem from a file, in whichever installed format recognises it.

    `kind` settles what the file holds where it could be several problems. Options are those of
    `anneal solve` that concern the file, such as `colors=5` or `columns="x=East,y=North"`.
    """
    formats, failures = load_formats()
    missing = "; ".join(failures)
    if missing and not formats:
        raise InputError(f"{path}: no format can be read, since {missing}")
    try:
        with without_collecting():
            instance = _read(formats, path, kind, options)
    except InputError as error:
        if missing:
            error.args = (f"{error}. Some formats are missing, since {missing}",)
        raise
    if missing:  # One of them might have read the file in another way.
        warn(f"some formats are missing, since {missing}")
    return instance


def _read(
    formats: list[Format], path: str | os.PathLike[str], kind: str | None, options: dict[str, Any]
) -> Instance:
    if kind is not None:
        look_up("problem", kind, {format.kind: format for format in formats})
        formats = [format for format in formats if format.kind == kind]
    expected = ", ".join(dict.fromkeys(format.name for format in formats))
    if Path(path).is_dir():
        raise InputError(f"{path}: this is a folder; the formats are: {expected}")
    source = Source(path)
    if source.suffix in (".xls", ".ods", ".numbers"):
        raise source.error(None, f"we can't read {source.suffix} files; save it as .xlsx or CSV")
    is_table = source.suffix in TEXT_SUFFIXES + WORKBOOK_SUFFIXES
    contents: Source | Table = source
    fitting = [] if is_table else _fitting([f for f in formats if not f.tabular], source, kind)
    # Spreadsheets give the extension .txt to tab-separated text.
    may_be_table = is_table or source.suffix == ".txt" or "columns" in options
    if not fitting and source.head and may_be_table:
        names = [field.name for field in dataclasses.fields(TableOptions)]
        contents = read_table(source, TableOptions(*(options.pop(name, None) for name in names)))
        fitting = _fitting([f for f in formats if f.tabular], contents, kind)
        if not fitting and (is_table or contents.options.columns):
            contents.require_calculated(contents.rows)
            raise source.error(None, why_no_columns(contents))
    if not fitting and not source.head:
        raise source.error(None, f"the file is empty; the formats are: {expected}")
    if not fitting:
        raise source.error(
            None,
            f"not a problem that we can read; the formats are: {expected}. If each line is an "
            "edge, give --columns source=1,target=2",
        )
    with source.blamed():
        format = _choose(source, fitting, options)
        return format.read(contents, **format.arguments(options))


def _fitting(formats: list[Format], contents: Source | Table, kind: str | None) -> list[Format]:
    recognised = [format for format in formats if format.recognises(contents)]
    if recognised or kind is None:
        return recognised
    return [format for format in formats if format.could_be and format.could_be(contents)]


def _choose(source: Source, fitting: list[Format], options: dict[str, Any]) -> Format:
    """An option such as `colors` may show which of several problems is meant."""
    usable = [format for format in fitting if not format.unknown(options)]
    if not usable:
        nearest = min(fitting, key=lambda format: len(format.unknown(options)))
        name = nearest.unknown(options)[0]
        cause = f"{flag(name)} does not apply to the format {nearest.name}"
        if name == "columns" and source.suffix == ".txt":
            cause += "; to read the file as a table, give it the extension .csv"
        if name == "problem":
            cause = "in Python, the keyword for --problem is kind"
        raise OptionDoesNotApply(name, f"{source.path}: {cause}")
    if len(kinds := dict.fromkeys(format.kind for format in usable)) > 1:
        choices = ", ".join(kinds)
        raise source.error(None, f"this could pose several problems; give --problem: {choices}")
    return usable[0]
