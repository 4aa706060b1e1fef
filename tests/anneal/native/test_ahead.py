"""Compiling on another core changes nothing but who compiles, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks a copy")

PRELUDE = """
import multiprocessing, os, sys, threading, time
import loky
from anneal.native import compiling_ahead, jit, on_first_compile

loky.cpu_count = lambda: 2
forks = []
os.register_at_fork(before=lambda: forks.append(1))

def adder(amount):
    return jit(lambda x: x + amount)

def is_compiled_here(function):
    compiled = []
    with on_first_compile(lambda: compiled.append(1)):
        assert function(0) > 0
    return bool(compiled)

def join():
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join()
"""


def start(script, cache):
    return subprocess.Popen(
        [sys.executable, "-W", "error", "-c", PRELUDE + script],
        env=os.environ | {"ANNEAL_CACHE_DIR": str(cache)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,
    )


def test_a_copy_compiles_in_silence_and_only_where_it_is_safe_and_of_use(tmp_path):
    script = """
from numba.extending import intrinsic

def wait_for(name):
    while not os.path.exists(os.path.join(os.environ["ANNEAL_CACHE_DIR"], name)):
        time.sleep(0.01)

def mark(name):
    open(os.path.join(os.environ["ANNEAL_CACHE_DIR"], name), "w").close()

# What the copy is compiling is waited for. If it dies over it, the work is done here.
for dies in (False, True):
    home = os.getpid()

    def slow(dies):
        @intrinsic
        def one(typing, x):
            if os.getpid() != home:
                mark(f"begun {dies}")
                wait_for(f"wanted {dies}")
                time.sleep(0.1)
                if dies:
                    os._exit(1)
            return x(x), lambda context, builder, signature, arguments: arguments[0].type(1)
        return jit(lambda x: one(x))

    later = slow(dies)
    with compiling_ahead(lambda: print("noise") or 1 / 0, print, lambda: later(0)):
        assert is_compiled_here(adder(1 + dies))
    wait_for(f"begun {dies}")
    mark(f"wanted {dies}")
    assert is_compiled_here(later) == dies
    join()
assert len(forks) == 4
try:
    os.wait()
except ChildProcessError:
    print("no child is left")

def attempt(amount):
    with compiling_ahead(print):
        return is_compiled_here(adder(amount))

assert not attempt(1) and is_compiled_here(adder(3))  # A warm cache, and then outside the block.
threading.Thread(target=attempt, args=(4,)).start()
join()
loky.cpu_count = lambda: 1
assert attempt(5)
loky.cpu_count = lambda: 2
worker = multiprocessing.get_context("fork").Process(target=lambda: exit(attempt(6) + len(forks)))
worker.start()
worker.join()
assert worker.exitcode == 1 + 5
def refuse():
    raise RuntimeError("can't fork at interpreter shutdown")
fork, os.fork = os.fork, refuse
assert attempt(8)
os.fork, os.environ["ANNEAL_CACHE_DIR"] = fork, os.devnull
assert attempt(7) and len(forks) == 5
"""
    assert start(script, tmp_path).communicate()[0] == "no child is left\n"


def test_a_copy_never_finalises_the_programs_garbage(tmp_path):
    script = """
import tempfile

cycle = [tempfile.TemporaryDirectory(dir=os.environ["ANNEAL_CACHE_DIR"])]
cycle.append(cycle)

def make_garbage():
    globals().pop("cycle")
    return [[] for _ in range(10**6)]

with compiling_ahead(make_garbage):
    adder(1)(0)
join()
print(len(forks), os.path.exists(cycle[0].name))
cycle[0].cleanup()
"""
    assert start(script, tmp_path).communicate()[0] == "1 True\n"


@pytest.mark.parametrize("is_ctrl_c", [False, True])
def test_the_copy_ends_with_the_program_or_at_ctrl_c(tmp_path, is_ctrl_c):
    script = """
import pathlib, signal
signal.signal(signal.SIGINT, lambda *_: None)

def linger():
    pathlib.Path(os.environ["ANNEAL_CACHE_DIR"], f"{os.getpid()}.pid").touch()
    time.sleep(50)

with compiling_ahead(linger):
    adder(1)(0)
join()
"""
    with start(script, tmp_path) as program:
        while not (found := list(tmp_path.glob("*.pid"))):
            assert program.poll() is None
            time.sleep(0.02)
        os.killpg(program.pid, signal.SIGINT) if is_ctrl_c else program.kill()
        for _ in range(1000):
            if has_ended(found[0].stem):
                break
            time.sleep(0.02)
        assert has_ended(found[0].stem) and program.communicate()[0] == ""


def has_ended(process):
    try:
        return "State:\tZ" in Path("/proc", process, "status").read_text()
    except OSError:
        return True
