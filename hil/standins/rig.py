"""A whole rig of stand-ins, and the rig file that reaches it."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from hil.errors import InputError
from hil.export.sensors import sensor_named
from hil.files import unknown, write_whole
from hil.instruction_set import built_in_targets, instruction_sets
from hil.standins.board import StandInBoard
from hil.standins.instrument import InstrumentStandIn
from hil.standins.ppk2 import Ppk2StandIn
from hil.standins.shunt_monitor import CHIPS, ShuntMonitorStandIn

SUPPLIES = ["keithley-2450", "ppk2", "rigol-dp832"]
METERS = [*CHIPS, "keithley-2450", "keysight-3446xa", "ppk2"]


@dataclass
class StandInRig:
    """Each dictionary is by board name. An instrument's class depends on its driver."""

    path: Path  # of the rig file
    boards: dict[str, StandInBoard] = field(default_factory=dict)
    meters: dict[str, Any] = field(default_factory=dict)
    supplies: dict[str, Any] = field(default_factory=dict)


def stand_in_board(name: str, folder: Path) -> StandInBoard:
    makers = {name: make for isa in instruction_sets() for name, make in isa.stand_ins().items()}
    if name not in makers:
        raise InputError(unknown("stand-in board", name, list(makers)))
    return makers[name](folder)


@contextmanager
def serve_rig(
    folder: Path,
    boards: Sequence[str] = (),
    *,
    meter: str | None = None,
    supply: str | None = None,
    sensor: str | None = None,
    keys: Mapping[str, object] | None = None,
) -> Iterator[StandInRig]:
    """Serve unflashed boards from this folder, each with its own instruments of these drivers.

    One driver as both meter and supply is one instrument. `keys` are added to each board's table.
    """
    for role, driver, known in (("meter", meter, METERS), ("supply", supply, SUPPLIES)):
        if driver and driver not in known:
            raise InputError(unknown(f"stand-in {role}", driver, known))
    folder = folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    rig, lines = StandInRig(folder / "rig.toml"), ["format = 2"]
    with ExitStack() as serving:
        for name in dict.fromkeys(boards or built_in_targets()):
            board = rig.boards[name] = stand_in_board(name, folder)
            serving.enter_context(board.serving())
            switch = _in_series(board)
            instruments = {
                driver: serving.enter_context(_instrument(driver, board, partial(switch, driver)))
                for driver in {meter, supply}
                if driver
            }
            table = board.table()
            if sensor:
                board.attach_sensor(sensor)
                # A module with a regulator and level shifters, where the rail is too high for it.
                is_shifted = board.profile.volts > sensor_named(sensor).max_volts
                table["sensor"] = {"type": sensor, "level_shifted": is_shifted}
            if supply:
                rig.supplies[name] = instruments[supply]
                table |= {"lines_isolated": True, "supply": instruments[supply].supply_table()}
            if meter:
                rig.meters[name] = instruments[meter]
                table["meter"] = instruments[meter].meter_table()
            lines += _toml(f"boards.{name}", table | dict(keys or {}))
        write_whole(rig.path, "\n".join(lines) + "\n")
        yield rig


def _instrument(
    driver: str, board: StandInBoard, on_output: Callable[[bool], None]
) -> AbstractContextManager[Any]:
    profile, load, path = board.profile, board.charge, Path(f"{board.link}-{driver}")
    if driver == "ppk2":
        return Ppk2StandIn(profile, load, on_output, path).serving()
    if driver in CHIPS:
        return ShuntMonitorStandIn(driver, profile, board, path).serving()
    return InstrumentStandIn(driver, profile, load, on_output).serving()


def _in_series(board: StandInBoard) -> Callable[[str, bool], None]:
    """The board has power while no instrument in its lead is switched off."""
    closed: dict[str, bool] = {}

    def switch(driver: str, on: bool) -> None:
        closed[driver] = on
        board.power(all(closed.values()))

    return switch


def _toml(heading: str, table: Mapping[str, object]) -> list[str]:
    lines, nested = ["", f"[{heading}]"], []
    for key, value in table.items():
        if isinstance(value, Mapping):
            nested += _toml(f"{heading}.{key}", value)
        else:
            lines.append(f"{key} = {json.dumps(value, ensure_ascii=False)}")
    return lines + nested
