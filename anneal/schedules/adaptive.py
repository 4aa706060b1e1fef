"""Schedules that listen to the run. They use only ratios, so the energy's scale plays no part."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anneal.errors import InputError, real_number
from anneal.schedules.fixed import Cooling
from anneal.schedules.stage import Stage

#: The share of the time that is spread evenly, in case the pilot saw nothing where there is much.
_EVEN_SHARE = 0.05
#: The last part of a Lam run, in which a falling ceiling brings it to the cold end.
_LANDING = 0.1


@dataclass(frozen=True)
class Piloted(Cooling):
    """A quick pilot cooling finds where time is needed. The rest of the budget is spent there.

    A place between the end points is a depth: 0 at the hot one, 1 at the cold, and even in ln T.
    """

    #: The pilot's share of the budget.
    pilot: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < real_number("pilot", self.pilot) < 1:
            raise InputError(f"pilot must be a share between 0 and 1, not {self.pilot!r}")

    def need(self, stage: Stage, steps: int) -> float:
        """Return the time for each factor in T, up to a constant, that the last stage asks for."""
        raise NotImplementedError

    def __call__(self, stage: Stage) -> float:
        start, end = self.end_points(stage)
        memory = stage.memory
        needs = memory.setdefault("needs", {})
        if "last" in memory:
            depth, step = memory.pop("last")
            needs[depth] = self.need(stage, stage.step - step)
        if stage.progress < self.pilot:
            depth = stage.progress / self.pilot
            memory["last"] = depth, stage.step
        else:
            if "plan" not in memory:
                memory["plan"] = _timetable(needs)
            depth = float(
                np.interp((stage.progress - self.pilot) / (1 - self.pilot), *memory["plan"])
            )
        return end if stage.progress == 1 else start * (end / start) ** depth


def _timetable(needs: dict[float, float]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return shares of the time, and the depth to be reached by each."""
    depths = np.linspace(0, 1, 201)
    # The first stage shows how the start melts, and nothing about its temperature.
    seen = [(depth, need) for depth, need in list(needs.items())[1:] if math.isfinite(need)]
    if len(seen) < 2 or not any(need for _, need in seen):
        return depths, depths
    density = np.interp((depths[1:] + depths[:-1]) / 2, *np.transpose(seen))
    shares = (1 - _EVEN_SHARE) * density / density.sum() + _EVEN_SHARE / len(density)
    return np.concatenate([[0], np.cumsum(shares)]), depths


@dataclass(frozen=True)
class Huang(Piloted):
    """T′ = T exp(−λT/σ), after Huang, Romeo and Sangiovanni-Vincentelli. The budget sets λ."""

    def need(self, stage: Stage, steps: int) -> float:
        return (stage.spread or 0.0) / (stage.temperature or math.inf)


@dataclass(frozen=True)
class Thermodynamic(Huang):
    """Constant thermodynamic speed: dT/dt = −v T² / (τ σ). The budget sets v.

    The relaxation time τ is taken to be the steps for each move accepted, and at most a stage.
    """

    def need(self, stage: Stage, steps: int) -> float:
        return super().need(stage, steps) / max(stage.acceptance or 0.0, 1 / max(steps, 1))


@dataclass(frozen=True)
class Lam(Cooling):
    """The modified Lam schedule: T is steered, between the end points, to a target acceptance."""

    @staticmethod
    def target(progress: float) -> float:
        if progress < 0.15:
            return 0.44 + 0.56 * 560 ** (-progress / 0.15)
        return 0.44 * 440 ** (-max(0.0, progress - 0.65) / 0.35)

    def __call__(self, stage: Stage) -> float:
        start, end = self.end_points(stage)
        stride = stage.progress - stage.memory.get("progress", 0.0)
        stage.memory["progress"] = stage.progress
        wanted = start
        if stage.temperature is not None and stage.acceptance is not None:
            # If acceptance were exp(−Δ/T), this ratio would be exact. Its root damps the noise.
            ratio = _barrier(stage.acceptance) / _barrier(self.target(stage.progress))
            most = max(2.0, (start / end) ** min(1.0, stride / _LANDING))
            wanted = stage.temperature * min(max(math.sqrt(ratio), 1 / most), most)
        ceiling = end * (start / end) ** min(1.0, (1 - stage.progress) / _LANDING)
        return max(end, min(wanted, ceiling, start))


def _barrier(acceptance: float) -> float:
    return -math.log(min(max(acceptance, 1e-6), 1 - 1e-6))
