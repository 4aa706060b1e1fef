"""The model that a search sees, in which a few huge weights don't blur the others."""

import numpy as np

from problems.barriers import find_gap
from problems.ising.model import SpinModel

#: The lowest barrier is brought down to this many times the largest ordinary weight.
_BARRIER = 2.0**32


def searched(model: SpinModel) -> SpinModel:
    """Return the model itself, unless some weights dwarf all those of most of its sites."""
    return model.derived(_with_low_barriers) or model


def _with_low_barriers(model: SpinModel) -> SpinModel | None:
    strongest = abs(model.linear)
    np.maximum.at(strongest, model.neighbours, abs(model.quadratic))
    if not strongest.any():
        return None
    typical = float(np.quantile(strongest[strongest > 0], 0.5, method="lower"))
    if strongest.max() <= _BARRIER * typical:
        return None
    if not (gap := find_gap([model.linear, model.quadratic], typical, _BARRIER)):
        return None
    pairs = model.pairs.select(model.pairs.rows < model.pairs.columns)
    pairs = pairs._replace(weights=gap.close(pairs.weights))
    # A constant that cancels a barrier must go on doing so.
    constant = float(gap.close(np.array(model.constant)))
    lowered = SpinModel(pairs, gap.close(model.linear), constant, None)
    lowered.low, lowered.pair_offset = model.low, model.pair_offset
    return lowered
