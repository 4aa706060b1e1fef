"""An answer that was found survives a signal, a pipe, a disk and a late exception."""

import contextlib
import csv
import errno
import io
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from anneal.bench import ResultFolder
from anneal.cli import load_object, main

posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals and terminals")
MINE = """
import os
import anneal

class Sorting(anneal.Problem):
    calls = 0
    def initial_state(self, rng):
        return rng.permutation(450)
    def propose(self, order, rng):
        return rng.integers(449)
    def apply(self, order, i):
        order[[i, i + 1]] = order[[i + 1, i]]
    def energy(self, order):
        Sorting.calls += 1
        if Sorting.calls == 250:
            self.late()
        return int(abs(order - range(450)).sum())
    def late(self):
        pass

class Raises(Sorting):
    def late(self):
        raise KeyError("late")

class Undecodable(Sorting):
    def decode(self, order):
        raise KeyError("late")

class Undrawable(Sorting):
    def plot(self, order, ax):
        raise KeyError("late")

class ExitsInDecode(Sorting):
    def decode(self, order):
        raise SystemExit(0)

class ExitsInPlot(Sorting):
    def plot(self, order, ax):
        raise SystemExit(0)

def send():
    os.kill(os.getpid(), int(os.environ["SIGNAL"]))

class Signalled(Sorting):
    def late(self):
        send()

class SignalledInWriting(Sorting):
    def decode(self, order):
        if os.environ["SIGNAL"] != "2" or Sorting.calls:
            Sorting.calls = 0
            send()
        return order

class Waits(Sorting):
    def late(self):
        os.write(1, b"waiting")
"""
SOLVE = ["solve", "--steps", 300]
BENCH = ["bench", "--runs", 2, "--steps", 300, "--workers", 1, "--schedules", "linear"]
ISING = ["ising", "--temperatures", 2, "--sweeps", 20, "--workers", 1]
LATTICE = [*ISING, "--sizes", 4]


@pytest.fixture(autouse=True)
def mine(command, tmp_path, monkeypatch):
    Path("mine.py").write_text(MINE)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def is_whole(order):
    return sorted(map(int, order)) == list(range(450))


def written(name="r.csv"):
    with open(name) as file:
        return [row["value"] for row in csv.DictReader(file)]


def printed(out):
    return re.search(r"(?m)^solution +(.*)$", out)[1].split(", ")


def spare():
    (file,) = Path().glob("anneal-answer-*")
    return file


def launch(*arguments, **streams):
    return subprocess.Popen([sys.executable, "-m", "anneal", *map(str, arguments)], **streams)


def failing_stream(number):
    class Failing(io.StringIO):
        def write(self, text):
            raise OSError(number, os.strerror(number))

    return Failing()


def fail_to_replace(monkeypatch, name, error):
    replace = os.replace

    def unless_named(source, target):
        if Path(target).name == name and not (error.errno == errno.ENOSPC and source == target):
            raise error
        replace(source, target)

    monkeypatch.setattr(os, "replace", unless_named)


@contextlib.contextmanager
def harmless_if_unhandled(name, monkeypatch):
    """Have the user's code raise a signal, but fail rather than end the tests' own process."""

    def kill(process, number):
        assert signal.getsignal(number) != signal.SIG_DFL, "this signal would be fatal"
        signal.raise_signal(number)

    number = getattr(signal, name)
    monkeypatch.setenv("SIGNAL", str(int(number)))
    monkeypatch.setattr(os, "kill", kill)
    before = signal.getsignal(number)
    default = signal.default_int_handler if name == "SIGINT" else signal.SIG_DFL
    signal.signal(number, default)
    try:
        yield 128 + number
        assert signal.getsignal(number) == default
    finally:
        signal.signal(number, before)


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("problem", ["Signalled", "SignalledInWriting"])
def test_a_signal_leaves_the_file_written(command, monkeypatch, problem, name):
    with harmless_if_unhandled(name, monkeypatch) as status:
        ran = command(*SOLVE, f"mine.py:{problem}", "--output", "r.csv")
    assert ran.status == status and is_whole(written()) and "Traceback" not in ran.err


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("words", [BENCH, [*ISING, "--model"], ["check"]], ids=lambda w: w[0])
def test_other_commands_end_as_after_ctrl_c(command, monkeypatch, words, name):
    output = [] if words == ["check"] else ["--output", "out"]
    with harmless_if_unhandled(name, monkeypatch) as status:
        ran = command(*words, "mine.py:Signalled", *output)
    assert ran.status == status and "Interrupted." in ran.err
    assert ("resumes" in ran.err) == bool(output)


