"""Figures against their budgets."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from hil.budgets import Judged, Standing
from hil.data import FETCH_COMMAND
from hil.figures import Figure
from hil.results.metrics.catalogue import METRICS, needs_whole_stream, stage_of
from hil.results.metrics.observed import Observed
from hil.results.record.facts import BoardInfo, DataInfo, Stage
from hil.results.verdict import RunFinding, Verdict


def hold_to_budgets(figures: Mapping[str, Figure], seen: Observed) -> dict[str, Judged]:
    budgets = {name: it.for_run_of(seen.data.windows) for name, it in seen.info.budgets.items()}
    judged = {n: Judged.of(figures[n], budgets.get(n)) for n in METRICS if n in figures}
    for name, metric in judged.items():
        # Part of a run can break a limit on a count or a worst case, but it can meet none.
        broken = metric.verdict is Standing.FAIL and METRICS[name].cumulative
        if needs_whole_stream(name) and not (seen.complete or broken):
            judged[name] = replace(metric, verdict=None)
    return judged


def describe(name: str, metric: Figure) -> str:
    label = f"{METRICS[name].label} ({name})" if name in METRICS else name
    return f"{label} {metric}" if metric.bound else f"{label} = {metric}"


def budget_findings(metrics: Mapping[str, Judged]) -> Iterator[RunFinding]:
    for name, metric in metrics.items():
        check = METRICS[name].check if name in METRICS else name
        if metric.verdict is Standing.FAIL:
            of_rig = name in METRICS and check == "rig"
            verdict, words = Verdict.RIG_FAULT if of_rig else Verdict.FAILED, "misses"
        elif metric.verdict is Standing.UNDECIDED:
            verdict, words = Verdict.UNDECIDED, "is too uncertain to be judged against"
        else:
            continue
        text = f"{describe(name, metric)} {words} its budget of {metric.budget}"
        note = f" ({metric.note})" if metric.note else ""
        yield RunFinding(verdict=verdict, where=check, message=text + note)


def unjudged_limits(seen: Observed, ended: Mapping[Stage, str]) -> Iterator[RunFinding]:
    """The user's limits that have no figure. `ended` has each stage's reason for giving none."""
    for name in seen.info.own_limits:
        if name not in seen.metrics and (stage := stage_of(name)) in ended:
            metric = METRICS[name]
            text = (
                f"{metric.label} ({name}) has a budget of {seen.info.budgets[name]} but no figure: "
                f"{ended[stage] or metric.why_absent(seen.data.stream)}. "
                "Remove the budget, or narrow it with `when`"
            )
            yield RunFinding(verdict=Verdict.UNDECIDED, where=metric.check, message=text)


def why_pointless(check: str, data: DataInfo, info: BoardInfo) -> str:
    """Why a check need not run at all. The user's own budget is always judged."""
    own = {METRICS[name].check for name in info.own_limits}
    if check == "accuracy" and data.kind == "generated" and check not in own:
        return f"generated motion says nothing about accuracy; `{FETCH_COMMAND}` gets HAPT"
    return ""


def why_unjudged(check: str, metrics: Mapping[str, Judged], data: DataInfo, skipped: str) -> str:
    """Why a check that found no fault has not passed either. `skipped` is its stage's reason."""
    own = {name: metric for name, metric in METRICS.items() if metric.check == check}
    if not (found := {name: metrics[name] for name in own if name in metrics}):
        likeliest = min(own.values(), key=lambda metric: metric.stream not in (None, data.stream))
        return skipped or likeliest.why_absent(data.stream)
    if any(figure.budget or own[name].has_rule for name, figure in found.items()):
        return ""
    listed = "; ".join(describe(name, figure) for name, figure in found.items())
    return f"no budget is set for a run like this: {listed}"
