"""Any SCPI instrument as a supply, driven by its description."""

from math import isclose
from typing import Self

from pydantic import model_validator

from hil.clock import Clock
from hil.errors import RigError
from hil.meters.descriptions import SupplyCommands
from hil.meters.scpi import Dialogue, ScpiSettings
from hil.meters.supply import Supply, SupplyLimits, SupplySettings

PROTECT_MARGIN = 0.2  # volts between the output and its overvoltage protection


class ScpiSupplySettings(SupplySettings, ScpiSettings):
    ROLE = "supply"

    limit_amps: float
    commands: SupplyCommands

    @property
    def output_name(self) -> str:
        return f"channel {self.channel} of {self.lock_key}"

    @property
    def most_amps(self) -> float:
        return self.limit_amps

    @property
    def protect_volts(self) -> float:
        levels = self.commands.protect_volts
        fitting = (level for level in levels if level >= round(self.volts + PROTECT_MARGIN, 6))
        return min(fitting, default=max(levels, default=0.0))

    @model_validator(mode="after")
    def _sensible(self) -> Self:
        if self.channel > self.commands.channels:
            raise ValueError(f"channel must be at most {self.commands.channels}")
        if not 0 < self.limit_amps <= 1:
            raise ValueError("limit_amps is in amperes, above 0 and at most 1: 20 mA is 0.02")
        return self

    def open(self, limits: SupplyLimits, clock: Clock) -> "ScpiSupply":
        return ScpiSupply(self, limits, clock)


class ScpiSupply(Supply):
    _settings: ScpiSupplySettings

    def __init__(self, settings: ScpiSupplySettings, limits: SupplyLimits, clock: Clock) -> None:
        values = {key: getattr(settings, key) for key in ("volts", "limit_amps", "protect_volts")}
        self._commands, self._talk = settings.commands, Dialogue(settings, **values)
        super().__init__(self._talk.name, settings, limits, clock)

    @property
    def retries(self) -> int:
        return self._talk.retries

    def volts(self) -> float:
        return self._talk.number(self._commands.read_volts)

    def disconnect(self) -> None:
        self._talk.instrument.disconnect()

    def _set_up(self) -> None:
        # A guard, because an SMU may move the limit when its meter half changes range.
        self._talk.instrument.guards[self] = self._require_settings
        self._talk.set_up()

    def _switch(self, on: bool) -> None:
        self._talk.send(self._commands.output_on if on else self._commands.output_off)

    def _require_health(self) -> None:
        self._talk.expect(self._commands.expects)

    def _release(self) -> None:
        self._talk.instrument.guards.pop(self, None)
        self._talk.instrument.release()

    def _require_settings(self) -> None:
        for what, query, wanted in (
            ("voltage", self._commands.volts_setting, self._settings.volts),
            ("current limit", self._commands.limit_setting, self._settings.limit_amps),
        ):
            found = self._talk.number(query)
            if not isclose(found, wanted, rel_tol=0.005):
                raise RigError(
                    f"{self._name} holds a {what} of {found:g}, not {wanted:g}; choose a "
                    "value that it can set (an SMU ties the limit to the meter's range_amps)"
                )
