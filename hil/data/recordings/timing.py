"""A recording's sample rate, and the places where its time does not run on."""

import math
from collections.abc import Iterator

import numpy as np

from hil.arrays import Bools, Float32s, Floats, Ints
from hil.data.faults import RowError
from hil.data.matching import RATE_TOLERANCE, plain
from hil.data.recordings.recording import Recording
from hil.data.recordings.sidecar import Sidecar

PER_SECOND = {"s": 1, "sec": 1, "seconds": 1, "ms": 1e3, "us": 1e6, "μs": 1e6, "ns": 1e9}
JITTER = 0.5  # of a period: beyond it, a sample is nearer to another's slot than to its own
_SPAN = 256  # steps; enough to average the jitter out of a rate
_RESAMPLE = "resample the recordings to one rate"
_LONGEST_STEP = 1e30  # so that it fits in 32 bits


def ticks_per_second(times: Floats, unit: str) -> float:
    """Of a time column, given its first rows."""
    if not unit and len(times) > 1 and np.median(np.diff(times[:1000])) >= 1:
        raise ValueError("the time column has no unit; head it like 'time (ms)' or 'time (s)'")
    if plain(unit or "s") not in PER_SECOND:
        raise ValueError(
            f"time is in {unit!r}; expected s, ms, us or ns; if that column is a channel, "
            "list it among the channels in the sidecar"
        )
    return PER_SECOND[plain(unit or "s")]


class Steps:
    """The seconds from each row to the next, where both have one label and subject."""

    def __init__(self) -> None:
        self._blocks: list[Float32s] = []  # NaN for a row that begins something new
        self._last = math.nan

    def add(self, seconds: Floats, follows: Bools) -> None:
        for row in np.flatnonzero(~np.isfinite(seconds))[:1]:
            raise RowError(row, f"the time is {seconds[row]}")
        steps = np.diff(seconds, prepend=self._last).clip(-_LONGEST_STEP, _LONGEST_STEP)
        self._blocks.append(np.where(follows, steps, np.nan).astype(np.float32))
        self._last = seconds[-1]

    def __iter__(self) -> Iterator[tuple[Ints, Floats]]:
        """For each block that has steps: their rows in the file, and their seconds."""
        first = 0
        for block in self._blocks:
            rows = np.flatnonzero(~np.isnan(block))
            if len(rows):
                yield first + rows, block[rows].astype(np.float64)
            first += len(block)


def rate_and_gaps(recording: Recording, steps: Steps, sidecar: Sidecar) -> tuple[float, Ints]:
    """The rate, and the rows that come after a gap."""
    rates = {"the sidecar": sidecar.rate_hz, "rate_hz": recording.rate_hz}
    gaps = np.empty(0, np.int64)
    if period := _usual_period(steps):
        gaps = np.concatenate([rows[_is_gap(own, period)] for rows, own in steps])
        if len(gaps) and (recording.window or not sidecar.split_at_gaps):
            step = next(step for _, own in steps for step in own[_is_gap(own, period)])
            raise RowError(
                gaps[0],
                f"a gap in time: it moves by {step:.6g} s where {period:.6g} s is usual "
                f"({len(gaps):,} such in all); if the recording was paused or restarted there, "
                "set split_at_gaps = true in the sidecar",
            )
        _refuse_runs_of_gaps(gaps, period)
        rates["the time column"] = _steady_rate(steps, period)
    known = [(origin, rate) for origin, rate in rates.items() if rate is not None]
    if not known:
        raise ValueError("its sample rate is unknown; add the time, or rate_hz in the sidecar")
    first, rate = known[0]
    for origin, other in known:
        if not 0 < other < math.inf:
            raise ValueError(f"{origin} gives {other:g} Hz")
        if abs(other / rate - 1) > RATE_TOLERANCE:
            raise ValueError(f"{first} gives {rate:g} Hz, but {origin} gives {other:g} Hz")
    return rate, gaps


def _usual_period(steps: Steps) -> float | None:
    """The median of the blocks' medians."""
    blocks = np.array([(np.median(own), len(own)) for _, own in steps])
    if not len(blocks):
        return None
    period = float(np.quantile(blocks[:, 0], 0.5, weights=blocks[:, 1], method="inverted_cdf"))
    if period <= 0:
        raise RowError(
            next(row for rows, own in steps for row in rows[own <= 0]),
            "time does not advance; sort the rows by time, and save it with all its digits",
        )
    return period


def _refuse_runs_of_gaps(gaps: Ints, period: float) -> None:
    """Split at every row, a stretch at a far other rate would be left out without a word."""
    reach = gaps[_SPAN:] - gaps[:-_SPAN]
    # Not every row need be a gap: where the label changes, the time is not looked at.
    for at in np.flatnonzero(reach < 1.25 * _SPAN)[:1]:
        raise RowError(
            gaps[at],
            f"for {_SPAN} rows or more from here the rate is not {1 / period:.3g} Hz; "
            f"give them a label under ignore_labels in the sidecar, or {_RESAMPLE}",
        )


def _is_gap(seconds: Floats, period: float) -> Bools:
    return abs(seconds - period) > JITTER * period * 1.001


def _steady_rate(steps: Steps, period: float) -> float | None:
    """A file that joins the recordings of two devices has no gap, but has no single rate either."""
    count, total = 0, 0.0
    extremes: list[tuple[float, int]] = []  # each block's lowest and highest rate, and its row
    rows, seconds = np.empty(0, np.int64), np.empty(0)
    for more_rows, more in steps:
        regular = ~_is_gap(more, period)
        count, total = count + int(regular.sum()), total + float(more[regular].sum())
        rows = np.append(rows[-_SPAN:], more_rows[regular])
        seconds = np.append(seconds[-_SPAN:], more[regular])
        if len(seconds) > _SPAN:
            elapsed = np.cumsum(seconds)
            rates = _SPAN / (elapsed[_SPAN:] - elapsed[:-_SPAN])
            extremes += [
                (rates[at], rows[at + _SPAN // 2]) for at in (rates.argmin(), rates.argmax())
            ]
    if extremes:
        slow, fast = min(extremes), max(extremes)
        if fast[0] / slow[0] > (1 + RATE_TOLERANCE) / (1 - RATE_TOLERANCE):
            (other, _), (odd, row) = sorted((fast, slow), key=lambda it: abs(it[0] - count / total))
            raise RowError(
                row,
                f"the rate is {odd:.3g} Hz around here and {other:.3g} Hz elsewhere; " + _RESAMPLE,
            )
    return float(f"{count / total:.3g}") if count else None
