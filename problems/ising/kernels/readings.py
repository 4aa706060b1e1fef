"""Measures the magnetisation of every lane by counting bits, as the loop runs."""

from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.native import inline
from anneal.native.vectors import LANES, convert, splat, stack_words, store
from problems.ising.kernels.bits import pack_strips
from problems.ising.kernels.counting import SCRATCH_WORDS, count_set
from problems.ising.kernels.loop import LaneBlock
from problems.ising.model import SpinModel, is_staggered, ordered_state, stencil_of

#: Σs, Σs with the signs of the ordered state, and the size of that sum's longest wave.
OBSERVABLES = ("magnetization", "staggered", "wave")
#: The rows of one draw: the energy, the spins that are up, those that are in order, and their wave.
_ENERGY, _UPS, _IN_ORDER, _COSINE, _SINE = _ROWS = range(5)


class ReadingLog(NamedTuple):
    #: Indexed [draw, row, lane].
    readings: Floats
    #: For each word, the bits that are down in the ordered state. It is empty if none is.
    negations: np.ndarray
    #: A cosine and a sine for each layer of words.
    phases: Floats

    @staticmethod
    def of(model: SpinModel, strip: int) -> "ReadingLog":
        """Return a log of no draws. `strip` is the sites in a strip, or 0 if there are none."""
        stencil, negations = stencil_of(model), np.zeros(0, np.uint64)
        if is_staggered(model) and strip:
            pack_strips(-ordered_state(model), negations := np.zeros(strip, np.uint64))
        elif is_staggered(model):
            negations = (ordered_state(model) >> 1).astype(np.uint64)
        layers = (strip or stencil.size) * stencil.layer_count // stencil.size
        angles = 2 * np.pi * np.arange(layers) / stencil.layer_count
        return NO_LOG._replace(negations=negations, phases=np.c_[np.cos(angles), np.sin(angles)])

    def with_room(self, draws: int) -> "ReadingLog":
        return self._replace(readings=np.zeros((draws, len(_ROWS), LANES)))

    def quantities(self, model: SpinModel, strip: int) -> Floats:
        """Return the energy and the `OBSERVABLES`, indexed [quantity, replica, draw]."""
        stencil, rows = stencil_of(model), self.readings.transpose(1, 2, 0)
        if strip:  # The wave of each strip begins where that of the last one ends.
            turns = np.exp(2j * np.pi * np.arange(LANES) * strip / stencil.size)
            wave = (turns[:, None] * (rows[_COSINE] + 1j * rows[_SINE])).sum(axis=0)
            rows = rows.sum(axis=1, keepdims=True)
            rows[_COSINE], rows[_SINE] = wave.real, wave.imag
        rows[_UPS:] *= 2
        # A wave along a lattice has as much above zero as below. A graph is all one layer.
        rows[_UPS : _COSINE if stencil.is_lattice else _SINE] -= stencil.size
        rows[_COSINE] = np.sqrt(rows[_COSINE] ** 2 + rows[_SINE] ** 2)
        return rows[:_SINE]


NO_LOG = ReadingLog(np.empty((0, len(_ROWS), LANES)), np.empty(0, np.uint64), np.empty((0, 2)))


@inline
def read(log: ReadingLog, block: LaneBlock, draw: int) -> None:
    if draw >= len(log.readings):
        return
    readings, phases, spins, scratch = (
        log.readings[draw],
        log.phases,
        block.spins,
        stack_words(SCRATCH_WORDS),
    )
    order, cosine, sine, width = splat(0.0), splat(0.0), splat(0.0), len(spins) // len(phases)
    for layer in range(len(phases)):
        counts = count_set(spins, log.negations, layer * width, layer * width + width, scratch)
        part = convert(counts, np.float64)
        order += part
        cosine, sine = cosine + part * phases[layer, 0], sine + part * phases[layer, 1]
    store(readings, _IN_ORDER, order)
    store(readings, _COSINE, cosine)
    store(readings, _SINE, sine)
    if len(log.negations):
        order = convert(count_set(spins, spins[:0], 0, len(spins), scratch), np.float64)
    store(readings, _UPS, order)
    for lane in range(len(block.energies)):
        readings[_ENERGY, lane] = block.energies[lane]
