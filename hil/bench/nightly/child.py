"""Running `hil` as a child process that cannot outlast the night."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Thread

HIL = (sys.executable, "-P", "-m", "hil")  # -P: a project may have a package called hil too
GRACE_S = 60.0  # to switch supplies off and write the report
LOOK_EVERY_S = 0.1
PLAIN_OUTPUT = {"NO_COLOR": "1", "PY_COLORS": "0", "PYTHONUNBUFFERED": "1", "COLUMNS": "100"}
PR_SET_PDEATHSIG = 1


class Deadline:
    """Reached when the time is up, or at once when this process is told to stop."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds
        self.interrupted = False

    @property
    def reached(self) -> bool:
        return self.interrupted or time.monotonic() >= self._end

    def sleep(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while not self.reached and time.monotonic() < end:
            time.sleep(LOOK_EVERY_S)

    def interrupt(self, signal_number: int) -> None:
        self.interrupted = True


def run_hil(
    words: Sequence[str],
    deadline: Deadline,
    log: Callable[[str], None],
    stopping: Callable[[], None],
) -> int | None:
    """The exit code, which is negative after a signal, or None if the deadline stopped it.

    `stopping` is called before the child is told to stop.
    """
    prctl = ctypes.CDLL(None).prctl
    environment = {k: v for k, v in os.environ.items() if k != "FORCE_COLOR"} | PLAIN_OUTPUT
    child = subprocess.Popen(
        [*HIL, *words],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        env=environment,
        start_new_session=True,  # a group of its own, with the flashers that it starts
        # Even if this process is killed outright, the child lets go of the rig.
        preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, int(signal.SIGTERM)),
    )
    reader = Thread(target=_relay, args=(child, log), daemon=True)
    reader.start()
    try:
        while child.poll() is None and not deadline.reached:
            time.sleep(LOOK_EVERY_S)
        code = child.returncode
        if code is None:
            stopping()
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(GRACE_S)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        reader.join(5)  # a daemon that a test started may hold the pipe for ever
    return code


def _relay(child: subprocess.Popen[str], log: Callable[[str], None]) -> None:
    assert child.stdout
    with child.stdout as lines:
        for line in lines:
            log(line)
