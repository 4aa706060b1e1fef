import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import anneal
from anneal.bench import Pool


def outcomes(function, values, *arguments, **options):
    with Pool(*arguments, **options) as pool:
        return {done.key: done for done in pool.run(function, {x: (x,) for x in values})}


def test_an_error_is_recorded_and_the_rest_go_on():
    with ThreadPoolExecutor(2) as threads:
        for options in ({"workers": 1}, {"executor": threads}):
            done = outcomes(lambda x: 6 // x, range(4), **options)
            assert [done[x].value for x in range(4)] == [None, 6, 3, 2]
            assert done[0].error.startswith("ZeroDivisionError") and not done[0].lost
        assert threads.submit(int).result() == 0


def test_a_job_that_kills_its_process_is_the_only_one_lost():
    done = outcomes(lambda x: os._exit(1) if x == 5 else os.getpid(), range(7), workers=2)
    assert [x for x in range(7) if done[x].lost] == [5]
    assert os.getpid() not in {job.value for job in done.values()}


def test_what_cannot_be_sent_runs_here():
    lock = threading.Lock()
    with pytest.warns(anneal.AnnealWarning, match="lock.*One process"):
        done = outcomes(lambda x: lock.locked(), range(3), workers=2)
    assert [job.value for job in done.values()] == [False] * 3


def test_ctrl_c_is_not_an_error_of_the_job():
    def interrupted(x):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        outcomes(interrupted, range(3), workers=1)


@pytest.mark.parametrize(
    "options", [{"workers": 0}, {"executor": 2}, {"executor": "", "workers": 2}]
)
def test_bad_choices_are_refused(options):
    with pytest.raises(anneal.InputError):
        Pool(**options)
