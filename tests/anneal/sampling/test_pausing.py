"""Chains and their warm-up, rebuilt from a file at every pause, against an unbroken run."""

import numpy as np
import pytest

from anneal import Rng
from anneal.files import archive
from anneal.kernels import build_kernel, choose_kernel
from anneal.native import streams
from anneal.sampling import Chains, TemperedChains, WarmUp
from anneal.sampling import warm_up as warm_up_module
from anneal.search import slices
from anneal.search.ladder import Ladder
from problems.ising.lab import LatticeIsing
from problems.ising.lab.measuring.ladders import SpinLadders
from tests.sampled_problems import Packing, Wells


def paired_ladders(ladder):
    return SpinLadders(ladder, np.array([0]), paired=True)


CASES = {
    "tuned widths": (Wells, None, Chains),
    "plain ladders": (Wells, None, TemperedChains),
    "space and rules": (Packing, None, Chains),
    "space on ladders": (Packing, None, TemperedChains),
    "wolff": (lambda: LatticeIsing("square", 4), "wolff", Chains),
    "hybrid": (lambda: LatticeIsing("square", 4), "hybrid", Chains),
    "glass": (lambda: LatticeIsing("square", 4, disorder="gaussian"), None, paired_ladders),
}


def started(case):
    make, name, kind = CASES[case]
    kernel = build_kernel(choose_kernel(make(), name, "sample")[1], make(), streams(3, 4))
    ladder = Ladder(kernel, 1.5, 4, Rng(1), ladders=2, interval=16)
    chains = Chains(kernel, 1.5) if kind is Chains else kind(ladder)
    return chains, WarmUp(chains, chains.read, tuning=150, pilot=64, most=470, thin=32, hottest=5)


@pytest.mark.parametrize("case", CASES)
def test_a_warm_up_that_is_saved_at_every_pause_is_the_unbroken_one(case, tmp_path, monkeypatch):
    whole, unbroken = started(case)
    unbroken.finish()
    monkeypatch.setattr(warm_up_module, "_STEPS_A_PIECE", 1)
    monkeypatch.setattr(slices.Slicer, "room", lambda *_: 13)
    (chains, warm_up), pauses = started(case), 0
    while not warm_up.is_done:
        warm_up.advance()
        archive.write(tmp_path / "saved", "test", 1, [chains.export(), warm_up.export()])
        (chains, warm_up), (_, saved) = started(case), archive.read(tmp_path / "saved", "test", 1)
        assert chains.restore(saved[0])
        warm_up.restore(saved[1])
        pauses += 1
    assert pauses > 15
    assert (warm_up.time, chains.steps) == (unbroken.time, whole.steps)
    np.testing.assert_equal(chains.read(20, 16), whole.read(20, 16))
    assert (chains.acceptance(), chains.doubt()) == (whole.acceptance(), whole.doubt())


@pytest.mark.parametrize("version_is_raised", [True, False])
def test_an_export_of_a_changed_kernel_is_declined(version_is_raised, monkeypatch):
    old, new = started("plain ladders")[0], started("plain ladders")[0]
    old.advance(100)
    data, before = old.export(), archive.digest(new.export()["kernel"])
    if version_is_raised:
        monkeypatch.setattr(type(new.kernel), "version", 99, raising=False)
    else:
        del data["kernel"]["bests"]
    assert not new.restore(data)
    assert (archive.digest(new.export()["kernel"]), new.steps) == (before, 0)
