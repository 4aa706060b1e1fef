"""The model that a search sees, in which huge weights don't blur the others."""

import math

import numpy as np

from anneal.kernels import Floats
from problems.barriers import Gap, find_gap
from problems.ising.model import SpinModel, derived, stencil_of
from problems.ising.stencil import Stencil

#: A barrier is this many times the largest ordinary weight, or more.
_BARRIER = 2.0**32
#: From here the search is so blurred that barriers are scaled even if they have no common unit.
_BLURRING = 2.0**42
#: A common unit is this many times what it leaves over, and this many once it is lowered.
_UNIT, _LOWERED_UNIT = 2.0**24, 2.0**16
#: The lowest barrier is at most this many units.
_MOST_UNITS = 1024
#: A unit is tried on about this many barriers first.
_TRIAL_BARRIERS = 64


def searched(model: SpinModel) -> SpinModel:
    """Return the model itself, unless some of its weights dwarf its objective."""
    return derived(model, _with_low_barriers) or model


def _with_low_barriers(model: SpinModel) -> SpinModel | None:
    lowered, gap = None, _first_gap(model)
    while gap:
        lowered = _closed(lowered or model, gap)
        gap = _gap_above(_sizes(lowered), gap.lowered_to)
    return lowered


def _closed(model: SpinModel, gap: Gap) -> SpinModel:
    kinds, starts, linear, offsets, weights, *_ = stencil_of(model)
    stencil = Stencil.of(kinds, np.diff(starts), gap.close(linear), offsets, gap.close(weights))
    stencil = stencil._replace(low=stencil_of(model).low, pair_offset=stencil_of(model).pair_offset)
    # A constant that cancels a barrier must go on doing so.
    return SpinModel(stencil, float(gap.close(np.array(model.constant))))


def _sizes(model: SpinModel) -> Floats:
    sizes = abs(np.concatenate([stencil_of(model).linear, stencil_of(model).weights]))
    return sizes[sizes > 0]


def _first_gap(model: SpinModel) -> Gap | None:
    stencil = stencil_of(model)
    strongest = np.maximum(abs(stencil.linear), stencil.reduced(np.maximum, abs))
    if not strongest.any():
        return None
    usual = float(np.quantile(strongest[strongest > 0], 0.5, method="lower"))
    if strongest.max() <= _BARRIER * min(usual, 1 / usual):
        return None  # This spares most models a copy of their weights.
    sizes = _sizes(model)
    if sizes.min() > _BARRIER and (gap := _gap_below_unit(sizes, 0.0)):
        return gap  # Each term of the objective has been added to a penalty.
    # Ratios can't tell an objective under barriers from rounding errors under an objective, so of
    # the two the objective is taken to be the one that is nearer to 1.
    return _gap_above(sizes, float(sizes[sizes >= min(usual, 1 / usual)].min()))


def _gap_above(sizes: Floats, typical: float) -> Gap | None:
    if sizes.max() <= _BARRIER * typical or not (gap := find_gap([sizes], typical, _BARRIER)):
        return None
    # Plain scaling would also shrink any part of the objective that was added to a barrier.
    is_blurred = gap.lowest_barrier > _BLURRING * gap.ordinary
    return _gap_below_unit(sizes, gap.ordinary) or (gap if is_blurred else None)


def _gap_below_unit(sizes: Floats, ordinary: float) -> Gap | None:
    """Split the barriers into multiples of one penalty, and small remainders, if that can be done.

    Any penalty that outweighs all the remainders together then puts the states in the same order.
    """
    barriers = np.unique(sizes[sizes > ordinary])
    units = barriers[0] / np.arange(1, _MOST_UNITS + 1)
    trial = barriers[:: len(barriers) // _TRIAL_BARRIERS + 1]
    for unit in units[_remainders(trial, units[:, None]).max(axis=1) * _UNIT < units].tolist():
        remainders = _remainders(sizes, unit)
        if 0 < (largest := max(float(remainders.max()), ordinary)) * _UNIT < unit:
            enough = max(_LOWERED_UNIT * largest, 4 * float(remainders.sum()))
            gap = Gap(_power_of_two_above(largest), unit, _power_of_two_above(enough))
            return gap if gap.lowered_to < unit else None
    return None


def _remainders(sizes: Floats, unit: float | Floats) -> Floats:
    """Return how far each size is from a multiple of the unit. Rounding errors don't count."""
    remainders = abs(sizes - np.rint(sizes / unit) * unit)
    return np.where(remainders > 2 * np.spacing(sizes), remainders, 0)


def _power_of_two_above(size: float) -> float:
    return math.ldexp(1, math.frexp(size)[1])
