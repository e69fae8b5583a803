"""Meters without a board: a stepped clock, loads of known charge, and an INA chip behind ioctl."""

import ctypes
import errno
import random
from contextlib import contextmanager
from functools import partial
from math import inf

from pydantic import TypeAdapter
from smbus2 import smbus2

from hil.meters.drivers import MeterTables
from hil.standins.shunt_monitor import CHIPS


class SteppedClock:
    """Time passes only in sleep(), which runs the actions that fall due."""

    def __init__(self):
        self.time, self.timers = 0.0, []

    def now(self):
        return self.time

    def sleep(self, seconds):
        end = self.time + seconds
        while (timer := min(self.timers, key=lambda t: t[0], default=[inf]))[0] <= end:
            self.time = timer[0]
            timer[0] += timer[1]
            timer[2]()
        self.time = end

    @contextmanager
    def every(self, seconds, action):
        timer = [self.time + seconds, seconds, action]
        self.timers.append(timer)
        try:
            yield
        finally:
            self.timers.remove(timer)


def steady(amps):
    return lambda at: amps * at


def pulsed(amps, width=0.25e-3, period=0.02, phase=0.0):
    def coulombs(at):
        whole, part = divmod(at + phase, period)
        return amps * (whole * width + min(part, width))

    return coulombs


class I2cAdapter:
    """Stands in for the kernel under the real smbus2."""

    def __init__(self, chip):
        self.chip, self.address = chip, None
        self.nack_rate, self.nacks, self.random = 0.0, 0, random.Random(1)

    def _maybe_nack(self):
        if self.random.random() < self.nack_rate:
            self.nacks += 1
            raise OSError(errno.EREMOTEIO, "Remote I/O error")

    def ioctl(self, _fd, request, argument):
        if request == smbus2.I2C_FUNCS:
            argument.value = smbus2.I2cFunc.SMBUS_WORD_DATA
        elif request == smbus2.I2C_SLAVE:
            self.address = argument
        elif request == smbus2.I2C_RDWR:
            pointer, reply = argument.msgs[: argument.nmsgs]  # the one pair that all adapters take
            self._maybe_nack()
            data = self.chip.read(reply.addr, *bytes(pointer), reply.len)
            ctypes.memmove(reply.buf, data, reply.len)
        else:
            assert (request, argument.size) == (smbus2.I2C_SMBUS, smbus2.I2C_SMBUS_WORD_DATA)
            self._maybe_nack()
            data = argument.data.contents
            if argument.read_write == smbus2.I2C_SMBUS_READ:
                word = self.chip.read(self.address, argument.command, 2)
                data.word = int.from_bytes(word, "little")  # SMBus has the low byte first
            else:
                self.chip.write(self.address, argument.command, data.word.to_bytes(2, "little"))


def plug_monitor(driver, monkeypatch, tmp_path, clock, coulombs, shunt_ohms=10, **chip_options):
    """The adapter, and the settings that reach it. Zeros go to a cache of the test's own."""
    options = {"volts": 3.3, **chip_options}
    adapter = I2cAdapter(CHIPS[driver](clock.now, coulombs, shunt_ohms=shunt_ohms, **options))
    monkeypatch.setattr(smbus2, "ioctl", adapter.ioctl)
    monkeypatch.setenv("HIL_CACHE", str(tmp_path / "cache"))
    (node := tmp_path / "i2c-7").touch()
    table = {"driver": driver, "measures": "chip", "bus": str(node), "shunt_ohms": shunt_ohms}
    return adapter, TypeAdapter(MeterTables).validate_python(table)[0]


plug_ina226 = partial(plug_monitor, "ina226")


def watch(meter, clock, seconds):
    with meter.record() as trace:
        clock.sleep(seconds)
    return trace
