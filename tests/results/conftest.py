import os
from pathlib import Path

import pytest

from hil.cli import main
from hil.results.history.store import History


@pytest.fixture(autouse=True)
def _own_folders(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv("HIL_TOLERANCES", raising=False)


@pytest.fixture
def history():
    return History(Path(os.environ["HIL_HISTORY"]))


@pytest.fixture
def hil(capsys):
    """Runs a command, checks its exit code, and returns all that it printed."""

    def run(*words, code=0):
        ended = main([str(word) for word in words])
        printed = "".join(capsys.readouterr())
        assert ended == code, printed
        return printed

    return run
