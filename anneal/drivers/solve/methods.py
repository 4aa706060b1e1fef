"""How replicas share a run: side by side, resampled, or on a ladder of temperatures."""

import math
from typing import Any

from anneal.drivers.population import resample
from anneal.drivers.tempering import Tempering, TemperingReport, default_rungs
from anneal.kernels import Kernel, Summary
from anneal.native import Rng, Streams


class Annealing:
    """Independent replicas that follow the schedule."""

    def __init__(self, kernel: Kernel, end_points: tuple[float, float], stream: Streams) -> None:
        self.kernel = kernel
        self.rng = Rng(stream)
        self.temperature = math.nan

    @staticmethod
    def default_replicas(sweep: int, steps: int | None) -> int:
        return 1

    def begin_stage(self, temperature: float) -> None:
        self.temperature = temperature

    def advance(self, steps: int, stop_at: float) -> int:
        return self.kernel.advance(self.temperature, steps, stop_at)

    def summarise(self) -> Summary:
        return self.kernel.summarise()

    def end_stage(self, summary: Summary) -> None:
        self.kernel.end_stage(self.temperature, summary.acceptance)

    def report(self) -> TemperingReport | None:
        return None

    def export(self) -> dict[str, Any]:
        return {"stream": self.rng.stream, "temperature": self.temperature}

    def restore(self, data: dict[str, Any]) -> None:
        self.rng.stream, self.temperature = data["stream"], data["temperature"]


class PopulationAnnealing(Annealing):
    """At each change of temperature, low replicas are copied over high ones."""

    @staticmethod
    def default_replicas(sweep: int, steps: int | None) -> int:
        return 32 if steps is None else min(max(steps // (200 * sweep), 2), 32)

    def begin_stage(self, temperature: float) -> None:
        if temperature < self.temperature:
            resample(self.kernel, self.temperature, temperature, self.rng)
        self.temperature = temperature


class ParallelTempering(Annealing):
    """A ladder between the end points. The schedule plays no other part."""

    def __init__(self, kernel: Kernel, end_points: tuple[float, float], stream: Streams) -> None:
        super().__init__(kernel, end_points, stream)
        hot, self.temperature = end_points
        self.ladder = Tempering(kernel, self.temperature, hot, stream)

    @staticmethod
    def default_replicas(sweep: int, steps: int | None) -> int:
        return default_rungs(sweep)

    def begin_stage(self, temperature: float) -> None:
        self.ladder.adapt()

    def advance(self, steps: int, stop_at: float) -> int:
        return self.ladder.advance(steps, stop_at)

    def summarise(self) -> Summary:
        kernel = self.kernel
        shown = self.ladder.occupants[0, 0] if kernel.winner < 0 else kernel.lowest_replica()
        return kernel.summarise()._replace(
            energy=float(kernel.energies[shown]), uphill_acceptance=math.nan
        )

    def end_stage(self, summary: Summary) -> None:
        """No one width of move suits every temperature, so nothing is tuned."""

    def report(self) -> TemperingReport:
        return self.ladder.report()

    def export(self) -> dict[str, Any]:
        return self.ladder.export()

    def restore(self, data: dict[str, Any]) -> None:
        self.ladder.restore(data)


METHODS: dict[str, type[Annealing]] = {
    "annealing": Annealing,
    "population": PopulationAnnealing,
    "tempering": ParallelTempering,
}
