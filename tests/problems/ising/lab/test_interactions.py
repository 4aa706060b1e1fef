"""Couplings by direction, second neighbours, dilution and random fields."""

import itertools
import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import anneal
from problems.ising.lab import CELLS, LatticeIsing, UnitCell, evolve, exact, scan
from problems.ising.lab.model import layer_starts_of
from problems.ising.lab.plot import plot_snapshot
from problems.ising.model import stencil_of

EVERYTHING = {"second_coupling": 0.5, "disorder": "gaussian", "dilution": 0.2, "random_field": 1.5}


def every_state(model):
    return np.array(list(itertools.product([-1, 1], repeat=model.sweep_size)), np.int8)


def couplings_by_site(model):
    sites = np.flatnonzero(model.decode(np.ones(model.sweep_size, np.int8)))
    _, rows, columns, weights = stencil_of(model).pairs()
    matrix = np.zeros((model.lattice.sites,) * 2)
    np.add.at(matrix, (sites[rows], sites[columns]), -weights)
    return matrix


@settings(max_examples=60)
@given(
    name=st.sampled_from(list(CELLS)),
    sides=st.lists(st.integers(3, 9), min_size=3, max_size=3),
    periodic=st.booleans(),
    dilution=st.sampled_from([0, 0.3]),
)
def test_the_energy_is_that_of_the_listed_bonds(name, sides, periodic, dilution):
    sides = [side + side % 2 * (name == "honeycomb" and periodic) for side in sides]
    options = {"periodic": periodic, "second_coupling": -0.25, "field": 0.5, "dilution": dilution}
    model = LatticeIsing(name, sides[: CELLS[name].axes], **options)
    state, lattice = model.initial_state(anneal.Rng(0)), model.lattice
    spins = model.decode(state).ravel()
    first, second = (
        spins[each].prod(axis=1).sum() for each in (lattice.bonds, lattice.second_bonds)
    )
    expected = -first + second / 4 - spins.sum() / 2
    assert model.energy(state) == model.to_ising().energy(state) == expected


def test_the_first_coupling_is_along_the_first_side():
    model = LatticeIsing("square", (6, 2), coupling=(1, 0.5))
    spins = model.decode(state := model.initial_state(anneal.Rng(1)))
    down, across = ((spins * np.roll(spins, 1, axis)).sum() for axis in (0, 1))
    assert down != across and model.energy(state) == -down - across / 2


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("square", (3, 2)),
        ("triangular", (2, 3)),
        ("honeycomb", (2, 4)),
        ("kagome", 2),
        ("chain", 8),
    ],
)
@pytest.mark.parametrize("periodic", [True, False])
def test_any_signs_are_frustrated_just_if_no_state_satisfies_every_bond(name, size, periodic):
    states = every_state(LatticeIsing(name, size))
    directions = 1 + max(bond.direction for bond in CELLS[name].bonds)
    seconds = [0, -1] if name in ("square", "chain") else [0]
    for *coupling, second in itertools.product(*[[1, 0, -2]] * directions, seconds):
        model = LatticeIsing(
            name, size, periodic=periodic, coupling=coupling, second_coupling=second
        )
        _, rows, columns, weights = stencil_of(model).pairs()
        lowest, satisfied = (
            (states[:, rows] * states[:, columns] @ weights).min(),
            -abs(weights).sum(),
        )
        assert model.is_frustrated == (lowest > satisfied)
        assert model.is_frustrated or model.energy(model.ordered_state()) == satisfied / 2


def test_a_diluted_lattice_orders_as_the_full_one_does():
    model = LatticeIsing("square", 8, coupling=-1, dilution=0.6)
    order, board = model.decode(model.ordered_state()), (-1) ** np.indices((8, 8)).sum(axis=0)
    assert (order == board * abs(order)).all()
    assert LatticeIsing("triangular", 4, coupling=-1, dilution=0.9).is_frustrated


