"""Samples that a data set holds twice, and that could so be both trained on and tested."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hil.arrays import Bools, Int16s, Ints
from hil.data.dataset import UNSCORED, Segments, Windows, holding, ramps
from hil.data.faults import RowError
from hil.data.user.gathering import Gathered

Hashes = NDArray[np.uint64]
_SHARED_BY_WINDOWS = 8  # samples that two must have in common to count as overlapping
_SHARED_BY_TAKES = 32  # of which a quarter must change, since a still sensor looks alike anywhere
_CHUNK = 1 << 16  # rows that are hashed at once
_MIX = np.uint64(0x9E3779B97F4A7C15)


def without_copies(
    read: Gathered, folders: Sequence[int] | None, place: Callable[[int], str], notes: list[str]
) -> Segments:
    """With the rows that repeat another take unscored. `folders` has the part of each file.

    Of two, the one in the earlier part is kept whole; else the shorter, else the first.
    """
    segments, takes = read.segments, np.unique(np.r_[read.files, read.takes, read.blanks])
    takes = takes[takes < len(segments.samples)]
    parts = np.array(folders or [0] * len(read.files))[holding(read.files, takes)]
    lengths = np.diff(takes, append=len(segments.samples))
    order = np.lexsort((lengths, parts))
    found = [*_copies(segments.samples, takes[order], lengths[order])] if len(takes) > 1 else []
    if not found:
        return segments
    originals, copies, counts, whole = map(np.array, zip(*found, strict=True))
    differ = np.subtract(*segments.labels[holding(segments.firsts, np.array([originals, copies]))])
    for at in np.flatnonzero(whole & (differ != 0))[:1]:
        raise RowError(
            copies[at],
            f"this take has the same samples as the one at {place(originals[at])}, "
            "but another class; remove the one whose class is wrong",
        )
    rows = np.unique(ramps(copies, counts))
    notes.append(
        f"Rows left out because they repeat another take: {len(rows):,}; "
        f"for example, {place(copies[0])} repeats {place(originals[0])}."
    )
    segments = segments.broken_at(np.append(copies, copies + counts))
    repeated = np.isin(segments.firsts, rows)
    return replace(segments, labels=np.where(repeated, UNSCORED, segments.labels))


def _copies(samples: Int16s, firsts: Ints, lengths: Ints) -> Iterator[tuple[int, int, int, bool]]:
    """A row of one take, the rows to leave out of a later one, and whether both are identical."""
    gone = set[int]()
    for holders in _holders(samples, firsts, _beginnings(samples, firsts, lengths)):
        holders = [it for it in holders if it[0] not in gone]
        for later in holders[1:]:
            pair, rows = np.transpose([holders[0], later])
            rows -= (rows - firsts[pair]).min()
            count = (firsts[pair] + lengths[pair] - rows).min()
            if not np.array_equal(samples[rows[0] :][:count], samples[rows[1] :][:count]):
                continue
            # Takes of one length are meant as windows, so a part of one would be of no use.
            if (length := lengths[later[0]]) == lengths[pair[0]]:
                gone.add(later[0])
                yield rows[0], firsts[later[0]], length, count == length
            else:
                holders[0] = later
                yield rows[0], rows[1], count, False


def _beginnings(samples: Int16s, firsts: Ints, lengths: Ints) -> Hashes:
    """Where each take begins to move. Two overlap only if the beginning of one is in the other."""
    span = _SHARED_BY_TAKES
    changes = np.flatnonzero((samples[1:] != samples[:-1]).any(axis=1))
    changes = np.append(changes, np.full(span, len(samples)))
    at = np.searchsorted(changes, firsts)
    telling = (changes[at] + span <= firsts + lengths) & (
        changes[at + span // 4] < changes[at] + span
    )
    return np.unique(_hashes(samples[changes[at][telling, None] + np.arange(span)], span))


def _holders(samples: Int16s, firsts: Ints, wanted: Hashes) -> list[list[tuple[int, int]]]:
    """For each hash, the takes that hold it, in their order, and its first row in each."""
    span, by_row, found = _SHARED_BY_TAKES, np.argsort(firsts), dict[int, dict[int, int]]()
    for at in range(0, len(samples) - span + 1, _CHUNK):
        (hashes,) = _hashes(samples[None, at : at + _CHUNK + span - 1], span)
        rows = np.flatnonzero(_is_among(hashes, wanted))
        takes = by_row[np.searchsorted(firsts, at + rows, "right", by_row) - 1]
        for key, take, row in zip(hashes[rows].tolist(), takes.tolist(), at + rows, strict=True):
            found.setdefault(key, {}).setdefault(take, int(row))
    return sorted(sorted(rows.items()) for rows in found.values())


def without_overlap(parts: Sequence[Windows], notes: list[str]) -> list[Windows]:
    """Drop each ready-cut window that overlaps one of an earlier part, in whatever order they came.

    Two windows of one length overlap only if the beginning or the end of one lies in the other.
    Padding and a still sensor look alike anywhere, so the ends are the outermost that move.
    """
    ends, kept = np.empty(0, np.uint64), []
    for part in parts:
        overlaps, own_ends = list[bool](), []
        length = min(_SHARED_BY_WINDOWS, part.length)
        for batch in part.batches():
            hashes = _hashes(batch.samples, length)
            overlaps += np.asarray(_is_among(hashes, ends).any(axis=1)).tolist()
            own_ends.append(hashes[_is_an_end(batch.samples, length)])
        kept.append(part.take(np.flatnonzero(np.logical_not(overlaps))))
        ends = np.sort(np.concatenate([ends, *own_ends]))
    if dropped := sum(map(len, parts)) - sum(map(len, kept)):
        notes.append(f"Windows left out because they overlap another part: {dropped:,}.")
    return kept


def _is_an_end(samples: Int16s, length: int) -> Bools:
    changes = (samples[:, 1:] != samples[:, :-1]).any(axis=2)
    moving = np.lib.stride_tricks.sliding_window_view(changes, length - 1, axis=1).any(axis=2)
    rank = moving.cumsum(axis=1)
    return np.asarray(moving & ((rank == 1) | (rank == rank[:, -1:])))


def _is_among(hashes: Hashes, wanted: Hashes) -> Bools:
    """`wanted` is sorted."""
    if not len(wanted):
        return np.zeros(hashes.shape, bool)
    return np.asarray(wanted.take(np.searchsorted(wanted, hashes), mode="clip") == hashes)


def _hashes(samples: Int16s, length: int) -> Hashes:
    """Of each stretch of this length, in (window, sample, channel) counts."""
    rows = np.zeros(samples.shape[:2], np.uint64)
    for channel in samples.view(np.uint16).transpose(2, 0, 1):
        rows = (rows + channel) * _MIX
        rows ^= rows >> np.uint64(32)
    hashes = np.zeros((len(rows), samples.shape[1] - length + 1), np.uint64)
    for offset in range(length):
        hashes *= _MIX
        hashes += rows[:, offset : offset + hashes.shape[1]]
    return hashes
