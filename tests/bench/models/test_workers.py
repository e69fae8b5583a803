import os
import signal
import subprocess
import sys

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


def test_no_worker_outlives_a_command_that_is_killed():
    script = (
        "import os, signal, time\n"
        "from hil.bench.models.workers import spread\n"
        "spread('', lambda it: os.kill(it, signal.SIGTERM) or time.sleep(90), [os.getpid()], 2)"
    )
    # The pipes stay open for as long as any worker lives.
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert ended.returncode == -signal.SIGTERM
