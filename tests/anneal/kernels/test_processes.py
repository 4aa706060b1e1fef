import copy
import math
import os
import threading
import time
from concurrent.futures import Future
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import anneal
from anneal.kernels import processes
from anneal.kernels.walkers import Chain
from anneal.search import slices


class Stamp:
    """A walker that leaves its mark, and that of its process, as the state."""

    def __init__(self, mark, cargo=None):
        self.mark, self.cargo = mark, cargo

    def walk(self, chain, *_):
        chain.state = self.mark, os.getpid()


def new_chain(state=None):
    return Chain(state, None, (), np.zeros(1), np.zeros(1), (), (), np.zeros(0))


def stamped(pool, walker):
    chain = new_chain()
    pool.walk(walker, [chain], [1.0], 1, -math.inf)
    return chain.state


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(processes, "_START_AFTER_SECONDS", 0)
    monkeypatch.setattr(processes, "_WORTH_SENDING_SECONDS", -1)
    pool = processes.ParallelWalks(2)
    yield pool
    pool.close()


@pytest.mark.skipif(os.name != "posix", reason="it knows a worker by its command line")
def test_a_run_neither_waits_for_processes_to_start_nor_leaves_them(pool, tmp_path, monkeypatch):
    started = tmp_path / "started"
    (tmp_path / "sitecustomize.py").write_text(
        "import sys, time\n"
        "if '--pipe' in sys.orig_argv:\n"
        "    time.sleep(20)\n"
        f"    open({str(started)!r}, 'w').close()\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    others = set(psutil.Process().children())
    assert stamped(pool, Stamp("large", np.ones(100_000))) == ("large", os.getpid())
    ours = set(psutil.Process().children()) - others
    workers = [child for child in ours if "--pipe" in child.cmdline()]
    pool.close()
    assert not started.exists()
    assert [worker.is_running() for worker in workers] == [False]  # One chain needs only one.


def test_the_pool_grows_with_the_chains_up_to_the_workers(monkeypatch):
    sizes = []

    def new_pool(size, preload):
        sizes.append(size)
        return SimpleNamespace(size=size, is_ready=lambda: False, close=lambda: None)

    monkeypatch.setattr(processes, "_START_AFTER_SECONDS", 0)
    monkeypatch.setattr(processes, "ProcessPool", new_pool)
    walks = processes.ParallelWalks(6)
    for count in (2, 2, 5, 3, 8, 9):
        walks.walk(Stamp("a"), [new_chain() for _ in range(count)], [1.0] * count, 1, -math.inf)
    assert sizes == [2, 5, 6]


def test_each_walk_uses_the_walker_that_it_was_given(pool):
    first, second, third = map(Stamp, "abc")
    while stamped(pool, first)[1] == os.getpid():
        time.sleep(0.05)
    walkers = [second, first, first, third, second, third, first]
    marks, places = zip(*(stamped(pool, walker) for walker in walkers), strict=True)
    assert "".join(marks) == "baacbca" and os.getpid() not in places


def test_what_cannot_be_sent_is_walked_here(pool):
    with pytest.warns(anneal.AnnealWarning, match="sent.*lock.*One process"):
        assert stamped(pool, Stamp("locked", threading.Lock())) == ("locked", os.getpid())


class Machine:
    """A walker, a pool and a clock, on which a step takes 10 µs and a message 0.3 ms."""

    def __init__(self, workers, monkeypatch):
        self.now, self.slowest, self.batches = 0.0, 0.0, []
        monkeypatch.setattr(processes, "time", SimpleNamespace(perf_counter=lambda: self.now))
        monkeypatch.setattr(slices, "working_time", lambda: self.now)
        monkeypatch.setattr(processes.ParallelWalks, "_ready_pool", lambda _: self)
        self.walks = processes.ParallelWalks(workers)

    def walk(self, chain, temperature, steps, stop_at):
        chain.state += steps
        self.now += 1e-5 * steps
        if temperature < 0:
            raise ValueError("too cold")

    def submit(self, function, walker, batch):
        future, began = Future(), self.now
        self.batches.append(len(batch))
        try:
            future.set_result(function(SimpleNamespace(open=lambda: self), copy.deepcopy(batch)))
        except ValueError as error:
            future.set_exception(error)
        self.slowest, self.now = max(self.slowest, self.now - began), began + 3e-4
        return future

    def advance(self, chains, heats, steps):
        self.slowest, self.batches = 0.0, []
        self.walks.walk(self, chains, heats, steps, -math.inf)
        self.now += self.slowest


@pytest.mark.parametrize("each", [1, 4])
@pytest.mark.parametrize(("workers", "stage"), [(2, 0.01), (6, 0.01), (6, 1), (32, 1)])
def test_every_worker_gets_its_replicas_in_one_message(workers, each, stage, monkeypatch):
    machine, slicer = Machine(workers, monkeypatch), slices.Slicer()
    chains = [new_chain(0) for _ in range(workers * each)]
    for _ in range(12):
        began = machine.now
        slicer.run(lambda n: machine.advance(chains, [1.0] * len(chains), n), math.inf, stage)
        assert machine.now - began < 1.5 * slices.SLICE_SECONDS
    assert machine.batches == [each] * workers
    assert len({chain.state for chain in chains}) == 1


def test_short_walks_stay_here_and_a_failure_loses_no_steps(monkeypatch):
    machine, chains = Machine(2, monkeypatch), [new_chain(0) for _ in range(6)]
    for _ in range(2):
        machine.advance(chains, [1.0] * 6, 100)
        assert not machine.batches
    with pytest.raises(ValueError, match="too cold"):
        machine.advance(chains, [1.0, -1.0, 1.0, 1.0, 1.0, 1.0], 200)
    assert machine.batches == [3, 3]
    assert [chain.state for chain in chains] == [400, 400, 200, 400, 400, 400]
