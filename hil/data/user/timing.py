"""The time between rows: its usual length, its gaps, and whether it is steady enough as it is."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from hil.arrays import Bools, Float32s, Floats, Ints
from hil.data.dataset import holding
from hil.data.faults import RowError
from hil.data.matching import RATE_TOLERANCE, is_near
from hil.data.user.sidecar import SKIP_HINT

JITTER = 0.5  # of a period: beyond it, a sample is nearer to another's slot than to its own
LONGEST_BRIDGE = 4.5  # periods: up to three samples in a row may have been dropped
_SPAN = 256  # steps; enough to average the jitter out of a rate
_SHORT_SPAN = 16  # enough to tell one rate from another
_CHUNK = 1 << 16  # rows that are worked on at once
_LONGEST_STEP = 1e30  # so that it fits in 32 bits
UNTIMED = "if the rows are evenly spaced, list the time under ignore_columns and give rate_hz"


class Steps:
    """The seconds from the row before to each row; NaN where a take or a subject begins.

    Only the steps inside a stretch of one scored label tell the rate, and must keep to it.
    """

    def __init__(self) -> None:
        self._seconds, self._inside, self._last = bytearray(), bytearray(), math.nan

    def add(self, seconds: Floats, begins: Bools, inside: Bools) -> None:
        for row in np.flatnonzero(~np.isfinite(seconds))[:1]:
            raise RowError(row, f"the time is {seconds[row]}; {SKIP_HINT}")
        steps = np.diff(seconds, prepend=self._last).clip(-_LONGEST_STEP, _LONGEST_STEP)
        self._seconds += np.where(begins, np.nan, steps).astype(np.float32).data
        self._inside += inside.data
        self._last = seconds[-1]

    def arrays(self) -> tuple[Float32s, Bools]:
        return np.frombuffer(self._seconds, np.float32), np.frombuffer(self._inside, bool)


class Timing:
    def __init__(self, steps: Steps, stretches: Ints) -> None:
        """`stretches` has the first row of each. One may come from another device than the rest."""
        self.steps, self._inside = steps.arrays()
        self._stretches = stretches
        self.period = self._usual_period()
        self._periods = np.full(len(stretches), self.period)
        lengths = np.diff(stretches, append=len(self.steps))
        for at in np.flatnonzero(lengths > _SHORT_SPAN):
            own = np.sort(self.steps[stretches[at] + 1 :][: min(lengths[at] - 1, _CHUNK)])
            if (median := own[len(own) // 2]) > 0 and abs(median / self.period - 1) > JITTER / 2:
                self._periods[at] = median

    @cached_property
    def uneven(self) -> Ints:
        """The rows whose step is far from the usual one."""
        return self._rows(_is_uneven)

    def gaps(self, rate: float) -> Ints:
        """The rows whose step goes back, or is too long to bridge when resampling to this rate."""
        return self._rows(
            lambda steps, usual: (steps < 0) | (steps > LONGEST_BRIDGE * usual.clip(1 / rate))
        )

    def inside(self, rows: Ints) -> Ints:
        return rows[self._inside[rows]]

    def measured_rate(self) -> float:
        count, total = 0, 0.0
        for own in self._chunks():
            even = own[~_is_uneven(own, self.period)]
            count, total = count + len(even), total + even.sum()
        return float(f"{count / total if count else 1 / self.period:.3g}")

    def is_steady(self, rate: float, first: int = 0, end: int | None = None) -> bool:
        """Whether these rows keep to the rate, apart from steps that have been cut."""
        count, total, rates = 0, 0.0, []
        for own in self._chunks(first, end):
            if _is_uneven(own, self.period if end is None else 1 / rate).any():
                return False
            count, total = count + len(own), total + own.sum()
            if len(own) > _SPAN:
                elapsed = np.cumsum(own)
                spans = elapsed[_SPAN:] - elapsed[:-_SPAN]
                rates += [_SPAN / spans.max(), _SPAN / spans.min()]
        if rates and max(rates) / min(rates) > (1 + RATE_TOLERANCE) / (1 - RATE_TOLERANCE):
            return False
        return not count or is_near(float(f"{count / total:.3g}"), rate)

    def cut(self, rows: Ints) -> None:
        """A new stretch begins at each of these rows, so their steps no longer count."""
        self._inside[rows] = False

    def refuse_runs(self, gaps: Ints) -> None:
        """Cut at every row, a stretch at a far other rate would be left out without a word."""
        for at in np.flatnonzero(gaps[_SPAN:] - gaps[:-_SPAN] < 1.25 * _SPAN)[:1]:
            raise RowError(
                gaps[at],
                f"for {_SPAN} rows or more from here the rate is not {1 / self.period:.3g} Hz; "
                "put them in a file of their own, or under ignore_labels in the sidecar",
            )

    def _usual_period(self) -> float:
        chunks = np.array([(np.median(own), len(own)) for own in self._chunks() if len(own)])
        if not len(chunks):
            return math.nan
        period = float(np.quantile(chunks[:, 0], 0.5, weights=chunks[:, 1], method="inverted_cdf"))
        if period <= 0:
            raise RowError(
                int(np.argmax(self._inside & (self.steps <= 0))),
                f"time does not advance; sort the rows by time, or {UNTIMED} in the sidecar",
            )
        return period

    def _chunks(self, first: int = 0, end: int | None = None) -> Iterator[Floats]:
        steps, inside = self.steps[first:end], self._inside[first:end]
        for at in range(0, len(steps), _CHUNK):
            yield steps[at : at + _CHUNK][inside[at : at + _CHUNK]].astype(np.float64)

    def _rows(self, holds: Callable[[Floats, Floats], Bools]) -> Ints:
        """Those for which a test of the step and its stretch's period holds."""
        found = []
        for at in range(0, len(self.steps), _CHUNK):
            steps = self.steps[at : at + _CHUNK].astype(np.float64)
            owners = holding(self._stretches, at + np.arange(len(steps)))
            found.append(at + np.flatnonzero(holds(steps, self._periods[owners])))
        return np.concatenate(found)


def _is_uneven(steps: Floats, period: float | Floats) -> Bools:
    return abs(steps - period) > JITTER * period * 1.001