@pytest.mark.parametrize("seed", range(3))
def test_solving_a_diluted_magnet_turns_every_island(seed):
    model = LatticeIsing("square", 64, dilution=0.45, field=0.1, seed=seed)
    lowest = model.energy(model.ordered_state())
    assert anneal.solve(model, seed=seed).best_energy == pytest.approx(lowest)


@pytest.mark.parametrize("name", CELLS)
def test_a_uniform_lattice_has_no_more_kinds_when_it_is_large(name):
    small, large = (stencil_of(LatticeIsing(name, size, second_coupling=0.3)) for size in (8, 40))
    assert len(small.linear) == len(large.linear) <= 64


def test_vacancies_are_as_many_as_asked_and_lie_anywhere():
    model = LatticeIsing("kagome", (4, 3), dilution=0.25)
    filled = np.array([model.realization(n).decode(np.ones(27, np.int8)) for n in range(400)])
    assert set(filled.sum(axis=(1, 2, 3))) == {27}
    assert abs(filled.mean(axis=0) - 0.75).max() < 4.5 * (0.75 * 0.25 / 400) ** 0.5
    assert np.diff(layer_starts_of(model)).tolist() == filled[0].sum(axis=(1, 2)).tolist()
    np.testing.assert_equal(model.coordinates, np.nonzero(filled[0])[:2])
    state = model.initial_state(anneal.Rng(0))
    assert (model.validate_state(model.decode(state)) == state).all()


@pytest.mark.parametrize("size", [2, 4, 8])
def test_every_size_has_the_same_share_of_vacancies_on_average(size):
    model = LatticeIsing("square", size, dilution=0.1)
    assert model.log_state_count == pytest.approx(model.sweep_size * np.log(2))
    drawn = list(map(model.realization, range(400)))
    vacant = np.array([size**2 - each.sweep_size for each in drawn])
    assert [each.log_state_count for each in drawn] == pytest.approx((size**2 - vacant) * np.log(2))
    assert np.ptp(vacant) == 1
    assert vacant.mean() == pytest.approx(0.1 * size**2, abs=0.1)


@pytest.mark.parametrize(("kind", "fourth"), [("gaussian", 3), ("bimodal", 1)])
def test_random_fields_have_their_distribution(kind, fourth):
    model = LatticeIsing("square", 200, field=0.5, random_field=2, field_disorder=kind)
    drawn = (-stencil_of(model).linear - 0.5) / 2
    assert [drawn.mean(), drawn.std()] == pytest.approx([0, 1], abs=4 / 200)
    assert (drawn**4).mean() == pytest.approx(fourth, abs=0.2)
    assert model.is_random and not model.is_frustrated


@pytest.mark.parametrize("name", CELLS)
def test_each_kind_of_randomness_leaves_the_others_alone(name):
    glass, all_three = (
        LatticeIsing(name, 6, disorder="gaussian"),
        LatticeIsing(name, 6, **EVERYTHING),
    )
    filled = abs(LatticeIsing(name, 6, dilution=0.2).decode(all_three.ordered_state())).ravel()
    first, both = couplings_by_site(glass) * np.outer(filled, filled), couplings_by_site(all_three)
    assert (both == both.T).all() and (both * (first != 0) == first).all()
    assert np.ptp(abs(both - first)[both != first]) > 0


@pytest.mark.parametrize("cell", ["kagome", UnitCell([(1, 0), (0.28, 0.96)], name="square")])
def test_options_rebuild_the_model_in_any_field(cell):
    def facts(model):
        return model.identity(), repr(model), model.title, stencil_of(model)

    model = LatticeIsing(cell, (5, 4), **EVERYTHING, field_disorder="bimodal", seed=4)
    options = json.loads(json.dumps(model.options))
    assert options == model.options
    np.testing.assert_equal(facts(LatticeIsing(size=model.lattice.sides, **options)), facts(model))
    np.testing.assert_equal(facts(pickle.loads(pickle.dumps(model))), facts(model))
    rebuilt = LatticeIsing(size=(5, 4), **options | {"field": 0.3}).realization(2)
    np.testing.assert_equal(facts(model.realization(2).with_field(0.3)), facts(rebuilt))


