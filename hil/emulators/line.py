"""The serial line between the host and an emulated chip, as both emulator cores see it."""

from array import array
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hil.arrays import Floats, Int16s, Ints

CAPACITY = 4096  # bytes each way between two returns to Python
FRAMING_ERROR = 0x100
FRAME_BITS = 10  # 8N1

# Times are in the core's own ticks.
LINE = np.dtype(
    [
        ("now", np.int64),
        ("cycles", np.int64),  # that the CPU has run
        ("stop", np.int64),  # set by the core when Python has something to attend to
        ("bit", np.int64),  # the length of a bit as the chip's UART is set; 0 while it is off
        ("delimiters", np.int64),  # stop when this counts down to 0
        ("more", np.int64),  # further input waits, so stop when this lot is used up
        ("in_next", np.int64),
        ("in_count", np.int64),
        ("out_count", np.int64),
        ("in_time", np.int64, CAPACITY),  # of the start bit
        ("out_time", np.int64, CAPACITY),  # of the end of the stop bit
        ("chip_hears", np.int16, 256),
        ("host_hears", np.int16, 256),
        ("in_data", np.uint8, CAPACITY),
        ("out_data", np.uint8, CAPACITY),
    ]
)


@dataclass
class UartOutput:
    """What the chip has sent, and when each byte's stop bit ended."""

    data: bytearray = field(default_factory=bytearray)
    times: "array[float]" = field(default_factory=lambda: array("d"))
    delimited_at: list[float] = field(default_factory=list)  # the times of the zero bytes


class UartLine:
    """The host's end. `status` is the core's LINE, as a ctypes structure."""

    def __init__(self, status: Any, baud: int, ticks_per_second: int) -> None:
        self.baud = baud  # it need not match the chip's
        self.free_at = 0.0  # when the last byte that was sent will have ended
        self._status = status
        self._arrays: Any = np.frombuffer(status, LINE)[0]  # the same memory, for NumPy
        self._ticks_per_second = ticks_per_second
        self._tuning = (0, 0)
        self._waiting: deque[tuple[NDArray[np.uint8], Ints]] = deque()

    def send(self, frames: Sequence[bytes], at: float | Floats = 0.0) -> None:
        """Queue frames for these times (default: now). One that finds the line busy waits."""
        data = np.frombuffer(b"".join(frames), np.uint8)
        if not len(data):
            return
        byte_seconds, now = FRAME_BITS / self.baud, self._status.now / self._ticks_per_second
        lengths = np.fromiter(map(len, frames), np.int64, len(frames))
        wanted = at - (lengths.cumsum() - lengths) * byte_seconds
        shift = np.maximum.accumulate(np.maximum(wanted, max(now, self.free_at)))
        times = shift.repeat(lengths) + np.arange(len(data)) * byte_seconds
        ticks = (times * self._ticks_per_second).astype(np.int64)
        for start in range(0, len(data), CAPACITY):
            self._waiting.append((data[start : start + CAPACITY], ticks[start : start + CAPACITY]))
        self.free_at = float(times[-1]) + byte_seconds

    def drop_input(self) -> None:
        self._waiting.clear()
        self._status.in_next = self._status.in_count = self.free_at = 0

    def prepare(self) -> None:
        """Before the core runs: empty its output, and give it the next lot of input."""
        arrays, status = self._arrays, self._status
        status.stop = status.out_count = 0
        if self._waiting and status.in_next == status.in_count:
            data, ticks = self._waiting.popleft()
            arrays["in_data"][: len(data)] = data
            arrays["in_time"][: len(data)] = ticks
            status.in_next, status.in_count = 0, len(data)
        status.more = len(self._waiting)
        tuning = (status.bit, self.baud)
        if tuning != self._tuning and tuning[0]:
            self._tuning = tuning
            ratio = tuning[0] * self.baud / self._ticks_per_second
            arrays["chip_hears"], arrays["host_hears"] = heard(ratio), heard(1 / ratio)

    def collect(self, output: UartOutput) -> None:
        """Add what the chip has sent since `prepare`."""
        if count := self._status.out_count:
            data = self._arrays["out_data"][:count]
            times = self._arrays["out_time"][:count] / self._ticks_per_second
            output.data += data.tobytes()
            output.times.frombytes(times.tobytes())
            output.delimited_at += times[data == 0].tolist()


@lru_cache(maxsize=64)
def heard(ratio: float) -> Int16s:
    """What a UART makes of each byte when its bits last `ratio` times as long as the sender's.

    It samples the middle of each of its own bits, so the error grows along the frame, and bytes
    come through unharmed up to a mismatch of about 5 %.
    """
    levels = np.arange(256)[:, None] << 1 | 1 << 9  # start bit, data, stop bit
    sampled_bit = np.minimum((np.arange(FRAME_BITS) + 0.5) * ratio, 9).astype(int)
    samples = levels >> sampled_bit & 1
    data = samples[:, 1:9] @ (1 << np.arange(8))
    framed = (samples[:, 0] == 0) & (samples[:, 9] == 1)
    table: Int16s = np.where(framed, data, data | FRAMING_ERROR).astype(np.int16)
    return table
