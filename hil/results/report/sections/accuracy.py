"""Where the board's classes are right, how soon they settle, and where it left its references."""

from typing import NamedTuple

import numpy as np

from hil.figures import Source
from hil.model.scores import class_f1, confusion
from hil.results.metrics.stream import warmups
from hil.results.record.facts import Event, EventKind
from hil.results.report.axis import Axis
from hil.results.report.board_view import BoardView
from hil.results.report.chart import Chart
from hil.results.report.marks import Guide, Line, Mark
from hil.results.report.sections.paper import WARMUP_MEDIAN

MOST_COLUMNS = 16  # a larger confusion matrix cannot be read, and would outgrow the page
MOST_DISAGREEMENTS = 7_000  # on one page: all of HAPT on two boards, in under 1 MB
MOST_MISMATCHES = 8


class ClassRow(NamedTuple):
    name: str
    predicted: list[int]  # windows or samples of this class, by the class that the board gave
    f1: float | None  # None for a class that is neither true nor predicted
    mistaken_for: int | None  # the commonest wrong class


class Disagreement(NamedTuple):
    window: int
    label: int
    float_class: int
    board_class: int
    margin: float


def class_rows(board: BoardView) -> list[ClassRow]:
    names = board.data.classes
    if board.data.recordings:
        matrix, f1s = board.scores.confusion[:-1, :-1], board.scores.class_f1
    else:
        matrix = confusion(board.rows["label"], board.classes, len(names))
        f1s = class_f1(matrix)
    mistakes = matrix - np.diag(matrix.diagonal())
    return [
        ClassRow(
            name,
            row.tolist(),
            None if np.isnan(f1) else float(f1),
            int(wrong.argmax()) if wrong.any() else None,
        )
        for name, row, f1, wrong in zip(names, matrix, f1s, mistakes, strict=True)
    ]


def warmup(board: BoardView) -> Chart:
    rows = board.rows
    samples = np.arange(1, board.data.window + 1)
    settled = np.bincount(warmups(rows), minlength=len(samples) + 1)[1:].cumsum()
    marks: list[Mark] = [
        Line("settled on their last class", samples, 100 * settled / len(rows), tone=board.tone)
    ]
    if board.info.classifies:
        right = (rows["expected_classes"] == rows["label"][:, None]).mean(axis=0)
        marks.append(Line("showing the true class", samples, 100 * right, tone="ink"))
    if board.data.kind == "hapt" and not board.info.continuous:
        marks.append(Guide(f"the paper's median, {WARMUP_MEDIAN}", x=WARMUP_MEDIAN, tone="faint"))
    return Chart(
        "Warm-up",
        Axis("samples into the window", low=0, whole=True, tight=True),
        Axis(f"% of windows ({Source.REFERENCE})", 0, 100),
        marks,
        note="From the integer reference, whose state the board matched at every sample.",
    )


def disagreements(board: BoardView) -> list[Disagreement]:
    """The widest margins first: rounding cannot explain those."""
    rows, classes = board.rows, board.classes
    at = np.flatnonzero(classes != rows["float_class"])
    at = at[np.argsort(-rows["float_margin"][at], kind="stable")]
    at = at[: MOST_DISAGREEMENTS // len(board.run.boards)]
    columns = (rows["window"], rows["label"], rows["float_class"], classes, rows["float_margin"])
    return list(map(Disagreement, *(column[at].tolist() for column in columns)))


def mismatches(board: BoardView) -> list[Event]:
    """The first places that differ from the reference, with the state where it was read back."""
    places: dict[tuple[int | None, int | None], Event] = {}
    for event in board.events_of(EventKind.MISMATCH):
        place = event.window, event.sample
        if event.expected_state or place not in places:
            places[place] = event
    return list(places.values())[:MOST_MISMATCHES]
