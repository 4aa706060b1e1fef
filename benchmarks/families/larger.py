"""The largest published instances, copied to make larger ones."""

import dataclasses
import math

import numpy as np
from scipy.spatial import KDTree

import anneal
from anneal.spaces import Lists
from benchmarks.families.catalogue import load
from examples.deliveries import TimedDeliveries


@anneal.compiled
class DeliveriesWithoutMatrix(TimedDeliveries):
    """It computes each arc when it needs it, since a matrix grows as the square of the stops."""

    def __init__(self, case, near=20):
        self.points, self.demand, self.capacity = case.points, case.demand[1:], case.capacity
        (self.opens, self.closes), self.service = case.windows.T, case.service
        _, nearest = KDTree(self.points[1:]).query(self.points[1:], near + 1)
        self.space = Lists(len(self.demand), case.vans, near=nearest[:, 1:])

    def arc(self, a, b):
        (ax, ay), (bx, by) = self.points[a], self.points[b]
        return int(10 * math.sqrt((ax - bx) ** 2 + (ay - by) ** 2))

    def driving(self, stops, van):
        total, at = 0, 0
        for stop in stops:
            total, at = total + self.arc(at, stop + 1), stop + 1
        return total + self.arc(at, 0)

    def lateness(self, stops, van):
        late, clock, at = 0, self.opens[0], 0
        for stop in stops:
            clock, at = max(clock + self.arc(at, stop + 1), self.opens[stop + 1]), stop + 1
            late += max(clock - self.closes[at], 0)
            clock = min(clock, self.closes[at]) + self.service
        return late + max(clock + self.arc(at, 0) - self.closes[0], 0)


def more_stops(copies: int) -> anneal.Problem:
    """Each copy of a stop is moved a little, so that no two share a place."""
    case = load("R1_10_1")
    rows = np.r_[0, np.tile(np.arange(1, len(case.points)), copies)]
    points = case.points[rows] + np.random.default_rng(0).uniform(-1, 1, (len(rows), 2))
    copied = {"points": points, "demand": case.demand[rows], "windows": case.windows[rows]}
    return DeliveriesWithoutMatrix(dataclasses.replace(case, fleet=copies * case.fleet, **copied))


def more_nurses(copies: int) -> anneal.Problem:
    case = load("Instance20")
    cover = {duty: (copies * wanted, *weights) for duty, (wanted, *weights) in case.cover.items()}
    return dataclasses.replace(case, staff=copies * case.staff, cover=cover).problem


def more_jobs(copies: int) -> anneal.Problem:
    case = load("tai500_20")
    return dataclasses.replace(case, times=np.tile(case.times, copies)).problem