def test_every_option_changes_the_identity():
    changes = [{"size": (4, 6)}, {"lattice": UnitCell(np.eye(2) * 2)}, {"coupling": (1, 0.2)}]
    changes += [{name: 0.2} for name in ("second_coupling", "dilution", "random_field")]
    changes += [{"random_field": 0.2, "field_disorder": "bimodal"}, {}]
    models = [LatticeIsing(**{"lattice": "square", "size": 4} | each) for each in changes]
    assert len({model.identity() for model in models}) == len(models)
    assert LatticeIsing("square", [4, 4], coupling=(1, 1)).identity() == models[-1].identity()


@pytest.mark.parametrize("periodic", [True, False])
def test_correlation_is_over_pairs_of_spins_at_one_place_in_their_cells(periodic):
    model = LatticeIsing("kagome", (3, 6), periodic=periodic, dilution=0.3)
    states = np.random.default_rng(0).choice([-1, 1], (11, model.sweep_size))
    spins = np.array([model.decode(state) for state in states])
    products = [(spins * np.roll(spins, -r, 2))[:, :, : 6 - r * (not periodic)] for r in range(4)]
    np.testing.assert_allclose(
        model.correlation(states), [p.sum() / abs(p).sum() for p in products]
    )


@pytest.mark.filterwarnings("ignore::anneal.AnnealWarning")
@pytest.mark.parametrize("count", [1, 6])
def test_a_scan_averages_a_correlation_over_the_realizations_that_have_the_distance(count):
    model = LatticeIsing("chain", 8, dilution=0.6)
    point = scan(model, temperatures=1.5, sweeps=500, realizations=count, seed=0).points[0]
    true = []
    for each in map(model.realization, range(count)):
        weights = np.exp([-each.energy(state) / 1.5 for state in every_state(each)])
        true.append(weights @ [each.correlation([s]) for s in every_state(each)] / weights.sum())
    true = np.ma.masked_invalid(true)
    assert true.mask.any()
    np.testing.assert_allclose(point.correlation.values, true.mean(0).filled(np.nan), atol=0.03)


@pytest.mark.parametrize("sides", [(3, 4), (2, 5), (5, 2)])
@pytest.mark.parametrize("coupling", [(1, 0.5), (0.01, 3), 2])
def test_kaufmans_formula_holds_for_rectangles_with_two_couplings(sides, coupling):
    temperatures = [1e-4, 0.05, 0.7, 1.641018, 3, 100]
    true = exact.enumeration(LatticeIsing("square", sides, coupling=coupling), temperatures)
    for name, values in exact.square_torus(sides, temperatures, coupling).items():
        np.testing.assert_allclose(values, true[name], rtol=1e-9, atol=1e-9, err_msg=name)


def test_an_exact_curve_is_offered_only_where_it_fits():
    stripes = LatticeIsing("square", (6, 3), coupling=(-1, 0.5))
    assert exact.known(stripes, 2)["energy"] == pytest.approx(
        exact.enumeration(stripes, 2)["energy"]
    )
    assert exact.known_in_the_limit(LatticeIsing("square", (6, 8), coupling=(-1, 1)), 2)
    assert not exact.known_in_the_limit(stripes, 2)
    others = [LatticeIsing(UnitCell(CELLS["triangular"].vectors, name="square"), 6)]
    others += [LatticeIsing("square", 5, coupling=each) for each in [(1, -1), (1, 0)]]
    for name, option in itertools.product(["chain", "square"], [*EVERYTHING, "field"]):
        others.append(LatticeIsing(name, 24, **{option: EVERYTHING.get(option, 1)}))
    assert not any(exact.known(each, 2) or exact.known_in_the_limit(each, 2) for each in others)


