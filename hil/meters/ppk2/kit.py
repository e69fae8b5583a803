"""The serial port of a PPK2, and its commands. It acknowledges none of them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import field_validator
from serial import Serial

from hil.errors import InstrumentError, RigError
from hil.figures import Source
from hil.meters.connections import SharedConnection, on_failure
from hil.meters.ppk2.calibration import KitCalibration, parse_metadata
from hil.meters.settings import DeviceSettings
from hil.serial_ports import BY_POSITION, BY_SERIAL, find_port, open_port, patiently
from hil.wirelog import DeviceLog

USB_ID = "1915:c00a"
COMMANDS = {"start": 0x06, "stop": 0x07, "output": 0x0C, "volts": 0x0D, "mode": 0x11, "ask": 0x19}
AMMETER, SOURCE = 1, 2
LOWEST_VOLTS, HIGHEST_VOLTS = 0.8, 5.0
REPLY_SECONDS, QUIET_SECONDS = 1.0, 0.05
ASKS = 3  # with firmware 4.2, the first after an interrupted run may get no usable reply
RESTART_SECONDS = 1.0  # closing its port takes it off USB, which shows within half of this


class Ppk2Settings(DeviceSettings):
    port: str

    @field_validator("port")
    @classmethod
    def _is_local(cls, port: str) -> str:
        if not port.startswith((BY_SERIAL, BY_POSITION, "/")):
            raise ValueError(f"give {BY_SERIAL}SERIAL, {BY_POSITION}POSITION or a whole path")
        return port

    @property
    def lock_key(self) -> str:
        return self.port


class Kit(SharedConnection):
    def __init__(self, settings: Ppk2Settings) -> None:
        super().__init__(settings)
        self._port, self.name = settings.port, f"PPK2 at {settings.port}"
        self._stream, self.source = _connect(settings.port)
        self.log = DeviceLog("ppk2")
        self.volts = 0.0  # as last set
        self.is_on = False
        with on_failure(self.disconnect):
            self._metadata = self._ask()
            try:
                self.calibration = KitCalibration(self._metadata)
            except KeyError as error:
                raise InstrumentError(
                    f"the {self.name} has no calibration value {error}; update its firmware with "
                    "Nordic's Power Profiler, or replace it"
                ) from None

    def disconnect(self) -> None:
        """Closing its port cuts the output."""
        self._stream.close()
        self.is_on = False

    def set_up(self, mode: int, volts: float) -> None:
        """Set mode and voltage, and read both back. An ammeter's calibration needs volts too."""
        millivolts = round(volts * 1000)

        def apply() -> None:
            self.send("volts", *millivolts.to_bytes(2))
            self.send("mode", mode)

        if self._held != (mode, millivolts):
            apply()
            self._reopen()
        if self._held != (mode, millivolts):
            raise InstrumentError(
                f"the {self.name} holds mode {self._held[0]} and {self._held[1]} mV, not "
                f"mode {mode} and {millivolts} mV; replug it"
            )
        apply()  # what it reports is what it has stored, which need not be in effect yet
        self.volts = volts

    def switch(self, on: bool) -> None:
        """The output, or the ammeter's path."""
        self.send("output", on)
        self.is_on = on

    def send(self, command: str, *arguments: int) -> None:
        data = bytes([COMMANDS[command], *arguments])
        self.log.sent(f"{data.hex()} {command}")
        with self._connected():
            self._stream.write(data)

    def read(self) -> bytes:
        """All that has arrived. Linux hands over at most 4 kB at a time."""
        parts: list[bytes] = []
        with self._connected():
            while len(parts) < 64 and (part := self._stream.read(4096)):
                parts.append(part)
        return b"".join(parts)

    def stop(self) -> None:
        """End the stream, and drop what is still on its way."""
        self.send("stop")
        end = time.monotonic() + ASKS * REPLY_SECONDS
        while time.monotonic() < end:
            time.sleep(QUIET_SECONDS)
            if not self.read():
                return
        raise InstrumentError(f"the {self.name} does not stop sending; replug it")

    @property
    def _held(self) -> tuple[float | None, float | None]:
        return self._metadata.get("MODE"), self._metadata.get("VDD")

    def _reopen(self) -> None:
        """Some kits answer only one request for their settings each time their port is opened."""
        self.stop()
        self.disconnect()
        time.sleep(RESTART_SECONDS)
        self._stream, _ = patiently(lambda: _connect(self._port))
        self._metadata = self._ask()

    def _ask(self) -> dict[str, float]:
        for _ in range(ASKS):
            self.stop()  # a killed run may have left it streaming
            self.send("ask")
            if text := self._reply():
                return parse_metadata(text)
        raise InstrumentError(
            f"the {self.name} does not send its calibration; check that its switch is on "
            "and that the cable is in its USB DATA/POWER socket"
        )

    def _reply(self) -> str:
        text, end = "", time.monotonic() + REPLY_SECONDS
        while not (text := text + self.read().decode("latin-1")).rstrip().endswith("END"):
            if time.monotonic() > end:
                self.log.failed(f"no whole reply: {text!r}")
                return ""
            time.sleep(0.01)
        lines = text.split()
        for start in range(0, len(lines), 20):
            self.log.received(" ".join(lines[start : start + 20]))
        return text

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.log.failed(str(error))
            raise InstrumentError(f"lost the {self.name}; was it unplugged? ({error})") from error


def _connect(name: str) -> tuple[Serial, Source]:
    try:
        port = find_port(name, {})  # the samples come on the first of its ports
        if port.usb and port.usb.id != USB_ID:
            raise RigError(f"that is the USB device {port.usb.id}, not {USB_ID}; correct `port`")
        stream = open_port(port.url, 115200, write_timeout=REPLY_SECONDS)
    except RigError as error:
        raise InstrumentError(f"the PPK2 at {name}: {error}") from error
    return stream, Source.MEASURED if port.usb and not port.is_stand_in else Source.MODELLED
