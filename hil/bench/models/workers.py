"""Spreading independent jobs over the cores."""

import signal
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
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
        # Ctrl-C reaches only this process, which then ends the workers.
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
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
