import math
import os
import threading
import time

import numpy as np
import psutil
import pytest

import anneal
from anneal.kernels import processes
from anneal.kernels.walkers import Chain


class Stamp:
    """A walker that leaves its mark, and that of its process, as the state."""

    def __init__(self, mark, cargo=None):
        self.mark, self.cargo = mark, cargo

    def walk(self, chain, *_):
        chain.state = self.mark, os.getpid()


def stamped(pool, walker):
    chain = Chain(None, None, (), np.zeros(1), np.zeros(1), (), (), np.zeros(0))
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
    assert [worker.is_running() for worker in workers] == [False, False]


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
