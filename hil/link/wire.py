"""What the link needs of a board: timed bytes in, timestamped bytes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NotRequired, Protocol, TypedDict, Unpack

from hil.arrays import Bools, Floats, Ints
from hil.clock import Clock

DELIMITER = 0  # ends every frame and occurs nowhere else
BITS_PER_BYTE = 10  # 8N1


class ExchangeTiming(TypedDict):
    replies: int  # how many to wait for; each DELIMITER counts as one
    timeout: float  # seconds after which it gives up waiting for the next one
    period: NotRequired[float]  # seconds from one frame to the next
    in_flight: NotRequired[int | None]  # a frame waits until fewer earlier ones lack a reply


@dataclass(frozen=True)
class Traffic:
    sent_at: Floats  # when each frame was handed over; shorter than asked if the board fell silent
    received: bytes
    received_at: Floats  # one time for each received byte


class Auditor(Protocol):
    """An emulator's own account of the test firmware. A false figure raises FirmwareError."""

    def begin(self) -> None:
        """Samples are about to be streamed."""

    def check_steps(self, cycles: Ints, arrived: Bools, result_cycles: int) -> None:
        """Of the samples since `begin`. `result_cycles` is 0 if the board reported none."""

    def stack_bytes(self) -> int:
        """The true peak."""


class Wire(Protocol):
    @property
    def baud(self) -> int: ...

    @property
    def clock(self) -> Clock: ...

    def exchange(self, frames: Sequence[bytes], **timing: Unpack[ExchangeTiming]) -> Traffic:
        """Send the frames while listening, until all are out and the replies have come.

        After a stall the schedule starts afresh, so there is never a catch-up burst. Bytes that
        arrived before the call are dropped.
        """
