"""One board's figures and findings, from all that it recorded, whichever tests were selected."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from hil.budgets import Judged, Standing
from hil.results.judging.checks import doubt_accuracy, fixed_checks
from hil.results.judging.evidence import evidence
from hil.results.judging.limits import budget_findings, hold_to_budgets, unjudged_limits
from hil.results.metrics.catalogue import CHECKS
from hil.results.metrics.crosscheck import crosscheck
from hil.results.metrics.figures import board_figures
from hil.results.metrics.observed import Observed
from hil.results.record.facts import Outcome, RunInfo, Stage
from hil.results.record.folder import BoardRecord
from hil.results.summary import BoardResults
from hil.results.verdict import RunFinding, Verdict

OPTIONAL_STAGES = [stage for stage in Stage if stage not in (Stage.BUILD, Stage.OWN_TESTS)]


def judge_board(run: RunInfo, record: BoardRecord) -> tuple[BoardResults, list[RunFinding]]:
    stages, info = record.stages(), record.info()
    findings = list(_stage_findings(stages.values()))
    if info is None:
        left_out = () if stages else ("everything: no selected test used this board",)
        return BoardResults(info=None, complete=False, metrics={}, not_checked=left_out), findings

    seen = Observed(run, info, record)
    figures, metrics = board_figures(seen), seen.metrics
    metrics |= hold_to_budgets(figures, seen)
    metrics |= doubt_accuracy(seen)
    for own in record.own_metrics.read():  # the last value counts, unless a budget was not met
        if own.name not in metrics or metrics[own.name].verdict in (None, Standing.PASS):
            metrics[own.name] = replace(Judged.of(own.figure, own.budget), test=own.test)

    # Format 1 kept no list of stages, so there the record shows what was begun.
    shown = {Stage.STREAM: seen.windows, Stage.POWER: record.trials.path.exists()}
    begun = {*stages, *filter(shown.get, shown)}
    broke = Stage.STREAM in stages and stages[Stage.STREAM].fault
    if Stage.STREAM in begun and not seen.complete and not broke:
        text = f"{seen.windows:,} of {run.data.windows:,} windows were streamed"
        findings.append(RunFinding(verdict=Verdict.PARTIAL, where=Stage.STREAM, message=text))
    ended = {Stage.BUILD: ""} | dict.fromkeys([Stage.STREAM] * seen.complete, "")
    ended |= {n: it.message for n, it in stages.items() if it.result in ("passed", "skipped")}

    checked = list(fixed_checks(seen))
    faults = [it for it in checked if isinstance(it, RunFinding)]
    # Where the firmware failed, that may be why a figure is missing, and no budget is to blame.
    failed = {CHECKS[it.where] for it in faults if it.verdict is Verdict.FAILED}
    sound = {stage: reason for stage, reason in ended.items() if stage not in failed}
    findings += [
        *_with_evidence([*faults, *budget_findings(metrics)], seen),
        *unjudged_limits(seen, sound),
    ]
    not_checked = [f"{stage}: not run" for stage in OPTIONAL_STAGES if stage not in begun]
    not_checked += [f"{stage}: {reason}" for stage, reason in ended.items() if reason]
    prediction = record.prediction()
    return BoardResults(
        info=info,
        complete=seen.complete,
        metrics=metrics,
        finished=tuple(ended),
        not_checked=(*not_checked, *(it for it in checked if isinstance(it, str))),
        emulator=crosscheck(prediction, seen, figures) if prediction else None,
    ), findings


def _stage_findings(stages: Iterable[Outcome]) -> Iterator[RunFinding]:
    for stage in stages:
        if stage.fault:
            verdict = Verdict.of_fault(stage.fault)
            yield RunFinding(verdict=verdict, where=stage.test, message=stage.message)
        elif stage.result == "pending":
            text = f"the {stage.test} did not finish"
            yield RunFinding(verdict=Verdict.PARTIAL, where=stage.test, message=text)


def _with_evidence(findings: list[RunFinding], seen: Observed) -> Iterator[RunFinding]:
    """It follows the last finding of each check."""
    last = {finding.where: finding for finding in findings}
    for finding in findings:
        if finding is last[finding.where] and (more := evidence(seen, finding.where)):
            finding = finding.model_copy(update={"message": f"{finding.message}\n{more}"})
        yield finding
