"""Checkpoints of `sample`, against unbroken runs."""

import itertools
import random
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from collections import deque
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import anneal
from anneal.drivers import checkpoint
from anneal.drivers.sample import draws as draws_module
from anneal.drivers.sample.packing import pack, unpack
from anneal.drivers.sample.run import NOT_EXACT, SampleRun
from anneal.errors import InputError
from anneal.files import archive
from anneal.kernels import Kernel
from anneal.states import freeze
from problems.ising.lab import LatticeIsing
from tests.anneal.drivers.solve.half_way import Glass
from tests.sampled_problems import Packing, Place, Wells

pytestmark = pytest.mark.filterwarnings("ignore::anneal.AnnealWarning")
ROOT = Path(__file__).parents[4]


def first(state):
    return state[0]


def glass():
    return LatticeIsing("square", 4, disorder="gaussian")


CASES = {
    "tuned": (Wells, {"observables": {"x": first}}),
    "ladders": (Wells, {"method": "tempering", "hottest": 4, "thin": 20}),
    "rules": (Packing, {"thin": 2, "burn_in": 100, "hottest": 3}),
    "spins": (glass, {"thin": 37}),
    "measured": (glass, {"keep_states": False}),
}


def sample(case, file=None, **more):
    make, options = CASES[case]
    usual = {"temperature": 1.5, "draws": 130, "chains": 2, "seed": 3, "burn_in": 600}
    return anneal.sample(
        more.pop("problem", None) or make(), **usual | options | more, checkpoint=file
    )


def facts(samples):
    arrays = {"energy": samples.energies, **samples.observables, **samples.kernel_observables}
    return freeze(arrays), repr(samples.states), repr(samples), samples.acceptance


def at_pause(patch, number, act):
    """Make slices as short as can be, and act after one of them."""
    advance, pauses = SampleRun.advance, itertools.count(1)

    def advance_and_act(run):
        advance(run)
        if number(run) if callable(number) else next(pauses) == number:
            act()

    patch.setattr("anneal.search.slices.SLICE_SECONDS", 1e-9)
    patch.setattr("anneal.search.slices.Slicer.room", lambda *_: 24)
    patch.setattr(SampleRun, "advance", advance_and_act)


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("case", CASES)
def test_a_run_that_is_stopped_at_random_is_the_unbroken_one(case, tmp_path, monkeypatch):
    monkeypatch.setattr(draws_module, "_DRAWS_A_BLOCK", 32)
    rng, counts, samples = random.Random(0), [], None
    while not samples or samples.interrupted:
        with monkeypatch.context() as patch:
            at_pause(patch, rng.randint(1, 70 if counts else 9), ctrl_c)
            try:
                samples = sample(
                    case, tmp_path / "run", workers=1 + (case == "spins") * len(counts) % 2
                )
            except KeyboardInterrupt:
                assert samples is None
        counts.append(samples.energies.shape[1] if samples else 0)
    assert counts[0] == 0 and len(counts) > 1 and counts == sorted(counts)
    assert facts(samples) == facts(sample(case))


@pytest.mark.parametrize("case", CASES)
def test_a_finished_run_is_returned_extended_or_cut(case, tmp_path, monkeypatch):
    monkeypatch.setattr(draws_module, "_MOST_POSITIONS", 20)
    file = tmp_path / "run"
    short = sample(case, file, draws=47, seed=3)
    assert facts(sample(case, file, seed=None)) == facts(whole := sample(case))
    saved = file.read_bytes()
    monkeypatch.delattr(SampleRun, "advance")
    assert facts(sample(case, file)) == facts(whole)
    assert facts(sample(case, file, draws=47))[:2] == facts(short)[:2]
    assert file.read_bytes() == saved


