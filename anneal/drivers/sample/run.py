"""One run of `sample`: its chains, their warm-up and the draws, and what a checkpoint holds."""

import functools
import math
from typing import Any, NamedTuple

from anneal import contract
from anneal.drivers.sample.burn_in import choose_thin, plan_warm_up, steps_between_pauses
from anneal.drivers.sample.drawing import Drawing
from anneal.drivers.sample.draws import Draws, require_room
from anneal.drivers.sample.packing import pack, unpack
from anneal.drivers.sample.request import Request
from anneal.drivers.sample.samples import Samples
from anneal.kernels import Kernel, build_kernel, checked_starts, choose_kernel
from anneal.native import Rng, Streams, streams, working_time
from anneal.problem import Problem
from anneal.sampling import Chains, TemperedChains
from anneal.search import calibration, slices
from anneal.search.ladder import Ladder, TemperingReport, rungs_for

NOT_EXACT = (
    "The checkpoint was written by another version of this kernel. The chains went on from its "
    "states, after another warm-up, so later draws differ from those of an unbroken run."
)
#: Of what the warm-up and `Drawing` put in the private part of a checkpoint.
_PRIVATE_VERSION = 1
#: Each use of the seed has its own streams.
_REPLICAS, _CALIBRATION, _SWAPS, _THINNING = range(4)


class SetUp(NamedTuple):
    """What was chosen at the start. A checkpoint keeps it, since defaults may change."""

    kernel: str
    hottest: float
    rungs: int
    #: Whether the warm-up starts at `hottest`.
    cools: bool
    #: How often the chains have been rebuilt from their states alone, with new random numbers.
    restarts: int = 0


class ChainReport(NamedTuple):
    """What the chains have counted since the draws began."""

    acceptance: float
    ever_moved: bool
    doubt: str | None
    tempering: TemperingReport | None


