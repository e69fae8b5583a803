"""The power trace, with its phases marked."""

from collections.abc import Sequence

import numpy as np

from hil.meters.trial import Trial
from hil.results.report.axis import Axis
from hil.results.report.board_view import BoardView
from hil.results.report.chart import Chart
from hil.results.report.marks import Guide, Line, Mark, Span, Tone

PHASE_TONES: dict[str, Tone] = {"idle": "faint", "stream": 3, "active": 1, "standalone": 2}
LOG_BEYOND = 20  # the ratio of highest to lowest that a linear axis can still show


def trace(board: BoardView, trials: Sequence[Trial]) -> Chart:
    marks: list[Mark] = [
        Span(t.phase, t.started_s, t.started_s + t.seconds, tone=PHASE_TONES[t.phase])
        for t in trials
    ]
    levels = []
    for index, meter in enumerate(board.info.meters):
        seconds, milliwatts = [], []
        for trial in trials:
            reading = trial.readings[index]
            # A point is drawn over the time that it averages; NaN lifts the pen after the trial.
            middles = np.add(reading.trace_seconds, trial.started_s - meter.reading_seconds / 2)
            half = reading.seconds / max(len(middles), 1) / 2
            joins = (middles[:-1] + middles[1:]) / 2
            seconds += [*middles[:1] - half, *joins.repeat(2), *middles[-1:] + half, np.nan]
            amps = np.maximum(reading.trace_amps, meter.floor_amps).repeat(2)
            milliwatts += [*(amps * reading.volts * 1e3), np.nan]
        marks.append(Line(meter.identity, seconds, milliwatts, tone=board.tone, dashed=index > 0))
        levels += milliwatts
        readings = [trial.readings[index] for trial in trials]
        if any(amps < meter.floor_amps for each in readings for amps in each.trace_amps):
            floor = meter.floor_amps * readings[0].volts * 1e3
            marks.append(
                Guide(f"meter's floor, {floor:.2g} mW (lower readings lie on it)", y=floor)
            )
    known = [float(level) for level in levels if level > 0]
    log = max(known, default=0) > LOG_BEYOND * min(known, default=0)
    meter = board.info.meters[0]
    return Chart(
        "Power trace",
        Axis("seconds", low=0, tight=True),
        Axis(f"mW ({meter.source})" + ", log scale" * log, low=None if log else 0, log=log),
        marks,
        note="Each point is a mean, so single wake-ups do not show here.",
    )


def wakeups(board: BoardView, trials: Sequence[Trial]) -> list[Chart]:
    """One chart for each phase in which a fast meter saw the chip wake."""
    charts: dict[str, Chart] = {}
    for trial in trials:
        for meter, reading in zip(board.info.meters, trial.readings, strict=True):
            if reading.wakeups and trial.phase not in charts:
                milliseconds = np.repeat(reading.wakeups.seconds, 2)[1:-1] * 1e3
                microamps = np.maximum(reading.wakeups.amps, meter.floor_amps).repeat(2) * 1e6
                log = bool(microamps.max() > LOG_BEYOND * microamps.min())
                title = f"µA ({meter.source})" + ", log scale" * log
                charts[trial.phase] = Chart(
                    f"Single wake-ups, {trial.phase} phase",
                    Axis("ms", low=0, tight=True),
                    Axis(title, low=None if log else 0, log=log),
                    [Line(meter.identity, milliseconds, microamps, tone=board.tone)],
                    note="Capacitors on the rail round the edges, but do not change the charge.",
                )
    return list(charts.values())
