import matplotlib
import numpy as np
import pytest

import anneal
from anneal.plot.figures import TrueTypeFigure, add_legend
from anneal.plot.run import save_run
from tests.pictures import assert_truetype, hidden_by_legend
from tests.small_problems import Dials

X = np.linspace(0, 1, 50)


def test_a_pdf_embeds_truetype_and_leaves_the_settings_alone(tmp_path):
    save_run(anneal.solve(Dials(), steps=100, seed=0), tmp_path / "run.pdf")
    assert_truetype((tmp_path / "run.pdf").read_bytes())
    assert matplotlib.rcParams["pdf.fonttype"] == 3


def cross(ax):
    ax.plot([0, 1], [0, 1], [0, 1], [1, 0], [0, 1], [0.9, 0.9], label="lines")


def bars(ax):
    ax.errorbar(X, 0 * X, 1, ls="none", label="errors")


def cloud(ax):
    ax.scatter(*np.random.default_rng(0).random((2, 500)), label="cloud")
    ax.set_yscale("log")


def areas(ax):
    ax.stairs(np.ones(49), X, fill=True, label="stairs")
    ax.fill_between(X, 1, np.where(X < 0.9, 2, np.nan))


def crowd(ax):
    for height in range(12):
        ax.plot(X, X + height, label=str(height))


@pytest.mark.parametrize("draw", [cross, bars, cloud, areas, crowd])
def test_a_legend_covers_nothing(draw):
    figure = TrueTypeFigure((4, 3), layout="constrained")
    draw(ax := figure.subplots())
    ax.legend(loc="upper center")
    assert hidden_by_legend(ax)
    add_legend(ax)
    assert not hidden_by_legend(ax)
