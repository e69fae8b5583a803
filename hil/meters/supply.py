"""A programmable supply, and the rules that keep it from harming the board or lying about it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from math import isclose

from pydantic import PositiveFloat

from hil.clock import Clock
from hil.errors import RigError
from hil.meters.meter import Finding
from hil.meters.settings import DeviceSettings

PIN_MARGIN = 0.3  # volts that a pin tolerates above its supply
RAIL_DOWN = 0.5  # volts; well under either chip's reset threshold
SETTLE_SECONDS = 3.0
OFF_SECONDS = 0.5

Voltmeter = Callable[[], float | None]


@dataclass(frozen=True)
class SupplyLimits:
    max_volts: float  # of the board
    probe_volts: float  # the level of the probe's or USB bridge's lines
    isolated: bool  # those lines cannot feed the board when its supply is off


class SupplySettings(DeviceSettings):
    volts: PositiveFloat
    probe_volts: PositiveFloat | None = None  # where a level shifter stands before the probe

    @property
    @abstractmethod
    def output_name(self) -> str:
        """The same for any two tables that name the same output."""

    @property
    def most_amps(self) -> float:
        return 1.0

    @abstractmethod
    def open(self, limits: SupplyLimits, clock: Clock) -> "Supply":
        """Connect and identify it, leaving its settings and output as they are."""


class Supply(ABC):
    """The rules. A driver adds the commands of its instrument, which are the last few methods."""

    def __init__(
        self, name: str, settings: SupplySettings, limits: SupplyLimits, clock: Clock
    ) -> None:
        self._name, self._settings, self._limits, self._clock = name, settings, limits, clock
        self._is_on = False

    def check(self) -> Finding:
        volts, highest = self._settings.volts, self._limits.max_volts
        probe = self._settings.probe_volts or self._limits.probe_volts
        text = f"{self._name}: {volts:g} V, limited to {self._settings.most_amps:g} A"
        if volts > highest:
            remedy = f"set the supply's volts to {probe:g}"
            return Finding(False, f"{text}, is above the board's {highest:g} V", remedy)
        if round(abs(volts - probe), 6) > PIN_MARGIN:
            fault = f"{text}, is over {PIN_MARGIN} V from the probe's {probe:g} V"
            return Finding(False, fault, f"set the supply's volts to {probe:g}")
        if not self._limits.isolated:
            remedy = "to allow power cycling, isolate the probe's lines and set lines_isolated"
            return Finding(True, f"{text}; never switched off", remedy)
        return Finding(True, text)

    def switch_on(self) -> None:
        """Check the limits, set and read back voltage and current limit, and only then go on."""
        if not (finding := self.check()).ok:
            raise RigError(f"{finding.text}; {finding.remedy}")
        self._set_up()
        self._is_on = True
        self._switch(on=True)
        fault = self.output_fault()
        self._require_health()
        if fault:
            raise RigError(fault)

    def output_fault(self) -> str | None:
        wanted = self._settings.volts
        found = self._settle(self.volts, lambda volts: isclose(volts, wanted, rel_tol=0.03))
        if found is None:
            return None
        return (
            f"{self._name} gives {found:.2f} V, not {wanted:g} V: its output is off or in "
            "current limit; look for a short, or raise limit_amps"
        )

    def cycle(self, rail: Voltmeter = lambda: None) -> None:
        """Switch off, confirm that the rail fell (by `rail` too), and switch on again."""
        if not self._limits.isolated:
            raise RigError(
                f"{self._name} stays on: the probe would feed the board through its lines; "
                "isolate them and set lines_isolated"
            )
        try:
            self._switch_off(rail)
            self._clock.sleep(OFF_SECONDS)
        finally:
            self.switch_on()  # a board that is fed through a pin must not be left so

    def close(self) -> None:
        """Switch off only what was switched on here, and only if the lines are isolated."""
        try:
            if self._is_on and self._limits.isolated:
                try:
                    self._switch_off()
                except RigError:
                    self.switch_on()
                    raise
        finally:
            self._release()

    def _switch_off(self, rail: Voltmeter = lambda: None) -> None:
        self._switch(on=False)
        found = self._settle(
            lambda: max(self.volts() or 0.0, rail() or 0.0), lambda volts: volts < RAIL_DOWN
        )
        if found is not None:
            raise RigError(
                f"the rail stays at {found:.2f} V with {self._name} off: something else "
                "feeds the board, such as the probe's RX line; fix that or unset lines_isolated"
            )

    def _settle(self, read: Voltmeter, is_good: Callable[[float], bool]) -> float | None:
        """None once the voltage is good or if it cannot be read, or else the last one seen."""
        deadline = self._clock.now() + SETTLE_SECONDS
        while (volts := read()) is not None and not is_good(volts):
            if self._clock.now() > deadline:
                return volts
            self._clock.sleep(0.1)
        return None

    @abstractmethod
    def _set_up(self) -> None:
        """Apply the settings and read them back, without switching it on."""

    @abstractmethod
    def _switch(self, on: bool) -> None: ...

    @abstractmethod
    def _release(self) -> None: ...

    @property
    def retries(self) -> int:
        return 0

    def volts(self) -> float | None:
        """As measured; None if it has no voltmeter."""
        return None

    def _require_health(self) -> None:  # noqa: B027
        """Raise RigError if it says that it is in current limit, or the like."""

    def disconnect(self) -> None:  # noqa: B027
        """If it serves other boards too, leave it to them until the next command."""
