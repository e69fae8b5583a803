"""How many samples missed their deadline, and the one worst case, over all attempts."""

from collections import Counter

import numpy as np

from hil.figures import Figure
from hil.results.metrics.observed import Observed
from hil.results.record.facts import EventKind
from hil.results.record.rows import Rows


def deadline_figures(seen: Observed) -> dict[str, Figure]:
    rows, source, dropped = seen.rows, seen.info.source, seen.events_of(EventKind.MISS)
    by_window = Counter(dict(zip(rows["window"].tolist(), rows["misses"].tolist(), strict=True)))
    for event in dropped:
        if event.window is not None:  # the attempts at a window repeat its samples
            by_window[event.window] = max(by_window[event.window], event.count)
    elsewhere = sum(event.count for event in dropped if event.window is None)
    worst = max([0, *rows["worst_work_cycles"].tolist(), *(e.work_cycles for e in seen.events)])

    bound, note = None, ""
    if any(not event.work_cycles for event in dropped) and lost_samples(rows):
        # Format 1 sent a window again without a deadline.
        bound, note = "lower", "samples were lost, and the rest of such a window is not judged"
    elif by_window.total() or elsewhere:
        samples = max(seen.data.samples_in(len(rows)), by_window.total())
        counts = [f"{by_window.total():,} of {samples:,} steps"]
        counts += [f"{elsewhere:,} in the power trials"] * bool(elsewhere)
        note = f"{' and '.join(counts)} {_lateness(seen, worst)}"
        if seen.times_resets and _has_late_reset(seen):
            note += "; hil_model_reset overran, which counts against the step after it"
    misses = Figure(by_window.total() + elsewhere, "samples", source, bound=bound, note=note)
    work = {"work_cycles_max": Figure(worst, "cycles", source)} if worst else {}
    return {"deadline_misses": misses} | work


def lost_samples(rows: Rows) -> bool:
    """In a real-time run: some window had to be sent again at the engine's own pace."""
    return bool(np.isnan(rows["slowest_reply"]).any())


def _has_late_reset(seen: Observed) -> bool:
    of_resets = seen.rows["other_cycles"][seen.rows["cycles"][:, 0] > 0]  # so with no calibration
    return bool(of_resets.max(initial=0) > seen.period_cycles)


def _lateness(seen: Observed, worst_cycles: int) -> str:
    info, clock, period_ms = seen.info, seen.info.measured_clock, 1e3 / seen.data.rate_hz
    # As for the deadline, the nominal clock stands unless the measurement rules it out.
    is_off = clock and abs(clock.value - info.clock_hz / 1e6) > (clock.uncertainty or 0)
    clock_khz = clock.value * 1e3 if clock and is_off else info.clock_hz / 1e3
    over_ms = worst_cycles / clock_khz - period_ms
    if over_ms <= 0:
        return "lost bytes of later samples, as happens while interrupts are off"
    by = f"{over_ms:,.1f}" if over_ms >= 1 else f"{over_ms:.2g}"
    return f"overran the period of {period_ms:.4g} ms, by up to {by} ms"
