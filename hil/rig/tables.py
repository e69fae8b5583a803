"""The keys of a rig file."""

from math import isclose
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from hil.boards.flashers.own_command import PLACEHOLDER, PLACEHOLDERS
from hil.budgets import Budget
from hil.export.sensors import sensor_named
from hil.files import StrictModel, unknown
from hil.meters.battery import Battery, from_format_1
from hil.meters.drivers import MeterTables, SupplyTable
from hil.meters.ppk2.meter import Ppk2MeterSettings
from hil.meters.scpi_meter import ScpiMeterSettings
from hil.rig.sensor import SensorTable

EMULATOR = "emulator"
LOCK_WAIT_S = 60.0
EMULATOR_KEYS = {"port", "type", "revision", "baud", "clock_mhz", "sensor", "battery", "budgets"}

Word = Annotated[str, Field(pattern=r"^[^\x00]+$")]
# A board's name becomes a folder's and a test's.
BoardName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=64)]


class BoardTable(StrictModel):
    port: Word
    type: str | None = None
    revision: str | None = None
    baud: int | None = Field(default=None, ge=1200)
    clock_mhz: PositiveInt | None = None
    stand_in: bool = False
    lines_isolated: bool = False
    flash_program: Word | None = None
    flash_driver: Annotated[str, Field(pattern=r"^\w[\w-]*$")] | None = None
    flash_baud: int | None = Field(default=None, ge=1200)
    flash_command: Annotated[list[Word], Field(min_length=1)] | None = None
    flash_timeout_s: float | None = Field(default=None, gt=0, le=3600)
    meter: MeterTables = ()
    supply: SupplyTable | None = None
    sensor: SensorTable | None = None
    battery: Battery = Field(default_factory=Battery)
    budgets: dict[str, Budget] = Field(default_factory=dict)

    @field_validator("flash_command", mode="before")
    @classmethod
    def _is_not_a_line(cls, command: object) -> object:
        if isinstance(command, str):
            raise ValueError('no shell reads it, so write a list: ["my-flasher", "{hex}"]')
        return command

    @field_validator("flash_command")
    @classmethod
    def _names_the_image(cls, command: list[str]) -> list[str]:
        used = {name for word in command[1:] for name in PLACEHOLDER.findall(word)}
        if strange := sorted(used - set(PLACEHOLDERS)):
            raise ValueError(unknown("placeholder", strange[0], PLACEHOLDERS))
        if not used & {"elf", "hex"}:
            raise ValueError("needs {hex} or {elf} among its arguments")
        return command

    @model_validator(mode="after")
    def _uses_every_key(self) -> Self:
        if self.port == EMULATOR and (unused := sorted(self.model_fields_set - EMULATOR_KEYS)):
            raise ValueError(f"{unused[0]} does not apply to an emulated board")
        if self.flash_command and (self.flash_program or self.flash_driver or self.flash_baud):
            raise ValueError("flash_command replaces the other keys of the flasher; keep one")
        return self

    @model_validator(mode="after")
    def _spares_the_sensor(self) -> Self:
        """Here, because the doctor switches the supply on."""
        if self.sensor and self.supply and not self.sensor.level_shifted:
            sensor = sensor_named(self.sensor.type)
            if self.supply.volts > sensor.max_volts:
                raise ValueError(
                    f"the supply's {self.supply.volts:g} V are above the {sensor.label}'s "
                    f"{sensor.max_volts:g} V; lower them, or set level_shifted if that is so"
                )
        return self

    @model_validator(mode="after")
    def _gives_a_ppk2_one_role(self) -> Self:
        for meter in (each for each in self.meter if isinstance(each, Ppk2MeterSettings)):
            is_supply = self.supply is not None and self.supply.lock_key == meter.lock_key
            if is_supply and meter.volts:
                raise ValueError("the PPK2 is the supply too, so remove `volts` from the meter")
            if not is_supply and not meter.volts:
                raise ValueError(
                    "the PPK2 reads only current: state the rail's `volts`, or name the same "
                    "`port` as the supply too"
                )
        return self

    @model_validator(mode="after")
    def _has_one_voltage(self) -> Self:
        """Power is the current times a stated `volts`, so a stale one scales every figure."""
        for meter in self.meter:
            stated = (
                meter.volts if isinstance(meter, ScpiMeterSettings | Ppk2MeterSettings) else None
            )
            if stated and self.supply and not isclose(stated, self.supply.volts, rel_tol=0.01):
                raise ValueError(
                    f"the meter's volts are {stated:g} but the supply's {self.supply.volts:g}; "
                    "both are the voltage ahead of the meter"
                )
        return self


class RigFile(StrictModel):
    format: Literal[1, 2] = 2
    lock_wait_s: float = Field(default=LOCK_WAIT_S, ge=0, le=86400)
    allow_generated_data: bool = False  # counts only while every board is emulated
    boards: dict[BoardName, BoardTable] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _is_not_newer(cls, data: object) -> object:
        if isinstance(data, dict) and isinstance(number := data.get("format"), int) and number > 2:
            raise ValueError(f"format {number} is for a later release; upgrade fastgrnn-hil")
        return data

    @model_validator(mode="after")
    def _from_format_1(self) -> Self:
        """Format 1 needed no `format` key. A real board without a sensor shows such a file."""
        is_stated = "format" in self.model_fields_set
        for name, board in self.boards.items():
            if self.format == 1 or not (is_stated or board.sensor or board.port == EMULATOR):
                budgets = from_format_1(board.budgets)
                self.boards[name] = board.model_copy(update={"budgets": budgets})
        return self

    @model_validator(mode="after")
    def _has_a_board(self) -> Self:
        if not self.boards:
            raise ValueError("it names no board; add a table such as [boards.uno] with its `port`")
        return self

    @model_validator(mode="after")
    def _overfeeds_no_board(self) -> Self:
        """`channel` is easily left at 1, and the Uno's 5 V would destroy an MSP430 on it."""
        fed: dict[str, tuple[str, float]] = {}
        for name, board in self.boards.items():
            if supply := board.supply:
                other, volts = fed.setdefault(supply.output_name, (name, supply.volts))
                if volts != supply.volts:
                    raise ValueError(
                        f"{other} ({volts:g} V) and {name} ({supply.volts:g} V) are both on "
                        f"{supply.output_name}; give each an output or `channel` of its own"
                    )
        return self
