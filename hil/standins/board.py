"""An emulator kept in step with the wall clock, behind a serial port that can be unplugged."""

import logging
import select
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Self

from hil.boards.board_type import BoardType
from hil.clock import in_background
from hil.emulators.machine import Machine
from hil.emulators.sensors import SENSORS, Sensor
from hil.errors import EmulatorLimitError, FirmwareError
from hil.export.chips import application_chip
from hil.export.sensors import sensor_named
from hil.standins.port import PtyPort

TICK_S = 0.001
QUIET_TICK_S = 0.02  # once nothing has passed for QUIET_AFTER_S
QUIET_AFTER_S = 0.5

log = logging.getLogger(__name__)


class StandInBoard:
    """Its methods may be called from any thread."""

    bauds: tuple[int, ...] = ()  # if the USB bridge has fixed rates, it ignores any other
    forward_seconds = 0.0  # the bridge passes bytes on to the host at this interval

    def __init__(self, kind: BoardType, machine: Machine, link: Path) -> None:
        self.link = link  # follows the port from one name to the next, like /dev/serial/by-id
        self._kind, self.machine = kind, machine
        self.profile = kind.profile_at(kind.target.clock_hz)
        self.sensor: Sensor | None = None
        # A fast meter asks a thousand times a second.
        self._amps = cache(lambda state, hz: self.profile.coulombs_by_clock({(state, hz): 1.0}))
        self._lock = threading.RLock()
        self._port = PtyPort()
        self._running = self.is_powered = True
        self._halted_seconds = self._hung_seconds = 0.0  # it hangs while halted with power
        self._outbox = b""
        self._traffic_at = self._forward_at = 0.0
        self._epoch = time.monotonic() - machine.now
        link.symlink_to(self._port.device)

    def attach_sensor(self, name: str) -> None:
        """Wired as the application expects, and at rest with gravity on its x axis."""
        pins = application_chip(self._kind.target.mcu).sensor_pins[sensor_named(name).bus]
        with self._lock:
            self.sensor = SENSORS[name]()
            self.sensor.play([(1.0, 0.0, 0.0)])
            self.machine.attach(self.sensor, pins)

    def table(self) -> dict[str, object]:
        """This board's part of a rig file."""
        return {"port": str(self.link), "stand_in": True}

    @contextmanager
    def serving(self) -> Iterator[Self]:
        try:
            with in_background(self._serve):
                yield self
        finally:
            self.link.unlink(missing_ok=True)
            self._port.close()

    def unplug(self) -> None:
        """The port vanishes, and `plug_in` brings it back under another name."""
        with self._lock:
            self.link.unlink(missing_ok=True)
            old, self._port = self._port, PtyPort()  # while the old name is still taken
            old.close()
            self._outbox = b""

    def plug_in(self) -> None:
        with self._lock:
            if not self.link.is_symlink():
                self.reset()
                self.link.symlink_to(self._port.device)

    def power(self, on: bool) -> None:
        """Switch the chip's supply. The bridge runs from USB, so the port stays."""
        with self._lock:
            self._catch_up()
            if on != self.is_powered:
                self.is_powered = on
                self.reset()
                if self.sensor:
                    self.sensor.reset()

    def reset(self) -> None:
        """Press the reset button."""
        with self._lock:
            self.machine.reset()
            self._running = self.is_powered

    def hang(self) -> None:
        """Freeze the chip until its next reset."""
        with self._lock:
            self._running = False

    def charge(self) -> tuple[float, float]:
        """The board's own time, and the charge that chip and sensor have drawn by then."""
        with self._lock:
            self._catch_up()
            machine, hung = self.machine, {"active": self._hung_seconds}
            coulombs = self.profile.coulombs(machine.peripheral_seconds() | hung) + sum(
                self._amps(*state) * seconds
                for state, seconds in machine.power_seconds_by_clock().items()
            )
            if self.sensor:
                coulombs += self.sensor.coulombs + machine.bus_coulombs
            return machine.now + self._halted_seconds, coulombs

    def _watch_reset_line(self, port_opened: bool) -> None:
        """Where a kind of board resets itself."""

    def _bridge(self, data: bytes) -> bytes:
        """What the host gets of these bytes from the chip."""
        return data

    def _serve(self, stop: threading.Event) -> None:
        while not stop.is_set():
            quiet = time.monotonic() > self._traffic_at + QUIET_AFTER_S
            with suppress(OSError):  # unplugged just now
                select.select(self._port.descriptors, [], [], QUIET_TICK_S if quiet else TICK_S)
            with self._lock:
                self._relay()

    def _relay(self) -> None:
        # If this thread was held up, a reset counts from before the gap and input from after it,
        # so that a busy host does not shorten the time that the chip had to start.
        data = self._port.read()
        self._catch_up()
        now = time.monotonic()
        if data and self._running:
            if (asked := self._port.baud) and asked in (self.bauds or [asked]):
                self.machine.line.baud = asked
            self.machine.line.send([data])
        if data or self._outbox:
            self._traffic_at = now
        if now >= self._forward_at:
            self._forward_at = now + self.forward_seconds
            self._port.write(self._outbox)  # a bridge loses what it has no room for
            self._outbox = b""

    def _catch_up(self) -> None:
        self._watch_reset_line(self._port.was_opened())
        until = time.monotonic() - self._epoch - self._halted_seconds
        if not self._running:
            self._halted_seconds += (passed := max(until - self.machine.now, 0))
            self._hung_seconds += passed * self.is_powered
            return
        try:
            self._outbox += self._bridge(bytes(self.machine.run(until).data))
        except (FirmwareError, EmulatorLimitError) as error:
            # All that the host sees of a crash is silence.
            log.warning("%s: %s", self.link.name, error)
            self._running = False
