"""Figures of continuous use, from the class that the board gave at each sample of a recording."""

from math import isinf

import numpy as np

from hil.arrays import Ints
from hil.figures import Figure, Source
from hil.model.continuous_scores import ContinuousScores
from hil.model.scores import confusion
from hil.results.metrics.observed import Followed, Observed

REACTIONS = {"reaction_median_s": 50, "reaction_p90_s": 90}  # percentiles


def stretch_confusion(seen: Observed) -> Ints:
    """Of each stretch's commonest class, since its samples are not independent answers."""
    recordings, stretches, none = seen.recordings, seen.scores.stretches, len(seen.data.classes)
    answers = []
    for stretch in stretches:
        given = recordings[stretch.recording].classes[stretch.first :][: stretch.length]
        answers.append(np.bincount(np.where((given < 0) | (given > none), none, given)).argmax())
    labels = np.array([stretch.label for stretch in stretches], np.int64)
    return confusion(labels, np.array(answers, np.int64), none + 1)


def recording_figures(seen: Observed) -> dict[str, Figure]:
    data, rows, recordings, source = seen.data, seen.rows, seen.recordings, seen.info.source
    figures = {}
    if any(recording.calibrated for recording in data.recordings):
        refused = sum(recording.refused for recording in recordings)
        note = "those recordings were streamed without a calibration" * bool(refused)
        figures["calibrations_refused"] = Figure(refused, "recordings", source, note=note)
    if (timed := np.isfinite(rows["seconds"])).any():
        samples = np.concatenate([_window_lengths(each, data.window) for each in recordings])
        rate = samples[timed].sum() / rows["seconds"][timed].sum(dtype=np.float64)
        figures["recording_rate_percent"] = Figure(round(100 * rate / data.rate_hz, 1), "%", source)
    if seen.info.classifies and (scores := seen.scores).stretches:
        figures["continuous_f1"] = Figure(scores.f1, "", source)
        figures["false_changes_per_min"] = Figure(scores.false_changes_per_min, "/min", source)
        for name, percentile in REACTIONS.items():
            figures[name] = _reaction(scores, percentile, source)
    return figures


def _window_lengths(recording: Followed, window: int) -> Ints:
    return np.bincount(np.arange(len(recording.labels)) // window)


def _reaction(scores: ContinuousScores, percentile: float, source: Source) -> Figure:
    """A stretch that never settles counts as longer than any other."""
    if not isinf(seconds := scores.reaction_s(percentile)):
        return Figure(seconds, "s", source)
    never = sum(isinf(stretch.reaction_s) for stretch in scores.stretches)
    note = f"{never:,} of {len(scores.stretches):,} stretches were never right for a full second"
    longest = max(stretch.length for stretch in scores.stretches) / scores.rate_hz
    return Figure(longest, "s", source, bound="lower", note=note)
