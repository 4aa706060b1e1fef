"""Corrects a cooling as it goes, for kernels that know how often moves should climb."""

import math

from anneal.incremental import tuning
from anneal.kernels import Summary
from anneal.search.settings import Settings
from anneal.search.thermostat import refined

#: A flat energy never climbs, however hot, and one with changing weights always does.
_MOST_CORRECTION = 1000.0
#: By this far along a cooling, the correction has found its size.
_SETTLED = 0.25


class Steering:
    """Has a factor for the temperature, by which the rate of climbing falls between `rates`.

    The trial cooling that finds the end points is far from equilibrium on a large problem, so they
    are only a first guess. `along` is how far a cooling has come, from 0 to 1.
    """

    def __init__(self, rates: tuple[float, float] | None, settings: Settings) -> None:
        """Without rates, or if the user has chosen the temperatures, the factor stays 1."""
        if settings.schedule is not None or settings.temperatures:
            rates = None
        self._rates = refined(rates) if rates and settings.refine else rates
        self.correction = self._early_correction = 1.0

    def observe(self, along: float, stage: Summary, steps: int) -> None:
        if self._rates and not math.isnan(rate := stage.uphill_acceptance):
            hot, cold = self._rates
            # The few extra climbs keep a short stage from saying much.
            ratio = (hot * (cold / hot) ** along * steps + 3) / (rate * steps + 3)
            correction = self.correction * min(max(ratio**tuning.FEEDBACK, 0.6), 1.3)
            self.correction = min(max(correction, 1 / _MOST_CORRECTION), _MOST_CORRECTION)
        if along < _SETTLED:
            self._early_correction = self.correction

    def conclude(self) -> None:
        """A cooling has ended. The next begins with what this one learnt near its hot end."""
        self.correction = self._early_correction
