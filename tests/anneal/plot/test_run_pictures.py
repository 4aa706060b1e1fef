import networkx as nx

import anneal
from anneal.plot.run import plot_run
from problems import Coloring


def test_a_series_shows_its_best_apart_from_the_energy_of_its_parts():
    result = anneal.solve(Coloring(nx.mycielski_graph(4)), steps=2000, seed=0)
    lines = {ax.get_ylabel(): ax.lines for ax in plot_run(result).axes}
    (best,), (mean,) = lines["best energy"], lines["part's energy"]
    assert best.get_ydata()[-1] == 4
    assert list(mean.get_ydata()) == list(result.trace.energy)


def test_a_run_without_stages_shows_only_its_state():
    result = anneal.solve(Coloring(nx.path_graph(4)), seed=0)
    assert [ax.get_title() for ax in plot_run(result).axes] == ["2 colours, 0 conflicts"]


def test_the_legend_of_moves_covers_no_panel():
    space = anneal.spaces.Product(routes=anneal.spaces.Lists(6, 2), bins=anneal.spaces.Groups(6, 2))
    result = anneal.minimize(lambda x: x.routes.sizes[0] + x.bins[0], space, steps=500, seed=0)
    figure = plot_run(result)
    figure.draw_without_rendering()
    legend = figure.axes[-1].get_legend().get_window_extent()
    assert legend.x0 >= 0 and legend.x1 <= figure.bbox.x1
    assert not any(legend.overlaps(ax.bbox.padded(-1)) for ax in figure.axes)
