"""The syntax of TSPLIB files (Reinelt, 1991): problems and tours."""

import array
import os
import re
from collections.abc import Iterator

import numpy as np

from anneal import InputError
from anneal.errors import look_up
from anneal.kernels import Floats
from anneal.storage import RECORDS_A_BATCH, Source, read_numbers, replacing
from problems.tsp.inputs import MOST_MATRIX_CITIES
from problems.tsp.metrics import LARGEST, TSPLIB_METRICS, Cities

MOST_CITIES = 2_000_000

#: For each triangular layout: whether it fills the rows above the diagonal, and the diagonal too.
#: The matrix is symmetric, so one triangle by columns is the other by rows.
_TRIANGLES = {
    "UPPER_ROW": (True, False),
    "LOWER_ROW": (False, False),
    "UPPER_DIAG_ROW": (True, True),
    "LOWER_DIAG_ROW": (False, True),
    "UPPER_COL": (False, False),
    "LOWER_COL": (True, False),
    "UPPER_DIAG_COL": (False, True),
    "LOWER_DIAG_COL": (True, True),
}
_REMARKS = ("NAME", "COMMENT", "DISPLAY_DATA_TYPE")
_PROBLEM_KEYS = ("TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT", "NODE_COORD_TYPE")
_ENTRY = re.compile(r"([A-Za-z_]+)\s*:?\s*(.*)")
_CITIES = re.compile(r"[-0-9\s]+")
_WORD = re.compile(r"\S+")
_PIECE = re.compile(r".{1,100000}\S*")


