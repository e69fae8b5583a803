"""The devices' end of the SPI and I2C buses, and the charge that each bus takes."""

from typing import Any

from hil.emulators.device import Device
from hil.emulators.wires import I2C_ADDRESS, I2C_READ, I2C_STOP, LSB_FIRST
from hil.errors import EmulatorLimitError, FirmwareError

I2C_PULL_UP_OHMS = 4700
LINE_FARADS = 15e-12  # an estimate for two pins and a few centimetres of wire
RISING_EDGES = 8 + 2 + 2  # in an SPI byte: of the clock, and on average of each data line
CLOCK_TOLERANCE = 1.06  # a chip's RC oscillator may be that much fast


class Bus:
    def __init__(self, wires: Any, ticks_per_second: int) -> None:
        self._wires = wires
        self._tick = 1 / ticks_per_second
        self.talker: Device | None = None  # the device in the present transfer

    def _check_rate(self, device: Device, bus: str, limit: float) -> None:
        if self._wires.bit * self._tick * limit * CLOCK_TOLERANCE < 1:
            hertz = 1 / (self._wires.bit * self._tick)
            raise FirmwareError(
                f"the {bus} clock is {hertz / 1e3:,.0f} kHz, but the {device.name} allows "
                f"{limit / 1e3:,.0f} kHz"
            )

    def _end(self) -> None:
        if self.talker:
            self.talker.end()
            self.talker = None


class Spi(Bus):
    def __init__(self, wires: Any, ticks_per_second: int) -> None:
        super().__init__(wires, ticks_per_second)
        self.devices: dict[int, Device] = {}  # by the pin of their chip select
        self.sck = self.miso = 0  # the pins, once there is a device
        self._selected = 0
        self._bytes = 0
        self._pulls = 0  # clock pulses made by software

    def sense(self, levels: int, rose: int) -> None:
        selected = 0
        for pin in self.devices:
            selected |= pin & ~levels
        if selected != self._selected:
            self._end()
            self._selected, self._pulls = selected, 0
            device = self.devices.get(selected)
            if device and device.begin(spi=True, reading=False):
                self.talker = device
        elif selected and rose & self.sck:
            self._pulls += 1
            if self._pulls == 8:
                raise EmulatorLimitError("the emulator lacks SPI that software makes on plain pins")

    def transfer(self, byte: int) -> int:
        self._bytes += 1
        self._pulls = 0
        device, mode = self.talker, self._wires.spi_mode
        if not device:
            return 0xFF if self._wires.levels & self.miso else 0
        if mode not in device.spi_modes:
            order = ", least significant bit first" if mode & LSB_FIRST else ""
            allowed = " or ".join(map(str, device.spi_modes))
            raise FirmwareError(
                f"the SPI is in mode {mode & 3}{order}, but the {device.name} needs mode "
                f"{allowed}, most significant bit first"
            )
        self._check_rate(device, "SPI", device.max_spi_hz)
        return device.transfer(byte)

    def note_sent(self, data: bytes) -> None:
        self._bytes += len(data)

    def siemens(self) -> float:
        """Of the pull-ups on MISO, which count as held low all through a transfer."""
        if not self.talker and not self._wires.sinking & self.miso:
            return 0.0
        return sum(1 / device.miso_pull_up_ohms() for device in self.devices.values())

    def take_farads(self) -> float:
        """The charge per volt that the traffic has taken since the last call."""
        count, self._bytes = self._bytes, 0
        return count * RISING_EDGES * LINE_FARADS


class I2c(Bus):
    """A pull-up draws while its line is low. From a start to a stop condition that is all the
    time, but for half of each clock period on SCL and for each 1 bit on SDA."""

    def __init__(self, wires: Any, ticks_per_second: int) -> None:
        super().__init__(wires, ticks_per_second)
        self.devices: list[Device] = []
        self.scl = self.sda = 0  # the pins, once there is a device
        self._open_since: int | None = None
        self._low_ticks = 0.0
        self._by_hand: int | None = None  # a 1, then the bits since a start that software made

    def answer(self, request: int, byte: int, now: int) -> int:
        if request == I2C_STOP:
            self._end()
            self._book(now)
            self._open_since = None
            return 0
        if request == I2C_ADDRESS:
            self._end()
            if self._open_since is None:
                self._open_since = self._wires.started_at
            for device in self.devices:
                if device.i2c_address == byte >> 1:
                    self._check_rate(device, "I2C", device.max_i2c_hz)
                    if device.begin(spi=False, reading=bool(byte & 1)):
                        self.talker = device
        elif request == I2C_READ:
            byte = self.talker.transfer(0xFF) if self.talker else 0xFF
        elif self.talker:
            self.talker.transfer(byte)
        self._low_ticks -= (4.5 + byte.bit_count()) * self._wires.bit
        return byte if request == I2C_READ else self.talker is not None

    def note_sent(self, data: bytes) -> None:
        self._low_ticks -= (4.5 * len(data) + int.from_bytes(data).bit_count()) * self._wires.bit

    def sense(self, levels: int, rose: int, fell: int) -> None:
        """Edges that software made on plain pins."""
        scl, sda = self.scl, self.sda
        if rose & scl:
            for device in self.devices:
                device.clock_pulse()
            if self._by_hand is not None:
                self._by_hand = self._by_hand << 1 | (levels & sda != 0)
                if any(self._by_hand == 0x80 | (each.i2c_address or 0) for each in self.devices):
                    raise EmulatorLimitError(
                        "the emulator lacks I2C that software makes on plain pins"
                    )
        elif levels & scl and (rose | fell) & sda:
            self._by_hand = 1 if fell & sda else None

    def is_stuck(self) -> bool:
        """A device gets stuck only between transfers."""
        return self._open_since is None and any(device.holds_sda for device in self.devices)

    def take_farads(self, now: int) -> float:
        """The charge per volt that the traffic has taken since the last call."""
        self._book(now)
        ticks, self._low_ticks = self._low_ticks, 0.0
        return ticks * self._tick / I2C_PULL_UP_OHMS if self.devices else 0.0

    def _book(self, now: int) -> None:
        if self._open_since is not None:
            self._low_ticks += 2 * (now - self._open_since)
            self._open_since = now
