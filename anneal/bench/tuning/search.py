"""The search itself: batches of trials, each followed by rounds of halving among all so far.

Every decision follows from the seed and from the runs that were asked for up to then. So a search
that is resumed replays its decisions on the stored runs, and goes on as an unbroken one would.
"""

import collections
import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from anneal.bench.findings.comparison import Comparison
from anneal.bench.racing.contestants import Entrant, spelt_out
from anneal.bench.racing.design import Conditions
from anneal.bench.racing.race import Race
from anneal.bench.racing.runs import PROPOSAL_SEEDS, seed_of
from anneal.bench.tuning.halving import best_first, runs_a_trial
from anneal.bench.tuning.proposals import BATCH, proposals
from anneal.bench.tuning.ranges import ChoiceRange, NumberRange, Point, values_at
from anneal.bench.tuning.result import DEFAULT, Candidate
from anneal.bench.tuning.variants import Variants
from anneal.errors import InputError, ProblemError
from anneal.kernels import Floats


class ParameterSearch:
    """`conditions` has the held-back problems too, so that the winner is sure to fit them."""

    def __init__(self, variants: Variants, conditions: Conditions, seed: int) -> None:
        self.variants, self._conditions, self._seed = variants, conditions, seed
        self.points: list[Point] = []
        self.entrants: list[Entrant] = []
        #: The numbers of the trials that have been judged, from best to worst.
        self.order: list[int] = []
        #: Why the first proposal that was refused was so.
        self.refusal = ""
        self.runs_made = self._runs_to_come = 0
        self._runs_of: collections.Counter[str] = collections.Counter()
        self._built: dict[tuple[float, ...], Entrant] = {}

    def first_batch(self) -> list[Point]:
        """Propose it, and refuse ranges that it shows to be at fault."""
        batch, ranges = self._propose(), self.variants.ranges.values()
        has_reals = any(isinstance(each, NumberRange) and each.step is None for each in ranges)
        if has_reals and "must be a whole number" in self.refusal:
            advice = "for whole numbers, give range(1, 65), or 1..64 in a command or a file"
            raise InputError(f"{self.refusal}; {advice}")
        if not batch:
            raise InputError(f"no values in these ranges were accepted. {self.refusal}")
        for name, each in self.variants.ranges.items():
            for number, choice in enumerate(each.choices if isinstance(each, ChoiceRange) else ()):
                # A name may be misspelt. A number may just need other values beside it.
                points = [point | {name: number} for point in batch if isinstance(choice, str)]
                if points and all(causes := list(map(self._cause, points))):
                    raise InputError(f"a choice of {name} is never accepted. {causes[0]}")
        return batch

    def default(self, batch: Sequence[Point]) -> Entrant:
        """Return the untuned contestant. If the trials share the race's kernel, so does it."""
        conditions = self._conditions
        ways = [entry.way for point in batch for entry in self._entrant(point).entries.values()]
        if all(getattr(way, "kernel", None) == conditions.kernel for way in ways):
            conditions = dataclasses.replace(conditions, is_kernel_given=True)
        return Entrant.of(DEFAULT, self.variants.default(batch), conditions)

    def run(self, race: Race, trials: int, tell: Callable[[int, int], None]) -> None:
        """Make the trials. `tell` is given the runs made, and a guess at those still to come."""
        batches, problems = race.folder.notes["batches"], len(race.conditions.instances)
        for number in itertools.count():
            if number == len(batches):
                batches.append(self._propose())
            # A batch is proposed whole, so that adding trials later changes none of them.
            new = batches[number][: trials - len(self.points)]
            if not new:
                return
            entrants = {label_of(len(self.points) + n): self._entrant(p) for n, p in enumerate(new)}
            self.points, self.entrants = self.points + new, [*self.entrants, *entrants.values()]
            race.admit(entrants)
            race.folder.notes["refusal"] = self.refusal
            race.save()
            self._runs_to_come = (trials - len(self.points)) * runs_a_trial(problems)
            order = best_first(len(self.points), problems, partial(self._scores, race, tell))
            if number == 0:
                self._require_a_finished_run(race)
            self.order = order
            if len(self.points) == trials:
                return

    def candidates(self, stored: Comparison) -> list[Candidate]:
        """Return the trials that have been judged, from best to worst."""
        # A shorter search in the same folder may have given some trials more runs than this one.
        runs = [run for run in stored.runs if run.run < self._runs_of[run.schedule]]
        cells = collections.defaultdict(list)
        for cell in dataclasses.replace(stored, runs=runs).cells:
            cells[cell.schedule].append(cell)
        found = []
        for number in self.order:
            own = cells[label_of(number)]
            gap = np.mean([cell.gap.value if cell.gap else math.inf for cell in own])
            errors = [run.error for cell in own for run in cell.records if run.error]
            values = values_at(self.points[number], self.variants.ranges)
            found.append(Candidate(number + 1, values, len(own[0].records), float(gap), errors))
        return found

    def _require_a_finished_run(self, race: Race) -> None:
        errors = [fields.get("error") for fields in race.folder.values()]
        if all(errors):
            raise InputError(f"every run of the first trials failed, as with {errors[0]}")

    def _propose(self) -> list[Point]:
        seed = seed_of(self._seed, len(self.points), PROPOSAL_SEEDS)
        asked = proposals(self.variants.ranges, self.points, self.order, seed)
        return list(itertools.islice(itertools.filterfalse(self._cause, asked), BATCH))

    def _cause(self, point: Point) -> str:
        """Say why a point gives no contestant, as when its cold end is above its hot one."""
        try:
            self._entrant(point)
        except ProblemError:
            raise
        except Exception as error:
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            cause = f"With {spelt_out(values_at(point, self.variants.ranges))}: {kind}{error}"
            self.refusal = self.refusal or cause
            return cause
        return ""

    def _entrant(self, point: Point) -> Entrant:
        if (key := tuple(point.values())) not in self._built:
            self._built[key] = Entrant.of(
                "the contestant", self.variants.at(point), self._conditions
            )
        return self._built[key]

    def _scores(
        self, race: Race, tell: Callable[[int, int], None], numbers: Sequence[int], runs: int
    ) -> Floats:
        entrants = {label_of(number): self.entrants[number] for number in numbers}
        jobs, before = race.missing(entrants, runs), self.runs_made

        def count(done: int, total: int) -> None:
            self.runs_made = before + done
            tell(self.runs_made, total - done + self._runs_to_come)

        race.run(jobs, lambda _: None, report=lambda _: None, callback=count)
        self._runs_of |= collections.Counter(dict.fromkeys(entrants, runs))
        return np.array([race.scores(label, each, runs) for label, each in entrants.items()])


def label_of(number: int) -> str:
    return f"trial {number + 1}"
