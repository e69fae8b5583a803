"""SIGTERM and SIGHUP end a run as Ctrl-C does: boards are let go, and there is a report."""

import os
import signal
from contextlib import suppress
from typing import Any

import pytest

from hil.errors import HilError
from hil.results.record.folder import RunRecord


class Signals:
    def __init__(self, record: RunRecord) -> None:
        self._record = record
        self._workers: list[int] = []
        self._stopping = False

    def stop(self, number: int) -> None:
        # A worker hears of the end twice. Only a second Ctrl-C may cut the cleaning up short.
        first, self._stopping = not self._stopping, True
        if first or number == signal.SIGINT:
            raise KeyboardInterrupt

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        asked = node.gateway.remote_exec("import os; channel.send(os.getpid())")
        self._workers.append(asked.receive())
        asked.waitclose()

    def pytest_keyboard_interrupt(self) -> None:
        """xdist would let its workers stream on past the report, and then kill them."""
        if not self._workers or not self._stopping:
            return
        for worker in self._workers:
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGTERM)
        for name in self._record.info().boards:
            with suppress(HilError, OSError), self._record.board(name).lock():
                pass
