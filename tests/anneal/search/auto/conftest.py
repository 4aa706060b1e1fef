import math

import pytest

from anneal.drivers.solve import supervisor
from anneal.search.auto.plan import Leg, Plan
from anneal.search.slices import Slicer

LEGS = ("pilot", "pilot", "annealing", "restarts", "reheating", "population", "tempering")


@pytest.fixture
def every_leg(monkeypatch):
    """A budget goes in equal shares to each kind of leg, whatever the plan would have chosen."""

    def next_leg(plan, progress, *_):
        index = min(int(progress * len(LEGS) + 1e-6), len(LEGS) - 1)
        return Leg(LEGS[index], (index + 1) / len(LEGS) - progress)

    monkeypatch.setattr(Plan, "next_leg", next_leg)
    return LEGS


@pytest.fixture
def cut_finely(monkeypatch):
    """Once it is called, slices have so many steps at most, and a callback follows each."""

    def cut(most):
        monkeypatch.setattr(Slicer, "run", lambda _, go, steps, *rest: go(int(min(steps, most))))
        monkeypatch.setattr(supervisor, "_CALLBACK_SECONDS", 0)

    return cut


@pytest.fixture(autouse=True)
def one_process(monkeypatch, no_snapshots):
    monkeypatch.setattr("anneal.kernels.processes._START_AFTER_SECONDS", math.inf)
