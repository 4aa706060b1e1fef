"""Installs a package of plug-ins for the length of a test."""

import sys


def install(folder, monkeypatch, name, source, **groups):
    """`groups` gives the lines of each group of entry points: `formats="heap = name:FORMATS"`."""
    site = folder / f"site-{name}"
    (metadata := site / f"{name}-1.0.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    sections = (f"[anneal.{group}]\n{lines}\n" for group, lines in groups.items())
    (metadata / "entry_points.txt").write_text("".join(sections))
    (site / f"{name}.py").write_text(source, "utf-8")
    monkeypatch.syspath_prepend(site)
    monkeypatch.setitem(sys.modules, name, None)  # So that it is forgotten afterwards.
    del sys.modules[name]
