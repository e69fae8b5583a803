"""The values of all files as int16 counts of one set of channels."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from hil.arrays import Array, Bools, Floats, Int16s
from hil.data.dataset import Channel, Signal
from hil.data.faults import RowError, counting_from
from hil.data.matching import plain, to_counts
from hil.data.user.sidecar import SKIP_HINT, Sidecar, to_add
from hil.data.user.units import counterpart, factor

FULL_SCALE = 32767
HEADROOM = 2  # for a later recording that swings further
COARSEST = 8  # counts between the 1st and 99th percentile; below it, rounding eats the signal


class Counts:
    """Values wait as they are only while a scale has to be chosen from all of them."""

    def __init__(self, sidecar: Sidecar, wanted: Signal | None, notes: list[str]) -> None:
        self._sidecar, self._wanted, self._notes = sidecar, wanted, notes
        self._units = {it.name: it.unit for it in wanted.channels} if wanted else {}
        given = {plain(name): it.counts_per_unit for name, it in sidecar.channels.items()}
        given = {it.name: it.counts_per_unit for it in wanted.channels} if wanted else given
        self._scales = {name: scale for name, scale in given.items() if scale}
        self._columns: list[int] = []
        self._factors: list[float] = []
        self._waiting: list[tuple[Array, Bools]] = []
        self._counts = bytearray()  # grows in place, where joining blocks would need twice the room

    def expect(self, units: Mapping[str, str]) -> None:
        """The channels of the values that will be added next."""
        self._units = self._units or {name: self._unit_for(name, it) for name, it in units.items()}
        if not self._wanted and units.keys() != self._units.keys():
            raise ValueError(
                f"its channels are {', '.join(units)}, but those of the files before it are "
                f"{', '.join(self._units)}; choose with files or channels in the sidecar"
            )
        sources = [self._source(name, units) for name in self._units]
        self._columns, self._factors = [list(units).index(source) for source in sources], []
        for (name, unit), source in zip(self._units.items(), sources, strict=True):
            if (ratio := factor(units[source], unit)) is None:
                other = "the model takes" if self._wanted else "the data set has it in"
                raise ValueError(f"{source} is in {units[source]!r}, but {other} {unit!r}")
            self._factors.append(ratio)
            if ratio != 1:
                self._notes.append(f"Converted {source} from {units[source]} to {unit}.")
            if source != plain(name):
                self._notes.append(f"The model's {name} is the column {source}.")
        if unused := [name for name in units if name not in sources]:
            self._notes.append(f"The model does not take {', '.join(unused)}.")

    def add(self, values: Array, scored: Bools) -> Bools:
        """Rows that are not scored may hold anything. Returns those of them with no number."""
        values = values[:, self._columns]
        if any(ratio != 1 for ratio in self._factors):
            values = values * np.array(self._factors)
        finite = np.isfinite(values)
        if void := not finite.all():
            for row, column in np.argwhere(~finite & scored[:, None])[:1]:
                fault = "NaN" if np.isnan(values[row, column]) else "infinite"
                raise RowError(row, f"{list(self._units)[column]} is {fault}; {SKIP_HINT}")
            values = np.where(finite, values, 0)
        if self._scales.keys() == self._units.keys():
            self._convert(values, scored)
        else:
            self._waiting.append((values, scored))
        return ~np.asarray(finite.all(axis=1)) if void else np.zeros(len(values), bool)

    def finish(self) -> tuple[tuple[Channel, ...], Int16s]:
        """The channels, in the model's order if there is one, and (row, channel) counts."""
        for column, name in enumerate(self._units):
            if name not in self._scales:
                own = (np.where(scored, values[:, column], 0) for values, scored in self._waiting)
                self._scales[name] = _choose_scale(name, np.concatenate([*own], dtype=np.float64))
        first_row = 0
        self._waiting.reverse()
        while self._waiting:
            values, scored = self._waiting.pop()
            with counting_from(first_row):
                self._convert(values, scored)
            first_row += len(values)
        return self._channels, np.frombuffer(self._counts, np.int16).reshape(-1, len(self._units))

    def _unit_for(self, name: str, unit: str) -> str:
        """The sidecar's unit for a channel, where it has one; else the first file's."""
        own = (it.unit for key, it in self._sidecar.channels.items() if plain(key) == name)
        shared = self._sidecar.unit
        return next(own, None) or (shared if shared and factor(unit, shared) else unit)

    def _source(self, name: str, units: Mapping[str, str]) -> str:
        if source := counterpart(name, self._units[name], units):
            return source
        pairs = zip(self._units, [*units, *["?"] * len(self._units)], strict=False)
        example = {
            ours: {"column": plain(ours) if plain(ours) in units else it} for ours, it in pairs
        }
        raise ValueError(
            f"the model takes {name!r}, but the channels here are {', '.join(units)}; "
            f"to say which is which, {to_add(channels=example)}"
        )

    @cached_property
    def _channels(self) -> tuple[Channel, ...]:
        return tuple(
            Channel(name=name, unit=unit, counts_per_unit=self._scales[name])
            for name, unit in self._units.items()
        )

    def _convert(self, values: Array, scored: Bools) -> None:
        if not scored.all():  # those rows saturate, as a sensor would
            reach = FULL_SCALE / np.array([channel.counts_per_unit for channel in self._channels])
            values = np.where(scored[:, None], values, values.clip(-reach, reach))
        self._counts += to_counts(values, self._channels).data


def _choose_scale(name: str, values: Floats) -> float:
    """1 for a sensor's raw counts; otherwise the power of two that uses 16 bits best."""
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
