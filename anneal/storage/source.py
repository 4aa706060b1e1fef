"""An input file, with the means to say exactly where it is wrong."""

import contextlib
import gzip
import io
import itertools
import math
import os
import re
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from anneal.errors import FileError, InputError

#: The largest file that any reader takes, measured after decompression.
MAX_BYTES = 256 * 2**20

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


class Source:
    """The contents of a file, gunzipped if its name ends in `.gz`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        zipped = self.path.suffix.lower() == ".gz"
        #: The extension in lower case, without any `.gz`.
        self.suffix = (self.path.with_suffix("") if zipped else self.path).suffix.lower()
        try:
            with gzip.open(self.path) if zipped else self.path.open("rb") as file:
                too_large = os.fstat(file.fileno()).st_size > MAX_BYTES
                self.data = b"" if too_large else file.read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise self.error(None, getattr(error, "strerror", None) or str(error)) from None
        if too_large or len(self.data) > MAX_BYTES:
            raise self.error(None, f"larger than the limit of {MAX_BYTES // 2**20} MiB")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line that is not blank, stripped, with its number.

        Bytes that aren't UTF-8 become U+FFFD, which is harmless in a comment and an error in data.
        """
        stream = io.TextIOWrapper(io.BytesIO(self.data), encoding="utf-8-sig", errors="replace")
        for number, line in enumerate(stream, start=1):
            if stripped := line.strip():
                yield number, stripped

    @cached_property
    def head(self) -> list[str]:
        """The first lines, from which a format is recognised."""
        return [line[:1000] for _, line in itertools.islice(self.lines(), 1000)]

    def error(self, line: int | None, cause: str) -> FileError:
        """Return the error to raise for a fault on `line`, or in the file as a whole."""
        return FileError(f"{self.path}{'' if line is None else f', line {line}'}: {cause}")

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """Put this file's name on errors from code that knows no file, such as a constructor."""
        try:
            yield
        except FileError:
            raise
        except InputError as error:
            raise self.error(None, str(error)) from None

    def number(self, line: int, token: str, what: str) -> float:
        """Return `token` as a finite float. `what` names it in the error, as in "a weight"."""
        if not _NUMBER.fullmatch(token[:400]) or len(token) > 400 or math.isinf(float(token)):
            raise self.error(line, f"{what} must be a finite number, not {token[:40]!r}")
        return float(token)

    def integer(self, line: int, token: str, what: str, low: int, high: int) -> int:
        """Return `token` as an integer from `low` to `high`, inclusive."""
        digits = token.removeprefix("-") if token.startswith("-") else token.removeprefix("+")
        is_integer = digits.isascii() and digits.isdigit() and len(digits) < 40
        if not (is_integer and low <= int(token) <= high):
            need = f"a whole number from {low:,} to {high:,}"
            raise self.error(line, f"{what} must be {need}, not {token[:40]!r}")
        return int(token)
