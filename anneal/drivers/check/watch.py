"""Calls a problem's methods and watches for what they must not do."""

import random
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from anneal.drivers.check.edges import EdgeRng, EndlessLoop
from anneal.drivers.check.inquiry import Inquiry
from anneal.drivers.check.likeness import snapshot
from anneal.native import streams
from anneal.states import copy_state


class CallFailedError(Exception):
    """The method gave no result. Its fault has been reported."""


class Watch:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        stream = streams(inquiry.report.seed, 1, 0)[0]
        self._twins = EdgeRng(stream), EdgeRng(stream)
        self._twins_agree = True
        self._globals = _global_generators()
        self._suspects_globals = False

    def look_at_globals(self) -> None:
        """Watch each call from now on if global generators have moved: looking is slow."""
        self._suspects_globals = self._suspects_globals or _global_generators() != self._globals

    def call(
        self, method: str, work: Callable[[], Any], state: Any = None, move: Any = None
    ) -> Any:
        """Return `work()`, which calls `method`. The state and move are for the report."""
        inquiry = self._inquiry
        before = _global_generators() if self._suspects_globals else None
        try:
            value = work()
        except EndlessLoop:
            inquiry.fault("endless", method, f"{method} never stops drawing", state=state)
            raise CallFailedError from None
        except Exception as error:
            inquiry.failure(error, method, state, move)
            raise CallFailedError from None
        if before is not None and before != _global_generators():
            message = f"{method} draws from the global generator of random or numpy.random"
            inquiry.fault("global-random", method, message, state=state, move=move)
        return value

    def read(self, method: str, work: Callable[[Any], Any], state: Any, move: Any = None) -> Any:
        """Return `work(state)`, which must leave the state as it was. It is given a copy."""
        trial = copy_state(state)
        before = snapshot(trial)
        value = self.call(method, lambda: work(trial), state, move)
        if not self._inquiry.rounding.alike(before, snapshot(trial)):
            message = f"{method} changes the state, which it should only read"
            self._inquiry.fault("mutation", method, message, state=state, move=move)
        return value

    def draw(
        self,
        method: str,
        work: Callable[[EdgeRng], Any],
        state: Any,
        skewed: bool,
        most_draws: float,
    ) -> Any:
        """Return `work(rng)`, which must give the same again for the same draws."""
        agreed, self._twins_agree = self._twins_agree, False  # As it stays if a call fails.
        keys = []
        for rng in self._twins if agreed else self._twins[:1]:
            rng.begin(skewed, most_draws)
            value = work(rng)
            keys.append(snapshot(value))
        self._twins_agree = agreed and self._inquiry.rounding.alike(*keys)
        if agreed and not self._twins_agree and _global_generators() == self._globals:
            message = f"{method} gives different results for the same draws from rng"
            self._inquiry.fault("unrepeatable", method, message, state=state, move=value)
        return value


def _global_generators() -> Hashable:
    _, words, *position = np.random.get_state()  # noqa: NPY002
    return random.getstate(), np.asarray(words).tobytes(), *position
