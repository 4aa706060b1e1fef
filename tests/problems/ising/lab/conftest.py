import pytest


@pytest.fixture
def no_figures(monkeypatch):
    """They take longer than a small scan."""
    for module in ("report", "fields"):
        monkeypatch.setattr(f"problems.ising.lab.plot.{module}.save_figures", lambda *_: None)
