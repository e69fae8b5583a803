"""The PPK2 as a supply. It has neither a current limit to set nor a voltmeter."""

from pydantic import Field

from hil.clock import Clock
from hil.meters.ppk2.kit import HIGHEST_VOLTS, LOWEST_VOLTS, SOURCE, Kit, Ppk2Settings
from hil.meters.supply import Supply, SupplyLimits, SupplySettings


class Ppk2SupplySettings(SupplySettings, Ppk2Settings):
    volts: float = Field(ge=LOWEST_VOLTS, le=HIGHEST_VOLTS)

    @property
    def output_name(self) -> str:
        return f"the output of {self.port}"

    def open(self, limits: SupplyLimits, clock: Clock) -> "Ppk2Supply":
        return Ppk2Supply(self, limits, clock)


class Ppk2Supply(Supply):
    def __init__(self, settings: Ppk2SupplySettings, limits: SupplyLimits, clock: Clock) -> None:
        self._kit = Kit.share(settings)
        super().__init__(self._kit.name, settings, limits, clock)

    def _set_up(self) -> None:
        self._kit.set_up(SOURCE, self._settings.volts)

    def _switch(self, on: bool) -> None:
        self._kit.switch(on)

    def _release(self) -> None:
        self._kit.release()
