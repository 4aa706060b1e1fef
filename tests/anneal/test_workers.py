import os
import signal
import subprocess
import sys
import textwrap
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from anneal.bench import Pool

ROOT = Path(__file__).parents[2]
posix = pytest.mark.skipif(os.name != "posix", reason="it sends signals")


def dependencies(**platform):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    return [r for r in map(Requirement, listed) if not r.marker or r.marker.evaluate(platform)]


def run_alone(script, **environment):
    """Run a script in a process group of its own, and return what it prints."""
    ran = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        env=os.environ | environment,
        cwd=ROOT,
        capture_output=True,
        text=True,
        start_new_session=True,
        timeout=120,
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    return ran.stdout.strip()


def test_workers_stop_in_a_plain_install_with_no_programs_on_the_path():
    only_for_extras = {"psutil"} - {requirement.name for requirement in dependencies()}
    script = f"""
        import os, sys
        sys.modules.update(dict.fromkeys({only_for_extras}))
        from anneal.bench import Pool
        with Pool(workers=2) as pool:
            print(sorted(done.value for done in pool.run(abs, {{0: (-3,), 1: (-4,)}})))
    """
    assert run_alone(script, PATH=os.devnull) == "[3, 4]"


@pytest.mark.parametrize(("machine", "is_held_back"), [("x86_64", True), ("arm64", False)])
def test_only_an_intel_mac_is_held_to_the_last_numba_with_a_wheel_for_it(machine, is_held_back):
    needed = dependencies(sys_platform="darwin", platform_machine=machine)
    allowed = ["0.62.1", "0.63.0"]
    for requirement in needed:
        if requirement.name == "numba":
            allowed = list(requirement.specifier.filter(allowed))
    assert allowed == (["0.62.1"] if is_held_back else ["0.62.1", "0.63.0"])


@posix
def test_workers_outlive_signals_to_the_group_from_their_first_moment():
    script = """
        import os, signal
        from anneal.workers import start_workers

        numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        for number in numbers:
            signal.signal(number, lambda *_: None)
        executor, workers = start_workers(1), set()
        for _ in range(2):
            for number in numbers:
                os.killpg(os.getpid(), number)
            workers.add(executor.submit(os.getpid).result())
        executor.shutdown()
        print(len(workers))
    """
    assert run_alone(script) == "1"


@posix
def test_what_a_job_starts_can_be_stopped_as_usual():
    def signal_children(number):
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as program:
            program.send_signal(number)
        if not (fork := os.fork()):
            try:
                signal.raise_signal(number)
            except KeyboardInterrupt:
                os._exit(130)
            os._exit(0)
        return program.returncode, os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1])

    jobs = {number: (number,) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
    try:
        with Pool(workers=2) as pool:
            ends = {done.key: done.value for done in pool.run(signal_children, jobs)}
    finally:
        signal.signal(signal.SIGHUP, before)
    assert ends == {n: (-n, 130 if n == signal.SIGINT else -n) for n in jobs}
