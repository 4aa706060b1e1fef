"""What a scan returns."""

import copy
import html
import os
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from anneal.errors import InputError, look_up, real_number
from anneal.files import make_folder
from anneal.jobs import ResultFolder
from anneal.kernels import Floats
from anneal.printing import fits_stdout, printable, text_table
from problems.ising.lab.distributions.peaks import equal_weight_temperature, remarks_on_peaks
from problems.ising.lab.exact import known
from problems.ising.lab.measurement import Measurement, jackknifed
from problems.ising.lab.scaling.choices import chosen_curves, chosen_ratio, chosen_sizes
from problems.ising.lab.scaling.crossings import NoTransition
from problems.ising.lab.scaling.curves import Curves, curves_through
from problems.ising.lab.scaling.fit import Assumptions
from problems.ising.lab.scaling.transition import Transition, find_transition
from problems.ising.lab.scanning.about import About
from problems.ising.lab.scanning.family import Member
from problems.ising.lab.scanning.frames import data_frame
from problems.ising.lab.scanning.points import Point, describe, largest_error
from problems.ising.lab.scanning.stored import points_in, rounded, scan_folder
from problems.ising.lab.scanning.tables import write_tables

#: With fewer, the scatter between them gives too rough an error to tell a crossing from noise.
_FEWEST_REALIZATIONS = 8


