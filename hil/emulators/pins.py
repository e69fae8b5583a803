"""A chip's pins: their names, how each is set, and a log of their changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from hil.errors import InputError
from hil.files import unknown

PULL_OHMS = 35e3  # both chips' data sheets give 20 to 50 kΩ


class PinState(Enum):
    LOW = auto()
    HIGH = auto()
    PULLED_DOWN = auto()
    PULLED_UP = auto()
    OPEN = auto()  # an input that draws current while it floats
    UNUSED = auto()  # by the port: a peripheral has it, or its input is cut off


@dataclass(frozen=True)
class Pinout:
    ports: Sequence[str]  # each with a digit added names a pin
    sck: str
    miso: str
    scl: str
    sda: str

    @property
    def names(self) -> list[str]:
        return [f"{port}{bit}" for port in self.ports for bit in range(8)]

    def mask(self, pin: str) -> int:
        names = self.names
        if pin not in names:
            raise InputError(unknown("pin", pin, names))
        return 1 << names.index(pin)


@dataclass
class PinLog:
    """Each change of some pins. Bit i of a value says that the i-th of them is high."""

    pins: Sequence[int]
    times: list[float] = field(default_factory=list)
    values: list[int] = field(default_factory=list)

    def note(self, now: float, levels: int) -> None:
        value = sum(1 << bit for bit, pin in enumerate(self.pins) if levels & pin)
        if value != (self.values[-1] if self.values else 0):
            self.times.append(now)
            self.values.append(value)
