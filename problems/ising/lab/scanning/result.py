"""What a scan returns."""

import html
import os
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from anneal.errors import InputError, look_up, real_number
from anneal.files import make_folder
from anneal.jobs import ResultFolder
from anneal.kernels import Floats
from anneal.printing import fits_stdout, printable, text_table
from anneal.storage import replacing, to_json, write_csv
from problems.ising.lab.exact import known
from problems.ising.lab.measurement import Measurement, jackknifed
from problems.ising.lab.model import LatticeIsing
from problems.ising.lab.scaling.curves import Curves, Interpolated, Reweighted
from problems.ising.lab.scaling.transition import NoTransition, Transition, find_transition
from problems.ising.lab.scanning.points import Point
from problems.ising.lab.scanning.stored import upgraded

KIND = "scan"
OUTPUTS = ("scan.csv", "scan.json", "correlation.csv", "figures")
_FEWEST_REALIZATIONS = 8


@fits_stdout
class Scan:
    """The points of a scan, in order of size and temperature, and what follows from them."""

    def __init__(self, folder: ResultFolder, models: Mapping[int, Any]) -> None:
        self.seed: int = folder.settings["seed"]
        self.title: str = folder.notes["title"]
        records = defaultdict(list)
        for key in sorted(folder):
            for record in folder[key]:
                records[int(key[0]), record["temperature"]].append(upgraded(record))
        self.points = [Point(size, records[size, t]) for size, t in sorted(records)]
        self.sizes = sorted({point.size for point in self.points})
        #: The problem of each size, where it is known.
        self.models = dict(models)
        self._options = folder.notes.get("lattice") or {}
        for size in self.sizes if self._options else ():
            if size not in self.models:
                self.models[size] = LatticeIsing(size=size, **self._options)
        self._has_field: bool = folder.notes["has_field"]
        #: Every site has a field, of one sign. Older folders tell that only of a lattice.
        self._is_polarised = folder.notes.get("is_polarised", bool(self._options.get("field")))

    def point(self, size: int, temperature: float) -> Point:
        for point in self.points:
            if point.size == size and np.isclose(point.temperature, temperature, 1e-11, 0):
                return point
        raise InputError(f"the scan has no point of size {size} at T = {temperature}")

    @cached_property
    def curves(self) -> dict[int, Curves]:
        """For each size with two equilibrated temperatures or more, the curves through them."""
        count = min((len(point.records) for point in self.points), default=0)
        found: dict[int, Curves] = {}
        for size in self.sizes:
            points = [Point(size, p.records[:count]) for p in self.points if p.size == size]
            points = [point for point in points if point.equilibrated]
            if len(points) > 1:
                has_one_energy = points[0].order != "overlap" and count == 1
                found[size] = (Reweighted if has_one_energy else Interpolated)(points)
        return found

    @cached_property
    def grid(self) -> Floats:
        """Temperatures over the scan's range, close enough to draw a curve through."""
        temperatures = [point.temperature for point in self.points]
        return np.unique(np.linspace(min(temperatures), max(temperatures), 161))

    @cached_property
    def exact(self) -> dict[int, dict[str, Floats]]:
        """For each size, the observables that are known exactly, on `grid`."""
        return {size: known(self.models.get(size), self.grid) for size in self.sizes}

    def between(self, name: str, size: int, temperature: float) -> Measurement:
        """Return an observable at any temperature within the scan, by histogram reweighting."""
        if size not in self.curves:
            raise InputError(f"the scan has no two equilibrated temperatures of size {size}")
        at = np.array([real_number("temperature", temperature, 1e-300)])
        found = self.curves[size].samples(at)
        samples = look_up("observable", name, found)[:, 0]
        if np.isnan(found["energy"]).any():
            raise InputError(f"T = {temperature} is outside the scan, or too far from its points")
        if np.isnan(samples).any():
            raise InputError(f"the scan's readings don't give the {name} between its points")
        return jackknifed(samples)

    @cached_property
    def _finding(self) -> Transition | str:
        orders = {point.order for point in self.points}
        fewest = min((len(point.records) for point in self.points), default=0)
        if None in orders:
            return "the problem has no method order_parameter(state)"
        if len(orders) > 1:
            return "some sizes are frustrated and some are not; use even sizes only"
        if self._is_polarised and orders == {"magnetization"}:
            return "a ferromagnet in a field has no transition"
        if self._options.get("disorder") and fewest < _FEWEST_REALIZATIONS:
            short = min(self.points, key=lambda point: len(point.records))
            return (
                f"it needs {_FEWEST_REALIZATIONS} realizations of the disorder or more, and size "
                f"{short.size} at T = {short.temperature:g} has {fewest}"
            )
        try:
            return find_transition(self.curves, not self._options.get("periodic", True))
        except NoTransition as reason:
            return str(reason)

    @property
    def transition(self) -> Transition | None:
        """Tc, the crossings and the exponents, or None, for which `notes` gives the reason."""
        return None if isinstance(self._finding, str) else self._finding

    @property
    def critical_temperature(self) -> Measurement | None:
        return self.transition.temperature if self.transition else None

    @property
    def exponents(self) -> dict[str, Measurement]:
        return self.transition.exponents if self.transition else {}

    @property
    def doubts(self) -> list[str]:
        """A sentence for each kind of point that should not be taken as it stands."""
        found = []
        if doubted := [point for point in self.points if not point.equilibrated]:
            first = doubted[0]
            found.append(
                f"{len(doubted)} of {len(self.points)} points did not equilibrate; try more sweeps."
                f" At size {first.size} and T = {first.temperature:g}, {first.doubt}."
            )
        if rough := sum(not point.is_precise for point in self.points):
            found.append(
                f"{rough} of {len(self.points)} points ran out of sweeps for the precision."
            )
        return found

    @property
    def notes(self) -> list[str]:
        return self.doubts + self._remarks()

    def _remarks(self) -> list[str]:
        if isinstance(self._finding, str):
            return [f"No critical temperature: {self._finding}."]
        found = []
        if len(self._finding.crossings) == 1:
            found.append(
                "One crossing shows no drift, so Tc's error holds a guess; add a larger size."
            )
        if self._has_field and not self._is_polarised and not self._options:
            found.append(
                "If the fields are random, Tc's error leaves out the scatter between draws."
            )
        return found

    def as_json(self) -> dict[str, Any]:
        critical = self.critical_temperature
        return {
            "points": [point.as_json() for point in self.points],
            "critical_temperature": critical._asdict() if critical else None,
            "exponents": {name: value._asdict() for name, value in self.exponents.items()},
            "notes": self.notes,
            "seed": self.seed,
        }

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write the tables and the figures into a folder."""
        from problems.ising.lab.plot.report import save_figures

        path = Path(folder)
        figures = make_folder(path / "figures")
        rows: list[Any] = [["size", "temperature", "observable", "value", "error", "equilibrated"]]
        decays: list[Any] = [["size", "temperature", "distance", "value", "error"]]
        for point in self.points:
            place = point.size, point.temperature
            rows += [(*place, name, *_cells(v), point.equilibrated) for name, v in point.items()]
            for distance, *value in zip(*point.correlation or (), strict=True):
                decays.append((*place, distance, *_cells(value)))
        write_csv(path / "scan.csv", rows)
        if len(decays) > 1:
            write_csv(path / "correlation.csv", decays)
        with replacing(path / "scan.json") as scratch:
            scratch.write_text(to_json(self.as_json(), indent=1) + "\n", "utf-8")
        save_figures(self, figures)

    def __repr__(self) -> str:
        orders = sorted({point.order for point in self.points if point.order})
        hidden = {"autocorrelation_time", "correlation_length", "signed_magnetization"}
        hidden |= {"magnetization", "susceptibility"} - {*orders} if "overlap" in orders else set()
        names = list(dict.fromkeys(n for point in self.points for n in point if n not in hidden))
        rows = [["size", "T", *names, ""]]
        for point in self.points:
            values = [str(point.get(name, "")) for name in names]
            mark = "" if point.equilibrated else "not equilibrated"
            rows.append([str(point.size), f"{point.temperature:.6g}", *values, mark])
        lines = [printable(self.title), text_table(rows, left=len(rows[0])), ""]
        for crossing in self.transition.crossings if self.transition else ():
            lines.append(
                "Sizes {} and {} cross at {}".format(*crossing.sizes, crossing.temperature)
            )
        if self.transition:
            lines.append(f"Tc = {self.critical_temperature}")
            lines += [f"{name.replace('_over_', '/')} = {v}" for name, v in self.exponents.items()]
        return "\n".join(lines + self._remarks())

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def load_scan(folder: str | os.PathLike[str]) -> Scan:
    """Open the folder that a scan was saved in."""
    return Scan(ResultFolder(folder, KIND).read(), {})


def _cells(values: Any) -> list[Any]:
    return [float(value) if np.isfinite(value) else "" for value in values]
