"""Figures from the streamed windows: correctness, cycles and the rig's pacing."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hil.arrays import Floats, Ints
from hil.model.scores import macro_f1, warmup_samples
from hil.results.metrics.observed import Observed
from hil.results.record.facts import RETRIES, EventKind
from hil.results.record.rows import Rows

GAP_STEP_MS = 1e-4  # to which the host's errors are rounded, so that they can be tallied
TALLIED_AT_ONCE = 1 << 17


def warmups(rows: Rows) -> Ints:
    parts = np.array_split(rows["expected_classes"], len(rows) // 1_000 + 1)
    return np.concatenate([warmup_samples(part) for part in parts])


def step_cycles(rows: Rows) -> tuple[Ints, Ints]:
    """Each number of cycles that a step took, and how often. A zero in a row is no step."""
    return _tally(rows["cycles"], lambda cycles: cycles[cycles > 0])


def sample_cycles(seen: Observed) -> float:
    """All that the engine took, per sample."""
    fields = ["cycles", "result_cycles", *["other_cycles"] * seen.times_resets]
    total = sum(int(seen.rows[field].sum(dtype=np.int64)) for field in fields)
    return total / seen.data.samples_in(seen.windows)


def gap_errors(seen: Observed) -> tuple[Floats, Ints]:
    """By how many ms the time between two paced samples was over the period, and how often."""

    def errors(gaps: NDArray[Any]) -> Ints:
        seconds = gaps[~np.isnan(gaps)].astype(np.float64) - 1 / seen.data.rate_hz
        return np.asarray(np.rint(seconds * 1e3 / GAP_STEP_MS), np.int64)

    steps, times = _tally(seen.rows["send_gaps"], errors)
    return steps.astype(np.float64) * GAP_STEP_MS, times


def _tally(field: NDArray[Any], pick: Callable[[NDArray[Any]], Ints]) -> tuple[Ints, Ints]:
    """Like np.unique with counts, but in parts, since that would copy all of a long run."""
    values = counts = np.empty(0, np.int64)
    for part in np.array_split(field, field.size // TALLIED_AT_ONCE + 1):
        found, times = np.unique(pick(part), return_counts=True)
        values, places = np.unique(np.append(values, found), return_inverse=True)
        counts = np.bincount(places, np.append(counts, times)).astype(np.int64)
    return values, counts


def counts(seen: Observed) -> dict[str, float]:
    """What can be counted even when no window came through."""
    trials = *seen.trials, *(seen.standalone.trials if seen.standalone else ())
    return {
        "windows": seen.windows,
        "samples": seen.data.samples_in(seen.windows),
        "board_resets": len(seen.events_of(EventKind.RESET)),
        "board_hangs": len(seen.events_of(EventKind.HANG)),
        "retries": len(seen.events_of(*RETRIES)) + sum(trial.retries for trial in trials),
        "link_errors": int(seen.rows["bad_frames"].sum()) + sum(e.bad_frames for e in seen.events),
    }


def correctness(seen: Observed) -> dict[str, float]:
    rows, values = seen.rows, dict[str, float]()
    if seen.info.has_reference:
        values["bit_exact_windows"] = len(np.setdiff1d(rows["window"], list(seen.mismatched)))
    if rows["float_class"].max() >= 0:
        agreeing = int((seen.classes == rows["float_class"]).sum())
        values["float_agreement_windows"] = agreeing
        values["float_disagreement_windows"] = len(rows) - agreeing
    if seen.data.recordings:
        return values
    if seen.info.classifies:
        values["macro_f1"] = macro_f1(rows["label"], seen.classes, len(seen.data.classes))
    # The board classifies once per window. The reference speaks for it in between, but only
    # where every state of theirs was the same.
    if seen.info.has_step_classes and not seen.mismatched:
        warmup = warmups(rows)
        values["warmup_median_samples"] = float(np.median(warmup))
        values["warmup_p95_samples"] = float(np.percentile(warmup, 95))
    return values


def timing(seen: Observed) -> dict[str, float]:
    rows, values = seen.rows, dict[str, float]()
    cycles, times = step_cycles(rows)
    if len(cycles):
        values["step_cycles_mean"] = int(cycles @ times) / int(times.sum())
        values["step_cycles_max"] = int(cycles[-1])
    if seen.times_resets:
        values["sample_cycles_mean"] = sample_cycles(seen)
    if worst := int(rows["result_cycles"].max()):
        values["result_cycles_max"] = worst
    errors, times = gap_errors(seen)
    if len(errors):
        lateness = float(np.average(errors, weights=times)) * seen.data.rate_hz / 1e3
        jitter = np.percentile(abs(errors), 99, weights=times, method="inverted_cdf")
        values["achieved_rate_percent"] = round(100 / (1 + lateness), 3)
        values["host_jitter_p99_ms"] = round(float(jitter), 3)
        values["reply_delay_max_ms"] = round(1e3 * float(np.nanmax(rows["slowest_reply"])), 3)
    return values
