"""What a board must get right whatever its budgets allow."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hil.budgets import Judged, Standing
from hil.model.scores import confusion
from hil.results.judging import chance
from hil.results.metrics.catalogue import METRICS
from hil.results.metrics.observed import Observed
from hil.results.metrics.power import sleep_fault
from hil.results.metrics.recordings import stretch_confusion
from hil.results.verdict import RunFinding, Verdict

# A text in place of a finding says what could not be checked, and why.
Checked = Iterator[RunFinding | str]


def fixed_checks(seen: Observed) -> Checked:
    for check in (_bit_exact, _float_agreement, _better_than_chance, _within_bound, _sleeps):
        yield from check(seen)
    yield from _application(seen)
    if seen.info.unaudited:
        yield seen.info.unaudited


def doubt_accuracy(seen: Observed) -> dict[str, Judged]:
    """F1 with what it leaves out. Made-up data can neither meet nor miss a budget on it."""
    f1 = seen.metrics.get(_f1_name(seen))
    if f1 is None:
        return {}
    if seen.data.kind == "generated":
        note, doubted = "generated motion says nothing about accuracy", f1.verdict is not None
    elif absent := _absent_classes(seen):
        note = f"not tested on {absent}, which the streamed data lacks"
        doubted = f1.verdict is Standing.PASS
    else:
        return {}
    verdict = Standing.UNDECIDED if doubted else f1.verdict
    return {_f1_name(seen): replace(f1, note=note, verdict=verdict)}


def _f1_name(seen: Observed) -> str:
    return "continuous_f1" if seen.data.recordings else "macro_f1"


def _absent_classes(seen: Observed) -> str:
    present = set(np.unique(seen.rows["labels" if seen.data.recordings else "label"]).tolist())
    absent = [name for label, name in enumerate(seen.data.classes) if label not in present]
    return ", ".join(absent[:8]) + (f" or {len(absent) - 8} more" if absent[8:] else "")


def _failed(check: str, message: str) -> RunFinding:
    return RunFinding(verdict=Verdict.FAILED, where=check, message=message)


def _bit_exact(seen: Observed) -> Checked:
    if not seen.info.has_reference:
        yield f"bit-exactness: {seen.run.kernel} has no bit-exact reference"
    elif wrong := seen.mismatched:
        total = seen.data.windows
        yield _failed("bit_exact", f"{len(wrong):,} of {total:,} windows differ from the reference")


def _float_agreement(seen: Observed) -> Checked:
    """A run of a window or two can miss no budget."""
    agreeing = seen.metrics.get("float_agreement_windows")
    if seen.complete and agreeing and not agreeing.value:
        yield _failed("float_agreement", "no window agrees with FP32")


def _better_than_chance(seen: Observed) -> Checked:
    data = seen.data
    if not seen.complete or data.kind == "generated":
        return
    if _f1_name(seen) not in seen.metrics:
        yield f"accuracy: {METRICS[_f1_name(seen)].absent}"
        return
    if absent := _absent_classes(seen):
        yield f"accuracy on {absent}: not in the streamed data"
    if data.recordings:
        answers, matrix = "stretches", stretch_confusion(seen)
    else:
        answers = "windows"
        matrix = confusion(seen.rows["label"], seen.classes, len(data.classes))
    score = (
        f"{matrix.trace():,} of {matrix.sum():,} {answers} are right, and guessing would get "
        f"{chance.hits_by_chance(matrix):,.1f}"
    )
    match chance.skill(matrix):
        case chance.Skill.NONE:
            yield _failed("accuracy", f"the classifier is no better than chance: {score}")
        case chance.Skill.DOUBTFUL:
            text = f"the classifier is not clearly better than chance: {score}; stream more windows"
            yield RunFinding(verdict=Verdict.UNDECIDED, where="accuracy", message=text)
        case chance.Skill.TOO_FEW:
            yield f"accuracy against chance: there are too few {answers} or classes to tell"


def _within_bound(seen: Observed) -> Checked:
    worst, bound = seen.metrics.get("step_cycles_max"), seen.metrics.get("step_cycles_bound")
    if worst and bound and worst.value > bound.value:
        yield _failed("cycles", f"a step took {worst}, above its bound of {bound}")


def _sleeps(seen: Observed) -> Checked:
    if fault := seen.trials and sleep_fault(seen.trials, seen.info.meters[0]):
        yield _failed("idle_power", fault)


def _application(seen: Observed) -> Checked:
    if standalone := seen.standalone:
        yield from standalone.unchecked
        for fault in standalone.emulation.faults if standalone.emulation else ():
            yield _failed("application", fault)
