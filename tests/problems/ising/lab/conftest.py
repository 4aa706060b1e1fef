import pytest


@pytest.fixture
def no_figures(monkeypatch):
    """They take longer than a small scan."""
    monkeypatch.setattr("problems.ising.lab.plot.report.save_figures", lambda *_: None)
