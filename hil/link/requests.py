"""Asking the board one thing until it answers."""

from hil.errors import RigError
from hil.link.answers import Answer, find_answer
from hil.link.frames import Command, control_frame
from hil.link.wire import BITS_PER_BYTE, Wire

PATIENCE = 3.0  # seconds; outlasts the Uno's boot loader, and the slowest float step
_LATENCY = 0.1  # seconds; far more than a USB bridge adds
_LONGEST_REPLY_BYTES = 256
_NOISE_DELIMITERS = 4096


class NoReplyError(RigError):
    """The board did not answer. Whether the rig or the firmware is at fault is not yet known."""

    def __init__(self, message: str, received: bytes = b"") -> None:
        super().__init__(message)
        self.received = received


class Requests:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self.next_number = 0
        self.timeout = _LATENCY + _LONGEST_REPLY_BYTES * BITS_PER_BYTE / wire.baud

    def take_numbers(self, count: int) -> int:
        """The first of `count` fresh numbers. They seed CRCs, so no old reply passes as new."""
        first, self.next_number = self.next_number, (self.next_number + count) & 0xFFFF
        return first

    def ask(self, command: Command, arguments: bytes = b"", patience: float = PATIENCE) -> Answer:
        answer, received = self.repeat(command, self.take_numbers(1), arguments, patience)
        if answer is None:
            heard = f"{len(received)} bytes that were no answer" if received else "nothing"
            raise NoReplyError(
                f"the board did not answer {command.name} in {patience:.3g} s at "
                f"{self._wire.baud} baud; it sent {heard}",
                received,
            )
        return answer

    def repeat(
        self, command: Command, number: int, arguments: bytes = b"", patience: float = PATIENCE
    ) -> tuple[Answer | None, bytes]:
        """The answer, if one comes in time, and all that was received. Requests are idempotent."""
        frames = [control_frame(command, number, arguments)]
        deadline = self._wire.clock.now() + patience
        received, troubled = b"", False
        while True:
            received += self._wire.exchange(frames, replies=1, timeout=self.timeout).received
            answer = find_answer(received, command, number)
            # A reply still under way would be counted as the first of the next exchange.
            if troubled := troubled or answer is None:
                received += self.listen()
                answer = find_answer(received, command, number)
            if answer or self._wire.clock.now() >= deadline:
                return answer, received

    def listen(self) -> bytes:
        """What arrives until the board falls silent."""
        return self._wire.exchange([], replies=_NOISE_DELIMITERS, timeout=self.timeout).received
