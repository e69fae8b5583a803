"""Where histories are."""

import os
from pathlib import Path

from platformdirs import user_data_path

from hil.paths import user_path
from hil.results.record.folder import RunRecord

REPORTS = Path("reports")
DATABASE = "history.sqlite"
PAGE = "history.html"
LATEST = "latest"  # a link to the last run
REFUSED = "refused"  # where that link points after a night that failed to start


def history_folder() -> Path:
    return _named() or REPORTS.absolute()


def nightly_folder() -> Path:
    return _named() or user_data_path("fastgrnn-hil") / "nightly"


def chosen_folder(option: Path | None, nightly: bool) -> Path:
    """For the commands that read a history. A rig's host may have none but the nightly's."""
    if option:
        return user_path(option).absolute()
    only_nightly = (nightly_folder() / DATABASE).exists() and not history_folder().exists()
    return nightly_folder() if nightly or only_nightly else history_folder()


def history_of(run_dir: Path) -> Path:
    """A nightly run belongs to the history that it lies in, whoever resumes or accepts it."""
    home = run_dir.resolve().parent.parent
    return home if RunRecord(run_dir).night() and (home / DATABASE).exists() else history_folder()


def _named() -> Path | None:
    name = os.environ.get("HIL_HISTORY")
    return user_path(name).absolute() if name else None
