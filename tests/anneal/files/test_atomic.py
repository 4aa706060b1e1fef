import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import anneal
from anneal.files import replacing, require_writable
from tests.toys import Parabola

posix = pytest.mark.skipif(os.name != "posix", reason="it needs links, pipes or flock")
WRITER = """
import sys
from anneal.files import replacing
with replacing(sys.argv[1]) as scratch:
    scratch.write_text("theirs")
    print(flush=True)
    input()
"""


def writing(path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", WRITER, path], **pipes)


def test_a_killed_writers_scratch_goes_and_a_living_writers_stays(tmp_path):
    with writing(tmp_path / "a.csv") as killed, writing(tmp_path / "b.csv") as living:
        assert killed.stdout.readline() and living.stdout.readline()
        killed.kill()
        killed.wait()
        assert len(list(tmp_path.glob(".partial-*.csv"))) == 2
        require_writable(tmp_path / "c.csv")
        left = len(list(tmp_path.glob(".partial-*.csv")))
        living.communicate(b"\n")
    assert left == 1 and os.listdir(tmp_path) == ["b.csv"]
    assert (tmp_path / "b.csv").read_text() == "theirs"


def test_a_checkpoint_clears_leftovers_but_no_file_of_the_users(tmp_path):
    for name in (".partial-0123abcd.npz", ".partial-89abcdef", ".partial-notes.txt"):
        (tmp_path / name).touch()
    anneal.solve(Parabola(), steps=100, checkpoint=tmp_path / "run")
    assert [file.name for file in tmp_path.glob(".partial-*")] == [".partial-notes.txt"]


def test_a_folder_of_results_is_cleared_throughout(tmp_path):
    options = {"runs": 1, "steps": 50, "workers": 1, "output": tmp_path}
    anneal.compare(Parabola(), "linear", **options)
    for folder in (".", "results", "figures"):
        (tmp_path / folder / ".partial-0123abcd.pdf").touch()
    anneal.compare(Parabola(), "linear", **options)
    assert list(tmp_path.rglob(".partial-*")) == []


def test_writers_that_clear_one_folder_never_harm_each_other(tmp_path):
    def write(name):
        for count in range(50):
            with replacing(require_writable(tmp_path / name)) as scratch:
                scratch.write_text(str(count))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, "abcd"))
    assert {f.name: f.read_text() for f in tmp_path.iterdir()} == dict.fromkeys("abcd", "49")


@posix
def test_a_file_system_without_locks_is_written_and_nothing_is_removed(tmp_path, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "no locks")

    monkeypatch.setattr("fcntl.flock", unsupported)
    with replacing(tmp_path / "a") as scratch:
        scratch.write_text("whole")
        require_writable(tmp_path / "b")
    assert (tmp_path / "a").read_text() == "whole"


@posix
def test_links_and_pipes_that_cannot_be_written_are_refused_beforehand(tmp_path):
    (tmp_path / "dangling").symlink_to(tmp_path / "missing" / "r.csv")
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    os.mkfifo(tmp_path / "fifo")
    for name, cause in {"dangling": "link to .*missing", "loop": "link", "fifo": "pipe"}.items():
        with pytest.raises(anneal.InputError, match=cause):
            require_writable(tmp_path / name)
