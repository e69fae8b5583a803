"""Starting a run's folder, or taking up that of a broken-off run."""

from contextlib import ExitStack
from pathlib import Path

from hil.bench.board_info import terms
from hil.bench.inputs import Inputs
from hil.bench.provenance import describe_run, require_same
from hil.errors import Fault, InputError
from hil.files import point_link, write_whole
from hil.results.history import add_run, attach_baseline, check_baseline
from hil.results.history.places import LATEST, REPORTS, history_of
from hil.results.judging.board import judge_board
from hil.results.metrics.catalogue import CHECKS
from hil.results.record.facts import Event, EventKind, Outcome, RunInfo, Stage
from hil.results.record.folder import ENDED, BoardRecord, RunRecord
from hil.results.verdict import Verdict

SAME_RUN = {
    "boards": "boards",
    "data": "data set",
    "model": "model",
    "kernel": "kernel",
    "pace": "pace",
}
TERMS = {
    "image_sha256": "image",
    "sensor": "sensor",
    "budgets": "budgets",
    "own_limits": "budgets",
    "has_reference": "reference",
    "has_step_classes": "reference",
    "has_float_reference": "reference",
}


def start_run(inputs: Inputs, out: Path | None, held: ExitStack) -> RunRecord:
    """The folder is locked until `held` is closed."""
    info = describe_run(inputs)
    check_baseline(info)
    record = RunRecord((out or REPORTS / info.id).absolute())
    places = (record.path, history_of(record.path))
    if not REPORTS.exists() and any(it.is_relative_to(REPORTS.absolute()) for it in places):
        write_whole(REPORTS / ".gitignore", "*\n")  # or every later run's checkout would be dirty
    if record.path.is_file():
        raise InputError(f"{record.path} is a file; name a folder for the run")
    held.enter_context(record.lock())
    if record.exists():
        raise InputError(
            f"{record.path} already holds a run; name another folder, or use --hil-resume"
        )
    if taken := [name for name in (*ENDED, *info.boards) if (record.path / name).exists()]:
        raise InputError(f"a run would write over {record.path / taken[0]}; name another folder")
    record.save_info(info)
    return record


def list_run(record: RunRecord) -> None:
    """Have it in the history as it stands, and as reports/latest if it has the default folder."""
    if record.path == (REPORTS / record.info().id).absolute():
        point_link(REPORTS / LATEST, record.path.name)
    add_run(record.path)


def resume_run(inputs: Inputs, record: RunRecord, held: ExitStack) -> RunRecord:
    held.enter_context(record.lock())
    run, again = record.info(), describe_run(inputs)
    require_same(str(record.path), run, again, SAME_RUN)
    require_same(str(record.path), run.options, again.options, {"app": "application"})
    if run.options.baseline:
        require_same(str(record.path), run.options, again.options, {"baseline": "baseline"})
    else:
        check_baseline(again)
    begun = {name: info for name in inputs.boards if (info := record.board(name).info())}
    for name, before in begun.items():
        now = terms(inputs, run, name, inputs.build(name), before.meters)
        labels = {field: TERMS.get(field, "engine's description") for field in now}
        require_same(f"{record.path} on {name}", before, before.model_copy(update=now), labels)
    for name in begun if again.options.baseline else ():  # even if no test opens it this time
        attach_baseline(record.path, name, again.options.baseline)
    record.reopen()
    # A baseline or budgets that are added now hold in any later resume too.
    changes: dict[str, object] = {"options": again.options, "format": again.format}
    if len(begun) < len(inputs.boards):
        # The rest is built from today's checkout, which gives the same images for those begun.
        changes |= {"commit": again.commit, "dirty": again.dirty}
    record.save_info(run.model_copy(update=changes))
    for name in begun:
        detail = f"went on after {len(record.board(name).windows()):,} windows"
        record.board(name).note(Event(kind=EventKind.RESUME, detail=detail))
    return record


def withdraw_trials(run: RunInfo, record: BoardRecord) -> None:
    """Trials from before a meter was zeroed or changed do not have the errors that it now states.

    Their stage is left to be done again, and what they showed against the firmware stands.
    """
    failed = [it for it in judge_board(run, record)[1] if it.verdict is Verdict.FAILED]

    def withdraw(stage: Stage) -> None:
        stands = "\n".join(it.message for it in failed if CHECKS.get(it.where) is stage)
        text = stands or "a meter was zeroed or changed after the trials, so they must be repeated"
        fault: Fault = "firmware" if stands else "rig"
        record.stage_log.append(Outcome(test=stage, result="failed", fault=fault, message=text))

    if record.trials.path.exists():
        withdraw(Stage.POWER)
        record.trials.path.unlink()
    if (standalone := record.standalone()) and standalone.trials:
        withdraw(Stage.APPLICATION)
        record.save_standalone(standalone.model_copy(update={"trials": ()}))
