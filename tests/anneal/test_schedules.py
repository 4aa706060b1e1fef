import inspect
import math

import pytest

import anneal
from anneal.schedules import Constant, Geometric, Linear, Logarithmic, LundyMees, Stage, resolve
from anneal.schedules.names import BY_NAME
from tests.toys import Bits


@pytest.mark.parametrize(
    ("schedule", "middle"), [(Geometric(), 4), (Linear(), 8.5), (LundyMees(), 32 / 17)]
)
def test_formulas(schedule, middle):
    assert [schedule(Stage(u, 16, 1)) for u in (0, 0.5, 1)] == pytest.approx([16, middle, 1])


def test_logarithmic():
    assert Logarithmic(c=3)(Stage(0.5, 16, 1, step=98)) == pytest.approx(3 / math.log(100))
    path = [Logarithmic()(Stage(u / 10, 16, 1)) for u in range(11)]
    assert (path[0], path[-1]) == pytest.approx((16, 1)) and path == sorted(path, reverse=True)


def test_names():
    assert resolve("Lundy_Mees") == LundyMees()
    assert resolve(" geometric(10, end=1e-2)") == Geometric(10, 0.01)
    assert resolve(Linear) == Linear()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fast", "geometric, linear"),
        ("linear(alpha=1)", "alpha"),
        ("linear(1, 2)", "above start"),
        ("geometric(1, 0)", "never reaches zero"),
        ("constant(-1)", "at least 0"),
        ("linear(open('x'))", "linear"),
        ("linear(1", "linear"),
    ],
)
def test_bad_names_are_refused(text, cause):
    with pytest.raises(anneal.InputError, match=cause):
        resolve(text)


def test_an_end_point_that_is_left_out_gives_way():
    for schedule, index, given in [(Geometric(start=1e-6), 0, 1e-6), (Geometric(end=1e6), -1, 1e6)]:
        path = anneal.solve(Bits(), schedule, steps=2000, seed=0).trace.temperature
        assert path[index] == given and path[0] > path[-1]


def test_a_schedule_is_told_about_the_last_stage():
    seen = []

    def mine(stage):
        seen.append(stage)
        return stage.start * (1 - stage.progress)

    trace = anneal.solve(Bits(), mine, steps=2000, seed=0).trace
    assert (seen[0].progress, seen[0].acceptance, seen[-1].progress) == (0, None, 1)
    for name in ("temperature", "energy", "spread", "acceptance"):
        assert [getattr(stage, name) for stage in seen[1:]] == getattr(trace, name)[:-1].tolist()


def test_a_schedules_memory_belongs_to_one_run():
    class Halving:
        temperature = 64

        def __call__(self, stage):
            self.temperature /= 2
            stage.memory["calls"] = stage.memory.get("calls", 0) + 1
            return self.temperature * stage.memory["calls"]

    schedule = Halving()
    for _ in range(2):
        assert anneal.solve(Bits(), schedule, steps=500).trace.temperature[0] == 32


def test_a_bad_temperature_is_refused():
    with pytest.raises(anneal.InputError, match="temperature"):
        anneal.solve(Bits(), lambda stage: math.nan, steps=100)


def test_zero_is_greedy_descent():
    trace = anneal.solve(Bits(range(50)), Constant(0), steps=1000, seed=0).trace
    assert (trace.energy[1:] <= trace.energy[:-1]).all()


@pytest.mark.parametrize("name", BY_NAME)
def test_a_bad_option_names_the_schedule_and_its_real_options(name):
    first = next(iter(inspect.signature(BY_NAME[name]).parameters))
    for options in ("alpha=0.9", "1, 1, 1, 1, 1, 1", f"1, {first}=1"):
        with pytest.raises(anneal.InputError, match=f"{name}.*its options are {first}") as caught:
            resolve(f"{name}({options})")
        assert "__init__" not in str(caught.value)
    with pytest.raises(TypeError, match=BY_NAME[name].__name__):
        BY_NAME[name](alpha=0.9)
