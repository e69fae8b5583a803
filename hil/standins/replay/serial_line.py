"""A board that gives the logged replies, at the logged times, to the logged requests."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

import numpy as np

from hil.build.image import Image
from hil.errors import FirmwareError, RigError
from hil.figures import Source
from hil.link.decoding import content_of, describe_request, number_of
from hil.link.logged import ENDS, OPENS, UNSENT
from hil.link.wire import Traffic
from hil.standins.replay.lines import ReplayError, SavedLine
from hil.wirelog import FAILED, GAP, RECEIVED, SENT


@dataclass
class Exchange:
    opening: SavedLine
    follows_gap: bool
    frames: list[bytes] = field(default_factory=list)
    sent_at: list[float] = field(default_factory=list)
    received: bytes = b""
    received_at: list[float] = field(default_factory=list)
    ending: SavedLine | None = None  # None if the log lacks a part of it


def exchanges_in(lines: Iterable[SavedLine]) -> Iterator[Exchange]:
    exchange, has_gap = None, False
    for line in (line for line in lines if line.device == "serial"):
        if line.text.startswith(OPENS):
            yield (exchange := Exchange(line, has_gap))
            has_gap = False
        elif line.text == GAP:
            exchange, has_gap = None, True
        elif exchange is None:
            continue
        elif line.mark == FAILED or line.text == ENDS:
            exchange.ending, exchange = line, None
        elif line.mark == RECEIVED:
            exchange.received += (data := line.parsed(_frame_in))
            exchange.received_at += [line.seconds] * len(data)
        elif line.mark == SENT or line.text.startswith(UNSENT):
            exchange.frames.append(line.parsed(_frame_in))
            exchange.sent_at += [line.seconds] * (line.mark == SENT)


def _frame_in(text: str) -> bytes:
    return bytes.fromhex(text.removeprefix(UNSENT).partition(" ")[0])


class ReplayedBoard:
    """It is its own clock, which stands at the start of the next exchange."""

    source = Source.EMULATED
    identity: Mapping[str, str] = {"port": "replay"}

    def __init__(self, baud: int) -> None:
        self.baud, self.clock = baud, self
        self.renumber: Callable[[int], None] = lambda first: None
        self._waiting: deque[Exchange] = deque()
        self._now = 0.0

    def cue(self, exchanges: Iterable[Exchange]) -> None:
        """The log starts in mid-session, so the host is told which number comes next."""
        self._waiting = deque(exchanges)
        self._prepare()

    def exchange(self, frames: Sequence[bytes], **_: float | None) -> Traffic:
        saved = self._waiting.popleft() if self._waiting else None
        if saved is None or saved.ending is None:
            raise ReplayError(f"the log has no more, but the host sends {_in_words(frames)}")
        # A request's arguments depend on what the session had measured, such as the clock.
        if list(map(_gist, frames)) != list(map(_gist, saved.frames)):
            raise ReplayError(
                f"the host sends {_in_words(frames)}, but the exchange at line "
                f"{saved.opening.number} of the log has {_in_words(saved.frames)}"
            )
        self._now = saved.ending.seconds
        if self._waiting and self._waiting[0].follows_gap:
            self._waiting.clear()
        self._prepare()
        if saved.ending.mark == FAILED:
            kind, _colon, message = saved.ending.text.partition(": ")
            raise (FirmwareError if kind == FirmwareError.__name__ else RigError)(message)
        return Traffic(np.array(saved.sent_at), saved.received, np.array(saved.received_at))

    def flash(self, image: Image) -> None:
        """What flashing and resetting did shows in the exchanges that follow."""

    def reset(self) -> None: ...

    def close(self) -> None: ...

    def now(self) -> float:
        return self._now

    def sleep(self, seconds: float) -> None: ...

    def every(self, seconds: float, action: Callable[[], None]) -> AbstractContextManager[None]:
        return nullcontext()

    def _prepare(self) -> None:
        if self._waiting:
            self._now = self._waiting[0].opening.seconds
        asking = (each.frames[0] for each in self._waiting if each.frames)
        if (number := number_of(next(asking, b""))) is not None:
            self.renumber(number)


def _gist(frame: bytes) -> bytes:
    return frame if number_of(frame) is None else content_of(frame)[:3]


def _in_words(frames: Sequence[bytes]) -> str:
    more = f" and {len(frames) - 1} more frames" * (len(frames) > 1)
    return describe_request(frames[0]) + more if frames else "nothing"
