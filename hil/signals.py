"""The signals that tell a process to stop."""

import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_DEFAULTS = (signal.SIG_DFL, signal.default_int_handler)  # any other, such as nohup's, stands


@contextmanager
def on_stop_signal(handle: Callable[[int], None]) -> Iterator[None]:
    """Within the block, SIGINT, SIGTERM and SIGHUP call `handle` with their number."""
    with ExitStack() as undo:
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            if (before := signal.getsignal(number)) in _DEFAULTS:
                signal.signal(number, lambda number, _: handle(number))
                undo.callback(signal.signal, number, before)
        yield
