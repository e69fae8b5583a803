"""An INA226 at the level of its registers, as seen through an I2C adapter.

It shares no constant with the driver, so that a mistake in one is not hidden by the other.
"""

from hil.meters.register_model import AVERAGES, RegisterModel

CONVERSION_MICROS = (140, 204, 332, 588, 1100, 2116, 4156, 8244)
AT_RESET = {0: 0x4127, 1: 0, 2: 0, 3: 0, 4: 0, 5: 0, 6: 0, 7: 0, 0xFE: 0x5449, 0xFF: 0x2260}
CVRF, OVF = 0x0008, 0x0004


class Ina226Model(RegisterModel):
    def power_up(self) -> None:
        self.registers = dict(AT_RESET)
        self._started, self._results = self._now(), 0

    def read(self, address: int, register: int, count: int) -> bytes:
        self._select(address, register)
        value = self.registers[register] & 0xFFFF
        if register == 6:
            self.registers[6] &= ~CVRF
        return value.to_bytes(2).ljust(count, b"\xff")

    def write(self, address: int, register: int, data: bytes) -> None:
        self._select(address, register)
        value = int.from_bytes(data)
        if register == 0 and value & 0x8000:
            self.power_up()
        elif register == 0:
            self.registers[0] = 0x4000 | value & 0x0FFF
            self._started, self._results = self._now(), 0
            if value & 3:  # any mode but power-down
                self.registers[6] &= ~CVRF
        elif register in (5, 6, 7):
            writable = {5: 0x7FFF, 6: 0xFC03, 7: 0xFFFF}[register]
            self.registers[register] = self.registers[register] & ~writable | value & writable

    def _catch_up(self) -> None:
        """Latch the last result that is complete by now; earlier unread ones are lost."""
        registers, setting = self.registers, self.registers[0]
        count, micro = AVERAGES[setting >> 9 & 7], 1e-6 * self._slowness
        shunt_time = CONVERSION_MICROS[setting >> 3 & 7] * micro if setting & 1 else 0.0
        bus_time = CONVERSION_MICROS[setting >> 6 & 7] * micro if setting & 2 else 0.0
        turn = shunt_time + bus_time
        results = int((self._now() - self._started) / (count * turn) + 1e-9) if turn else 0
        if not setting & 4:  # a single shot
            results = min(results, 1)
        if results == self._results:
            return
        self._results = results
        if shunt_time:
            start = self._started + (results - 1) * count * turn
            # The shunt is not watched during the bus's turn.
            spans, length = (count, shunt_time) if bus_time else (1, count * shunt_time)
            starts = (start + span * turn for span in range(spans))
            charge = sum(self._coulombs(at + length) - self._coulombs(at) for at in starts)
            code = round(charge / (count * shunt_time) * self.shunt_ohms / 2.5e-6)
            registers[1] = max(-0x8000, min(code, 0x7FFF))
            registers[4] = int(registers[1] * registers[5] / 2048)
        if bus_time:
            registers[2] = min(round(self.volts / 1.25e-3), 0x7FFF)
            registers[3] = abs(registers[4]) * registers[2] // 20000
        overflowed = not -0x8000 <= registers[4] <= 0x7FFF or registers[3] > 0xFFFF
        registers[6] = registers[6] & ~OVF | CVRF | (OVF if overflowed else 0)