@posix
def test_a_terminal_that_hangs_up_leaves_the_file_written():
    ours, theirs = os.openpty()
    arguments = ["solve", "mine.py:Waits", "--time", 600, "--output", "r.csv"]
    with launch(
        *arguments,
        stdout=theirs,
        stderr=theirs,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        seen = b""
        while b"waiting" not in seen:
            seen += os.read(ours, 4096)
        os.close(ours)
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 129 and is_whole(written())


@posix
def test_a_closed_pipe_leaves_the_file_written():
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [*SOLVE, "mine.py:Sorting", "--json", "--output", "r.csv"]
    with launch(*arguments, stdout=writer, stderr=writer) as process:
        os.close(writer)
    assert process.returncode == 141 and is_whole(written())


@pytest.mark.parametrize(("number", "status"), [(errno.EPIPE, 141), (errno.ENOSPC, 2)])
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ([*SOLVE, "mine.py:Sorting"], "449"),
        ([*BENCH, "mine.py:Sorting"], "linear"),
        (["check", "tests.toys:Parabola", "--time", 0.1, "--purpose", "solve"], "Parabola:"),
        (LATTICE, "binder"),
    ],
    ids=["solve", "bench", "check", "ising"],
)
def test_an_answer_that_cannot_be_printed_is_kept(command, words, expected, number, status):
    with contextlib.redirect_stdout(failing_stream(number)):
        ran = command(*words)
    assert ran.status == status and spare().name in ran.err and expected in spare().read_text()


def test_on_a_full_disk_the_answer_is_printed_whole_and_kept(command, monkeypatch):
    fail_to_replace(monkeypatch, "r.csv", OSError(errno.ENOSPC, "No space left on device"))
    ran = command(*SOLVE, "mine.py:Sorting", "--output", "r.csv")
    assert ran.status == 2 and "No space" in ran.err and is_whole(printed(ran.out))
    again = command("solve", "mine.py:Sorting", "--steps", 0, "--initial", spare(), "--json")
    assert json.loads(again.out)["solution"] == list(map(int, printed(ran.out)))


def test_with_nowhere_else_the_answer_goes_to_standard_error(command, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", "missing")
    with contextlib.redirect_stdout(failing_stream(errno.ENOSPC)):
        ran = command(*SOLVE, "mine.py:Sorting")
    assert is_whole(json.loads(re.search(r"(?m)^\{.*", ran.err)[0])["solution"])


@pytest.mark.parametrize("problem", ["Raises", "Undecodable", "Undrawable"])
def test_an_error_in_the_users_code_is_reported_beside_the_whole_answer(command, problem):
    words = [*SOLVE, f"mine.py:{problem}", *["--plot", "run.png"] * (problem == "Undrawable")]
    ran = command(*words)
    assert ran.status == 1 and "KeyError: 'late'" in ran.err and "mine.py" in ran.err
    assert is_whole(printed(ran.out))
    load_object("mine.py:Sorting").calls = 0
    assert command(*words, "--output", "r.csv").status == 1 and is_whole(written())
    assert command("solve", "mine.py:Sorting", "--steps", 0, "--initial", "r.csv").status == 0


@pytest.mark.parametrize(
    ("words", "table", "expected"),
    [([*BENCH, "mine.py:Sorting"], "summary.csv", "linear"), (LATTICE, "scan.csv", "binder")],
    ids=["bench", "ising"],
)
def test_a_table_is_printed_though_its_report_fails(command, monkeypatch, words, table, expected):
    fail_to_replace(monkeypatch, table, OSError(errno.ENOSPC, "No space left on device"))
    ran = command(*words, "--output", "out")
    assert ran.status == 2 and table in ran.err and expected in ran.out


@pytest.mark.parametrize(
    ("words", "file"),
    [
        ([*SOLVE, "mine.py:Raises", "--output", "out/r.csv"], "r.csv"),
        ([*SOLVE, "mine.py:Raises", "--plot", "out/r.pdf"], "r.pdf"),
        ([*BENCH, "mine.py:Raises", "--output", "out"], "runs.csv"),
        ([*LATTICE, "--output", "out"], "figures/energy.pdf"),
    ],
)
def test_a_file_that_windows_holds_open_is_refused_at_once(command, monkeypatch, words, file):
    if words[0] != "solve":
        with ResultFolder(
            "out", "scan" if words[0] == "ising" else "schedule comparison"
        ) as folder:
            folder.agree({})
    (path := Path("out", file)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text("theirs")
    fail_to_replace(monkeypatch, path.name, PermissionError(errno.EACCES, "Access is denied"))
    ran = command(*words)
    assert (ran.status, ran.out) == (2, "") and "Excel" in ran.err and path.name in ran.err
    assert path.read_text() == "theirs"


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_every_command_prints_to_a_narrow_stream(encoding):
    Path("站.csv").write_text("name,x,y\n東京,0,0\nŁódź,1,1\n", "utf-8")
    Path("loud.py").write_text("from tests.toys import Parabola\nprint('→ π')", "utf-8")
    for words, expected in (
        (["solve", "站.csv"], r"\u6771\u4eac"),
        ([*SOLVE, "loud.py:Parabola"], "-> pi"),
        ([*BENCH, "站.csv"], r"\u7ad9.csv"),
        (LATTICE, "+/-" if encoding == "ascii" else "±"),
    ):
        stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
        with contextlib.redirect_stdout(stream), pytest.raises(SystemExit) as ended:
            main(list(map(str, words)))
        assert ended.value.code == 0 and expected in stream.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize("name", ["ExitsInDecode", "ExitsInPlot"])
def test_an_exit_in_a_last_step_does_not_cost_the_answer(command, name):
    Path("exits.py").write_text(MINE)
    ran = command(*SOLVE, f"exits.py:{name}", "--json", "--plot", "run.png")
    assert ran.status == 1
    assert sorted(json.loads(ran.out)["solution"]) == list(range(450))
