import signal
import sys

import pytest

from anneal import Terminated
from anneal.jobs.outcome import attempt


def test_a_signal_to_stop_is_not_a_jobs_failure():
    def stopped():
        raise Terminated(None, signal.SIGTERM)

    assert attempt(0, sys.exit, 3).error == "SystemExit: 3"
    with pytest.raises(Terminated):
        attempt(0, stopped)
