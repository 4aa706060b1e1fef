import pytest

from anneal.cli import main

SOURCE = """
from tests.anneal.drivers.check import planted

sound, asymmetric, mispriced = planted.Bits(4), planted.OnesFirst(4), planted.AdjacentSwap(4)
"""


@pytest.mark.parametrize(
    ("name", "options", "status", "words"),
    [
        ("sound", [], 0, "Proved by enumeration"),
        ("asymmetric", [], 1, "Spoils only sampling"),
        ("asymmetric", ["--purpose", "solve"], 0, "Spoils only sampling"),
        ("mispriced", ["--purpose", "solve"], 1, "delta disagrees with energy"),
        ("missing", [], 2, "has no 'missing'"),
        ("sound", ["--purpose", "fun"], 2, "unknown purpose"),
    ],
)
def test_exit_status(tmp_path, capsys, name, options, status, words):
    file = tmp_path / "checked.py"
    file.write_text(SOURCE)
    with pytest.raises(SystemExit) as stopped:
        main(["check", f"{file}:{name}", "--time", "600", *options])
    assert stopped.value.code == status
    assert words in "".join(capsys.readouterr())
