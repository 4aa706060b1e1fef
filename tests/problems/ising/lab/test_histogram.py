import numpy as np
import pytest

from problems.ising.lab.distributions.distribution import distribution_of
from problems.ising.lab.distributions.histogram import MOST_BINS, Histogram
from problems.ising.lab.distributions.peaks import has_two_peaks

GROUPS = 32


def counted(readings, pieces=1, **options):
    histogram = Histogram.empty(2, GROUPS, 512, **options)
    groups = np.arange(len(readings)) * GROUPS // len(readings)
    for part in np.array_split(np.arange(len(readings)), pieces):
        histogram.add(readings[part], groups[part], [1.0, readings[part]])
    histogram.settle()
    return histogram


def record_of(readings, is_mirrored=False, **more):
    histogram = counted(abs(readings) if is_mirrored else readings, is_folded=is_mirrored)
    grid = {"width": histogram.width, "centre": histogram.centre, "is_folded": is_mirrored}
    kept = {"values": histogram.values, "counts": histogram.sums[0], "grid": grid}
    return {"distributions": {"energy": kept | {"has_sign": True}}, **more}


@pytest.mark.parametrize("pieces", [1, 70])
def test_uneven_levels_stay_exact_in_spite_of_rounding(pieces):
    rng = np.random.default_rng(0)
    levels = np.sort([*rng.normal(size=200), 1e-5, 2e-5, 40])
    drawn = rng.integers(len(levels), size=20_000)
    histogram = counted(levels[drawn] + 1e-13 * rng.normal(size=len(drawn)), pieces)
    assert histogram.width == 0
    assert histogram.values == pytest.approx(levels, abs=1e-11)
    assert histogram.sums[0].sum(axis=1).tolist() == np.bincount(drawn).tolist()


@pytest.mark.parametrize(("offset", "spacing"), [(0, 1), (-977.1, 1.2 / 49), (0.5, 1), (1e7, 0.3)])
def test_bins_of_many_even_levels_make_no_comb(offset, spacing):
    readings = offset + spacing * np.random.default_rng(0).permutation(5000)
    histogram = counted(np.tile(readings, 3), pieces=4)
    counts = histogram.sums[0].sum(axis=1)
    assert set(counts[1:-1]) == {3 * 27}
    means = histogram.sums[1].sum(axis=1) / counts
    assert means[1:-1] == pytest.approx(histogram.values[1:-1], abs=1e-3 * spacing)


@pytest.mark.parametrize("seed", range(5))
def test_a_far_phase_that_comes_late_is_not_clipped_however_the_run_is_cut(seed):
    rng = np.random.default_rng(seed)
    readings = np.concatenate([rng.normal(0, 1, 9000), rng.normal(1e4, 3, 3000), [-1e9]])
    whole, cut = counted(readings), counted(readings, pieces=rng.integers(2, 200))
    assert MOST_BINS // 3 < len(whole.values) <= MOST_BINS
    assert cut.values == pytest.approx(whole.values)
    assert (cut.sums[0] == whole.sums[0]).all()
    edges = np.column_stack([whole.values - whole.width / 2, whole.values + whole.width / 2])
    inside = np.diff(np.searchsorted(np.sort(readings), edges)).ravel()
    assert inside.sum() == len(readings)
    assert abs(inside - whole.sums[0].sum(axis=1)).max() <= 1


def test_a_few_draws_from_a_continuum_are_not_taken_for_levels():
    assert counted(np.random.default_rng(0).normal(size=200)).width > 0


def test_a_large_constant_hides_no_levels():
    assert len(counted(1e12 + np.arange(64.0), resolution=1e-6).values) == 64


@pytest.mark.parametrize("spins", [8, 9, 6000, 6001])
def test_mirrored_levels_are_even_through_zero(spins):
    every = np.arange(-spins, spins + 1, 2) / spins
    found = distribution_of([record_of(np.tile(every, GROUPS), is_mirrored=True)], "energy")
    assert found.values == pytest.approx(-found.values[::-1])
    assert np.diff(found.values) == pytest.approx(found.width or 2 / spins)
    assert found.probabilities[1:-1] == pytest.approx(found.probabilities[1])


def test_realizations_share_a_grid():
    rng = np.random.default_rng(0)
    each = [rng.normal(centre, scale, 4000) for centre, scale in [(0, 1), (3, 0.1), (-2, 0.4)]]
    each.append(np.repeat([0.123, 0.456], 50))
    found = distribution_of(list(map(record_of, each)), "energy")
    for readings, row in zip(each, found.by_realization, strict=True):
        inside = abs(readings[:, None] - found.values) < found.width / 2
        assert row == pytest.approx(inside.mean(axis=0), abs=3e-4)
    assert found.probabilities == pytest.approx(found.by_realization.mean(axis=0))
    assert found.errors == pytest.approx(found.by_realization.std(axis=0, ddof=1) / 2)


@pytest.mark.parametrize(
    ("gap", "share", "count", "expected"),
    [(100, 0.5, 5000, True), (100, 0.03, 50_000, True), (1e5, 0.5, 5000, True)]
    + [(30, 0.5, 5000, False), (100, 0.001, 50_000, False), (70, 0.5, 32, False)],
)
def test_two_peaks_need_a_deep_and_certain_dip(gap, share, count, expected):
    rng = np.random.default_rng(0)
    energies = rng.normal(0, 20, count) + gap * (rng.random(count) < share)
    assert has_two_peaks([record_of(energies / 256, sites=256, temperature=1)]) == expected


@pytest.mark.parametrize("sites", [16, 1024, 10**6])
@pytest.mark.parametrize("mean", [0.02, 0.3, 1, 5])
def test_the_comb_of_rare_excitations_is_not_two_peaks(sites, mean):
    energies = 8.0 * np.random.default_rng(0).poisson(mean, 20_000) / sites
    temperature = 8 / np.log(sites / mean)
    assert not has_two_peaks([record_of(energies, sites=sites, temperature=temperature)])


@pytest.mark.parametrize("width", [3.6, 3.9, 4.1, 4.4])
def test_the_comb_of_a_weak_field_does_not_beat_into_two_peaks(width):
    """The teeth are 4 apart, so now and then a bin of about that width misses one or holds two."""
    rng, sites = np.random.default_rng(0), round(width * 3**6)
    energies = 4 * np.rint(rng.normal(0, 17, 2**16)) + rng.normal(0, 0.6, 2**16)
    record = record_of(energies / sites, sites=sites, temperature=1)
    assert record["distributions"]["energy"]["grid"]["width"] == pytest.approx(3.0**-6)
    assert not has_two_peaks([record])
