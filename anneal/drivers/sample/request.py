"""The arguments of `sample`, once they have been checked."""

from typing import Any, NamedTuple

from anneal.sampling import Observables


class Request(NamedTuple):
    temperature: float
    draws: int
    chains: int
    seed: int
    observables: Observables
    keep_states: bool
    burn_in: int | None
    thin: int | None
    kernel: str | None
    is_tempered: bool
    hottest: float | None
    #: One for each chain.
    starts: list[Any] | None

    def describe(self) -> dict[str, str]:
        """Return the settings that shape the draws, under the names that the user knows."""
        plain = "temperature", "chains", "keep_states", "burn_in", "thin", "kernel", "hottest"
        return {
            **{name: repr(getattr(self, name)) for name in plain},
            "method": "tempering" if self.is_tempered else "independent",
        }
