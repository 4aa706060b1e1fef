"""A folder of results that a later call resumes or extends."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from anneal.errors import InputError, warn
from anneal.files import archive, make_folder, replacing, require_writable, to_json
from anneal.files.lock import locked
from anneal.identity import Identity

_MANIFEST, _RESULTS, _LOCK = "experiment.json", "results", ".anneal-lock"
_CHECKPOINTS = "checkpoints"
#: Of the files of results and checkpoints. What they hold goes by the folder's own version.
_FILE_FORMAT = 1

Key = tuple[Any, ...]


class ResultFolder(Mapping[Key, Any]):
    """Finished results by key, each in a file of its own, and the settings that they came from.

    One process at a time may hold a folder, in a `with` block. Others may `read` it meanwhile.

    Args:
        path: The folder, which is made if need be. With None, nothing is written.
        kind: What it holds, as a message would say it: "schedule comparison".
        outputs: The files and folders that the caller will write in it. If one of these is there
            already and the folder is not ours, it is the user's, and the folder is refused.
        version: The format that the caller writes. It must be able to read the earlier ones.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None,
        kind: str,
        outputs: Sequence[str] = (),
        version: int = 1,
    ) -> None:
        self.path = None if path is None else Path(path)
        #: What the results depend on, as it was last recorded.
        self.settings: dict[str, Any] = {}
        #: Anything else worth keeping, as JSON values. They are saved with the settings.
        self.notes: dict[str, Any] = {}
        self._kind, self._outputs, self._version = kind, outputs, version
        self._results: dict[Key, Any] = {}
        #: Those that are not written, for want of a folder or of plain data.
        self._checkpoints: dict[Key, Any] = {}
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        if self.path is None:
            return self
        with contextlib.ExitStack() as stack:
            try:
                self._refuse_foreign_files(self.path)
                self.path.mkdir(parents=True, exist_ok=True)
                stack.enter_context(locked(self.path / _LOCK, self.path))
            except OSError as error:
                raise InputError(f"{self.path}: can't write here: {error.strerror}") from None
            require_writable(self.path / _MANIFEST)
            if (self.path / _MANIFEST).exists():
                self.read()
            self._require_replaceable(self.path)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _refuse_foreign_files(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path}: this is a file; give the name of a folder")
        taken = [name for name in (_RESULTS, *self._outputs) if os.path.lexists(path / name)]
        if taken and not (path / _MANIFEST).exists():
            raise InputError(
                f"{path}: it holds no {self._kind}, and its {taken[0]} would be overwritten; "
                "name another folder"
            )

    def _require_replaceable(self, path: Path) -> None:
        """A table or a figure from an earlier call may well be open in another program."""
        for place in (path / name for name in self._outputs):
            for file in place.iterdir() if place.is_dir() else [place]:
                if os.path.lexists(file) and not file.is_dir() and not file.name.startswith("."):
                    require_writable(file)

    def peek(self) -> dict[str, Any]:
        """Return the settings, if there are any yet, without making or holding the folder."""
        if self.path is not None and os.path.isfile(self.path / _MANIFEST):
            self._read_manifest()
        return self.settings

    def read(self) -> Self:
        """Load the settings, the notes and every result."""
        assert self.path is not None
        self._read_manifest()
        for result in sorted((self.path / _RESULTS).glob("[0-9a-f]" * 24 + ".npz")):
            try:
                _, (key, value) = archive.read(result, "result", _FILE_FORMAT)
                self._results[key] = value
            except InputError as error:
                warn(f"{error}; it counts as missing")
        return self

    def _read_manifest(self) -> None:
        assert self.path is not None
        file = self.path / _MANIFEST
        try:
            manifest = json.loads(file.read_bytes())
            kind, version = manifest["kind"], manifest["format"]
            if is_known := version in range(1, self._version + 1):
                self.settings, self.notes = dict(manifest["settings"]), dict(manifest["notes"])
        except OSError as error:
            raise InputError(f"{file}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError(f"{file}: this is not of a {self._kind}, or it is damaged") from None
        if kind != self._kind:
            raise InputError(f"{self.path}: it holds a {kind}, not a {self._kind}")
        if not is_known:
            raise InputError(f"{file}: this has format {version!r}; upgrade anneal to read it")

    def require(self, settings: Mapping[str, Any]) -> None:
        """Refuse settings that differ from the folder's. One that it lacks is no difference."""
        for name, value in json.loads(to_json(settings)).items():
            if name not in self.settings:
                continue
            theirs, given = self.settings[name], settings[name]
            if isinstance(given, Identity):
                parts = given.changes_since(str(theirs))
                change = parts and f"has changed, in {parts}"
            elif isinstance(value, str) and value.startswith("#"):
                change = "has changed" * (theirs != value)
            else:
                change = _change(theirs, value)
            if change:
                raise InputError(
                    f"{self.path}: since this {self._kind} began, the {name} {change}; "
                    "put it back, or name another folder"
                )

    def agree(self, settings: Mapping[str, Any]) -> None:
        """`require` these settings, and `record` them."""
        self.require(settings)
        self.record(settings)

    def record(self, settings: Mapping[str, Any]) -> None:
        """Add settings that have passed `require` to the folder, and save the notes.

        Values are plain JSON. A digest starts with "#", which keeps it out of messages.
        """
        identities = {
            name: value.succeeding(self.settings.get(name, ""))
            for name, value in settings.items()
            if isinstance(value, Identity)
        }
        self.settings |= json.loads(to_json(settings)) | identities
        if self.path is None:
            return
        manifest = {"kind": self._kind, "format": self._version, "settings": self.settings}
        with replacing(self.path / _MANIFEST) as scratch:
            scratch.write_text(to_json({**manifest, "notes": self.notes}, indent=1) + "\n", "utf-8")
        (self.path / _RESULTS).mkdir(exist_ok=True)
        require_writable(self.path / _RESULTS / _MANIFEST)

    def save(self, key: Key, value: Any, *, to_disk: bool = True) -> None:
        """Keep numbers, strings, arrays, lists, tuples and dicts, whole or not at all."""
        self._results[key] = value
        if to_disk and self.path is not None:
            archive.write(self._file(_RESULTS, key), "result", _FILE_FORMAT, (key, value))

    def save_checkpoint(self, key: Key, checkpoint: Any) -> None:
        """Keep what a job needs to go on. It is read only when it is asked for."""
        if self.path is not None:
            try:
                make_folder(self.path / _CHECKPOINTS)
                file = self._file(_CHECKPOINTS, key)
                archive.write(file, "job's checkpoint", _FILE_FORMAT, checkpoint)
                return
            except archive.NotStorable as error:
                if not self._checkpoints:
                    warn(f"only finished results are saved, as a state can't be stored: {error}")
        self._checkpoints[key] = checkpoint

    def checkpoint(self, key: Key) -> Any:
        """Return what `save_checkpoint` was last given for this job, or None."""
        if key in self._checkpoints or self.path is None:
            return self._checkpoints.get(key)
        file = self._file(_CHECKPOINTS, key)
        try:
            return (
                archive.read(file, "job's checkpoint", _FILE_FORMAT)[1] if file.exists() else None
            )
        except InputError as error:
            warn(f"{error}; its job starts again")
            return None

    def _file(self, among: str, key: Key) -> Path:
        assert self.path is not None
        return self.path / among / f"{hashlib.sha256(to_json(key).encode()).hexdigest()[:24]}.npz"

    def __getitem__(self, key: Key) -> Any:
        return self._results[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)


def _change(old: Any, new: Any) -> str:
    """Say how a setting differs, if it does. Of a dict, only the entries that differ are shown."""
    if old == new:
        return ""
    if isinstance(old, dict) and isinstance(new, dict):
        names = [name for name in old | new if old.get(name) != new.get(name)] or list(old | new)
        old, new = (
            ", ".join(
                f"{name}={one[name]!r}" if name in one else f"without {name}" for name in names
            )
            for one in (old, new)
        )
    return f"was {old} and is now {new}"
