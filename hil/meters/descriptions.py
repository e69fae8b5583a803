"""How a SCPI instrument is spoken to, as data: shipped in fixtures/ or written in a rig file."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from hil.files import StrictModel, read_toml, unknown
from hil.paths import FIXTURES

Role = Literal["meter", "supply"]
ScpiLine = Annotated[str, Field(pattern=r"^[ -~]+$")]  # one line of ASCII
Query = Annotated[str, Field(pattern=r"^[ -~]*\?[ -~]*$")]
PLACEHOLDER = re.compile(r"\{(\w*)\}")


def fill(command: str, values: Mapping[str, float]) -> str:
    return PLACEHOLDER.sub(lambda match: f"{values[match[1]]:g}", command)


def _placeholders(commands: Iterable[str], known: list[str]) -> set[str]:
    found = {name for command in commands for name in PLACEHOLDER.findall(command)}
    if strange := sorted(found - set(known)):
        raise ValueError(unknown("placeholder", strange[0], known))
    return found


class Expectation(StrictModel):
    query: Query
    reply: str
    otherwise: str  # what another reply means, and how to fix it


class Commands(StrictModel):
    identity: str = Field(min_length=1)  # a part of the reply to *IDN?
    requires: tuple[Expectation, ...] = ()  # asked before anything is set
    setup: tuple[ScpiLine, ...]
    error_query: Query | Literal[""] = "SYST:ERR?"
    expects: tuple[Expectation, ...] = ()  # asked after each recording, or with the output on

    def queries(self) -> list[str]:
        return [self.error_query, *(each.query for each in self.requires + self.expects)]


class CurrentRange(StrictModel):
    amps: PositiveFloat
    gain_error: float = Field(ge=0, le=0.2)
    offset_amps: PositiveFloat
    burden_ohms: NonNegativeFloat


class MeterCommands(Commands):
    before_trial: tuple[ScpiLine, ...] = ()  # such as a fresh zero, hours after the set-up
    read_amps: Query
    reading_seconds: PositiveFloat
    read_volts: Query | None = None
    volts_error: float = Field(default=0.01, ge=0, le=0.2)
    ranges: tuple[CurrentRange, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _fillable(self) -> Self:
        reads = [*self.before_trial, self.read_amps, self.read_volts or ""]
        _placeholders([*self.setup, *reads, *self.queries()], ["range_amps", "channel"])
        return self


class SupplyCommands(Commands):
    channels: int = Field(default=1, ge=1, le=64)
    volts_setting: Query
    limit_setting: Query
    output_on: ScpiLine
    output_off: ScpiLine
    read_volts: Query
    # The levels of its overvoltage protection, of which {protect_volts} is the lowest that fits.
    protect_volts: tuple[PositiveFloat, ...] = ()

    @model_validator(mode="after")
    def _safe(self) -> Self:
        known = ["volts", "limit_amps", "channel", *(["protect_volts"] * bool(self.protect_volts))]
        settings = [self.volts_setting, self.limit_setting, self.output_on, self.output_off]
        _placeholders([*settings, self.read_volts, *self.queries()], known)
        if not _placeholders(self.setup, known) >= {"volts", "limit_amps"}:
            raise ValueError("setup must set both {volts} and {limit_amps}")
        channels = [dict.fromkeys(known, 0) | {"channel": n + 1} for n in range(self.channels)]
        setup = ";".join(self.setup)
        on = self.output_on.lstrip(":")
        if any(fill(on, each).upper() in fill(setup, each).upper() for each in channels):
            raise ValueError("setup must not switch the output on: the settings are checked first")
        return self


class Description(StrictModel):
    format: Literal[1]
    meter: MeterCommands | None = None
    supply: SupplyCommands | None = None


@cache
def shipped(role: Role) -> dict[str, Commands]:
    """By the name of their driver."""
    paths = sorted((FIXTURES / "instruments").glob("*.toml"))
    found = {path.stem: getattr(read_toml(path, Description), role) for path in paths}
    return {driver: commands for driver, commands in found.items() if commands}
