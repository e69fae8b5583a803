"""Spreading independent jobs over the cores."""

import os
import signal
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from threading import Thread
from typing import TypeVar

from joblib import Parallel, delayed

from hil.bench.progress import progress
from hil.errors import RigError

Item = TypeVar("Item")
Result = TypeVar("Result")


def spread(
    title: str, work: Callable[[Item], Result], jobs: Sequence[Item], processes: int
) -> list[Result]:
    """In the jobs' order, with a progress bar."""
    pool = Parallel(
        processes,
        return_as="generator",
        batch_size=1,
        max_nbytes=None,  # numba would compile again for read-only arrays
        initializer=_serve,
        initargs=(os.getpid(),),
    )
    results = []
    try:
        with progress(title, len(jobs)) as reached:
            for result in pool(map(delayed(work), jobs)):
                results.append(result)
                reached(len(results))
    except BrokenExecutor as error:
        raise RigError(
            "a worker was killed, perhaps for want of memory. Finished trainings are kept, so "
            "run the command again, with fewer --jobs"
        ) from error
    return results


def _serve(parent: int) -> None:
    """On Ctrl-C the parent ends this worker. One that is killed cannot, so the worker watches."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()
