import numba
import numpy as np
import pytest

import anneal
from anneal.spaces import Choices, Lists, Permutation, Product

BOUNDS = [(-5, 5), (0, 3)]


def bowl(x):
    return (x[0] - 1) ** 2 + (x[1] + 1) ** 2


@pytest.mark.parametrize("function", [bowl, numba.njit("float64(float64[:])")(bowl)])
def test_it_finds_a_minimum_on_the_edge_of_a_box(function):
    result = anneal.minimize(function, BOUNDS, steps=10_000, seed=0)
    np.testing.assert_allclose(result.solution, [1, 0], atol=0.05)
    assert result.best_energy == bowl(result.solution)
    assert result.compiled == (function is not bowl)


@pytest.mark.parametrize("items", [3, [10, 20, 30]])
def test_the_function_may_change_its_argument(items):
    wanted = Permutation(items).decode(np.array([2, 0, 1]))

    def disorder(order):
        order -= wanted
        return abs(order).sum()

    result = anneal.minimize(disorder, Permutation(items), steps=300, seed=0)
    assert (result.solution, result.best_energy) == (wanted, 0)


@pytest.mark.parametrize("wrap", [lambda function: function, numba.njit])
def test_the_function_gets_the_values_and_not_their_numbers(wrap):
    function = wrap(lambda spins: spins.sum() - 2 * spins[0, 1])
    result = anneal.minimize(function, Choices((2, 2), [-1, 1]), steps=500, seed=0)
    assert (result.solution, result.best_energy) == ([[-1, 1], [-1, -1]], -4)
    assert result.compiled == (wrap is numba.njit)


def test_any_labels_reach_a_function_that_is_not_compiled():
    def misses(state):
        (items, sizes), paint = state
        return int(items[0, : sizes[0]].tolist() != ["b", "a"]) + int(paint[0] != ("red", 1))

    space = Product(route=Lists(["a", "b"], 2), paint=Choices(1, [("blue", 0), ("red", 1)]))
    result = anneal.minimize(misses, space, steps=1000, seed=0)
    assert (result.solution, result.best_energy) == (([["b", "a"], []], [("red", 1)]), 0)


def test_workers_change_nothing():
    one, two = (
        anneal.minimize(lambda x: bowl(x), BOUNDS, steps=2000, replicas=2, workers=n, seed=0)
        for n in (1, 2)
    )
    assert one.best_energy == two.best_energy


def test_a_checkpoint_resumes_its_own_function_and_no_other(tmp_path):
    calls = []

    def logged(x):
        calls.append(x)
        return bowl(x)

    options = {"steps": 2000, "seed": 0}
    unbroken = anneal.minimize(logged, BOUNDS, **options)
    options["checkpoint"] = tmp_path / "run.npz"
    anneal.minimize(logged, BOUNDS, callback=lambda now: now.fraction > 0.5, **options)
    with pytest.warns(anneal.AnnealWarning, match="calls") as caught:
        assert anneal.minimize(logged, BOUNDS, **options).best_energy == unbroken.best_energy
    assert caught[0].filename == __file__
    for function, bounds in [(lambda x: -bowl(x), BOUNDS), (logged, [(-5, 5), (0, 4)])]:
        with pytest.raises(anneal.InputError, match="another problem"):
            anneal.minimize(function, bounds, **options)


@pytest.mark.parametrize(
    ("function", "space", "words"),
    [
        (3, BOUNDS, "function must be"),
        (bowl, (0, 1), r"\(low, high\) pairs"),
        (bowl, [(0, 1), (0, 1, 2)], r"\(low, high\) pairs"),
        (bowl, [], r"\(low, high\) pairs"),
        (lambda x: x, BOUNDS, "objective returned an array"),
        (numba.njit(bowl), Permutation(["a", "b"]), "give counts"),
    ],
)
def test_bad_input_is_named(function, space, words):
    with pytest.raises(anneal.InputError, match=words):
        anneal.minimize(function, space, steps=10)


@pytest.mark.parametrize(
    ("keyword", "advice"),
    [
        ("bounds", "second argument"),
        ("x0", "initial_state="),
        ("args", "lambda x"),
        ("constraints", "@anneal.constraint"),
    ],
)
def test_the_keywords_of_scipy_are_redirected(keyword, advice):
    with pytest.raises(anneal.InputError, match=f"no {keyword}=.*{advice}"):
        anneal.minimize(bowl, **{keyword: BOUNDS})
