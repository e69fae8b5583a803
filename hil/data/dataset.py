"""Labelled windows and recordings, and what their numbers mean."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from hil.arrays import Floats, Int16s, Ints
from hil.errors import InputError
from hil.files import StrictModel

BATCH = 256  # windows that are worked on at once
UNSCORED = -1  # the label of a sample that is streamed but belongs to no class


class Channel(StrictModel):
    name: str
    unit: str
    counts_per_unit: PositiveFloat


class Signal(StrictModel):
    """What a stream of int16 counts stands for. A model and its data must agree on it."""

    channels: tuple[Channel, ...]
    rate_hz: PositiveFloat
    window: PositiveInt  # samples

    @property
    def counts_per_unit(self) -> Floats:
        return np.array([channel.counts_per_unit for channel in self.channels])


@dataclass(frozen=True)
class Recording:
    """One subject's samples in time order, with no break, as a worn device would get them."""

    name: str  # unique in its data set
    subject: int
    samples: Int16s = field(repr=False)  # (sample, channel)
    labels: Ints = field(repr=False)  # for each sample, its class or UNSCORED

    def __len__(self) -> int:
        return len(self.labels)


def digest_recordings(recordings: Sequence[Recording]) -> str:
    digest = hashlib.sha256()
    for recording in recordings:
        digest.update(len(recording).to_bytes(8, "little"))
        digest.update(np.ascontiguousarray(recording.samples, "<i2").data)
        digest.update(np.ascontiguousarray(recording.labels, "<i2").data)
    return digest.hexdigest()


@dataclass(frozen=True)
class Segments:
    """Unbroken stretches of one class and one subject, in which a window may start anywhere."""

    samples: Int16s  # (sample, channel), the segments end to end
    lengths: Ints
    labels: Ints
    subjects: Ints

    @classmethod
    def join(cls, parts: Sequence["Segments"]) -> "Segments":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    @property
    def firsts(self) -> Ints:
        return np.cumsum(self.lengths) - self.lengths

    def take(self, rows: Ints) -> "Segments":
        lengths = self.lengths[rows]
        picked = ramps(self.firsts[rows], lengths)
        return Segments(self.samples[picked], lengths, self.labels[rows], self.subjects[rows])

    def broken_at(self, rows: Ints) -> "Segments":
        """With a new segment beginning at each of these rows."""
        firsts = np.union1d(self.firsts, rows[rows < len(self.samples)])
        lengths, old = np.diff(firsts, append=len(self.samples)), holding(self.firsts, firsts)
        return Segments(self.samples, lengths, self.labels[old], self.subjects[old])

    def starts(self, window: int, stride: int, among: Ints | None = None) -> tuple[Ints, Ints]:
        """The first row of every window that fits, and the segment that it lies in."""
        among = np.arange(len(self.lengths)) if among is None else among
        counts = np.maximum((self.lengths[among] - window) // stride + 1, 0)
        return ramps(self.firsts[among], counts, stride), np.repeat(among, counts)

    def cut(self, window: int, stride: int, among: Ints) -> "Windows":
        """The windows of the segments that are listed."""
        starts, owners = self.starts(window, stride, among)
        labels, subjects = self.labels[owners], self.subjects[owners]
        return Windows(self.samples, starts, window, labels, subjects, cut_from=(self, among))


def holding(firsts: Ints, rows: Ints) -> Ints:
    """The stretch that each row lies in, given the first row of every stretch."""
    return np.searchsorted(firsts, rows, "right") - 1


def ramps(firsts: Ints, counts: Ints, step: int = 1) -> Ints:
    """Each first value and the next ones, `step` apart, up to its count; all end to end."""
    before = np.cumsum(counts) - counts
    return np.asarray(np.repeat(firsts - before * step, counts) + np.arange(counts.sum()) * step)


@dataclass(frozen=True)
class Windows:
    """Windows overlap, so their samples are copied out only when they are asked for."""

    rows: Int16s = field(repr=False)  # (row, channel); other parts' windows may lie in them too
    starts: Ints
    length: int
    labels: Ints
    subjects: Ints
    # All the segments, and the numbers of those that were cut.
    cut_from: tuple[Segments, Ints] | None = field(default=None, repr=False)
    # A partial of a module's function, so that a data set can be sent to another process.
    read_recordings: Callable[[], Sequence[Recording]] | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def recordings(self) -> tuple[Recording, ...]:
        """The whole recordings of this part of a data set, read when they are first asked for."""
        if self.read_recordings is None:
            raise InputError(
                "this data consists of ready-cut windows, so it has no whole recordings; "
                "use its windows, or save the samples as rows in time order"
            )
        return tuple(self.read_recordings())

    @cached_property
    def samples(self) -> Int16s:
        """(window, sample, channel). `batches` goes through a large set in flat memory."""
        if not len(self):
            return np.empty((0, self.length, self.rows.shape[1]), np.int16)
        every = np.lib.stride_tricks.sliding_window_view(self.rows, self.length, axis=0)
        return every.swapaxes(1, 2)[self.starts]

    @property
    def segments(self) -> Segments:
        """What these windows were cut from; those picked by `take` stand for themselves."""
        if self.cut_from:
            segments, among = self.cut_from
            return segments.take(among)
        rows = self.samples.reshape(-1, self.rows.shape[1])
        return Segments(rows, np.full(len(self), self.length), self.labels, self.subjects)

    def take(self, which: Ints | slice) -> "Windows":
        starts, labels, subjects = self.starts[which], self.labels[which], self.subjects[which]
        return Windows(self.rows, starts, self.length, labels, subjects)

    def one(self, number: int) -> Int16s:
        """The (sample, channel) counts of one window."""
        start = self.starts[number]
        return self.rows[start : start + self.length].copy()

    def batches(self) -> Iterator["Windows"]:
        return (self.take(slice(at, at + BATCH)) for at in range(0, len(self), BATCH))

    def digest(self) -> str:
        digest = hashlib.sha256()
        for batch in self.batches():
            digest.update(np.ascontiguousarray(batch.samples, "<i2").data)
        return digest.hexdigest()


@dataclass(frozen=True)
class Dataset:
    name: str
    kind: Literal["hapt", "generated", "user"]
    signal: Signal
    classes: tuple[str, ...]
    train: Windows
    validation: Windows
    test: Windows  # streamed to the boards; steers no choice
    subject_names: tuple[str, ...] = ()  # of subjects 1, 2 and so on, where the data names them
    notes: tuple[str, ...] = ()  # how it was read: what was resampled, converted or left out

    def subject_name(self, subject: int) -> str:
        return self.subject_names[subject - 1] if self.subject_names else str(subject)

    @property
    def parts(self) -> dict[str, Windows]:
        return {"train": self.train, "validation": self.validation, "test": self.test}
