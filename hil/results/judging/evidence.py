"""Where each check first went wrong, in words."""

import numpy as np

from hil.results.metrics.observed import Observed
from hil.results.record.facts import RETRIES, EventKind


def evidence(seen: Observed, check: str) -> str:
    """Empty where the figure says it all."""
    match check:
        case "bit_exact":
            return _first_mismatch(seen)
        case "float_agreement":
            return _first_disagreement(seen)
        case "cycles":
            return _slowest_step(seen)
        case "deadlines":
            return _first_miss(seen)
        case "stability":
            return _first_event(seen, EventKind.RESET, EventKind.HANG)
        case "rig":
            return (first := _first_event(seen, *RETRIES)) and f"retried {first}"
    return ""


def _first_mismatch(seen: Observed) -> str:
    mismatches = seen.events_of(EventKind.MISMATCH)
    if not mismatches:
        return ""
    first = mismatches[0]
    text = f"{_first_in(seen, first.window, first.sample)}: {first.detail}"
    for event in mismatches:
        if event.expected_state and (event.window, event.sample) == (first.window, first.sample):
            words = np.flatnonzero(np.not_equal(event.expected_state, event.actual_state))
            return (
                f"{text}\nexpected state {list(event.expected_state)}"
                f"\nactual state   {list(event.actual_state)}"
                f"\nwords that differ: {words.tolist()}"
            )
    return text


def _first_disagreement(seen: Observed) -> str:
    rows, data, actual = seen.rows, seen.data, seen.classes
    if "float_agreement_windows" not in seen.metrics:
        return ""
    for at in np.flatnonzero(actual != rows["float_class"])[:1]:
        row = rows[at]
        place = data.place(int(row["window"]), data.window - 1 if data.recordings else None)
        margin = f", by a margin of {row['float_margin']:.3g}" if row["float_margin"] >= 0 else ""
        return (
            f"first in {place}: expected {data.class_name(row['float_class'])} (FP32{margin}), "
            f"actual {data.class_name(actual[at])}"
        )
    return ""


def _slowest_step(seen: Observed) -> str:
    cycles = seen.rows["cycles"]
    if not cycles.any():
        return ""
    row = cycles.max(axis=1).argmax()
    sample = int(cycles[row].argmax())
    return f"the worst step is in {seen.data.place(int(seen.rows['window'][row]), sample)}"


def _first_miss(seen: Observed) -> str:
    """The figure's note has the count and the worst case."""
    misses = [(event.window, event.sample) for event in seen.events_of(EventKind.MISS)]
    late = seen.rows[np.flatnonzero(seen.rows["misses"])[:1]]
    misses += [(int(row["window"]), int(row["missed"].argmax())) for row in late]
    if not misses:
        return ""
    return _first_in(seen, *min(misses, key=lambda at: (at[0] is None, at[0] or 0, at[1] or 0)))


def _first_event(seen: Observed, *kinds: EventKind) -> str:
    found = seen.events_of(*kinds)
    return next((f"{_first_in(seen, it.window, it.sample)}: {it.detail}" for it in found), "")


def _first_in(seen: Observed, window: int | None, sample: int | None) -> str:
    return f"first {'' if window is None else 'in '}{seen.data.place(window, sample)}"
