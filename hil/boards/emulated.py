"""A board that is an emulator. Its clock is virtual, so hours of streaming take seconds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from hil.build.image import Image, Target
from hil.emulators.audit import Audit
from hil.emulators.chips import open_machine
from hil.emulators.line import UartOutput
from hil.emulators.machine import Machine
from hil.figures import Source
from hil.link.wire import Traffic

START_SECONDS = 0.1  # from a reset until firmware may be spoken to


@dataclass(eq=False)
class _Repeat:
    due: float
    seconds: float
    action: Callable[[], None]


class VirtualClock:
    """Time passes by running the machine."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._repeats: list[_Repeat] = []
        self._heard: UartOutput | None = None

    def now(self) -> float:
        return self._machine.now

    def sleep(self, seconds: float) -> None:
        self.advance(self.now() + seconds)

    @contextmanager
    def every(self, seconds: float, action: Callable[[], None]) -> Iterator[None]:
        repeat = _Repeat(self.now() + seconds, seconds, action)
        self._repeats.append(repeat)
        try:
            yield
        finally:
            self._repeats.remove(repeat)

    @contextmanager
    def listening(self) -> Iterator[UartOutput]:
        """Keep the machine's output, which is dropped at other times."""
        self._heard = UartOutput()
        try:
            yield self._heard
        finally:
            self._heard = None

    def advance(self, until: float, delimiters: int = 0) -> None:
        """Run to this time, or until that many delimiters have come, calling what falls due."""
        while True:
            repeat = min(self._repeats, key=lambda repeat: repeat.due, default=None)
            if repeat and repeat.due > until:
                repeat = None
            output = self._heard or UartOutput()
            earlier = len(output.delimited_at)
            self._machine.run(repeat.due if repeat else until, delimiters, into=output)
            arrived = len(output.delimited_at) - earlier
            if repeat is None or 0 < delimiters == arrived:
                return
            delimiters = max(delimiters - arrived, 0)
            repeat.due = float("inf")  # the action may sleep, and must not be called within itself
            try:
                repeat.action()
            finally:
                repeat.due = self.now() + repeat.seconds


class EmulatedBoard:
    source = Source.EMULATED

    def __init__(self, target: Target, machine: Machine | None = None) -> None:
        self.target = target
        self.machine = machine or open_machine(target)
        self.clock = VirtualClock(self.machine)
        self.auditor: Audit | None = None

    @property
    def baud(self) -> int:
        return self.machine.line.baud

    @property
    def identity(self) -> Mapping[str, str]:
        return {"emulator": self.machine.name}

    def flash(self, image: Image) -> None:
        self.machine.load(image.elf)
        self.auditor = Audit(self.machine)
        self.clock.sleep(START_SECONDS)

    def reset(self) -> None:
        self.machine.reset()
        self.clock.sleep(START_SECONDS)

    def close(self) -> None:
        """An emulator holds nothing that another run could need."""

    def exchange(
        self,
        frames: Sequence[bytes],
        *,
        replies: int,
        timeout: float,
        period: float = 0.0,
        in_flight: int | None = None,
    ) -> Traffic:
        """See hil.link.wire.Wire. Frames are queued in batches, each with its own time."""
        clock, machine = self.clock, self.machine
        start = due = clock.now()
        sent_at: list[float] = []
        ahead = len(frames) if in_flight is None else in_flight
        with clock.listening() as heard:
            while True:
                sent, answered = len(sent_at), len(heard.delimited_at)
                for index in range(sent, min(answered + ahead, len(frames))):
                    freed = heard.delimited_at[index - ahead] if index >= ahead else start
                    sent_at.append(max(due, freed))
                    due = sent_at[-1] + period
                machine.line.send(frames[sent : len(sent_at)], np.array(sent_at[sent:]))
                held = len(sent_at) < len(frames)
                if not held and answered >= replies:
                    break
                active_at = max([start, *sent_at[-1:], *heard.delimited_at[-1:]])
                clock.advance(active_at + timeout, 1 if held else replies - answered)
                if len(heard.delimited_at) == answered:
                    break
                if held:  # frames that further replies free would wait for the line anyway
                    clock.advance(machine.line.free_at)
            clock.advance(max([start, *sent_at[-1:]]))
        return Traffic(np.array(sent_at), bytes(heard.data), np.array(heard.times))
