"""What all accelerometer models share: registers, conversions, bookkeeping and faults."""

import math
from abc import abstractmethod
from array import array
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hil.arrays import Floats, Int16s, Ints
from hil.emulators.device import Device
from hil.emulators.sensors.fifo import Fifo
from hil.emulators.sensors.motion import AT_REST, SAMPLE_BYTES, Coding, Motion
from hil.errors import EmulatorLimitError


class SensorSettings(NamedTuple):
    """What the registers amount to."""

    rate_hz: float  # nominal; 0 while it does not convert
    coding: Coding
    amps: float
    mode: str
    buffered: bool  # samples go into the FIFO


class Sensor(Device):
    """A subclass gives the register map, and how a transfer moves through it."""

    usual_address: ClassVar[int]
    usual_identity: ClassVar[int]
    defaults: ClassVar[Mapping[int, int]]  # the registers that are not 0 after a reset
    unmodelled: ClassVar[Mapping[int, tuple[int, str]]]  # by register: bits, and what they turn on
    fifo_bytes: ClassVar[int]
    boot_seconds: ClassVar[float]  # from power-up until it answers

    def __init__(self, clock_error: float = 0.015, address: int | None = None) -> None:
        """`clock_error=0.015` converts 1.5 % faster than it is set to."""
        self.i2c_address = address or self.usual_address
        self.identity = self.usual_identity
        self.present = True  # if not, it neither answers nor draws, as if it were unplugged
        self.produced = 0
        self.lost = 0  # samples that an overflow took, or that went unread after the first read
        self.repeated = 0  # reads that gave the same sample again
        self.coulombs = 0.0
        self._speed = 1 + clock_error
        self._motion, self._playing = Motion([AT_REST], 1), False
        self._fifo = Fifo(self.fifo_bytes)
        self._now = 0.0
        self._next_conversion = math.inf
        self._frozen = False  # a read of the registers is under way, and they hold still for it
        self._stuck_clocks = 0.0
        self._registers = bytearray(128)
        self._setup = self._read_setup()
        # Of each sample that the firmware has read in full, in order.
        self._data, self._rows, self._times = bytearray(), array("q"), array("d")
        self._fresh = False  # the output registers hold a sample that has not been read
        self.reset()

    def play(self, g: ArrayLike, rate_hz: float = 50, *, loop: bool = False) -> None:
        """Feel these (sample, axis) accelerations from the next conversion on."""
        self._motion, self._playing = Motion(g, rate_hz, loop), True

    @property
    def delivered(self) -> Int16s:
        """The (sample, axis) counts that the firmware has read."""
        counts = np.frombuffer(bytes(self._data), self._setup.coding.dtype)
        return counts.astype(np.int16).reshape(-1, 3)

    @property
    def delivered_rows(self) -> Ints:
        """Their rows in the recording: -1 before `play`, and counting on past its end."""
        return np.array(self._rows, np.int64)

    @property
    def delivered_at(self) -> Floats:
        """When they were read; for a burst, when that ended."""
        return np.array(self._times)

    @property
    def waiting(self) -> int:
        return self._fifo.samples if self._setup.buffered else int(self._fresh)

    @property
    def rate_hz(self) -> float:
        return self._setup.rate_hz

    @property
    def true_rate_hz(self) -> float:
        return self._setup.rate_hz * self._speed

    @property
    def counts_per_g(self) -> float:
        return self._setup.coding.counts_per_g

    @property
    def amps(self) -> float:
        return self._setup.amps * self.present

    @property
    def mode(self) -> str:
        return self._setup.mode

    def reset(self) -> None:
        """Start afresh, as after a dip in its supply."""
        self._ready_at = self._now + self.boot_seconds
        self._restore_defaults()

    def overflow(self) -> None:
        """Convert more at once than the FIFO holds, as if the firmware had been held up."""
        if self._setup.rate_hz:
            self._convert(self.fifo_bytes // SAMPLE_BYTES + 1)

    def hold_sda(self, clocks: int | None = 5) -> None:
        """Hold SDA low until SCL has pulsed this often (None: for ever), as if cut off mid-byte."""
        self._stuck_clocks = math.inf if clocks is None else clocks
        self.holds_sda = self._stuck_clocks > 0

    def clock_pulse(self) -> None:
        self._stuck_clocks -= 1
        self.holds_sda = self._stuck_clocks > 0

    def advance(self, now: float) -> None:
        self.coulombs += self._setup.amps * self.present * (now - self._now)
        self._now = now
        if now >= self._next_conversion and not self._frozen:
            count = int((now - self._next_conversion) * self.true_rate_hz) + 1
            self._next_conversion += count / self.true_rate_hz
            self._convert(count)

    def end(self) -> None:
        self._frozen = False
        self.advance(self._now)

    def skip(self, count: int) -> None:
        self._deliver(*self._fifo.pop(count))

    def _answers(self) -> bool:
        return self.present and self._now >= self._ready_at

    def _after(self, conversions: int) -> float:
        """When so many more samples will have been made."""
        if self._frozen or not self._setup.rate_hz:
            return math.inf
        return self._next_conversion + (conversions - 1) / (self._setup.rate_hz * self._speed)

    def _convert(self, count: int) -> None:
        rows, data = self._motion.convert(count, self._setup.rate_hz, self._setup.coding)
        rows = rows if self._playing else [-1] * count
        self.produced += count
        self._latest = rows[-1], data[-SAMPLE_BYTES:]
        if self._setup.buffered:
            self._buffer(rows, data)
        else:
            self._discard(count - 1 + self._fresh)
        self._converted(count)
        self._fresh = True

    def _buffer(self, rows: list[int], data: bytes) -> None:
        self.lost += self._fifo.push(rows, data)

    def _discard(self, count: int) -> None:
        """Firmware may well drop samples while it sets the sensor up."""
        self.lost += count if self._rows else 0

    def _deliver_latest(self) -> None:
        row, data = self._latest
        self.repeated += not self._fresh
        self._fresh = False
        self._deliver([row], data)

    def _deliver(self, rows: list[int], data: bytes | bytearray) -> None:
        self._data += data
        self._rows.extend(rows)
        self._times.extend([self._now] * len(rows))

    def _restore_defaults(self) -> None:
        self._registers[:] = (self.defaults.get(address, 0) for address in range(128))
        self._latest = -1, bytes(SAMPLE_BYTES)
        self._discard(self.waiting)
        self._fifo.clear()
        self._fresh = False
        self._apply()

    def _store(self, address: int, value: int) -> None:
        bits, what = self.unmodelled.get(address, (0, ""))
        if value & bits:
            raise EmulatorLimitError(
                f"the {self.name}'s model lacks {what} ({value:#04x} in register {address:#04x}). "
                "The image is not at fault: run it on a real board"
            )
        self._registers[address] = value
        self._apply()

    def _apply(self) -> None:
        before, self._setup = self._setup, self._read_setup()
        if self._setup.rate_hz != before.rate_hz:
            rate = self.true_rate_hz
            self._next_conversion = self._now + 1 / rate if rate else math.inf
        if before.buffered:
            self._fresh &= self._setup.buffered

    @abstractmethod
    def _read_setup(self) -> SensorSettings: ...

    @abstractmethod
    def _converted(self, count: int) -> None:
        """Raise the flags that so many new samples raise."""
