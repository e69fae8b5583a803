"""The host's end of the link."""

import struct
from dataclasses import replace
from enum import StrEnum
from typing import Any

import numpy as np

from hil.arrays import Floats, Int16s
from hil.errors import FirmwareError, InputError, RigError
from hil.link import frames
from hil.link.answers import Answer, ClockRate, Identity, StackStatus, find_answer
from hil.link.burst import Burst
from hil.link.frames import Begin, Command
from hil.link.replies import WindowReply, read_window, worst_work_cycles
from hil.link.requests import PATIENCE, NoReplyError, Requests
from hil.link.wire import BITS_PER_BYTE, Auditor, Traffic, Wire

__all__ = ["PATIENCE", "Client", "Mode", "NoReplyError"]

_HELLO = struct.Struct("<I8s2H2B2?")
_MAX_SAMPLES = 0x7FFF  # half the numbers, so that no window shares any with the one before
_STATE_CHUNK_WORDS = 8
_ATTEMPTS = 3
_PINGS = 8
# The UART would not work at a clock this far from the nominal one.
_SLOWEST_COUNTER = 0.6


class Mode(StrEnum):
    IDLE = "idle"
    ACTIVE = "active"
    STREAM = "stream"  # asleep like IDLE: the board wakes for a window in either


class Client:
    """Speaks to the test firmware. All but `stream` retry, and then raise NoReplyError."""

    def __init__(self, wire: Wire, board: object = None) -> None:
        """`board` is what the wire leads to, if that is not the wire itself."""
        self._wire, self._board = wire, board or wire
        self._requests = Requests(wire)
        self._identity: Identity | None = None
        self._clock_hz = 0.0
        self._burst: Burst | None = None
        self.mode = Mode.IDLE  # the board's, or ACTIVE while that is in doubt
        self._last_window: Int16s | None = None
        self._last_first: int | None = None  # its first number, while the board holds its report

    @property
    def identity(self) -> Identity:
        return self._identity or self.hello()

    @property
    def _auditor(self) -> Auditor | None:
        """An emulated board has a new one after each flash."""
        return getattr(self._board, "auditor", None)

    def renumber(self, first: int) -> None:
        """Give the next request this number, as the replay of a trace must."""
        self._requests.next_number = first

    def hello(self, patience: float = 4.0) -> Identity:
        """Ask the board who it is, and take note of its restart if there was one."""
        try:
            answer = self._requests.ask(Command.HELLO, patience=patience)
        except NoReplyError as error:
            if len(error.received) >= _ATTEMPTS and not any(error.received):
                raise RigError(
                    "the board answers only with zeros: an MSP430 does so, with its red LED on, "
                    "when its clock calibration (information flash, 0x10F8) has been erased; "
                    "restore it or replace the chip"
                ) from error
            raise
        clock_hz, build, words, outputs, channels, queue, continuous, lost = _fields(_HELLO, answer)
        identity = Identity(
            build_hash=build.hex(),
            clock_hz=clock_hz,
            channels=channels,
            state_words=words,
            outputs=outputs,
            queue_bytes=queue,
            continuous=continuous,
            overran=lost,
            restarted=answer.restarted,
        )
        # A second request clears the flag, so that a lost reply cannot hide a restart.
        self._requests.ask(Command.GREET)
        if self._identity is None or self._identity.build_hash != identity.build_hash:
            self._clock_hz, self._burst = clock_hz, Burst(identity, self._wire.baud)
            self._last_window = None
        self._identity = identity
        return identity

    def stream(
        self,
        window: Int16s,
        period: float,
        paced: bool,
        *,
        judged: bool = False,
        flags: Begin = Begin.WINDOW,
    ) -> WindowReply:
        """Reset the engine, unless `flags` say otherwise, and step it on (sample, channel) counts.

        Paced, samples go out `period` seconds apart and the board holds each to that deadline.
        Otherwise they go as fast as the board takes them, and have a deadline only if `judged`.
        """
        identity, length = self.identity, len(window)
        if window.shape[1:] != (identity.channels,) or not 1 <= length <= _MAX_SAMPLES:
            raise InputError(
                f"a window of shape {window.shape} cannot be streamed: the firmware takes 1 to "
                f"{_MAX_SAMPLES:,} samples of {identity.channels} channels"
            )
        if paced:
            frames.check_rate(1 / period, identity.channels, self._wire.baud, identity.continuous)
            flags |= Begin.PACED
        deadline = min(max(int(period * self._clock_hz), 1), 0xFFFF_FFFF) if paced or judged else 0
        self.mode = Mode.STREAM
        assert self._burst is not None  # asking for the identity made it
        hurried = not paced and not judged and self._burst.keeps_up
        first = self._last_first = self._requests.take_numbers(length)
        if auditor := self._auditor:
            auditor.begin()
        traffic = self._wire.exchange(
            [
                frames.begin_frame(first, length, deadline, flags),
                *frames.sample_frames(window, first),
                frames.control_frame(Command.REPORT, first),
            ],
            replies=length + 2,
            timeout=self._requests.timeout + period if paced else PATIENCE,
            period=period if paced else 0.0,
            in_flight=None if paced else self._burst.depth(hurried),
        )
        sent_at = np.full(length, np.nan)
        sent = traffic.sent_at[1 : length + 1]
        sent_at[: len(sent)] = sent

        reply = read_window(Traffic(sent_at, traffic.received, traffic.received_at), first, flags)
        if not reply.answered:
            reply = read_window(self._until_reported(traffic, sent_at, first), first, flags)
        if auditor:
            auditor.check_steps(reply.cycles, reply.arrived, reply.result_cycles)
        self._burst.learn(reply)
        self._last_window = window
        return replace(reply, outrun=True) if hurried and reply.overruns else reply

    def take_worst_work_cycles(self) -> int:
        """Ask again for the longest work in the last window. 0 if it was taken before."""
        first, self._last_first = self._last_first, None
        if first is None:
            return 0
        report, _ = self._requests.repeat(Command.REPORT, first)
        return worst_work_cycles(report.body) if report else 0

    def state(self) -> Int16s:
        """The engine's whole state, as it is now."""
        words = self.identity.state_words
        chunks = [
            self._requests.ask(Command.STATE, struct.pack("<H", word))
            for word in range(0, words, _STATE_CHUNK_WORDS)
        ]
        if chunks[-1].restarted:
            raise NoReplyError("the board has restarted, so its state cannot be trusted")
        return np.frombuffer(b"".join(chunk.body for chunk in chunks), "<i2", words).copy()

    def state_after(self, window: Int16s, sample: int) -> Int16s:
        """The whole state after this sample of the window, counting from 0."""
        for _ in range(_ATTEMPTS):
            if self.stream(window[: sample + 1], 0.0, paced=False).stepped > sample:
                return self.state()
        raise NoReplyError(f"the board lost samples in each of {_ATTEMPTS} attempts at a window")

    def set_mode(self, mode: Mode | str, like: Int16s | None = None) -> StackStatus:
        """The UART is silent from the reply on. A restart in the mode before shows in the status.

        Active mode steps on noise with the level and spread of the (sample, channel) counts
        `like`: by default those of the last window, or of a 10-bit signal if there was none.
        """
        if Mode(mode) is not Mode.ACTIVE:
            status, self.mode = self._status(Command.SLEEP), Mode(mode)
            return status
        self.mode = Mode.ACTIVE
        like = self._last_window if like is None else like
        level, bits = np.zeros(self.identity.channels), 10
        if like is not None:
            # Even noise is √12 standard deviations wide.
            level, bits = like.mean(axis=0), int(like.std(axis=0).mean() * 12**0.5).bit_length()
        mask = (1 << min(max(bits, 2), 16)) - 1
        arguments = level.astype("<i2").tobytes() + struct.pack("<H", mask)
        return self._status(Command.ACTIVE, arguments)

    def status(self) -> StackStatus:
        return self._status(Command.STATUS)

    def measure_clock(self, seconds: float = 2.0) -> ClockRate:
        """Count the board's cycles against the host's clock. Later deadlines allow for it."""
        nominal = self.identity.clock_hz
        start_doubt, start, start_count = min(self._read_clock() for _ in range(_PINGS))
        self._wire.clock.sleep(seconds)
        end_doubt, end, end_count = min(self._read_clock() for _ in range(_PINGS))
        if self.set_mode(Mode.STREAM).restarted:
            raise NoReplyError("the board has restarted, so its clock could not be measured")
        elapsed, cycles = end - start, end_count - start_count
        cycles += round((nominal * elapsed - cycles) / 2**32) * 2**32
        rate = ClockRate(cycles / elapsed, cycles / elapsed**2 * (start_doubt + end_doubt))
        if rate.hz + rate.uncertainty_hz < _SLOWEST_COUNTER * nominal:
            raise FirmwareError(
                f"the cycle counter runs at {rate.hz / 1e6:.3g} MHz, not {nominal / 1e6:g}: the "
                "engine has stopped or divided the first 16-bit timer, which counts the cycles"
            )
        # The nominal rate stands unless the measurement rules it out.
        self._clock_hz = min(
            max(nominal, rate.hz - rate.uncertainty_hz), rate.hz + rate.uncertainty_hz
        )
        return rate

    def _read_clock(self) -> tuple[float, float, int]:
        """How far off the host's time may be, that time, and the board's count."""
        before = self._wire.clock.now()
        answer = self._requests.ask(Command.CLOCK)
        after = self._wire.clock.now()
        # The count was taken after the request's bytes and before the reply's, 17 in all.
        on_wire = 15 * BITS_PER_BYTE / self._wire.baud
        doubt = max(after - before - on_wire, 0) / 2
        return doubt, (before + after) / 2, int.from_bytes(answer.body, "little")

    def _status(self, command: Command, arguments: bytes = b"") -> StackStatus:
        answer = self._requests.ask(command, arguments)
        peak, unused = _fields(struct.Struct("<2H"), answer)
        if auditor := self._auditor:  # the paint misses bytes that were reserved but not written
            peak = max(peak, auditor.stack_bytes())
        return StackStatus(peak, unused == 0, answer.restarted)

    def _until_reported(self, traffic: Traffic, sent_at: Floats, first: int) -> Traffic:
        """The traffic of a window, and what more comes while its report is asked for again."""
        given_up_at = self._wire.clock.now()  # what follows came no sooner
        received = traffic.received + self._requests.listen()
        if not find_answer(received, Command.REPORT, first):
            _, more = self._requests.repeat(Command.REPORT, first)
            received += frames.END + more
        received_at = np.full(len(received), given_up_at)
        received_at[: len(traffic.received)] = traffic.received_at
        return Traffic(sent_at, received, received_at)


def _fields(layout: struct.Struct, answer: Answer) -> tuple[Any, ...]:
    if len(answer.body) != layout.size:
        raise NoReplyError("the board answers in another version of the protocol")
    return layout.unpack(answer.body)
