"""Reads a TOML file of a whole comparison or tuning. Its paths are relative to the file."""

import contextlib
import glob
import os
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from anneal.bench.racing.best_known import read_best_known
from anneal.bench.racing.contestants import OPTIONS, named_contestants
from anneal.bench.racing.design import numbered
from anneal.cli.loading import load_instances
from anneal.cli.race_texts import load_contestant, load_contestants, load_range
from anneal.cli.reading import Reading
from anneal.errors import InputError, look_up
from anneal.storage import Source

_SHARED = (
    "problems reading steps sweeps time_limit runs kernel replicas seed output workers scheduler"
)
SETTINGS = {
    "bench": f"{_SHARED} contestants best_known tolerance".split(),
    "tune": f"{_SHARED} contestant vary trials default held_back".split(),
}


def read_experiment(path: str, command: str, reading: Reading) -> dict[str, Any]:
    """Return the file's settings, with problems and code loaded. `reading` overrules its own."""
    source, folder = Source(path), Path(path).parent
    try:
        settings = tomllib.loads(source.data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise source.error(None, "this is not UTF-8 text, which TOML must be") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        advice = "Text goes in straight quotes, and a path with \\ in 'single quotes'"
        raise source.error(None, f"this is not valid TOML: {error}. {advice}") from None
    with source.blamed(), contextlib.chdir(folder):
        _check_names(settings, command)
        shared = _reader_options(_of_kind("reading", settings.pop("reading", {}), dict))
        settings |= _problems(settings, shared, reading)
        if "contestants" in settings:
            settings["contestants"] = _contestants(settings["contestants"])
        for name in settings.keys() & {"contestant", "default"}:
            settings[name] = load_contestant(settings[name])
        if "vary" in settings:
            ranges = _of_kind("vary", settings["vary"], dict).items()
            settings["vary"] = {name: load_range(name, given) for name, given in ranges}
    if "output" in settings:
        with source.blamed():
            settings["output"] = folder / os.path.expanduser(
                _of_kind("output", settings["output"], str)
            )
    return settings


def names_of(files: Sequence[str]) -> list[str]:
    """Use a file's own name, so that a folder resumes from anywhere, unless two share it."""
    short = [Path(file).name for file in files]
    return numbered(
        name if short.count(name) == 1 else file for name, file in zip(short, files, strict=True)
    )


def _check_names(settings: dict[str, Any], command: str) -> None:
    known = dict.fromkeys(SETTINGS[command])
    for name, value in settings.items():
        for other in SETTINGS.keys() - {command}:
            if name in SETTINGS[other] and name not in known:
                raise InputError(f"{name} is a setting of anneal {other}, not of anneal {command}")
        look_up("setting", name, known)
        for inner, entry in value.items() if isinstance(value, dict) else ():
            # TOML puts every line after a [heading] into that table.
            is_option = inner in OPTIONS and name in ("contestant", "default")
            is_own = (
                is_option or "solver" in value or (name == "vary" and isinstance(entry, str | list))
            )
            if inner in known and inner != "default" and not is_own and not isinstance(entry, dict):
                raise InputError(f"{inner} stands under [{name}]; move it above the first heading")


def _contestants(given: Any) -> dict[str, Any]:
    if isinstance(given, dict):
        return named_contestants({name: load_contestant(each) for name, each in given.items()})
    return named_contestants(load_contestants(given if isinstance(given, list) else [given]))


def _problems(settings: dict[str, Any], shared: Reading, flags: Reading) -> dict[str, Any]:
    """Return the problems by name, and what the file says of each."""
    if not (given := settings.get("problems")):
        raise InputError('it names no problems; add a line such as problems = ["cities.tsp"]')
    entries = _entries(given)
    files = [entry.pop("file") for entry in entries.values()]
    sizes, known = (
        {n: e.pop(key) for n, e in entries.items() if key in e} for key in ("size", "best_known")
    )
    own = [
        Reading({k: flags.get(k, v) for k, v in _reader_options(e).items()})
        for e in entries.values()
    ]
    found: dict[str, Any] = {
        "problems": dict(
            zip(entries, load_instances(files, Reading(shared | flags), own), strict=True)
        )
    }
    if isinstance(table := settings.get("best_known", {}), str):
        by_file = read_best_known(table, [*entries, *files])
        pairs = zip(entries, files, strict=True)
        table = {n: by_file[key] for n, file in pairs for key in (file, n) if key in by_file}
    if table != {} or known:
        found["best_known"] = table | known if isinstance(table, dict) else table
    return found | ({"sizes": sizes} if sizes else {})


def _entries(given: Any) -> dict[str, dict[str, Any]]:
    """Return each problem's settings by its name. A pattern gives one for each file."""
    if not isinstance(given, dict):
        patterns = given if isinstance(given, list) else [given]
        matched = (
            file for each in patterns for file in _matching(_of_kind("a problem", each, str))
        )
        files = list(dict.fromkeys(map(os.path.normpath, matched)))
        return {name: {"file": file} for name, file in zip(names_of(files), files, strict=True)}
    entries = {}
    for name, entry in given.items():
        entry = entry if isinstance(entry, dict) else {"file": entry}
        if "file" not in entry:
            raise InputError(
                f'{name} needs file = "..."; if its name has a dot, put that in quotes'
            )
        files = _matching(pattern := _of_kind(f"the file of {name}", entry["file"], str))
        is_one = files == [os.path.expanduser(pattern)]
        for file, short in zip(files, names_of(files), strict=True):
            entries[name if is_one else f"{name}/{short}"] = entry | {"file": file}
    return entries


def _matching(pattern: str) -> list[str]:
    pattern = os.path.expanduser(pattern)
    if os.path.exists(pattern) or glob.escape(pattern) == pattern:
        return [pattern]
    if not (files := sorted(glob.glob(pattern))):
        raise InputError(f"no file matches {pattern}")
    return files


def _reader_options(table: Mapping[str, Any]) -> Reading:
    """They have the names of the command's flags."""
    names = ("kind" if name == "problem" else name.replace("-", "_") for name in table)
    return Reading(dict(zip(names, table.values(), strict=True)))


def _of_kind(what: str, value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise InputError(
            f"{what} must be {'text' if kind is str else 'a table'}, not {value!r:.80}"
        )
    return value
