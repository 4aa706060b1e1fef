"""Runs the code in the manual and the examples, and follows the manual's links."""

import importlib
import re
import runpy
import shutil
import sys
from pathlib import Path
from types import ModuleType

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_of(page):
    """Return the page with all but its Python blocks blanked, so that line numbers hold."""
    parts = re.split(r"(?ms)(?<=^```python)$(.*?)(?=^```$)", page.read_text("utf-8"))
    return "".join(part if i % 2 else "\n" * part.count("\n") for i, part in enumerate(parts))


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")


@pytest.mark.parametrize("page", [p for p in PAGES if code_of(p).strip()], ids=lambda p: p.name)
def test_the_code_on_a_page_runs(page, scratch, monkeypatch):
    script = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", script)
    exec(compile(code_of(page), page, "exec"), vars(script))
    assert len(vars(script)) > len(vars(ModuleType("empty"))) + 1


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_an_example_runs(example, scratch, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(example)])
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    sections = re.findall(r"(?ms)^## `([\w.]+)`$(.*?)(?=^## |\Z)", reference)
    assert sections
    for module, text in sections:
        public = getattr(importlib.import_module(module), "__all__", ())
        named = re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", text)))
        assert set(public) - {*named, "schedules"} == set(), module
