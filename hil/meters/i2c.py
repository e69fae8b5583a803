"""A chip's registers on a Linux I2C bus, with every transfer logged and retried."""

import json
import os
import socket
import stat
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from smbus2 import SMBus, i2c_msg

from hil.errors import InstrumentError
from hil.meters.connections import on_failure
from hil.wirelog import DeviceLog

TRIES = 5
I2C_MAJOR = 89  # Linux's device number for /dev/i2c-*
STAND_IN_TIMEOUT_S = 10
HOST_MODEL = Path("/proc/device-tree/model")


class RegisterBus(Protocol):
    """Bytes are in the order in which they cross the wire."""

    def read(self, address: int, register: int, count: int) -> bytes: ...

    def write(self, address: int, register: int, data: bytes) -> None: ...

    def close(self) -> None: ...


class _LinuxBus:
    """Two bytes go as an SMBus word, which every USB adapter supports. Its low byte is first."""

    def __init__(self, path: Path) -> None:
        self._bus = SMBus()
        self.close = self._bus.close
        with on_failure(self.close):
            self._bus.open(str(path))

    def read(self, address: int, register: int, count: int) -> bytes:
        if count == 2:
            return self._bus.read_word_data(address, register).to_bytes(2, "little")
        # Not an SMBus block read, which Linux's driver for the MCP2221 never starts.
        reply = i2c_msg.read(address, count)
        self._bus.i2c_rdwr(i2c_msg.write(address, [register]), reply)
        return bytes(reply)

    def write(self, address: int, register: int, data: bytes) -> None:
        self._bus.write_word_data(address, register, int.from_bytes(data, "little"))


class _SocketBus:
    """The bus of `hil emulate`, since only the kernel can serve a /dev/i2c-N."""

    def __init__(self, path: Path) -> None:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(STAND_IN_TIMEOUT_S)
            connection.connect(str(path))
            self._file = connection.makefile("rwb", buffering=0)  # which keeps it open

    def read(self, address: int, register: int, count: int) -> bytes:
        return bytes.fromhex(self._call("read", address, register, count))

    def write(self, address: int, register: int, data: bytes) -> None:
        self._call("write", address, register, data.hex())

    def close(self) -> None:
        self._file.close()

    def _call(self, *call: str | int) -> Any:
        self._file.write(json.dumps(call).encode() + b"\n")
        if not (line := self._file.readline()):
            raise ConnectionResetError("the stand-in has gone")
        error, result = json.loads(line)
        if error:
            raise OSError(error, os.strerror(error))
        return result


def open_bus(path: Path) -> RegisterBus:
    try:
        return _SocketBus(path) if path.is_socket() else _LinuxBus(path)
    except OSError as error:
        if isinstance(error, PermissionError):
            remedy = "run `sudo usermod -aG i2c $USER` and log in again"
        elif HOST_MODEL.exists() and b"Raspberry Pi" in HOST_MODEL.read_bytes():
            remedy = "a Raspberry Pi's I2C is off until you run `sudo raspi-config nonint do_i2c 0`"
        else:
            remedy = "run `sudo modprobe i2c-dev`, and find the bus with `i2cdetect -l`"
        raise InstrumentError(
            f"cannot open the I2C bus {path}: {error.strerror}; {remedy}"
        ) from error


def is_hardware(path: Path) -> bool:
    node = path.stat()
    return stat.S_ISCHR(node.st_mode) and os.major(node.st_rdev) == I2C_MAJOR


class Registers:
    """Of one chip, which sends the high byte first."""

    def __init__(self, bus: RegisterBus, address: int, name: str) -> None:
        self._bus, self._address, self._name = bus, address, name
        self.log = DeviceLog("i2c", f"{address:#04x}")
        self.retries = 0

    def read(self, register: int, count: int = 2, *, signed: bool = False) -> int:
        transfer = partial(self._bus.read, self._address, register, count)
        data = self._persist(f"read {register:#04x}", transfer)
        self.log.received(data.hex())
        return int.from_bytes(data, signed=signed)

    def write(self, register: int, value: int) -> None:
        transfer = partial(self._bus.write, self._address, register, value.to_bytes(2))
        self._persist(f"write {register:#04x} {value:04x}", transfer)

    def close(self) -> None:
        self._bus.close()

    def _persist(self, request: str, transfer: Callable[[], Any]) -> Any:
        """Repeat a transfer that was not acknowledged."""
        for attempt in range(1, TRIES + 1):
            self.log.sent(request)
            try:
                return transfer()
            except OSError as error:
                cause = error.strerror or str(error)
                self.log.failed(cause)
            self.retries += attempt < TRIES
            time.sleep(0.002 * attempt)  # the bus is never on a virtual clock
        raise InstrumentError(
            f"the {self._name} does not answer ({cause}, {TRIES} tries); "
            "check its supply, SDA and SCL, and its address with `i2cdetect`"
        )
