import os
import signal

import pytest

from hil.bench.models.workers import spread
from hil.errors import MissingToolError, RigError
from hil.tools import require_program


def test_results_keep_the_order_of_the_jobs():
    assert spread("", abs, range(0, -20, -1), 2) == list(range(20))


def test_a_killed_worker_ends_the_work_instead_of_hanging_it():
    def work(job):
        return os.kill(os.getpid(), signal.SIGKILL) if job == 1 else job

    with pytest.raises(RigError, match="a worker was killed"):
        spread("", work, range(6), 2)


def test_a_workers_error_keeps_its_kind_and_message():
    with pytest.raises(MissingToolError, match=r"^no-such-tool is not installed.* its-package$"):
        spread("", lambda name: require_program(name, "its-package"), ["no-such-tool"], 2)