class _Reader:
    """Walks through a file's `KEY : value` lines and sections."""

    def __init__(self, source: Source, keys: tuple[str, ...], types: tuple[str, ...]) -> None:
        self.source, self.line = source, 0
        self._keys, self._types = keys, types
        self._lines = source.lines()
        self._header: dict[str, tuple[int, str]] = {}

    def error(self, cause: str) -> InputError:
        return self.source.error(self.line or None, cause)

    def sections(self, *supported: str) -> Iterator[str]:
        """Yield each section's name, for the caller to read its data."""
        seen: list[str] = []
        for line, text in self._lines:
            self.line, entry = line, _ENTRY.fullmatch(text)
            if seen[-1:] == ["TOUR_SECTION"] and _CITIES.fullmatch(text):
                continue  # Tours that come with a problem are no part of it.
            if entry is None:
                hint = "; is there more data than DIMENSION allows?" if seen else ""
                raise self.error(f"expected a keyword, not {text[:40]!r}{hint}")
            key = entry[1].upper()
            if key == "EOF":
                return
            if key in seen or key in self._header:
                raise self.error(f"{key} appears twice")
            if key in supported:
                seen.append(key)
                yield key
            elif key in self._keys:
                self._header[key] = self.line, (entry[2].split(maxsplit=1) or [""])[0]
                if key == "TYPE":
                    self.choice(key, self._types)
            elif key not in _REMARKS:
                raise self.error(f"{key[:40]} is not supported")

    def _entry(self, key: str) -> tuple[int, str]:
        if key not in self._header:
            raise self.error(f"expected {key} before this point")
        return self._header[key]

    def choice(self, key: str, supported: tuple[str, ...]) -> str:
        line, value = self._entry(key)
        try:
            return look_up(key, value[:40].upper(), {name: name for name in supported})
        except InputError as error:
            raise self.source.error(line, str(error)) from None

    def weight_type(self) -> str:
        return self.choice("EDGE_WEIGHT_TYPE", (*TSPLIB_METRICS, "EXPLICIT"))

    def axes(self) -> int:
        if (kind := self.weight_type()) != "EXPLICIT":
            return 3 if "3D" in kind else 2
        return 3 if self._stated("NODE_COORD_TYPE") == "THREED_COORDS" else 2

    def _stated(self, key: str) -> str:
        return self._header.get(key, (0, ""))[1].upper()

    def dimension(self) -> int:
        most = MOST_MATRIX_CITIES if self.weight_type() == "EXPLICIT" else MOST_CITIES
        return self.source.integer(*self._entry("DIMENSION"), "DIMENSION", 1, most)

    def data_line(self) -> str:
        """Return the next line, or nothing if the section has ended."""
        self.line, text = next(self._lines, (self.line, "EOF"))
        return "" if text[:3].upper() == "EOF" or "_SECTION" in text[:40].upper() else text

    def too_few(self, found: int, expected: int, what: str) -> InputError:
        return self.error(f"expected {expected:,} {what}, but the data ends after {found:,}")

    def number(self, line: int, token: str, what: str) -> float:
        value = self.source.number(line, token, what)
        if abs(value) > LARGEST:
            cause = f"{what} must be at most {LARGEST:g} in size, not {token[:40]!r}"
            raise self.source.error(line, cause)
        return value

    def points(self, axes: int) -> Floats:
        """Read a line for each city, in any order: its number and its coordinates."""
        count = self.dimension()
        rows: dict[int, list[float]] = {}
        while len(rows) < count:
            if not (text := self.data_line()):
                raise self.too_few(len(rows), count, "cities")
            label, *fields = text.split(maxsplit=axes + 1)
            if len(fields) != axes:
                raise self.error(f"expected a city and {axes} coordinates, not {text[:60]!r}")
            city = self.source.integer(self.line, label, "a city's number", 1, count)
            if city in rows:
                raise self.error(f"city {city} appears twice")
            rows[city] = [self.number(self.line, field, "a coordinate") for field in fields]
        return np.array([rows[city] for city in range(1, count + 1)])

    def matrix(self) -> Floats:
        n = self.dimension()
        layout = self.choice("EDGE_WEIGHT_FORMAT", ("FULL_MATRIX", *_TRIANGLES))
        if layout == "FULL_MATRIX":
            return self._weights(n * n).reshape(n, n)
        if self._stated("TYPE") == "ATSP":
            raise self.error(f"one-way distances need a FULL_MATRIX, not {layout}")
        upper, diagonal = _TRIANGLES[layout]
        weights = self._weights(n * (n - 1) // 2 + n * diagonal)
        lower = np.tri(n, k=0 if diagonal else -1, dtype=bool)
        matrix = np.zeros((n, n))
        matrix[lower.T if upper else lower] = weights
        return matrix + matrix.T

    def _weights(self, count: int) -> Floats:
        weights = array.array("d")  # Grows with the data, whatever the header claims.
        for words, lines in self._batches(count):
            wanted = count - len(weights)
            weights.frombytes(self._numbers(words[:wanted], lines).tobytes())
            if len(words) > wanted:
                raise self.error(f"expected {count:,} weights, but there are more")
        if len(weights) < count:
            raise self.too_few(len(weights), count, "weights")
        return np.frombuffer(weights)

    def _batches(self, count: int) -> Iterator[tuple[list[str], list[int]]]:
        """Yield words and the line of each, to the end of the line that makes them `count`."""
        words: list[str] = []
        lines: list[int] = []
        while count > 0 and (text := self.data_line()):
            for piece in _PIECE.findall(text):  # One line may hold the whole matrix.
                some = piece.split()
                words += some
                lines += [self.line] * len(some)
                count -= len(some)
                if len(words) >= RECORDS_A_BATCH:
                    yield words, lines
                    words, lines = [], []
        if words:
            yield words, lines

    def _numbers(self, words: list[str], lines: list[int]) -> Floats:
        return read_numbers(
            words, lambda index: self.number(lines[index], words[index], "a weight")
        )

    def tour(self) -> Cities:
        """Read cities up to the -1 that ends them. Some published tours have no DIMENSION."""
        stated = self._header.get("DIMENSION")
        most = self.source.integer(*stated, "DIMENSION", 1, MOST_CITIES) if stated else MOST_CITIES
        lines: dict[int, int] = {}
        words = ((line, word[0]) for line, text in self._lines for word in _WORD.finditer(text))
        for self.line, word in words:
            if word.upper() in ("-1", "EOF"):
                break
            city = self.source.integer(self.line, word, "a city's number", 1, most)
            if city in lines:
                raise self.error(f"city {city} appears twice, first on line {lines[city]}")
            lines[city] = self.line
        expected = most if stated else max(lines, default=1)
        if len(lines) < expected:
            raise self.error(
                f"expected {expected:,} cities, but the tour ends after {len(lines):,}"
            )
        return np.array(list(lines)) - 1


def read_problem(source: Source) -> tuple[str, Floats, Floats | None]:
    """Return a file's EDGE_WEIGHT_TYPE, its matrix or its points, and any points to draw."""
    reader = _Reader(source, _PROBLEM_KEYS, ("TSP", "ATSP"))
    found: dict[str, Floats] = {}
    for name in reader.sections(
        "NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION", "TOUR_SECTION"
    ):
        if name == "TOUR_SECTION":
            continue
        kind = reader.weight_type()
        if name != "EDGE_WEIGHT_SECTION":
            found[name] = reader.points(reader.axes() if name == "NODE_COORD_SECTION" else 2)
        elif kind == "EXPLICIT":
            found[name] = reader.matrix()
        else:
            raise reader.error(f"{name} needs EDGE_WEIGHT_TYPE: EXPLICIT, not {kind}")
    kind = reader.weight_type()
    reader.dimension()  # It raises if that is missing or wrong.
    needed = "EDGE_WEIGHT_SECTION" if kind == "EXPLICIT" else "NODE_COORD_SECTION"
    if needed not in found:
        raise reader.error(f"expected {needed}, but the file ends")
    return kind, found[needed], found.get("DISPLAY_DATA_SECTION", found.get("NODE_COORD_SECTION"))


def read_tour(path: str | os.PathLike[str]) -> Cities:
    """Return the tour in a TSPLIB tour file as a state, in which cities count from 0."""
    reader = _Reader(Source(path), ("TYPE", "DIMENSION"), ("TOUR",))
    for _ in reader.sections("TOUR_SECTION"):
        return reader.tour()
    raise reader.error("expected TOUR_SECTION, but the file ends")


def write_tour(path: str | os.PathLike[str], state: Cities) -> None:
    """Write a state as a TSPLIB tour file, in which cities count from 1."""
    cities = (np.asarray(state) + 1).tolist()
    lines = ["NAME : tour", "TYPE : TOUR", f"DIMENSION : {len(cities)}", "TOUR_SECTION", *cities]
    with replacing(path) as scratch:
        scratch.write_text("".join(f"{line}\n" for line in [*lines, -1, "EOF"]))
