"""What a night is to do, checked before anything is started or written."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hil.data.fetch import FETCH_COMMAND, fetched_path
from hil.errors import InputError
from hil.paths import user_path
from hil.rig import load_rig


@dataclass(frozen=True)
class Job:
    home: Path  # of the history, with the runs under it
    rig: Path
    boards: tuple[str, ...]
    options: tuple[str, ...]  # for `hil run`
    allow_emulated: bool


def make_job(
    home: Path,
    rig: str | None,
    data: str | None,
    boards: Sequence[str],
    passed_on: Sequence[str],
    *,
    allow_emulated: bool,
) -> Job:
    if not rig:
        raise InputError("name the rig with --hil-rig FILE or HIL_RIG; there is no default")
    rig_file = user_path(rig).absolute()
    chosen = load_rig(rig_file).select(boards)
    unreal = [board.name for board in chosen if board.emulated or board.table.stand_in]
    if unreal and not allow_emulated:
        raise InputError(
            f"{rig_file} has emulated boards ({', '.join(unreal)}); pass --allow-emulated if that "
            "is meant"
        )
    if not data and not fetched_path().exists():
        raise InputError(
            f"real data is needed: run `{FETCH_COMMAND}`, or name it with --hil-data or HIL_DATA"
        )
    for word in passed_on:
        if word.partition("=")[0] in ("--hil-out", "--hil-resume"):
            raise InputError(f"leave out {word}: a nightly run chooses and resumes its own folder")

    names = tuple(board.name for board in chosen)
    options = [f"--hil-rig={rig_file}", *(f"--hil-board={name}" for name in names)]
    options += [f"--hil-data={user_path(data).absolute()}"] if data else []
    return Job(home, rig_file, names, (*options, *passed_on), allow_emulated)


def require_outside_checkout(home: Path) -> None:
    for folder in (Path.cwd(), *Path.cwd().parents):
        # Some people keep their home folder in git, and nobody cleans that.
        is_checkout = os.path.lexists(folder / ".git") and folder != Path.home().resolve()
        if is_checkout and home.resolve().is_relative_to(folder):
            raise InputError(
                f"the history {home} is inside the checkout {folder}, where a clean-up would wipe "
                "it; point --history or HIL_HISTORY elsewhere, or leave both out"
            )
