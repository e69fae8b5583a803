"""A wire whose traffic is logged: each frame in hexadecimal, then in words."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Unpack

import numpy as np

from hil.errors import HilError, RigError
from hil.link.decoding import describe_reply, describe_request, numbers_in
from hil.link.wire import ExchangeTiming, Traffic, Wire
from hil.wirelog import FAILED, GAP, NOTE, RECEIVED, SENT, DeviceLog, LogLine

OPENS, ENDS = "exchange at", "end"  # the notes around the lines of one exchange
UNSENT = "not known to have left: "
MOST_LINES = 5_000  # of one exchange; a longer one loses its middle, and cannot be replayed
PIECE = re.compile(rb"[^\0]{0,127}\0|[^\0]{1,128}")  # a frame, or a line's worth of noise
NOTHING = Traffic(np.empty(0), b"", np.empty(0))


class LostPortError(RigError):
    """The port went in mid-exchange."""

    def __init__(self, message: str, traffic: Traffic) -> None:
        super().__init__(message)
        self.traffic = traffic  # what had passed by then


class LoggedWire:
    def __init__(self, wire: Wire, log: DeviceLog) -> None:
        self._wire, self._log = wire, log
        self.baud, self.clock = wire.baud, wire.clock

    def exchange(self, frames: Sequence[bytes], **timing: Unpack[ExchangeTiming]) -> Traffic:
        opening = LogLine(self.clock.now(), NOTE, f"{OPENS} {self.baud} baud")
        traffic, mark, outcome = NOTHING, NOTE, ENDS
        try:
            traffic = self._wire.exchange(frames, **timing)
        except HilError as error:
            mark, outcome = FAILED, f"{type(error).__name__}: {error}"
            traffic = error.traffic if isinstance(error, LostPortError) else NOTHING
            raise
        finally:
            ending = LogLine(self.clock.now(), mark, outcome)
            self._log.lazily(2 + 2 * len(frames), partial(_lines, opening, frames, traffic, ending))
        return traffic


def _lines(
    opening: LogLine, frames: Sequence[bytes], traffic: Traffic, ending: LogLine
) -> Iterator[LogLine]:
    numbers = numbers_in(frames)
    lines = [
        LogLine(at, SENT, f"{frame.hex()} {describe_request(frame)}")
        for frame, at in zip(frames, traffic.sent_at.tolist(), strict=False)
    ]
    for piece in PIECE.finditer(traffic.received):
        text = f"{piece[0].hex()} {describe_reply(piece[0], numbers)}"
        lines.append(LogLine(float(traffic.received_at[piece.end() - 1]), RECEIVED, text))
    lines.sort(key=lambda line: line.seconds)
    lines += [
        LogLine(ending.seconds, NOTE, f"{UNSENT}{frame.hex()} {describe_request(frame)}")
        for frame in frames[len(traffic.sent_at) :]
    ]
    if len(lines) > MOST_LINES:
        half = MOST_LINES // 2
        lines[half:-half] = [LogLine(lines[half].seconds, NOTE, GAP)]
    yield from (opening, *lines, ending)
