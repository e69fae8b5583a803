"""Which rows train, validate and test, so that no sample is in two of the parts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hil.arrays import Bools, Int16s, Ints
from hil.data.dataset import Segments, Windows
from hil.data.matching import positions
from hil.data.recordings.naming import IGNORED
from hil.data.recordings.sidecar import Sidecar

TRAIN, VALIDATION, TEST = range(3)
_NO_PART = -1
HELD_OUT = 0.2  # the share of the test part, and of the validation part
_STRETCH = 8  # samples that two windows must have in common to count as overlapping


def cut_parts(
    segments: Segments,
    subjects: Sequence[str],
    sidecar: Sidecar,
    window: int,
    stride: int | None,
) -> list[Windows]:
    """The train, validation and test windows. With no stride, each segment is a ready-cut one."""
    usable = is_usable(segments, window)
    of_subject, by_time = _assign_subjects(segments.subjects[usable], subjects, sidecar)
    parts = np.where(usable, of_subject[segments.subjects - 1], _NO_PART)
    borders = _borders(segments, parts == TRAIN, len(by_time))
    if stride:
        broken = segments.broken_at(borders.ravel())
        segments, parts = broken, parts[segments.holding(broken.firsts)]
    # A ready-cut window stays whole, and goes where its middle lies.
    middles, shared_out = segments.firsts + segments.lengths // 2, np.flatnonzero(parts == TRAIN)
    for turn, part in reversed(list(enumerate(by_time))):  # a later border overrides an earlier
        late = middles[shared_out] >= borders[segments.labels[shared_out], turn]
        parts[shared_out[late]] = part
    windows = [
        segments.cut(window, stride or window, np.flatnonzero(parts == part))
        for part in (TRAIN, VALIDATION, TEST)
    ]
    return _without_overlap(windows) if by_time and not stride else windows


def is_usable(segments: Segments, window: int) -> Bools:
    """Segments too short for a window must not count towards the shares of the parts."""
    return np.asarray((segments.labels != IGNORED) & (segments.lengths >= window))


def _assign_subjects(
    usable: Ints, subjects: Sequence[str], sidecar: Sidecar
) -> tuple[Ints, list[int]]:
    """Each subject's part, and the parts for which no subject is left. `usable` counts from 1."""
    if sidecar.test_only:
        return np.full(len(subjects), TEST), []
    of_subject = np.full(len(subjects), TRAIN)
    named = {TEST: sidecar.test_subjects, VALIDATION: sidecar.validation_subjects}
    for part, names in named.items():
        chosen = positions("subject", names, subjects, "the file")
        if (of_subject[chosen] != TRAIN).any():
            raise ValueError("the sidecar has a subject both for validation and for the test")
        of_subject[chosen] = part
    present = np.bincount(usable - 1, minlength=len(of_subject)) > 0
    by_time = []
    for part in (part for part, names in named.items() if not names):
        # The last ones, so that subjects who are added later never put a trained one in the test.
        free = np.flatnonzero(present & (of_subject == TRAIN))
        count = min(max(1, round(HELD_OUT * present.sum())), len(free) - 1)
        if count > 0:
            of_subject[free[-count:]] = part
        else:
            by_time.append(part)
    return of_subject, by_time


def _borders(segments: Segments, shared_out: Bools, turns: int) -> Ints:
    """By label: the row where the last share of its rows begins, then the share before it."""
    borders = np.zeros((segments.labels.max() + 1, turns), np.int64)
    ends = segments.firsts + segments.lengths
    for label in np.unique(segments.labels[shared_out]):
        own = np.flatnonzero(shared_out & (segments.labels == label))
        so_far = np.cumsum(segments.lengths[own])
        ranks = so_far[-1] - round(HELD_OUT * so_far[-1]) * np.arange(1, turns + 1)
        holders = np.searchsorted(so_far, ranks)
        borders[label] = ends[own[holders]] - (so_far[holders] - ranks)
    return borders


def _without_overlap(parts: list[Windows]) -> list[Windows]:
    """Drop each ready-cut window that overlaps one of an earlier part, in whatever order they came.

    Two windows of one length overlap only if the beginning or the end of one lies in the other.
    Padding and a still sensor look alike anywhere, so the ends are the outermost that move.
    """
    ends, kept = np.empty(0, np.uint64), []
    for part in parts:
        overlaps, own_ends = [np.empty(0, bool)], []
        for batch in part.batches():
            stretches = _stretch_hashes(batch.samples)
            overlaps.append(_holds_any(stretches, ends))
            own_ends.append(stretches[_is_an_end(batch.samples)])
        kept.append(part.take(np.flatnonzero(~np.concatenate(overlaps))))
        ends = np.sort(np.concatenate([ends, *own_ends]))
    return kept


def _holds_any(stretches: NDArray[np.uint64], ends: NDArray[np.uint64]) -> Bools:
    """For each window. `ends` is sorted."""
    if not len(ends):
        return np.zeros(len(stretches), bool)
    nearest = ends.take(np.searchsorted(ends, stretches), mode="clip")
    return np.asarray((nearest == stretches).any(axis=1))


def _is_an_end(samples: Int16s) -> Bools:
    moving = _moving_stretches(samples)
    rank = moving.cumsum(axis=1)
    return np.asarray(moving & ((rank == 1) | (rank == rank[:, -1:])))


def _moving_stretches(samples: Int16s) -> Bools:
    changes = (samples[:, 1:] != samples[:, :-1]).any(axis=2)
    steps = min(_STRETCH, samples.shape[1]) - 1
    return np.asarray(np.lib.stride_tricks.sliding_window_view(changes, steps, axis=1).any(axis=2))


def _stretch_hashes(samples: Int16s) -> NDArray[np.uint64]:
    length = min(_STRETCH, samples.shape[1])
    hashes = np.zeros((len(samples), samples.shape[1] - length + 1), np.uint64)
    for offset in range(length):
        for channel in samples.view(np.uint16).transpose(2, 0, 1):
            hashes *= np.uint64(0x9E3779B97F4A7C15)
            hashes += channel[:, offset : offset + hashes.shape[1]]
    return hashes
