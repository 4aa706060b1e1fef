"""Under a time limit, a fast thread takes over steps from a slow one."""

import itertools

import pytest

from anneal.kernels.quota import Quota


@pytest.mark.parametrize("steps", [1, 7, 1000])
@pytest.mark.parametrize("turns", [(0, 1), (0, 0, 0, 1), (1,)])
def test_threads_make_all_the_steps_between_them_however_they_take_turns(steps, turns):
    quota, made = Quota(steps, 2), [0, 0]
    for thread in itertools.cycle(turns):
        if not (portion := quota.take(1)):
            break
        made[thread] += portion
    assert sum(made) == 2 * steps


def test_portions_shrink_so_that_the_last_wait_is_short():
    quota = Quota(1600, 4)
    portions = list(iter(lambda: quota.take(2), 0))
    assert portions[0] == 800 and portions[-1] <= 200 and sum(portions) == 3200
