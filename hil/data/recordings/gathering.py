"""One pass over a recording's blocks, which leaves its counts and its unbroken stretches."""

from dataclasses import dataclass

import numpy as np

from hil.data.dataset import Channel, Segments, Signal
from hil.data.faults import counting_from
from hil.data.recordings.naming import IGNORED, Numbering
from hil.data.recordings.recording import Names, Recording
from hil.data.recordings.scaling import Counts
from hil.data.recordings.sidecar import Sidecar
from hil.data.recordings.timing import Steps, rate_and_gaps

MAX_CLASSES = 255


@dataclass(frozen=True)
class Gathered:
    segments: Segments  # every row, also those of ignored labels; subjects count from 1
    classes: tuple[str, ...]
    subjects: tuple[str, ...]
    channels: tuple[Channel, ...]
    rate_hz: float


def gather(recording: Recording, sidecar: Sidecar, wanted: Signal | None) -> Gathered:
    labels = Numbering("label", sidecar.classes, sidecar.ignore_labels)
    subjects = Numbering("subject")
    counts, steps = Counts(recording.units, sidecar, wanted), Steps()
    stretches = []  # the first row, label and subject of each
    rows, last_label, last_subject = 0, IGNORED, IGNORED
    for block in recording.blocks:
        with counting_from(rows):
            label = labels.codes(block.labels)
            subject = subjects.codes(block.subjects or Names(["all"], np.zeros_like(label)))
            begins = np.diff(label, prepend=last_label) != 0
            begins |= np.diff(subject, prepend=last_subject) != 0
            if recording.window:
                begins[:: recording.window] = True
            used = label != IGNORED
            if block.seconds is not None:
                steps.add(block.seconds, used & ~begins)
            counts.add(block.values if used.all() else np.where(used[:, None], block.values, 0))
        stretches.append([rows + np.flatnonzero(begins), label[begins], subject[begins]])
        rows, last_label, last_subject = rows + len(label), label[-1], subject[-1]
    firsts, label_codes, subject_codes = np.hstack(stretches)
    classes, of_label = labels.finish(label_codes)
    if not 1 <= len(classes) <= MAX_CLASSES:
        raise ValueError(f"{len(classes):,} classes; 1 to {MAX_CLASSES} can be read")
    people, of_subject = subjects.finish(subject_codes)
    rate, gaps = rate_and_gaps(recording, steps, sidecar)
    channels, samples = counts.finish()
    segments = Segments(samples, np.diff(firsts, append=rows), of_label, of_subject + 1)
    return Gathered(segments.broken_at(gaps), classes, people, channels, rate)
