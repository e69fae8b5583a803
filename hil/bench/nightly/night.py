"""One night: run or resume, try again after a break, judge, and tidy up."""

import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from hil.bench.nightly import folders
from hil.bench.nightly.child import Deadline, run_hil
from hil.bench.nightly.job import Job
from hil.bench.nightly.log import Log
from hil.bench.nightly.refusal import note_refusal
from hil.bench.nightly.summary import log_results
from hil.errors import HilError, InputError
from hil.files import point_link
from hil.results.history import add_run
from hil.results.history.places import LATEST
from hil.results.history.store import History
from hil.results.judging import read_entries, read_results, run_results
from hil.results.record.facts import Trouble
from hil.results.record.folder import RunRecord
from hil.results.report import rebuild
from hil.results.report.history_page import write_history_page
from hil.results.summary import Results
from hil.results.verdict import Verdict
from hil.signals import on_stop_signal

RESUMES = 2
PAUSE_S = 20.0  # for USB to settle


def run_night(job: Job, seconds: float, keep: int | None) -> int:
    log, deadline = Log(), Deadline(seconds)
    with folders.only_one(job), on_stop_signal(deadline.interrupt):
        History(job.home).add([])  # a history that cannot be written is found now, not at dawn
        folder, ended = _run(job, deadline, log)
        if RunRecord(folder).exists():
            verdict = _conclude(job, folder, keep, log)
        else:
            shutil.rmtree(folder)
            note_refusal(job.home, log.last_lines or f"`hil run` ended with exit code {ended}")
            refusals = {it.exit_code: it for it in (Verdict.BAD_INPUT, Verdict.INTERNAL_ERROR)}
            stopped = Verdict.PARTIAL if deadline.interrupted else Verdict.RIG_FAULT
            verdict = refusals.get(ended or 0, stopped)
        log(f"Nightly: {verdict} (exit code {verdict.exit_code})")
        return verdict.exit_code


def _run(job: Job, deadline: Deadline, log: Log) -> tuple[Path, int | None]:
    def attempt(folder: Path) -> tuple[int | None, bool]:
        """How it ended, and whether it recorded anything new."""

        def stopping() -> None:
            if deadline.interrupted:
                log("Told to stop")
            else:
                _trouble(folder, f"the time limit of {deadline.seconds:g} s is up", log)

        before = folders.progress(folder)
        how = "resume" if RunRecord(folder).exists() else "out"
        words = ["run", *job.options, f"--hil-{how}={folder}"]
        verb = "Resuming" if how == "resume" else "Starting"
        log.begin(folder, f"{verb}: hil {shlex.join(words)}")
        ended = run_hil([*words, "--color=no"], deadline, log, stopping)
        if ended and ended < 0:
            _trouble(folder, f"the run was killed by signal {-ended}", log)
        return ended, folders.progress(folder) > before

    if folder := folders.to_resume(job):
        ended, advanced = attempt(folder)
        if ended and not advanced and _is_dead_end(folder, ended):
            log("That run cannot be resumed, so a new one starts")
            add_run(folder)
            folder = None
    if folder is None:
        folder = folders.make_folder(job)
        ended, advanced = attempt(folder)
    for _ in range(RESUMES):
        if ended in (None, InputError.exit_code) or not advanced or not folders.broken_off(folder):
            break
        log(f"The run stopped early; resuming in {PAUSE_S:g} s")
        deadline.sleep(PAUSE_S)
        if not deadline.reached:
            ended, advanced = attempt(folder)
    return folder, ended


def _is_dead_end(folder: Path, ended: int) -> bool:
    """Refused, or stuck while a board that has finished would go untested night after night."""
    one_finished = any(entry.all_windows for entry in read_entries(folder).values())
    return folders.broken_off(folder) and (ended == InputError.exit_code or one_finished)


def _trouble(folder: Path, message: str, log: Log) -> None:
    """It goes into the record, so that the run's own verdict has it."""
    log(message[0].upper() + message[1:])
    with suppress(OSError):
        RunRecord(folder).troubles.append(Trouble(message=message))


def _conclude(job: Job, folder: Path, keep: int | None, log: Log) -> Verdict:
    try:
        results = _publish(job, folder)
        for old in folders.prune(job, keep, folder) if keep else ():
            log(f"Deleted {old}")
        log(f"Report: {folder / 'report.html'}")
        log(f"History: {write_history_page(History(job.home))}")
    except (HilError, OSError) as error:
        _trouble(folder, f"the history is not up to date: {error}", log)
        results = run_results(RunRecord(folder))
        with suppress(HilError, OSError):
            _publish(job, folder)
    log_results(folder, results, log)
    return results.verdict


def _publish(job: Job, folder: Path) -> Results:
    results = read_results(folder)
    told = {finding.message for finding in results.findings}
    untold = any(trouble.message not in told for trouble in RunRecord(folder).troubles.read())
    if untold or not (folder / "report.html").exists():  # the child was killed
        rebuild(folder)
        results = read_results(folder)
    point_link(job.home / LATEST, folder.relative_to(job.home))
    add_run(folder)
    return results
