"""Choosing the driver that a rig file's `meter` or `supply` table names."""

from importlib.metadata import entry_points
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, SerializeAsAny

from hil.clock import Clock
from hil.files import unknown
from hil.meters.descriptions import shipped
from hil.meters.ina226 import Ina226Settings
from hil.meters.ina228 import Ina228Settings
from hil.meters.meter import Meter
from hil.meters.ppk2.meter import Ppk2MeterSettings
from hil.meters.ppk2.supply import Ppk2SupplySettings
from hil.meters.profile import Profile
from hil.meters.scpi_meter import ScpiMeterSettings
from hil.meters.scpi_supply import ScpiSupplySettings
from hil.meters.settings import MeterSettings
from hil.meters.supply import SupplySettings

ENTRY_POINTS = "fastgrnn_hil.meters"


def _driver(table: Any, known: list[str]) -> str:
    if not isinstance(table, dict) or "driver" not in table:
        raise ValueError(f"needs to be a table with a `driver`, one of: {', '.join(known)}")
    if table["driver"] not in known:
        raise ValueError(unknown("driver", str(table["driver"]), known))
    return str(table["driver"])


def _meter_settings(table: Any) -> MeterSettings:
    own: dict[str, type[MeterSettings]] = {
        "ina226": Ina226Settings,
        "ina228": Ina228Settings,
        "ppk2": Ppk2MeterSettings,
        **dict.fromkeys(["scpi", *shipped("meter")], ScpiMeterSettings),
    }
    added = entry_points(group=ENTRY_POINTS)
    driver = _driver(table, [*own, *sorted(added.names)])
    if driver in own:
        return own[driver].model_validate(table)
    try:
        found = added[driver].load()
    except (ImportError, AttributeError) as error:
        raise ValueError(f"cannot load {added[driver].value}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, MeterSettings)):
        raise ValueError(f"{added[driver].value} is not a subclass of MeterSettings")
    return found.model_validate(table)


def _supply_settings(table: Any) -> SupplySettings:
    is_ppk2 = _driver(table, ["ppk2", "scpi", *shipped("supply")]) == "ppk2"
    return (Ppk2SupplySettings if is_ppk2 else ScpiSupplySettings).model_validate(table)


def _comparable(meters: tuple[MeterSettings, ...]) -> tuple[MeterSettings, ...]:
    if len(meters) > 2:
        raise ValueError("a board takes at most two meters")
    if len({meter.lock_key for meter in meters}) < len(meters):
        raise ValueError("the two meters are the same device")
    if len({meter.measures for meter in meters}) > 1:
        raise ValueError("two meters are checked against each other, so `measures` must match")
    return meters


MeterTable = Annotated[SerializeAsAny[MeterSettings], BeforeValidator(_meter_settings)]
MeterTables = Annotated[
    tuple[MeterTable, ...],
    BeforeValidator(lambda tables: tables if isinstance(tables, list | tuple) else [tables]),
    AfterValidator(_comparable),
]
SupplyTable = Annotated[SerializeAsAny[SupplySettings], BeforeValidator(_supply_settings)]


def open_meter(settings: MeterSettings, clock: Clock, profile: Profile) -> Meter:
    """Open it, and tell it which active current is plausible for its board."""
    meter = settings.open(clock)
    plausible = settings.active_amps or profile.active_amps.get(settings.measures)
    meter.info = meter.info.model_copy(update={"active_amps": plausible})
    return meter
