"""The nightly's own run folders: making one, finding one to resume, and deleting old ones."""

import hashlib
import shutil
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime
from pathlib import Path

from hil.bench.nightly.job import Job
from hil.errors import InputError, RigError
from hil.files import write_json
from hil.results.history.store import History
from hil.results.judging import read_entries, read_results
from hil.results.record.facts import Night
from hil.results.record.folder import NIGHT, LockedError, RunRecord, lock

RESUME_WITHIN_S = 72 * 3600  # a weekend


def only_one(job: Job) -> AbstractContextManager[object]:
    """Or a second night would take the first one's run for a broken-off one."""
    key = hashlib.sha256(repr((job.rig, job.boards)).encode()).hexdigest()[:12]
    try:
        return lock(_runs(job) / f".{key}.lock")
    except LockedError:
        raise RigError(f"another nightly run of {job.rig} is still going") from None


def make_folder(job: Job) -> Path:
    folder = _runs(job) / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"
    night = Night(
        folder=folder.name,
        rig=job.rig,
        boards=job.boards,
        options=job.options,
        allow_emulated=job.allow_emulated,
    )
    write_json(folder / NIGHT, night)
    return folder


def broken_off(folder: Path) -> bool:
    """Killed, interrupted or stopped by the rig: going on may still finish it."""
    record = RunRecord(folder)
    ending = record.ending()
    cut = not ending or ending.interrupted or any(it.fault == "rig" for it in record.outcomes())
    return record.exists() and cut and read_results(folder).resume is not None


def to_resume(job: Job) -> Path | None:
    """Only the last night's run, if it was made in the same way and is fresh."""
    for folder, night in _own(job)[-1:]:
        fresh = time.time() - (folder / NIGHT).stat().st_mtime < RESUME_WITHIN_S
        with suppress(InputError):  # a damaged record must not stop every night to come
            read_entries(folder)
            same = (night.options, night.allow_emulated) == (job.options, job.allow_emulated)
            if same and fresh and broken_off(folder):
                return folder
    return None


def progress(folder: Path) -> int:
    """Grows with each window and each power trial that is recorded."""
    files = (*folder.glob("*/windows.npy"), *folder.glob("*/power.jsonl"))
    return sum(file.stat().st_size for file in files)


def prune(job: Job, keep: int, tonight: Path) -> Iterator[Path]:
    """Delete all but the newest, sparing baselines. Their figures stay in the history."""
    spared = {each.entry.folder.resolve() for each in History(job.home).baselines().values()}
    spared |= {RunRecord(tonight).info().options.baseline or tonight}
    # Set apart rather than sorted last: a host without a battery may wake up in the past.
    earlier = [folder for folder, _ in _own(job) if folder != tonight]
    for folder in earlier[::-1][keep - 1 :]:
        if folder.resolve() not in spared:
            with suppress(LockedError):  # someone may have resumed it by hand
                with RunRecord(folder).lock():
                    shutil.rmtree(folder)
                yield folder


def _runs(job: Job) -> Path:
    return job.home / "runs"


def _own(job: Job) -> list[tuple[Path, Night]]:
    """Made by nightly runs of this rig and these boards, oldest first."""
    found = []
    for folder in sorted(_runs(job).glob("*/")):
        with suppress(InputError):
            night = None if folder.is_symlink() else RunRecord(folder).night()
            mine = (folder.name, job.rig, job.boards)
            if night and (night.folder, night.rig, night.boards) == mine:
                found.append((folder, night))
    return found
