import dataclasses
import itertools

import numpy as np
import pytest

import anneal
from anneal.plot.run import plot_run
from anneal.search.trace import StageRecord, Trace
from tests.toys import Parabola

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def cooling(steps, stages=100, hot=1e3, end=0.0, descent=()):
    """Rows of steps, temperature and energy. Above T = 10,000 the chain pays penalties."""
    heats = np.geomspace(hot, 10, stages)
    rows = [(steps // stages, t, end + (3e6 if t > 1e4 else min(5 * t, 5e3))) for t in heats]
    return rows + [(steps // 100, t, end) for t in descent]


def trace_of(rows, **replaced):
    lengths, heats, energies = np.array(rows).T
    columns = heats, energies, np.minimum.accumulate(energies), np.cumsum(lengths).astype(int)
    records = [
        StageRecord(0, t, e, t / 3, best, 0.5, 0.5, steps, 0, {"move": 0.5})
        for t, e, best, steps in zip(*columns, strict=True)
    ]
    return dataclasses.replace(Trace.from_rows(records), **replaced)


def auto_run(descent=(0.1, 1e-4, 1e-8, 1e-12), coolings=3):
    pilots = [cooling(2000, 20, 1e6, 7000 + 300 * k, descent) for k in range(3)]
    long = [cooling(10**6, 100, 1e3, 6500 - 50 * k, descent) for k in range(coolings)]
    return trace_of([*itertools.chain(*pilots, *long)])


def figure_of(trace):
    result = anneal.solve(Parabola(), steps=0, seed=0)
    figure = plot_run(dataclasses.replace(result, trace=trace))
    figure.draw_without_rendering()
    return figure


def panels(trace):
    return {ax.get_ylabel(): ax for ax in figure_of(trace).axes}


def share(axis, low, high):
    """Return how much of an axis lies between two values, which must both be on it."""
    bottom, top = axis.get_view_interval()
    assert bottom <= low < high <= top
    bottom, low, high, top = axis.get_transform().transform(np.array([bottom, low, high, top]))
    return (high - low) / (top - bottom)


@pytest.mark.parametrize("end", [6500.0, 0.0, -6500.0, -1e9, 0.001])
def test_penalties_leave_room_for_the_end_of_the_descent(end):
    axis = panels(trace_of(cooling(10**5, hot=1e6, end=end - 50)))["energy"].yaxis
    assert share(axis, end, end + 5000) > 0.3
    assert share(axis, end, end + 500) > 0.15
    assert share(axis, end, end + 2.9e6) > 0.8
    ticks, labels = axis.get_majorticklocs(), axis.get_majorticklabels()
    read = [float(x.get_text().replace(",", "").replace("\N{MINUS SIGN}", "-")) for x in labels]
    assert read == pytest.approx(ticks, rel=1e-14)
    assert sum(tick < end + 5000 for tick in ticks) >= 2
    boxes = [label.get_window_extent() for label in labels]
    assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))


def test_a_best_that_rises_when_it_becomes_feasible_is_shown_on_both_sides():
    trace = trace_of(cooling(10**5, hot=1e6, end=1000))
    trace.best[:30] = trace.energy[25:30] = -2e6
    axis = panels(trace)["energy"].yaxis
    assert share(axis, -2e6, 1050) > 0.3
    assert share(axis, 1050, 6000) > 0.15


@pytest.mark.parametrize("stages", [10, 100])
def test_infinite_energies_leave_a_gap(stages):
    trace = trace_of(cooling(10**5, hot=1e6))
    trace.best[:stages] = trace.energy[:stages] = trace.spread[:stages] = np.inf
    axis = panels(trace)["energy"].yaxis
    assert np.isfinite(axis.get_view_interval()).all()
    assert stages == len(trace) or share(axis, 50, 5000) > 0.3


def test_an_ordinary_cooling_keeps_its_plain_axes_however_long_it_lies_frozen():
    frozen = [(1000, 10, 50 + 1e-14 * k) for k in range(100)]
    axes = panels(trace_of(cooling(10**5, hot=2e3) + frozen))
    assert [ax.get_yscale() for ax in axes.values()] == ["linear", "log", "linear"]
    assert axes["energy"].get_xscale() == "linear"


@pytest.mark.parametrize("descent", [(0.1, 1e-4, 1e-8, 1e-12), (0.0,), (1e-3, 1e-300, 0.0)])
def test_descents_do_not_squash_the_temperatures(descent):
    axis = panels(auto_run(descent))["temperature"].yaxis
    assert share(axis, 10, 1e6) > 0.5
    assert share(axis, descent[-1], 10) < 0.4


@pytest.mark.parametrize("coolings", [1, 8])
def test_pilots_are_magnified_in_every_panel(coolings):
    trace = auto_run(coolings=coolings)
    pilots = trace.steps[3 * 24 - 1]
    axes = panels(trace)
    for ax in axes.values():
        assert 0.15 < share(ax.xaxis, 0, pilots) < 0.25
    assert f"{pilots:,}" in axes["acceptance"].get_xlabel()
    assert share(axes["energy"].yaxis, trace.best[-1], 7000) > 0.1


def test_so_are_the_first_of_coolings_that_double():
    trace = trace_of([row for k in range(11) for row in cooling(1000 * 2**k, 20)])
    assert share(panels(trace)["energy"].xaxis, 0, 63_000) > 0.045


def test_equal_restarts_are_no_pilots():
    assert panels(trace_of(cooling(1000, 10) * 60))["energy"].get_xscale() == "linear"


@pytest.mark.parametrize("heats", [[np.nan] * 3, [0, 0, 0], [np.nan, 5, 0], [7], [np.inf, 1, 0]])
def test_odd_temperatures_can_be_drawn(heats):
    axis = panels(trace_of([(10, t, 1) for t in heats]))["temperature"].yaxis
    assert np.isfinite(axis.get_view_interval()).all()
