"""The fixtures. A test that uses one is marked `hil` and runs once for each board."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from hil.bench.board_run import BoardRun
    from hil.testing import Board, Recording, Windows

FIXTURES = frozenset({"hil_board_run", "hil_board", "hil_windows", "hil_recordings"})


@pytest.fixture(scope="session")
def hil_board_run(request: pytest.FixtureRequest) -> Iterator[BoardRun]:
    """One board's part of the run, for the shipped suite. Your own tests use `hil_board`."""
    boards = request.config.pluginmanager.get_plugin("hil-boards")
    if boards is None:
        pytest.fail(
            'this test needs a board: add --hil or --board NAME, or leave it out with -m "not hil"',
            pytrace=False,
        )
    with boards.open(request.param) as board_run:
        yield board_run


@pytest.fixture
def hil_board(request: pytest.FixtureRequest, hil_board_run: BoardRun) -> Board:
    """The board with the run's image on it: stream, count cycles, take power, record metrics."""
    from hil.plugin.boards import short_name
    from hil.testing import Board

    return Board(hil_board_run.lend(short_name(request.node.nodeid, hil_board_run.name)))


@pytest.fixture
def hil_windows(hil_board_run: BoardRun) -> Windows:
    """The test windows that the run streams: `.samples`, `.labels` and `.subjects`."""
    return hil_board_run.windows()


@pytest.fixture
def hil_recordings(hil_board_run: BoardRun) -> tuple[Recording, ...]:
    """The data's whole test recordings, each with `.name`, `.samples` and `.labels`."""
    return hil_board_run.recordings()