@fits_stdout
class Scan:
    """The points of a scan, in order of size and temperature, and what follows from them.

    With several fields, curves and critical points are those of `at_field`.
    """

    def __init__(self, folder: ResultFolder, models: Mapping[Member, Any]) -> None:
        self.seed: int = folder.settings["seed"]
        self._precision: float | None = folder.settings["precision"]
        self._notes, self._all_models = copy.deepcopy(folder.notes), models
        self._hold(*points_in(folder))

    def _hold(self, points: list[Point], replaced: list[Point]) -> None:
        self.points = points
        #: Earlier results at points that were run again, and so are no part of the new ones.
        self.replaced = replaced
        self.sizes = sorted({point.size for point in points})
        self.temperatures = sorted({point.temperature for point in points})
        #: Empty, unless the scan is over the field.
        self.fields = sorted({point.field for point in points if point.field is not None})
        self._has_many_fields = len(self.fields) > 1
        field = self.fields[0] if len(self.fields) == 1 else None
        self._about = About.noted(self._notes, field, self.sizes)
        self.title = self._about.title
        #: The problem of each size, where it is known. With disorder, it is the first realization.
        self.models = {
            size: model
            for size in self.sizes
            if (model := self._all_models.get((field, size)) or self._about.rebuilt(size))
        }

    def at_field(self, field: float) -> "Scan":
        """Return the part of a scan over the field that has this one."""
        if (wanted := _rounded("field", field)) not in self.fields:
            hint = f"its fields are {self.fields}" if self.fields else "it is not over the field"
            raise InputError(f"the scan has no field {field}; {hint}")
        part = Scan.__new__(Scan)
        part.seed, part._precision = self.seed, self._precision
        part._notes, part._all_models = self._notes, self._all_models
        part._hold(
            *([p for p in each if p.field == wanted] for each in (self.points, self.replaced))
        )
        return part

    @cached_property
    def _parts(self) -> list["Scan"]:
        return list(map(self.at_field, self.fields))

    def by_field(self) -> list["Scan"]:
        """Return a scan for each field, or just this one if it has no more than one."""
        return self._parts if self._has_many_fields else [self]

    def point(self, size: int, temperature: float, field: float | None = None) -> Point:
        if field is None:
            self._require_one_field("give one, as in scan.point(size, T, field)")
        wanted = _rounded("temperature", temperature)
        for point in (self if field is None else self.at_field(field)).points:
            if point.size == size and point.temperature == wanted:
                return point
        others = [point.temperature for point in self.points if point.size == size]
        nearest = min(others, key=lambda other: abs(other - wanted), default=None)
        hint = f"the nearest is at T = {nearest}" if others else f"its sizes are {self.sizes}"
        raise InputError(f"the scan has no point of size {size} at T = {temperature}; {hint}")

    def _require_one_field(self, advice: str = "choose one with scan.at_field(h)") -> None:
        if self._has_many_fields:
            raise InputError(f"the scan has several fields; {advice}")

    @cached_property
    def curves(self) -> dict[int, Curves]:
        """For each size with two equilibrated temperatures or more, the curves through them."""
        self._require_one_field()
        found = (curves_through([p for p in self.points if p.size == size]) for size in self.sizes)
        return {curves.size: curves for curves in found if curves}

    @cached_property
    def grid(self) -> Floats:
        """Temperatures over the scan's range, close enough to draw a curve through."""
        return np.unique(np.linspace(self.temperatures[0], self.temperatures[-1], 161))

    @cached_property
    def exact(self) -> dict[int, dict[str, Floats]]:
        """For each size, the observables that are known exactly, on `grid`."""
        models = {} if self._about.is_random else self.models
        return {size: known(models.get(size), self.grid) for size in self.sizes}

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

    def equal_weight_temperature(self, size: int, ratio: float = 1.0) -> Measurement:
        """Return the T at which the lower of two peaks in P(E) weighs `ratio` times the upper."""
        self._require_one_field()
        if size not in self.sizes:
            raise InputError(f"the scan has no size {size!r}; its sizes are {self.sizes}")
        points = [point for point in self.points if point.size == size]
        return equal_weight_temperature(points, real_number("ratio", ratio, 1e-6))

    def fit(
        self,
        *,
        sizes: Iterable[int] | None = None,
        window: tuple[float, float] | None = None,
        omega: float | None = None,
        observable: str | None = None,
    ) -> Transition:
        """Fit the critical point again, with choices of your own. The scan's own fit stays.

        Args:
            sizes: Those to fit. None is then left out for a bad fit.
            window: The lowest and the highest temperature whose points are used.
            omega: The exponent of the correction to scaling, if you know it.
            observable: "binder", or for a glass "correlation_ratio".
        """
        omega = None if omega is None else real_number("omega", omega, 0.01)
        wanted = self.sizes if sizes is None else chosen_sizes(self.sizes, sizes)
        curves = chosen_curves(self.curves, wanted, window)
        ratio = chosen_ratio(curves, observable)
        assumed = Assumptions(self._about.may_have_edges, omega)
        try:
            self._require_fitness(wanted)
            return find_transition(curves, ratio, assumed, sizes is None, wanted)
        except NoTransition as reason:
            raise InputError(f"No critical temperature: {reason}.") from None

    def _require_fitness(self, sizes: Collection[int]) -> None:
        points = [point for point in self.points if point.size in sizes]
        orders = {point.order for point in points}
        if None in orders:
            raise NoTransition("the problem has no method order_parameter(state)")
        if len(orders) > 1:
            raise NoTransition("some sizes are frustrated and some are not; use even sizes only")
        if self._about.is_polarised and orders == {"magnetization"}:
            raise NoTransition("a ferromagnet in a field has no transition")
        for point in points if self._about.is_random else ():
            if len(point.records) < _FEWEST_REALIZATIONS:
                raise NoTransition(
                    f"it needs {_FEWEST_REALIZATIONS} realizations of the disorder or more, and "
                    f"size {point.size} at T = {point.temperature:g} has {len(point.records)}"
                )

    @cached_property
    def _finding(self) -> Transition | str:
        """The scan's own fit, or a sentence on why there is none."""
        if self._has_many_fields:
            return "No critical temperature: each field has its own, in scan.at_field(h)."
        try:
            return self.fit()
        except InputError as reason:
            return str(reason)

    @property
    def transition(self) -> Transition | None:
        """Tc, the exponents and their fit, or None, for which `notes` gives the reason."""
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
                f" At {describe(first.size, first.temperature, first.field)}, {first.doubt}."
            )
        return found + (self._missed(self._precision) if self._precision else [])

    def _missed(self, precision: float) -> list[str]:
        found = []
        if rough := sum(max(map(largest_error, p.records)) > precision for p in self.points):
            found.append(
                f"{rough} of {len(self.points)} points need more sweeps for the precision."
            )
        transitions = [] if self._about.is_random else [part.transition for part in self.by_field()]
        if any(one and one.statistical_error > precision for one in transitions):
            found.append("Tc needs more sweeps for the precision, at all of its sizes.")
        return found

    @property
    def notes(self) -> list[str]:
        return self.doubts + self._remarks()

    def _remarks(self) -> list[str]:
        return remarks_on_peaks(self.points) + self._remarks_on_transition()

    def _remarks_on_transition(self) -> list[str]:
        if self._has_many_fields:
            return []
        if isinstance(self._finding, str):
            return [self._finding]
        found = list(self._finding.notes)
        about = self._about
        if about.has_field and not (about.is_polarised or about.is_random or about.lattices):
            found.append(
                "If the fields are random, Tc's error leaves out the scatter between draws; "
                "a function of (size, seed) averages over them."
            )
        return found

    def to_dataframe(self, *, realizations: bool = False) -> Any:
        """Return a pandas data frame with a row for each point, or for each realization of it."""
        return data_frame(self.points, realizations)

    def as_json(self) -> dict[str, Any]:
        parts = [{"field": part.fields[0], **part._critical_json()} for part in self._parts]
        return {
            "points": [point.as_json() for point in self.points],
            **self._critical_json(),
            **({"fields": parts} if parts else {}),
            "notes": self.notes,
            "seed": self.seed,
        }

    def _critical_json(self) -> dict[str, Any]:
        critical = self.critical_temperature
        return {
            "critical_temperature": critical._asdict() if critical else None,
            "exponents": {name: value._asdict() for name, value in self.exponents.items()},
            "transition": self.transition.as_json() if self.transition else None,
        }

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write the tables and the figures into a folder."""
        from problems.ising.lab.plot import report

        figures = make_folder(Path(folder) / "figures")
        write_tables(self, Path(folder))
        report.save_figures(self, figures)

    def __repr__(self) -> str:
        orders = sorted({point.order for point in self.points if point.order})
        hidden = {"autocorrelation_time", "correlation_length", "correlation_ratio", "link_overlap"}
        hidden |= set() if self.fields else {"signed_magnetization"}
        hidden |= {"magnetization", "susceptibility"} - {*orders} if "overlap" in orders else set()
        names = list(dict.fromkeys(n for point in self.points for n in point if n not in hidden))
        rows = [["size", "T", *["h"] * bool(self.fields), *names, ""]]
        for point in self.points:
            values = [str(point.get(name, "")) for name in names]
            mark = "" if point.equilibrated else "not equilibrated"
            size, *place = point.place.values()
            rows.append([str(size), *(f"{value:.6g}" for value in place), *values, mark])
        lines = [printable(self.title), text_table(rows, left=len(rows[0])), ""]
        lines += self.transition.summary() if self.transition else []
        for part in self._parts if self._has_many_fields else ():
            if part.transition:
                lines.append(f"At h = {part.fields[0]:g}, Tc = {part.critical_temperature}")
        return "\n".join(lines + self._remarks())

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def load_scan(folder: str | os.PathLike[str]) -> Scan:
    """Open the folder that a scan was saved in."""
    return Scan(scan_folder(folder).read(), {})


def _rounded(name: str, value: float) -> float:
    return rounded(real_number(name, value))
