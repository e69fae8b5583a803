"""Holding data against what a model expects."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from hil.arrays import Array, Floats, Int16s, Ints
from hil.data.dataset import UNSCORED, Channel, Dataset, Recording, Signal, Windows
from hil.data.faults import RowError
from hil.errors import InputError

RATE_TOLERANCE = 0.02  # a sensor's own clock is seldom closer to its nominal rate


def is_near(rate: float, wanted: float) -> bool:
    return abs(rate / wanted - 1) <= RATE_TOLERANCE


@lru_cache(4096)
def plain(name: str) -> str:
    """A name without what files differ in: case, spacing, m/s² or m/s^2, 01 or 1.0."""
    name = "_".join(unicodedata.normalize("NFKC", name).casefold().replace("^", "").split())
    whole = re.fullmatch(r"(-?\d{1,18})([.,]0+)?", name)
    return str(int(whole[1])) if whole else name


def in_order(name: str) -> list[str | int]:
    """A sort key that puts s2 before s10, and −1 before 0."""
    if re.fullmatch(r"-?\d{1,18}", name):
        return ["", int(name)]
    parts = re.split(r"(\d{1,18})", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def positions(what: str, names: Sequence[str], among: Sequence[str], holder: str) -> list[int]:
    """Where each name stands among the others."""
    known = [plain(name) for name in among]
    if missing := [name for name in names if plain(name) not in known]:
        raise ValueError(
            f"{holder} has no {what} {', '.join(map(repr, missing[:8]))}; "
            f"it has {', '.join(map(repr, among[:20]))}"
        )
    return [known.index(plain(name)) for name in names]


def to_counts(values: Array, channels: Sequence[Channel]) -> Int16s:
    """Values in each channel's unit as int16 counts. None may clip."""
    exact = np.rint(values * np.array([channel.counts_per_unit for channel in channels]))
    clipped = (exact < -32768) | (exact > 32767)
    if clipped.any():
        row, column = np.argwhere(clipped)[0].tolist()
        channel = channels[column]
        raise RowError(
            row,
            f"{channel.name} = {values[row, column]:g} {channel.unit} would clip: 16 bits at "
            f"{channel.counts_per_unit:g} counts per {channel.unit} reach "
            f"±{32767 / channel.counts_per_unit:.4g} {channel.unit}",
        )
    return np.ascontiguousarray(exact, np.int16)


def match(data: Dataset, signal: Signal, classes: Sequence[str]) -> Dataset:
    """The data in a model's channel order, counts and class numbers; nothing is rounded."""
    if (data.signal, data.classes) == (signal, tuple(classes)):
        return data
    try:
        columns = _columns(data.signal, signal)
        numbers = np.append(positions("class", data.classes, classes, "the model"), UNSCORED)
        change = _Change(columns, data.signal.counts_per_unit[columns], signal, numbers)
        parts: dict[str, Any] = {name: change.windows(part) for name, part in data.parts.items()}
    except ValueError as error:
        raise InputError(f"{data.name} does not fit the model: {error}") from error
    return replace(data, signal=signal, classes=tuple(classes), **parts)


def _columns(signal: Signal, wanted: Signal) -> list[int]:
    """Where each of the model's channels stands in the data, whose signal must fit the model's."""
    own, names = ([channel.name for channel in it.channels] for it in (signal, wanted))
    positions("channel", own, names, "the model")
    columns = positions("channel", names, own, "the data")
    for column, theirs in zip(columns, wanted.channels, strict=True):
        ours = signal.channels[column]
        if plain(ours.unit) != plain(theirs.unit):
            raise ValueError(
                f"{theirs.name} is in {ours.unit!r}, but the model takes {theirs.unit!r}"
            )
        if theirs.counts_per_unit % ours.counts_per_unit:
            raise ValueError(
                f"{ours.name} has {ours.counts_per_unit:g} counts per {ours.unit}, which do not "
                f"scale exactly to the model's {theirs.counts_per_unit:g}"
            )
    if not is_near(signal.rate_hz, wanted.rate_hz):
        raise ValueError(f"it is sampled at {signal.rate_hz:g} Hz, the model at {wanted.rate_hz:g}")
    if signal.window != wanted.window:
        raise ValueError(f"its windows have {signal.window} samples, the model's {wanted.window}")
    return columns


@dataclass(frozen=True)
class _Change:
    """From the data's channels and classes to a model's."""

    columns: list[int]
    scales: Floats  # the data's counts per unit, in the model's order
    wanted: Signal
    numbers: Ints  # by the data's label; the last is where UNSCORED points

    def windows(self, part: Windows) -> Windows:
        read = partial(self._recordings, part.read_recordings) if part.read_recordings else None
        rows, labels = self._counts(part.rows), self.numbers[part.labels]
        return Windows(rows, part.starts, part.length, labels, part.subjects, read_recordings=read)

    def _recordings(self, read: Callable[[], Sequence[Recording]]) -> list[Recording]:
        try:
            return [
                replace(it, samples=self._counts(it.samples), labels=self.numbers[it.labels])
                for it in read()
            ]
        except ValueError as error:
            raise InputError(f"the recordings do not fit the model: {error}") from error

    def _counts(self, rows: Int16s) -> Int16s:
        if self.columns != sorted(self.columns):
            rows = rows.take(self.columns, axis=1)
        if np.array_equal(self.scales, self.wanted.counts_per_unit):
            return rows
        return to_counts(rows / self.scales, self.wanted.channels)
