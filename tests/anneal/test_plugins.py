import subprocess
import sys
from pathlib import Path

import pytest

import anneal
from tests.plugins import install

CITIES = Path(__file__).parents[2] / "examples" / "data" / "cities.tsp"
BROKEN = {
    "import library_that_is_absent": "library_that_is_absent",
    "def (": "SyntaxError",
    "raise SystemExit('no licence')": "no licence",
    "": "THING",
    "THING = [3]": "TypeError",
}


@pytest.mark.parametrize(("source", "cause"), BROKEN.items())
def test_a_broken_format_is_named_and_spares_the_others(tmp_path, monkeypatch, source, cause):
    install(tmp_path, monkeypatch, "cracked", source, formats="heap = cracked:THING")
    with pytest.warns(anneal.AnnealWarning, match=f"plug-in heap .*{cause}"):
        assert anneal.read(CITIES).kind == "tsp"
    (file := tmp_path / "a.heap").write_text("8\n7\n")
    for kind in (None, "partition"):
        with pytest.raises(anneal.InputError, match=f"plug-in heap .*{cause}"):
            anneal.read(file, kind)


@pytest.mark.parametrize(
    ("mine", "source"), [("problems.py", "print('ran')"), ("problems/__init__.py", "")]
)
def test_a_namesake_of_a_package_is_named(tmp_path, mine, source):
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text(source)
    (script := tmp_path / "script.py").write_text(f"import anneal\nanneal.read({str(CITIES)!r})")
    ran = subprocess.run([sys.executable, script], capture_output=True, text=True)
    message = ran.stderr.splitlines()[-1]
    assert "InputError" in message and "rename it" in message and not ran.stdout
    assert message.count(str(tmp_path / "problems")) == 1