class SampleRun:
    def __init__(
        self, problem: Problem, request: Request, saved: dict[str, Any] | None = None
    ) -> None:
        """Start, or go on from an `export` that was `saved`."""
        self.problem, self.request = problem, request
        stored = saved["portable"] if saved else {}
        name = SetUp(*stored["set_up"]).kernel if saved else request.kernel
        name, self._kernel_class = choose_kernel(problem, name, "sample")
        first = self._kernel(streams(request.seed, 1, _CALIBRATION), (request.starts or [])[:1])
        room = max(request.draws, stored["draws"]["count"] if saved else 0)
        quantities = len(request.observables) + len(first.observables)
        model = first.state(0)
        require_room(model, request.chains * room, quantities, request.keep_states)
        self.drawn = Draws(problem, model, request.chains, room, request.keep_states)
        #: The steps before the first draw and for each draw, once the warm-up has ended.
        self._burn_in, self._thin = stored.get("steps", (0, 0))
        self.thinning_notes: list[str] = stored.get("thinning_notes", [])
        #: What the samples should say of how the run was resumed.
        self.notes: list[str] = stored.get("notes", [])
        #: False once an exception has cut into a slice.
        self._is_resumable = True
        self._frozen: dict[str, Any] | None = None
        set_up = SetUp(*stored["set_up"]) if saved else self._choose(name, first)
        starts = [start for start in request.starts or () for _ in range(set_up.rungs)]
        self._build(set_up, starts)
        if saved:
            self.drawn.restore(stored["draws"])
            if not self._restore(saved["private"]):
                self._restart(stored, model)

    def _kernel(self, each: Streams, starts: list[Any]) -> Kernel:
        return build_kernel(self._kernel_class, self.problem, each, starts or None)

    def _choose(self, name: str, first: Kernel) -> SetUp:
        request, cools = self.request, self.request.starts is None
        cold, hottest, is_tempered = request.temperature, request.hottest, request.is_tempered
        if hottest is None:
            hottest = cold
            if cools or is_tempered:  # Where the problem's typical step is easily climbed.
                stream = streams(request.seed, 1, _CALIBRATION, 1)
                hottest = max(cold, float(calibration.natural_range(first, stream)[0]))
            hottest = 2 * max(hottest, 2 * cold) if is_tempered else hottest
        rungs = rungs_for(first.sweep_size(self.problem), cold, hottest) if is_tempered else 1
        return SetUp(name, hottest, rungs, cools)

    def _build(self, set_up: SetUp, starts: list[Any]) -> None:
        request, self._set_up = self.request, set_up
        kernel = self._kernel(self._streams(request.chains * set_up.rungs, _REPLICAS), starts)
        self.chains = Chains(kernel, request.temperature)
        if request.is_tempered:
            swaps, interval = Rng(self._streams(1, _SWAPS)[0]), steps_between_pauses(kernel)
            ends = request.temperature, set_up.hottest
            self.chains = TemperedChains(Ladder(kernel, *ends, swaps, request.chains, interval))
        hottest = set_up.hottest if set_up.cools else None
        self._warm_up = plan_warm_up(self.chains, request.burn_in, hottest)
        self._drawing: Drawing | None = None

    def _streams(self, count: int, purpose: int) -> Streams:
        restarts = self._set_up.restarts
        return streams(self.request.seed, count, purpose, *[restarts] * bool(restarts))

    # Running.

    @property
    def count(self) -> int:
        """The draws to return. A checkpoint may hold more."""
        return min(self.drawn.count, self.request.draws)

    @property
    def is_done(self) -> bool:
        return self.drawn.count >= self.request.draws

    def advance(self) -> None:
        """Work for about a slice, and stop where the run can be exported."""
        self._is_resumable, end = False, working_time() + slices.SLICE_SECONDS
        while not self.is_done:
            if self._drawing:
                self._drawing.advance()
            elif self._warm_up.is_done:
                self._end_warm_up()
            else:
                self._warm_up.advance()
            if working_time() >= end:
                break
        self._is_resumable = True

    def _end_warm_up(self) -> None:
        if not self.drawn.count:  # Draws from before a restart have settled both.
            self._burn_in, self._thin = self.chains.steps, self.request.thin
            if not self._thin:
                self._thin, self.thinning_notes = choose_thin(self.chains, self._warm_up.time)
        self.chains.reset_counts()
        self._drawing = self._new_drawing()

    def _new_drawing(self) -> Drawing:
        rng = Rng(self._streams(1, _THINNING)[0])
        return Drawing(self.chains, self.drawn, self.request, self._thin, rng)

    def verify(self) -> None:
        """Raise if the energies by which the chains went were wrong."""
        kernel = self.chains.kernel
        kernel.verify()
        kernel.recounted_best(kernel.best_replica())

    @functools.cached_property
    def report(self) -> ChainReport:
        """Reading it ends the run, since the kernel then counts afresh."""
        chains = self.chains
        acceptance, tempering = (
            chains.acceptance(),
            chains.ladder.report() if chains.ladder else None,
        )
        return ChainReport(acceptance, chains.ever_moved, chains.doubt(), tempering)

    def samples(self) -> Samples:
        series, kernel = self.drawn.series(self.count), self.chains.kernel
        return Samples(
            problem=self.problem,
            temperature=self.request.temperature,
            energies=series.pop("energy"),
            states=self.drawn.states(self.count),
            observables={name: series.pop(name) for name in self.request.observables},
            kernel_observables=series,
            burn_in=self._burn_in,
            thin=self._thin,
            acceptance=self.report.acceptance,
            kernel=self._set_up.kernel,
            seed=self.request.seed,
            compiled=kernel.compiled,
            dropped=contract.Description(self.problem).dropped(kernel.textbook, bounded=False),
            interrupted=not self.is_done,
            tempering=self.report.tempering,
        )

    # Checkpoints.

    def export(self) -> dict[str, Any] | None:
        if self._frozen or not self._is_resumable:
            return self._frozen
        chains, kernel = self.chains, self.chains.kernel
        by_rung = chains.ladder.occupants.ravel().tolist() if chains.ladder else chains.replicas()
        states = kernel.get_states()
        portable = {
            "set_up": self._set_up,
            "is_tuning": self._warm_up.is_tuning,
            "steps": (self._burn_in, self._thin),
            "states": pack([contract.to_data(self.problem, states[r]) for r in by_rung]),
            "draws": self.drawn.export(),
            "thinning_notes": self.thinning_notes,
            "notes": self.notes,
            "report": None,
        }
        private = {
            "version": _PRIVATE_VERSION,
            "chains": chains.export(),
            "warm_up": self._warm_up.export(),
            "drawing": self._drawing and self._drawing.export(),
        }
        return {"portable": portable, "private": private}

    def freeze(self) -> None:
        """Fix the `export` before `verify` and `report` change the kernel, to be extended later."""
        if frozen := self.export():
            *counts, tempering = self.report
            frozen["portable"]["report"] = *counts, tempering and vars(tempering)
        self._frozen = frozen

    def _restore(self, private: dict[str, Any]) -> bool:
        if private["version"] != _PRIVATE_VERSION or not self.chains.restore(private["chains"]):
            return False
        self._warm_up.restore(private["warm_up"])
        if private["drawing"]:
            self._drawing = self._new_drawing()
            self._drawing.restore(private["drawing"])
        return True

    def _restart(self, stored: dict[str, Any], model: Any) -> None:
        """Go on from the states alone. What the kernel had learnt is learnt again."""
        states = [contract.from_data(self.problem, x, model) for x in unpack(stored["states"])]
        set_up = self._set_up._replace(
            cools=self._set_up.cools and stored["is_tuning"], restarts=self._set_up.restarts + 1
        )
        self._build(set_up, checked_starts(self.problem, None, states) or [])
        if not self.is_done:
            self.notes = [NOT_EXACT]
        else:  # These chains will count nothing.
            acceptance, ever_moved, doubt, ladder = stored["report"] or (math.nan, True, None, None)
            tempering = ladder and TemperingReport(**ladder)
            self.report = ChainReport(acceptance, ever_moved, doubt, tempering)
