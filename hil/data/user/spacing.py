"""From rows as they were logged to unbroken runs of evenly spaced samples."""

from dataclasses import dataclass

import numpy as np

from hil.arrays import Ints
from hil.data.dataset import UNSCORED, Segments, holding
from hil.data.faults import RowError
from hil.data.matching import is_near
from hil.data.user.bursts import spread_bursts
from hil.data.user.gathering import Gathered
from hil.data.user.sidecar import Sidecar
from hil.data.user.timing import Timing

_NONE = np.empty(0, np.int64)


@dataclass(frozen=True)
class Spaced:
    segments: Segments  # none spans a break
    rate_hz: float
    breaks: Ints  # the first sample of each unbroken run
    takes: Ints  # of each take that can be held out whole
    files: Ints  # of each file
    rows: Ints  # the row that each segment was read from
    gaps: int  # how many were found without being declared


def space(found: Gathered, sidecar: Sidecar, model_hz: float | None, notes: list[str]) -> Spaced:
    as_stamped = sidecar.split_at_gaps or found.window or not found.timed
    if not as_stamped and (spread := spread_bursts(found.steps.arrays()[0])):
        notes.append(f"Rows whose time stamps came in bursts, taken as evenly spaced: {spread:,}.")
    timing = Timing(found.steps, found.segments.firsts)
    own_hz = found.rate_hz or timing.measured_rate()
    rate = model_hz or own_hz
    blanks = _blanks_that_split(found, timing, sidecar, notes)
    marked = np.union1d(found.takes, blanks)
    gaps = timing.uneven if sidecar.split_at_gaps or found.window else timing.gaps(rate)
    # Marks that only repeat what the labels or a declared gap say leave the parts as they were.
    known = np.union1d(found.segments.firsts, gaps if sidecar.split_at_gaps else _NONE)
    telling = len(np.setdiff1d(marked, known)) or sidecar.take_column or sidecar.blank_lines
    takes = np.union1d(found.files, marked if telling else _NONE)
    timing.cut(blanks)
    inner = timing.inside(gaps)
    _report_gaps(inner, timing, found, notes)
    timing.cut(gaps)
    breaks = np.unique(np.concatenate([np.flatnonzero(np.isnan(timing.steps)), blanks, gaps]))
    steady = np.isnan(timing.period) or timing.is_steady(own_hz)
    if as_they_are := steady and (found.window or np.isnan(own_hz) or is_near(own_hz, rate)):
        breaks = np.union1d(breaks, timing.uneven)
    elif found.window:
        raise ValueError(f"ready-cut windows are not resampled, and these are not at {own_hz:g} Hz")
    segments = found.segments.broken_at(breaks)
    unasked = 0 if sidecar.split_at_gaps else len(inner)
    spaced = Spaced(segments, own_hz, breaks, takes, found.files, segments.firsts, unasked)
    return spaced if as_they_are else _resampled(spaced, timing, rate, notes)


def _blanks_that_split(found: Gathered, timing: Timing, sidecar: Sidecar, notes: list[str]) -> Ints:
    """A blank line ends a take, unless the time runs on across it."""
    blanks = found.blanks
    if sidecar.blank_lines:
        return blanks if sidecar.blank_lines == "split" else _NONE
    unknown = blanks[np.isnan(timing.steps[blanks])]
    split = np.union1d(np.intersect1d(blanks, timing.uneven), unknown) if found.timed else blanks
    if len(split):
        notes.append(f'Blank lines that end a take: {len(split):,} (blank_lines = "ignore" joins).')
    if joined := len(blanks) - len(split):
        notes.append(
            f'Blank lines with no gap in time: {joined:,} (blank_lines = "split" cuts there).'
        )
    return split


def _report_gaps(gaps: Ints, timing: Timing, found: Gathered, notes: list[str]) -> None:
    if len(gaps) and found.window:
        raise RowError(
            gaps[0],
            f"a gap in time inside a ready-cut window: it moves by {timing.steps[gaps[0]]:.6g} s "
            f"where {timing.period:.6g} s is usual",
        )
    timing.refuse_runs(gaps)
    if len(gaps):
        notes.append(f"Gaps in time, which no window spans: {len(gaps):,}.")


def _resampled(spaced: Spaced, timing: Timing, rate: float, notes: list[str]) -> Spaced:
    """Runs that already keep to the rate stay as they are."""
    from hil.data.user.resampling import Resampler  # SciPy is slow to import

    old, resampler = spaced.segments, Resampler(rate)
    edges = np.append(spaced.breaks, len(old.samples))
    scored = np.logical_or.reduceat(old.labels != UNSCORED, holding(old.firsts, spaced.breaks))
    pieces, origins = [], []
    for first, end, used in zip(edges[:-1], edges[1:], scored, strict=True):
        counts, rows = old.samples[first:end], np.arange(end - first)
        if used and not timing.is_steady(rate, first, end):
            seconds = np.append(0, np.cumsum(timing.steps[first + 1 : end], dtype=np.float64))
            try:
                counts, rows = resampler.resample(counts, seconds)
            except ValueError as error:
                raise RowError(first, str(error)) from error
        pieces.append(counts)
        origins.append(first + rows)
    notes += resampler.notes()
    origin = np.concatenate(origins)
    firsts = np.searchsorted(origin, old.firsts)
    lengths = np.diff(firsts, append=len(origin))
    kept = lengths > 0
    segments = Segments(np.concatenate(pieces), lengths[kept], old.labels[kept], old.subjects[kept])
    breaks, takes, files = (
        np.searchsorted(origin, rows) for rows in (spaced.breaks, spaced.takes, spaced.files)
    )
    return Spaced(segments, rate, breaks, takes, files, old.firsts[kept], spaced.gaps)
