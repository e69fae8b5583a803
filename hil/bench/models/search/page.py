"""The search as one self-contained page: accuracy against cost."""

from collections.abc import Sequence
from pathlib import Path

from hil.bench.models.cost import COSTS
from hil.bench.models.search.choice import Choice
from hil.bench.models.search.goal import Goal
from hil.bench.models.search.space import shape
from hil.bench.models.search.tables import by_shape, trial_rows
from hil.bench.models.search.trial import Evaluation
from hil.results.metrics.catalogue import label_of
from hil.results.report.axis import Axis
from hil.results.report.chart import Chart
from hil.results.report.marks import Dots, Guide, Line, Mark, Tone
from hil.results.report.page import render


def search_html(
    rounds: Sequence[Sequence[Evaluation]], goal: Goal, choice: Choice | None, **facts: object
) -> str:
    """The first trial of each round is the base recipe."""
    final = [trial for trial in rounds[-1] if trial.cost]
    front = goal.front(final)
    marks: list[Mark] = [
        Line("best for its cost", [*map(goal.price, front)], [t.f1 for t in front], tone=0),
        _dots("", final, goal, 0),
        _dots("base recipe", [t for t in final if t is rounds[-1][0]], goal, "ink"),
        _dots("chosen", [choice.trial] if choice else [], goal, "pass"),
    ]
    early = [
        _dots(f"{trials[0].recipe.epochs} epochs", trials, goal, tone, errors=False)
        for tone, trials in enumerate(rounds[:-1], 1)
    ]
    return render(
        "search.html",
        Path(__file__).with_name("templates"),
        choice=choice,
        doubt=goal.doubt(choice.trial) if choice else "",
        shape=shape,
        costs=COSTS,
        charts=[
            _chart("Trained in full", marks, goal, final),
            _chart("Earlier rounds", early, goal, final),
        ],
        rounds=[
            (trials[0].recipe.epochs, trial_rows(by_shape(trials, goal), trials[0]))
            for trials in rounds[::-1]
        ],
        faults={shape(t.recipe): t.fault for trials in rounds for t in trials if t.fault},
        **facts,
    )


def _dots(
    name: str, trials: Sequence[Evaluation], goal: Goal, tone: Tone, errors: bool = True
) -> Dots:
    trials = [trial for trial in trials if trial.cost]
    return Dots(
        name if trials else "",
        [goal.price(trial) for trial in trials],
        [trial.f1 for trial in trials],
        tone=tone,
        errors=[trial.estimate.error * errors for trial in trials],
        tips=[f"{shape(trial.recipe)}: F1 {trial.f1:.3f}" for trial in trials],
    )


def _chart(title: str, marks: Sequence[Mark], goal: Goal, built: Sequence[Evaluation]) -> Chart:
    figure = next((trial.cost[goal.axis] for trial in built if trial.cost), None)
    label = label_of(goal.axis) + (f", {figure.unit} ({figure.source})" if figure else "")
    guides = [Guide("your limit", x=goal.limits[goal.axis], tone="fail")] if goal.limits else []
    guides += [] if goal.min_f1 is None else [Guide("your least F1", y=goal.min_f1, tone="fail")]
    return Chart(title, Axis(label, low=0), Axis("macro F1"), [*guides, *marks], height=260)
