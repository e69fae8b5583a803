"""A recording's values as int16 counts, and how many of those stand for one unit."""

import math

import numpy as np

from hil.arrays import Int16s
from hil.data.dataset import Channel, Reals, Signal
from hil.data.faults import RowError, counting_from
from hil.data.matching import check_channels, plain, to_counts
from hil.data.recordings.sidecar import Sidecar

FULL_SCALE = 32767
HEADROOM = 2  # for a later recording that swings further
COARSEST = 8  # counts between the 1st and 99th percentile; below it, rounding eats the signal


class Counts:
    """Values wait as they are only while a scale has to be chosen from all of them."""

    def __init__(self, units: dict[str, str], sidecar: Sidecar, wanted: Signal | None) -> None:
        self._units = units
        self._scales = {
            plain(name): channel.counts_per_unit
            for name, channel in sidecar.channels.items()
            if channel.counts_per_unit
        }
        self._order = list(range(len(units)))
        if wanted:
            self._order = check_channels(units, wanted)
            self._scales = {plain(it.name): it.counts_per_unit for it in wanted.channels}
        self._waiting: list[Reals] = []
        self._counts = bytearray()  # grows in place, where joining blocks would need twice the room

    def add(self, values: Reals) -> None:
        if not np.isfinite(values).all():
            row, column = np.argwhere(~np.isfinite(values))[0]
            fault = "NaN" if np.isnan(values[row, column]) else "infinite"
            raise RowError(row, f"{list(self._units)[column]} is {fault}")
        if self._scales.keys() == self._units.keys():
            self._convert(values)
        else:
            self._waiting.append(values)

    def finish(self) -> tuple[tuple[Channel, ...], Int16s]:
        """The channels, in the model's order if there is one, and (row, channel) counts."""
        for column, name in enumerate(self._units):
            if name not in self._scales:
                own = np.concatenate([values[:, column] for values in self._waiting])
                self._scales[name] = _choose_scale(name, own)
        first_row = 0
        while self._waiting:
            values = self._waiting.pop(0)
            with counting_from(first_row):
                self._convert(values)
            first_row += len(values)
        return self._channels(), np.frombuffer(self._counts, np.int16).reshape(-1, len(self._order))

    def _channels(self) -> tuple[Channel, ...]:
        names = [list(self._units)[column] for column in self._order]
        return tuple(
            Channel(name=name, unit=self._units[name], counts_per_unit=self._scales[name])
            for name in names
        )

    def _convert(self, values: Reals) -> None:
        self._counts += to_counts(values[:, self._order], self._channels()).data


def _choose_scale(name: str, values: Reals) -> float:
    """1 for a sensor's raw counts; otherwise the power of two that uses 16 bits best."""
    values = values.astype(np.float64, copy=False)
    row = int(abs(values).argmax())
    peak = abs(float(values[row]))
    if peak < 1e-30 or (values == np.rint(values).clip(-FULL_SCALE - 1, FULL_SCALE)).all():
        return 1.0
    scale = 2.0 ** math.floor(math.log2(FULL_SCALE / HEADROOM / peak))
    low, high = np.percentile(values[:: len(values) // 100_000 + 1], [1, 99])
    if 0 < (high - low) * scale < COARSEST:
        raise RowError(
            row,
            f"{name} = {values[row]:g}, but nearly all of it lies between {low:g} and {high:g}, "
            "and 16 bits cannot hold both; remove the outlier or the offset",
        )
    return scale
