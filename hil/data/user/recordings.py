"""The whole recordings in each part of a user's data."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from hil.arrays import Ints
from hil.data.dataset import UNSCORED, Recording, Segments, holding


def recordings_of(
    segments: Segments, parts: Ints, breaks: Ints, files: Ints, names: Sequence[str], part: int
) -> list[Recording]:
    """`parts` has each segment's, or −1 for one with no window; `breaks` and `files` have rows."""
    firsts = segments.firsts
    runs, owners = holding(breaks, firsts), holding(files, firsts)
    parts = _filled(_filled(parts, runs)[::-1], runs[::-1])[::-1]
    edges = np.flatnonzero(
        np.diff(runs, prepend=-1, append=-1) | np.diff(parts, prepend=0, append=0)
    )
    spans = [
        (first, end, names[owners[first]])
        for first, end in pairwise(edges)
        if parts[first] >= 0 and (segments.labels[first:end] != UNSCORED).any()
    ]
    in_all, so_far = Counter(name for *_, name in spans), Counter[str]()
    recordings = []
    for first, end, name in spans:
        so_far[name] += 1
        if parts[first] == part:
            labels = np.repeat(segments.labels[first:end], segments.lengths[first:end])
            samples = segments.samples[firsts[first] :][: len(labels)]
            numbered = f"{name} #{so_far[name]}" if in_all[name] > 1 else name
            recordings.append(Recording(numbered, int(segments.subjects[first]), samples, labels))
    return recordings


def _filled(parts: Ints, runs: Ints) -> Ints:
    """A segment without a part goes with the last one before it in its run that has one."""
    source = np.maximum.accumulate(np.where(parts >= 0, np.arange(len(parts)), 0))
    return np.where(runs[source] == runs, parts[source], parts)