@pytest.mark.parametrize("name", ["triangular", "honeycomb", "kagome"])
def test_a_snapshot_has_each_spin_at_its_place(name):
    model = LatticeIsing(name, (6, 4), dilution=0.2)
    state = model.initial_state(anneal.Rng(0))
    discs = plot_snapshot(model, state, Figure().add_subplot())
    np.testing.assert_allclose(discs.get_offsets(), model.lattice.positions[:, ::-1])
    assert discs.get_array().tolist() == model.decode(state).ravel().tolist()


def test_discs_that_are_seen_from_above_do_not_overlap():
    model = LatticeIsing(UnitCell(np.eye(3), [(0, 0, 0), (0.5, 0.5, 0.5)]), 3)
    discs = plot_snapshot(model, np.ones(54), Figure().add_subplot())
    assert discs.get_widths() == pytest.approx(0.5**0.5)


def test_a_long_ladder_is_a_band_with_a_row_for_each_leg():
    model = LatticeIsing(UnitCell([(1, 0)], [(0, 0), (0, 1)]), 2000)
    image = plot_snapshot(model, np.tile([1, -1], 2000), Figure().add_subplot())
    assert image.get_array().tolist() == [[1] * 1000, [-1] * 1000]


def test_evolve_follows_the_master_equation():
    model, runs = LatticeIsing("kagome", 2, dilution=0.3, coupling=(1, -1, 1), field=0.3), 400
    states, size = every_state(model), model.sweep_size
    energies = np.array([model.energy(state) for state in states])
    is_flip = states @ states.T == size - 2
    rates = is_flip * np.minimum(1, np.exp((energies[:, None] - energies) / 2)) / (size + 1)
    sweep = np.linalg.matrix_power(rates + np.diag(1 - rates.sum(axis=1)), size)
    true = np.array([sweep[-1], sweep[-1] @ sweep]) @ states
    found = np.mean([[*evolve(model, 2, [1, 2], start=states[-1], seed=k)] for k in range(runs)], 0)
    assert (abs(found - true) < 4 * np.sqrt((1 - true**2) / runs)).all()


def test_a_subclass_may_have_the_name_of_an_option_that_it_does_not_use():
    class Own(LatticeIsing):
        pass

    model = Own("square", 4, random_field=1)
    model.dilution = model.second_coupling = 0.5
    assert model.realization(1).options == LatticeIsing("square", 4, random_field=1).options
    for each, name in (model, "random_field"), (LatticeIsing("square", 4), "dilution"):
        with pytest.raises(anneal.InputError, match="can't be changed"):
            setattr(each, name, 0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": (4, 4, 4)}, "a list of 2"),
        ({"periodic": (True, False)}, "for all of the axes"),
        ({"periodic": "open"}, "True or False"),
        ({"size": (4, 1)}, "at least 2"),
        ({"lattice": "honeycomb", "size": (4, 5)}, "even size"),
        ({"lattice": {"sides": 3}}, "UnitCell's arguments"),
        ({"lattice": "chain", "size": 2, "second_coupling": 1}, "its own second neighbour"),
        ({"lattice": UnitCell([[1]], bonds=[(0, 0, 4)])}, "its own neighbour"),
        ({"coupling": (1, 2, 3)}, "a list of 2"),
        ({"coupling": (1, "2")}, "finite number"),
        ({"second_coupling": np.inf}, "finite"),
        ({"dilution": -0.1}, "at least 0"),
        ({"dilution": 0.99}, "leave no spin"),
        ({"dilution": 20}, "share of the sites"),
        ({"size": 4096, "dilution": 0.1}, "not fit in memory"),
        ({"random_field": -1}, "at least 0"),
        ({"random_field": 1, "field_disorder": "flat"}, "choose from bimodal"),
        ({"field_disorder": "bimodal"}, "give random_field"),
    ],
)
def test_options_that_cannot_be_are_refused(options, message):
    with pytest.raises(anneal.InputError, match=message):
        LatticeIsing(**{"lattice": "square", "size": 4} | options)
