"""How the board followed whole recordings: its class along each, and how soon it reacted."""

from collections import Counter
from math import isinf
from typing import NamedTuple

import numpy as np

from hil.arrays import Floats, Ints
from hil.model.continuous_scores import run_edges
from hil.results.metrics.observed import Followed
from hil.results.metrics.recordings import REACTIONS
from hil.results.report.axis import Axis
from hil.results.report.board_view import BoardView
from hil.results.report.chart import Chart
from hil.results.report.marks import Guide, Line, Mark

MOST_TIMELINES = 24  # for one board; the worst come first
MOST_CHANGES = 600  # in one line of a timeline, which is about that many pixels wide
MOST_NAMES = 16  # on a timeline's axis
REACTION_REACH_S = 5.0


class Timeline(NamedTuple):
    name: str
    minutes: float
    right: float | None  # the share of its scored samples; None if it has none
    false_changes: int
    refused: bool
    chart: Chart


class ClassReaction(NamedTuple):
    name: str
    stretches: int
    median_s: float | None  # None if most never settled
    never: int
    false_changes: int


def timelines(board: BoardView) -> list[Timeline]:
    changes: Counter[int] = Counter()
    for stretch in board.scores.stretches:
        changes[stretch.recording] += stretch.false_changes
    rights = [_share_right(recording) for recording in board.recordings]
    order = sorted(range(len(rights)), key=lambda at: (rights[at] is None, rights[at] or 0))
    return [
        Timeline(
            name=(recording := board.recordings[at]).name,
            minutes=len(recording.labels) / board.data.rate_hz / 60,
            right=rights[at],
            false_changes=changes[at],
            refused=recording.refused,
            chart=_timeline(board, recording),
        )
        for at in order[:MOST_TIMELINES]
    ]


def twin(board: BoardView, boards: list[BoardView]) -> str | None:
    """An earlier board that gave the same class at every sample, as bit-exact boards do."""
    for other in boards:
        if other is board:
            break
        if len(other.rows) and np.array_equal(other.rows["classes"], board.rows["classes"]):
            return other.name
    return None


def reactions(board: BoardView) -> Chart:
    times = np.sort([stretch.reaction_s for stretch in board.scores.stretches])
    reach = max(REACTION_REACH_S, *(_budget_s(board, name) or 0 for name in REACTIONS))
    x = np.unique([0, *times[times < reach], reach])
    share = 100 * np.searchsorted(times, x, "right") / len(times)
    marks: list[Mark] = [Line("", x.repeat(2)[1:], share.repeat(2)[:-1], tone=board.tone)]
    for name, percentile in REACTIONS.items():
        if (limit := _budget_s(board, name)) is not None:
            marks.append(Guide(f"budget: {percentile} % within {limit:g} s", x=limit))
    return Chart(
        "Reaction time",
        Axis("seconds from the start of a stretch", 0, reach, tight=True),
        Axis(f"% of {len(times):,} stretches ({board.info.source})", 0, 100),
        marks,
        note="A stretch is a span of time with one true class. The board has reacted when its "
        "first full second of right classes begins.",
    )


def class_reactions(board: BoardView) -> list[ClassReaction]:
    found = []
    for label, name in enumerate(board.data.classes):
        if own := [stretch for stretch in board.scores.stretches if stretch.label == label]:
            times = sorted(stretch.reaction_s for stretch in own)
            median = times[len(times) // 2]
            found.append(
                ClassReaction(
                    name=name,
                    stretches=len(own),
                    median_s=None if isinf(median) else median,
                    never=sum(map(isinf, times)),
                    false_changes=sum(stretch.false_changes for stretch in own),
                )
            )
    return found


def _budget_s(board: BoardView, name: str) -> float | None:
    budget = board.metrics[name].budget
    return budget.max if budget else None


def _share_right(recording: Followed) -> float | None:
    scored = recording.labels >= 0
    return float((recording.classes == recording.labels)[scored].mean()) if scored.any() else None


def _timeline(board: BoardView, recording: Followed) -> Chart:
    data = board.data
    labels, classes, count = recording.labels, recording.classes, len(data.classes)
    wrong = np.where((labels >= 0) & (classes != labels), classes, -1)
    names = [name if len(name) <= 14 else f"{name[:13]}…" for name in data.classes]
    return Chart(
        "",
        Axis("seconds", 0, len(labels) / data.rate_hz, tight=True),
        Axis.of_names(names) if count <= MOST_NAMES else Axis("class", 0, count - 1, whole=True),
        [
            Line("true class", *_levels(labels, count, data.rate_hz), tone="faint", broad=True),
            Line("reported", *_levels(classes, count, data.rate_hz), tone=board.tone),
            Line("reported and wrong", *_levels(wrong, count, data.rate_hz), tone="fail"),
        ],
        height=max(16 * min(count, MOST_NAMES), 48),
    )


def _levels(classes: Ints, count: int, rate_hz: float) -> tuple[Floats, Floats]:
    """A level stroke for each run of one class, and none where there is no class."""
    edges = run_edges(classes)
    if len(edges) > MOST_CHANGES:
        edges = np.unique(np.linspace(0, len(classes), MOST_CHANGES).astype(np.int64))
    levels = classes[edges[:-1]]
    drawn, gap = (levels >= 0) & (levels < count), np.full(len(levels), np.nan)
    x = np.column_stack([edges[:-1], edges[1:], gap]) / rate_hz
    return x[drawn].ravel(), np.column_stack([levels, levels, gap])[drawn].ravel()
