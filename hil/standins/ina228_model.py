"""An INA228 at the level of its registers, as seen through an I2C adapter.

It shares no constant with the driver, so that a mistake in one is not hidden by the other.
"""

import math

from hil.meters.register_model import AVERAGES, RegisterModel

CONVERSION_MICROS = (50, 84, 150, 280, 540, 1052, 2074, 4120)
AT_RESET = dict.fromkeys(range(0x12), 0) | {
    0x01: 0xFB68,
    0x02: 0x1000,
    0x0B: 0x0001,
    0x0C: 0x7FFF,
    0x0D: 0x8000,
    0x0E: 0x7FFF,
    0x10: 0x7FFF,
    0x11: 0xFFFF,
    0x3E: 0x5449,
    0x3F: 0x2281,
}
SIZES = {0x04: 3, 0x05: 3, 0x07: 3, 0x08: 3, 0x09: 5, 0x0A: 5}  # in bytes; the others have two
WRITABLE = {0x00: 0x3FF0, 0x01: 0xFFFF, 0x02: 0x7FFF, 0x0B: 0xF000, 0x0C: 0xFFFF, 0x0D: 0xFFFF}
LATCH, OVER, UNDER, READY = 0x8000, 0x40, 0x20, 0x02
MOST_PIECES = 2000  # after a longer silence, several conversions are taken as one


class Ina228Model(RegisterModel):
    """A slow oscillator also makes the sum count too few seconds."""

    def power_up(self) -> None:
        self.registers, self._charge = dict(AT_RESET), 0.0
        self._begin()

    def read(self, address: int, register: int, count: int) -> bytes:
        self._select(address, register)
        size = SIZES.get(register, 2)
        value = self.registers[register] % (1 << 8 * size)
        if register == 0x0B:
            self.registers[0x0B] &= ~(READY | OVER | UNDER if value & LATCH else READY)
        return value.to_bytes(size).ljust(count, b"\xff")[:count]

    def write(self, address: int, register: int, data: bytes) -> None:
        self._select(address, register)
        value, mask = int.from_bytes(data), WRITABLE.get(register, 0)
        self.registers[register] = self.registers[register] & ~mask | value & mask
        if register == 0x00 and value & 0x8000:
            self.power_up()
        elif register == 0x00 and value & 0x4000:
            self._charge = self.registers[0x0A] = 0
        elif register == 0x01:
            self.registers[0x0B] &= ~READY
            self._begin()

    def _begin(self) -> None:
        self._started, self._turns = self._now(), 0
        self._codes: list[int] = []  # towards the next average

    def _catch_up(self) -> None:
        """A turn converts each enabled input once."""
        setting = self.registers[0x01]
        mode, count = setting >> 12, AVERAGES[setting & 7]
        bus, shunt, temperature = (
            CONVERSION_MICROS[setting >> shift & 7] * 1e-6 * self._slowness * bool(mode & bit)
            for bit, shift in ((1, 9), (2, 6), (4, 3))
        )
        turn = bus + shunt + temperature
        turns = int((self._now() - self._started) / turn + 1e-9) if turn else 0
        if not mode & 8:  # a single shot
            turns = min(turns, count)
        stride = math.ceil((turns - self._turns) / MOST_PIECES) or 1
        for first in range(self._turns, turns, stride) if shunt else ():
            start, lump = self._started + first * turn, min(stride, turns - first)
            watched = shunt if shunt < turn else lump * shunt  # it is blind in the others' turns
            amps = (self._coulombs(start + watched) - self._coulombs(start)) / watched
            self._convert(amps, count, lump * turn / self._slowness if mode & 8 else 0.0)
        if turns // count > self._turns // count:
            self.registers[0x0B] |= READY
            if bus:
                self.registers[0x05] = round(self.volts / 195.3125e-6) << 4
        self._turns = turns

    def _convert(self, amps: float, count: int, seconds: float) -> None:
        registers = self.registers
        fine = 4 if registers[0x00] & 0x10 else 1
        code = max(-(2**19), min(round(amps * self.shunt_ohms / 312.5e-9 * fine), 2**19 - 1))
        scale = 4096 / registers[0x02] if registers[0x02] else 0.0
        self._charge += code * scale * seconds
        registers[0x0A] = math.floor(self._charge)
        over, under = ((registers[each] ^ 0x8000) - 0x8000 for each in (0x0C, 0x0D))
        if not registers[0x0B] & LATCH:
            registers[0x0B] &= ~(OVER | UNDER)
        registers[0x0B] |= OVER * (code >> 4 > over) | UNDER * (code >> 4 < under)
        self._codes.append(code)
        if len(self._codes) >= count:
            mean, self._codes = sum(self._codes) / count, []
            registers[0x04], registers[0x07] = round(mean) << 4, round(mean * scale) << 4
