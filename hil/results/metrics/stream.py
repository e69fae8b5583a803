"""Figures from the streamed windows: correctness, cycles and the rig's pacing."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hil.arrays import Floats, Ints
from hil.model.scores import macro_f1, warmup_samples
from hil.results.record.facts import RETRIES, BoardInfo, Event, EventKind, RunInfo
from hil.results.record.rows import Rows

GAP_STEP_MS = 1e-4  # to which the host's errors are rounded, so that they can be tallied
TALLIED_AT_ONCE = 1 << 17


def board_classes(rows: Rows) -> Ints:
    """At the end of each window."""
    if "classes" in (rows.dtype.names or ()):
        return np.asarray(rows["classes"][:, -1])
    return np.asarray(rows["outputs"].argmax(axis=1))


def mismatched_windows(rows: Rows, events: Sequence[Event]) -> set[int]:
    """Windows that differed from the reference in any attempt, kept or not."""
    wrong = (rows["checksums"] != rows["expected_checksums"]).any(axis=1)
    wrong |= (rows["outputs"] != rows["expected_outputs"]).any(axis=1)
    noted = {e.window for e in events if e.kind is EventKind.MISMATCH and e.window is not None}
    return noted | set(rows["window"][wrong].tolist())


def warmups(rows: Rows) -> Ints:
    parts = np.array_split(rows["expected_classes"], len(rows) // 1_000 + 1)
    return np.concatenate([warmup_samples(part) for part in parts])


def step_cycles(rows: Rows) -> tuple[Ints, Ints]:
    """Each number of cycles that a step took, and how often. A zero in a row is no step."""
    return _tally(rows["cycles"], lambda cycles: cycles[cycles > 0])


def sample_cycles(run: RunInfo, rows: Rows) -> float:
    """All that the engine took, per sample."""
    fields = {"cycles", "result_cycles", "other_cycles"}.intersection(rows.dtype.names or ())
    total = sum(int(rows[field].sum(dtype=np.int64)) for field in fields)
    return total / run.data.samples_in(len(rows))


def gap_errors(run: RunInfo, rows: Rows) -> tuple[Floats, Ints]:
    """By how many ms the time between two paced samples was over the period, and how often."""

    def errors(gaps: NDArray[Any]) -> Ints:
        seconds = gaps[~np.isnan(gaps)].astype(np.float64) - 1 / run.data.rate_hz
        return np.asarray(np.rint(seconds * 1e3 / GAP_STEP_MS), np.int64)

    steps, times = _tally(rows["send_gaps"], errors)
    return steps.astype(np.float64) * GAP_STEP_MS, times


def _tally(field: NDArray[Any], pick: Callable[[NDArray[Any]], Ints]) -> tuple[Ints, Ints]:
    """Like np.unique with counts, but in parts, since that would copy all of a long run."""
    values = counts = np.empty(0, np.int64)
    for part in np.array_split(field, field.size // TALLIED_AT_ONCE + 1):
        found, times = np.unique(pick(part), return_counts=True)
        values, places = np.unique(np.append(values, found), return_inverse=True)
        counts = np.bincount(places, np.append(counts, times)).astype(np.int64)
    return values, counts


def counts(run: RunInfo, rows: Rows, events: Sequence[Event]) -> dict[str, float]:
    """What can be counted even when no window came through."""
    kinds = Counter(event.kind for event in events)
    return {
        "windows": len(rows),
        "samples": run.data.samples_in(len(rows)),
        "board_resets": kinds[EventKind.RESET],
        "board_hangs": kinds[EventKind.HANG],
        "retries": sum(kinds[kind] for kind in RETRIES),
        "link_errors": int(rows["bad_frames"].sum()) + sum(event.bad_frames for event in events),
    }


def correctness(
    run: RunInfo, board: BoardInfo, rows: Rows, events: Sequence[Event]
) -> dict[str, float]:
    values: dict[str, float] = {}
    wrong = mismatched_windows(rows, events)
    if board.has_reference:
        values["bit_exact_windows"] = len(np.setdiff1d(rows["window"], list(wrong)))
    classes = board_classes(rows)
    if rows["float_class"].max() >= 0:
        agreeing = int((classes == rows["float_class"]).sum())
        values["float_agreement_windows"] = agreeing
        values["float_disagreement_windows"] = len(rows) - agreeing
    if run.data.recordings:
        return values
    if board.classifies:
        values["macro_f1"] = macro_f1(rows["label"], classes, len(run.data.classes))
    # The board classifies once per window. The reference speaks for it in between, but only
    # where every state of theirs was the same.
    if board.has_step_classes and not wrong:
        warmup = warmups(rows)
        values["warmup_median_samples"] = float(np.median(warmup))
        values["warmup_p95_samples"] = float(np.percentile(warmup, 95))
    return values


def timing(run: RunInfo, rows: Rows) -> dict[str, float]:
    values: dict[str, float] = {}
    cycles, times = step_cycles(rows)
    if len(cycles):
        values["step_cycles_mean"] = int(cycles @ times) / int(times.sum())
        values["step_cycles_max"] = int(cycles[-1])
    if "other_cycles" in (rows.dtype.names or ()):  # format 1 did not time the reset
        values["sample_cycles_mean"] = sample_cycles(run, rows)
    if worst := int(rows["result_cycles"].max()):
        values["result_cycles_max"] = worst
    errors, times = gap_errors(run, rows)
    if len(errors):
        lateness = float(np.average(errors, weights=times)) * run.data.rate_hz / 1e3
        jitter = np.percentile(abs(errors), 99, weights=times, method="inverted_cdf")
        values["achieved_rate_percent"] = round(100 / (1 + lateness), 3)
        values["host_jitter_p99_ms"] = round(float(jitter), 3)
        values["reply_delay_max_ms"] = round(1e3 * float(np.nanmax(rows["slowest_reply"])), 3)
    return values
