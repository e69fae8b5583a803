"""What TI's INA226 and INA228 have in common: a shunt, an I2C address and one converter."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

from pydantic import Field, PositiveFloat, field_validator

from hil.clock import Clock
from hil.errors import InstrumentError
from hil.figures import Source
from hil.meters.connections import on_failure
from hil.meters.i2c import RegisterBus, Registers, is_hardware, open_bus
from hil.meters.meter import MeterInfo
from hil.meters.settings import MeterSettings

TEXAS_INSTRUMENTS = 0x5449
CONFIGURATION, RESET = 0x00, 0x8000
BUS_SECONDS = 0.005


class ShuntSettings(MeterSettings):
    bus: int | str
    address: int = 0x40
    shunt_ohms: PositiveFloat
    shunt_tolerance: float = Field(default=0.01, ge=0, le=0.2)

    @field_validator("bus", mode="before")
    @classmethod
    def _number_or_path(cls, bus: object) -> object:
        if (type(bus) is int and bus >= 0) or (isinstance(bus, str) and bus.startswith("/")):
            return bus
        raise ValueError("give the N of /dev/i2c-N without quotes, or a whole path")

    @field_validator("address")
    @classmethod
    def _possible(cls, address: int) -> int:
        if not 0x40 <= address <= 0x4F:
            raise ValueError("the chip is at 0x40 to 0x4f; i2cdetect prints that without the 0x")
        return address

    @property
    def path(self) -> Path:
        return Path(f"/dev/i2c-{self.bus}" if isinstance(self.bus, int) else self.bus)

    @property
    def place(self) -> str:
        return f"{self.path} address {self.address:#04x}"

    @property
    def lock_key(self) -> str:
        return f"{self.path.resolve()}:{self.address:#04x}"

    @contextmanager
    def opening(self) -> Iterator[tuple[RegisterBus, Source]]:
        """The bus stays open unless the block fails."""
        bus = open_bus(self.path)
        with on_failure(bus.close):
            yield bus, Source.MEASURED if is_hardware(self.path) else Source.MODELLED


class ShuntMonitor:
    """The one converter serves shunt and bus in turns, and a pulse can hide in the bus's turn.

    So the shunt alone is converted, without a gap, and the bus once before each recording.
    """

    NAME: ClassVar[str]
    MAKER_REGISTER: ClassVar[int]  # the die's id is in the next one
    DIE: ClassVar[int]
    MODE_REGISTER: ClassVar[int]
    WATCH_SHUNT: ClassVar[int]  # the mode that converts the shunt alone
    BUS_ONCE: ClassVar[int]  # the mode that converts the bus voltage once
    FLAGS_REGISTER: ClassVar[int]
    READY: ClassVar[int]  # the flag of a finished conversion

    info: MeterInfo

    def __init__(self, bus: RegisterBus, settings: ShuntSettings, clock: Clock) -> None:
        self._clock, self._name = clock, f"{self.NAME} at {settings.place}"
        self._registers = Registers(bus, settings.address, self._name)
        maker, die = (self._registers.read(self.MAKER_REGISTER + n) for n in range(2))
        if maker != TEXAS_INSTRUMENTS or die >> 4 != self.DIE:
            raise InstrumentError(
                f"the device at {settings.place} is no {self.NAME}: its maker and die are "
                f"{maker:#06x} and {die:#06x}, not {TEXAS_INSTRUMENTS:#x} and {self.DIE:#x}x; "
                "check `driver`, and note that some modules carry a look-alike chip"
            )
        self._registers.write(CONFIGURATION, RESET)

    @property
    def retries(self) -> int:
        return self._registers.retries

    def volts(self) -> float:
        self._registers.write(self.MODE_REGISTER, self.BUS_ONCE)
        for _ in range(20):
            self._clock.sleep(BUS_SECONDS)
            if self._registers.read(self.FLAGS_REGISTER) & self.READY:
                return self._bus_volts()
        raise InstrumentError(f"the {self._name} finishes no conversion; check its supply")

    def close(self) -> None:
        self._registers.close()

    @abstractmethod
    def _bus_volts(self) -> float: ...

    def _has_restarted(self) -> bool:
        """After a dip of its supply it is back in a mode that watches only part of the time."""
        if self._registers.read(self.MODE_REGISTER) == self.WATCH_SHUNT:
            return False
        self._registers.log.failed("the chip has lost its settings")
        self._registers.retries += 1
        return True

    def _overload(self, *, is_negative: bool) -> InstrumentError:
        hint = "; it is negative, so the shunt is also reversed" if is_negative else ""
        return InstrumentError(
            f"the {self._name} is overloaded, beyond {self.info.full_scale_amps * 1e3:.3g} mA: "
            f"use a smaller shunt, or look for a short or an open shunt{hint}"
        )