def test_sigterm_saves_and_carries_the_draws(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(anneal.Terminated) as caught:
        at_pause(patch, lambda run: run.count == 9, lambda: signal.raise_signal(signal.SIGTERM))
        sample("tuned", tmp_path / "run")
    assert caught.value.result.energies.shape == (2, 9) and caught.value.code == 143
    assert archive.read(tmp_path / "run", "checkpoint", 2)[1]["portable"]["draws"]["count"] == 9


def test_an_exception_in_the_midst_of_a_step_leaves_a_file_to_go_on_from(tmp_path, monkeypatch):
    calls, take = itertools.count(), draws_module.Draws.add
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        at_pause(patch, 0, None)
        patch.setattr(draws_module.Draws, "add", lambda *a: 1 / (20 - next(calls)) and take(*a))
        sample("tuned", tmp_path / "run")
    assert (tmp_path / "run").exists()
    assert facts(sample("tuned", tmp_path / "run")) == facts(sample("tuned"))


def test_a_killed_process_loses_nothing_whatever_the_workers(tmp_path):
    def draws_saved():
        saved = file.exists() and archive.read(file, "checkpoint", 2)[1]
        return saved and saved["portable"]["draws"]["count"]

    file, options = tmp_path / "run", {"chains": 2, "seed": 3, "burn_in": 600, "thin": 400}
    code = (
        "import anneal, sys; from tests.sampled_problems import Wells; anneal.sample(Wells(), 1.5, "
        f"draws=10**5, checkpoint=sys.argv[1], checkpoint_interval=0, **{options})"
    )
    with subprocess.Popen([sys.executable, "-c", code, file], cwd=ROOT) as child:
        while not draws_saved() and child.poll() is None:
            time.sleep(0.02)
        child.kill()
    assert child.returncode and draws_saved()
    options["draws"] = draws_saved() + 5
    resumed = anneal.sample(Wells(), 1.5, checkpoint=file, workers=2, **options)
    assert facts(resumed) == facts(anneal.sample(Wells(), 1.5, **options))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"problem": Wells(depth=2)}, "another problem;.* self.depth"),
        ({"temperature": 2}, "another temperature;"),
        ({"observables": {"x": lambda state: state[1]}}, r"of observables;.* observables\['x'\]"),
        ({"observables": {"y": first}}, "another set of observables;.* is observables.'y'., obs"),
        ({"chains": 3, "seed": 4}, "another number of chains, seed;"),
        ({"thin": 5, "keep_states": False}, "another value of keep_states, thin;"),
        ({"initial_state": Place(0.0, 0.0)}, "another initial_state;"),
        ({"method": "tempering"}, "another method;"),
    ],
)
def test_another_call_is_refused(change, message, tmp_path):
    sample("tuned", file := tmp_path / "run", draws=2, burn_in=0)
    saved = file.read_bytes()
    with pytest.raises(InputError, match=message):
        sample("tuned", file, burn_in=0, **change)
    assert file.read_bytes() == saved


def test_an_observable_that_raised_may_be_mended_but_not_renamed(tmp_path, monkeypatch):
    options = {"draws": 10, "burn_in": 0, "checkpoint_interval": 0, "thin": 20}
    whole = sample("tuned", **options)
    fatal = whole.observables["x"][0, -1]
    at_pause(monkeypatch, 0, None)
    options["file"] = tmp_path / "run"
    with pytest.raises(InputError, match="must return one number"):
        sample("tuned", observables={"x": lambda s: None if s[0] == fatal else s[0]}, **options)
    with pytest.raises(InputError, match="another set of observables"):
        sample("tuned", observables={"y": first}, **options)
    with pytest.warns(anneal.AnnealWarning, match="edited after the run raised"):
        assert facts(sample("tuned", **options)) == facts(whole)


class Walk(anneal.Problem):
    """Its state holds a whole number, as `wrap` has it."""

    def __init__(self, wrap=lambda n: [n]):
        self.wrap = wrap

    def initial_state(self, rng):
        return self.wrap(0)

    def energy(self, state):
        return 0.0

    def neighbour(self, state, rng):
        return self.wrap(state[0] + 1)


def test_large_states_are_held_no_more_than_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(draws_module, "_BYTES_A_BLOCK", 2**18)
    problem, options = Walk(lambda n: np.full(5000, n)), {"burn_in": 0, "thin": 1, "hottest": 2}
    sample("tuned", tmp_path / "run", problem=problem, draws=100, **options)
    tracemalloc.start()
    try:
        samples = sample("tuned", tmp_path / "run", problem=problem, draws=120, **options)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [state[-1] for state in samples.states[0]] == list(range(1, 121))
    assert peak < 2.4 * 2 * 120 * samples.states[0][0].nbytes


def test_a_conversion_that_fails_leaves_the_draws_with_the_exception(tmp_path):
    class Faulty(Walk):
        def state_to_data(self, state):
            return 1 / (state[0] - 3) and state

        def state_from_data(self, data):
            return data

    with pytest.raises(ZeroDivisionError) as caught:
        sample("tuned", tmp_path / "run", problem=Faulty(), draws=5, burn_in=0, thin=1, hottest=2)
    assert caught.value.result.states[0][:3] == [[1], [2], [3]]


@pytest.mark.parametrize("driver", [anneal.solve, partial(anneal.sample, temperature=1)])
def test_what_a_checkpoint_cannot_take_is_explained(driver, tmp_path):
    with pytest.raises(InputError, match="give Walk methods state_to_data"):
        driver(Walk(lambda n: deque([n])), initial_state=deque([1]), checkpoint=tmp_path / "run")
    with pytest.raises(InputError, match="checkpoint must be the name of a file"):
        driver(Walk(), checkpoint=True)


