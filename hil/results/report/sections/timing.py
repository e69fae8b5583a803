"""Cycles against the deadline and the static bound, and the host's pacing apart from them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hil.arrays import Floats, Ints
from hil.results.metrics.stream import gap_errors, step_cycles
from hil.results.record.facts import EventKind
from hil.results.report.axis import Axis
from hil.results.report.board_view import BoardView
from hil.results.report.chart import Chart
from hil.results.report.marks import Band, Bars, Dots, Guide, Line, Mark, Tone

Limit = tuple[str, float, Tone]

BINS = 60
SPANS = 240  # of a run's course; each shows its extremes, so no peak is lost


def distribution(board: BoardView) -> Chart:
    cycles, times = step_cycles(board.rows)
    low, high = int(cycles.min()), int(cycles.max())
    width = math.ceil((high - low + 1) / BINS)  # whole cycles, or the bars would beat with them
    counts = np.bincount((cycles - low) // width, times).astype(np.int64)
    firsts = low + width * np.arange(len(counts))
    tips = [
        f"{first:,} to {first + width - 1:,} cycles: {count:,} samples"
        for first, count in zip(firsts, counts, strict=True)
    ]
    bars = Bars("", firsts + (width - 1) / 2, counts, tone=board.tone, width=width, tips=tips)
    limits = [(f"worst, {high:,}", high, board.tone), *_step_limits(board)]
    return Chart(
        "A step's cycles",
        Axis(f"cycles ({board.info.source})", whole=True),
        Axis("samples", whole=True),
        [bars, *(Guide(name, x=at, tone=tone) for name, at, tone in limits)],
        height=120,
    )


def course(board: BoardView) -> Chart:
    cycles = board.rows["cycles"]
    stepped = cycles > 0
    x, least = _spans(cycles.min(axis=1, where=stepped, initial=cycles.max()), np.minimum)
    _, most = _spans(cycles.max(axis=1), np.maximum)
    _, steps = _spans(stepped.sum(axis=1), np.add)
    most[steps == 0] = steps[steps == 0] = np.nan  # only a calibration
    mean = _spans(cycles.sum(axis=1, dtype=np.int64), np.add)[1] / steps
    marks: list[Mark] = [
        Band("least to most", x, least, most, tone=board.tone),
        Line("mean", x, mean, tone=board.tone),
    ]
    return Chart(
        "A step over the run",
        _windows(board),
        Axis(f"cycles ({board.info.source})", whole=True),
        [*marks, *(Guide(name, y=at, tone=tone) for name, at, tone in _step_limits(board))],
        height=120,
    )


def headroom(board: BoardView) -> Chart:
    """For a paced run: all of a sample's work, which is what the board holds to the deadline."""
    x, work = _spans(board.rows["worst_work_cycles"], np.maximum)
    share = 100 * board.metrics["work_cycles_max"].value / board.period_cycles
    name, period, tone = _deadline(board)
    marks: list[Mark] = [
        Band("", x, np.zeros(len(x)), work, tone=board.tone),
        Line(f"worst sample, up to {share:,.1f} % of the period", x, work, tone=board.tone),
        Guide(name, y=period, tone=tone),
    ]
    dropped = [e.window for e in board.events_of(EventKind.MISS) if e.window is not None]
    missed = (board.rows["misses"] > 0) | np.isin(board.rows["window"], dropped)
    late = np.flatnonzero(_spans(missed, np.add)[1])[::2]
    if len(late):
        marks.append(Dots("missed", (x[late] + x[late + 1]) / 2, work[late], tone="fail"))
    return Chart(
        "Step, link and classifier against the deadline",
        _windows(board),
        Axis(f"cycles ({board.info.source})", whole=True),
        marks,
        note=board.metrics["deadline_misses"].note,
        height=120,
    )


def jitter(board: BoardView) -> Chart | None:
    """None where no window was paced, or every sample left on time, as on a virtual clock."""
    errors, times = gap_errors(board)
    reach = float(abs(errors).max(initial=0))
    if reach < 1e-3:
        return None
    counts, edges = np.histogram(errors, BINS + 1, (-reach, reach), weights=times)
    width = float(edges[1] - edges[0])
    marks: list[Mark] = [Bars("", edges[:-1] + width / 2, counts, tone=board.tone, width=width)]
    budget = board.metrics["host_jitter_p99_ms"].budget
    if budget and budget.max is not None:
        name = f"budget for 99 % of samples, ±{budget.max:g} ms"
        marks += [Guide(name, x=sign * budget.max) for sign in (-1, 1)]
    return Chart(
        "Host jitter",
        Axis(f"time between two samples, less the period, ms ({board.info.source})"),
        Axis("samples, log scale", low=0.5, log=True, tight=True),
        marks,
        note="The host's lateness. The board judges its deadline by its own timer.",
    )


def _spans(values: NDArray[Any], join: np.ufunc) -> tuple[Ints, Floats]:
    """The two ends of each span of windows, and at both its values joined into one."""
    ends = np.unique(np.linspace(0, len(values), SPANS + 1).astype(int))
    return ends.repeat(2)[1:-1], join.reduceat(values.astype(float), ends[:-1]).repeat(2)


def _windows(board: BoardView) -> Axis:
    return Axis("windows streamed", 0, board.data.windows, whole=True, tight=True)


def _deadline(board: BoardView) -> Limit:
    name = f"deadline, {board.period_cycles:,.0f} ({1e3 / board.data.rate_hz:.4g} ms)"
    return name, board.period_cycles, "fail"


def _step_limits(board: BoardView) -> list[Limit]:
    """A deadline far above every step is left to `headroom`: here it would flatten the chart."""
    bound = board.info.step_cycles_bound
    limits: list[Limit] = [(f"static bound, {bound:,}", bound, "ink")] if bound else []
    near = 2 * board.metrics["step_cycles_max"].value > board.period_cycles
    return limits + [_deadline(board)] * (near and board.run.pace == "realtime")
