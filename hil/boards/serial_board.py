"""A board at the end of a serial port."""

import time
from collections.abc import Mapping, Sequence
from typing import Unpack

from hil.boards.board_type import Revision
from hil.boards.flashers import Flasher
from hil.boards.serial_wire import SerialWire
from hil.boards.site import Site
from hil.build.image import Image
from hil.clock import WallClock
from hil.errors import RigError
from hil.figures import Source
from hil.link.wire import ExchangeTiming, Traffic
from hil.serial_ports import Port, patiently
from hil.wirelog import DeviceLog

RESET_PULSE_S = 0.1


class SerialBoard:
    """The port is opened on first use and then kept open, since opening it resets an Arduino."""

    def __init__(
        self,
        site: Site,
        port: Port,
        revision: Revision,
        flasher: Flasher,
        baud: int,
        stand_in: bool = False,
    ) -> None:
        self.site, self.port, self.revision, self.flasher = site, port, revision, flasher
        self.baud = baud
        self.clock = WallClock()
        stand_in = stand_in or port.is_stand_in or flasher.is_stand_in
        self.source = Source.EMULATED if stand_in else Source.MEASURED
        self._log = DeviceLog("serial")
        self._wire: SerialWire | None = None
        self._image: Image | None = None

    @property
    def identity(self) -> Mapping[str, str]:
        port = self.port.name if self.source is Source.MEASURED else "stand-in"
        return {"revision": self.revision.name, "port": port}

    def flash(self, image: Image) -> None:
        self.close()  # avrdude needs the port, and the old LaunchPad garbles one that is open
        self._log.note(f"flashing build {image.build_hash}")
        self._image = self.site.stage(image)
        self.flasher.flash(self.site, patiently(self._find), self._image)
        self._open()

    def reset(self) -> None:
        self.close()
        self._log.note("resetting")
        if self.revision.resets_on_open:
            time.sleep(RESET_PULSE_S)
        elif self._image is not None:
            self.flasher.restart(self.site, patiently(self._find), self._image)
        self._open()

    def exchange(self, frames: Sequence[bytes], **timing: Unpack[ExchangeTiming]) -> Traffic:
        wire = self._wire or self._open()
        try:
            return wire.exchange(frames, **timing)
        except RigError:
            self.close()
            raise

    def close(self) -> None:
        wire, self._wire = self._wire, None
        if wire is not None:
            wire.close()

    def _open(self) -> SerialWire:
        self._log.note(f"opening {self.port.name} at {self.baud} baud")
        # Opening is retried too: udev sets a new port's permissions a moment after it appears.
        self._wire = patiently(lambda: SerialWire(self._find().url, self.baud))
        time.sleep(self.revision.boot_seconds)
        return self._wire

    def _find(self) -> Port:
        port = self.site.find()
        if port.occupant != self.port.occupant:
            raise RigError(f"another device has taken the place of {port.name}; put the board back")
        return port