def test_solve_and_sample_refuse_each_other_s_files(tmp_path):
    calls = {
        "solve": lambda file: anneal.solve(Wells(), steps=100, checkpoint=file),
        "sample": lambda file: sample("tuned", file, draws=2),
    }
    for writer, reader in itertools.permutations(calls):
        calls[writer](file := tmp_path / writer)
        saved = file.read_bytes()
        with pytest.raises(InputError, match=f"checkpoint of {writer}, from which {reader} can't"):
            calls[reader](file)
        assert file.read_bytes() == saved


@pytest.mark.parametrize("case", CASES)
def test_a_new_version_of_the_kernel_keeps_the_draws(case, tmp_path, monkeypatch):
    before = sample(case, file := tmp_path / "run", draws=40)
    monkeypatch.setattr(Kernel, "version", 99)
    assert facts(sample(case, file, draws=40)) == facts(before)
    other = shutil.copy(file, tmp_path / "other")
    after = sample(case, file, draws=80)
    assert after.notes[-1] == NOT_EXACT and (after.burn_in, after.thin) == (
        before.burn_in,
        before.thin,
    )
    assert after.energies[:, :40].tolist() == before.energies.tolist()
    assert after.energies[:, 40:].tolist() != before.energies.tolist()
    sample(case, other, draws=55)  # From here on it is exact again.
    assert facts(sample(case, other, draws=80)) == facts(after)


def test_under_a_new_version_the_chains_go_on_from_their_states(tmp_path, monkeypatch):
    options = {"problem": Wells(depth=1e4), "burn_in": 200, "thin": 5, "chains": 8}
    options |= {"observables": {"x": first}, "hottest": 1e5}
    sample("tuned", tmp_path / "run", draws=5, **options)
    monkeypatch.setattr(Kernel, "version", 99)
    wells = np.sign(sample("tuned", tmp_path / "run", draws=10, **options).observables["x"])
    assert (wells == wells[:, :1]).all() and set(wells[:, 0]) == {-1, 1}


def test_a_stored_checkpoint_opens(tmp_path):
    file = shutil.copy(ROOT / "tests/stored/half-way-2/sample.npz", tmp_path)
    options = {"chains": 2, "burn_in": 400, "observables": {"total": sum}, "checkpoint": file}
    samples = anneal.sample(problem := Glass(), 20, draws=12, **options)
    assert (
        samples.energies[:, :3].tolist() == [[-850, -848, -738], [-836, -816, -836]]
        and samples.seed == 7
    )
    assert samples.energies.tolist() == [list(map(problem.energy, x)) for x in samples.states]
    assert samples.observables["total"].tolist() == np.sum(samples.states, axis=2).tolist()


def test_slow_saves_take_a_bounded_share_of_the_time(tmp_path, monkeypatch):
    clock, saves = [0.0], []

    def write(*_):
        saves.append(1 + clock[0] / 100)  # The file grows with the run.
        clock[0] += saves[-1]

    monkeypatch.setattr(checkpoint, "working_time", lambda: clock[0])
    monkeypatch.setattr(archive, "write", write)
    file = checkpoint.Checkpoint(tmp_path / "run", checkpoint.Call("sample", Wells(), {}, 0), 60)
    for _ in range(100_000):
        clock[0] += 1
        file.attend(lambda: {"some": "data"})
    assert len(saves) > 20 and sum(saves) < 0.11 * clock[0]


ATOMS = st.integers(), st.floats(), st.booleans(), st.text(max_size=2), st.none()
ARRAYS = st.lists(st.integers(-9, 9), max_size=2).map(lambda x: np.array(x, np.int8))
KINDS = st.recursive(
    st.sampled_from([*ATOMS, ARRAYS, st.floats().map(np.float64), st.integers(0, 9).map(np.array)]),
    lambda kinds: (
        kinds.map(lambda kind: st.lists(kind, max_size=3))
        | kinds.map(lambda kind: st.lists(kind, max_size=3).map(tuple))
        | kinds.map(lambda kind: st.dictionaries(st.integers(0, 2), kind))
        | st.builds(st.tuples, kinds, kinds)
        | st.builds(st.one_of, kinds, kinds)
    ),
    max_leaves=3,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(KINDS.flatmap(lambda kind: st.lists(kind, max_size=4)))
def test_packed_values_come_back_as_they_were(values):
    assert repr(unpack(pack(values))) == repr(values)


def test_the_arrays_in_a_file_do_not_grow_in_number_with_the_draws(tmp_path):
    sample("spins", tmp_path / "run", draws=500)
    with np.load(tmp_path / "run") as arrays:
        assert len(arrays) < 50
