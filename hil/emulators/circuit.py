"""All that is wired to an emulated chip, apart from its serial line."""

import ctypes
import math
from collections.abc import Mapping, Sequence
from typing import Any

from hil.emulators.buses import I2C_PULL_UP_OHMS, I2c, Spi
from hil.emulators.device import CHIP_SELECT, Device
from hil.emulators.pins import PinLog, Pinout
from hil.emulators.wires import AHEAD_BYTES, ANSWERED, I2C_STOP, SPI_BYTE
from hil.errors import EmulatorLimitError, InputError
from hil.files import unknown

NEVER = 1 << 62
ROUNDING_SECONDS = 1e-9  # so that a device's event has come when the core stops for it


class Circuit:
    """Times that are integers are the core's ticks."""

    def __init__(self, wires: Any, line: Any, ticks_per_second: int) -> None:
        self.pinout: Pinout | None = None
        self.due = NEVER  # when a device next changes by itself
        self._wires, self._line = wires, line  # the line has the core's time
        self._ticks_per_second = ticks_per_second
        self._spi, self._i2c = Spi(wires, ticks_per_second), I2c(wires, ticks_per_second)
        self._devices: list[tuple[Device, list[int]]] = []  # with the pin of each output, or 0
        self._logs: list[PinLog] = []
        self._logged = self._pulled_up = self._levels = 0
        self._ahead = b""
        self._coulombs: float = 0.0
        self._siemens = 0.0
        self._booked_at = 0

    def attach(self, device: Device, pins: Mapping[str, str]) -> None:
        pinout, wires, spi, i2c = self._require_pins(), self._wires, self._spi, self._i2c
        known = [*device.outputs, *[CHIP_SELECT] * bool(device.spi_modes)]
        for name in sorted(pins.keys() - known):
            raise InputError(unknown(f"pin of the {device.name}", name, known))
        masks = {name: pinout.mask(pin) for name, pin in pins.items()}
        if select := masks.get(CHIP_SELECT):
            spi.devices[select] = device
            spi.sck, spi.miso = pinout.mask(pinout.sck), pinout.mask(pinout.miso)
        else:
            i2c.devices.append(device)
            i2c.scl, i2c.sda = pinout.mask(pinout.scl), pinout.mask(pinout.sda)
        self._pulled_up |= select or i2c.scl | i2c.sda
        self._levels |= self._pulled_up
        wires.outside_changed = 1  # so `levels` is out of date until the core has run
        wires.watched |= self._pulled_up | spi.sck | spi.miso
        self._devices.append((device, [masks.get(name, 0) for name in device.outputs]))
        self.serve()

    def watch(self, pins: Sequence[str]) -> PinLog:
        log = PinLog([self._require_pins().mask(pin) for pin in pins])
        log.note(self._line.now / self._ticks_per_second, self._wires.levels)
        self._logs.append(log)
        added = sum(set(log.pins)) & ~self._wires.watched
        self._levels = self._levels & ~added | self._wires.levels & added
        self._logged |= sum(set(log.pins))
        self._wires.watched |= self._logged
        return log

    def coulombs(self) -> float:
        """What the buses have taken so far."""
        now = self._line.now
        farads = self._spi.take_farads() + self._i2c.take_farads(now)
        self._coulombs += farads * int(self._wires.millivolts) / 1000
        self._book(now)
        return self._coulombs

    def serve(self) -> None:
        """Tell the devices what the chip has done, and the chip what they do."""
        wires, spi, i2c = self._wires, self._spi, self._i2c
        if not self._devices and not self._logs and not wires.request:
            return
        now = self._line.now
        seconds = now / self._ticks_per_second
        if used := wires.ahead_used:
            bus = spi if spi.talker else i2c
            assert bus.talker
            bus.note_sent(self._ahead[:used])
            bus.talker.skip(used)
            wires.ahead_used = 0
        for device, _ in self._devices:
            device.advance(seconds)

        request = wires.request
        if request == SPI_BYTE:
            wires.byte, wires.request = spi.transfer(wires.byte), ANSWERED
        elif 0 < request < ANSWERED:
            wires.byte = i2c.answer(request, wires.byte, now)
            wires.request = 0 if request == I2C_STOP else ANSWERED
        if wires.levels != self._levels and not wires.outside_changed:
            self._sense(seconds)

        talker = spi.talker or i2c.talker
        self._ahead = ahead = talker.ahead()[:AHEAD_BYTES] if talker else b""
        wires.ahead_count = len(ahead)
        if ahead:
            ctypes.memmove(wires.ahead, ahead, len(ahead))
        self._drive(now)

    def _sense(self, seconds: float) -> None:
        levels = self._wires.levels
        rose, fell, self._levels = levels & ~self._levels, self._levels & ~levels, levels
        self._spi.sense(levels, rose)
        if (rose | fell) & (self._i2c.scl | self._i2c.sda):
            self._i2c.sense(levels, rose, fell)
        if (rose | fell) & self._logged:
            for log in self._logs:
                log.note(seconds, levels)

    def _drive(self, now: int) -> None:
        wires, spi, i2c = self._wires, self._spi, self._i2c
        low, high, due = 0, self._pulled_up, math.inf
        for device, pins in self._devices:
            for pin, level in zip(pins, device.settle(), strict=True):
                if level:
                    high |= pin
                elif level is not None:
                    low |= pin
            if device.due < due:
                due = device.due
        siemens = spi.siemens() if spi.devices else 0.0
        if i2c.devices:
            low |= i2c.sda * i2c.is_stuck()
            siemens += ((wires.sinking | low) & (i2c.scl | i2c.sda)).bit_count() / I2C_PULL_UP_OHMS
        if siemens != self._siemens:
            self._book(now)
            self._siemens = siemens
        if low != wires.outside_low or high != wires.outside_high:
            wires.outside_low, wires.outside_high, wires.outside_changed = low, high, 1
        due = (due + ROUNDING_SECONDS) * self._ticks_per_second
        self.due = NEVER if due == math.inf else max(int(due), now) + 1

    def _book(self, now: int) -> None:
        """Add what has flowed through pull-ups whose lines are held low."""
        seconds, self._booked_at = (now - self._booked_at) / self._ticks_per_second, now
        self._coulombs += self._siemens * seconds * self._wires.millivolts / 1000

    def _require_pins(self) -> Pinout:
        if not self.pinout:
            raise EmulatorLimitError("the emulator lacks the pins and buses of this chip")
        return self.pinout
